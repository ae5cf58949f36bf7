package dev.neki.server.workflows.advice;

import dev.neki.parser.Parser;
import dev.neki.parser.SqlSyntaxException;
import dev.neki.parser.ast.Call;
import dev.neki.parser.ast.CommonTable;
import dev.neki.parser.ast.Copy;
import dev.neki.parser.ast.Do;
import dev.neki.parser.ast.FunctionCall;
import dev.neki.parser.ast.Statement;
import dev.neki.parser.ast.TableRef;
import dev.neki.parser.ast.Trees;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.planner.catalog.Placements;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.plan.BindException;
import dev.neki.planner.plan.ConstraintMaintenance;
import dev.neki.planner.plan.Plan;
import dev.neki.planner.plan.RefusalException;
import dev.neki.planner.plan.Requirement;
import dev.neki.planner.plan.write.TriggeredWrite;
import dev.neki.server.engine.context.Names;
import dev.neki.server.engine.context.PlanningContext;
import dev.neki.server.engine.context.Schema;
import dev.neki.server.engine.plan.Operation;
import dev.neki.server.engine.plan.StatementPlan;
import dev.neki.server.engine.plan.StatementPlanner;
import dev.neki.server.workflows.advice.StatementVerdict.RouterWork;
import dev.neki.server.workflows.advice.StatementVerdict.Scope;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/** Plans statements as a router does, to tell how it would run them. */
record StatementJudge(Survey survey, Schema schema) {
    /** Judges a statement. The types of parameters that are not given are inferred. */
    StatementVerdict judge(RecordedStatement recorded, List<Integer> parameterTypes) {
        String sql = recorded.parsableSql();
        List<Statement> statements;
        try {
            statements = Parser.parse(sql);
        } catch (SqlSyntaxException invalid) {
            return recorded.isNegligible()
                    ? StatementVerdict.irrelevant(recorded)
                    : StatementVerdict.unplanned(recorded, Scope.NOT_UNDERSTOOD, invalid.getMessage(), null);
        }
        if (statements.size() != 1) {
            return StatementVerdict.irrelevant(recorded);
        }
        PlanningContext session = survey.sessionOf(recorded.role(), schema, parameterTypes);
        StatementVerdict verdict = judge(recorded, statements.getFirst(), sql, session);
        return verdict.scope() == Scope.REFUSED || concernsUsersObjects(statements.getFirst(), session.names())
                ? verdict
                : StatementVerdict.irrelevant(recorded);
    }

    private StatementVerdict judge(
            RecordedStatement recorded, Statement statement, String sql, PlanningContext session) {
        try {
            List<Integer> types = ParameterTypes.of(statement, session.planner(), session.options());
            StatementPlan plan = new StatementPlanner(session.withParameterTypes(types)).plan(statement, sql);
            Plan dml = plan.dml();
            if (dml != null) {
                return ofQueryOrWrite(recorded, dml);
            }
            return switch (statement) {
                case Copy copy -> ofCopy(recorded, copy, plan, session.names());
                case Call call -> ofCode(recorded, plan);
                case Do block -> ofCode(recorded, plan);
                default -> StatementVerdict.irrelevant(recorded);
            };
        } catch (RefusalException refusal) {
            return StatementVerdict.unplanned(recorded, Scope.REFUSED, refusal.getMessage(), refusal.hint());
        } catch (PostgresException failure) {
            Scope scope =
                    failure.sqlState().equals(SqlState.FEATURE_NOT_SUPPORTED) ? Scope.REFUSED : Scope.NOT_UNDERSTOOD;
            return StatementVerdict.unplanned(
                    recorded,
                    scope,
                    failure.diagnostic().message(),
                    failure.diagnostic().hint());
        } catch (SqlSyntaxException | BindException invalid) {
            return StatementVerdict.unplanned(recorded, Scope.NOT_UNDERSTOOD, invalid.getMessage(), null);
        }
    }

    /** A table that does not exist counts, so that a file of statements for another database is noticed. */
    private boolean concernsUsersObjects(Statement statement, Names names) {
        Set<String> commonTables = Trees.findAll(statement, CommonTable.class).stream()
                .map(CommonTable::name)
                .collect(Collectors.toSet());
        return statement instanceof Do
                || Trees.findAll(statement, TableRef.class).stream()
                        .map(TableRef::name)
                        .filter(name -> !commonTables.contains(name.name())
                                && !Placements.INTERNAL_SCHEMA.equals(name.schema()))
                        .anyMatch(name -> names.relation(name)
                                .filter(StatementJudge::isSystems)
                                .isEmpty())
                || Trees.findAll(statement, FunctionCall.class).stream()
                        .flatMap(call -> schema.catalog().functions(call.name().name()).stream())
                        .anyMatch(function -> !function.isBuiltIn() && Survey.isUsers(function));
    }

    private static boolean isSystems(Relation relation) {
        return relation.isSystem() || relation.name().startsWith("pg_stat_statements");
    }

    private static StatementVerdict ofCode(RecordedStatement recorded, StatementPlan plan) {
        return plan.operation() instanceof Operation.Interpreted
                ? StatementVerdict.planned(
                        recorded, Scope.SOME_SHARDS, 1, 0, Set.of(RouterWork.FUNCTIONS), plan.explanation())
                : StatementVerdict.planned(recorded, Scope.ONE_SHARD, 1, 0, Set.of(), plan.explanation());
    }

    /** A COPY is taken to read or fill its tables on all their shards. */
    private StatementVerdict ofCopy(RecordedStatement recorded, Copy copy, StatementPlan plan, Names names) {
        int shards = (int) Trees.findAll(copy, TableRef.class).stream()
                .flatMap(table -> names.relation(table.name()).stream())
                .flatMap(table -> schema.placements().of(table).shards().stream())
                .distinct()
                .count();
        return StatementVerdict.planned(
                recorded,
                shards > 1 ? Scope.ALL_SHARDS : Scope.ONE_SHARD,
                Math.max(1, shards),
                0,
                Set.of(),
                plan.explanation());
    }

    private static StatementVerdict ofQueryOrWrite(RecordedStatement recorded, Plan plan) {
        Set<RouterWork> work = EnumSet.noneOf(RouterWork.class);
        Plan inner = plan instanceof TriggeredWrite write ? write.write() : plan;
        if (inner.effects().maintenance().and(plan.effects().maintenance()) != ConstraintMaintenance.NONE) {
            work.add(RouterWork.KEYS);
        }
        if (plan instanceof TriggeredWrite write && !write.reached().isEmpty()) {
            work.add(RouterWork.TRIGGERS);
        }
        if (inner.effects().needs().contains(Requirement.ROUTINE_CALLS)) {
            work.add(RouterWork.FUNCTIONS);
        }
        Requests requests = Requests.of(plan);
        Scope scope = requests.askAllShards()
                ? Scope.ALL_SHARDS
                : requests.isOneShard() && work.isEmpty() ? Scope.ONE_SHARD : Scope.SOME_SHARDS;
        return StatementVerdict.planned(
                recorded, scope, requests.count(), requests.rowsFetched(), work, plan.explanation());
    }
}
