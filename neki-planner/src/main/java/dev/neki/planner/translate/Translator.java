package dev.neki.planner.translate;

import dev.neki.eval.Collation;
import dev.neki.eval.expression.Expr;
import dev.neki.eval.function.Functions;
import dev.neki.eval.function.ScalarFunction;
import dev.neki.eval.type.Oid;
import dev.neki.eval.type.Types;
import dev.neki.planner.bound.Arguments;
import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.FunctionRef;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.bound.SortKey;
import dev.neki.planner.bound.SqlType;
import dev.neki.planner.bound.Subquery;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.PgFunction;
import dev.neki.planner.catalog.PgType;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Optional;
import java.util.function.ToIntFunction;

/** Translates bound expressions for the evaluator. Not thread-safe. */
public final class Translator {
    private final Catalog catalog;
    private final RouterTypes types;
    private final IdentityHashMap<Rel.Values, Optional<List<List<Expr>>>> lists = new IdentityHashMap<>();

    public Translator(Catalog catalog) {
        this.catalog = catalog;
        this.types = new RouterTypes(catalog);
    }

    public RouterTypes types() {
        return types;
    }

    /** Whether the router can compute the expression, given its columns. */
    public boolean canEvaluate(Scalar scalar) {
        return scalar instanceof Column || find(scalar, column -> 0).isPresent();
    }

    /** Whether the router can compute the expression and compare its values for equality. */
    public boolean canEquate(Scalar scalar) {
        return types.canEquate(scalar.type()) && canEvaluate(scalar);
    }

    /** Whether the router can sort by all of the keys. */
    public boolean canOrder(List<SortKey> keys) {
        return keys.stream()
                .allMatch(
                        key -> key.using() == null && types.canOrder(key.value().type()) && canEvaluate(key.value()));
    }

    /** Translates an expression that passes {@link #canEvaluate}, over rows with these columns. */
    public Expr translate(Scalar scalar, List<Column> layout) {
        return find(scalar, column -> indexOf(column, layout))
                .orElseThrow(() -> new IllegalArgumentException("the router cannot evaluate " + scalar));
    }

    /** Translates an expression if the router can compute it; {@code fields} gives each column's index. */
    public Optional<Expr> find(Scalar scalar, ToIntFunction<Column> fields) {
        try {
            return Optional.of(new Pass(fields).expression(scalar));
        } catch (Declined declined) {
            return Optional.empty();
        }
    }

    /** Translates a VALUES list, if the router can compute every cell. It may be long, so the answer is kept. */
    public Optional<List<List<Expr>>> rows(Rel.Values list) {
        return lists.computeIfAbsent(list, this::translateRows);
    }

    private Optional<List<List<Expr>>> translateRows(Rel.Values list) {
        Pass pass = new Pass(column -> 0);
        List<List<Expr>> rows = new ArrayList<>(list.rows().size());
        try {
            for (List<Scalar> row : list.rows()) {
                List<Expr> cells = new ArrayList<>(row.size());
                for (Scalar cell : row) {
                    cells.add(pass.expression(cell));
                }
                rows.add(cells);
            }
            return Optional.of(rows);
        } catch (Declined declined) {
            return Optional.empty();
        }
    }

    private static int indexOf(Column column, List<Column> layout) {
        int index = layout.indexOf(column);
        if (index < 0) {
            throw new IllegalArgumentException(column + " is not among " + layout);
        }
        return index;
    }

    /** Unwinds a translation at the first part that the evaluator lacks. */
    private static final class Declined extends Exception {
        private static final long serialVersionUID = 1L;

        Declined() {
            super(null, null, false, false);
        }
    }

    private final class Pass {
        private final ToIntFunction<Column> fields;

        Pass(ToIntFunction<Column> fields) {
            this.fields = fields;
        }

        Expr expression(Scalar scalar) throws Declined {
            return switch (scalar) {
                case Column column -> new Expr.Field(fields.applyAsInt(column), types.base(column.type()));
                case Scalar.Constant constant -> constant(constant);
                case Scalar.Parameter parameter -> new Expr.Parameter(parameter.number(), known(parameter.type()));
                case Scalar.Call call -> {
                    require(call.notation().equals(Arguments.POSITIONAL));
                    yield call(call.function(), call.arguments(), call.type());
                }
                case Scalar.Operation operation ->
                    call(operation.operator().function(), operation.operands(), operation.type());
                case Scalar.Cast cast -> cast(cast);
                case Scalar.Collate collate -> expression(collate.value());
                case Scalar.And and -> new Expr.And(values(and.terms()));
                case Scalar.Or or -> new Expr.Or(values(or.terms()));
                case Scalar.Not not -> new Expr.Not(value(not.value()));
                case Scalar.Is test -> test(test);
                case Scalar.DistinctFrom test ->
                    new Expr.IsDistinct(
                            function(test.equality().function(), test.children()),
                            value(test.left()),
                            value(test.right()));
                case Scalar.Case choice -> choice(choice);
                case Scalar.Choice choice -> choice(choice);
                case Scalar.NullIf nullIf -> {
                    require(known(nullIf.type()) == known(nullIf.left().type()));
                    yield new Expr.NullIf(
                            function(nullIf.equality().function(), nullIf.children()),
                            value(nullIf.left()),
                            value(nullIf.right()));
                }
                case Scalar.ArrayComparison test ->
                    new Expr.Quantified(
                            function(test.operator().function(), test.children()),
                            test.all(),
                            value(test.value()),
                            value(test.array()));
                case Scalar.ArrayOf array -> array(array);
                case Subquery subquery -> throw new Declined();
                case Scalar.Row row -> throw new Declined();
                case Scalar.AggregateCall call -> throw new Declined();
                case Scalar.Grouping grouping -> throw new Declined();
                case Scalar.WindowCall call -> throw new Declined();
                case Scalar.Default keyword -> throw new Declined();
                case Scalar.Opaque opaque -> throw new Declined();
            };
        }

        /** Translates an operand, which unlike a copied column must have a type that the evaluator knows. */
        private Expr value(Scalar scalar) throws Declined {
            require(types.isKnown(scalar.type()));
            return expression(scalar);
        }

        private List<Expr> values(List<Scalar> scalars) throws Declined {
            List<Expr> values = new ArrayList<>();
            for (Scalar scalar : scalars) {
                values.add(value(scalar));
            }
            return values;
        }

        private Expr constant(Scalar.Constant constant) throws Declined {
            int type = known(constant.type());
            require(isUnconstrained(constant.type()));
            String text = constant.text();
            if (text == null) {
                return new Expr.Constant(null, type);
            }
            Expr value = new Expr.Constant(Literals.parse(type, text).orElseThrow(Declined::new), type);
            // The modifier of an interval changes how its text is read.
            require(constant.type().modifier() < 0 || type != Oid.INTERVAL);
            return modified(value, constant.type().modifier(), true);
        }

        private Expr call(FunctionRef function, List<Scalar> arguments, SqlType type) throws Declined {
            ScalarFunction found = function(function, arguments);
            require(found.resultType() == known(type) && found.argumentTypes().size() == arguments.size());
            return new Expr.Call(found, values(arguments));
        }

        private ScalarFunction function(FunctionRef function, List<Scalar> arguments) throws Declined {
            require(function.oid() != 0 && Catalog.isFixedOid(function.oid()) && !function.returnsSet());
            int oid = Scalars.collation(arguments);
            Collation collation = arguments.stream()
                    .filter(argument -> argument.type().collation() != 0)
                    .findFirst()
                    .map(argument -> types.collation(argument.type(), oid))
                    .orElse(Collation.NONE);
            return Functions.find(
                            function.name(), catalog.function(function.oid()).argumentTypes(), collation)
                    .orElseThrow(Declined::new);
        }

        private Expr cast(Scalar.Cast cast) throws Declined {
            require(cast.type().isInferred() && isUnconstrained(cast.type()));
            FunctionRef function = cast.function();
            require(function == null || Catalog.isFixedOid(function.oid()));
            Expr value = expression(cast.value());
            int target = types.base(cast.type());
            if (value.type() != target) {
                require(types.isKnown(cast.value().type()) && types.isKnown(cast.type()));
                value = new Expr.Call(Functions.cast(value.type(), target).orElseThrow(Declined::new), value);
            }
            return modified(value, cast.type().modifier(), cast.explicit());
        }

        private Expr modified(Expr value, int modifier, boolean explicit) throws Declined {
            if (modifier < 0) {
                return value;
            }
            int oid = catalog.cast(value.type(), value.type())
                    .orElseThrow(Declined::new)
                    .function();
            PgFunction function = catalog.function(oid);
            List<Expr> arguments =
                    List.of(value, new Expr.Constant((long) modifier, Oid.INT4), new Expr.Constant(explicit, Oid.BOOL));
            return new Expr.Call(
                    Functions.find(function.name(), function.argumentTypes(), Collation.NONE)
                            .orElseThrow(Declined::new),
                    arguments.subList(0, function.argumentTypes().size()));
        }

        private Expr test(Scalar.Is test) throws Declined {
            SqlType type = test.value().type();
            require(types.canSend(type) && catalog.type(types.base(type)).kind() != PgType.Kind.COMPOSITE);
            Expr value = expression(test.value());
            return switch (test.test()) {
                case NULL -> new Expr.IsNull(value);
                case NOT_NULL -> new Expr.Not(new Expr.IsNull(value));
                case TRUE -> new Expr.Is(value, true);
                case NOT_TRUE -> new Expr.Not(new Expr.Is(value, true));
                case FALSE -> new Expr.Is(value, false);
                case NOT_FALSE -> new Expr.Not(new Expr.Is(value, false));
            };
        }

        private Expr choice(Scalar.Case choice) throws Declined {
            List<Expr.When> branches = new ArrayList<>();
            for (Scalar.Case.When when : choice.branches()) {
                branches.add(new Expr.When(value(when.condition()), value(when.result())));
            }
            return new Expr.Case(branches, value(choice.otherwise()), known(choice.type()));
        }

        private Expr choice(Scalar.Choice choice) throws Declined {
            if (choice.kind() == Scalar.Choice.Kind.COALESCE) {
                return new Expr.Coalesce(values(choice.values()), known(choice.type()));
            }
            require(types.canOrder(choice.type()));
            return new Expr.Extreme(
                    choice.kind() == Scalar.Choice.Kind.GREATEST, values(choice.values()), known(choice.type()));
        }

        private Expr array(Scalar.ArrayOf array) throws Declined {
            int type = known(array.type());
            List<Expr> elements = values(array.elements());
            int element = catalog.type(type).element();
            require(elements.stream().allMatch(each -> each.type() == element));
            return new Expr.ArrayOf(elements, type);
        }

        private boolean isUnconstrained(SqlType type) {
            return catalog.type(type.oid()).kind() != PgType.Kind.DOMAIN;
        }

        private int known(SqlType type) throws Declined {
            int base = types.base(type);
            require(Types.find(base).isPresent());
            return base;
        }

        private void require(boolean condition) throws Declined {
            if (!condition) {
                throw new Declined();
            }
        }
    }
}
