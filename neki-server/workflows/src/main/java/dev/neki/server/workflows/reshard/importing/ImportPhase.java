package dev.neki.server.workflows.reshard.importing;

import dev.neki.parser.ast.Quoting;
import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.planner.catalog.Placements;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.catalog.TablePlacement;
import dev.neki.planner.keys.GlobalKeys;
import dev.neki.server.engine.constraint.OnlineKeys;
import dev.neki.server.engine.context.Names;
import dev.neki.server.engine.context.Schema;
import dev.neki.server.workflows.reshard.access.AdminDatabase;
import dev.neki.server.workflows.reshard.access.AdminTransaction;
import dev.neki.server.workflows.reshard.access.StoredTables;
import dev.neki.server.workflows.reshard.phase.MigrationPhase;
import dev.neki.server.workflows.reshard.rows.MovePlan;
import dev.neki.server.workflows.reshard.rows.Transfer;
import dev.neki.server.workflows.reshard.state.WorkflowJson;
import dev.neki.topology.ShardId;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/** Fills empty tables from those of a plain Postgres, which refuses writes from the switch on. */
public record ImportPhase(AdminDatabase origin) implements MigrationPhase {
    private static final List<ShardId> SOURCE = List.of(SourceServer.ID);
    private static final String SEQUENCES =
            "SELECT format('%I.%I', schemaname, sequencename) FROM pg_sequences WHERE schemaname !~ '^(pg_|__neki$)'";
    private static final int SEQUENCES_PER_QUERY = 200;
    /** A sequence's owner may have put a table or a view under its name. A view holds on to what the names then meant. */
    private static final String READS_ONLY_SEQUENCES = """
            SELECT bool_and(relkind = 'S') FROM pg_rewrite r JOIN pg_depend ON (classid, objid) = (r.tableoid, r.oid)
            JOIN pg_class c ON (c.tableoid, c.oid) = (refclassid, refobjid)
            WHERE ev_class = 'pg_temp.sequences'::regclass AND c.oid <> ev_class""";

    /** The database's owner may have made that schema and that function first, and must not keep them. */
    private static final String REFUSE_WRITES = """
            SET LOCAL lock_timeout = '500ms';
            CREATE SCHEMA IF NOT EXISTS neki_moved;
            CREATE OR REPLACE FUNCTION neki_moved.refuse() RETURNS trigger LANGUAGE plpgsql AS $$
            BEGIN
                RAISE read_only_sql_transaction USING MESSAGE = 'this database has moved to another cluster';
            END $$;
            ALTER SCHEMA neki_moved OWNER TO CURRENT_USER;
            ALTER FUNCTION neki_moved.refuse() OWNER TO CURRENT_USER;
            DO $$
            DECLARE
                name regclass;
            BEGIN
                FOR name IN SELECT c.oid FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
                    WHERE relkind IN ('r', 'p') AND nspname !~ '^(pg_|information_schema$)'
                LOOP
                    EXECUTE format('CREATE OR REPLACE TRIGGER neki_moved BEFORE INSERT OR UPDATE OR DELETE OR TRUNCATE ON %s'
                        ' EXECUTE FUNCTION neki_moved.refuse(); ALTER TABLE %1$s ENABLE ALWAYS TRIGGER neki_moved', name);
                END LOOP;
            END $$""";

    @Override
    public MovePlan plan(Schema schema) {
        Placements placements = new Placements(schema.catalog(), schema.topology());
        OnlineKeys.requireNoNewDeclaration(schema, schema, true);
        List<Transfer> transfers = new ArrayList<>();
        List<StoredTables.Table> tables;
        try (AdminTransaction source = origin.begin()) {
            tables = StoredTables.list(source, SourceServer.ID);
        }
        for (StoredTables.Table theirs : tables) {
            Relation own = schema.catalog()
                    .relation(theirs.schema(), theirs.name())
                    .filter(table -> table.kind() == Relation.Kind.TABLE)
                    .orElseThrow(() -> mismatch("the cluster has no table " + theirs.sqlName()));
            TablePlacement placement = placements.of(own);
            Transfer transfer = MovePlan.rows(own, SOURCE, placement.shards(), placement, theirs.estimatedRows());
            if (!Set.of(WorkflowJson.read(theirs.columnsJson(), String[].class))
                    .equals(Set.copyOf(transfer.columns()))) {
                throw mismatch("table " + theirs.sqlName() + " has other columns in the cluster");
            }
            transfers.add(transfer);
            new GlobalKeys(placements)
                    .indexesOf(own)
                    .forEach(index ->
                            transfers.add(MovePlan.newEntries(index, schema, SOURCE, transfer.expectedRows())));
        }
        return new MovePlan(schema, schema, transfers);
    }

    /** Throws if the import would leave something out, change what rows mean, or replace rows of a user's table. */
    public void check(MovePlan plan, AdminTransaction transaction) {
        if (!origin.rows(SourceServer.ID, "SELECT FROM pg_largeobject_metadata LIMIT 1")
                .isEmpty()) {
            throw PostgresException.unsupported("large objects cannot be imported", "Store them as bytea.");
        }
        ShardId authoritative = plan.target().authoritativeShard();
        Set<String> ofExtensions = new HashSet<>();
        try (AdminTransaction source = origin.begin()) {
            SourceChecks.requireSameLocale(
                    source, transaction, authoritative, plan.schema().database());
            SourceChecks.requireSameExtensionVersions(source, transaction, authoritative);
            SourceChecks.requireSamePartitionOrder(source, transaction, authoritative);
            StoredTables.list(source, SourceServer.ID).stream()
                    .filter(StoredTables.Table::ofExtension)
                    .forEach(table -> plan.schema()
                            .catalog()
                            .relation(table.schema(), table.name())
                            .ifPresent(own -> ofExtensions.add(Names.sql(own))));
        }
        // The rows that an extension comes with give way to the source's, which has them and its users' too.
        List<String> tables = plan.transfers().stream()
                .map(Transfer::table)
                .filter(table -> !ofExtensions.contains(table))
                .toList();
        StoredTables.firstWithRows(transaction, plan.shards(), tables).ifPresent(table -> {
            throw Diagnostic.error(
                            SqlState.OBJECT_NOT_IN_PREREQUISITE_STATE, "table " + table + " has rows in the cluster")
                    .withHint("An import fills empty tables.")
                    .toException();
        });
    }

    @Override
    public void fence(MovePlan plan) {
        origin.commit(transaction -> transaction.script(SOURCE, REFUSE_WRITES));
    }

    /** Lets the source take writes again, after an import that has not switched. */
    public void unfence() {
        origin.commit(transaction -> transaction.script(SOURCE, "DROP SCHEMA IF EXISTS neki_moved CASCADE"));
    }

    @Override
    public void beforeSwap(MovePlan plan, AdminTransaction transaction) {
        if (plan(plan.schema()).transfers().size() != plan.transfers().size()) {
            throw new PostgresException(SqlState.OBJECT_IN_USE, "the source's tables have changed");
        }
        check(plan, transaction);
        copySequences(plan.target().authoritativeShard(), transaction);
    }

    /** Reads each sequence itself, as {@code pg_sequences} shows no value for one that is restarted but not called. */
    private void copySequences(ShardId authoritative, AdminTransaction transaction) {
        List<String> names = origin.column(SourceServer.ID, SEQUENCES);
        for (int from = 0; from < names.size(); from += SEQUENCES_PER_QUERY) {
            String query = names.subList(from, Math.min(names.size(), from + SEQUENCES_PER_QUERY)).stream()
                    .map(name -> "SELECT " + Quoting.string(name) + "::text, last_value, is_called FROM " + name)
                    .collect(Collectors.joining(" UNION ALL "));
            List<List<String>> states = readSequences(query);
            transaction.write(
                    List.of(authoritative),
                    "SELECT setval(to_regclass(name), value::int8, called::bool) FROM unnest($1, $2, $3) AS s (name, value, called)",
                    states.stream().map(List::getFirst).toList(),
                    states.stream().map(state -> state.get(1)).toList(),
                    states.stream().map(List::getLast).toList());
        }
    }

    private List<List<String>> readSequences(String query) {
        try (AdminTransaction source = origin.begin()) {
            source.script(SOURCE, "CREATE TEMPORARY VIEW sequences AS " + query);
            if (!source.rows(SourceServer.ID, READS_ONLY_SEQUENCES)
                    .getFirst()
                    .getFirst()
                    .equals("t")) {
                throw new PostgresException(SqlState.OBJECT_IN_USE, "the source's sequences have changed");
            }
            return source.rows(SourceServer.ID, "TABLE pg_temp.sequences");
        }
    }

    private static PostgresException mismatch(String what) {
        return Diagnostic.error(SqlState.OBJECT_NOT_IN_PREREQUISITE_STATE, what)
                .withHint("Call __neki.import_schema first, and change neither schema until the switch.")
                .toException();
    }
}
