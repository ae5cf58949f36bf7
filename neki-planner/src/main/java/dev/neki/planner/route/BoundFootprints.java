package dev.neki.planner.route;

import dev.neki.planner.bound.FunctionRef;
import dev.neki.planner.bound.Modification;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.bound.Trees;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.footprint.Footprint;
import dev.neki.planner.footprint.Footprints;
import dev.neki.planner.footprint.Footprints.Event;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;

/** Finds the {@link Footprint} of the stored code that a bound tree runs: functions, triggers, policies and domains. */
public record BoundFootprints(Catalog catalog, Footprints footprints) {
    /**
     * Returns what one operator does indirectly: in the users' functions and the opaque built-ins that its
     * expressions call, in the policies of a table that it scans, behind a view that it scans by name, and in the
     * triggers of a write. Its inputs and subqueries do not count, nor do the other built-ins, which the tree shows.
     */
    public Footprint of(Rel rel) {
        return of(rel, call -> false);
    }

    /** Does the same, and leaves out the functions of some calls, though not their arguments. */
    public Footprint of(Rel rel, Predicate<Scalar.Call> leftOut) {
        Footprint found = switch (rel) {
            case Rel.Scan scan
            when scan.table().reader() == null ->
                footprints.ofScan(catalog.relation(scan.table().oid()));
            case Modification write ->
                footprints.ofWrite(catalog.relation(write.target().table().oid()), events(write));
            default -> Footprint.NONE;
        };
        for (Scalar scalar : rel.scalars()) {
            found = plus(found, of(scalar, leftOut));
        }
        return found;
    }

    /** Returns what an expression does indirectly, apart from the queries in it. */
    public Footprint of(Scalar scalar) {
        return of(scalar, call -> false);
    }

    private Footprint of(Scalar scalar, Predicate<Scalar.Call> leftOut) {
        Footprint found = Footprint.NONE;
        boolean skipped = scalar instanceof Scalar.Call call && leftOut.test(call);
        for (FunctionRef function : skipped ? List.<FunctionRef>of() : Scalars.functions(scalar)) {
            if (!function.isBuiltIn()
                    || (scalar instanceof Scalar.Call && Footprints.isOpaque(function.name(), function.volatility()))) {
                found = plus(found, ofFunction(function, scalar instanceof Scalar.Call));
            }
        }
        if (scalar instanceof Scalar.Cast cast && cast.method() == Scalar.Cast.Method.DOMAIN) {
            found = plus(found, footprints.ofDomain(catalog.type(cast.type().oid())));
        }
        for (Scalar child : scalar.children()) {
            found = plus(found, of(child, leftOut));
        }
        return found;
    }

    /** Returns what all operators of a tree do indirectly, those in subqueries and behind views too. */
    public Footprint ofTree(Rel root) {
        Footprint[] found = {Footprint.NONE};
        Consumer<Rel> add = rel ->
                found[0] = plus(found[0], rel instanceof Rel.ViewScan view ? ofTree(view.definition()) : of(rel));
        Trees.walk(root, add, scalar -> {});
        return found[0];
    }

    /** Returns the kinds of change that a write may make. */
    public static Set<Event> events(Modification write) {
        return switch (write) {
            case Modification.Insert insert ->
                insert.onConflict() == null || insert.onConflict().writes().isEmpty()
                        ? EnumSet.of(Event.INSERT)
                        : EnumSet.of(Event.INSERT, Event.UPDATE);
            case Modification.Update update -> EnumSet.of(Event.UPDATE);
            case Modification.Delete delete -> EnumSet.of(Event.DELETE);
            case Modification.Merge merge -> {
                Set<Event> events = EnumSet.noneOf(Event.class);
                merge.actions().stream()
                        .filter(when -> when.action() != Modification.Merge.Action.NOTHING)
                        .forEach(when -> events.add(Event.valueOf(when.action().name())));
                yield events;
            }
        };
    }

    private Footprint ofFunction(FunctionRef function, boolean calledByName) {
        if (function.oid() != 0) {
            return footprints.of(catalog.function(function.oid()));
        }
        return calledByName ? footprints.ofAnyFunction(function.name()) : footprints.ofAnyOperator(function.name());
    }

    private static Footprint plus(Footprint first, Footprint second) {
        return second.equals(Footprint.NONE) ? first : first.and(second);
    }
}
