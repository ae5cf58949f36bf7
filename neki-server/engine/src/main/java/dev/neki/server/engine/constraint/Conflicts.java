package dev.neki.server.engine.constraint;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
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
import java.util.stream.Collectors;

/** Finds the existing rows that a batch of proposed ones conflict with. It locks nothing, so what it finds is a guess. */
public final class Conflicts {
    private final KeyCalls calls;
    private final Upsert upsert;
    private final Catalog catalog;
    private final Set<Long> unmovedKeys;
    private final List<Conflict> found = new ArrayList<>();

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
        upsert.arbiters().forEach(index -> lookUp(index, proposed));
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
        Map<Integer, ShardId> shards = new HashMap<>();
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
        Set<Long> misplaced = new HashSet<>();
        new CheckQueue(calls.context()).entries(calls.shards().written(), (index, change) -> {
            Entry entry = change.weight() > 0 && upsert.arbiters().contains(index) ? Entry.of(index, change) : null;
            if (entry != null && !index.shardOfRow(entry.owner()).equals(change.shard())) {
                misplaced.add(entry.hash());
            }
        });
        for (Long hash : misplaced) {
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

    private void lookUp(GlobalIndex index, ShardCall proposed) {
        IndexScript script =
                new IndexScript(index, Keys.of(calls.context().schema()).placements());
        String sql =
                "SELECT pg_catalog.to_json(key), hashed, shard_key, __neki_row FROM (SELECT %s, __neki_row FROM (%s) proposed WHERE %s) entry"
                        .formatted(script.entry(), rows(proposed.sql()), script.hasEntry());
        ShardRows rows =
                calls.shards().start(new ShardCall(proposed.shard(), sql, proposed.bindings(), proposed.traits()));
        SortedMap<ShardId, List<Conflict>> asked = new TreeMap<>();
        Map<JsonNode, ShardId> homes = new HashMap<>();
        Map<ShardId, ArrayNode> literals = new HashMap<>();
        new RowCursor(rows, Change.SCAN_WIDTH + 1).forEach(row -> {
            Change key = Change.scanned(rows.shard(), Change.Kind.ENTRY, row);
            Entry entry = Entry.of(index, key);
            int position =
                    (int) ByteBuffer.wrap(Change.bytes(row, Change.SCAN_WIDTH)).getLong() - 1;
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
                                calls.function(shard, index.id() + "_owners", requireNonNull(literals.get(shard))))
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
