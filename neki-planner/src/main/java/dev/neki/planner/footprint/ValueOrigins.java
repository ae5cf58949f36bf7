package dev.neki.planner.footprint;

import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.FunctionRef;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.bound.SqlType;
import dev.neki.planner.bound.Subquery;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.Volatility;
import dev.neki.planner.code.BoundCode;
import dev.neki.planner.typing.KeyEqualities;
import dev.neki.topology.KeyType;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Follows the values of one piece of code back to its inputs, through expressions and variables. */
final class ValueOrigins {
    /** Each level of subqueries can multiply the work. Past this many steps nothing more is proven. */
    private static final int MAX_STEPS = 200_000;

    /** Variables that are computed from each other can double a term each time. */
    private static final int MAX_TERM_NODES = 32;

    private final Catalog catalog;
    private final KeyEqualities equalities;
    private final Map<Column, List<BoundCode.Value>> assignments;
    private final Map<Column, Optional<KeyOrigin>> variables = new HashMap<>();
    private final boolean takesConstants;
    private final RowOrigins rows;
    private int steps;

    /**
     * Prepares for one run of the code.
     *
     * @param takesConstants whether the shard will be chosen by the terms, and so any constant or parameter can be one
     */
    ValueOrigins(Catalog catalog, BoundCode code, Map<List<String>, KeyOrigin> inputs, boolean takesConstants) {
        this.catalog = catalog;
        this.equalities = new KeyEqualities(catalog);
        this.assignments = code.assignments();
        this.takesConstants = takesConstants;
        this.steps = inputs.isEmpty() && !takesConstants ? MAX_STEPS : 0;
        this.rows = new RowOrigins(catalog, this);
        code.inputs().forEach((name, column) -> variables.put(column, Optional.ofNullable(inputs.get(name))));
    }

    RowOrigins rows() {
        return rows;
    }

    /** Returns where a value comes from, given where some columns do, or null if that is not known. */
    @Nullable
    KeyOrigin of(Scalar value, Map<Column, KeyOrigin> columns) {
        if (!step() || !value.type().isInferred()) {
            return null;
        }
        return switch (value) {
            case Column column -> columns.containsKey(column) ? columns.get(column) : ofVariable(column);
            case Scalar.Constant constant when constant.text() == null -> KeyOrigin.NULL;
            case Scalar.Constant constant -> given(constant);
            case Scalar.Parameter parameter -> given(parameter);
            case Scalar.Cast cast
            when keepsValue(cast) -> {
                KeyOrigin inner = of(cast.value(), columns);
                yield inner == null
                        ? null
                        : new KeyOrigin(inner.terms(), inner.mayBeNull(), inner.exact() && isSameType(cast));
            }
            case Scalar.Case choice ->
                anyOf(
                        Stream.concat(
                                        choice.branches().stream().map(Scalar.Case.When::result),
                                        Stream.of(choice.otherwise()))
                                .toList(),
                        columns);
            case Scalar.Choice choice -> ofChoice(choice, columns);
            case Scalar.NullIf nullIf -> orNull(of(nullIf.left(), columns));
            case Subquery.Single subquery -> orNull(of(subquery.column(), rows.of(subquery.query(), columns)));
            case Scalar.Call call
            when call.function().is("unnest") -> elementOf(call.arguments().getFirst(), columns);
            case Scalar.Opaque opaque
            when isSubscript(opaque) -> elementOf(opaque.template().operands().getFirst(), columns);
            case Scalar.Call call -> computed(call, columns);
            case Scalar.Operation operation -> computed(operation, columns);
            case Scalar.Cast cast -> computed(cast, columns);
            case Scalar.ArrayOf array -> computed(array, columns);
            default -> null;
        };
    }

    /** Counts a step of the work, and tells whether it may still be done. */
    boolean step() {
        steps = Math.min(steps + 1, MAX_STEPS);
        return steps < MAX_STEPS;
    }

    /** Returns where any of the values comes from. */
    @Nullable
    KeyOrigin anyOf(List<? extends Scalar> values, Map<Column, KeyOrigin> columns) {
        KeyOrigin all = new KeyOrigin(Set.of(), false, true);
        for (int index = 0; index < values.size() && all != null; index++) {
            all = KeyOrigin.either(all, of(values.get(index), columns));
        }
        return all;
    }

    /** Returns where the elements of an array come from. */
    @Nullable
    KeyOrigin elementOf(Scalar array, Map<Column, KeyOrigin> columns) {
        if (array instanceof Scalar.ArrayOf list
                && list.elements().stream()
                        .allMatch(each -> each.type().oid() != list.type().oid())) {
            return orNull(anyOf(list.elements(), columns));
        }
        KeyOrigin whole = equalities.element(array.type()).isInferred() ? of(array, columns) : null;
        if (whole == null) {
            return null;
        }
        Set<KeyTerm> terms = new LinkedHashSet<>();
        for (KeyTerm term : whole.terms()) {
            if (!(term instanceof KeyTerm.Computed computed)) {
                return null;
            }
            terms.add(new KeyTerm.ElementOf(computed.value()));
        }
        return new KeyOrigin(terms, true, false);
    }

    static @Nullable KeyOrigin orNull(@Nullable KeyOrigin origin) {
        return origin == null ? null : origin.orNull();
    }

    private @Nullable KeyOrigin given(Scalar value) {
        return takesConstants ? KeyOrigin.of(new KeyTerm.Computed(value)) : null;
    }

    /** A variable may hold any value that is assigned to it anywhere. One that depends on itself is not followed. */
    private @Nullable KeyOrigin ofVariable(Column variable) {
        List<BoundCode.Value> values = assignments.get(variable);
        if (values != null && variables.putIfAbsent(variable, Optional.empty()) == null) {
            KeyOrigin all = new KeyOrigin(Set.of(), false, true);
            for (BoundCode.Value each : values) {
                all = KeyOrigin.either(all, of(each.value(), rows.of(each.rows(), Map.of())));
            }
            variables.put(variable, Optional.ofNullable(all));
        }
        return variables.getOrDefault(variable, Optional.empty()).orElse(null);
    }

    /** COALESCE, GREATEST and LEAST give NULL only if all of their arguments are. */
    private @Nullable KeyOrigin ofChoice(Scalar.Choice choice, Map<Column, KeyOrigin> columns) {
        KeyOrigin any = anyOf(choice.values(), columns);
        return any == null
                ? null
                : new KeyOrigin(
                        any.terms(),
                        choice.values().stream()
                                .map(value -> of(value, columns))
                                .allMatch(origin -> origin == null || origin.mayBeNull()),
                        any.exact());
    }

    /** The router can compute the value before the code runs, if each operand has one expression. */
    private @Nullable KeyOrigin computed(Scalar value, Map<Column, KeyOrigin> columns) {
        List<FunctionRef> functions = Scalars.functions(value);
        if (!takesConstants
                || !functions.stream()
                        .allMatch(function -> function.isBuiltIn()
                                && function.volatility() == Volatility.IMMUTABLE
                                && !function.returnsSet())) {
            return null;
        }
        Map<Scalar, Scalar> operands = new HashMap<>();
        boolean mayBeNull = false;
        for (Scalar operand : value.children()) {
            KeyOrigin origin = of(operand, columns);
            Scalar expression = origin == null ? null : origin.expression().orElse(null);

            if (origin == null
                    || expression == null
                    || expression.type().oid() != operand.type().oid()
                    || expression.type().collation() != operand.type().collation()) {
                return null;
            }
            operands.put(operand, expression);
            mayBeNull |= origin.mayBeNull();
        }
        boolean strict =
                !(value instanceof Scalar.ArrayOf) && functions.stream().allMatch(FunctionRef::strict);
        Scalar term = value.map(operand -> operands.getOrDefault(operand, operand));
        int[] nodes = {0};
        return (mayBeNull && !strict) || Scalars.any(term, node -> ++nodes[0] > MAX_TERM_NODES)
                ? null
                : new KeyOrigin(Set.of(new KeyTerm.Computed(term)), mayBeNull, true);
    }

    /** A cast to a narrower integer, or to a domain, fails if it cannot keep the value. */
    private boolean keepsValue(Scalar.Cast cast) {
        FunctionRef function = cast.function();
        return cast.method() == Scalar.Cast.Method.DOMAIN
                || equalities.keepsValue(cast)
                || (cast.method() == Scalar.Cast.Method.RELABEL && isSameType(cast))
                || (function != null
                        && function.isBuiltIn()
                        && isInteger(cast.type())
                        && isInteger(cast.value().type()));
    }

    private boolean isSameType(Scalar.Cast cast) {
        return catalog.baseType(cast.type().oid()).oid()
                == catalog.baseType(cast.value().type().oid()).oid();
    }

    private boolean isInteger(SqlType type) {
        return equalities.keyType(type).filter(KeyType::isInteger).isPresent();
    }

    private boolean isSubscript(Scalar.Opaque opaque) {
        List<String> text = opaque.template().fragments();
        return text.size() > 2
                && text.getFirst().equals("(")
                && text.get(1).equals(")[")
                && equalities
                                .element(opaque.template().operands().getFirst().type())
                                .oid()
                        == opaque.type().oid();
    }
}
