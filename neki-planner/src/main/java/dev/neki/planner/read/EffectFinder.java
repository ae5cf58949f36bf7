package dev.neki.planner.read;

import dev.neki.planner.bound.FunctionRef;
import dev.neki.planner.bound.Modification;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.bound.Trees;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.PgFunction;
import dev.neki.planner.catalog.Placements;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.catalog.Volatility;
import dev.neki.planner.footprint.Footprint;
import dev.neki.planner.footprint.Footprints;
import dev.neki.planner.plan.ConstraintMaintenance;
import dev.neki.planner.plan.Effects;
import dev.neki.planner.plan.Requirement;
import dev.neki.planner.route.BoundFootprints;
import dev.neki.planner.route.RouterCalls;
import dev.neki.topology.TableName;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.stream.Stream;

/** Finds what a statement may do besides returning rows. */
public record EffectFinder(Placements placements, Footprints footprints) {
    private static final Effects WRITES = new Effects(true, false, false, Set.of());
    private static final Effects LOCKS = new Effects(false, true, false, Set.of());
    private static final Effects READS_TIME = Effects.NONE.needing(Set.of(Requirement.TIME));
    private static final Effects CHANGES_SESSION = new Effects(false, false, true, Set.of());

    Effects of(Rel root) {
        Set<Effects> found = new LinkedHashSet<>(Set.of(hidden(bound().ofTree(root))));
        Trees.walk(
                root,
                rel -> {
                    switch (rel) {
                        case Modification write ->
                            found.add(WRITES.and(of(write.target()))
                                    .and(new ConstraintMaintenanceFinder(placements, footprints).of(write)));
                        case Rel.Lock lock -> found.add(LOCKS);
                        case Rel.Scan scan ->
                            found.add(reading(catalog().relation(scan.table().oid())));
                        case Rel.ViewScan view -> found.add(of(view.definition()));
                        default -> {}
                    }
                },
                scalar -> {
                    if (RouterCalls.readsClock(scalar)) {
                        found.add(READS_TIME);
                    }
                    for (FunctionRef function : Scalars.functions(scalar)) {
                        if (function.volatility() == Volatility.VOLATILE && function.isBuiltIn()) {
                            catalog().functions(function.name()).forEach(overload -> found.add(calling(overload)));
                        }
                    }
                });
        return found.stream().reduce(Effects.NONE, Effects::and);
    }

    Effects reading(Relation relation) {
        TableName name = new TableName(catalog().database().name(), relation.schema(), relation.name());
        return relation.isSystem() ? Effects.NONE : new Effects(false, false, false, Set.of(name));
    }

    private Effects calling(PgFunction function) {
        return function.isBuiltIn() && function.name().equals("set_config")
                ? CHANGES_SESSION
                : function.isBuiltIn() && !function.name().equals("pg_notify")
                        ? of(footprints.of(function))
                        : hidden(footprints.of(function));
    }

    /** Returns the effects of code that a shard runs by itself. */
    public Effects hidden(Footprint code) {
        return of(code).needing(code.requirements(placements));
    }

    private Effects of(Footprint footprint) {
        return Stream.concat(footprint.reads().stream(), footprint.writes().stream())
                .map(this::reading)
                .reduce(new Effects(footprint.mayWrite(), false, false, Set.of()), Effects::and)
                .and(footprint.onSession())
                .and(writing(footprint.writes()));
    }

    /** Returns the constraint maintenance that any change to these tables may need. */
    private ConstraintMaintenance writing(Collection<Relation> tables) {
        ConstraintMaintenanceFinder finder = new ConstraintMaintenanceFinder(placements, footprints);
        return tables.stream().map(finder::ofAny).reduce(ConstraintMaintenance.NONE, ConstraintMaintenance::and);
    }

    private Catalog catalog() {
        return placements.catalog();
    }

    private BoundFootprints bound() {
        return new BoundFootprints(placements.catalog(), footprints);
    }
}
