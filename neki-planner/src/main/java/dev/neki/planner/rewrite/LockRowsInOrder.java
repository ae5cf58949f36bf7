package dev.neki.planner.rewrite;

import dev.neki.eval.expression.Expr;
import dev.neki.eval.type.Types;
import dev.neki.eval.type.ValueType;
import dev.neki.planner.bound.Assignment;
import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Lists;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.RouterRel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.bound.SqlType;
import dev.neki.planner.bound.Trees;
import dev.neki.planner.catalog.Index;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.catalog.Volatility;
import dev.neki.planner.plan.Operator;
import dev.neki.planner.plan.RefusalException;
import dev.neki.planner.plan.Step;
import dev.neki.planner.typing.KeyEqualities;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/**
 * Locks only the rows that a LIMIT takes, where each shard would otherwise lock as many of its own.
 *
 * <pre>
 * Limit(n)                 Limit(n)
 *   Lock(jobs)       =&gt;      LockRows(until n are locked)
 *     Sort(query)              candidates: Limit($1), Sort(query's jobs.id)
 *                              each batch: Lock(jobs), Sort(query WHERE jobs.id = ANY ($2))
 * </pre>
 *
 * Valid if the primary key of a locked table identifies the query's rows, and the order is the same each time. Volatile
 * conditions, such as {@code pg_try_advisory_xact_lock(id)}, are tested only for the rows of a batch.
 *
 * <p>Beneath policies that the router applies, rows are locked in this way even without a LIMIT. The candidates have passed the
 * policies, so no hidden row is locked, and each batch tests the rows' latest versions again.
 *
 * @param planning plans a query by itself, for these outputs
 */
public record LockRowsInOrder(Workspace workspace, BiFunction<Rel, List<Column>, Operator> planning) {
    /** Rewrites each such limit in a query whose filters are pushed down and whose columns are not yet pruned. */
    public Rel apply(Rel rel) {
        if (workspace.localities().isRoutable(rel)
                && Trees.nodes(rel).stream()
                        .noneMatch(node -> node instanceof Rel.Lock lock
                                && !beneathPolicies(lock).isEmpty())) {
            return rel;
        }
        if (rel instanceof Rel.Limit limit
                && belowProjections(limit.input()) instanceof Rel.Lock lock
                && accepts(limit, lock)) {
            Optional<Rel> locked = lockRows(limit, lock);
            if (locked.isPresent()) {
                return replacingLock(limit, locked.get());
            }
        }
        if (rel instanceof Rel.Lock lock && !beneathPolicies(lock).isEmpty()) {
            return lockRows(new Rel.Limit(lock, null, null, List.of()), lock)
                    .orElseThrow(() -> cannotPickRows(beneathPolicies(lock).getFirst()));
        }
        return rel.remap(this::apply, scalar -> Conditions.mapSubqueries(scalar, this::apply));
    }

    /** Returns the refusal for a table whose rows the router cannot pick before it locks them. */
    public static RefusalException cannotPickRows(Rel.Scan scan) {
        return new RefusalException(
                "the rows of \"" + scan.table().name()
                        + "\" cannot be locked in this query, since the router applies its policies",
                "Lock one such table at a time, in a query that is not correlated and gives each row once. It needs a primary key of numbers, text or UUIDs.");
    }

    private static List<Rel.Scan> beneathPolicies(Rel.Lock lock) {
        return Trees.lockedScans(lock).stream()
                .filter(scan -> scan.table().reader() != null)
                .toList();
    }

    private Optional<Rel> lockRows(Rel.Limit limit, Rel.Lock lock) {
        List<Rel.Scan> hidden = beneathPolicies(lock);
        if (hidden.size() > 1 || !Trees.isClosed(lock)) {
            return Optional.empty();
        }
        for (Rel.Scan scan : hidden.isEmpty() ? Trees.lockedScans(lock) : hidden) {
            List<Column> key = primaryKey(scan);
            Rel candidates = key.isEmpty() ? null : candidates(lock.input(), scan, key);
            // They are not closed if the order or a condition reads a volatile value, which they leave out.
            if (candidates != null && Trees.isClosed(candidates)) {
                return Optional.of(lockRows(limit, lock, candidates, scan, key));
            }
        }
        return Optional.empty();
    }

    private static Rel belowProjections(Rel rel) {
        return rel instanceof Rel.Project project && !project.returnsSet() ? belowProjections(project.input()) : rel;
    }

    private static Rel replacingLock(Rel rel, Rel replacement) {
        return rel instanceof Rel.Lock ? replacement : rel.mapInputs(input -> replacingLock(input, replacement));
    }

    private boolean accepts(Rel.Limit limit, Rel.Lock lock) {
        return limit.count() != null
                && limit.ties().isEmpty()
                && limit.scalars().stream().allMatch(Bounds::isRepeatable)
                && limit.scalars().stream().allMatch(workspace.translator()::canEvaluate)
                && Trees.isClosed(limit)
                && !new Uniqueness(workspace.catalog()).hasOneRowAtMost(unsorted(lock.input()));
    }

    private static Rel unsorted(Rel rel) {
        return rel instanceof Rel.Sort sort ? sort.input() : rel;
    }

    /** Returns the key's columns, or none if the role cannot read them or the router cannot pass them back as arrays. */
    private List<Column> primaryKey(Rel.Scan scan) {
        Relation table = workspace.catalog().relation(scan.table().oid());
        List<String> names = table.primaryKey()
                .filter(index -> !index.deferrable())
                .map(Index::columns)
                .orElse(List.of());
        List<Column> key = scan.outputs().stream()
                .filter(column ->
                        names.contains(column.name()) && arrayType(column).isPresent())
                .toList();
        boolean hasChildren = table.kind() == Relation.Kind.TABLE
                && !scan.only()
                && !workspace.catalog().children(table).isEmpty();
        boolean mayRead = scan.table().reader() != null
                || workspace.catalog().hasPrivilege(workspace.options().role(), table, "SELECT");
        return key.size() == names.size() && mayRead && !hasChildren && scan.sample() == null ? key : List.of();
    }

    private Optional<ValueType> arrayType(Column column) {
        return new KeyEqualities(workspace.catalog())
                .keyType(column.type())
                .flatMap(known -> Types.arrayOf(workspace.translator().types().base(column.type())));
    }

    /**
     * Returns the query with the key among its outputs and without its volatile conditions and values, or null unless it has at most one
     * row for each row of the scan.
     */
    private @Nullable Rel candidates(Rel rel, Rel.Scan scan, List<Column> key) {
        if (rel instanceof Rel.Scan found) {
            return found.id() == scan.id() ? rel : null;
        }
        if (rel instanceof Rel.Join join) {
            return candidates(join, scan, key);
        }
        if (rel instanceof Rel.Limit policies
                && policies.isBarrier()
                && scan.table().reader() != null) {
            // Even a volatile policy must pass a row before it is locked.
            return candidates(policies.input(), scan, key) != null
                            && rel.outputs().containsAll(key)
                    ? rel
                    : null;
        }
        Rel input = rel instanceof Rel.Unary unary ? candidates(unary.input(), scan, key) : null;
        if (input == null) {
            return null;
        }
        if (rel instanceof Rel.Filter filter) {
            List<Scalar> conjuncts = new ArrayList<>(Scalars.conjuncts(filter.condition()));
            conjuncts.removeIf(Scalars::isVolatile);
            return Conditions.filter(input, conjuncts);
        }
        if (rel instanceof Rel.Project project && !project.returnsSet()) {
            List<Assignment> values = new ArrayList<>(project.assignments());
            values.removeIf(each -> Scalars.isVolatile(each.value()) || key.contains(each.column()));
            return new Rel.Project(input, Lists.concat(values, Lists.of(key, Assignment::identity)));
        }
        return rel instanceof Rel.Sort ? rel.withInputs(List.of(input)) : null;
    }

    private @Nullable Rel candidates(Rel.Join join, Rel.Scan scan, List<Column> key) {
        if (Scalars.isVolatile(join.condition())) {
            return null;
        }
        boolean isInner = join.kind() == Rel.Join.Kind.INNER;
        boolean keepsLeftOnce = switch (join.kind()) {
            case SEMI, ANTI -> true;
            case INNER, LEFT -> matchesOnce(join.right(), join.condition());
            case RIGHT, FULL -> false;
        };
        Rel left = keepsLeftOnce ? candidates(join.left(), scan, key) : null;
        if (left != null) {
            return join.withInputs(List.of(left, join.right()));
        }
        Rel right = isInner && !join.isLateral() && matchesOnce(join.left(), join.condition())
                ? candidates(join.right(), scan, key)
                : null;
        return right == null ? null : join.withInputs(List.of(join.left(), right));
    }

    private boolean matchesOnce(Rel side, Scalar condition) {
        Rel rows = side instanceof Rel.Filter filter ? filter.input() : side;
        return Trees.volatility(side) != Volatility.VOLATILE
                && new Uniqueness(workspace.catalog()).hasOneRowAtMost(new Rel.Filter(rows, condition));
    }

    private Rel lockRows(Rel.Limit limit, Rel.Lock lock, Rel candidates, Rel.Scan scan, List<Column> key) {
        Scalar.Parameter window = workspace.sideQueries().parameter(SqlType.BIGINT);
        List<Step.LockRows.KeyArray> arrays = new ArrayList<>();
        List<Scalar> inBatch = new ArrayList<>();
        for (Column column : key) {
            int type = arrayType(column).orElseThrow().oid();
            Scalar.Parameter array = workspace.sideQueries().parameter(SqlType.of(type));
            workspace.estimates().expectLength(array, 1);
            arrays.add(new Step.LockRows.KeyArray(array.number(), type));
            inBatch.add(workspace.expressions().equalsAny(column, array));
        }
        Operator batch =
                planning.apply(new PushFilters(workspace).apply(restricted(lock, scan, inBatch)), lock.outputs());
        Step step = new Step.LockRows(
                planning.apply(new Rel.Limit(candidates, window, null, List.of()), key),
                window.number(),
                batch,
                arrays,
                bound(limit.count()),
                bound(limit.offset()));
        Operator locked =
                new Operator(step, batch.fields(), workspace.estimates().rows(limit));
        return new RouterRel.Apply(
                Rel.Values.ONE_ROW, new TreeMap<>(), null, locked, lock.outputs(), false, false, Volatility.VOLATILE);
    }

    private static Rel restricted(Rel rel, Rel.Scan scan, List<Scalar> conditions) {
        if (!(rel instanceof Rel.Scan found && found.id() == scan.id())) {
            return rel.mapInputs(input -> restricted(input, scan, conditions));
        }
        Rel rows = Conditions.filter(rel, conditions);
        // The barrier keeps the keys at the scan, wherever the policy's subqueries have the other conditions evaluated.
        return scan.table().reader() == null ? rows : Rel.Limit.barrier(rows);
    }

    private @Nullable Expr bound(@Nullable Scalar bound) {
        return bound == null ? null : workspace.translator().translate(bound, List.of());
    }
}
