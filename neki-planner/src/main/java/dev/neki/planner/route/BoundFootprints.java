package dev.neki.planner.route;

import dev.neki.planner.bound.Modification;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Trees;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.footprint.Footprint;
import dev.neki.planner.footprint.Footprints;
import dev.neki.planner.footprint.Footprints.Event;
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
            case Rel.Lock lock -> ofLock(lock);
            default -> footprints.ofNode(rel);
        };
        for (Scalar scalar : rel.scalars()) {
            found = found.and(of(scalar, leftOut));
        }
        return found;
    }

    private Footprint ofLock(Rel.Lock lock) {
        Footprint found = Footprint.NONE;
        for (Rel node : Trees.nodes(lock.input())) {
            if (node instanceof Rel.Scan scan && scan.table().reader() == null && lock.locks(scan.id())) {
                found = found.and(
                        footprints.ofLock(catalog.relation(scan.table().oid()), false));
            } else if (node instanceof Rel.ViewScan view && lock.locks(view.id())) {
                for (Rel.Scan scan : Trees.scans(view.definition())) {
                    Relation table = catalog.relation(scan.table().oid());
                    String owner = scan.table().reader();
                    if (owner != null && catalog.isBoundByPolicies(owner, table)) {
                        found = found.and(footprints.ofLock(table, true));
                    }
                }
            }
        }
        return found;
    }

    /** Returns what an expression does indirectly, apart from the queries in it. */
    public Footprint of(Scalar scalar) {
        return of(scalar, call -> false);
    }

    private Footprint of(Scalar scalar, Predicate<Scalar.Call> leftOut) {
        Footprint found =
                scalar instanceof Scalar.Call call && leftOut.test(call) ? Footprint.NONE : footprints.ofNode(scalar);
        for (Scalar child : scalar.children()) {
            found = found.and(of(child, leftOut));
        }
        return found;
    }

    /** Returns what the other built-ins in an operator's expressions ask of its shard. Clients know the authoritative one's OIDs. */
    Footprint ofBuiltIns(Rel rel) {
        Footprint found =
                ShardOids.converts(rel, catalog) ? Footprint.of(Footprint.Trait.AUTHORITATIVE_VALUES) : Footprint.NONE;
        for (Scalar scalar : rel.scalars()) {
            found = found.and(ofBuiltIns(scalar));
        }
        return found;
    }

    private Footprint ofBuiltIns(Scalar scalar) {
        Footprint found = scalar instanceof Scalar.Call call ? footprints.ofOwnCall(call.function()) : Footprint.NONE;
        for (Scalar child : scalar.children()) {
            found = found.and(ofBuiltIns(child));
        }
        return found;
    }

    /** Returns what all operators of a tree do indirectly, those in subqueries and behind views too. */
    public Footprint ofTree(Rel root) {
        Footprint[] found = {Footprint.NONE};
        Consumer<Rel> add =
                rel -> found[0] = found[0].and(rel instanceof Rel.ViewScan view ? ofTree(view.definition()) : of(rel));
        Trees.walk(root, add, scalar -> {});
        return found[0];
    }

    /** Returns the kinds of change that a write may make. */
    public static Set<Event> events(Modification write) {
        return Footprints.events(write);
    }
}
