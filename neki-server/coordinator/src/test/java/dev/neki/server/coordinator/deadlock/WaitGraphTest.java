package dev.neki.server.coordinator.deadlock;

import static org.assertj.core.api.Assertions.assertThat;

import dev.neki.topology.ShardId;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The choice of victims. A wait such as {@code 1>2@a} says that session 1 waits for session 2 on shard a. */
class WaitGraphTest {

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            a chain is no cycle                        | 1>2@a 2>3@b                   | []
            the highest session of a cycle             | 1>2@a 2>1@b                   | [2]
            a cycle over three shards                  | 1>3@a 3>2@b 2>1@c             | [3]
            a cycle on one shard is left to Postgres   | 1>2@a 2>1@a                   | []
            a session that only waits for a cycle      | 1>2@a 2>1@b 9>1@a             | [2]
            two separate cycles                        | 1>2@a 2>1@b 3>4@a 4>3@b       | [2, 4]
            one victim breaks two cycles               | 1>3@a 3>1@b 2>3@a 3>2@b       | [3]
            two cycles through the lowest session      | 1>2@a 2>1@b 1>3@a 3>1@b       | [2, 3]
            a cycle beside one that Postgres will break | 1>2@a 2>1@b 3>4@c 4>3@c      | [2]
            """)
    void victims(String description, String waits, String expected) {
        List<WaitGraph.Wait> graph = Arrays.stream(waits.split(" "))
                .map(wait -> new WaitGraph.Wait(
                        new ShardId(wait.substring(4)), wait.charAt(0) - '0', wait.charAt(2) - '0', ""))
                .toList();
        assertThat(new WaitGraph(graph).victims().stream().sorted().toList())
                .as(description)
                .hasToString(expected);
    }
}
