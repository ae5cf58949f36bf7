package dev.neki.planner.bind;

import dev.neki.eval.type.Oid;
import dev.neki.parser.Parser;
import dev.neki.parser.ast.Expression;
import dev.neki.parser.ast.FunctionCall;
import dev.neki.parser.ast.NamedArgument;
import dev.neki.parser.ast.Node;
import dev.neki.planner.bound.Arguments;
import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.bound.SqlType;
import dev.neki.planner.catalog.PgFunction;
import dev.neki.planner.plan.BindException;
import dev.neki.planner.plan.ProcedureCall;
import dev.neki.planner.plan.RecordField;
import dev.neki.planner.plan.Routine;
import dev.neki.planner.typing.Polymorphism;
import dev.neki.planner.typing.ResolvedCall;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Matches a call's arguments with the parameters of its function or procedure, and resolves the polymorphic types. */
record RoutineBinder(Binding binding) {
    BoundRoutine function(Scalar.Call call) {
        PgFunction function = binding.catalog().function(call.function().oid());
        List<Scalar> arguments = arguments(function, call.arguments(), call.notation());
        Routine routine = routine(function, arguments, function.argumentTypes());
        if (function.aggregate() != null) {
            // The last argument has a group's inputs, and the others only show their types.
            return new BoundRoutine(routine, List.of(call.arguments().getLast()), List.of());
        }
        List<Column> outputs = new ArrayList<>();
        for (int index = 0;
                function.outputs().size() > 1 && index < routine.parameters().size();
                index++) {
            PgFunction.Parameter parameter = routine.parameters().get(index);
            if (parameter.mode().isOutput()) {
                String name = parameter.name().isEmpty() ? "column" + (outputs.size() + 1) : parameter.name();
                outputs.add(binding.ids()
                        .column(
                                name,
                                binding.rules().plain(routine.parameterTypes().get(index))));
            }
        }
        return new BoundRoutine(routine, arguments, outputs);
    }

    ProcedureCall procedure(FunctionCall call) {
        ExpressionBinder expressions = new ExpressionBinder(Scope.root(binding));
        List<Scalar> given = call.arguments().stream()
                .map(each -> expressions.bind(each instanceof NamedArgument named ? named.value() : each))
                .toList();
        Arguments notation = new Arguments(
                call.arguments().stream()
                        .flatMap(each -> each instanceof NamedArgument named ? Stream.of(named.name()) : Stream.empty())
                        .toList(),
                call.form() == FunctionCall.Form.VARIADIC);
        ResolvedCall resolved = binding.functions()
                .resolveProcedure(binding.schemaOf(call.name()), call.name().name(), given, notation);
        PgFunction procedure = resolved.definition();
        List<PgFunction.Parameter> parameters = Routine.parametersOf(procedure);
        List<Integer> places = places(parameters, given.size(), notation);
        boolean spreads = spreads(procedure, parameters, given.size(), notation);
        List<Scalar> arguments = inOrder(procedure, parameters, resolved.arguments(), notation);
        return new ProcedureCall(
                routine(
                        procedure,
                        arguments,
                        parameters.stream().map(PgFunction.Parameter::type).toList()),
                places,
                spreads);
    }

    /** Returns a value for each input of a function. */
    List<Scalar> arguments(PgFunction function, List<Scalar> given, Arguments notation) {
        return inOrder(
                function,
                Routine.parametersOf(function).stream()
                        .filter(parameter -> parameter.mode().isInput())
                        .toList(),
                given,
                notation);
    }

    private List<Scalar> inOrder(
            PgFunction function, List<PgFunction.Parameter> parameters, List<Scalar> given, Arguments notation) {
        List<Integer> places = places(parameters, given.size(), notation);
        List<Scalar> arguments = new ArrayList<>();
        for (PgFunction.Parameter parameter : parameters) {
            int index = places.indexOf(arguments.size());
            if (index < 0) {
                arguments.add(defaultOf(function, parameter, parameters.size() - arguments.size()));
            } else if (parameter.mode() == PgFunction.Mode.VARIADIC
                    && spreads(function, parameters, given.size(), notation)) {
                List<Scalar> elements = given.subList(index, given.size());
                int array =
                        binding.catalog().type(elements.getFirst().type().oid()).array();
                arguments.add(new Scalar.ArrayOf(elements, binding.rules().derived(array, elements)));
            } else {
                arguments.add(given.get(index));
            }
        }
        return arguments;
    }

    /** Returns the index of each argument's parameter. */
    private static List<Integer> places(List<PgFunction.Parameter> parameters, int count, Arguments notation) {
        List<String> names = parameters.stream().map(PgFunction.Parameter::name).toList();
        return Stream.concat(
                        IntStream.range(0, count - notation.names().size())
                                .mapToObj(index -> Math.min(index, parameters.size() - 1)),
                        notation.names().stream().map(names::indexOf))
                .toList();
    }

    private static boolean spreads(
            PgFunction function, List<PgFunction.Parameter> parameters, int count, Arguments notation) {
        return function.variadic() != 0 && !notation.variadic() && count >= parameters.size();
    }

    private Scalar defaultOf(PgFunction function, PgFunction.Parameter parameter, int fromEnd) {
        List<Node> defaults =
                Parser.parseExpression("ROW(" + function.defaultsSql() + ")").children();
        Scalar value = new ExpressionBinder(Scope.root(binding.forStoredText(Binding.STORED_PATH)))
                .bind((Expression) defaults.get(defaults.size() - fromEnd));
        return Polymorphism.isGeneric(parameter.type())
                ? value
                : binding.conversions().assign(value, SqlType.of(parameter.type()), "a default");
    }

    private Routine routine(PgFunction function, List<Scalar> arguments, List<Integer> declared) {
        List<Integer> actual = arguments.stream().map(each -> each.type().oid()).toList();
        Polymorphism generics = Optional.of(actual)
                .filter(types -> !types.contains(0))
                .flatMap(types -> Polymorphism.match(binding.rules(), types, declared))
                .orElseThrow(() -> BindException.refusal(
                        "cannot tell the types of the arguments of \"" + function.name() + "\"",
                        "Cast its arguments."));
        List<Integer> types = new ArrayList<>();
        if (function.aggregate() != null) {
            types.add(generics.resolve(function.aggregate().stateType()));
        }
        int next = 0;
        for (PgFunction.Parameter parameter : Routine.parametersOf(function)) {
            boolean passed = parameter.mode().isInput() || function.kind() == PgFunction.Kind.PROCEDURE;
            int given = passed ? actual.get(next++) : 0;
            // A parameter of the type record takes the type of its row.
            types.add(
                    parameter.type() == Oid.RECORD
                                    && given != 0
                                    && binding.rules().isComposite(given)
                            ? given
                            : generics.resolve(parameter.type()));
        }
        return new Routine(
                function,
                types,
                Scalars.collation(arguments),
                generics.resolve(function.result()),
                List.of(),
                recordsIn(arguments));
    }

    private Map<Integer, List<RecordField>> recordsIn(List<Scalar> arguments) {
        Map<Integer, List<RecordField>> records = new HashMap<>();
        for (int index = 0; index < arguments.size(); index++) {
            records.put(index, new RowShapes(binding).ofRecord(arguments.get(index)));
        }
        records.values().removeIf(List::isEmpty);
        return records;
    }
}
