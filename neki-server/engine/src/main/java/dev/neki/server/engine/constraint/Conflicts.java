package dev.neki.server.engine.constraint;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import dev.neki.eval.row.Row;
import dev.neki.parser.ast.Quoting;
import dev.neki.pgwire.Diagnostic;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.TypeNames;
import dev.neki.planner.keys.GlobalIndex;
import dev.neki.planner.plan.write.Upsert;
import dev.neki.server.coordinator.call.ShardCall;
import dev.neki.server.coordinator.call.ShardResult;
import dev.neki.server.coordinator.call.ShardRows;
import dev.neki.server.engine.context.ExecutionContext;
import dev.neki.topology.ShardId;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.ObjIntConsumer;
import java.util.stream.Collectors;

/** Finds the existing rows that a batch of proposed ones conflict with. It locks nothing, so what it finds is a guess. */
public final class Conflicts {
    private final KeyCalls calls;
    private final Upsert upsert;
    private final Catalog catalog;
    private final Set<Long> unmovedKeys;
    private final List<Conflict> found = new ArrayList<>();

    /** For a table without a shard key, the shard to which each proposed row must go, by its position. */
    private final Map<Integer, ShardId> placed = new HashMap<>();

    /** The shard of the row that has a proposed row's key: an existing one, or else the first proposed one. */
    private record Conflict(int row, GlobalIndex index, Change key, ShardId home, ShardId holder) {}

    /**
     * Looks the rows up.
     *
     * @param proposed the call of {@link Upsert#proposed} for them
     * @param unmovedKeys the hashes of the keys whose rows are expected not to move, because the WHERE clause or a trigger
     *     skips their update. It starts empty, and {@link #confirm} corrects it for the next attempt
     */
    public Conflicts(ExecutionContext context, Upsert upsert, ShardCall proposed, Set<Long> unmovedKeys) {
        this.unmovedKeys = unmovedKeys;
        this.calls = new KeyCalls(context);
        this.upsert = upsert;
        this.catalog = context.schema().catalog();
        if (isKeyless()) {
            upsert.arbiters().forEach(index -> search(index, proposed));
            upsert.arbiters().forEach(index -> gather(index, proposed));
        } else {
            upsert.arbiters().forEach(index -> lookUp(index, proposed));
        }
    }

    /** Brings the global indexes up to date with what the statement has written so far. */
    public static void updateIndexes(ExecutionContext context) {
        new CheckQueue(context).entries(context.shards().written(), (index, change) -> {});
    }

    /**
     * Returns, by the position of the proposed row, the shard of each conflicting row that is not on the proposed row's
     * shard.
     */
    public Map<Integer, ShardId> elsewhere() {
        Map<Integer, ShardId> shards = new HashMap<>(placed);
        found.stream()
                .filter(conflict -> !moves(conflict))
                .forEach(conflict -> shards.putIfAbsent(conflict.row(), conflict.holder()));
        return shards;
    }

    /**
     * Moves the existing rows that will get a proposed row's shard key to that key's shard. Returns the shards that
     * they left.
     */
    public Set<ShardId> moveExistingRows() {
        Collection<List<Conflict>> groups = found.stream()
                .filter(this::moves)
                .collect(Collectors.groupingBy(
                        conflict -> List.of(conflict.index().id(), conflict.holder(), conflict.home())))
                .values();
        for (List<Conflict> group : groups) {
            Conflict first = group.getFirst();
            new ConflictingRowMover(calls, first.index())
                    .run(group.stream().map(Conflict::key).toList(), first.holder(), first.home());
        }
        return groups.stream().map(group -> group.getFirst().holder()).collect(Collectors.toSet());
    }

    /**
     * Updates the global indexes with what the shards have written, which throws if a conflict was missed.
     *
     * @return false if a row has ended up on the wrong shard
     */
    public boolean confirm() {
        // A row that has been moved here is in the wrong place until its update, which removes that entry again.
        Set<Entry> misplaced = new HashSet<>();
        new CheckQueue(calls.context()).entries(calls.shards().written(), (index, change) -> {
            Entry entry = !isKeyless() && upsert.arbiters().contains(index) ? Entry.of(index, change) : null;
            if (entry == null || index.shardOfRow(entry.owner()).equals(change.shard())) {
                return;
            }
            if (change.weight() > 0) {
                misplaced.add(entry);
            } else {
                misplaced.remove(entry);
            }
        });
        for (Long hash : misplaced.stream().map(Entry::hash).collect(Collectors.toSet())) {
            if (!unmovedKeys.remove(hash)) {
                unmovedKeys.add(hash);
            }
        }
        return misplaced.isEmpty();
    }

    private boolean moves(Conflict conflict) {
        return upsert.rekeys()
                && !unmovedKeys.contains(
                        Entry.of(conflict.index(), conflict.key()).hash());
    }

    private boolean isKeyless() {
        return upsert.arbiters().getFirst().rows().key().isEmpty();
    }

    /** An entry does not tell where a row without a shard key is, so each shard is asked which of the keys it has. */
    private void search(GlobalIndex index, ShardCall proposed) {
        String sql =
                "SELECT __neki_row FROM (SELECT pg_catalog.to_jsonb(key) AS __neki_key, __neki_row FROM (%s) entry) asked WHERE EXISTS (SELECT FROM ONLY %s WHERE %s)"
                        .formatted(
                                entries(index, proposed),
                                KeySql.table(index.table()),
                                script(index).hasKey("__neki_key"));
        List<ShardId> shards = index.rows().shards();
        calls.shards().connect(shards);
        List<ShardRows> answers = shards.stream()
                .map(shard -> calls.shards().start(new ShardCall(shard, sql, proposed.bindings(), proposed.traits())))
                .toList();
        for (ShardRows rows : answers) {
            new RowCursor(rows, 1).forEach(row -> placed.putIfAbsent(position(row, 0), rows.shard()));
        }
    }

    /** Sends the new rows that have one key to one shard, where they can conflict with each other. */
    private void gather(GlobalIndex index, ShardCall proposed) {
        forEachKey(
                index,
                proposed,
                (key, position) -> placed.putIfAbsent(
                        position, index.entries().shardAt(Entry.of(index, key).hash())));
    }

    /** Passes on the key of each proposed row that has an entry, with the row's position. */
    private void forEachKey(GlobalIndex index, ShardCall proposed, ObjIntConsumer<Change> action) {
        String sql = "SELECT pg_catalog.to_json(key), hashed, shard_key, __neki_row FROM (%s) entry"
                .formatted(entries(index, proposed));
        ShardRows rows =
                calls.shards().start(new ShardCall(proposed.shard(), sql, proposed.bindings(), proposed.traits()));
        new RowCursor(rows, Change.SCAN_WIDTH + 1)
                .forEach(row -> action.accept(
                        Change.scanned(rows.shard(), Change.Kind.ENTRY, row), position(row, Change.SCAN_WIDTH)));
    }

    private static int position(Row row, int field) {
        return (int) ByteBuffer.wrap(Change.bytes(row, field)).getLong() - 1;
    }

    /** Returns the query for the entries that the proposed rows would have, with the rows' positions. */
    private String entries(GlobalIndex index, ShardCall proposed) {
        IndexScript script = script(index);
        return "SELECT %s, __neki_row FROM (%s) proposed WHERE %s"
                .formatted(script.entry(), rows(proposed.sql()), script.hasEntry());
    }

    private IndexScript script(GlobalIndex index) {
        return new IndexScript(index, Keys.of(calls.context().schema()).placements());
    }

    private void lookUp(GlobalIndex index, ShardCall proposed) {
        SortedMap<ShardId, List<Conflict>> asked = new TreeMap<>();
        Map<JsonNode, ShardId> homes = new HashMap<>();
        Map<ShardId, ArrayNode> literals = new HashMap<>();
        forEachKey(index, proposed, (key, position) -> {
            Entry entry = Entry.of(index, key);

            ShardId home = index.shardOfRow(entry.owner());
            if (upsert.rekeys()
                    && !homes.computeIfAbsent(key.key(), absent -> home).equals(home)) {
                throw Diagnostic.error("21000", "ON CONFLICT DO UPDATE command cannot affect row a second time")
                        .withHint(
                                "Ensure that no rows proposed for insertion within the same command have duplicate constrained values.")
                        .toException();
            }
            ShardId shard = index.entries().shardAt(entry.hash());
            asked.computeIfAbsent(shard, absent -> new ArrayList<>())
                    .add(new Conflict(position, index, key, home, home));
            literals.computeIfAbsent(shard, absent -> KeyCalls.JSON.createArrayNode())
                    .add(entry.literal());
        });
        calls.shards().connect(asked.keySet());
        Iterator<ShardResult> results = calls.shards()
                .runAll(asked.keySet().stream()
                        .map(shard ->
                                KeyCalls.function(shard, index.id() + "_owners", requireNonNull(literals.get(shard))))
                        .toList())
                .iterator();
        for (List<Conflict> part : asked.values()) {
            Iterator<JsonNode> owners = KeyCalls.result(results.next()).iterator();
            for (Conflict own : part) {
                ShardId holder = index.shardOfRow(owners.next().asLong());
                if (!holder.equals(own.home())) {
                    found.add(new Conflict(own.row(), index, own.key(), own.home(), holder));
                }
            }
        }
    }

    /** Returns the query for the proposed rows as the table would store them, with their positions from 1. */
    private String rows(String values) {
        KeySql sql = new KeySql(catalog);
        List<String> names = upsert.columns().stream()
                .map(column -> Quoting.identifier(column.name()))
                .toList();
        String collated = upsert.columns().stream()
                .map(column -> Quoting.identifier(column.name()) + sql.collate(column.collation()) + " AS "
                        + Quoting.identifier(column.name()))
                .collect(joining(", "));
        String generated = upsert.generated().stream()
                .map(column -> ", (%s)::%s%s AS %s"
                        .formatted(
                                column.defaultSql(),
                                new TypeNames(catalog).name(column),
                                sql.collate(column.collation()),
                                Quoting.identifier(column.name())))
                .collect(joining());
        return "SELECT *%s FROM (SELECT %s, pg_catalog.row_number() OVER () AS __neki_row FROM (%s) given (%s)) stored"
                .formatted(generated, collated, values, String.join(", ", names));
    }
}
