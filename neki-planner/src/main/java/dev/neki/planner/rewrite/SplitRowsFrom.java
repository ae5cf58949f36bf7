package dev.neki.planner.rewrite;

import dev.neki.planner.bound.Assignment;
import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Lists;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.SortKey;
import dev.neki.planner.bound.SqlType;
import dev.neki.planner.bound.Trees;
import dev.neki.planner.route.InterpretedCalls;
import java.util.ArrayList;
import java.util.List;

/**
 * Gives each function of a ROWS FROM a scan of its own, if the router runs one whose values no array can carry to a shard.
 *
 * <pre>
 * ROWS FROM (f(), g())    =&gt;    Sort(COALESCE(f's ordinality, g's))
 *                                 f() WITH ORDINALITY FULL JOIN g() WITH ORDINALITY USING (ordinality)
 * </pre>
 *
 * Not valid if a function writes, since the join may run its sides in either order.
 */
public record SplitRowsFrom(Workspace workspace) {
    public Rel apply(Rel query) {
        return Trees.nodes(query).stream().anyMatch(this::needsSplitting) ? rewrite(query) : query;
    }

    private Rel rewrite(Rel given) {
        Rel rel = given.map(this::rewrite, scalar -> Conditions.mapSubqueries(scalar, this::rewrite));
        return needsSplitting(rel) ? split((Rel.FunctionScan) rel) : rel;
    }

    private boolean needsSplitting(Rel rel) {
        InterpretedCalls calls = workspace.localities().interpreted();
        return rel instanceof Rel.FunctionScan scan
                && scan.items().size() > 1
                && scan.items().stream()
                        .map(Rel.FunctionScan.Item::call)
                        .anyMatch(call -> calls.of(call).isPresent() && !Applies.fitsInArray(call, workspace.catalog()))
                && !calls.mayWriteIn(scan);
    }

    private Rel split(Rel.FunctionScan scan) {
        List<Rel> scans = new ArrayList<>();
        int start = 0;
        for (Rel.FunctionScan.Item item : scan.items()) {
            List<Column> fields = scan.outputs().subList(start, start + item.width());
            Column place = workspace.ids().column("ordinality", SqlType.BIGINT);
            scans.add(new Rel.FunctionScan(scan.alias(), List.of(item), true, Lists.concat(fields, List.of(place))));
            start += item.width();
        }
        Rel rows = scans.stream().reduce(this::sideBySide).orElseThrow();
        Rel sorted = new Rel.Sort(rows, List.of(SortKey.ascending(rows.outputs().getLast())));
        return Applies.renamed(sorted, rows.outputs(), scan.outputs());
    }

    /** The last output of each side, and of the result, is the ordinality. */
    private Rel sideBySide(Rel left, Rel right) {
        List<Scalar> places = List.of(left.outputs().getLast(), right.outputs().getLast());
        Rel join = new Rel.Join(
                Rel.Join.Kind.FULL,
                left,
                right,
                workspace.expressions().operator("=", places.getFirst(), places.getLast()));
        List<Assignment> fields = join.outputs().stream()
                .filter(column -> !places.contains(column))
                .map(Assignment::identity)
                .toList();
        Assignment place = workspace
                .ids()
                .assign("ordinality", new Scalar.Choice(Scalar.Choice.Kind.COALESCE, places, SqlType.BIGINT));
        return new Rel.Project(join, Lists.concat(fields, List.of(place)));
    }
}
