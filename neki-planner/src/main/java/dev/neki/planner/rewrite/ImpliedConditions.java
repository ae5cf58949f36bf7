package dev.neki.planner.rewrite;

import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.bound.Trees;
import dev.neki.planner.typing.KeyEqualities;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Copies a column's value, or list of values, to the columns that equal it, so that each table's shards are pruned.
 *
 * <pre>
 * a = b AND a = 1    =&gt;    a = b AND a = 1 AND b = 1
 * </pre>
 *
 * Valid if the value is the same for all rows, and the equalities are Postgres's own, between types that hash alike.
 * Nothing is derived for the preserved side of an outer join, whose rows stay whether or not they match.
 */
final class ImpliedConditions {
    private final Workspace workspace;
    private final KeyEqualities equalities;

    /** A column that equals a value, or one of an array's, that is the same for all rows. */
    private record Choice(Column column, Scalar value, boolean isArray) {}

    ImpliedConditions(Workspace workspace) {
        this.workspace = workspace;
        this.equalities = new KeyEqualities(workspace.catalog());
    }

    /** Returns conditions that every row of the subtree has passed. Some may read columns that it no longer has. */
    static List<Scalar> knownAbout(Rel rel) {
        List<Scalar> facts = new ArrayList<>();
        switch (rel) {
            case Rel.Filter filter -> {
                facts.addAll(Scalars.conjuncts(filter.condition()));
                facts.addAll(knownAbout(filter.input()));
            }
            case Rel.Join join -> {
                if (join.kind() != Rel.Join.Kind.FULL && join.kind() != Rel.Join.Kind.RIGHT) {
                    facts.addAll(knownAbout(join.left()));
                }
                if (join.kind() == Rel.Join.Kind.INNER) {
                    facts.addAll(knownAbout(join.right()));
                }
            }
            case Rel.Project project -> facts.addAll(knownAbout(project.input()));
            case Rel.Sort sort -> facts.addAll(knownAbout(sort.input()));
            case Rel.Limit limit -> facts.addAll(knownAbout(limit.input()));
            default -> {}
        }
        return facts;
    }

    /** Returns the new conditions that follow from the conjuncts' equalities, given the conjuncts and the facts. */
    List<Scalar> by(List<Scalar> conjuncts, List<Scalar> facts) {
        List<KeyEqualities.Pair> pairs = equalities.pairs(Scalars.and(conjuncts));
        if (pairs.isEmpty()) {
            return List.of();
        }
        Set<Choice> known = new LinkedHashSet<>();
        for (List<Scalar> source : List.of(conjuncts, facts)) {
            for (Scalar conjunct : source) {
                Choice choice = choice(conjunct);
                if (choice != null) {
                    known.add(choice);
                }
            }
        }
        List<Scalar> derived = new ArrayList<>();
        List<Choice> pending = new ArrayList<>(known);
        while (!pending.isEmpty()) {
            Choice choice = pending.removeLast();
            for (KeyEqualities.Pair pair : pairs) {
                Choice next = new Choice(pair.second(), choice.value(), choice.isArray());
                if (pair.first().equals(choice.column()) && isComparable(pair) && known.add(next)) {
                    pending.add(next);
                    derived.add(
                            next.isArray()
                                    ? workspace.expressions().equalsAny(next.column(), next.value())
                                    : workspace.expressions().operator("=", next.column(), next.value()));
                }
            }
        }
        return derived;
    }

    /** Adds to the filters of a correlated query what the facts about its outer columns imply. */
    Rel inCorrelated(Rel query, List<Scalar> facts) {
        Set<Column> outer = Trees.freeColumns(query);
        List<Scalar> relevant = facts.stream()
                .filter(fact -> choice(fact) != null && Conditions.readsOnly(fact, outer))
                .toList();
        return relevant.isEmpty() ? query : strengthen(query, relevant);
    }

    private Rel strengthen(Rel rel, List<Scalar> facts) {
        Rel mapped = rel.mapInputs(input -> strengthen(input, facts));
        if (!(mapped instanceof Rel.Filter filter)) {
            return mapped;
        }
        List<Scalar> conjuncts = Scalars.conjuncts(filter.condition());
        by(conjuncts, facts).stream()
                .filter(derived -> Conditions.readsOnly(derived, filter.outputs()))
                .forEach(conjuncts::add);
        return Conditions.filter(filter.input(), conjuncts);
    }

    /** Only then is it certain that an equality operator takes the second column and the first one's value. */
    private boolean isComparable(KeyEqualities.Pair pair) {
        return workspace.translator().types().isKnown(pair.first().type())
                && workspace.translator().types().isKnown(pair.second().type());
    }

    private @Nullable Choice choice(Scalar conjunct) {
        List<Scalar> operands = conjunct.children();
        if (conjunct instanceof Scalar.Operation test && equalities.isEquality(test.operator(), operands)) {
            for (List<Scalar> order : List.of(operands, operands.reversed())) {
                Column column = equalities.column(order.getFirst());
                if (column != null
                        && isFixed(order.getLast())
                        && equalities.hashAlike(column.type(), order.getLast().type())) {
                    return new Choice(column, order.getLast(), false);
                }
            }
        }
        if (conjunct instanceof Scalar.ArrayComparison test
                && !test.all()
                && equalities.isEquality(test.operator(), operands)
                && isFixed(test.array())) {
            Column column = equalities.column(test.value());
            if (column != null
                    && equalities.hashAlike(
                            column.type(), equalities.element(test.array().type()))) {
                return new Choice(column, test.array(), true);
            }
        }
        return null;
    }

    private static boolean isFixed(Scalar value) {
        return Trees.freeColumns(value).isEmpty() && !Scalars.hasSubquery(value) && !Scalars.isVolatile(value);
    }
}
