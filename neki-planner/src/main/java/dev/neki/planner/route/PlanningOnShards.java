package dev.neki.planner.route;

import dev.neki.planner.bound.Modification;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Trees;
import dev.neki.planner.catalog.Placements;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.footprint.CodePlannedOnShards;
import dev.neki.planner.footprint.Footprints;
import dev.neki.planner.footprint.HiddenRows;
import dev.neki.planner.plan.RefusalException;
import java.util.stream.Stream;

/**
 * Refuses a statement whose plan cannot keep some code from the shards, because they run it as they plan their own part: that of
 * a conflict target, and of {@linkplain CodePlannedOnShards its relations}.
 */
public record PlanningOnShards(Placements placements, Footprints footprints, String role) {
    /** Throws for such a statement. */
    public void check(Rel root) {
        if (placements.topology().shards().size() == 1) {
            return;
        }
        checkTables(root);
        for (Rel node : Trees.nodes(root)) {
            if (node instanceof Modification.Insert insert && insert.onConflict() != null) {
                check(insert.onConflict());
            }
        }
    }

    /** Checks only the tables, to which the inlining of functions may have added. */
    public void checkTables(Rel root) {
        if (new HiddenRows(placements).restrict(role)) {
            Trees.scans(root)
                    .forEach(scan ->
                            check(placements.catalog().relation(scan.table().oid())));
        }
    }

    /**
     * Whether a shard must get the statement with its functions inlined. Inside a function, the shard's guards would refuse a view
     * or a policy that is right on this shard only for the statement's shard key.
     */
    public boolean needsInlining(Rel written, Rel inlined) {
        return new HiddenRows(placements).restrict(role)
                && !inlined.equals(written)
                && new BoundFootprints(placements.catalog(), footprints)
                        .ofTree(written)
                        .mayShowHiddenRows(placements);
    }

    private void check(Relation table) {
        if (new CodePlannedOnShards(placements).exposesHiddenRows(table)) {
            throw new RefusalException(
                    "\"" + table.name()
                            + "\" has code that reads another role's rows across shards, and that a shard runs as it plans",
                    "Declare such functions VOLATILE, use a trigger in a rule's place, or give the tables one owner.");
        }
    }

    private void check(Modification.OnConflict clause) {
        BoundFootprints code = new BoundFootprints(placements.catalog(), footprints);
        Stream<Scalar> target = Stream.concat(
                clause.arbiter().stream().map(Modification.IndexKey::value), Stream.of(clause.arbiterCondition()));
        if (target.map(code::of)
                .anyMatch(found -> found.mayShowHiddenRows(placements)
                        || found.obstacle(placements).isPresent())) {
            throw new RefusalException(
                    "the target of ON CONFLICT calls a function that needs other shards",
                    "Name the constraint, with ON CONFLICT ON CONSTRAINT.");
        }
    }
}
