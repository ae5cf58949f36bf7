package dev.neki.planner.rewrite;

import static dev.neki.planner.rewrite.Conditions.filter;
import static dev.neki.planner.rewrite.Conditions.reads;
import static dev.neki.planner.rewrite.Conditions.take;

import dev.neki.planner.bound.Assignment;
import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.bound.Trees;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.route.Locality;
import dev.neki.planner.translate.RouterTypes;
import dev.neki.planner.typing.Leakproof;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * Moves each condition as near to its tables as it can go, and turns RIGHT joins into LEFT ones.
 *
 * <pre>
 * Filter(a.x = 1 AND b.y > 2)          Join(a.x = b.x)
 *   Join(a.x = b.x)              =>      Filter(a.x = 1), a
 *     a, b                               Filter(b.x = 1 AND b.y > 2), b
 * </pre>
 *
 * A condition never passes a LIMIT, enters the nullable side of an outer join from above, or moves if it is volatile,
 * apart from the {@link VolatileConditions} on one table.
 * One with a subquery stays above an inner join, since it might keep that join's tables from sharing a route.
 */
public final class PushFilters {
    private final Catalog catalog;
    private final RouterTypes types;
    private final ImpliedConditions implied;

    /** Tells the inner joins whose conditions are not to be copied from one side to the other. */
    private final Predicate<Rel.Join> impliesNothing;

    public PushFilters(Workspace workspace) {
        this(workspace, join -> false);
    }

    private PushFilters(Workspace workspace, Predicate<Rel.Join> impliesNothing) {
        this.impliesNothing = impliesNothing;
        this.catalog = workspace.catalog();
        this.types = new RouterTypes(catalog);
        this.implied = new ImpliedConditions(workspace);
    }

    /**
     * Returns a distributed subtree with a test for a batch of keys. Of two tables that a shard joins, only one gets the test: the other's index
     * may be searched for each row, and Postgres would sort the whole batch each time.
     */
    public static Rel lookup(Workspace workspace, Rel rows, Scalar test) {
        Predicate<Rel.Join> isColocated = join -> Stream.of(join, join.left(), join.right())
                .map(workspace.localities()::of)
                .allMatch(Locality::isScattered);
        return new PushFilters(workspace, isColocated).apply(new Rel.Filter(rows, test));
    }

    public Rel apply(Rel rel) {
        return push(rel, List.of());
    }

    private Rel push(Rel rel, List<Scalar> incoming) {
        List<Scalar> rest = new ArrayList<>(new LinkedHashSet<>(incoming));
        Rel pushed = switch (rel) {
            case Rel.Filter filter -> {
                List<Scalar> own = Conditions.factored(inSubqueries(filter.condition(), filter, incoming));
                if (own.stream().anyMatch(PushFilters::isFalse)) {
                    // Postgres folds such a condition, and so runs none of its subqueries.
                    own.removeIf(Scalars::hasSubquery);
                }
                List<Scalar> pinned = take(own, Scalars::isVolatile);
                own.addAll(incoming);
                Rel rows = push(filter.input(), own);
                rest = new ArrayList<>();
                for (Scalar conjunct : pinned) {
                    if (VolatileConditions.belongsBelow(rows, conjunct)) {
                        rows = VolatileConditions.onItsTable(rows, conjunct);
                    } else {
                        rest.add(conjunct);
                    }
                }
                yield rows;
            }
            case Rel.Join join -> join(join, rest);
            case Rel.Project project -> through(project, rest, values(project.assignments()));
            case Rel.Aggregate aggregate
            when aggregate.groupingSets().isEmpty() && !aggregate.keys().isEmpty() ->
                through(aggregate, rest, values(aggregate.keys()));
            case Rel.Window window -> through(window, rest, unchanged(partitionColumns(window)));
            case Rel.Distinct distinct -> through(distinct, rest, unchanged(distinct.keys()));
            case Rel.ViewScan view -> view.withDefinition(apply(view.definition()));
            case Rel.Limit limit
            when limit.isBarrier() -> Rel.Limit.barrier(push(limit.input(), take(rest, new Leakproof(catalog)::test)));
            case Rel.Sort sort -> through(sort, rest, unchanged(sort.outputs()));
            case Rel.Lock lock -> through(lock, rest, unchanged(lock.outputs()));
            case Rel.SetOperation operation when operation.isUnionAll() -> union(operation, rest);
            case Rel.With with ->
                new Rel.With(
                        with.ctes().stream()
                                .map(cte -> cte.withQuery(apply(cte.query())))
                                .toList(),
                        push(with.body(), take(rest, conjunct -> true)));
            default -> rel.remap(this::apply, scalar -> Conditions.mapSubqueries(scalar, this::apply));
        };
        Rel result = filter(pushed, rest);
        return isSameFilter(rel, result) ? rel : result;
    }

    private static boolean isFalse(Scalar conjunct) {
        return conjunct instanceof Scalar.Constant constant && "false".equals(constant.text());
    }

    /** A subtree that stays as it is stays the same object, so that its locality and its estimates need not be found again. */
    @SuppressWarnings("ReferenceEquality") // Comparing whole subtrees would cost more than it saves.
    private static boolean isSameFilter(Rel before, Rel after) {
        return before instanceof Rel.Filter old
                && after instanceof Rel.Filter made
                && old.input() == made.input()
                && old.condition().equals(made.condition());
    }

    /** Pushes down the filters of subqueries, along with what is known about the outer columns that they read. */
    private Scalar inSubqueries(Scalar scalar, Rel owner, List<Scalar> above) {
        if (!Scalars.hasSubquery(scalar)) {
            return scalar;
        }
        List<Scalar> facts = new ArrayList<>(above);
        if (owner instanceof Rel.Filter filter) {
            facts.addAll(Scalars.conjuncts(filter.condition()));
        }
        owner.inputs().forEach(input -> facts.addAll(ImpliedConditions.knownAbout(input)));
        return Conditions.mapSubqueries(scalar, query -> apply(implied.inCorrelated(query, facts)));
    }

    /** Moves below a node the conjuncts that read only outputs whose values are given. */
    private Rel through(Rel rel, List<Scalar> conjuncts, Map<Column, Scalar> values) {
        Set<Column> opaque = new HashSet<>(rel.outputs());
        opaque.removeAll(values.keySet());
        List<Scalar> passing = take(conjuncts, conjunct -> !reads(conjunct, opaque));
        for (Scalar conjunct : conjuncts) {
            if (conjunct instanceof Scalar.Or or && rel instanceof Rel.Aggregate) {
                // A condition that tells 1.0 from 1.00 would keep only a part of their group.
                List<Column> keys = values.keySet().stream()
                        .filter(key -> types.isIdenticalIfEqual(key.type()))
                        .toList();
                passing.addAll(Scalars.conjuncts(Conditions.restriction(or, keys)));
            }
        }
        List<Scalar> below = passing.stream()
                .map(conjunct -> Trees.substitute(conjunct, values))
                .toList();
        return rel.map(input -> push(input, below), scalar -> inSubqueries(scalar, rel, below));
    }

    private static Map<Column, Scalar> values(List<Assignment> assignments) {
        Map<Column, Scalar> values = new HashMap<>();
        for (Assignment assignment : assignments) {
            Scalar value = assignment.value();
            if (!Scalars.isVolatile(value)
                    && !Scalars.hasSubquery(value)
                    && !Scalars.returnsSet(value)
                    && !Scalars.hasExplicitCollation(value)) {
                values.put(assignment.column(), value);
            }
        }
        return values;
    }

    private static Map<Column, Scalar> unchanged(Collection<? extends Scalar> keys) {
        Map<Column, Scalar> values = new HashMap<>();
        for (Scalar key : keys) {
            if (key instanceof Column column) {
                values.put(column, column);
            }
        }
        return values;
    }

    private static Set<Scalar> partitionColumns(Rel.Window window) {
        Set<Scalar> shared = new HashSet<>(window.input().outputs());
        for (Assignment call : window.calls()) {
            shared.retainAll(((Scalar.WindowCall) call.value()).window().partition());
        }
        return shared;
    }

    private Rel union(Rel.SetOperation union, List<Scalar> conjuncts) {
        Set<Column> recollated = new HashSet<>();
        for (Rel.SetOperation.Branch branch : union.branches()) {
            for (int index = 0; index < union.outputs().size(); index++) {
                Column output = union.outputs().get(index);
                if (output.type().collation()
                        != branch.columns().get(index).type().collation()) {
                    recollated.add(output);
                }
            }
        }
        List<Scalar> below = take(conjuncts, each -> !Scalars.hasSubquery(each) && !reads(each, recollated));
        List<Rel> inputs = new ArrayList<>();
        for (Rel.SetOperation.Branch branch : union.branches()) {
            Map<Column, Scalar> values = new HashMap<>();
            for (int index = 0; index < union.outputs().size(); index++) {
                values.put(union.outputs().get(index), branch.columns().get(index));
            }
            inputs.add(push(
                    branch.input(),
                    below.stream().map(each -> Trees.substitute(each, values)).toList()));
        }
        return union.withInputs(inputs);
    }

    private Rel join(Rel.Join written, List<Scalar> above) {
        Rel.Join join = strengthened(written, above);
        Set<Column> leftColumns = new HashSet<>(join.left().outputs());
        Set<Column> rightColumns = new HashSet<>(join.right().outputs());
        List<Scalar> on = Conditions.factored(inSubqueries(join.condition(), join, List.of()));
        List<Scalar> left = new ArrayList<>();
        List<Scalar> right = new ArrayList<>();
        switch (join.kind()) {
            case INNER -> {
                on.addAll(take(above, conjunct -> !Scalars.hasSubquery(conjunct)));
                above.addAll(take(on, conjunct -> Scalars.hasSubquery(conjunct) && !Scalars.isVolatile(conjunct)));
                if (!impliesNothing.test(join)) {
                    on.addAll(implied.by(on, known(join.left(), join.right())));
                }
                left.addAll(take(on, conjunct -> isMovable(conjunct, rightColumns)));
                right.addAll(take(on, conjunct -> isMovable(conjunct, leftColumns)));
                for (Scalar conjunct : on) {
                    if (conjunct instanceof Scalar.Or or) {
                        left.addAll(Scalars.conjuncts(Conditions.restriction(or, leftColumns)));
                        right.addAll(Scalars.conjuncts(Conditions.restriction(or, rightColumns)));
                    }
                }
            }
            case LEFT, SEMI, ANTI -> {
                left.addAll(take(above, conjunct -> isMovable(conjunct, rightColumns)));
                List<Scalar> facts = new ArrayList<>(left);
                facts.addAll(known(join.left()));
                implied.by(on, facts).stream()
                        .filter(conjunct -> !reads(conjunct, leftColumns))
                        .forEach(right::add);
                right.addAll(take(on, conjunct -> isMovable(conjunct, leftColumns)));
            }
            case FULL, RIGHT -> {}
        }
        List<Scalar> facts = new ArrayList<>(left);
        facts.addAll(known(join.left()));
        Rel inner = join.isLateral() ? implied.inCorrelated(join.right(), facts) : join.right();
        Scalar condition = Scalars.and(on);
        return join.withInputs(List.of(push(join.left(), left), push(inner, right)))
                .mapScalars(old -> old.equals(condition) ? old : condition);
    }

    private static List<Scalar> known(Rel... inputs) {
        List<Scalar> facts = new ArrayList<>();
        for (Rel input : inputs) {
            facts.addAll(ImpliedConditions.knownAbout(input));
        }
        return facts;
    }

    private static boolean isMovable(Scalar conjunct, Set<Column> otherSide) {
        return !reads(conjunct, otherSide) && !Scalars.isVolatile(conjunct);
    }

    /** An outer join need not pad rows that a condition above it rejects. */
    private static Rel.Join strengthened(Rel.Join join, List<Scalar> above) {
        Scalar condition = Scalars.and(above);
        boolean keepsLeft = (join.kind() == Rel.Join.Kind.LEFT || join.kind() == Rel.Join.Kind.FULL)
                && !Conditions.rejectsNulls(condition, join.right().outputs());
        boolean keepsRight = (join.kind() == Rel.Join.Kind.RIGHT || join.kind() == Rel.Join.Kind.FULL)
                && !Conditions.rejectsNulls(condition, join.left().outputs());
        if (join.kind() == Rel.Join.Kind.SEMI
                || join.kind() == Rel.Join.Kind.ANTI
                || join.kind() == Rel.Join.Kind.INNER
                || (keepsLeft && keepsRight)) {
            return join;
        }
        return keepsRight
                ? new Rel.Join(Rel.Join.Kind.LEFT, join.right(), join.left(), join.condition())
                : new Rel.Join(
                        keepsLeft ? Rel.Join.Kind.LEFT : Rel.Join.Kind.INNER,
                        join.left(),
                        join.right(),
                        join.condition());
    }
}
