package dev.neki.planner.typing;

import dev.neki.eval.type.Oid;
import dev.neki.planner.bound.Lists;
import dev.neki.planner.bound.OperatorRef;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.SqlType;
import dev.neki.planner.catalog.PgFunction;
import dev.neki.planner.catalog.PgOperator;
import dev.neki.planner.catalog.PgSchema;
import dev.neki.planner.plan.BindException;
import dev.neki.planner.typing.Overloads.Candidate;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;

/** Resolves an operator's symbol and operands to one operator. A schema is empty where none is written. */
public record OperatorResolver(TypeRules rules, Conversions conversions, List<String> searchPath) {
    /** An operator, with the types to which it converts its operands and the type of its result. */
    private record Resolved(OperatorRef operator, List<Integer> operands, int result) {}

    public Scalar.Operation apply(String schema, String symbol, List<Scalar> operands) {
        Resolved resolved = resolve(schema, symbol, Expressions.typesOf(operands));
        List<Scalar> converted = IntStream.range(0, operands.size())
                .mapToObj(index -> conversions.implicit(operands.get(index), resolved.operands.get(index)))
                .toList();
        return new Scalar.Operation(resolved.operator, converted, rules.derived(resolved.result, converted));
    }

    /** Builds {@code value symbol ANY (array)}, or {@code ALL}. */
    public Scalar applyToArray(String schema, String symbol, boolean all, Scalar value, Scalar array) {
        int arrayType = array.type().oid();
        int element = arrayType == Oid.UNKNOWN ? Oid.UNKNOWN : rules.element(arrayType);
        if (element == 0 && arrayType != 0) {
            throw new BindException(BindException.WRONG_OBJECT_TYPE, "op ANY/ALL (array) requires array on right side");
        }
        Resolved resolved = resolve(schema, symbol, List.of(value.type().oid(), element));
        int wanted = resolved.operands.getLast();
        int wantedArray = wanted == 0 ? 0 : rules.catalog().type(wanted).array();
        return new Scalar.ArrayComparison(
                resolved.operator,
                all,
                conversions.implicit(value, resolved.operands.getFirst()),
                conversions.implicit(array, wantedArray));
    }

    private Resolved resolve(String schema, String symbol, List<Integer> actual) {
        // Most operands match exactly, and a symbol has up to sixty operators.
        for (List<Integer> types : actual.contains(0) ? List.<List<Integer>>of() : exactSignatures(actual)) {
            Optional<PgOperator> exact = exact(schema, symbol, types);
            if (exact.isPresent()) {
                return resolved(exact.get(), actual, types);
            }
        }
        List<Candidate<PgOperator>> candidates = visible(schema, symbol, actual.size());
        if (actual.contains(0) && !candidates.isEmpty()) {
            List<PgFunction> functions =
                    candidates.stream().map(each -> function(each.target())).toList();
            OperatorRef operator = new OperatorRef(0, schema, symbol, Expressions.unresolved(schema, functions));
            return new Resolved(operator, List.of(0, 0), SqlType.UNINFERRED.oid());
        }
        List<Candidate<PgOperator>> best = new Overloads(rules).best(candidates, actual);
        if (best.size() != 1) {
            String left = actual.size() == 2 ? rules.describe(actual.getFirst()) + " " : "";
            String signature = left + symbol + " " + rules.describe(actual.getLast());
            throw best.isEmpty()
                    ? new BindException(BindException.UNDEFINED_FUNCTION, "operator does not exist: " + signature)
                    : new BindException(BindException.AMBIGUOUS_FUNCTION, "operator is not unique: " + signature);
        }
        return resolved(best.getFirst().target(), actual, best.getFirst().types());
    }

    private Optional<PgOperator> exact(String schema, String symbol, List<Integer> types) {
        int left = types.size() == 1 ? 0 : types.getFirst();
        int right = types.getLast();
        for (String candidate : schemas(schema)) {
            for (PgOperator operator : rules.catalog().operators(symbol)) {
                if (operator.right() == right
                        && operator.left() == left
                        && operator.function() != 0
                        && operator.schema().equals(candidate)) {
                    return Optional.of(operator);
                }
            }
        }
        return Optional.empty();
    }

    /** Postgres never looks for an unqualified operator in the temporary schema. */
    private List<String> schemas(String schema) {
        List<String> schemas = new ArrayList<>(schema.isEmpty() ? searchPath : List.of(schema));
        if (schema.isEmpty()) {
            schemas.remove(PgSchema.TEMPORARY);
        }
        return schemas;
    }

    private Resolved resolved(PgOperator chosen, List<Integer> actual, List<Integer> declared) {
        String symbol = chosen.name();
        Polymorphism generics = Polymorphism.match(rules, actual, declared)
                .orElseThrow(() -> new BindException(
                        BindException.DATATYPE_MISMATCH, "operands of " + symbol + " are not all alike"));
        return new Resolved(
                new OperatorRef(chosen.oid(), chosen.schema(), symbol, Expressions.reference(function(chosen))),
                Lists.map(declared, generics::resolve),
                generics.resolve(chosen.result()));
    }

    /** An untyped literal is first taken to have the other operand's type. */
    private List<List<Integer>> exactSignatures(List<Integer> actual) {
        if (actual.size() == 1 || !actual.contains(Oid.UNKNOWN)) {
            return List.of(actual);
        }
        int other = actual.getFirst() == Oid.UNKNOWN ? actual.getLast() : actual.getFirst();
        return List.of(List.of(other, other), List.of(rules.base(other), rules.base(other)));
    }

    private List<Candidate<PgOperator>> visible(String schema, String symbol, int count) {
        List<String> schemas = schemas(schema);
        Map<List<Integer>, Candidate<PgOperator>> visible = new LinkedHashMap<>();
        rules.catalog().operators(symbol).stream()
                .filter(operator -> schemas.contains(operator.schema()) && (operator.left() == 0) == (count == 1))
                .filter(operator -> operator.function() != 0)
                .sorted(Comparator.comparingInt(operator -> schemas.indexOf(operator.schema())))
                .forEach(operator -> {
                    List<Integer> types =
                            count == 1 ? List.of(operator.right()) : List.of(operator.left(), operator.right());
                    visible.putIfAbsent(types, new Candidate<>(operator, types));
                });
        return new ArrayList<>(visible.values());
    }

    private PgFunction function(PgOperator operator) {
        return rules.catalog().function(operator.function());
    }
}
