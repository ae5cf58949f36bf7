package dev.neki.planner.route;

import dev.neki.eval.expression.Expr;
import dev.neki.eval.expression.ExprTrees;
import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.OperatorRef;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.bound.SqlType;
import dev.neki.planner.bound.Trees;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.plan.KeySource;
import dev.neki.planner.plan.ShardSelector;
import dev.neki.planner.translate.Translator;
import dev.neki.planner.typing.KeyEqualities;
import dev.neki.topology.KeyType;
import dev.neki.topology.Placement;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Finds the shards that can hold rows for which a condition is true.
 *
 * <p>A value is hashed in its own type, never cast down to the key's: {@code id = 32.5} picks a shard, which then finds
 * no row, as Postgres would.
 */
final class ShardPruning {
    private final Catalog catalog;
    private final KeyEqualities equalities;
    private final Translator translator;
    private final @Nullable TenantKeys tenants;

    /** Makes one that knows only constants and parameters. */
    ShardPruning(Catalog catalog) {
        this(catalog, null);
    }

    ShardPruning(Catalog catalog, @Nullable TenantKeys tenants) {
        this.tenants = tenants;
        this.catalog = catalog;
        this.equalities = KeyEqualities.forShards(catalog);
        this.translator = new Translator(catalog);
    }

    ShardSelector prune(Partitioning rows, Scalar condition) {
        return prune(rows, condition, Map.of());
    }

    /** {@code inherited} has what the enclosing conjunctions say about the parts of a key of several columns. */
    private ShardSelector prune(Partitioning rows, Scalar condition, Map<Integer, KeyExpression> inherited) {
        Placement.Sharded placement = rows.placement();
        ShardSelector result = new ShardSelector.Fixed(placement.shards());
        Map<Integer, KeyExpression> parts = new HashMap<>(inherited);
        List<Scalar> conjuncts = Scalars.conjuncts(condition);
        for (Scalar conjunct : conjuncts) {
            for (int index = 0; index < rows.key().size(); index++) {
                KeyExpression values = values(rows.key().get(index), conjunct).orElse(null);
                if (values != null) {
                    parts.put(index, values);
                    if (parts.size() == rows.key().size()) {
                        result = Selectors.intersection(result, byKey(placement, parts));
                    }
                }
            }
            if (rows.key().size() == 1 && conjunct instanceof Scalar.Operation comparison) {
                result = Selectors.intersection(result, range(rows, comparison));
            }
        }
        for (Scalar conjunct : conjuncts) {
            if (conjunct instanceof Scalar.Or or) {
                List<ShardSelector> choices = new ArrayList<>();
                or.terms().forEach(term -> choices.add(prune(rows, term, parts)));
                result = Selectors.intersection(result, Selectors.union(choices));
            }
        }
        return result;
    }

    private static ShardSelector byKey(Placement.Sharded placement, Map<Integer, KeyExpression> parts) {
        List<KeySource> sources = List.copyOf(new TreeMap<>(parts).values());
        ShardSelector selector = new ShardSelector.ByKey(placement, sources);
        boolean dynamic =
                parts.values().stream().anyMatch(part -> any(part.expression(), Expr.Parameter.class::isInstance));
        return dynamic ? selector : Selectors.evaluated(selector);
    }

    /** Returns the values that one term of a condition allows for a part of a key. */
    Optional<KeyExpression> values(KeyPart part, Scalar conjunct) {
        return switch (conjunct) {
            case Scalar.Operation test
            when equalities.isEquality(test.operator(), test.operands()) -> eitherWay(part, test.operands(), false);
            case Scalar.Not(Scalar.DistinctFrom test)
            when equalities.isEquality(test.equality(), test.children()) -> eitherWay(part, test.children(), true);
            case Scalar.ArrayComparison test
            when !test.all() && equalities.isEquality(test.operator(), test.children()) ->
                isKey(part, test.value(), false)
                        ? expression(
                                part,
                                test.array(),
                                equalities.element(test.array().type()),
                                false)
                        : Optional.empty();
            default -> Optional.empty();
        };
    }

    private Optional<KeyExpression> eitherWay(KeyPart part, List<Scalar> operands, boolean nullMatches) {
        for (List<Scalar> order : List.of(operands, operands.reversed())) {
            if (isKey(part, order.getFirst(), nullMatches)) {
                return expression(part, order.getLast(), order.getLast().type(), nullMatches);
            }
        }
        return Optional.empty();
    }

    private boolean isKey(KeyPart part, Scalar scalar, boolean nullMatches) {
        Column column = equalities.column(scalar);
        return column != null
                && (part.exact().contains(column)
                        || (!nullMatches && part.padded().contains(column)));
    }

    private Optional<KeyExpression> expression(KeyPart part, Scalar value, SqlType type, boolean nullMatches) {
        KeyType keyType =
                equalities.keyType(type).filter(part.type()::hashesLike).orElse(null);
        if (keyType == null || !Trees.freeColumns(value).isEmpty()) {
            return Optional.empty();
        }
        List<String> settings = new ArrayList<>();
        Scalar known = tenants == null ? value : tenants.withSettings(value, settings);
        return translator
                .find(travelsAsText(type) ? asText(known) : known, column -> 0)
                .filter(expression -> !any(
                        expression,
                        node -> node instanceof Expr.Call call
                                && !call.function().immutable()))
                .map(expression -> new KeyExpression(expression, keyType, nullMatches, List.copyOf(settings)));
    }

    /** An enum's value is its label, in text and in binary. A {@code citext} is a text with another equality. */
    private boolean travelsAsText(SqlType type) {
        return equalities.isEnum(type) || equalities.isCaseless(type);
    }

    private Scalar asText(Scalar value) {
        return switch (value) {
            case Scalar.Constant constant
            when travelsAsText(constant.type()) -> Scalar.Constant.of(constant.text(), SqlType.TEXT);
            case Scalar.Parameter parameter
            when travelsAsText(parameter.type()) -> new Scalar.Parameter(parameter.number(), SqlType.TEXT);
            case Scalar.Cast cast
            when cast.method() == Scalar.Cast.Method.RELABEL && equalities.isCaseless(cast.type()) ->
                asText(cast.value());
            case Scalar.ArrayOf array ->
                new Scalar.ArrayOf(
                        array.elements().stream().map(this::asText).toList(),
                        SqlType.of(catalog.type(SqlType.TEXT.oid()).array()));
            default -> value;
        };
    }

    /** Under a range index, a constant bound on the key rules out the shards beyond it. */
    private ShardSelector range(Partitioning rows, Scalar.Operation comparison) {
        Placement.Sharded placement = rows.placement();
        OperatorRef operator = comparison.operator();
        boolean less = operator.is("<") || operator.is("<=");
        if (less || operator.is(">") || operator.is(">=")) {
            boolean keyFirst =
                    isKey(rows.key().getFirst(), comparison.operands().getFirst(), false);
            List<Scalar> operands =
                    keyFirst ? comparison.operands() : comparison.operands().reversed();
            if (isKey(rows.key().getFirst(), operands.getFirst(), false)
                    && equalities
                            .keyType(operands.getLast().type())
                            .filter(KeyType::isInteger)
                            .isPresent()
                    && translator.find(operands.getLast(), column -> 0).orElse(null) instanceof Expr.Constant constant
                    && constant.value() instanceof Long bound) {
                return Selectors.of(
                        less == keyFirst
                                ? placement.shardsBetween(Long.MIN_VALUE, bound)
                                : placement.shardsBetween(bound, Long.MAX_VALUE),
                        placement.shards());
            }
        }
        return new ShardSelector.Fixed(placement.shards());
    }

    private static boolean any(Expr expression, Predicate<Expr> test) {
        return test.test(expression) || ExprTrees.children(expression).stream().anyMatch(child -> any(child, test));
    }
}
