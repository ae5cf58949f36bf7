package dev.neki.planner.bind;

import dev.neki.planner.bound.Modification;
import dev.neki.planner.bound.Modification.ViewRules;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Trees;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.catalog.Rule;
import dev.neki.planner.catalog.Trigger;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Takes a write through automatically updatable views, down to a table, or to a view whose rule or INSTEAD OF trigger decides
 * what becomes of it. Where the views' owners have other rights than the role, the result only tells which shards the
 * client's own text must go to.
 */
record UpdatableViews(Binding binding) {
    Modification resolve(Modification named) {
        Modification write = named;
        boolean byName = false;
        boolean hasSubquery = false;
        for (int depth = 0;
                depth < Binding.MAX_DEPTH && passesOn(write) && rules(write).isEmpty();
                depth++) {
            ViewLayer layer = ViewLayer.of(binding, relation(write)).orElse(null);
            if (layer == null) {
                return named;
            }
            byName |= !isTransparent(write);
            hasSubquery |= layer.hasSubquery();
            write = new ThroughView(binding, layer, write).write();
        }
        if (!byName) {
            return write;
        }
        // The policies that bind a view's owner may read other tables than those that bind the role.
        Relation table = relation(write);
        if (Views.isDefinedByUser(table)
                || table.rowSecurity()
                || hasSubquery
                || !rules(write).isEmpty()) {
            return named;
        }
        ViewRules own = write.returning().view();
        ViewRules rules =
                new ViewRules(relation(named).name(), own == null ? List.of() : own.checks(), List.of(), false, true);
        Modification.Returning returning = write.returning();
        return write.withReturning(
                new Modification.Returning(returning.values(), returning.before(), returning.after(), rules));
    }

    /** Does the same for a view whose rules have been applied; nothing if the role's rights do not do for the owner's. */
    Optional<Modification> resolveAfterRules(Modification write) {
        return ViewLayer.of(binding, relation(write))
                .filter(layer -> isTransparent(write))
                .map(layer -> resolve(new ThroughView(binding, layer, write).write()));
    }

    /** Whether the write is to a view that has no trigger to take its place. */
    boolean passesOn(Modification write) {
        Relation relation = relation(write);
        List<String> commands = write instanceof Modification.Insert ? List.of("INSERT") : write.commands();
        return Views.isDefinedByUser(relation)
                && relation.triggers().stream()
                        .noneMatch(trigger -> trigger.timing() == Trigger.Timing.INSTEAD
                                && commands.stream().anyMatch(trigger::isFor));
    }

    /** Returns the rules for the write, in the order in which they fire. */
    List<Rule> rules(Modification write) {
        Relation relation = relation(write);
        return switch (write) {
            case Modification.Insert insert -> relation.rules(Rule.Event.INSERT);
            case Modification.Update update -> relation.rules(Rule.Event.UPDATE);
            case Modification.Delete delete -> relation.rules(Rule.Event.DELETE);
            case Modification.Merge merge -> List.of();
        };
    }

    private boolean isTransparent(Modification write) {
        Relation view = relation(write);
        Views views = new Views(binding);
        int seen = binding.expandedViews().size();
        Rel definition = views.definition(view).rel();
        return !Trees.readsForeignTable(definition)
                && Stream.concat(write.commands().stream(), Stream.of("SELECT").filter(privilege -> write.readsRow()))
                        .allMatch(privilege -> views.isTransparent(view, definition, seen, privilege));
    }

    private Relation relation(Modification write) {
        return binding.catalog().relation(write.target().table().oid());
    }
}
