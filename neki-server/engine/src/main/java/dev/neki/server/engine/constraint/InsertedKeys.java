package dev.neki.server.engine.constraint;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.node.ArrayNode;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.keys.GlobalIndex;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.coordinator.call.ShardCall;
import dev.neki.server.coordinator.call.ShardResult;
import dev.neki.server.coordinator.transaction.OneShotTransactions;
import dev.neki.server.engine.context.Schema;
import dev.neki.sidecar.Permits;
import dev.neki.topology.ShardId;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The keys across shards of an INSERT of one row, where the router can read them all from the statement. It then need not wait
 * for the capture triggers' notes, and sends everything at once as one of the {@link OneShotTransactions}.
 *
 * <pre>
 * INSERT INTO posts (id, author, slug) VALUES ($1, $2, $3)
 *
 * the shard of $1   the INSERT, marked so that the capture triggers note nothing
 * the shard of $2   lock the author
 * the shard of $3   add the slug's entry
 * </pre>
 */
public final class InsertedKeys {
    private static final String MARK = Permits.mark("/*keys sent*/ ", List.of());

    /**
     * Skips a capture trigger under a marked statement. No client's text can start so. The setting is tested first, because
     * {@code current_query} copies the whole text, and would do so for each row of a long one.
     */
    static final String UNLESS_SENT = """
            IF current_setting('lock_timeout') = '%s' AND starts_with(current_query(), '%s') THEN
                RETURN NULL;
            END IF;
            """.formatted(OneShotTransactions.LOCK_TIMEOUT, Permits.textForPostgres(MARK));

    private final Keys keys;
    private final List<GlobalIndex> indexes;
    private final List<CrossShardKey> foreignKeys;
    private final Map<String, GivenValue> given;

    private InsertedKeys(
            Keys keys, List<GlobalIndex> indexes, List<CrossShardKey> foreignKeys, Map<String, GivenValue> given) {
        this.keys = keys;
        this.indexes = indexes;
        this.foreignKeys = foreignKeys;
        this.given = given;
    }

    /** Returns nothing unless every key of the table consists of plain columns with {@linkplain GivenValue given values}. */
    public static Optional<InsertedKeys> of(PlainInsert insert, Schema schema, List<Integer> parameterTypes) {
        Keys keys = Keys.of(schema);
        Relation table = insert.table();
        List<GlobalIndex> indexes = keys.indexes().values().stream()
                .filter(index -> index.table().equals(table))
                .toList();
        List<CrossShardKey> foreignKeys = keys.foreignKeys().values().stream()
                .filter(key -> key.referrer().table().equals(table))
                .toList();
        // A deferred capture trigger would fire under another statement than the marked one.
        if (insert.rows().size() != 1
                || !indexes.stream().allMatch(index -> hasPlainParts(index) && !index.deferrable())
                || foreignKeys.stream().anyMatch(key -> key.definition().deferrable())) {
            return Optional.empty();
        }
        Map<String, GivenValue> given = new HashMap<>();
        Stream<List<String>> columns = Stream.concat(
                indexes.stream().map(GlobalIndex::watchedColumns),
                foreignKeys.stream().map(key -> key.referrer().names()));
        for (String name : columns.flatMap(Collection::stream).toList()) {
            Optional<GivenValue> value =
                    GivenValue.of(insert, table.column(name).orElseThrow(), parameterTypes);
            if (value.isEmpty()) {
                return Optional.empty();
            }
            given.put(name, value.get());
        }
        return Optional.of(new InsertedKeys(keys, indexes, foreignKeys, given));
    }

    private static boolean hasPlainParts(GlobalIndex index) {
        return index.predicateSql() == null
                && !index.isBuilding()
                && index.parts().stream()
                        .allMatch(part -> part.key().column() != null && part.hashing() == GlobalIndex.Hashing.ROUTER);
    }

    /** Returns the INSERT's text for its shard. */
    public static String marked(String sql) {
        return MARK + sql;
    }

    /** Returns the calls that keep the keys of a row, or null if the executor must keep them. It does not block. */
    public @Nullable List<ShardCall> calls(Bindings bindings, ShardId rowShard) {
        Map<String, GivenValue.Stored> row = new HashMap<>();
        given.forEach((name, value) -> value.read(bindings).ifPresent(stored -> row.put(name, stored)));
        if (row.size() < given.size() || !keys.areKnownInstalled()) {
            return null;
        }
        List<ShardCall> calls = new ArrayList<>();
        for (GlobalIndex index : indexes) {
            List<String> parts = index.parts().stream()
                    .map(part -> requireNonNull(part.key().column()))
                    .toList();
            if (index.nullsNotDistinct() || nulls(row, parts) == 0) {
                List<String> shardKey = index.rows().key().stream()
                        .map(part -> part.column().name())
                        .toList();
                Change added = new Change(
                        rowShard,
                        Change.Kind.ENTRY,
                        1,
                        texts(row, index.rejectsConflicts() ? parts : List.of()),
                        KeyCalls.JSON.nullNode(),
                        record(row, parts),
                        record(row, shardKey));
                calls.add(EntryWriter.adding(index, Entry.of(index, added)));
            }
        }
        for (CrossShardKey key : foreignKeys) {
            List<String> names = key.referrer().names();
            long nulls = nulls(row, names);
            if (nulls == 0) {
                Change referred = new Change(
                        rowShard,
                        Change.Kind.REFERRED,
                        1,
                        texts(row, names),
                        KeyCalls.JSON.nullNode(),
                        record(row, names),
                        new byte[0]);
                List<ShardId> shards = ForeignKeyChecks.shardsOf(key.referenced(), referred, key.referrer());
                if (shards.size() > 1) {
                    return null;
                }
                calls.add(ForeignKeyChecks.locking(key, referred, shards.getFirst()));
            } else if (nulls < names.size() && key.definition().matchFull()) {
                return null;
            }
        }
        return calls;
    }

    /** Whether one of those calls has done its job. An entry that cannot be added is an error. */
    public static boolean hasSucceeded(ShardCall call, ShardResult result) {
        return call.is(ShardCall.Trait.WRITES) || !KeyCalls.result(result).isEmpty();
    }

    private static long nulls(Map<String, GivenValue.Stored> row, List<String> columns) {
        return valuesOf(row, columns).filter(value -> value.text() == null).count();
    }

    private static ArrayNode texts(Map<String, GivenValue.Stored> row, List<String> columns) {
        ArrayNode texts = KeyCalls.JSON.createArrayNode();
        valuesOf(row, columns).forEach(value -> texts.add(value.text()));
        return texts;
    }

    private static byte[] record(Map<String, GivenValue.Stored> row, List<String> columns) {
        List<byte @Nullable []> fields = new ArrayList<>();
        valuesOf(row, columns).forEach(value -> fields.add(value.binary()));
        return Records.of(fields);
    }

    private static Stream<GivenValue.Stored> valuesOf(Map<String, GivenValue.Stored> row, List<String> columns) {
        return columns.stream().map(name -> requireNonNull(row.get(name)));
    }
}
