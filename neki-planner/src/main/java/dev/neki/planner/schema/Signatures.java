package dev.neki.planner.schema;

import dev.neki.parser.ast.FunctionParameter;
import dev.neki.parser.ast.ObjectName;
import dev.neki.parser.ast.QualifiedName;
import dev.neki.parser.ast.TypeName;
import dev.neki.planner.bound.Arguments;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.catalog.PgFunction;
import dev.neki.planner.catalog.PgOperator;
import dev.neki.planner.plan.BindException;
import dev.neki.planner.typing.Conversions;
import dev.neki.planner.typing.FunctionResolver;
import dev.neki.planner.typing.Polymorphism;
import dev.neki.planner.typing.ResolvedCall;
import dev.neki.planner.typing.TypeRules;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds the functions and operators that definitions name. */
record Signatures(DatabaseDraft database) {
    /** Returns the OID of the function with exactly these input types. A trigger's may be that of an unknown extension. */
    int function(QualifiedName name, List<Integer> types) {
        return visible(name)
                .filter(function -> function.argumentTypes().equals(types))
                .findFirst()
                .map(PgFunction::oid)
                .or(() -> database.unknownExtensionFor(name)
                        .filter(extension -> types.isEmpty())
                        .map(extension -> extension.assumeTriggerFunction(name.name())))
                .orElseThrow(() -> missing(name));
    }

    /** Finds a function that DROP, ALTER or CREATE CAST names. */
    PgFunction routine(ObjectName.Routine routine) {
        if (routine.parameters() == null) {
            List<PgFunction> found = visible(routine.name()).toList();
            if (found.stream().map(PgFunction::argumentTypes).distinct().count() > 1) {
                throw new BindException(
                        BindException.AMBIGUOUS_FUNCTION, "function name \"" + routine.name() + "\" is not unique");
            }
            return found.stream().findFirst().orElseThrow(() -> missing(routine.name()));
        }
        List<Integer> inputs = types(routine.parameters().stream()
                .filter(each -> each.mode() != FunctionParameter.Mode.OUT)
                .toList());
        // A procedure may be named with its OUT parameters too, unmarked.
        return visible(routine.name())
                .filter(function -> function.argumentTypes().equals(inputs)
                        || (function.kind() == PgFunction.Kind.PROCEDURE
                                && function.parameters().stream()
                                        .map(PgFunction.Parameter::type)
                                        .toList()
                                        .equals(inputs)))
                .findFirst()
                .orElseThrow(() -> missing(routine.name()));
    }

    List<Integer> types(List<FunctionParameter> parameters) {
        return parameters.stream().map(each -> database.type(each.type()).oid()).toList();
    }

    /** Returns the input types of an aggregate. A VARIADIC direct argument also stands for the aggregated ones. */
    static List<FunctionParameter> parameters(ObjectName.Aggregate signature) {
        boolean variadic =
                signature.parameters().stream().anyMatch(each -> each.mode() == FunctionParameter.Mode.VARIADIC);
        return variadic
                ? signature.parameters()
                : Stream.concat(signature.parameters().stream(), signature.ordered().stream())
                        .toList();
    }

    /** Resolves a support function as a call with values of these types would be, since they may be polymorphic or need a cast. */
    PgFunction support(QualifiedName name, List<Integer> types) {
        return visible(name)
                .filter(function -> function.argumentTypes().equals(types))
                .findFirst()
                .or(() -> call(name, types).map(ResolvedCall::definition))
                .orElseThrow(() -> missing(name));
    }

    /** Returns the type that such a call gives. */
    int result(QualifiedName name, List<Integer> types) {
        PgFunction function = support(name, types);
        return Polymorphism.isGeneric(function.result()) && types.stream().noneMatch(Polymorphism::isGeneric)
                ? call(name, types).map(call -> call.type().oid()).orElse(function.result())
                : function.result();
    }

    Optional<PgOperator> operator(QualifiedName name, int left, int right) {
        List<String> path = database.schemasFor(name);
        return database.catalog().operators(name.name()).stream()
                .filter(each -> each.left() == left && each.right() == right && path.contains(each.schema()))
                .min(Comparator.comparingInt(each -> path.indexOf(each.schema())));
    }

    int oid(@Nullable TypeName type) {
        return type == null ? 0 : database.type(type).oid();
    }

    private Optional<ResolvedCall> call(QualifiedName name, List<Integer> types) {
        TypeRules rules = new TypeRules(database.catalog());
        List<Scalar> arguments = types.stream()
                .<Scalar>map(type -> Scalar.Constant.of(null, rules.plain(type)))
                .toList();
        return new FunctionResolver(rules, new Conversions(rules, parameter -> {}), database.schemasFor(name))
                .find(Objects.requireNonNullElse(name.schema(), ""), name.name(), arguments, Arguments.POSITIONAL);
    }

    private Stream<PgFunction> visible(QualifiedName name) {
        List<String> path = database.schemasFor(name);
        return database.catalog().functions(name.name()).stream()
                .filter(function -> path.contains(function.schema()))
                .sorted(Comparator.comparingInt(function -> path.indexOf(function.schema())));
    }

    private static BindException missing(QualifiedName name) {
        return new BindException(
                BindException.UNDEFINED_FUNCTION, "function " + name + " does not exist with these argument types");
    }
}
