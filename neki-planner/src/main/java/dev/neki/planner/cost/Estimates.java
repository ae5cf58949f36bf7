package dev.neki.planner.cost;

import dev.neki.planner.bound.Assignment;
import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Modification;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.RouterRel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.bound.SqlType;
import dev.neki.planner.bound.Subquery;
import dev.neki.planner.bound.TableColumn;
import dev.neki.planner.bound.Trees;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.Index;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.catalog.TableStatistics;
import dev.neki.planner.route.Localities;
import dev.neki.planner.route.Locality;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Estimates how many rows one statement's subtrees give. Not thread-safe. */
public final class Estimates {
    private static final double DEFAULT_ROWS = 1000;
    private static final double DEFAULT_DISTINCT = 200;
    private static final double FUNCTION_ROWS = 100;
    private static final double ARRAY_LENGTH = 10;
    private static final double BATCH_ROWS = 1000;
    private static final double RANGE_SELECTIVITY = 1.0 / 3;
    private static final double DEFAULT_SELECTIVITY = 0.25;
    private static final double NULL_SELECTIVITY = 0.1;
    private static final double MAX_ROWS = 1e18;
    private static final Pattern DIGITS = Pattern.compile("\\d+");

    private final Catalog catalog;
    private final Localities localities;
    private final IdentityHashMap<Rel, Double> rows = new IdentityHashMap<>();
    private final Map<Column, Double> distinct = new HashMap<>();
    private final Set<Column> indexed = new HashSet<>();
    /** Has just the columns that have statistics. */
    private final Map<Scalar, Double> nullShares = new HashMap<>();

    private final Map<Integer, Double> inputRows = new HashMap<>();
    private final Map<Integer, Double> arrayLengths = new HashMap<>();

    public Estimates(Catalog catalog, Localities localities) {
        this.catalog = catalog;
        this.localities = localities;
    }

    /** Records how many rows an input has. */
    public void expectRows(Rel.Input input, double count) {
        inputRows.put(input.id(), count);
    }

    /** Records that an input is a batch of a subtree's rows, whose first column numbers them. */
    public void expectBatch(Rel.Input input, Rel of) {
        double count = Math.min(rows(of), BATCH_ROWS);
        expectRows(input, count);
        input.outputs().forEach(column -> distinct.put(column, 1.0));
        distinct.put(input.outputs().getFirst(), count);
    }

    /** Records how many elements an array parameter has. */
    public void expectLength(Scalar.Parameter array, double length) {
        arrayLengths.put(array.number(), length);
    }

    /** Returns the number of rows, which is at least 1. */
    public double rows(Rel rel) {
        Double known = rows.get(rel);
        if (known == null) {
            known = Math.clamp(estimate(rel), 1, MAX_ROWS);
            rows.put(rel, known);
        }
        return known;
    }

    /** Returns the number of distinct combinations of the values among the subtree's rows. */
    public double groups(Rel input, Collection<? extends Scalar> values) {
        return groupsAmong(rows(input), input, values);
    }

    /** Returns the most distinct values that an expression is thought to have among the subtree's rows. */
    public double values(Rel input, Scalar value) {
        return Math.min(rows(input), distinctIn(input, value));
    }

    /** Returns the sum over the shards of the number of distinct combinations on each. */
    public double groupsOnShards(Rel input, Collection<? extends Scalar> values) {
        int shards = shardCount(input);
        return shards * groupsAmong(rows(input) / shards, input, values);
    }

    /** Returns how many shards the route of a subtree goes to, or 1 if it has no route. */
    public int shardCount(Rel rel) {
        Locality locality = localities.of(rel);
        return locality.isScattered() ? locality.shards().candidates().size() : 1;
    }

    /** Whether the value is a column that leads an index of a table that has been estimated. */
    public boolean isIndexed(Scalar value) {
        return value instanceof Column column && indexed.contains(column);
    }

    /** Returns the share of rows for which the condition is true. Its inputs must have been estimated. */
    public double selectivity(Scalar condition) {
        return switch (condition) {
            case Scalar.And and -> conjunction(Scalars.conjuncts(and));
            case Scalar.Or or ->
                Math.min(1, or.terms().stream().mapToDouble(this::selectivity).sum());
            case Scalar.Not(Scalar.DistinctFrom test) -> equality(test.children());
            case Scalar.Not not -> 1 - Math.min(0.9, selectivity(not.value()));
            case Scalar.Constant constant -> constant.equals(Scalar.TRUE) ? 1 : 0;
            case Subquery.Exists exists when !Trees.isClosed(exists.query()) -> Math.min(1, matches(exists.query()));
            case Subquery.Quantified test
            when !test.all()
                    && test.values().size() == 1
                    && test.operators().getFirst().is("=") ->
                Math.min(1, matches(test.query()) / distinct(test.values().getFirst()));
            case Scalar.Is test -> {
                // An outer join may add NULLs to those that a column has.
                double nulls = Math.max(NULL_SELECTIVITY, nullShares.getOrDefault(test.value(), 0.0));
                yield test.test() == Scalar.Is.Test.NULL ? nulls : 1 - nulls;
            }
            case Column column -> 1 / distinct(column);
            case Scalar.ArrayComparison test
            when !test.all() && test.operator().is("=") -> Math.min(1, length(test.array()) / distinct(test.value()));
            case Scalar.ArrayComparison test -> test.all() ? 1 - NULL_SELECTIVITY : DEFAULT_SELECTIVITY;
            case Scalar.Operation test ->
                switch (test.operator().symbol()) {
                    case "=" -> equality(test.operands());
                    case "<>", "!~~" -> 1 - NULL_SELECTIVITY;
                    case "<", "<=", ">", ">=" -> RANGE_SELECTIVITY;
                    case "~~" -> NULL_SELECTIVITY;
                    default -> DEFAULT_SELECTIVITY;
                };
            default -> DEFAULT_SELECTIVITY;
        };
    }

    /** Returns how many rows a subquery gives for one outer row, which may be far less than one. */
    private double matches(Rel query) {
        return switch (query) {
            case Rel.Project project when !project.returnsSet() -> matches(project.input());
            case Rel.Limit limit -> Math.min(matches(limit.input()), count(limit.count()));
            case Rel.Filter filter -> matches(filter.input()) * selectivity(filter.condition());
            case Rel.Join join
            when join.kind() == Rel.Join.Kind.INNER ->
                matches(join.left()) * matches(join.right()) * selectivity(join.condition());
            default -> rows(query);
        };
    }

    private double estimate(Rel rel) {
        rel.inputs().forEach(this::rows);
        return switch (rel) {
            case Modification write -> DEFAULT_ROWS;
            case Rel.Scan scan -> scan(scan);
            case Rel.ViewScan view -> rows(view.definition());
            case Rel.Values values -> allDistinct(values, values.rows().size());
            case Rel.FunctionScan functions -> allDistinct(functions, FUNCTION_ROWS);
            case Rel.Input input -> inputRows.getOrDefault(input.id(), FUNCTION_ROWS);
            case Rel.CteScan scan -> DEFAULT_ROWS;
            case Rel.Filter filter -> rows(filter.input()) * selectivity(filter.condition());
            case Rel.Project project -> {
                remember(project.assignments());
                yield rows(project.input()) * (project.returnsSet() ? ARRAY_LENGTH : 1);
            }
            case Rel.Join join -> join(join);
            case Rel.Aggregate aggregate -> aggregate(aggregate);
            case Rel.Window window -> rows(window.input());
            case Rel.Distinct unique -> groups(unique.input(), unique.keys());
            case Rel.Sort sort -> rows(sort.input());
            case Rel.Lock lock -> rows(lock.input());
            case Rel.Limit limit -> Math.min(rows(limit.input()), count(limit.count()) * shardCount(limit));
            case Rel.SetOperation operation ->
                operation.kind() == Rel.SetOperation.Kind.UNION
                        ? operation.inputs().stream().mapToDouble(this::rows).sum()
                        : rows(operation.inputs().getFirst());
            case Rel.With with -> rows(with.body());
            case RouterRel.Apply apply -> rows(apply.input()) * apply.right().rows();
            case RouterRel.BatchedApply apply -> {
                double each = rows(apply.right()) / Math.min(rows(apply.left()), BATCH_ROWS);
                yield rows(apply.left())
                        * switch (apply.kind()) {
                            case INNER -> each;
                            case LEFT -> Math.max(1, each);
                            case SINGLE -> 1;
                        };
            }
            case RouterRel.GroupLimit limit ->
                Math.min(rows(limit.input()), count(limit.count()) * groups(limit.input(), limit.keys()));
            case RouterRel.GroupByGroup groups -> rows(groups.query());
        };
    }

    private double scan(Rel.Scan scan) {
        Relation table = catalog.relation(scan.table().oid());
        Optional<TableStatistics> statistics = catalog.statistics(table);
        double count = Math.max(1, statistics.map(TableStatistics::rows).orElse(DEFAULT_ROWS));
        Map<String, Boolean> leadsUniquely = new HashMap<>();
        for (Index index : table.indexes()) {
            if (index.isPlain()) {
                leadsUniquely.merge(
                        index.columns().getFirst(),
                        index.unique() && index.keys().size() == 1,
                        Boolean::logicalOr);
            }
        }
        for (TableColumn each : scan.columns()) {
            Column column = each.column();
            Optional<TableStatistics.ColumnStatistics> measured =
                    statistics.flatMap(known -> known.column(column.name()));
            double values = measured.map(TableStatistics.ColumnStatistics::distinct)
                    .filter(known -> known >= 1)
                    .orElse(DEFAULT_DISTINCT);
            if (measured.isPresent()) {
                nullShares.put(column, measured.get().nullFraction());
                if (scan.isForeign()) {
                    indexed.add(column);
                }
            }
            Boolean unique = leadsUniquely.get(column.name());
            if (unique != null) {
                indexed.add(column);
                values = unique ? count : values;
            }
            distinct.put(column, Math.min(count, values));
        }
        return count;
    }

    private double allDistinct(Rel rel, double count) {
        rel.outputs().forEach(column -> distinct.put(column, Math.max(1, count)));
        return count;
    }

    private double aggregate(Rel.Aggregate aggregate) {
        remember(aggregate.keys());
        List<Column> keys = Assignment.columns(aggregate.keys());
        boolean partial = aggregate.aggregates().stream().anyMatch(call -> localities.isPartial(call.column()));
        double count = partial ? groupsOnShards(aggregate.input(), keys) : groups(aggregate.input(), keys);
        return count * Math.max(1, aggregate.groupingSets().size());
    }

    private double join(Rel.Join join) {
        double left = rows(join.left());
        double right = rows(join.right());
        // The right side of a lateral join is estimated for one left row, and may have far less than a row for each.
        double pairs = left
                * (join.isLateral() ? matches(join.right()) : right)
                * selectivity(join.condition())
                * overlap(join);
        return switch (join.kind()) {
            case INNER -> pairs;
            case LEFT -> Math.max(left, pairs);
            case RIGHT -> Math.max(right, pairs);
            case FULL -> Math.max(left + right, pairs);
            case SEMI -> Math.min(left, pairs);
            case ANTI -> Math.max(left * DEFAULT_SELECTIVITY, left - pairs);
        };
    }

    /**
     * Returns by how much more a filtered side matches than a random part of it would. A calendar may span centuries of which a table uses
     * five years, and the days that a query picks are among those.
     */
    private double overlap(Rel.Join join) {
        if (!(join.condition() instanceof Scalar.Operation test
                && test.operator().is("=")
                && nullShares.keySet().containsAll(test.operands()))) {
            return 1;
        }
        Scalar wider = Collections.max(test.operands(), Comparator.comparingDouble(this::distinct));
        double narrow = Math.min(
                distinct(test.operands().getFirst()), distinct(test.operands().getLast()));
        Rel side = join.left().outputs().contains(wider) ? join.left() : join.right();
        return distinct(wider) / Math.clamp(rows(side), narrow, distinct(wider));
    }

    /** Returns the value of a LIMIT, or a guess if it is not a literal. */
    public static double count(@Nullable Scalar bound) {
        if (bound == null) {
            return MAX_ROWS;
        }
        Scalar count = bound instanceof Scalar.Cast cast ? cast.value() : bound;
        return count instanceof Scalar.Constant constant
                        && constant.text() != null
                        && DIGITS.matcher(constant.text()).matches()
                ? Double.parseDouble(constant.text())
                : FUNCTION_ROWS;
    }

    private void remember(List<Assignment> assignments) {
        for (Assignment each : assignments) {
            distinct.put(each.column(), distinct(each.value()));
            if (isIndexed(each.value())) {
                indexed.add(each.column());
            }
        }
    }

    /** Columns that are compared with columns are seldom independent, so each further such equality counts for less. */
    private double conjunction(List<Scalar> terms) {
        double product = 1;
        List<Double> joins = new ArrayList<>();
        for (Scalar term : terms) {
            if (term instanceof Scalar.Operation test
                    && test.operator().is("=")
                    && test.operands().stream().allMatch(Column.class::isInstance)) {
                joins.add(selectivity(term));
            } else {
                product *= selectivity(term);
            }
        }
        joins.sort(null);
        for (int index = 0; index < joins.size(); index++) {
            product *= Math.pow(joins.get(index), Math.pow(0.25, index));
        }
        return product;
    }

    private double equality(List<Scalar> operands) {
        // A value that is looked up for the row itself, such as the newest of its kind, is no random one.
        if (operands.stream()
                .anyMatch(operand -> operand instanceof Subquery subquery && !Trees.isClosed(subquery.query()))) {
            return DEFAULT_SELECTIVITY;
        }
        return 1 / operands.stream().mapToDouble(this::distinct).max().orElse(1);
    }

    private double length(Scalar array) {
        return switch (array) {
            case Scalar.ArrayOf list -> list.elements().size();
            case Scalar.Parameter parameter -> arrayLengths.getOrDefault(parameter.number(), ARRAY_LENGTH);
            default -> ARRAY_LENGTH;
        };
    }

    private double distinct(Scalar value) {
        if (value.type().equals(SqlType.BOOLEAN)) {
            return 2;
        }
        double most = Trees.freeColumns(value).stream()
                .mapToDouble(column -> distinct.getOrDefault(column, DEFAULT_DISTINCT))
                .max()
                .orElse(1);
        if (value instanceof Scalar.Operation remainder && remainder.operator().is("%")) {
            return Math.clamp(count(remainder.operands().getLast()), 1, Math.max(1, most));
        }
        return value instanceof Scalar.Call ? Math.min(most, DEFAULT_DISTINCT) : most;
    }

    /** A column has no more values than any filter on its way up allows, or than rows pass that filter. */
    private double distinctIn(Rel rel, Scalar value) {
        if (!(value instanceof Column column)) {
            return distinct(value);
        }
        double below = rel.inputs().stream()
                .filter(input -> input.outputs().contains(column))
                .mapToDouble(input ->
                        Math.min(distinctIn(input, column), input instanceof Rel.Filter ? rows(input) : MAX_ROWS))
                .min()
                .orElseGet(() -> distinct(column));
        return rel instanceof Rel.Filter filter ? Math.min(below, allowed(filter.condition(), column)) : below;
    }

    /** Returns how many values a condition allows for a column. */
    private double allowed(Scalar condition, Column column) {
        return switch (condition) {
            case Scalar.And and ->
                and.terms().stream().mapToDouble(term -> allowed(term, column)).reduce(MAX_ROWS, Math::min);
            case Scalar.Or or ->
                or.terms().stream().mapToDouble(term -> allowed(term, column)).sum();
            case Scalar.Operation test
            when test.operator().is("=")
                    && test.operands().contains(column)
                    && Trees.freeColumns(test).size() == 1 -> 1;
            case Scalar.ArrayComparison test
            when !test.all() && test.operator().is("=") && test.value().equals(column) ->
                Math.max(1, length(test.array()));
            default -> MAX_ROWS;
        };
    }

    /** Returns the expected number of different values among this many rows. */
    private double groupsAmong(double samples, Rel rel, Collection<? extends Scalar> values) {
        double possible = 1;
        for (Scalar value : values) {
            possible = Math.min(MAX_ROWS, possible * distinctIn(rel, value));
        }
        // The formula is for values that are drawn at random. A column with as many values as rows is far more likely a
        // key.
        if (values.stream().anyMatch(value -> isIndexed(value) && distinctIn(rel, value) == rows(rel))) {
            return samples;
        }
        return Math.max(1, -possible * Math.expm1(-samples / possible));
    }
}
