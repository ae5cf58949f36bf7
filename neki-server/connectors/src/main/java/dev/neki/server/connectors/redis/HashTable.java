package dev.neki.server.connectors.redis;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.neki.eval.ByteSink;
import dev.neki.eval.memory.Arena;
import dev.neki.eval.memory.KeyTable;
import dev.neki.pgwire.SqlState;
import dev.neki.server.connectors.BatchBuilder;
import dev.neki.server.connectors.Options;
import dev.neki.sidecar.connector.BatchSink;
import dev.neki.sidecar.connector.Condition;
import dev.neki.sidecar.connector.ConnectorException;
import dev.neki.sidecar.connector.Datum;
import dev.neki.sidecar.connector.ForeignColumn;
import dev.neki.sidecar.connector.ForeignTable;
import dev.neki.sidecar.connector.Scan;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.jspecify.annotations.Nullable;

/** How hashes become rows: one column has the key without its prefix, and each other has the field of its name. */
final class HashTable {
    private static final Set<String> INTEGERS = Set.of("smallint", "integer", "bigint");
    private static final Pattern PLAIN_INTEGER = Pattern.compile("0|-?[1-9]\\d*");

    /** A scan may give a key twice, so it keeps those that it has had. */
    private static final long MAX_KEY_BYTES = Runtime.getRuntime().maxMemory() / 4;

    private final String prefix;
    private final String keyColumn;
    private final boolean integerKey;
    private final @Nullable Integer database;

    HashTable(ForeignTable table) {
        Options options = Options.of("a table of neki_redis", table.options(), "prefix", "key_column", "database");
        this.prefix = options.find("prefix").orElse(table.name() + ":");
        this.keyColumn = options.find("key_column").orElse("key");
        this.database = options.integer("database", 0, 9999).orElse(null);
        this.integerKey = table.columns().stream()
                .anyMatch(column -> column.name().equals(keyColumn) && INTEGERS.contains(column.type()));
    }

    String prefix() {
        return prefix;
    }

    String keyColumn() {
        return keyColumn;
    }

    @Nullable
    Integer database() {
        return database;
    }

    /** Returns the keys, without the prefix, of the rows that pass a condition, if it lists them. */
    Optional<Set<String>> keysOf(Condition condition) {
        if (condition instanceof Condition.Compare test && test.operator() == Condition.Operator.EQUAL) {
            return keysOf(new Condition.In(test.column(), List.of(test.value())));
        }
        if (!(condition instanceof Condition.In test) || !test.column().equals(keyColumn)) {
            return Optional.empty();
        }
        Set<String> keys = new LinkedHashSet<>();
        for (Datum value : test.values()) {
            if (value instanceof Datum.Text text) {
                keys.add(text.value());
            } else if (value instanceof Datum.Exact number && integerKey) {
                keys.add(number.value().stripTrailingZeros().toPlainString());
            } else {
                return Optional.empty();
            }
        }
        return Optional.of(keys);
    }

    /** Gives the sink the scan's rows, and returns how many. */
    long read(Scan scan, Hashes hashes, BatchSink sink) {
        List<ForeignColumn> columns = scan.columns();
        try (BatchBuilder batch = new BatchBuilder(
                columns,
                index ->
                        columns.get(index).type().equals("bytea") ? ArrowType.Binary.INSTANCE : ArrowType.Utf8.INSTANCE,
                sink)) {
            long limit = scan.limit().orElse(Long.MAX_VALUE);
            long[] rows = {0};
            Predicate<List<byte[]>> receiver = keys -> {
                List<Map<byte[], byte[]>> found = hashes.fetch(keys);
                for (int index = 0; index < keys.size() && rows[0] < limit; index++) {
                    if (!found.get(index).isEmpty()) {
                        write(keys.get(index), found.get(index), columns, batch);
                        rows[0]++;
                    }
                }
                return rows[0] < limit;
            };
            if (scan.conditions().isEmpty()) {
                scanOnce(hashes, receiver);
            } else {
                lookUp(scan.conditions(), receiver);
            }
            batch.flush();
            return rows[0];
        }
    }

    private void lookUp(List<Condition> conditions, Predicate<List<byte[]>> receiver) {
        Set<String> wanted = keysOf(conditions.getFirst()).orElseThrow();
        conditions.forEach(condition -> wanted.retainAll(keysOf(condition).orElseThrow()));
        List<byte[]> keys =
                wanted.stream().map(key -> (prefix + key).getBytes(UTF_8)).toList();
        int start = 0;
        while (start < keys.size()
                && receiver.test(keys.subList(start, Math.min(keys.size(), start + Hashes.KEYS_PER_CALL)))) {
            start += Hashes.KEYS_PER_CALL;
        }
    }

    private static void scanOnce(Hashes hashes, Predicate<List<byte[]>> receiver) {
        Arena arena = new Arena();
        KeyTable seen = new KeyTable(arena);
        ByteSink bytes = new ByteSink();
        hashes.scan(keys -> {
            List<byte[]> fresh = new ArrayList<>();
            for (byte[] key : keys) {
                bytes.truncate(0);
                bytes.put(key);
                if (seen.find(bytes) == Arena.NONE) {
                    seen.add(bytes, 0);
                    fresh.add(key);
                }
            }
            if (arena.bytes() + seen.bytes() > MAX_KEY_BYTES) {
                throw new ConnectorException(
                        SqlState.CONFIGURATION_LIMIT_EXCEEDED,
                        "the keys of this scan take more than " + (MAX_KEY_BYTES >> 20) + " MB",
                        "Use a longer prefix, or give the connector a larger heap.");
            }
            return receiver.test(fresh);
        });
    }

    private void write(byte[] key, Map<byte[], byte[]> fields, List<ForeignColumn> columns, BatchBuilder batch) {
        byte[] rest = Arrays.copyOfRange(key, prefix.getBytes(UTF_8).length, key.length);
        // A lookup of 7 would miss the key 007, so a scan must not find it as 7.
        if (integerKey && !PLAIN_INTEGER.matcher(new String(rest, UTF_8)).matches()) {
            throw new ConnectorException(
                    ConnectorException.BAD_DATA,
                    "key \"" + new String(key, UTF_8) + "\" does not end in a plain integer, as column \"" + keyColumn
                            + "\" needs",
                    "Declare the column as text.");
        }
        for (int index = 0; index < columns.size(); index++) {
            String name = columns.get(index).name();
            batch.set(index, name.equals(keyColumn) ? rest : fields.get(name.getBytes(UTF_8)));
        }
        batch.endRow();
    }
}
