package dev.neki.conformance.stream;

import static org.assertj.core.api.Assertions.assertThat;

import dev.neki.conformance.fixture.SharedCluster;
import dev.neki.conformance.fixture.SharedPostgres;
import dev.neki.server.embedded.Endpoint;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** A transaction whose parts do not fit in the stream's memory arrives whole. */
class LargeTransactionTest {
    @Test
    void fiveThousandWideRows() {
        assertArrives(5000, 1500);
    }

    @Test
    @Tag("long")
    void aMillionRows() {
        assertArrives(1_000_000, 200);
    }

    private static void assertArrives(int count, int width) {
        Endpoint router = SharedCluster.BY_ID.freshDatabase(
                "CREATE TABLE wide (id int PRIMARY KEY, body text)",
                "SELECT __neki.shard_table('wide')",
                "CREATE PUBLICATION changes FOR ALL TABLES");
        try (StreamClient client = new StreamClient(router)) {
            client.create("large");
            SharedPostgres.execute(
                    router,
                    "INSERT INTO wide SELECT n, lpad(n::text, %d, 'x') FROM generate_series(1, %d) n"
                            .formatted(width, count));
            BitSet seen = new BitSet();
            List<Long> positions = new ArrayList<>();
            client.start("large", 0)
                    .read(
                            change -> {
                                String[] words = change.split(" ", -1);
                                assertThat(words[4]).hasSize(width).endsWith("x" + words[3]);
                                seen.set(Integer.parseInt(words[3]));
                            },
                            positions);
            assertThat(positions).hasSize(count);
            assertThat(seen.cardinality()).isEqualTo(count);
            client.stop();
            assertThat(client.state("DROP_REPLICATION_SLOT large")).isEqualTo("ok");
        }
    }
}
