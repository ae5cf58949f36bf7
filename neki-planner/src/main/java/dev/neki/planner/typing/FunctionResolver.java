package dev.neki.planner.typing;

import dev.neki.eval.type.Oid;
import dev.neki.planner.bound.Arguments;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Scalar.Cast.Method;
import dev.neki.planner.bound.SqlType;
import dev.neki.planner.catalog.PgCast.Context;
import dev.neki.planner.catalog.PgFunction;
import dev.neki.planner.catalog.PgSchema;
import dev.neki.planner.catalog.PgType;
import dev.neki.planner.plan.BindException;
import dev.neki.planner.typing.Overloads.Candidate;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/** Resolves a function's name and arguments to one function. A schema is empty where the name is not qualified. */
public record FunctionResolver(TypeRules rules, Conversions conversions, List<String> searchPath) {
    /** Resolves the call, and is empty if no function fits. */
    public Optional<ResolvedCall> find(String schema, String name, List<Scalar> arguments, Arguments notation) {
        return choose(schema, name, arguments, candidates(schema, name, arguments.size(), notation));
    }

    /** Resolves a CALL, which has an argument for each OUT parameter too. */
    public ResolvedCall resolveProcedure(String schema, String name, List<Scalar> arguments, Arguments notation) {
        return choose(
                        schema,
                        name,
                        arguments,
                        new FunctionLookup(rules.catalog(), schemas(schema), true)
                                .candidates(name, arguments.size(), notation))
                .filter(call -> call.definition().kind() == PgFunction.Kind.PROCEDURE
                        && call.function().oid() != 0)
                .orElseThrow(() -> new BindException(
                        BindException.UNDEFINED_FUNCTION,
                        "procedure " + signature(name, arguments) + " does not exist"));
    }

    private Optional<ResolvedCall> choose(
            String schema, String name, List<Scalar> arguments, List<Candidate<PgFunction>> candidates) {
        List<Integer> actual = Expressions.typesOf(arguments);
        if (actual.contains(0)) {
            return unresolved(schema, candidates.stream().map(Candidate::target).toList(), arguments);
        }
        List<Candidate<PgFunction>> exact =
                candidates.stream().filter(each -> each.types().equals(actual)).toList();
        List<Candidate<PgFunction>> best = exact.isEmpty() ? new Overloads(rules).best(candidates, actual) : exact;
        if (best.size() > 1) {
            throw new BindException(
                    BindException.AMBIGUOUS_FUNCTION, "function " + signature(name, arguments) + " is not unique");
        }
        return best.stream().findFirst().map(chosen -> apply(chosen, arguments));
    }

    public ResolvedCall resolve(String schema, String name, List<Scalar> arguments, Arguments notation) {
        return find(schema, name, arguments, notation)
                .orElseThrow(() -> new BindException(
                        BindException.UNDEFINED_FUNCTION,
                        "function " + signature(name, arguments) + " does not exist"));
    }

    /** Returns the cast that a call such as {@code text(1)} stands for, where no function matches exactly. */
    public Optional<Scalar> asCast(String schema, String name, Scalar argument) {
        int source = argument.type().oid();
        Optional<PgType> target = rules.catalog()
                .type(schemas(schema), name)
                .filter(type -> type.relation() == 0 && source != 0)
                .filter(type -> candidates(schema, name, 1, Arguments.POSITIONAL).stream()
                        .noneMatch(each -> each.types().getFirst() == source));
        // An untyped parameter, unlike a literal, becomes only a string in this way.
        return target.filter(type -> source == Oid.UNKNOWN
                        ? !(argument instanceof Scalar.Parameter) || type.category() == 'S'
                        : castsWithoutFunction(source, type))
                .map(type -> conversions.cast(argument, SqlType.of(type.oid())));
    }

    private boolean castsWithoutFunction(int source, PgType target) {
        boolean rowToString = (source == Oid.RECORD || rules.isComposite(source)) && target.category() == 'S';
        return rules.path(source, target.oid(), Context.EXPLICIT)
                .map(TypeRules.Path::method)
                .filter(method -> method == Method.RELABEL || (method == Method.THROUGH_TEXT && !rowToString))
                .isPresent();
    }

    private List<Candidate<PgFunction>> candidates(String schema, String name, int count, Arguments notation) {
        return new FunctionLookup(rules.catalog(), schemas(schema), false).candidates(name, count, notation);
    }

    private List<String> schemas(String schema) {
        return schema.isEmpty()
                ? searchPath.stream()
                        .filter(each -> !each.equals(PgSchema.TEMPORARY))
                        .toList()
                : List.of(schema);
    }

    private ResolvedCall apply(Candidate<PgFunction> chosen, List<Scalar> arguments) {
        PgFunction function = chosen.target();
        Polymorphism generics = Polymorphism.match(rules, Expressions.typesOf(arguments), chosen.types())
                .orElseThrow(() -> new BindException(
                        BindException.DATATYPE_MISMATCH, "arguments of " + function.name() + " are not all alike"));
        List<Scalar> converted = IntStream.range(0, arguments.size())
                .mapToObj(index -> conversions.implicit(
                        arguments.get(index), generics.resolve(chosen.types().get(index))))
                .toList();
        // A default's type takes part in resolving a polymorphic result, and defaults are not bound.
        boolean openResult = Polymorphism.isGeneric(function.result())
                && function.defaultCount() > 0
                && function.argumentTypes().stream()
                                .filter(Polymorphism::isGeneric)
                                .count()
                        > chosen.types().stream()
                                .filter(Polymorphism::isGeneric)
                                .count();
        SqlType type = openResult ? SqlType.UNINFERRED : rules.derived(generics.resolve(function.result()), converted);
        return new ResolvedCall(Expressions.reference(function), function, converted, type);
    }

    private Optional<ResolvedCall> unresolved(String schema, List<PgFunction> candidates, List<Scalar> arguments) {
        if (candidates.stream().map(PgFunction::kind).distinct().count() > 1) {
            throw BindException.refusal(
                    "cannot tell whether " + candidates.getFirst().name() + " is an aggregate here",
                    "Cast its arguments to their types.");
        }
        return candidates.stream()
                .findFirst()
                .map(any -> new ResolvedCall(
                        Expressions.unresolved(schema, candidates), any, arguments, SqlType.UNINFERRED));
    }

    private String signature(String name, List<Scalar> arguments) {
        List<String> types =
                Expressions.typesOf(arguments).stream().map(rules::describe).toList();
        return name + "(" + String.join(", ", types) + ")";
    }
}
