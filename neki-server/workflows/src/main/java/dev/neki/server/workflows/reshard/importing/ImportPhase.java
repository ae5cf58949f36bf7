package dev.neki.server.workflows.reshard.importing;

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

/** Fills empty tables from those of a plain Postgres, which refuses writes from the switch on. */
public record ImportPhase(AdminDatabase origin) implements MigrationPhase {
    private static final List<ShardId> SOURCE = List.of(SourceServer.ID);

    @Override
    public MovePlan plan(Schema schema) {
        Placements placements = new Placements(schema.catalog(), schema.topology());
        OnlineKeys.requireNoNewDeclaration(schema, schema, true);
        List<Transfer> transfers = new ArrayList<>();
        List<StoredTables.Table> tables;
        try (AdminTransaction source = origin.begin()) {
            tables = StoredTables.list(source, SourceServer.ID).stream()
                    .filter(table -> !table.isOutOfReach())
                    .toList();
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
            SourceChecks.requireRights(source);
            SourceChecks.requireSameLocale(
                    source, transaction, authoritative, plan.schema().database());
            SourceChecks.requireSameExtensionVersions(source, transaction, authoritative);
            SourceChecks.requireSamePartitionOrder(source, transaction, authoritative);
            SourceChecks.requireSameRowsOutOfReach(source, transaction, authoritative);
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
        WriteFence.ofSource(origin.scripts(SourceServer.ID)).raise();
    }

    /** Lets the source take writes again, after an import that has not switched. */
    public void unfence() {
        WriteFence.ofSource(origin.scripts(SourceServer.ID)).lift();
    }

    @Override
    public void beforeSwap(MovePlan plan, AdminTransaction transaction) {
        if (plan(plan.schema()).transfers().size() != plan.transfers().size()) {
            throw new PostgresException(SqlState.OBJECT_IN_USE, "the source's tables have changed");
        }
        check(plan, transaction);
        SequenceCopy.run(
                origin.scripts(SourceServer.ID),
                transaction.scripts(plan.target().authoritativeShard()));
    }

    private static PostgresException mismatch(String what) {
        return Diagnostic.error(SqlState.OBJECT_NOT_IN_PREREQUISITE_STATE, what)
                .withHint("Call __neki.import_schema first, and change neither schema until the switch.")
                .toException();
    }
}
