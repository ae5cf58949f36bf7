package dev.neki.planner.footprint;

import dev.neki.planner.bound.Assignment;
import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Cte;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.bound.SqlType;
import dev.neki.planner.bound.Subquery;
import dev.neki.planner.bound.Trees;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.Volatility;
import dev.neki.planner.typing.KeyEqualities;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Follows shard keys through the operators of a query, in two directions.
 *
 * <ul>
 *   <li>Upwards go <i>facts</i>: in each row, this column comes from there.
 *   <li>Downwards go <i>restrictions</i>: only the rows in which this column equals a value from there matter, since a
 *       condition above drops the others.
 * </ul>
 *
 * <pre>
 * Filter(warehouse.w = pw)
 *   Join(warehouse.w = customer.w)      both scans are restricted to w = pw
 * </pre>
 *
 * A restriction does not pass a LIMIT, a window or a DISTINCT ON, where the dropped rows decide which others remain.
 */
final class RowOrigins {
    private static final Map<Column, KeyOrigin> NONE = Map.of();

    private final Catalog catalog;
    private final ValueOrigins values;
    private final KeyEqualities equalities;
    private final Map<Integer, List<@Nullable KeyOrigin>> commonTables = new HashMap<>();

    /** An input of an operator, with the facts about the outer columns that it may use, and its restrictions. */
    record Input(Rel rows, Map<Column, KeyOrigin> outer, Map<Column, KeyOrigin> restrictions) {}

    /**
     * What is known at one operator.
     *
     * @param facts hold for its expressions and its outputs, in the rows that matter
     */
    record Analysis(List<Input> inputs, Map<Column, KeyOrigin> facts) {}

    RowOrigins(Catalog catalog, ValueOrigins values) {
        this.catalog = catalog;
        this.values = values;
        this.equalities = KeyEqualities.forShards(catalog);
    }

    /** Returns the facts about all of a query's rows, together with those about the outer columns. */
    Map<Column, KeyOrigin> of(Rel rel, Map<Column, KeyOrigin> outer) {
        return facts(new Input(rel, outer, NONE));
    }

    Analysis analyze(Input node) {
        Map<Column, KeyOrigin> outer = node.outer();
        Map<Column, KeyOrigin> wanted = only(node.restrictions(), node.rows().outputs());
        Analysis found = switch (node.rows()) {
            case Rel.Filter filter -> {
                Map<Column, KeyOrigin> below = facts(new Input(filter.input(), outer, wanted));
                Map<Column, KeyOrigin> all = with(wanted, restrictions(holding(filter), below, filter.outputs()));
                yield new Analysis(List.of(new Input(filter.input(), outer, all)), with(below, all));
            }
            case Rel.Join join -> join(join, outer, wanted);
            case Rel.Project project ->
                computing(project, project.assignments(), outer, evaluatesCode(project) ? NONE : wanted, false);
            case Rel.Aggregate groups ->
                computing(
                        groups,
                        groups.keys(),
                        outer,
                        groups.groupingSets().isEmpty() && !evaluatesCode(groups) ? wanted : NONE,
                        !groups.groupingSets().isEmpty());
            case Rel.Sort sort -> passing(new Input(sort.input(), outer, wanted));
            case Rel.Limit limit -> passing(new Input(limit.input(), outer, limit.isBarrier() ? wanted : NONE));
            case Rel.Unary other -> passing(new Input(other.input(), outer, NONE));
            case Rel.ViewScan view -> passing(new Input(view.definition(), outer, wanted));
            case Rel.SetOperation operation -> combining(operation, outer, operation.isUnionAll() ? wanted : NONE);
            case Rel.With with -> defining(with, outer, wanted);
            case Rel.Values list ->
                leaf(
                        list,
                        outer,
                        index -> values.anyOf(
                                list.rows().stream().map(row -> row.get(index)).toList(), outer));
            case Rel.CteScan scan -> {
                List<@Nullable KeyOrigin> columns = commonTables.getOrDefault(scan.cte(), List.of());
                yield leaf(scan, outer, index -> index < columns.size() ? columns.get(index) : null);
            }
            case Rel.FunctionScan scan -> leaf(scan, outer, index -> ofFunction(scan, index, outer));
            default ->
                new Analysis(
                        node.rows().inputs().stream()
                                .map(input -> new Input(input, outer, NONE))
                                .toList(),
                        outer);
        };
        return new Analysis(found.inputs(), with(found.facts(), wanted));
    }

    private Map<Column, KeyOrigin> facts(Input node) {
        return analyze(node).facts();
    }

    private Analysis passing(Input input) {
        return new Analysis(List.of(input), facts(input));
    }

    private static Analysis leaf(Rel rel, Map<Column, KeyOrigin> outer, IntFunction<@Nullable KeyOrigin> origins) {
        Map<Column, KeyOrigin> facts = new HashMap<>(outer);
        for (int index = 0; index < rel.outputs().size(); index++) {
            note(facts, rel.outputs().get(index), origins.apply(index));
        }
        return new Analysis(List.of(), facts);
    }

    private Analysis computing(
            Rel.Unary rel,
            List<Assignment> assignments,
            Map<Column, KeyOrigin> outer,
            Map<Column, KeyOrigin> wanted,
            boolean pads) {
        Map<Column, KeyOrigin> below = new HashMap<>();
        for (Assignment each : assignments) {
            Column source = equalities.column(each.value());
            if (source != null) {
                note(below, source, wanted.get(each.column()));
            }
        }
        Input input = new Input(rel.input(), outer, below);
        Map<Column, KeyOrigin> facts = new HashMap<>(facts(input));
        for (Assignment each : assignments) {
            KeyOrigin origin = values.of(each.value(), facts);
            note(facts, each.column(), pads ? ValueOrigins.orNull(origin) : origin);
        }
        return new Analysis(List.of(input), facts);
    }

    private Analysis join(Rel.Join join, Map<Column, KeyOrigin> outer, Map<Column, KeyOrigin> wanted) {
        // Postgres may call a lateral function for rows that a condition drops later.
        Map<Column, KeyOrigin> early = Trees.any(join.right(), RowOrigins::callsCode) ? NONE : wanted;
        Map<Column, KeyOrigin> left = facts(new Input(join.left(), outer, early));
        Map<Column, KeyOrigin> right =
                only(facts(new Input(join.right(), left, wanted)), join.right().outputs());
        Map<Column, KeyOrigin> both = with(with(left, right), wanted);
        Rel.Join.Kind kind = join.kind();
        Map<Column, KeyOrigin> matching = switch (kind) {
            case INNER -> restrictions(holding(join), both, join.outputs());
            case LEFT, SEMI, ANTI ->
                restrictions(
                        Scalars.conjuncts(join.condition()), both, join.right().outputs());
            case RIGHT ->
                restrictions(
                        Scalars.conjuncts(join.condition()), both, join.left().outputs());
            case FULL -> NONE;
        };
        Map<Column, KeyOrigin> facts = with(both, matching);
        Stream.concat(
                        kind == Rel.Join.Kind.RIGHT || kind == Rel.Join.Kind.FULL
                                ? join.left().outputs().stream()
                                : Stream.empty(),
                        kind == Rel.Join.Kind.LEFT || kind == Rel.Join.Kind.FULL
                                ? join.right().outputs().stream()
                                : Stream.empty())
                .forEach(padded -> facts.computeIfPresent(padded, (column, origin) -> origin.orNull()));
        Map<Column, KeyOrigin> all = with(wanted, matching);
        return new Analysis(List.of(new Input(join.left(), outer, all), new Input(join.right(), left, all)), facts);
    }

    private Analysis combining(
            Rel.SetOperation operation, Map<Column, KeyOrigin> outer, Map<Column, KeyOrigin> wanted) {
        List<Input> inputs = new ArrayList<>();
        List<Map<Column, KeyOrigin>> branches = new ArrayList<>();
        for (Rel.SetOperation.Branch branch : operation.branches()) {
            Map<Column, KeyOrigin> below = new HashMap<>();
            for (int index = 0; index < branch.columns().size(); index++) {
                note(
                        below,
                        branch.columns().get(index),
                        wanted.get(operation.outputs().get(index)));
            }
            inputs.add(new Input(branch.input(), outer, below));
            branches.add(facts(inputs.getLast()));
        }
        Analysis result = leaf(operation, outer, index -> {
            KeyOrigin all = new KeyOrigin(Set.of(), false, true);
            for (int branch = 0; branch < branches.size(); branch++) {
                all = KeyOrigin.either(
                        all,
                        values.of(operation.branches().get(branch).columns().get(index), branches.get(branch)));
            }
            return all;
        });
        return new Analysis(inputs, result.facts());
    }

    private Analysis defining(Rel.With with, Map<Column, KeyOrigin> outer, Map<Column, KeyOrigin> wanted) {
        List<Input> inputs = new ArrayList<>();
        with.ctes().forEach(cte -> commonTables.remove(cte.id()));
        for (Cte cte : with.ctes()) {
            inputs.add(new Input(cte.query(), outer, NONE));
            if (!cte.recursive()) {
                Map<Column, KeyOrigin> facts = facts(inputs.getLast());
                commonTables.put(
                        cte.id(),
                        cte.columns().stream()
                                .<@Nullable KeyOrigin>map(column -> values.of(column, facts))
                                .toList());
            }
        }
        inputs.add(new Input(with.body(), outer, wanted));
        return new Analysis(inputs, facts(inputs.getLast()));
    }

    private @Nullable KeyOrigin ofFunction(Rel.FunctionScan scan, int index, Map<Column, KeyOrigin> outer) {
        int start = 0;
        for (Rel.FunctionScan.Item item : scan.items()) {
            if (index < start + item.width() && item.call() instanceof Scalar.Call call) {
                Column column = scan.outputs().get(index);
                Optional<Scalar> value = column.type().oid() == call.type().oid() && item.width() == 1
                        ? Optional.of(call)
                        : JsonFields.of(catalog, call, column);
                KeyOrigin origin = value.map(each -> values.of(each, outer)).orElse(null);
                return scan.items().size() == 1 ? origin : ValueOrigins.orNull(origin);
            }
            start += item.width();
            if (index < start) {
                break;
            }
        }
        return null;
    }

    /** Returns the conditions that are true in every row of a tree of filters and joins. */
    private static List<Scalar> holding(Rel rel) {
        return switch (rel) {
            case Rel.Filter filter ->
                Stream.concat(Scalars.conjuncts(filter.condition()).stream(), holding(filter.input()).stream())
                        .toList();
            case Rel.Join join
            when join.kind() == Rel.Join.Kind.INNER ->
                Stream.of(Scalars.conjuncts(join.condition()), holding(join.left()), holding(join.right()))
                        .flatMap(List::stream)
                        .toList();
            case Rel.Join join when join.kind() == Rel.Join.Kind.LEFT -> holding(join.left());
            default -> List.of();
        };
    }

    /** Returns what conditions, which must all be true, say about some columns. */
    private Map<Column, KeyOrigin> restrictions(
            List<Scalar> conditions, Map<Column, KeyOrigin> facts, List<Column> columns) {
        Map<Column, KeyOrigin> known = new HashMap<>(facts);
        Map<Column, KeyOrigin> found = new HashMap<>();
        int before;
        do {
            before = found.size();
            for (Scalar condition : conditions) {
                restrictions(condition, known, columns).forEach((column, origin) -> {
                    found.putIfAbsent(column, origin);
                    known.putIfAbsent(column, origin);
                });
            }
        } while (found.size() > before);
        return found;
    }

    private Map<Column, KeyOrigin> restrictions(Scalar condition, Map<Column, KeyOrigin> facts, List<Column> columns) {
        Map<Column, KeyOrigin> found = new HashMap<>();
        if (!values.step()) {
            return found;
        }
        switch (condition) {
            case Scalar.Operation test
            when equalities.isEquality(test.operator(), test.operands()) -> {
                for (List<Scalar> pair :
                        List.of(test.operands(), test.operands().reversed())) {
                    equate(
                            found,
                            pair.getFirst(),
                            columns,
                            pair.getLast().type(),
                            () -> values.of(pair.getLast(), facts));
                }
            }
            case Scalar.ArrayComparison test
            when !test.all() && equalities.isEquality(test.operator(), test.children()) ->
                equate(
                        found,
                        test.value(),
                        columns,
                        equalities.element(test.array().type()),
                        () -> values.elementOf(test.array(), facts));
            case Subquery.Quantified test
            when isSearch(test) ->
                equate(
                        found,
                        test.values().getFirst(),
                        columns,
                        test.columns().getFirst().type(),
                        () -> values.of(test.columns().getFirst(), of(test.query(), facts)));
            case Scalar.Or or
            when !or.terms().isEmpty() -> {
                List<Map<Column, KeyOrigin>> terms = or.terms().stream()
                        .map(term -> restrictions(Scalars.conjuncts(term), facts, columns))
                        .toList();
                found.putAll(terms.getFirst());
                terms.forEach(term -> List.copyOf(found.keySet())
                        .forEach(column ->
                                found.compute(column, (same, origin) -> KeyOrigin.either(origin, term.get(column)))));
            }
            default -> {}
        }
        return found;
    }

    /** Whether this is {@code value IN (query)}, under an equality by which equal values hash alike. */
    boolean isSearch(Subquery.Quantified test) {
        return !test.all()
                && test.values().size() == 1
                && equalities.isEquality(
                        test.operators().getFirst(),
                        List.of(test.values().getFirst(), test.columns().getFirst()))
                && equalities.hashAlike(
                        test.values().getFirst().type(),
                        test.columns().getFirst().type());
    }

    private void equate(
            Map<Column, KeyOrigin> found,
            Scalar side,
            List<Column> columns,
            SqlType other,
            Supplier<@Nullable KeyOrigin> origin) {
        Column column = equalities.column(side);
        KeyOrigin known = column != null && columns.contains(column) && equalities.hashAlike(column.type(), other)
                ? origin.get()
                : null;
        if (column != null && known != null) {
            found.put(column, known.equalValue());
        }
    }

    private static boolean evaluatesCode(Rel rel) {
        boolean[] found = {false};
        rel.scalars().forEach(scalar -> Trees.walk(scalar, inner -> {}, node -> found[0] |= callsCode(node)));
        return found[0];
    }

    /** Whether it can matter for which rows this node is evaluated. */
    private static boolean callsCode(Scalar node) {
        return Scalars.functions(node).stream()
                .anyMatch(function -> !function.isBuiltIn() || function.volatility() == Volatility.VOLATILE);
    }

    private static void note(Map<Column, KeyOrigin> facts, Column column, @Nullable KeyOrigin origin) {
        if (origin != null) {
            facts.put(column, origin);
        }
    }

    private static Map<Column, KeyOrigin> only(Map<Column, KeyOrigin> facts, List<Column> columns) {
        Map<Column, KeyOrigin> kept = new HashMap<>(facts);
        kept.keySet().retainAll(columns);
        return kept;
    }

    private static Map<Column, KeyOrigin> with(Map<Column, KeyOrigin> facts, Map<Column, KeyOrigin> more) {
        Map<Column, KeyOrigin> all = new HashMap<>(more);
        all.putAll(facts);
        return all;
    }
}
