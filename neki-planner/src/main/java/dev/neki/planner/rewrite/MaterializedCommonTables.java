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
        Rel.CteScan all = scans.getFirst();
        Operator source = !cte.recursive()
                ? applies.alone(cte.query(), cte.columns())
                : workspace.localities().interpreted().occurIn(cte.query())
                        ? recursion(cte)
                        : applies.alone(new Rel.With(List.of(cte), all), all.outputs());
        List<Integer> readers = new ArrayList<>();
        kept.add(new Kept(readers, source));
        return withInputs(rest, cte, readers);
    }

    /** Has the router run a recursive query, one level at a time. */
    private Operator recursion(Cte cte) {
        if (!(cte.query() instanceof Rel.SetOperation union)
                || cte.traversal() != null
                || !(union.all() || union.outputs().stream().allMatch(workspace.translator()::canEquate))) {
            throw new RefusalException(
                    "a recursive query that calls a function which the router runs cannot have SEARCH, CYCLE, a WITH of its own, or UNION over this type",
                    "Use UNION ALL, and keep the path in a column.");
        }
        List<Rel.SetOperation.Branch> first =
                union.branches().subList(0, union.branches().size() - 1);
        Operator anchor = first.size() == 1
                ? applies.alone(first.getFirst().input(), first.getFirst().columns())
                : applies.alone(
                        new Rel.SetOperation(union.kind(), union.all(), first, union.outputs()), union.outputs());
        List<Integer> readers = new ArrayList<>();
        Rel.SetOperation.Branch last = union.branches().getLast();
        Operator step = applies.alone(withInputs(last.input(), cte, readers), last.columns());
        return new Operator(
                new Step.Recursion(List.copyOf(readers), anchor, step, !union.all()),
                anchor.fields(),
                anchor.rows() + step.rows());
    }

    /** Replaces each scan of the table by an input, and adds that input's id to the readers. */
    private Rel withInputs(Rel query, Cte cte, List<Integer> readers) {
        return replace(query, cte, scan -> {
            readers.add(workspace.ids().next());
            return workspace.localities().markInRouter(new Rel.Input(readers.getLast(), scan.outputs()));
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

    private static Rel replace(Rel rel, Cte cte, Function<Rel.CteScan, Rel> rows) {
        if (rel instanceof Rel.CteScan scan && scan.cte() == cte.id()) {
            return rows.apply(scan);
        }
        UnaryOperator<Rel> below = input -> replace(input, cte, rows);
        return rel.remap(below, scalar -> Conditions.mapSubqueries(scalar, below));
    }
}
