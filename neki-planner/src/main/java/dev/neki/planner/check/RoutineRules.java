package dev.neki.planner.check;

import static dev.neki.planner.check.Rejections.INVALID_FUNCTION_DEFINITION;
import static dev.neki.planner.check.Rejections.rejectIf;
import static dev.neki.planner.plan.BindException.SYNTAX_ERROR;
import static dev.neki.planner.plan.BindException.WRONG_OBJECT_TYPE;

import dev.neki.eval.type.Oid;
import dev.neki.parser.ast.CreateFunction;
import dev.neki.parser.ast.FunctionOption;
import dev.neki.parser.ast.FunctionParameter;
import dev.neki.parser.ast.Trees;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.PgFunction;
import dev.neki.planner.catalog.PgFunction.Mode;
import dev.neki.planner.typing.Polymorphism;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Checks the signature of a function, a procedure or an aggregate, and that OR REPLACE keeps what callers rely on. */
record RoutineRules(Catalog catalog, PgFunction routine) {
    private static final Set<Integer> ANY_RANGE = Set.of(Oid.ANYRANGE, Oid.ANYMULTIRANGE);
    private static final Set<Integer> COMPATIBLE_RANGE = Set.of(Oid.ANYCOMPATIBLERANGE, Oid.ANYCOMPATIBLEMULTIRANGE);
    private static final Set<Integer> ANY =
            Set.of(Oid.ANYELEMENT, Oid.ANYARRAY, Oid.ANYNONARRAY, Oid.ANYENUM, Oid.ANYRANGE, Oid.ANYMULTIRANGE);
    private static final Set<Integer> COMPATIBLE = Set.of(
            Oid.ANYCOMPATIBLE,
            Oid.ANYCOMPATIBLEARRAY,
            Oid.ANYCOMPATIBLENONARRAY,
            Oid.ANYCOMPATIBLERANGE,
            Oid.ANYCOMPATIBLEMULTIRANGE);

    /** Checks what the text alone decides. */
    static void check(CreateFunction statement) {
        List<FunctionOption.Source> sources = Trees.findAll(statement, FunctionOption.Source.class);
        int languages = Trees.findAll(statement, FunctionOption.Language.class).size();
        long volatilities = statement.options().stream()
                .filter(option -> option instanceof FunctionOption.Flag(var kind)
                        && kind.compareTo(FunctionOption.Flag.Kind.VOLATILE) <= 0)
                .count();
        rejectIf(
                sources.size() > 1 || languages > 1 || volatilities > 1,
                SYNTAX_ERROR,
                "conflicting or redundant options");
        reject(languages == 0 && statement.body() == null, "no language specified");
        reject(sources.isEmpty() == (statement.body() == null), "a routine must have exactly one body");
        reject(
                statement.body() != null && !statement.language().equals("sql"),
                "inline SQL function body only valid for language SQL");
        reject(
                !statement.language().equals("c") && sources.stream().anyMatch(source -> source.symbol() != null),
                "only one AS item needed");
        reject(
                statement.procedure() && (volatilities > 0 || statement.has(FunctionOption.Flag.Kind.STRICT)),
                "invalid attribute in procedure definition");
        boolean hasDefault = false;
        boolean hasOutput = !statement.returnsTable().isEmpty();
        for (FunctionParameter parameter : statement.parameters()) {
            boolean isInput = parameter.mode() != FunctionParameter.Mode.OUT;
            reject(!isInput && parameter.defaultValue() != null, "only input parameters can have default values");
            reject(
                    hasDefault && (isInput || statement.procedure()) && parameter.defaultValue() == null,
                    "parameters after one with a default value must also have defaults");
            hasDefault |= parameter.defaultValue() != null;
            hasOutput |= !isInput || parameter.mode() == FunctionParameter.Mode.INOUT;
        }
        reject(
                !statement.procedure() && statement.returns() == null && !hasOutput,
                "function result type must be specified");
    }

    void checkSignature() {
        Rejections.rejectRepeats(names(Mode::isInput), INVALID_FUNCTION_DEFINITION, "parameter name");
        Rejections.rejectRepeats(names(Mode::isOutput), INVALID_FUNCTION_DEFINITION, "parameter name");
        List<PgFunction.Parameter> outputs = routine.outputs();
        if (routine.kind() == PgFunction.Kind.FUNCTION) {
            reject(
                    !outputs.isEmpty()
                            && routine.result()
                                    != (outputs.size() == 1 ? outputs.getFirst().type() : Oid.RECORD),
                    "function result type must be that of its OUT parameters");
            List<PgFunction.Parameter> inputs = routine.parameters().stream()
                    .filter(each -> each.mode().isInput())
                    .toList();
            reject(
                    inputs.stream().anyMatch(each -> each.mode() == Mode.VARIADIC)
                            && (inputs.getLast().mode() != Mode.VARIADIC || routine.variadic() == 0),
                    "VARIADIC parameter must be an array, and the last input parameter");
        }
        Stream.concat(Stream.of(routine.result()), outputs.stream().map(PgFunction.Parameter::type))
                .forEach(this::requireDeterminable);
        String result = catalog.type(routine.result()).name();
        if (routine.result() != Oid.RECORD && (result.equals("trigger") || result.equals("event_trigger"))) {
            reject(routine.language().equals("sql"), "SQL functions cannot return type " + result);
            reject(
                    routine.language().equals("plpgsql")
                            && !routine.argumentTypes().isEmpty(),
                    "trigger functions cannot have declared arguments");
        }
        reject(
                routine.standardBody() && routine.argumentTypes().stream().anyMatch(Polymorphism::isGeneric),
                "SQL function with unquoted function body cannot have polymorphic arguments");
    }

    void checkReplacementOf(PgFunction old) {
        rejectIf(
                old.kind() != routine.kind() || isOrdered(old) != isOrdered(routine),
                WRONG_OBJECT_TYPE,
                "cannot change routine kind");
        reject(
                old.result() != routine.result()
                        || old.returnsSet() != routine.returnsSet()
                        || !resultRow(old).equals(resultRow(routine)),
                "cannot change return type of existing function");
        List<String> names = routine.inputNames();
        for (int index = 0; index < old.inputNames().size(); index++) {
            String name = old.inputNames().get(index);
            rejectIf(
                    !name.isEmpty() && (index >= names.size() || !name.equals(names.get(index))),
                    INVALID_FUNCTION_DEFINITION,
                    "cannot change name of input parameter \"%s\"",
                    name);
        }
        reject(routine.defaultCount() < old.defaultCount(), "cannot remove parameter defaults from existing function");
    }

    private void requireDeterminable(int result) {
        Stream.of(ANY_RANGE, COMPATIBLE_RANGE, ANY, COMPATIBLE)
                .filter(family -> family.contains(result))
                .findFirst()
                .ifPresent(family -> reject(
                        Collections.disjoint(family, routine.argumentTypes()), "cannot determine result data type"));
    }

    private List<String> names(Predicate<Mode> modes) {
        return routine.parameters().stream()
                .filter(each -> modes.test(each.mode()))
                .map(PgFunction.Parameter::name)
                .filter(name -> !name.isEmpty())
                .toList();
    }

    private static boolean isOrdered(PgFunction function) {
        return function.aggregate() != null && function.aggregate().ordered();
    }

    /** A function's only output is no field of a row, so its name may change. */
    private static List<PgFunction.Parameter> resultRow(PgFunction function) {
        List<PgFunction.Parameter> row = new ArrayList<>();
        for (PgFunction.Parameter output : function.outputs()) {
            row.add(new PgFunction.Parameter(
                    output.name().isEmpty() ? "column" + (row.size() + 1) : output.name(), output.type(), Mode.OUT));
        }
        return function.result() == Oid.RECORD ? row : List.of();
    }

    private static void reject(boolean wrong, String message) {
        rejectIf(wrong, INVALID_FUNCTION_DEFINITION, "%s", message);
    }
}
