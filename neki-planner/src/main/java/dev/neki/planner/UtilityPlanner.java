package dev.neki.planner;

import dev.neki.parser.ast.Call;
import dev.neki.parser.ast.CreateTableAs;
import dev.neki.parser.ast.CreateView;
import dev.neki.parser.ast.DdlStatement;
import dev.neki.parser.ast.Do;
import dev.neki.parser.ast.Expression;
import dev.neki.parser.ast.MaintenanceStatement;
import dev.neki.parser.ast.NamedArgument;
import dev.neki.parser.ast.Parameter;
import dev.neki.parser.ast.Statement;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.Placements;
import dev.neki.planner.check.UtilityStatements;
import dev.neki.planner.footprint.Footprint;
import dev.neki.planner.footprint.Footprints;
import dev.neki.planner.plan.Effects;
import dev.neki.planner.plan.Plan;
import dev.neki.planner.plan.PlanOptions;
import dev.neki.planner.plan.ProcedureCall;
import dev.neki.planner.plan.ShardSelector;
import dev.neki.planner.plan.UtilityPlan;
import dev.neki.topology.TableName;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Plans the statements that are neither queries nor writes. */
record UtilityPlanner(Planner planner, Placements placements, PlanOptions options) {
    UtilityPlan plan(Statement statement) {
        return plan(
                statement,
                UtilityStatements.inner(statement)
                        .filter(inner -> runsInner(statement))
                        .map(inner -> planner.plan(inner, inner.toSql(), options))
                        .orElse(null));
    }

    /** Takes the plan of the query that the statement runs, if it has one. */
    UtilityPlan plan(Statement statement, @Nullable Plan query) {
        Footprint does = new Footprints(placements, searchPath(), options.role()).ofSyntax(statement);
        Effects effects = new Effects(
                        does.mayWrite()
                                || statement instanceof DdlStatement
                                || statement instanceof MaintenanceStatement,
                        false,
                        false,
                        Stream.concat(does.reads().stream(), does.writes().stream())
                                .map(table -> new TableName(
                                        placements.catalog().database().name(), table.schema(), table.name()))
                                .collect(Collectors.toSet()))
                .and(does.onSession());
        Optional<ShardSelector> keyed = statement instanceof Call || statement instanceof Do
                ? planner.shardOf(
                        statement,
                        statement instanceof Call call ? options.withParameterTypes(parameterTypes(call)) : options)
                : Optional.empty();
        return new UtilityPlan(
                keyed.orElseGet(() -> new ShardSelector.Fixed(
                        placements.topology().shards().stream().sorted().toList())),
                query,
                query == null ? effects : effects.and(query.effects()));
    }

    /** A parameter of no given type that is a whole argument has the type that the procedure takes there. */
    private List<Integer> parameterTypes(Call call) {
        ProcedureCall resolved = planner.resolve(call, options);
        List<Integer> types = new ArrayList<>(options.parameterTypes());
        List<Expression> arguments = call.procedure().arguments();
        for (int index = 0; index < arguments.size() && !resolved.spreads(); index++) {
            Expression argument = arguments.get(index);
            if ((argument instanceof NamedArgument named ? named.value() : argument) instanceof Parameter parameter) {
                types.addAll(Collections.nCopies(Math.max(0, parameter.number() - types.size()), 0));
                if (types.get(parameter.number() - 1) == 0) {
                    types.set(
                            parameter.number() - 1,
                            resolved.routine()
                                    .parameters()
                                    .get(resolved.parameterOfArgument().get(index))
                                    .type());
                }
            }
        }
        return types;
    }

    private static boolean runsInner(Statement statement) {
        return statement instanceof CreateTableAs create ? create.withData() : !(statement instanceof CreateView);
    }

    private List<String> searchPath() {
        Catalog catalog = placements.catalog();
        return catalog.searchPath(options.searchPath(), options.role());
    }
}
