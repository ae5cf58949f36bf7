package dev.neki.server.engine.constraint;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import dev.neki.parser.ast.Quoting;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.ForeignKey;
import dev.neki.planner.catalog.Placements;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.catalog.Trigger;
import dev.neki.planner.keys.GlobalIndex;
import dev.neki.planner.keys.GlobalKeys;
import dev.neki.planner.plan.write.WriteRefusals;
import dev.neki.server.coordinator.call.ShardCall;
import dev.neki.server.coordinator.call.ShardCall.Trait;
import dev.neki.server.coordinator.call.ShardResult;
import dev.neki.server.engine.context.Refusals;
import dev.neki.server.engine.context.StreamMarks;
import dev.neki.topology.ShardId;
import java.util.List;
import java.util.function.Function;
import java.util.stream.IntStream;

/**
 * Moves the existing rows that an upsert conflicts with to the shard of their new shard key, before the upsert updates
 * them. No user's trigger fires.
 *
 * <p>It finds rows by their key in a global index, and works through helper functions that run as the table's owner.
 * {@code UpdatedRowMover} cannot do this: it needs the rows' addresses, and the client's right to delete and insert.
 */
record ConflictingRowMover(KeyCalls calls, GlobalIndex index) {
    void run(List<Change> keys, ShardId from, ShardId to) {
        Relation table = index.table();
        if (table.triggers().stream()
                .anyMatch(trigger -> (trigger.onInsert() || trigger.onDelete())
                        && trigger.isEnabled()
                        && trigger.firing() != Trigger.Firing.ORIGIN)) {
            throw Refusals.toPostgres(
                    WriteRefusals.cannotMove(table.name(), "the table has triggers that fire on replicas"));
        }
        JsonNode taken = KeyCalls.result(call(from, "_take", ForeignKeyChecks.json(keys)));
        if (taken.isTextual()) {
            throw Refusals.toPostgres(
                    WriteRefusals.cannotMove(table.name(), "rows of \"" + taken.asText() + "\" may refer to it"));
        }
        if (!taken.isEmpty()) {
            call(to, "_put", taken);
        }
    }

    /** Writes the functions that it calls. They run as the table's owner, since the client only updates the rows. */
    static String script(GlobalIndex index, Placements placements, Function<String, String> hasKey, String anchor) {
        Relation table = index.table();
        Catalog catalog = placements.catalog();
        String name = KeySql.table(table);
        // The rows that refer to a row by its shard key would be left behind.
        String guards = catalog.foreignKeysTo(table).stream()
                .filter(new GlobalKeys(placements)::isLocal)
                .map(key -> guard(table, key, catalog))
                .sorted()
                .collect(joining("\n"));
        String take = """
                DECLARE
                    __neki_key jsonb;
                    __neki_row record;
                    __neki_taken text[];
                BEGIN
                    FOR __neki_key IN SELECT jsonb_array_elements($1) LOOP
                        DELETE FROM ONLY %s taken WHERE %s RETURNING taken.* INTO __neki_row;
                        CONTINUE WHEN NOT FOUND;
                        %s
                        __neki_taken := __neki_taken || __neki.exact_text(__neki_row);
                    END LOOP;
                    RETURN to_jsonb(__neki_taken);
                END""".formatted(name, hasKey.apply("__neki_key"), guards);
        List<String> stored = table.columns().stream()
                .filter(column -> !column.isGenerated())
                .map(column -> Quoting.identifier(column.name()))
                .toList();
        String put = """
                BEGIN
                    INSERT INTO %s (%s) OVERRIDING SYSTEM VALUE
                    SELECT %s FROM (SELECT literal::%1$s AS moved FROM jsonb_array_elements_text($1) literal OFFSET 0) given;
                    RETURN NULL;
                END""".formatted(
                        name,
                        String.join(", ", stored),
                        stored.stream().map(column -> "(moved)." + column).collect(joining(", ")));
        String signature = "(jsonb) RETURNS jsonb " + KeySql.SAFE_PATH + " SET row_security = off";
        return KeySql.function(index.id() + "_take", signature, take, table, anchor)
                + KeySql.function(index.id() + "_put", signature, put, table, anchor);
    }

    /**
     * Writes the statements that return the referring table's name if one of its rows may refer to the row. Planning a scan runs
     * code that the table's owner has chosen, so a table of a lesser role counts as referring. That is tested again at run time,
     * since a role can lose a membership without any change to this database.
     */
    private static String guard(Relation table, ForeignKey key, Catalog catalog) {
        Relation referrer = catalog.relation(key.relation());
        String refuse = "RETURN to_jsonb(%s::text);".formatted(Quoting.string(referrer.name()));
        if (!catalog.withDescendants(referrer).stream()
                .allMatch(part -> catalog.hasPrivilegesOf(part.owner(), table.owner()))) {
            return refuse;
        }
        return """
                IF EXISTS (SELECT FROM pg_class WHERE oid IN (SELECT %1$s UNION SELECT relid FROM pg_partition_tree(%1$s))
                           AND NOT pg_has_role(relowner, current_user, 'USAGE')) THEN %2$s END IF;
                IF EXISTS (SELECT FROM %3$s referrer WHERE %4$s) THEN %2$s END IF;""".formatted(KeySql.regclass(referrer), refuse, KeySql.rowsOf(referrer), refers(key, catalog));
    }

    private static String refers(ForeignKey key, Catalog catalog) {
        return IntStream.range(0, key.columns().size())
                .mapToObj(part ->
                        KeySql.column("__neki_row", key.referencedColumns().get(part)) + " "
                                + new KeySql(catalog).operator(key.equalities().get(part)) + " "
                                + KeySql.column("referrer", key.columns().get(part)))
                .collect(joining(" AND "));
    }

    private ShardResult call(ShardId shard, String function, JsonNode argument) {
        ShardCall call = KeyCalls.call(
                        shard,
                        "SELECT __neki.call_key_silently($1, $2, $3, $4)",
                        List.of(),
                        index.id() + function,
                        argument.toString(),
                        KeySql.table(index.table()))
                .with(Trait.DRAINED)
                .with(Trait.WRITES);
        return calls.shards()
                .runAll(List.of(StreamMarks.beforeMove(shard, index.table()), call, StreamMarks.afterMove(shard)))
                .get(1);
    }
}
