package dev.neki.planner.write;

import dev.neki.planner.bound.FunctionRef;
import dev.neki.planner.bound.Modification;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.catalog.Volatility;
import dev.neki.planner.footprint.Footprint;
import dev.neki.planner.route.RouterCalls;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** Finds the code that can tell how far its statement has got, because it uses a table that the statement changes. */
final class OwnWrites {
    private final WriteContext context;
    private final Set<Relation> changed = new HashSet<>();
    private Footprint beforeRows = Footprint.NONE;

    OwnWrites(WriteContext context, List<Modification> writes) {
        this.context = context;
        for (Modification write : writes) {
            Triggers triggers = new Triggers(context, write);
            changed.addAll(family(triggers.changed().getFirst().table()));
            for (Triggers.Fired fired : triggers.fired()) {
                if (fired.trigger().precedesRow() && !fired.changed().byAction()) {
                    beforeRows = beforeRows.and(context.footprints().ofTrigger(fired.part(), fired.trigger()));
                }
            }
        }
        beforeRows.writes().forEach(table -> changed.addAll(family(table)));
    }

    /** Whether code may read or write any of these tables. */
    static boolean uses(Footprint code, Set<Relation> tables) {
        return code.has(Footprint.Trait.UNREADABLE)
                || !Collections.disjoint(code.reads(), tables)
                || !Collections.disjoint(code.writes(), tables);
    }

    /** Returns the tables that change while the rows are written. */
    Set<Relation> changed() {
        return changed;
    }

    /** Returns what the BEFORE ROW triggers do. */
    Footprint beforeRows() {
        return beforeRows;
    }

    /** Returns what the volatile functions that a node itself calls do. */
    Footprint ofVolatileCalls(Scalar node) {
        Footprint found = Footprint.NONE;
        for (FunctionRef function : Scalars.functions(node)) {
            if (function.volatility() == Volatility.VOLATILE && !function.isBuiltIn()) {
                found = found.and(context.footprintOf(function));
            }
        }
        return found;
    }

    /** Whether a node calls a volatile function that sees the earlier rows, or whose writes the triggers of its row see. */
    boolean areObservedBy(Scalar node) {
        Footprint code = ofVolatileCalls(node);
        return uses(code, changed) || (!code.writes().isEmpty() && uses(beforeRows, code.writes()));
    }

    /** Whether a node must be evaluated in its row's turn, once the rows are written one at a time. */
    boolean isLate(Scalar node) {
        Footprint code = ofVolatileCalls(node);
        return RouterCalls.usesSequence(node)
                || code.mayWrite()
                || code.has(Footprint.Trait.SETTINGS)
                || !code.reads().isEmpty();
    }

    private List<Relation> family(Relation table) {
        return context.catalog().withDescendants(context.catalog().root(table));
    }
}
