package dev.neki.server.engine.virtualcatalog;

import static dev.neki.server.engine.virtualcatalog.ShardRows.array;
import static java.util.Objects.requireNonNull;

import dev.neki.parser.ast.Expression;
import dev.neki.parser.ast.FunctionCall;
import dev.neki.planner.catalog.Placements;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.coordinator.call.ShardCall;
import dev.neki.server.coordinator.call.ShardResult;
import dev.neki.server.engine.context.ExecutionContext;
import dev.neki.server.engine.context.ReportSettings;
import dev.neki.topology.Placement;
import dev.neki.topology.ShardId;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Finds what the other shards add to the result of a size function. Unless every call names its object by a constant,
 * all objects are measured, since the statement may ask about any.
 */
record Sizes(ExecutionContext context) {
    static final Set<String> FUNCTIONS = Set.of(
            "pg_relation_size",
            "pg_table_size",
            "pg_indexes_size",
            "pg_total_relation_size",
            "pg_database_size",
            "pg_tablespace_size");

    private static final String RELATIONS = """
            SELECT %s FROM ROWS FROM (pg_catalog.unnest($1::pg_catalog.text[]), pg_catalog.unnest($2::pg_catalog.name[]),
                pg_catalog.unnest($3::pg_catalog.name[])) AS t (id, schema, name)
            JOIN pg_catalog.pg_namespace n ON n.nspname OPERATOR(pg_catalog.=) t.schema
            JOIN pg_catalog.pg_class c
                ON c.relnamespace OPERATOR(pg_catalog.=) n.oid AND c.relname OPERATOR(pg_catalog.=) t.name""";
    private static final String FORKS =
            RELATIONS.formatted("pg_catalog.concat(t.id, fork), pg_catalog.pg_relation_size(c.oid, fork)")
                    + ", (VALUES ('main'), ('fsm'), ('vm'), ('init')) AS f (fork)";
    private static final String DATABASES = """
            SELECT datname, pg_catalog.pg_database_size(oid) FROM pg_catalog.pg_database
            WHERE ($1::pg_catalog.name[] IS NULL OR datname OPERATOR(pg_catalog.=) ANY ($1))
            AND (pg_catalog.has_database_privilege(oid, 'CONNECT') OR pg_catalog.pg_has_role('pg_read_all_stats', 'USAGE'))""";
    private static final String TABLESPACES = """
            SELECT spcname, pg_catalog.pg_tablespace_size(oid) FROM pg_catalog.pg_tablespace
            WHERE ($1::pg_catalog.name[] IS NULL OR spcname OPERATOR(pg_catalog.=) ANY ($1))
            AND (pg_catalog.has_tablespace_privilege(oid, 'CREATE') OR pg_catalog.pg_has_role('pg_read_all_stats', 'USAGE')
                OR oid OPERATOR(pg_catalog.=) (SELECT dattablespace FROM pg_catalog.pg_database
                    WHERE datname OPERATOR(pg_catalog.=) pg_catalog.current_database()))""";

    /** Returns bytes by a relation's OID, which a fork's name follows for {@code pg_relation_size}, or else by name. */
    Map<String, Long> onOtherShards(String function, List<FunctionCall> calls) {
        List<String> names = named(calls.stream()
                .filter(call -> call.name().name().equals(function))
                .toList());
        Map<ShardId, ShardCall> asked = new TreeMap<>();
        if (function.equals("pg_database_size") || function.equals("pg_tablespace_size")) {
            String sql = function.equals("pg_database_size") ? DATABASES : TABLESPACES;
            Bindings bindings = Bindings.ofText(names == null ? null : array(names.stream()));
            context.schema()
                    .topology()
                    .shards()
                    .forEach(shard -> asked.put(shard, ShardCall.read(shard, sql, bindings)));
        } else {
            String sql = function.equals("pg_relation_size")
                    ? FORKS
                    : RELATIONS.formatted("t.id, pg_catalog." + function + "(c.oid)");
            asked.putAll(measuring(relations(names), sql));
        }
        return sums(asked);
    }

    /** Returns the estimated rows of each sharded table and its indexes, by OID, where a shard has an estimate. */
    Map<String, Long> rowsOnOtherShards() {
        Placements placements = context.schema().placements();
        Map<ShardId, List<StoredObject>> sharded = new HashMap<>();
        relations(null)
                .forEach((shard, objects) -> sharded.put(
                        shard,
                        objects.stream()
                                .filter(object ->
                                        placements.of(object.relation()).placement() instanceof Placement.Sharded)
                                .toList()));
        sharded.values().removeIf(List::isEmpty);
        return sums(measuring(
                sharded,
                RELATIONS.formatted("t.id, c.reltuples::pg_catalog.int8")
                        + " WHERE c.reltuples OPERATOR(pg_catalog.>=) 0"));
    }

    /** Returns the estimated pages of each table and index, by OID. As in the sizes, each copy of a reference table counts. */
    Map<String, Long> pagesOnOtherShards() {
        return sums(measuring(
                relations(null),
                RELATIONS.formatted("t.id, c.relpages") + " WHERE c.relpages OPERATOR(pg_catalog.>) 0"));
    }

    private static Map<ShardId, ShardCall> measuring(Map<ShardId, List<StoredObject>> byShard, String sql) {
        Map<ShardId, ShardCall> asked = new TreeMap<>();
        byShard.forEach((shard, objects) -> asked.put(
                shard,
                ShardCall.read(
                        shard,
                        sql,
                        Bindings.ofText(
                                array(objects.stream().map(object -> Integer.toUnsignedString(object.oid()))),
                                array(objects.stream()
                                        .map(object -> object.relation().schema())),
                                array(objects.stream().map(StoredObject::name))))));
        return asked;
    }

    private Map<String, Long> sums(Map<ShardId, ShardCall> asked) {
        context.shards().connect(asked.keySet());
        asked.remove(context.schema().topology().authoritativeShard());
        Map<String, Long> sums = new HashMap<>();
        for (ShardResult result : context.shards()
                .runAll(asked.values().stream()
                        .map(call -> call.with(ShardCall.Trait.DRAINED).with(ShardCall.Trait.ANY_EPOCH))
                        .toList())) {
            for (List<@Nullable String> row : result.text()) {
                sums.merge(
                        requireNonNull(row.get(0)),
                        Long.parseLong(Objects.requireNonNullElse(row.get(1), "0")),
                        Long::sum);
            }
        }
        return sums;
    }

    /** Returns the names that the calls ask about, or null if they may ask about any. */
    private @Nullable List<String> named(List<FunctionCall> calls) {
        List<String> names = new ArrayList<>();
        for (FunctionCall call : calls) {
            Expression argument = call.arguments().getFirst();
            String name = argument instanceof FunctionCall inner
                            && inner.name().name().equals("current_database")
                    ? context.schema().database()
                    : Substitution.constant(argument);
            if (name == null || name.strip().chars().allMatch(Character::isDigit)) {
                return null;
            }
            names.add(name);
        }
        return names;
    }

    private Map<ShardId, List<StoredObject>> relations(@Nullable List<String> names) {
        Set<@Nullable String> oids = new HashSet<>();
        if (names != null) {
            String sql =
                    "SELECT pg_catalog.to_regclass(n)::pg_catalog.oid FROM pg_catalog.unnest($1::pg_catalog.text[]) AS n";
            ReportSettings.ask(context, sql, array(names.stream())).text().forEach(row -> oids.add(row.getFirst()));
        }
        Placements placements = context.schema().placements();
        Map<ShardId, List<StoredObject>> byShard = new HashMap<>();
        StoredObject.all(context.schema().catalog())
                .filter(object -> names == null || oids.contains(Integer.toUnsignedString(object.oid())))
                .forEach(object -> placements
                        .of(object.relation())
                        .shards()
                        .forEach(shard -> byShard.computeIfAbsent(shard, absent -> new ArrayList<>())
                                .add(object)));
        return byShard;
    }
}
