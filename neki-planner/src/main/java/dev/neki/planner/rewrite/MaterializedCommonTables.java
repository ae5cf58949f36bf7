package dev.neki.planner.rewrite;

import dev.neki.planner.bound.Cte;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Trees;
import dev.neki.planner.plan.Operator;
import dev.neki.planner.plan.RefusalException;
import dev.neki.planner.plan.Step;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/**
 * Has the router keep the rows of the common table expressions in a query with calls that it runs. The rest of the query then
 * reads them as inputs, wherever it is cut into steps.
 */
final class MaterializedCommonTables {
    private final Workspace workspace;
    private final Applies applies;
    private final List<Kept> kept = new ArrayList<>();

    private record Kept(List<Integer> readers, Operator source) {}

    MaterializedCommonTables(Workspace workspace, Applies applies) {
        this.workspace = workspace;
        this.applies = applies;
    }

    /** Returns the query without the first of its common table expressions. */
    Rel replace(Rel.With with) {
        Cte cte = with.ctes().getFirst();
        Rel rest = with.ctes().size() == 1
                ? with.body()
                : new Rel.With(with.ctes().subList(1, with.ctes().size()), with.body());
        List<Rel.CteScan> scans = Trees.nodes(rest).stream()
                .flatMap(node ->
                        node instanceof Rel.CteScan scan && scan.cte() == cte.id() ? Stream.of(scan) : Stream.empty())
                .toList();
        if (scans.isEmpty()) {
            return rest;
        }
        if (cte.recursive() && workspace.localities().interpreted().occurIn(cte.query())) {
            throw new RefusalException(
                    "a recursive query cannot call a function that the router runs",
                    "Call it in the query that reads the recursive one.");
        }
        if (scans.size() == 1 && !cte.recursive() && isReadOnce(rest, scans.getFirst())) {
            // Postgres computes only as many of its rows as are asked for.
            return replace(
                    rest, cte, scan -> Rel.Limit.barrier(Applies.renamed(cte.query(), cte.columns(), scan.outputs())));
        }
        Rel.CteScan all = scans.getFirst();
        Operator source = cte.recursive()
                ? applies.alone(new Rel.With(List.of(cte), all), all.outputs())
                : applies.alone(cte.query(), cte.columns());
        List<Integer> readers = new ArrayList<>();
        kept.add(new Kept(readers, source));
        return replace(rest, cte, scan -> {
            readers.add(workspace.ids().next());
            return new Rel.Input(readers.getLast(), scan.outputs());
        });
    }

    /** Returns the operators of a query inside the steps that keep the rows which it reads. */
    Operator around(Operator query) {
        Operator root = query;
        for (Kept table : kept.reversed()) {
            root = new Operator(
                    new Step.Materialize(List.copyOf(table.readers()), table.source(), root),
                    root.fields(),
                    root.rows());
        }
        return root;
    }

    /** Whether the scan stands where nothing starts it again: not in a subquery, and not in the right side of a join. */
    private static boolean isReadOnce(Rel rel, Rel.CteScan scan) {
        return switch (rel) {
            case Rel.With with -> isReadOnce(with.body(), scan);
            case Rel.Join join -> isReadOnce(join.left(), scan);
            default -> rel.equals(scan) || rel.inputs().stream().anyMatch(input -> isReadOnce(input, scan));
        };
    }

    private static Rel replace(Rel rel, Cte cte, Function<Rel.CteScan, Rel> rows) {
        if (rel instanceof Rel.CteScan scan && scan.cte() == cte.id()) {
            return rows.apply(scan);
        }
        UnaryOperator<Rel> below = input -> replace(input, cte, rows);
        return rel.remap(below, scalar -> Conditions.mapSubqueries(scalar, below));
    }
}
