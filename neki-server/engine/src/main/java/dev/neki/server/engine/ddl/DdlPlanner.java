package dev.neki.server.engine.ddl;

import dev.neki.parser.ast.AlterTable;
import dev.neki.parser.ast.CreateIndex;
import dev.neki.parser.ast.CreateTableAs;
import dev.neki.parser.ast.DatabaseStatement;
import dev.neki.parser.ast.Expression;
import dev.neki.parser.ast.Lock;
import dev.neki.parser.ast.MaintenanceStatement;
import dev.neki.parser.ast.ObjectKind;
import dev.neki.parser.ast.ObjectName;
import dev.neki.parser.ast.ObjectStatement;
import dev.neki.parser.ast.Query;
import dev.neki.parser.ast.Statement;
import dev.neki.parser.ast.TableAction;
import dev.neki.parser.ast.Trees;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.catalog.TriggerPrologue;
import dev.neki.planner.clock.StoredClock;
import dev.neki.planner.footprint.Footprint;
import dev.neki.planner.plan.Arguments;
import dev.neki.planner.plan.RoutePlan;
import dev.neki.server.engine.context.Names;
import dev.neki.server.engine.context.PlanningContext;
import dev.neki.server.engine.context.StatementEffects;
import dev.neki.server.engine.schema.UnseenCodeRule;
import dev.neki.topology.Placement;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Chooses how a DDL or maintenance statement runs, and refuses what would not mean on shards what it means on one server. */
public final class DdlPlanner {
    private final PlanningContext context;
    private final Names names;
    private final TemporaryObjects temporary;

    public DdlPlanner(PlanningContext context) {
        this.context = context;
        this.names = context.names();
        this.temporary = new TemporaryObjects(names);
    }

    /** Plans a statement, which may also be a SELECT INTO. */
    public DdlPlan plan(Statement written, String sql) {
        UnseenCodeRule.checkExpressions(written, context.schema());
        new ValidationUnderPolicies(names).check(written);
        DdlChecks.anywhere(written);
        Statement statement = context.isSharded() ? StoredClock.adaptChecks(written) : written;
        List<Statement> parts = temporary.separate(statement);
        return parts.size() == 1 && statement.equals(written)
                ? plan(statement, sql, true)
                : parts.size() == 1
                        ? planRewritten(statement)
                        : new DdlPlan.InParts(
                                parts.stream().map(this::planRewritten).toList());
    }

    private DdlPlan planRewritten(Statement statement) {
        return plan(statement, statement.toSql(), false);
    }

    /** In a transaction block, a statement that cannot run there takes the usual way, on which Postgres rejects it. */
    private DdlPlan plan(Statement statement, String sql, boolean verbatim) {
        boolean whole = context.wholeTransaction();
        return switch (statement) {
            case Lock lock -> lock(lock, sql);
            case Query into -> createFromQuery(FromQuery.asCreate(into), sql);
            case CreateTableAs create -> createFromQuery(create, sql);
            case MaintenanceStatement.RefreshMaterializedView refresh -> refresh(refresh, sql);
            case MaintenanceStatement maintenance ->
                temporary
                        .withoutTemporary(maintenance)
                        .<DdlPlan>map(lasting -> new DdlPlan.Maintain(
                                maintenance, sql, lasting.equals(maintenance) ? sql : lasting.toSql(), whole))
                        .orElseGet(() -> new DdlPlan.OnAuthoritative(sql, whole, StatementEffects.NONE));
            case DatabaseStatement database
            when whole && Databases.needsNoTransaction(database) -> new DdlPlan.OnEachServer(database, sql);
            // Only large objects are named by number, and they all lie on the authoritative shard.
            case Statement own
            when !Trees.findAll(own, ObjectName.Oid.class).isEmpty() ->
                new DdlPlan.OnAuthoritative(sql, false, StatementEffects.NONE);
            case Statement own
            when temporary.concern(own) -> {
                new DdlChecks(names).temporary(own);
                yield new DdlPlan.OnAuthoritative(
                        sql,
                        whole && isConcurrent(own),
                        StatementEffects.of(StatementEffects.Flag.CHANGES_TEMPORARY_OBJECTS));
            }
            case CreateIndex index
            when index.concurrently() && whole ->
                mustBlockWrites(index)
                        ? planRewritten(ConcurrentIndexes.with(index, false, index.name()))
                        : new DdlPlan.CreateIndexConcurrently(index, sql);
            case ObjectStatement.Drop drop
            when drop.concurrently() && whole ->
                context.isSharded() && dropsUniqueIndex(drop)
                        ? planRewritten(
                                new ObjectStatement.Drop(drop.kind(), false, drop.ifExists(), drop.objects(), false))
                        : new DdlPlan.DropIndexConcurrently(drop, sql);
            default -> define(statement, sql, verbatim);
        };
    }

    private DdlPlan define(Statement statement, String sql, boolean verbatim) {

        Statement timed = context.isSharded() ? NowLiterals.typed(statement, names) : statement;
        List<Expression> times = context.isSharded() ? NowLiterals.toCompute(timed, names) : List.of();
        if (!times.isEmpty()) {
            return new DdlPlan.WithConstants(timed, times);
        }
        Optional<DdlPlan> converting = converting(statement);
        if (converting.isPresent()) {
            return converting.get();
        }
        DdlChecks checks = new DdlChecks(names);
        if (context.isSharded()) {
            checks.alone(statement);
        }
        DdlPlan filling = statement instanceof AlterTable alter
                ? ColumnFillPlanner.plan(alter, names).orElse(null)
                : null;
        if (filling != null) {
            return filling;
        }
        List<Expression> bounds = context.isSharded() ? PartitionBounds.toCompute(statement, names) : List.of();
        if (!bounds.isEmpty()) {
            return new DdlPlan.DefineWithBounds(statement, bounds);
        }
        String adapted = adapted(statement).map(Statement::toSql).orElse(sql);
        return new DdlPlan.Define(
                statement,
                adapted,
                verbatim && adapted.equals(sql),
                checks.isCentral(statement),
                renamedDatabase(statement));
    }

    private Optional<DdlPlan> converting(Statement statement) {
        if (!context.isSharded() || !(statement instanceof AlterTable alter)) {
            return Optional.empty();
        }
        return names.relation(alter.table().name()).flatMap(table -> {
            List<Expression> expressions = ComputedConversions.toCompute(alter, table, names);
            return expressions.isEmpty()
                    ? Optional.empty()
                    : Optional.of(new DdlPlan.WithConversions(alter, table, expressions));
        });
    }

    /** Returns the statement that the shards get, if that is not the client's. */
    private Optional<Statement> adapted(Statement statement) {
        if (statement instanceof AlterTable && context.wholeTransaction()) {
            // A partition is detached from all shards in one transaction, which CONCURRENTLY would not allow.
            Statement plain = (Statement) Trees.rewrite(
                    statement,
                    node -> node instanceof TableAction.DetachPartition detach
                                    && detach.step() == TableAction.DetachPartition.Step.CONCURRENTLY
                            ? new TableAction.DetachPartition(detach.partition(), null)
                            : node);
            return Optional.of(plain).filter(changed -> !changed.equals(statement));
        }
        return Optional.of(statement)
                .filter(written -> context.isSharded())
                .map(written -> TriggerPrologue.adapt(StoredClock.adapt(written).orElse(written)))
                .filter(changed -> !changed.equals(statement));
    }

    private @Nullable String renamedDatabase(Statement statement) {
        return statement instanceof ObjectStatement.Rename rename
                        && rename.kind() == ObjectKind.DATABASE
                        && rename.object() instanceof ObjectName.Named named
                        && !named.name().name().equals(context.schema().database())
                ? named.name().name()
                : null;
    }

    private DdlPlan lock(Lock lock, String sql) {
        Lock lasting = temporary.withoutTemporary(lock);
        return new DdlPlan.LockTables(sql, lasting.tables().isEmpty() ? null : lasting.toSql());
    }

    private DdlPlan createFromQuery(CreateTableAs create, String sql) {
        return context.isSharded()
                        || names.footprints()
                                .ofSyntax(create.source())
                                .mayUseConnectorTable(context.schema().catalog())
                ? new DdlPlan.CreateAndInsert(create, temporary.concern(create))
                : new DdlPlan.CreateOnOnlyShard(sql, temporary.concern(create));
    }

    /** Postgres has its own errors for a wrong name, and for CONCURRENTLY without a unique index. */
    private DdlPlan refresh(MaintenanceStatement.RefreshMaterializedView refresh, String sql) {
        Relation view = names.relation(refresh.view().name()).orElse(null);
        return view == null
                        || view.kind() != Relation.Kind.MATERIALIZED_VIEW
                        || !refresh.withData()
                        || (refresh.concurrently() && view.uniqueIndexes().isEmpty())
                        || readsOnlyAuthoritative(view)
                ? new DdlPlan.OnAuthoritative(sql, false, StatementEffects.NONE)
                : new DdlPlan.RefreshByInsert(refresh, view);
    }

    private boolean readsOnlyAuthoritative(Relation view) {
        return !names.footprints().ofSyntax(FromQuery.queryOf(view)).has(Footprint.Trait.CLIENT_VALUES)
                && context.planPart(FromQuery.queryOf(view)) instanceof RoutePlan plan
                && plan.fallback() == null
                && plan.route().shards().select(Arguments.NONE).equals(List.of(context.authoritative()));
    }

    /**
     * Whether a unique index has to be built in one transaction. Filling a global index piece by piece needs fresh
     * snapshots, and entries that tell which shard's row they stand for.
     */
    private boolean mustBlockWrites(CreateIndex index) {
        return index.unique()
                && names.relation(index.table().name())
                        .filter(table -> table.kind() == Relation.Kind.TABLE)
                        .map(context.schema().placements()::of)
                        .filter(rows -> rows.placement() instanceof Placement.Sharded
                                && (rows.key().isEmpty() || context.session().transactionSnapshot()))
                        .isPresent();
    }

    private boolean dropsUniqueIndex(ObjectStatement.Drop drop) {
        return drop.objects().size() == 1
                && !drop.cascade()
                && drop.objects().getFirst() instanceof ObjectName.Relation named
                && names.tableOfIndex(named.table().name()).stream()
                        .flatMap(table -> table.indexes().stream())
                        .anyMatch(index -> index.unique()
                                && index.name().equals(named.table().name().name()));
    }

    private static boolean isConcurrent(Statement statement) {
        return (statement instanceof CreateIndex index && index.concurrently())
                || (statement instanceof ObjectStatement.Drop drop && drop.concurrently());
    }
}
