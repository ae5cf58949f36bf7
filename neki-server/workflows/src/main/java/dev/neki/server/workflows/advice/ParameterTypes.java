package dev.neki.server.workflows.advice;

import dev.neki.eval.type.Oid;
import dev.neki.parser.ast.Expression;
import dev.neki.parser.ast.FunctionCall;
import dev.neki.parser.ast.OperatorCall;
import dev.neki.parser.ast.Parameter;
import dev.neki.parser.ast.Statement;
import dev.neki.parser.ast.Trees;
import dev.neki.planner.Planner;
import dev.neki.planner.plan.BindException;
import dev.neki.planner.plan.PlanOptions;
import dev.neki.server.coordinator.call.Bindings;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Finds the types of a recorded statement's parameters, some of which were constants with types of their own. */
final class ParameterTypes {
    private ParameterTypes() {}

    /**
     * Infers them as Postgres would. That fails for {@code generate_series($1, $2)} and {@code $1 + $2}, which it would
     * have accepted only with numbers, so the second try takes such parameters for integers.
     */
    static List<Integer> of(Statement statement, Planner planner, PlanOptions options) {
        try {
            return planner.check(statement, options);
        } catch (BindException unknown) {
            List<Integer> types = new ArrayList<>(options.parameterTypes());
            for (Parameter parameter : withoutContext(statement)) {
                while (types.size() < parameter.number()) {
                    types.add(0);
                }
                types.set(parameter.number() - 1, Oid.INT4);
            }
            return planner.check(statement, options.withParameterTypes(types));
        }
    }

    private static List<Parameter> withoutContext(Statement statement) {
        return Stream.concat(
                        Trees.findAll(statement, FunctionCall.class).stream().map(FunctionCall::arguments),
                        Trees.findAll(statement, OperatorCall.class).stream()
                                .map(call -> Stream.<Expression>concat(
                                                Stream.ofNullable(call.left()), Stream.of(call.right()))
                                        .toList()))
                .filter(operands -> operands.stream().allMatch(Parameter.class::isInstance))
                .flatMap(operands -> operands.stream().map(Parameter.class::cast))
                .filter(parameter -> parameter.number() > 0 && parameter.number() <= Bindings.MAX_PARAMETERS)
                .toList();
    }
}
