package dev.neki.server;

import dev.neki.eval.memory.MemoryPool;
import dev.neki.parser.SourceStatement;
import dev.neki.parser.ast.Copy;
import dev.neki.parser.ast.Explain;
import dev.neki.parser.ast.Modification;
import dev.neki.parser.ast.Query;
import dev.neki.parser.ast.Statement;
import dev.neki.planner.plan.ConstraintMaintenance;
import dev.neki.planner.plan.OperatorPlan;
import dev.neki.planner.plan.Plan;
import dev.neki.planner.plan.RoutePlan;
import dev.neki.planner.plan.WritePlan;
import dev.neki.server.coordinator.connection.Sidecars;
import dev.neki.server.engine.admin.AdminNames;
import dev.neki.server.engine.admin.AdminRunner;
import dev.neki.server.engine.constraint.PendingKeys;
import dev.neki.server.engine.copy.CopyRunner;
import dev.neki.server.engine.ddl.UtilityRunner;
import dev.neki.server.engine.execution.ExecutionContext;
import dev.neki.server.engine.execution.StatementRun;
import dev.neki.server.engine.explain.ExplainRunner;
import dev.neki.server.engine.foreign.Connectors;
import dev.neki.server.engine.foreign.ddl.ForeignStatements;
import dev.neki.server.engine.query.QueryRunner;
import dev.neki.server.engine.query.RouteRun;
import dev.neki.server.engine.schema.Schemas;
import dev.neki.server.engine.sequence.Sequences;
import dev.neki.server.engine.sequence.ShardSequenceCalls;
import dev.neki.server.engine.statement.Runners;
import dev.neki.server.engine.write.MoveWatch;
import dev.neki.server.engine.write.WriteRunner;
import dev.neki.server.workflows.failover.ServerAdmin;
import dev.neki.server.workflows.failover.StatusViews;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;

/** Hands each kind of plan and statement to the part of the router that runs it. */
final class StatementRunners implements Runners {
    private final QueryRunner queries;
    private final WriteRunner writes;
    private final CopyRunner copies;
    private final AdminRunner admin;
    private final StatusViews status;
    private final Connectors connectors;
    private final Schemas schemas;
    private final Sidecars sidecars;
    private final ExplainRunner explains;

    StatementRunners(RouterOptions options, Schemas schemas, Sidecars sidecars, AdminRunner admin) {
        Sequences sequences = new Sequences();
        this.queries = new QueryRunner(MemoryPool.forHeap(options.spillDirectory()), sequences, options.connectors());
        this.connectors = options.connectors();
        this.copies = new CopyRunner(sequences, options.spillDirectory());
        this.writes = new WriteRunner(queries);
        this.explains = new ExplainRunner(queries);
        this.admin = admin;
        ServerAdmin servers = new ServerAdmin(options.directory(), options.loops(), options.maintenanceDatabase());
        this.status = new StatusViews(servers);
        status.reports().forEach(admin::addReport);
        admin.addAction("switchover", servers::switchOver);
        this.schemas = schemas;
        this.sidecars = sidecars;
    }

    @Override
    public StatementRun start(Plan plan, ExecutionContext context) {
        ConstraintMaintenance maintenance = plan.effects().maintenance();
        return ShardSequenceCalls.of(plan.effects().needs(), "", context).around(true, context, () -> {
            StatementRun run = open(plan, context);
            return maintenance == ConstraintMaintenance.NONE ? run : writes.settled(run, maintenance, context);
        });
    }

    private StatementRun open(Plan plan, ExecutionContext context) {
        Function<Supplier<StatementRun>, StatementRun> watched = start -> MoveWatch.start(plan, context, start);
        return switch (plan) {
            case RoutePlan route -> RouteRun.start(route, context, fallback -> open(fallback, context), watched);
            case OperatorPlan operators -> watched.apply(() -> queries.start(operators, context));
            case WritePlan write -> watched.apply(() -> writes.start(write, context));
        };
    }

    @Override
    public StatementRun start(SourceStatement utility, ExecutionContext context) {
        boolean spread = context.schema().topology().shards().size() > 1;
        StatementRun done = run(utility, context);
        if (spread) {
            PendingKeys.settle(context, ConstraintMaintenance.AT_ONCE);
        }
        return done;
    }

    private StatementRun run(SourceStatement utility, ExecutionContext context) {
        Statement statement = utility.statement();
        if (statement instanceof Copy copy) {
            return copies.run(copy, utility.text(), context);
        }
        Set<String> names = statement instanceof Query || statement instanceof Modification
                ? AdminNames.in(statement, utility.text())
                : Set.of();
        return names.isEmpty()
                ? new ForeignStatements(
                                connectors, schemas, context, new UtilityRunner(schemas, sidecars, context)::run)
                        .run(statement, utility.text())
                : status.runElsewhere(statement, utility.text(), names, context)
                        .orElseGet(() -> admin.run(utility.text(), names, context));
    }

    @Override
    public StatementRun explain(Explain explain, Explained target, ExecutionContext context) {
        return explains.run(explain, target.statement(), target.plan(), context.withBindings(target.bindings()));
    }
}
