package dev.neki.planner.rewrite;

import dev.neki.planner.bound.Assignment;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.bound.Subquery;
import dev.neki.planner.bound.Trees;
import dev.neki.planner.footprint.Footprint;
import dev.neki.planner.route.RouterCalls;
import java.util.List;

/**
 * Moves calls of sequence functions to where {@link ExtractSequenceCalls} can take them out, keeping how often each runs.
 *
 * <pre>
 * id = currval('s')               =&gt;   id = (SELECT currval('s')), if nothing in the statement advances a sequence
 * LIMIT nextval('s')              =&gt;   LIMIT (SELECT nextval('s')), and likewise for the offsets of a window's frame
 * (SELECT nextval('s') + c.id)    =&gt;   nextval('s') + c.id, and likewise under LATERAL
 * a JOIN b ON nextval('s') &gt; 0    =&gt;   a JOIN b WHERE nextval('s') &gt; 0
 * </pre>
 *
 * A call under CASE or COALESCE, or in the condition of an outer join, stays where it is.
 */
final class PlaceSequenceCalls {
    private final Workspace workspace;
    private final boolean standsStill;

    private PlaceSequenceCalls(Workspace workspace, Rel query) {
        this.workspace = workspace;
        this.standsStill = !Trees.any(
                        query,
                        scalar -> scalar instanceof Scalar.Call call
                                && (call.function().is("nextval")
                                        || call.function().is("setval")))
                && !workspace.boundFootprints().ofTree(query).has(Footprint.Trait.SEQUENCES);
    }

    static Rel apply(Workspace workspace, Rel query) {
        return Trees.any(query, RouterCalls::usesSequence)
                ? new PushFilters(workspace).apply(new PlaceSequenceCalls(workspace, query).place(query))
                : query;
    }

    private Rel place(Rel rel) {
        boolean once = ((rel instanceof Rel.Limit || rel instanceof Rel.FunctionScan)
                        && Trees.freeColumns(rel).isEmpty())
                || (standsStill && (rel instanceof Rel.Filter || rel instanceof Rel.Join || !Trees.isClosed(rel)));
        Rel placed =
                rel.map(this::place, scalar -> once && !isCall(rel, scalar) ? detached(flat(scalar)) : flat(scalar));
        if (!(placed instanceof Rel.Join join)) {
            return placed;
        }
        if (join.right() instanceof Rel.Project list
                && isBareList(list)
                && join.condition().equals(Scalar.TRUE)) {
            return Rel.Project.adding(join.left(), list.assignments());
        }
        List<Scalar> on = Scalars.conjuncts(join.condition());
        List<Scalar> after = Conditions.take(on, conjunct -> join.kind() == Rel.Join.Kind.INNER && hasCall(conjunct));
        return Conditions.filter(new Rel.Join(join.kind(), join.left(), join.right(), Scalars.and(on)), after);
    }

    private static boolean isCall(Rel rel, Scalar scalar) {
        return rel instanceof Rel.FunctionScan && !Scalars.returnsSet(scalar);
    }

    private Scalar flat(Scalar scalar) {
        if (scalar instanceof Subquery.Single single
                && single.query() instanceof Rel.Project list
                && isBareList(list)
                && list.assignments().size() == 1) {
            return flat(list.assignments().getFirst().value());
        }
        Scalar mapped = scalar.map(this::flat);
        if (mapped instanceof Scalar.WindowCall over) {
            return over.mapOffsets(
                    offset -> hasCall(offset) && Trees.freeColumns(offset).isEmpty() ? asSubquery(offset) : offset);
        }
        return mapped instanceof Subquery subquery ? subquery.withQuery(place(subquery.query())) : mapped;
    }

    /** Whether this is a correlated select list without FROM that calls a sequence function. */
    private static boolean isBareList(Rel.Project list) {
        return list.input().equals(Rel.Values.ONE_ROW)
                && !list.returnsSet()
                && !Trees.isClosed(list)
                && list.scalars().stream().anyMatch(PlaceSequenceCalls::hasCall);
    }

    private Scalar detached(Scalar scalar) {
        if (RouterCalls.usesSequence(scalar) && Trees.freeColumns(scalar).isEmpty()) {
            return asSubquery(scalar);
        }
        // A call in a branch that is not taken must not run.
        return scalar instanceof Scalar.Case || scalar instanceof Scalar.Choice ? scalar : scalar.map(this::detached);
    }

    private Subquery asSubquery(Scalar scalar) {
        Assignment value = workspace.ids().assign("value", scalar);
        return new Subquery.Single(new Rel.Project(Rel.Values.ONE_ROW, List.of(value)), value.column());
    }

    private static boolean hasCall(Scalar scalar) {
        return Scalars.any(scalar, RouterCalls::usesSequence);
    }
}
