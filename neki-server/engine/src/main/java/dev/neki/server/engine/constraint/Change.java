package dev.neki.server.engine.constraint;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import dev.neki.eval.row.Row;
import dev.neki.topology.ShardId;
import java.util.HexFormat;
import java.util.List;
import java.util.Objects;

/**
 * A change of a key that a shard's capture trigger has recorded, or a key that a scan has found.
 *
 * @param weight for an entry, how many rows have gained the key; negative if they have lost it
 * @param key the values as text
 * @param newKey what the values have become, for {@link Kind#UPDATED}
 * @param hashed the values that the router hashes, as a binary record
 * @param shardKey the row's shard key, as a binary record
 */
@SuppressWarnings("ArrayRecordComponent") // Raw protocol bytes, never compared or changed.
record Change(ShardId shard, Kind kind, long weight, JsonNode key, JsonNode newKey, byte[] hashed, byte[] shardKey) {
    /** The columns of a scan: the key, what is hashed, and the shard key. */
    static final int SCAN_WIDTH = 3;

    private static final int OVERHEAD_BYTES = 200;

    enum Kind {
        /** An index's table was truncated. */
        TRUNCATED,
        /** An index's rows have gained or lost the key. */
        ENTRY,
        /** A referenced row was deleted. */
        DELETED,
        /** A referenced row has another key. */
        UPDATED,
        /** A row has come to refer to the key. */
        REFERRED,
        /** A row that refers to the key may have moved to another shard. */
        MOVED
    }

    static Change scanned(ShardId shard, Kind kind, Row row) {
        return new Change(shard, kind, 1, json(row, 0), KeyCalls.JSON.nullNode(), bytes(row, 1), bytes(row, 2));
    }

    /** Reads an entry that {@link IndexScript#listed} has written. */
    static Change listed(ShardId shard, JsonNode entry) {
        return new Change(
                shard,
                Kind.ENTRY,
                1,
                entry.path(0),
                KeyCalls.JSON.nullNode(),
                HexFormat.of().parseHex(entry.path(1).asText()),
                HexFormat.of().parseHex(entry.path(2).asText()));
    }

    /** Returns about how much memory it takes. */
    long size() {
        long size = (long) OVERHEAD_BYTES + hashed.length + shardKey.length;
        for (JsonNode values : List.of(key, newKey)) {
            for (JsonNode value : values) {
                size += value.asText().length();
            }
        }
        return size;
    }

    boolean hasNull() {
        return key.valueStream().anyMatch(JsonNode::isNull);
    }

    /** Returns the values as Postgres shows them in an error. */
    String describe() {
        return key.valueStream().map(JsonNode::asText).collect(joining(", "));
    }

    static byte[] bytes(Row row, int field) {
        return Objects.requireNonNullElse(row.copy(field), new byte[0]);
    }

    static String text(Row row, int field) {
        return new String(bytes(row, field), UTF_8);
    }

    static JsonNode json(Row row, int field) {
        return KeyCalls.parse(row.isNull(field) ? null : text(row, field));
    }
}
