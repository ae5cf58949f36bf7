package dev.neki.server.engine.ddl;

import dev.neki.parser.ast.AlterTable;
import dev.neki.parser.ast.ColumnChange;
import dev.neki.parser.ast.CreateFunction;
import dev.neki.parser.ast.CreateIndex;
import dev.neki.parser.ast.MaintenanceStatement;
import dev.neki.parser.ast.ObjectStatement;
import dev.neki.parser.ast.Statement;
import dev.neki.parser.ast.TableAction;
import dev.neki.parser.ast.TableRef;
import dev.neki.parser.ast.Truncate;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.coordinator.call.ShardCall;
import dev.neki.server.coordinator.call.ShardCall.Trait;
import dev.neki.server.coordinator.call.ShardResult;
import dev.neki.server.coordinator.connection.Sidecars;
import dev.neki.server.engine.context.ExecutionContext;
import dev.neki.server.engine.context.Names;
import dev.neki.server.engine.schema.Schemas;
import dev.neki.server.engine.transactionblock.TransactionBlock;
import dev.neki.server.engine.trigger.EventTriggers;
import dev.neki.server.engine.trigger.TruncateTriggers;
import dev.neki.topology.Placement;
import java.util.List;

/** Runs the DDL and maintenance plans of all of a router's sessions. */
public record DdlRunner(Schemas schemas, Sidecars sidecars) {
    /** Runs a statement's plan, and the event triggers that the router must run for it. */
    public ShardResult runWithEventTriggers(DdlPlan plan, ExecutionContext context) {
        EventTriggers triggers = new EventTriggers(context);
        Statement statement = context.frame().statement();
        boolean standalone = switch (plan) {
            case DdlPlan.OnAuthoritative only -> only.outsideTransaction();
            case DdlPlan.Maintain maintain -> maintain.outsideTransaction();
            default ->
                plan instanceof DdlPlan.CreateIndexConcurrently
                        || plan instanceof DdlPlan.DropIndexConcurrently
                        || plan instanceof DdlPlan.OnEachServer;
        };
        if (standalone) {
            switch (statement) {
                case CreateIndex create -> triggers.checkStandalone("CREATE INDEX");
                case ObjectStatement.Drop drop -> triggers.checkStandalone("DROP INDEX");
                case MaintenanceStatement.Reindex reindex -> triggers.checkStandalone("REINDEX");
                case null, default -> {}
            }
        }
        boolean firesNone = statement instanceof Truncate || plan instanceof DdlPlan.LockTables;
        return standalone || firesNone ? run(plan, context) : triggers.around(() -> run(plan, context));
    }

    /** Runs a plan to its end, and returns the authoritative shard's result. */
    public ShardResult run(DdlPlan plan, ExecutionContext context) {
        Broadcast shards = new Broadcast(context);
        return switch (plan) {
            case DdlPlan.Define define
            when define.statement() instanceof Truncate truncate ->
                TruncateTriggers.around(
                        define.sql(),
                        new DdlChecks(Names.of(context)).emptied(truncate),
                        context,
                        () -> define.onlyEmptiesTables()
                                ? Truncation.run(define, shards, context)
                                : define(define, shards, context));
            case DdlPlan.Define define -> define(define, shards, context);
            case DdlPlan.DefineWithBounds partition ->
                define(
                        partition.with(PartitionBounds.computed(partition.statement(), partition.bounds(), context)),
                        shards,
                        context);
            case DdlPlan.WithConstants given ->
                tag(context.execute(
                                PartitionBounds.computed(given.statement(), given.expressions(), context),
                                Bindings.NONE,
                                context.frame().part())
                        .complete());
            case DdlPlan.WithConversions given ->
                tag(context.execute(
                                new ComputedConversions(given.statement(), given.table(), context)
                                        .with(given.expressions()),
                                Bindings.NONE,
                                context.frame().part())
                        .complete());
            case DdlPlan.OnAuthoritative only ->
                shards.first(only.sql(), trait(only.outsideTransaction()), Trait.VERBATIM);
            case DdlPlan.InParts parts ->
                parts.parts().stream().map(part -> run(part, context)).toList().getFirst();
            case DdlPlan.AddFilledColumns add -> tag(new ColumnFills(add, context).run());
            case DdlPlan.CreateOnOnlyShard create ->
                context.shards()
                        .run(ShardCall.write(shards.authoritative(), create.sql(), context.bindings())
                                .with(Trait.ONCE)
                                .with(Trait.VERBATIM));
            case DdlPlan.CreateAndInsert create ->
                tag(new FromQuery(context).create(create.create(), create.temporary()));
            case DdlPlan.CreateFromCatalog create -> tag(new FromQuery(context).create(create));
            case DdlPlan.RefreshByInsert refresh ->
                tag(new FromQuery(context).refresh(refresh.refresh(), refresh.view()));
            case DdlPlan.CreateIndexConcurrently create ->
                new ConcurrentIndexes(context).create(create.index(), create.sql());
            case DdlPlan.DropIndexConcurrently drop -> new ConcurrentIndexes(context).drop(drop.drop(), drop.sql());
            case DdlPlan.OnEachServer each ->
                new Databases(context, schemas, sidecars).run(each.statement(), each.sql());
            case DdlPlan.LockTables lock -> lock(lock, shards, context);
            case DdlPlan.Maintain maintain
            when maintain.statement() instanceof MaintenanceStatement.Reindex reindex
                    && !shards.others().isEmpty() -> new Reindexing(context, shards).run(maintain, reindex);
            case DdlPlan.Maintain maintain -> maintain(maintain, shards, context);
        };
    }

    private ShardResult define(DdlPlan.Define plan, Broadcast shards, ExecutionContext context) {
        String renamed = plan.renamedDatabase();
        return renamed == null
                ? edit(plan, shards, context)
                : new Databases(context, schemas, sidecars).rename(renamed, () -> edit(plan, shards, context));
    }

    private static ShardResult edit(DdlPlan.Define plan, Broadcast shards, ExecutionContext context) {
        Statement statement = plan.statement();
        String salted = Passwords.areIn(statement) && !shards.others().isEmpty()
                ? Passwords.salted(statement, shards).toSql()
                : plan.sql();
        Names before = Names.of(context);
        // Once the edit has begun, asking for the schema reads the catalog again.
        ConcurrentDetach detach = new ConcurrentDetach(context);
        return new SchemaEditor(context).edit(List.of(statement), keys -> {
            String text = keys.adapt(statement).orElse(salted);
            return detach.around(statement, () -> send(plan, text, shards, before));
        });
    }

    private static ShardResult send(DdlPlan.Define plan, String text, Broadcast shards, Names before) {
        boolean verbatim = plan.verbatim() && text.equals(plan.sql());
        ShardResult result = shards.first(text, Trait.WRITES, verbatim ? Trait.VERBATIM : Trait.WRITES);
        if (plan.authoritativeOnly()) {
            return result;
        }
        // The first shard has checked the body, which may name temporary tables.
        String unchecked = plan.statement() instanceof CreateFunction ? "SET LOCAL check_function_bodies = off; " : "";
        new TemporaryObjects(before).unlessNeeded(() -> {
            if (runsCodeForShardedRows(plan.statement(), before)) {
                shards.restWithRaisedNotices(text);
            } else {
                shards.rest(unchecked + text, Trait.WRITES);
            }
        });
        return result;
    }

    /** Whether each shard calls a statement's functions for rows of its own, so that what they raise repeats no other shard's. */
    private static boolean runsCodeForShardedRows(Statement statement, Names names) {
        TableRef table = switch (statement) {
            case CreateIndex create -> create.table();
            case AlterTable alter when alter.actions().stream().allMatch(DdlRunner::readsEachRow) -> alter.table();
            default -> null;
        };
        return table != null
                && names.relation(table.name())
                        .filter(found -> names.schema().placements().of(found).placement() instanceof Placement.Sharded)
                        .isPresent();
    }

    private static boolean readsEachRow(TableAction action) {
        return action instanceof TableAction.AddConstraint
                || action instanceof TableAction.ValidateConstraint
                || (action instanceof TableAction.AlterColumn column
                        && (column.change() instanceof ColumnChange.SetType
                                || column.change() instanceof ColumnChange.SetExpression));
    }

    private static ShardResult lock(DdlPlan.LockTables plan, Broadcast shards, ExecutionContext context) {
        if (!context.frame().inTransactionBlock()) {
            throw TransactionBlock.needsBlock("LOCK TABLE");
        }
        ShardResult result = shards.first(plan.sql(), Trait.NO_SNAPSHOT, Trait.VERBATIM);
        if (plan.onOthers() != null) {
            shards.rest(plan.onOthers(), Trait.NO_SNAPSHOT);
        }
        return result;
    }

    private ShardResult maintain(DdlPlan.Maintain plan, Broadcast shards, ExecutionContext context) {
        MaintenanceStatement statement = plan.statement();
        ShardResult result = shards.first(plan.sql(), trait(plan.outsideTransaction()), Trait.VERBATIM);
        shards.rest(plan.onOthers(), trait(plan.outsideTransaction()));
        if (statement instanceof MaintenanceStatement.Analyze || statement instanceof MaintenanceStatement.Vacuum) {
            schemas.of(context.schema().database()).refreshStatistics(true);
        }
        return result;
    }

    private static Trait trait(boolean outsideTransaction) {
        return outsideTransaction ? Trait.STANDALONE : Trait.WRITES;
    }

    private static ShardResult tag(String tag) {
        return new ShardResult(List.of(), tag);
    }
}
