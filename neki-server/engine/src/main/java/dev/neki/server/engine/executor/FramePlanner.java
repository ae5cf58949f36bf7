package dev.neki.server.engine.executor;

import dev.neki.parser.ast.SettingStatement;
import dev.neki.planner.plan.Effects;
import dev.neki.planner.plan.Plan;
import dev.neki.planner.plan.Requirement;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.coordinator.snapshot.HeldSnapshot;
import dev.neki.server.coordinator.transaction.StatementScope;
import dev.neki.server.coordinator.transaction.StatementShards;
import dev.neki.server.coordinator.transaction.Transaction;
import dev.neki.server.engine.context.Frame;
import dev.neki.server.engine.context.Invocation;
import dev.neki.server.engine.context.Schema;
import dev.neki.server.engine.context.SessionChanges;
import dev.neki.server.engine.plan.Operation;
import dev.neki.server.engine.plan.StatementPlan;
import dev.neki.server.engine.plancache.Prepared;
import dev.neki.server.engine.plancache.SessionObjects;
import dev.neki.server.engine.schema.SessionSchema;
import dev.neki.server.engine.settings.SessionSettings;
import dev.neki.server.engine.settings.SettingValues;
import dev.neki.server.engine.transactionblock.TransactionBlock;
import dev.neki.sidecar.ShardStatement;

/**
 * Gives an attempt at a statement its schema, its plan and its frame.
 *
 */
public record FramePlanner(
        Transaction transaction,
        TransactionBlock block,
        SessionSettings settings,
        SessionSchema schemas,
        SessionObjects objects) {

    FramedPlan plan(Prepared prepared, Bindings bindings, Invocation invocation) {
        Schema schema = schemaFor(prepared);
        SettingValues values = invocation.internal() ? settings.current().withoutChosenShard() : settings.current();
        boolean whole = invocation.wholeTransaction();
        StatementPlan plan = prepared.plan(schema, values, whole, () -> objects.facts(prepared, values))
                .forArguments(bindings);

        StatementScope scope = scope(prepared, plan, schema, whole).as(values.roleOfHelpers());
        Frame caller = invocation.caller();
        Frame frame = new Frame(
                invocation,
                values.currentUser(),
                values.searchPath(),
                invocation.internal() ? values.routing().withAnyFanout() : values.routing(),
                block.inBlock(),
                plan.operation() instanceof Operation.Explaining ? null : prepared.columns(),
                caller == null
                        ? new StatementShards(transaction, scope)
                        : caller.shards().nested(scope),
                caller == null ? new SessionChanges() : caller.sessionChanges());
        inheritSnapshot(frame, scope, schema);
        return new FramedPlan(prepared, plan, schema, values, frame);
    }

    /** A STABLE routine's statement reads under the snapshot of the routine's caller, and so does a read that is part of it. */
    private static void inheritSnapshot(Frame frame, StatementScope scope, Schema schema) {
        Invocation invocation = frame.invocation();
        Frame caller = invocation.caller();
        HeldSnapshot snapshot =
                invocation.snapshot() == null && caller != null && (scope.onlyReads() || !invocation.internal())
                        ? caller.shards().snapshot()
                        : invocation.snapshot();
        if (snapshot == null) {
            return;
        }
        if (snapshot.moves() != schema.moves()) {
            throw SessionSchema.rowsHaveMoved();
        }
        frame.shards().inherit(snapshot);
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

    /** Only a query or a write says exactly what it does. Any other statement is taken to read and change data. */
    private static StatementScope scope(Prepared prepared, StatementPlan plan, Schema schema, boolean whole) {
        boolean alone = whole && plan.substitution() == null;
        Plan dml = plan.dml();
        if (dml == null) {
            return new StatementScope(schema.epoch(), ShardStatement.ONCE, alone, false, true, false);
        }
        Effects effects = dml.effects();
        return new StatementScope(
                schema.epoch(),
                schema.uncommitted() ? ShardStatement.ONCE : prepared.preparedScope(),
                alone && !effects.needs().contains(Requirement.ROUTINE_CALLS),
                effects.onlyReads(),
                effects.usesData(),
                effects.changesSession());
    }
}
