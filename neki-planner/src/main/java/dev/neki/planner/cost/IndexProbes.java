package dev.neki.planner.cost;

import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.bound.SqlType;
import dev.neki.planner.bound.Trees;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.Index;
import dev.neki.planner.route.IndexExpressions;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** Tells whether a shard answers a correlated query for one outer row from indexes, or would read whole tables. */
public record IndexProbes(Catalog catalog, Estimates estimates) {
    /** Reading a table of up to so many rows costs about as much as a request does. */
    private static final double SMALL_TABLE = 1000;

    private static final Set<String> ORDERINGS = Set.of("=", "<", "<=", ">", ">=");

    /** Whether the query has tables that it filters by outer columns, and an index serves each of those filters. */
    public boolean serve(Rel query) {
        List<Rel.Filter> lookups = lookups(query);
        return !lookups.isEmpty() && lookups.stream().allMatch(this::usesIndex);
    }

    /** Whether an index serves at least one such filter. */
    public boolean serveSome(Rel query) {
        return lookups(query).stream().anyMatch(this::usesIndex);
    }

    /** Whether each table of the query is small, or is looked up by an index. */
    public boolean isCheap(Rel query) {
        return serve(query) || Trees.scans(query).stream().allMatch(scan -> estimates.rows(scan) <= SMALL_TABLE);
    }

    /** Returns the most rows that one such filter finds for an outer row. */
    public double rowsFound(Rel query) {
        return lookups(query).stream().mapToDouble(estimates::rows).max().orElse(1);
    }

    /** Whether this is a distance, such as {@code place <-> point}, in whose order an index of a table can give its rows. */
    public boolean isIndexedDistance(Scalar value, Rel rows) {
        return value instanceof Scalar.Operation distance
                && distance.type().equals(SqlType.DOUBLE)
                && Trees.freeColumns(distance).size() == 1
                && Trees.scans(rows).stream()
                        .anyMatch(scan -> indexes(scan)
                                .anyMatch(index -> !isBtree(index)
                                        && distance.operands().stream()
                                                .anyMatch(operand -> isKey(
                                                        operand, index.keys().getFirst(), scan))));
    }

    private static List<Rel.Filter> lookups(Rel query) {
        return Trees.nodes(query).stream()
                .flatMap(node -> node instanceof Rel.Filter filter
                                && filter.input() instanceof Rel.Scan scan
                                && isCorrelated(filter.condition(), scan)
                        ? Stream.of(filter)
                        : Stream.empty())
                .toList();
    }

    private boolean usesIndex(Rel.Filter filter) {
        return usesIndex((Rel.Scan) filter.input(), Scalars.conjuncts(filter.condition()));
    }

    private boolean usesIndex(Rel.Scan scan, List<Scalar> conjuncts) {
        return indexes(scan).anyMatch(index -> usesIndex(scan, conjuncts, index))
                || conjuncts.stream()
                        .anyMatch(conjunct -> conjunct instanceof Scalar.Or or
                                && or.terms().stream().allMatch(term -> usesIndex(scan, Scalars.conjuncts(term))));
    }

    /** The keys before the one that an outer column bounds must each be compared with something too. */
    private boolean usesIndex(Rel.Scan scan, List<Scalar> conjuncts, Index index) {
        for (Index.Key key : index.keys()) {
            List<Scalar> tests = conjuncts.stream()
                    .filter(conjunct -> bounds(conjunct, index, key, scan))
                    .toList();
            if (tests.stream().anyMatch(test -> isCorrelated(test, scan))) {
                return true;
            }
            if (tests.isEmpty()) {
                return false;
            }
        }
        return false;
    }

    /** The catalog does not list the operators of other methods than B-tree, so any operator counts for those. */
    private boolean bounds(Scalar conjunct, Index index, Index.Key key, Rel.Scan scan) {
        List<Scalar> operands = conjunct.children();
        String symbol = switch (conjunct) {
            case Scalar.Operation test
            when operands.size() == 2 -> test.operator().symbol();
            case Scalar.ArrayComparison test when !test.all() -> test.operator().symbol();
            default -> "";
        };
        if (symbol.isEmpty() || (isBtree(index) && !ORDERINGS.contains(symbol))) {
            return false;
        }
        return Stream.of(operands, operands.reversed())
                .limit(conjunct instanceof Scalar.Operation ? 2 : 1)
                .anyMatch(pair -> isKey(pair.getFirst(), key, scan)
                        && Collections.disjoint(Trees.freeColumns(pair.getLast()), scan.outputs()));
    }

    private boolean isKey(Scalar operand, Index.Key key, Rel.Scan scan) {
        if (key.expressionSql() != null) {
            return !(operand instanceof Column)
                    && new IndexExpressions(catalog, scan)
                            .bind(key.expressionSql())
                            .filter(IndexExpressions.plain(operand)::equals)
                            .isPresent();
        }
        Scalar value = operand instanceof Scalar.Cast cast && cast.method() == Scalar.Cast.Method.RELABEL
                ? cast.value()
                : operand;
        return value instanceof Column column
                && column.name().equals(key.column())
                && scan.outputs().contains(column);
    }

    private static boolean isCorrelated(Scalar condition, Rel.Scan scan) {
        return !scan.outputs().containsAll(Trees.freeColumns(condition));
    }

    private static boolean isBtree(Index index) {
        return index.method().equals("btree");
    }

    private Stream<Index> indexes(Rel.Scan scan) {
        return catalog.relation(scan.table().oid()).indexes().stream().filter(Index::valid);
    }
}
