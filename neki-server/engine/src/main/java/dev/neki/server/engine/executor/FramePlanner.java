package dev.neki.server.engine.executor;

import dev.neki.parser.ast.AlterTable;
import dev.neki.parser.ast.Copy;
import dev.neki.parser.ast.CreateIndex;
import dev.neki.parser.ast.CreateTableAs;
import dev.neki.parser.ast.Explain;
import dev.neki.parser.ast.MaintenanceStatement;
import dev.neki.parser.ast.SettingStatement;
import dev.neki.parser.ast.Statement;
import dev.neki.parser.ast.TableRef;
import dev.neki.parser.ast.Trees;
import dev.neki.parser.ast.Truncate;
import dev.neki.planner.footprint.ReachedCode;
import dev.neki.planner.plan.Effects;
import dev.neki.planner.plan.Plan;
import dev.neki.planner.plan.Requirement;
import dev.neki.planner.plan.RoutePlan;
import dev.neki.planner.plan.ShardSelector;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.coordinator.snapshot.HeldSnapshot;
import dev.neki.server.coordinator.transaction.StatementScope;
import dev.neki.server.coordinator.transaction.StatementShards;
import dev.neki.server.coordinator.transaction.Transaction;
import dev.neki.server.engine.clock.TimeUse;
import dev.neki.server.engine.clock.TransactionClock;
import dev.neki.server.engine.context.BoundArguments;
import dev.neki.server.engine.context.Frame;
import dev.neki.server.engine.context.Invocation;
import dev.neki.server.engine.context.Names;
import dev.neki.server.engine.context.Schema;
import dev.neki.server.engine.context.SessionChanges;
import dev.neki.server.engine.plan.GatedTables;
import dev.neki.server.engine.plan.Operation;
import dev.neki.server.engine.plan.StatementPlan;
import dev.neki.server.engine.plancache.Prepared;
import dev.neki.server.engine.plancache.SessionObjects;
import dev.neki.server.engine.schema.SessionSchema;
import dev.neki.server.engine.settings.SessionSettings;
import dev.neki.server.engine.settings.SettingValues;
import dev.neki.server.engine.transactionblock.TransactionBlock;
import dev.neki.sidecar.ShardStatement;
import dev.neki.topology.ShardId;
import dev.neki.topology.TableName;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Gives an attempt at a statement its schema, its plan and its frame.
 *
 */
public record FramePlanner(
        Transaction transaction,
        TransactionBlock block,
        SessionSettings settings,
        SessionSchema schemas,
        SessionObjects objects,
        TransactionClock clock) {

    FramedPlan plan(Prepared prepared, Bindings bindings, Invocation invocation) {
        Schema schema = schemaFor(prepared);
        SettingValues values = valuesFor(invocation, settings.current());
        boolean whole = invocation.wholeTransaction();
        StatementPlan plan = prepared.plan(schema, values, whole, () -> objects.facts(prepared, values))
                .forArguments(bindings);

        if (!givesClientsValues(plan, bindings, schema)) {
            plan = prepared.interpretedPlan(schema, values, whole, () -> objects.facts(prepared, values))
                    .map(other -> other.forArguments(bindings))
                    .orElse(plan);
        }
        StatementScope scope = scope(prepared, plan, schema, whole).as(values.roleOfHelpers());
        Plan dml = plan.dml();
        Frame caller = invocation.caller();
        Frame frame = new Frame(
                invocation,
                prepared.text().syntax(),
                values.currentUser(),
                values.searchPath(),
                invocation.internal() ? values.routing().withAnyFanout() : values.routing(),
                block.inBlock(),
                plan.operation() instanceof Operation.Explaining ? null : prepared.columns(),
                caller == null
                        ? new StatementShards(transaction, scope)
                        : caller.shards().nested(scope),
                caller == null ? new SessionChanges() : caller.sessionChanges());
        // The statements inside these have plans of their own.
        if (!(plan.operation() instanceof Operation.Command || plan.operation() instanceof Operation.Interpreted)) {
            schemas.notePlan(
                    frame,
                    schema,
                    dml == null ? namedTables(frame, schema) : dml.effects().tables());
        }
        if (whole && dml != null && prepared.isBrief()) {
            frame.shards().markBrief();
        }
        frame.shards()
                .snapshot()
                .lockFirst(
                        () -> prepared.locks(
                                schema,
                                values,
                                () -> StatementTables.of(frame, schema, values.roleOfHelpers() != null)),
                        schema.moves());
        Statement syntax = frame.statement();
        if (dml != null && syntax != null) {
            frame.shards().guardFetches(new StoredCodeGuard(syntax, frame, schema, schemas, settings));
        }
        inheritSnapshot(frame, scope, schema);
        return new FramedPlan(prepared, plan, schema, values, frame);
    }

    /** Returns the tables of a statement that is no query and no write, or null if it may use some that it does not name. */
    private static @Nullable Set<TableName> namedTables(Frame frame, Schema schema) {
        Statement statement = frame.statement();
        if (!(statement instanceof Copy
                || statement instanceof Explain
                || statement instanceof Truncate
                || statement instanceof CreateTableAs
                || statement instanceof CreateIndex
                || statement instanceof AlterTable
                || statement instanceof MaintenanceStatement.RefreshMaterializedView)) {
            return null;
        }
        Names names = new Names(schema, frame.role(), frame.searchPath());
        return Trees.findAll(statement, TableRef.class).stream()
                .flatMap(table -> names.relation(table.name()).stream())
                .map(table -> Names.declared(table, schema))
                .collect(Collectors.toSet());
    }

    /** Returns the settings under which a statement is planned. */
    static SettingValues valuesFor(Invocation invocation, SettingValues session) {
        return switch (invocation.origin()) {
            case CLIENT, REWRITTEN -> session;
            case ROUTER -> session.withoutChosenShard();
            case ROUTER_BY_ROWS -> session.withoutChosenShard().forcingRows();
        };
    }

    /** A STABLE routine's statement reads under the snapshot of the routine's caller, and so does a read that is part of it. */
    private static void inheritSnapshot(Frame frame, StatementScope scope, Schema schema) {
        Invocation invocation = frame.invocation();
        Frame caller = invocation.caller();
        HeldSnapshot snapshot =
                invocation.snapshot() == null && caller != null && (scope.onlyReads() || !invocation.internal())
                        ? caller.shards().snapshot().held()
                        : invocation.snapshot();
        if (snapshot == null) {
            return;
        }
        if (snapshot.moves() != schema.moves()) {
            throw SessionSchema.rowsHaveMoved();
        }
        frame.shards().snapshot().inherit(snapshot);
    }

    /** Whether the code that shards run for a plan would read the transaction's time, and the session's {@code currval}. */
    private boolean givesClientsValues(StatementPlan plan, Bindings bindings, Schema schema) {
        Set<Requirement> needs = plan.effects().onData().needs();
        if (needs.contains(Requirement.CURRVAL_ON_SHARD)) {
            return false;
        }
        if (!TimeUse.isIn(needs)) {
            return true;
        }
        List<ShardId> shards = plan.effects().shards();
        if (plan.dml() instanceof RoutePlan routed) {
            ShardSelector selector = routed.route().shards();
            shards = selector instanceof ShardSelector.AnyOf any
                    ? List.of(transaction.preferred(any.candidates()))
                    : selector.select(BoundArguments.of(bindings));
        }
        return clock.allowsShardClock(needs, shards.size() == 1 ? shards.getFirst() : null, schema);
    }

    /** SET may come before SET TRANSACTION, so it must not take the snapshot that reading a session's own catalog would. */
    private Schema schemaFor(Prepared prepared) {
        if (prepared.text().syntax() instanceof SettingStatement) {
            return schemas.getWithoutSnapshot();
        }
        Schema schema = prepared.text().isDml() ? prepared.schema() : schemas.get();
        schemas.requireSnapshotFits(schema);
        return schema;
    }

    /** Whether a query inside another statement may leave state on any shard that it reaches. Planning alone can run its code. */
    private static boolean mayLeaveState(StatementPlan plan, Schema schema) {
        return switch (plan.operation()) {
            case Operation.Explaining explaining ->
                ReachedCode.of(explaining.statement(), schema.placements())
                        .footprint()
                        .mayChangeSession();
            case Operation.Admin admin -> admin.plan().effects().changesSession();
            default -> false;
        };
    }

    /** Only a query or a write says exactly what it does. Any other statement is taken to read and change data. */
    private static StatementScope scope(Prepared prepared, StatementPlan plan, Schema schema, boolean whole) {
        boolean alone = whole && plan.substitution() == null;
        Plan dml = plan.dml();
        if (dml == null) {
            return new StatementScope(
                    schema.epoch(), ShardStatement.ONCE, alone, false, true, mayLeaveState(plan, schema));
        }
        Effects effects = dml.effects();
        return new StatementScope(
                schema.epoch(),
                schema.uncommitted() || effects.changesSession() ? ShardStatement.ONCE : prepared.preparedScope(),
                alone && !effects.needs().contains(Requirement.ROUTINE_CALLS),
                effects.onlyReads(),
                effects.usesData(),
                effects.changesSession(),
                null,
                GatedTables.of(effects, schema.catalog()));
    }
}
