package dev.neki.server.engine.query;

import static org.assertj.core.api.Assertions.assertThat;

import dev.neki.eval.row.RowBatch;
import java.util.List;
import org.junit.jupiter.api.Test;

class ShardOrderBufferTest {
    private static final List<String> SHARDS = List.of("a", "b", "c");

    private final RowBatch first = batchOfTenBytes();
    private final RowBatch second = batchOfTenBytes();
    private final RowBatch third = batchOfTenBytes();

    @Test
    void holdsLaterShardsBackUntilTheEarlierHaveEnded() {
        ShardOrderBuffer<String> buffer = new ShardOrderBuffer<>(SHARDS, 20);
        buffer.add("c", third);
        buffer.add("b", second);
        assertThat(buffer.poll(SHARDS)).isNull();

        buffer.add("a", first);
        assertThat(buffer.poll(SHARDS)).isSameAs(first);
        assertThat(buffer.poll(SHARDS)).isNull();
        assertThat(buffer.poll(List.of("b"))).isSameAs(second);
        assertThat(buffer.poll(List.of("b"))).isNull();
        assertThat(buffer.poll(List.of())).isSameAs(third);
    }

    @Test
    void passesOnWhatItHasNoRoomFor() {
        ShardOrderBuffer<String> buffer = new ShardOrderBuffer<>(SHARDS, 10);
        buffer.add("c", first);
        buffer.add("c", second);

        assertThat(buffer.poll(SHARDS)).isSameAs(first);
        assertThat(buffer.poll(SHARDS)).isNull();
    }

    private static RowBatch batchOfTenBytes() {
        return new RowBatch(new byte[10], 0, 10);
    }
}
