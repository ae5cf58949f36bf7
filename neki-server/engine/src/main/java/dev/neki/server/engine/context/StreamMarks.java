package dev.neki.server.engine.context;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import dev.neki.parser.ast.QualifiedName;
import dev.neki.planner.catalog.Placements;
import dev.neki.planner.catalog.Relation;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.coordinator.call.ShardCall;
import dev.neki.topology.Placement;
import dev.neki.topology.ShardId;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * The calls that leave marks in a shard's WAL, by which the change stream tells a client's changes from those that only put rows
 * into their places. They are made whether or not there is a stream, since one may start before the transaction ends.
 */
public final class StreamMarks {
    /** What a mark says of its tables. */
    public enum Kind {
        /** It has a number in place of tables. The transaction's next changes follow those of its lower steps on any shard. */
        STEP,
        /** It has a number in place of tables: the time by which the transaction is ordered among those of other shards. */
        COMMIT,
        /** Their rows are being moved between shards, until the transaction's next mark of this kind. */
        MOVING,
        /** They are reference tables from now on, whose changes are taken from another shard. */
        COPIES,
        /** They have been such copies since this transaction created them. */
        CREATED_COPIES,
        /** They are no longer such copies. */
        ORIGINALS
    }

    private StreamMarks() {}

    /** Runs work that only puts a table's rows into their places, on any shards. A cluster of one shard needs no marks. */
    public static void whileMoving(ExecutionContext context, Relation table, Runnable work) {
        List<ShardId> all = context.schema().topology().shards();
        List<ShardId> shards = all.size() == 1 ? List.of() : all;
        context.shards()
                .runAll(shards.stream().map(shard -> beforeMove(shard, table)).toList());
        work.run();
        context.shards().runAll(shards.stream().map(StreamMarks::afterMove).toList());
    }

    /** Returns the call that comes before rows of a table are deleted or inserted only in order to move them. */
    public static ShardCall beforeMove(ShardId shard, Relation table) {
        return beforeMove(shard, List.of(table));
    }

    /** Does the same for several tables. */
    public static ShardCall beforeMove(ShardId shard, List<Relation> tables) {
        return mark(shard, Kind.MOVING, tables.stream().map(StreamMarks::name).toList());
    }

    /** Returns the call that follows those. */
    public static ShardCall afterMove(ShardId shard) {
        return mark(shard, Kind.MOVING, List.of());
    }

    /** Returns the calls that tell how a change of the schema or the topology has affected reference tables. */
    public static List<ShardCall> ofChange(Schema before, Schema after) {
        List<ShardCall> calls = new ArrayList<>();
        AffectedRelations affected = AffectedRelations.between(before, after);
        Map<Integer, List<ShardId>> had = copies(before, affected.before());
        Map<Integer, List<ShardId>> has = copies(after, affected.after());
        if (had.equals(has)) {
            return calls;
        }
        for (ShardId shard : after.topology().shards()) {
            Map<Kind, List<String>> marks = new EnumMap<>(Kind.class);
            for (Relation table : affected.after()) {
                boolean isCopy = has.getOrDefault(table.oid(), List.of()).contains(shard);
                if (isCopy != had.getOrDefault(table.oid(), List.of()).contains(shard)) {
                    boolean isNew = before.catalog().findRelation(table.oid()).isEmpty();
                    Kind kind = !isCopy ? Kind.ORIGINALS : isNew ? Kind.CREATED_COPIES : Kind.COPIES;
                    marks.computeIfAbsent(kind, absent -> new ArrayList<>()).add(name(table));
                }
            }
            marks.forEach((kind, tables) -> calls.add(mark(shard, kind, tables)));
        }
        return calls;
    }

    /** Returns the names of the reference tables that a shard has, and whose changes are taken from another. */
    public static List<String> copiesOn(ShardId shard, Schema schema) {
        return copies(schema, schema.catalog().userObjects().relations()).entrySet().stream()
                .filter(table -> table.getValue().contains(shard))
                .map(table -> name(schema.catalog().relation(table.getKey())))
                .toList();
    }

    /** Returns, by each reference table's OID, all its shards but one: the authoritative one, or else the first. */
    private static Map<Integer, List<ShardId>> copies(Schema schema, List<Relation> relations) {
        Placements placements = schema.placements();
        ShardId authoritative = schema.topology().authoritativeShard();
        Map<Integer, List<ShardId>> copies = new HashMap<>();
        for (Relation table : relations) {
            if (placements.of(table).placement() instanceof Placement.Reference(List<ShardId> shards)) {
                ShardId original = shards.contains(authoritative) ? authoritative : shards.getFirst();
                copies.put(
                        table.oid(),
                        shards.stream().filter(shard -> !shard.equals(original)).toList());
            }
        }
        return copies;
    }

    private static String name(Relation table) {
        return QualifiedName.of(table.schema(), table.name()).toSql();
    }

    private static ShardCall mark(ShardId shard, Kind kind, List<String> tables) {
        ArrayNode names = JsonNodeFactory.instance.arrayNode();
        tables.forEach(names::add);
        return ShardCall.write(
                        shard,
                        "SELECT __neki.mark_stream($1, $2, $3)",
                        Bindings.withPermit(kind.name(), names.toString()))
                .with(ShardCall.Trait.SECRET)
                .with(ShardCall.Trait.ANY_EPOCH);
    }
}
