package dev.neki.server.engine.schema;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import dev.neki.parser.ast.Quoting;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.catalog.TablePlacement;
import dev.neki.planner.catalog.TablePlacement.KeyColumn;
import dev.neki.server.engine.context.AffectedRelations;
import dev.neki.server.engine.context.Names;
import dev.neki.server.engine.context.Schema;
import dev.neki.topology.CaselessText;
import dev.neki.topology.Placement;
import dev.neki.topology.ShardId;
import dev.neki.topology.ShardIndex;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.stream.Collectors;

/**
 * Has the shards reject a row that stored code writes on the wrong one, so that a fault in the analysis of that code is an
 * error and not a lost row. Each table that such code may write gets a hidden trigger from {@code placement.sql}.
 *
 * <p>The router places the rows of its own statements by their values, and hashing them again in PL/pgSQL would take several
 * times as long as a COPY does. So the trigger lets those pass.
 */
public final class PlacementGuards {
    private final Schema schema;
    private final List<Relation> guarded;

    public PlacementGuards(Schema schema) {
        Catalog catalog = schema.catalog();
        Set<String> written = WrittenNames.in(catalog);
        this.schema = schema;
        this.guarded = catalog.userObjects().schemas().stream()
                .flatMap(namespace ->
                        written.stream().flatMap(name -> catalog.relation(namespace.name(), name).stream()))
                .filter(Relation::isTable)
                .sorted(Comparator.comparingInt(Relation::oid))
                .flatMap(table -> catalog.withDescendants(table).stream())
                .filter(table -> table.kind() == Relation.Kind.TABLE
                        && !schema.placements().of(table).key().isEmpty())
                .distinct()
                .toList();
    }

    /** Whether no table needs a guard. */
    public boolean isEmpty() {
        return guarded.isEmpty();
    }

    /** Whether shards that have the guards of an earlier schema need these in their place. */
    public boolean differFrom(PlacementGuards earlier) {
        return !guarded.equals(earlier.guarded)
                || (!isEmpty()
                        && !Collections.disjoint(
                                Set.copyOf(guarded),
                                AffectedRelations.between(earlier.schema, schema)
                                        .after()));
    }

    /** Returns a superuser's statement that gives a shard these guards and no others. */
    public String script(ShardId shard) {
        ArrayNode guards = JsonNodeFactory.instance.arrayNode();
        for (Relation table : guarded) {
            TablePlacement placement = schema.placements().of(table);
            Placement.Sharded sharded = (Placement.Sharded) placement.placement();
            guards.addArray()
                    .add(Names.sql(table))
                    .add(body(sharded, placement.key(), shard))
                    .add(event(table, placement.key()));
        }
        return "SELECT pg_neki.keep_guards(" + Quoting.string(guards.toString()) + ");";
    }

    private static String body(Placement.Sharded placement, List<KeyColumn> key, ShardId shard) {
        return """
            DECLARE
                place bigint := coalesce(%s, -9223372036854775808);
            BEGIN
                IF %s THEN
                    RETURN NULL;
                END IF;
                RAISE feature_not_supported
                    USING MESSAGE = format('code on a shard has written a row of table "%%s" that belongs on another', TG_TABLE_NAME),
                    HINT = 'Have the router run the code, with SET __neki.force_plan = interpret.';
            END""".formatted(position(placement.index(), key), isOwn(placement, shard));
    }

    /** A BEFORE trigger can change a column that the UPDATE does not name. */
    private static String event(Relation table, List<KeyColumn> key) {
        return table.triggers().stream().anyMatch(trigger -> trigger.precedesRow() && trigger.onUpdate())
                ? "INSERT OR UPDATE"
                : key.stream()
                        .map(part -> Quoting.identifier(part.column().name()))
                        .collect(Collectors.joining(", ", "INSERT OR UPDATE OF ", ""));
    }

    private static String isOwn(Placement.Sharded placement, ShardId shard) {
        SortedMap<Long, ShardId> ranges = placement.map().ranges();
        List<Long> starts = new ArrayList<>();
        List<Boolean> own = new ArrayList<>();
        for (Map.Entry<Long, ShardId> range : ranges.entrySet()) {
            if (own.isEmpty() || own.getLast() != range.getValue().equals(shard)) {
                starts.add(range.getKey());
                own.add(range.getValue().equals(shard));
            }
        }
        // Own ranges and others alternate, and the first has the number 1.
        return "width_bucket(place, '{%s}'::bigint[]) %% 2 = %d"
                .formatted(
                        starts.stream().map(String::valueOf).collect(Collectors.joining(",")), own.getFirst() ? 1 : 0);
    }

    /** Does in SQL what {@link Placement.Sharded#positionOf} does, but gives null for a null key. */
    private static String position(ShardIndex index, List<KeyColumn> key) {
        String first = column(key.getFirst()) + "::bigint";
        return switch (index) {
            case ShardIndex.Range range -> first;
            case ShardIndex.Modulo modulo ->
                "((%1$s %% %2$d + %2$d::numeric) %% %2$d)::bigint".formatted(first, modulo.modulus());
            case ShardIndex.Hash hash -> "__neki.xxh3(%s) # (1::bigint << 63)".formatted(bytes(key));
            case ShardIndex.Random random ->
                throw new IllegalArgumentException("any shard may have a row without a key");
        };
    }

    private static String bytes(List<KeyColumn> key) {
        return key.size() == 1
                ? bytes(key.getFirst())
                : key.stream()
                        .map(part -> "int8send(coalesce(__neki.xxh3(" + bytes(part) + "), 0))")
                        .collect(Collectors.joining(" || "));
    }

    /** An enum's text comes from {@code format}, since a cast could be a user's function. */
    private static String bytes(KeyColumn part) {
        String sql = switch (part.type()) {
            case INT2, INT4, INT8, OID -> "int8send(%s::bigint)";
            case BOOL -> "int8send(%s::boolean::integer)";
            case NUMERIC -> "__neki.numeric_key(%s)";
            case FLOAT4, FLOAT8 -> "__neki.float_key(%s)";
            case TEXT, VARCHAR, NAME -> "convert_to(CASE WHEN %1$s IS NOT NULL THEN format('%%s', %1$s) END, 'UTF8')";
            case BPCHAR -> "convert_to(%s::bpchar::text, 'UTF8')";
            case CITEXT ->
                "convert_to(translate(regexp_replace(CASE WHEN %%1$s IS NOT NULL THEN format('%%%%s', %%1$s) END COLLATE \"C\", %s, '', 'g'), '%s', '%s'), 'UTF8')"
                        .formatted(
                                Quoting.string(CaselessText.IGNORED),
                                CaselessText.CAPITALS,
                                CaselessText.SMALL_LETTERS);
            case BYTEA -> "%s::bytea";
            case UUID -> "uuid_send(%s)";
            case DATE -> "__neki.date_key(%s)";
            case TIME -> "time_send(%s)";
            case TIMESTAMP -> "timestamp_send(%s)";
            case TIMESTAMPTZ -> "timestamptz_send(%s)";
            case INTERVAL -> "__neki.interval_key(%s)";
        };
        return sql.formatted(column(part));
    }

    private static String column(KeyColumn part) {
        return "NEW.\"" + part.column().name().replace("\"", "\"\"") + "\"";
    }
}
