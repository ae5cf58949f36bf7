package dev.neki.planner.rewrite;

import dev.neki.planner.bound.Assignment;
import dev.neki.planner.bound.Cte;
import dev.neki.planner.bound.Lists;
import dev.neki.planner.bound.Modification;
import dev.neki.planner.bound.Modification.Merge;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.bound.Subquery;
import dev.neki.planner.bound.Trees;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Finds the condition under which Postgres reads a common table. Null stands for one that cannot be tested before the statement runs.
 *
 * @param others the other tables of its WITH clause
 * @param earlier how many of those come before it, and so may be read by the condition
 */
record CommonTableDemand(Workspace workspace, List<Cte> others, int earlier, Rel body) {
    static boolean writes(Cte cte) {
        return Trees.nodes(cte.query()).stream().anyMatch(Modification.class::isInstance);
    }

    static boolean scans(Rel rel, Cte cte) {
        return Trees.nodes(rel).stream().anyMatch(node -> node instanceof Rel.CteScan scan && scan.cte() == cte.id());
    }

    @Nullable
    Scalar of(Cte cte) {
        List<@Nullable Scalar> readers = new ArrayList<>();
        readers.add(in(body, cte));
        for (Cte other : others) {
            if (other.id() != cte.id() && scans(other.query(), cte)) {
                Scalar inside = in(other.query(), cte);
                readers.add(writes(other) ? inside : both(of(other), inside));
            }
        }
        return any(readers);
    }

    /** Returns when a query that has been started reads the table. */
    private @Nullable Scalar in(Rel rel, Cte cte) {
        if (!scans(rel, cte)) {
            return Scalar.FALSE;
        }
        List<@Nullable Scalar> found = new ArrayList<>();
        switch (rel) {
            case Rel.CteScan scan -> found.add(Scalar.TRUE);
            case Rel.Join join
            when join.isLateral() -> {
                found.add(in(join.left(), cte));
                found.add(forSomeRow(join.left(), List.of(), in(join.right(), cte)));
                found.add(inCondition(join.condition(), join, cte));
            }
            case Modification write -> {
                write.inputs().forEach(input -> found.add(in(input, cte)));
                found.add(inWrite(write, cte));
            }
            default -> {
                Scalar reads = GateEmptyResults.readsInput(rel, workspace);
                rel.inputs().forEach(input -> found.add(both(reads, in(input, cte))));
                Rel rows =
                        rel.inputs().stream().reduce(CommonTableDemand::pairs).orElse(Rel.Values.ONE_ROW);
                boolean perRow = rel instanceof Rel.Project || rel instanceof Rel.Aggregate;
                rel.scalars()
                        .forEach(scalar -> found.add(
                                perRow
                                        ? inValue(scalar, rows, List.of(), cte)
                                        : both(reads, inCondition(scalar, rows, cte))));
            }
        }
        return any(found);
    }

    private @Nullable Scalar inWrite(Modification write, Cte cte) {
        List<@Nullable Scalar> found = new ArrayList<>();
        Rel written = null;
        switch (write) {
            case Modification.Insert insert -> {
                written = insert.source();
                Modification.OnConflict clause = insert.onConflict();
                if (clause != null
                        && Stream.concat(
                                        Stream.of(clause.condition()),
                                        clause.writes().stream().map(Modification.Write::value))
                                .anyMatch(value -> scans(value, cte))) {
                    found.add(null);
                }
            }
            case Modification.Update update -> {
                Rel rows = pairs(update.target(), update.from());
                written = new Rel.Filter(rows, update.condition());
                found.add(inCondition(update.condition(), rows, cte));
                for (Modification.Write each : update.writes()) {
                    found.add(inValue(each.value(), written, List.of(), cte));
                }
            }
            case Modification.Delete delete -> {
                Rel rows = pairs(delete.target(), delete.using());
                written = new Rel.Filter(rows, delete.condition());
                found.add(inCondition(delete.condition(), rows, cte));
            }
            case Merge merge -> {
                found.add(inCondition(merge.condition(), pairs(merge.target(), merge.source()), cte));
                Arrays.stream(Merge.Match.values()).forEach(match -> found.add(inClauses(merge, match, cte)));
            }
        }
        // The guards of RETURNING test the rows as they are after the write.
        for (Assignment each : write.returning().values()) {
            found.add(forSomeRow(written, List.of(), inValue(each.value(), null, List.of(), cte)));
        }
        if (write.scalars().stream().anyMatch(value -> scans(value, cte)) && Scalar.FALSE.equals(any(found))) {
            // It is in a subscript of a column, or in a view's check.
            return Scalar.TRUE;
        }
        return any(found);
    }

    private @Nullable Scalar inClauses(Merge merge, Merge.Match match, Cte cte) {
        Rel rows = switch (match) {
            case MATCHED -> new Rel.Filter(pairs(merge.target(), merge.source()), merge.condition());
            case NOT_MATCHED_BY_TARGET -> unmatched(merge.source(), merge.target(), merge.condition());
            case NOT_MATCHED_BY_SOURCE -> unmatched(merge.target(), merge.source(), merge.condition());
        };
        List<@Nullable Scalar> found = new ArrayList<>();
        List<Scalar> guards = new ArrayList<>();
        for (Merge.When when : merge.actions()) {
            if (when.match() == match) {
                found.add(inValue(when.condition(), rows, List.copyOf(guards), cte));
                List<Scalar> chosen = Lists.concat(guards, Scalars.conjuncts(when.condition()));
                when.writes().forEach(each -> found.add(inValue(each.value(), rows, chosen, cte)));
                guards.add(new Scalar.Is(when.condition(), Scalar.Is.Test.NOT_TRUE));
            }
        }
        return any(found);
    }

    /** Postgres may run the subquery of any term of a condition before it has seen a row. */
    private @Nullable Scalar inCondition(Scalar condition, Rel rows, Cte cte) {
        List<@Nullable Scalar> found = new ArrayList<>();
        for (Scalar term : Scalars.conjuncts(condition)) {
            Scalar unguarded = inValue(term, null, List.of(), cte);
            found.add(
                    unguarded != null && !Conditions.reads(unguarded, rows.outputs())
                            ? unguarded
                            : inValue(term, rows, List.of(), cte));
        }
        return any(found);
    }

    /** Takes the rows for which the value is computed, if they are known, and the guards under which it is. */
    private @Nullable Scalar inValue(Scalar value, @Nullable Rel rows, List<Scalar> guards, Cte cte) {
        // A guard that has read the table has settled the question.
        if (!scans(value, cte)
                || guards.stream().anyMatch(guard -> Scalar.TRUE.equals(inValue(guard, null, List.of(), cte)))) {
            return Scalar.FALSE;
        }
        List<@Nullable Scalar> found = new ArrayList<>();
        Guards.map(value, guards, (child, reached) -> {
            found.add(inValue(child, rows, List.copyOf(reached), cte));
            return child;
        });
        if (value instanceof Subquery subquery) {
            found.add(forSomeRow(rows, guards, in(subquery.query(), cte)));
        }
        return any(found);
    }

    private @Nullable Scalar forSomeRow(@Nullable Rel rows, List<Scalar> guards, @Nullable Scalar inner) {
        if (inner == null || inner.equals(Scalar.FALSE)) {
            return inner;
        }
        Scalar test = Guards.inOrder(inner.equals(Scalar.TRUE) ? guards : Lists.concat(guards, List.of(inner)));
        if (Rel.Values.ONE_ROW.equals(rows) && test.equals(Scalar.TRUE)) {
            return test;
        }
        Rel passing = rows == null ? null : Conditions.filter(GateEffects.unlocked(rows), Scalars.conjuncts(test));
        if (passing != null && canReadAhead(passing)) {
            return new Subquery.Exists(passing);
        }
        return !guards.isEmpty() ? null : Trees.freeColumns(inner).isEmpty() ? inner : null;
    }

    private boolean canReadAhead(Rel rows) {
        return GateEffects.givesSameRows(rows)
                && Trees.nodes(rows).stream()
                        .allMatch(node -> !(node instanceof Rel.CteScan scan)
                                || others.subList(0, earlier).stream().anyMatch(other -> other.id() == scan.cte()));
    }

    private static boolean scans(Scalar value, Cte cte) {
        return Scalars.any(value, node -> node instanceof Subquery subquery && scans(subquery.query(), cte));
    }

    private static Rel pairs(Rel left, @Nullable Rel right) {
        return right == null ? left : new Rel.Join(Rel.Join.Kind.INNER, left, right, Scalar.TRUE);
    }

    private static Rel unmatched(Rel rows, Rel others, Scalar condition) {
        return new Rel.Filter(rows, new Scalar.Not(new Subquery.Exists(new Rel.Filter(others, condition))));
    }

    private static @Nullable Scalar both(@Nullable Scalar first, @Nullable Scalar second) {
        if (Scalar.FALSE.equals(first) || Scalar.FALSE.equals(second)) {
            return Scalar.FALSE;
        }
        return first == null || second == null
                ? null
                : Scalars.and(Lists.concat(Scalars.conjuncts(first), Scalars.conjuncts(second)));
    }

    private static @Nullable Scalar any(List<@Nullable Scalar> conditions) {
        if (conditions.contains(Scalar.TRUE)) {
            return Scalar.TRUE;
        }
        return conditions.contains(null)
                ? null
                : Scalars.or(conditions.stream()
                        .filter(Objects::nonNull)
                        .filter(each -> !each.equals(Scalar.FALSE))
                        .distinct()
                        .toList());
    }
}
