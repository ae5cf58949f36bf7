package dev.neki.server.engine.schema;

import static java.util.Objects.requireNonNull;

import dev.neki.parser.ast.Quoting;
import dev.neki.pgwire.PostgresException;
import dev.neki.planner.catalog.Attribute;
import dev.neki.planner.catalog.PgRole;
import dev.neki.planner.catalog.Placements;
import dev.neki.planner.catalog.Relation;
import dev.neki.server.coordinator.call.InternalSql;
import dev.neki.server.engine.constraint.OnlineKeys;
import dev.neki.server.engine.context.Names;
import dev.neki.server.engine.context.Schema;
import dev.neki.topology.Placement;
import dev.neki.topology.ShardId;
import dev.neki.topology.TableName;
import dev.neki.topology.Topology;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Makes extensions' tables into reference tables in a database that was filled before they were such: by format 1, or
 * without a router. Users' rows are then on one shard, and the other shards have only those that the extension came with.
 *
 * <p>It only adds rows. If another shard has a row that the first has not, the table is declared to stay where it is.
 */
final class ExtensionTableRepair {
    private static final Logger LOG = LoggerFactory.getLogger(ExtensionTableRepair.class);

    /** A row has one text on every server, which reads back as that row. */
    private static final String SETTINGS = """
            SET LOCAL DateStyle = 'ISO, MDY'; SET LOCAL IntervalStyle = postgres; SET LOCAL TimeZone = UTC;
            SET LOCAL extra_float_digits = 3; SET LOCAL bytea_output = hex; SET LOCAL lc_monetary = 'C';
            SET LOCAL array_nulls = on; SET LOCAL xmloption = content;
            """;

    private final InternalSql sql;
    private final String database;
    private final Map<ShardId, StringBuilder> scripts = new HashMap<>();
    private Schema repaired;

    /** Reads the tables on every shard, and works out what each needs. */
    ExtensionTableRepair(InternalSql sql, Schema schema) {
        this.sql = sql;
        this.database = schema.database();
        this.repaired = schema;
        List<Relation> tables = schema.catalog().userObjects().relations().stream()
                .filter(Relation::ofExtension)
                .toList();
        if (!tables.isEmpty()) {
            plan(schema, tables);
        }
    }

    /** Returns the schema with the topology that the statements leave. */
    Schema repaired() {
        return repaired;
    }

    private void plan(Schema schema, List<Relation> candidates) {
        // A database that was copied or renamed still has its placements under the former name.
        Topology stored = schema.topology();
        String placedAs = sql.script(stored.authoritativeShard(), database, "SELECT database FROM __neki.state")
                .value();
        Placements placements = new Placements(schema.catalog(), stored.withDatabaseCopied(placedAs, database));
        boolean keysAllowIt = keysHold(schema);
        Topology former = stored;
        Topology wanted = stored;
        for (Relation table : candidates) {
            TableName name = new TableName(placedAs, table.schema(), table.name());
            if (placements.isCopiedForExtension(table) && stored.placement(name) instanceof Placement.Single home) {
                former = former.withDeclared(name);
                if (!keysAllowIt || !planCopies(schema, table, home.shard())) {
                    LOG.warn("table {} stays on {}; call __neki.reference_table for it", name, home.shard());
                    wanted = wanted.withDeclared(name);
                }
            }
        }
        repaired = with(schema, wanted);
        // A foreign key to such a table has crossed shards, and now each shard checks it by itself.
        String forAll = OnlineKeys.transition(with(schema, former), repaired)
                + (wanted.equals(stored)
                        ? ""
                        : "UPDATE __neki.state SET topology = " + Quoting.string(wanted.toJson()) + ";");
        stored.shards().forEach(shard -> scriptOf(shard).append(forAll));
    }

    private static boolean keysHold(Schema schema) {
        try {
            OnlineKeys.check(schema);
            return true;
        } catch (PostgresException refused) {
            return false;
        }
    }

    private static Schema with(Schema schema, Topology topology) {
        return new Schema(
                schema.database(),
                schema.epoch(),
                schema.moves(),
                schema.catalog(),
                topology,
                schema.identity(),
                false);
    }

    /** Returns the statements for one shard. */
    String statements(ShardId shard) {
        return scriptOf(shard).toString();
    }

    /** Returns false, and plans nothing, if the table and its children cannot be made alike by adding rows. */
    private boolean planCopies(Schema schema, Relation root, ShardId home) {
        List<Relation> tables = schema.catalog().withDescendants(root).stream()
                .filter(table -> table.kind() == Relation.Kind.TABLE)
                .toList();
        // Reading and writing a table runs its owner's code, such as that of its indexes, and this runs as a superuser.
        if (!tables.stream()
                .allMatch(table -> schema.catalog()
                        .role(table.owner())
                        .map(PgRole::superuser)
                        .orElse(false))) {
            return false;
        }
        Map<ShardId, String> inserts = new HashMap<>();
        for (Relation table : tables) {
            List<String> wanted = rows(home, table);
            for (ShardId shard : schema.topology().shards()) {
                Map<String, Integer> present = new HashMap<>();
                (shard.equals(home) ? wanted : rows(shard, table)).forEach(row -> present.merge(row, 1, Integer::sum));
                List<String> missing = new ArrayList<>();
                for (String row : wanted) {
                    if (present.merge(row, -1, Integer::sum) < 0) {
                        missing.add(row);
                    }
                }
                if (present.values().stream().anyMatch(surplus -> surplus > 0)) {
                    return false;
                }
                if (!missing.isEmpty()) {
                    inserts.merge(shard, insert(table, missing), String::concat);
                }
            }
        }
        inserts.forEach((shard, script) -> scriptOf(shard).append(SETTINGS).append(script));
        return true;
    }

    /** Returns the text of each row in hex, which needs no quoting however often the script is quoted. */
    private List<String> rows(ShardId shard, Relation table) {
        String query = "SELECT encode(convert_to(ROW(t.*)::text, 'UTF8'), 'hex') FROM ONLY " + Names.sql(table) + " t";
        List<String> rows = new ArrayList<>();
        for (List<@Nullable String> row :
                sql.script(shard, database, SETTINGS + query).text()) {
            rows.add(requireNonNull(row.getFirst()));
        }
        return rows;
    }

    private static String insert(Relation table, List<String> rows) {
        String columns = table.columns().stream()
                .filter(column -> !column.isGenerated())
                .map(Attribute::name)
                .map(Quoting::identifier)
                .collect(Collectors.joining(", "));
        return """
                INSERT INTO %1$s (%2$s) OVERRIDING SYSTEM VALUE SELECT %2$s FROM unnest(ARRAY(
                    SELECT convert_from(decode(digits, 'hex'), 'UTF8')::%1$s FROM unnest('{%3$s}'::text[]) digits));
                """.formatted(Names.sql(table), columns, String.join(",", rows));
    }

    private StringBuilder scriptOf(ShardId shard) {
        return scripts.computeIfAbsent(shard, absent -> new StringBuilder());
    }
}
