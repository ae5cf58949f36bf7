package dev.neki.planner.footprint;

import dev.neki.eval.type.Oid;
import dev.neki.parser.Parser;
import dev.neki.parser.ast.ColumnRef;
import dev.neki.planner.bound.FunctionRef;
import dev.neki.planner.bound.OperatorRef;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.bound.Subquery;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.Volatility;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Code that one node of a bound expression may run. */
sealed interface Callee {
    /** A function that the node names, or that its operator or cast resolves to. */
    record Resolved(int function) implements Callee {}

    /** Any function of this name, since the type of an argument is not known. */
    record AnyFunction(String name) implements Callee {}

    /** Any of the users' operators with this symbol, since the type of an operand is not known. */
    record AnyOperator(String symbol) implements Callee {}

    /** Any of the users' casts that need not be written, since the type of a value is not known. */
    record ImplicitCasts() implements Callee {}

    /** Any of the users' casts to this type or to its parts. */
    record CastsTo(int type) implements Callee {}

    /** Any of the users' casts and operators that take this type, for syntax that does not show which it uses. */
    record OperationsOn(int type) implements Callee {}

    /** The checks of the domains in a type, which any new value of it must pass. */
    record DomainChecks(int type) implements Callee {}

    /** The checks of any domain, for a function that reads a value of the type whose name it is given. */
    record AnyDomainChecks() implements Callee {}

    /** Returns what the node runs, apart from its children. Immutable built-ins are left out. */
    static List<Callee> of(Scalar node) {
        List<Callee> found = new ArrayList<>(0);
        List<OperatorRef> operators = operators(node);
        for (OperatorRef operator : operators) {
            if (operator.oid() == 0) {
                found.add(new AnyOperator(operator.symbol()));
            }
        }
        for (FunctionRef function : Scalars.functions(node)) {
            if (function.oid() == 0 && operators.isEmpty()) {
                found.add(new AnyFunction(function.name()));
            } else if (function.oid() != 0
                    && (!function.isBuiltIn() || function.volatility() != Volatility.IMMUTABLE)) {
                found.add(new Resolved(function.oid()));
            }
        }
        int type = node.type().oid();
        if (type == 0 && !(node instanceof Scalar.Default)) {
            found.add(new ImplicitCasts());
        } else if (!Catalog.isBuiltInOid(type) && makesValue(node)) {
            found.add(new DomainChecks(type));
        }
        if (Scalars.functions(node).stream().anyMatch(Callee::castsToText) && hasUserType(node.children())) {
            found.add(new CastsTo(Oid.TEXT));
        }
        switch (node) {
            case Scalar.Cast cast
            when !cast.value().type().isInferred() && type != 0 && cast.explicit() -> found.add(new CastsTo(type));
            case Scalar.Opaque opaque -> addHidden(opaque, found);
            case Scalar.Call call
            when call.function().is("pg_input_is_valid") || call.function().is("pg_input_error_info") ->
                found.add(new AnyDomainChecks());
            // The functions that make JSON use a type's own cast to it.
            case Scalar.Call call
            when isJson(type) && hasUserType(call.arguments()) -> found.add(new CastsTo(Oid.JSON));
            case Scalar.AggregateCall call
            when isJson(type) && hasUserType(call.arguments()) -> found.add(new CastsTo(Oid.JSON));
            default -> {}
        }
        return found;
    }

    private static void addHidden(Scalar.Opaque opaque, List<Callee> found) {
        List<Scalar> operands = opaque.template().operands();
        String last = opaque.template().fragments().getLast();
        if (operands.size() == 1 && last.startsWith(").")) {
            // Of a row whose type is not known, a field may turn out to be a function.
            if (!operands.getFirst().type().isInferred()
                    && Parser.parseExpression(last.substring(2)) instanceof ColumnRef field) {
                found.add(new AnyFunction(field.names().getFirst()));
            }
            return;
        }
        for (Scalar operand : operands) {
            if (!Catalog.isBuiltInOid(operand.type().oid())) {
                found.add(new OperationsOn(operand.type().oid()));
            }
        }
    }

    private static List<OperatorRef> operators(Scalar node) {
        return switch (node) {
            case Scalar.Operation operation -> List.of(operation.operator());
            case Scalar.DistinctFrom test -> List.of(test.equality());
            case Scalar.NullIf nullIf -> List.of(nullIf.equality());
            case Scalar.ArrayComparison comparison -> List.of(comparison.operator());
            case Subquery.Quantified subquery -> subquery.operators();
            default -> List.of();
        };
    }

    /** A user's function counts its own result's checks. A built-in such as {@code json_populate_record} does not. */
    private static boolean makesValue(Scalar node) {
        return switch (node) {
            case Scalar.Call call -> call.function().isBuiltIn();
            case Scalar.Opaque opaque -> opaque.volatility() != Volatility.IMMUTABLE;
            default ->
                node instanceof Scalar.Cast
                        || node instanceof Scalar.Constant
                        || node instanceof Scalar.Parameter
                        || node instanceof Scalar.Row;
        };
    }

    /** These are written in SQL, and so use a type's own cast. Two of them stand behind {@code ||}. */
    private static boolean castsToText(FunctionRef function) {
        return function.is("quote_literal")
                || function.is("quote_nullable")
                || function.is("anytextcat")
                || function.is("textanycat");
    }

    private static boolean isJson(int type) {
        return type == Oid.JSON || type == Oid.JSONB;
    }

    /** An anonymous record may have a field of any type. */
    private static boolean hasUserType(List<Scalar> values) {
        return values.stream()
                .map(value -> value.type().oid())
                .anyMatch(type -> !Catalog.isBuiltInOid(type) || type == Oid.RECORD || type == Oid.RECORD_ARRAY);
    }

    /** Returns what an operator runs besides its expressions: the checks of a column definition list, and ORDER BY ... USING. */
    static List<Callee> of(Rel rel) {
        return switch (rel) {
            case Rel.FunctionScan scan ->
                scan.outputs().stream()
                        .map(column -> column.type().oid())
                        .filter(type -> !Catalog.isBuiltInOid(type))
                        .<Callee>map(DomainChecks::new)
                        .toList();
            case Rel.Sort sort ->
                sort.keys().stream()
                        .flatMap(key -> Stream.ofNullable(key.using()))
                        .<Callee>map(operator -> new AnyOperator(operator.symbol()))
                        .toList();
            default -> List.of();
        };
    }
}
