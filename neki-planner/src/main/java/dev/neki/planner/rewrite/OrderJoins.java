package dev.neki.planner.rewrite;

import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.bound.Trees;
import dev.neki.planner.catalog.Volatility;
import dev.neki.planner.route.Locality;
import dev.neki.planner.route.ShardOids;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;

/**
 * Reorders a tree of inner joins and the filters over it. First it joins whatever can share a route, co-located tables
 * before reference tables. Then it joins the rest in the router, each time the pair with the fewest rows in its result.
 *
 * <pre>
 * Join(Join(orders, customers), items)    =&gt;    Join(Route(orders JOIN items), customers)
 * </pre>
 *
 * A part of one row that the router could not hash by goes along with the other side's route. Outer and lateral joins keep their place, and so does a volatile condition.
 */
final class OrderJoins {
    /** Past this many inputs, only neighbours are paired, which keeps planning quadratic. */
    private static final int MAX_REORDERED = 16;

    private final Workspace workspace;
    private final UnaryOperator<Rel> distribute;
    private final DetachSubqueries subqueries;
    private final List<Rel> parts = new ArrayList<>();
    private final List<Scalar> conjuncts = new ArrayList<>();

    /** The joins that have been weighed, by their left and right parts, so that what is known about each is found once. */
    private final IdentityHashMap<Rel, IdentityHashMap<Rel, Pairing>> weighed = new IdentityHashMap<>();

    /** A join of two parts, on all the conjuncts that read no other. It is connected if one of those reads both. */
    private record Pairing(Rel.Join join, List<Scalar> conjuncts, boolean connected) {}

    /** A pairing, and the places of its parts. */
    private record Candidate(int first, int second, Pairing pairing) {
        Rel.Join join() {
            return pairing.join();
        }
    }

    OrderJoins(Workspace workspace, UnaryOperator<Rel> distribute) {
        this.workspace = workspace;
        this.distribute = distribute;
        this.subqueries = new DetachSubqueries(workspace, distribute);
    }

    /** Whether the node is a filter, or a join whose sides may be swapped. */
    static boolean accepts(Rel rel) {
        return rel instanceof Rel.Filter
                || (rel instanceof Rel.Join join && join.kind() == Rel.Join.Kind.INNER && !join.isLateral());
    }

    /** Orders one tree that reads no outer column. */
    Rel apply(Rel root) {
        flatten(root, true);
        List<Scalar> last = Conditions.take(conjuncts, Scalars::isVolatile);
        List<Scalar> nested = Conditions.take(conjuncts, Scalars::hasSubquery);
        if (parts.size() == 1) {
            parts.set(0, Conditions.filter(parts.getFirst(), Conditions.take(conjuncts, conjunct -> true)));
        }
        joinWithinRoutes();
        for (int index = 0; index < parts.size() && !nested.isEmpty(); index++) {
            List<Column> columns = parts.get(index).outputs();
            parts.set(
                    index,
                    filter(parts.get(index), Conditions.take(nested, each -> Conditions.readsOnly(each, columns))));
        }
        while (parts.size() > 1) {
            Candidate next = best(OrderJoins::isConnected)
                    .or(() -> best(candidate -> true))
                    .orElseThrow();
            join(next);
            parts.set(next.first(), new BatchCorrelated(workspace, distribute).unlessHashable(next.join()));
        }
        Rel joined = filter(parts.getFirst(), nested);
        return subqueries.apply(Conditions.filter(joined, last));
    }

    /**
     * Orders a tree without volatile conditions so that each join adds one part to all that has been joined, and distributes
     * nothing.
     *
     * @param drives says which parts may come first. The smallest of them does
     * @return that part, and then the joins and filters above it, from the lowest; nothing if that takes a cross join
     */
    static Optional<List<Rel>> leftDeep(Workspace workspace, Rel root, Predicate<Rel> drives) {
        return new OrderJoins(workspace, UnaryOperator.identity()).leftDeep(root, drives);
    }

    private Optional<List<Rel>> leftDeep(Rel root, Predicate<Rel> drives) {
        flatten(root, true);
        List<Scalar> nested = Conditions.take(conjuncts, Scalars::hasSubquery);
        joinWithinRoutes();
        parts.replaceAll(part -> filterWithinRoute(part, nested));
        Rel driver = parts.stream()
                .filter(drives)
                .min(Comparator.comparingDouble(workspace.estimates()::rows))
                .orElse(null);
        if (driver == null) {
            return Optional.empty();
        }
        parts.addFirst(parts.remove(parts.indexOf(driver)));
        List<Rel> spine = new ArrayList<>(parts.subList(0, 1));
        while (parts.size() > 1) {
            Optional<Candidate> next = best(candidate -> candidate.first() == 0 && isConnected(candidate));
            if (next.isEmpty()) {
                return Optional.empty();
            }
            join(next.get());
            spine.add(parts.getFirst());
        }
        nested.addAll(conjuncts);
        if (!nested.isEmpty()) {
            spine.add(Conditions.filter(parts.getFirst(), nested));
        }
        return Optional.of(spine);
    }

    private void joinWithinRoutes() {
        joinWhile(candidate -> isConnected(candidate) && isRoutable(candidate) && isSharded(candidate));
        Predicate<Candidate> sharesRoute =
                candidate -> isRoutable(candidate) && (isConnected(candidate) || isTiny(candidate));
        joinWhile(sharesRoute);
        for (int index = 0; index < parts.size(); index++) {
            if (isWorthSending(parts.get(index))) {
                workspace.sideQueries().runBatches();
                parts.set(
                        index,
                        workspace
                                .sideQueries()
                                .ship(parts.get(index), parts.get(index).outputs()));
                joinWhile(sharesRoute);
            }
        }
    }

    /** The row that a page of results starts after is such a part. Once the shards have it, they can apply the order and the limit too. */
    private boolean isWorthSending(Rel part) {
        if (!workspace.sideQueries().isPlainRead()
                || !workspace.localities().isRoutable(part)
                || !NarrowCorrelated.isDetermined(part)
                || !new Uniqueness(workspace.catalog()).hasOneRowAtMost(part)
                || Trees.volatility(part) == Volatility.VOLATILE
                || !BatchCorrelated.canTravel(part, workspace)
                || part.outputs().stream().anyMatch(ShardOids::isTableOid)) {
            return false;
        }
        return parts.stream()
                .filter(other ->
                        !other.equals(part) && workspace.localities().of(other).isScattered())
                .map(other -> pair(part, other))
                .anyMatch(pairing ->
                        pairing.connected() && !BatchCorrelated.hasHashableEquality(pairing.join(), workspace));
    }

    /** A volatile condition stays on the rows that it was written for. */
    private void flatten(Rel rel, boolean isRoot) {
        boolean movable = isRoot || rel.scalars().stream().noneMatch(Scalars::isVolatile);
        if (accepts(rel) && movable && (isRoot || holdsJoin(rel))) {
            rel.inputs().forEach(input -> flatten(input, false));
            rel.scalars().forEach(condition -> conjuncts.addAll(Scalars.conjuncts(condition)));
        } else {
            parts.add(distribute.apply(rel));
        }
    }

    private static boolean holdsJoin(Rel rel) {
        return rel instanceof Rel.Filter filter ? holdsJoin(filter.input()) : rel instanceof Rel.Join && accepts(rel);
    }

    /** Applies conjuncts with subqueries, first those that keep the input in one route. */
    private Rel filter(Rel input, List<Scalar> nested) {
        List<Scalar> rest = new ArrayList<>(nested);
        Rel result = filterWithinRoute(input, rest);
        rest.sort(Comparator.comparing(
                each -> new Decorrelate(workspace).filter(input, each).isPresent()));
        for (Scalar conjunct : rest) {
            result = subqueries.filter(result, conjunct);
        }
        return result;
    }

    /** Takes from the conjuncts those that the input's route can test. */
    private Rel filterWithinRoute(Rel input, List<Scalar> nested) {
        return Conditions.filter(
                input,
                Conditions.take(
                        nested,
                        each -> Conditions.readsOnly(each, input.outputs())
                                && workspace.localities().isRoutable(new Rel.Filter(input, each))));
    }

    private void joinWhile(Predicate<Candidate> test) {
        for (Optional<Candidate> next = best(test); next.isPresent(); next = best(test)) {
            join(next.get());
        }
    }

    private void join(Candidate candidate) {
        conjuncts.removeAll(candidate.pairing().conjuncts());
        // A conjunct that reads one part or none may have been offered to other pairings too.
        weighed.values()
                .forEach(others -> others.values().removeIf(other -> !conjuncts.containsAll(other.conjuncts())));
        parts.set(candidate.first(), candidate.join());
        parts.remove(candidate.second());
    }

    private Optional<Candidate> best(Predicate<Candidate> test) {
        List<Candidate> candidates = new ArrayList<>();
        int span = parts.size() > MAX_REORDERED ? 1 : parts.size();
        for (int first = 0; first < parts.size(); first++) {
            for (int second = first + 1; second < parts.size() && second <= first + span; second++) {
                Rel left = parts.get(first);
                Pairing pairing = weighed.computeIfAbsent(left, part -> new IdentityHashMap<>())
                        .computeIfAbsent(parts.get(second), right -> pair(left, right));
                candidates.add(new Candidate(first, second, pairing));
            }
        }
        return candidates.stream()
                .filter(test)
                .min(Comparator.comparingDouble(
                        candidate -> workspace.estimates().rows(candidate.join())));
    }

    private Pairing pair(Rel left, Rel right) {
        List<Column> leftColumns = left.outputs();
        List<Column> rightColumns = right.outputs();
        List<Scalar> on = new ArrayList<>();
        boolean connected = false;
        for (Scalar conjunct : conjuncts) {
            Set<Column> read = Trees.freeColumns(conjunct);
            if (read.stream().allMatch(column -> leftColumns.contains(column) || rightColumns.contains(column))) {
                on.add(conjunct);
                connected |= !Collections.disjoint(read, leftColumns) && !Collections.disjoint(read, rightColumns);
            }
        }
        return new Pairing(new Rel.Join(Rel.Join.Kind.INNER, left, right, Scalars.and(on)), on, connected);
    }

    private static boolean isConnected(Candidate candidate) {
        return candidate.pairing().connected();
    }

    private boolean isRoutable(Candidate candidate) {
        return workspace.localities().isRoutable(candidate.join());
    }

    private boolean isSharded(Candidate candidate) {
        return candidate.join().inputs().stream()
                .map(workspace.localities()::of)
                .allMatch(Locality::isScattered);
    }

    private boolean isTiny(Candidate candidate) {
        return candidate.join().inputs().stream()
                .anyMatch(side -> workspace.estimates().rows(side) < 2);
    }
}
