package dev.neki.planner.bind;

import dev.neki.planner.bound.Modification;
import dev.neki.planner.bound.Modification.ViewRules;
import dev.neki.planner.bound.NamedView;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.bound.TableColumn;
import dev.neki.planner.bound.Trees;
import dev.neki.planner.catalog.Attribute;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.catalog.Rule;
import dev.neki.planner.catalog.Trigger;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Takes a write through automatically updatable views, down to a table, or to a view whose rule or INSTEAD OF trigger decides
 * what becomes of it. Where the views' owners have other rights than the role, the result has a {@link NamedView}.
 */
record UpdatableViews(Binding binding) {
    Modification resolve(Modification named) {
        if (binding.isAnalysis()) {
            return named;
        }
        Modification write = named;
        boolean byName = false;
        List<ViewLayer> layers = new ArrayList<>();
        for (int depth = 0;
                depth < Binding.MAX_DEPTH && passesOn(write) && rules(write).isEmpty();
                depth++) {
            ViewLayer layer = ViewLayer.of(binding, relation(write)).orElse(null);
            if (layer == null) {
                return named;
            }
            byName |= !isTransparent(write);
            layers.add(layer);
            write = new ThroughView(binding, layer, write, true).write();
        }
        if (!byName) {
            return write;
        }
        // The policies that bind a view's owner may read other tables than those that bind the role.
        Relation table = relation(write);
        Relation innermost = layers.getLast().view();
        if (Views.isDefinedByUser(table)
                || (!innermost.hasOption("security_invoker")
                        && binding.catalog().isBoundByPolicies(innermost.owner(), table))
                || layers.stream().anyMatch(ViewLayer::hasSubquery)
                || !rules(write).isEmpty()) {
            return named;
        }
        return byName(named, layers);
    }

    private Modification byName(Modification named, List<ViewLayer> layers) {
        Relation view = relation(named);
        Modification write = named;
        List<Scalar> values = named.target().columns().stream()
                .filter(each -> each.number() > 0)
                .<Scalar>map(TableColumn::column)
                .toList();
        List<Scalar> conditions = List.of();
        for (ViewLayer layer : layers) {
            ThroughView step = new ThroughView(binding, layer, write, false);
            write = step.write();
            values = values.stream().map(step::over).toList();
            conditions = Stream.concat(conditions.stream().map(step::over), step.added().stream())
                    .flatMap(condition -> Scalars.conjuncts(condition).stream())
                    .toList();
        }
        NamedView through = new NamedView(
                named.target(), values, conditions, image(view), image(view), image(view), closedColumns(named));
        Rel.Scan scan = write.target();
        Modification.Returning returning = write.returning();
        ViewRules own = returning.view();
        ViewRules rules = new ViewRules(view.name(), own == null ? List.of() : own.checks(), List.of(), false, true);
        return write.withTarget(new Rel.Scan(
                        scan.id(), scan.table().through(through), scan.alias(), scan.columns(), scan.only(), null))
                .withReturning(
                        new Modification.Returning(returning.values(), returning.before(), returning.after(), rules));
    }

    private List<TableColumn> image(Relation view) {
        return new ScannedTable(binding.ids(), view, view.name()).columns();
    }

    private Set<Integer> closedColumns(Modification named) {
        Relation view = relation(named);
        Set<Integer> closed = view.columns().stream()
                .filter(column -> !binding.catalog().hasPrivilege(binding.role(), view, "INSERT", column.name()))
                .map(Attribute::number)
                .collect(Collectors.toCollection(HashSet::new));
        if (named instanceof Modification.Insert insert) {
            insert.columns().forEach(given -> closed.remove(given.number()));
        }
        return closed;
    }

    /** Does the same for a view whose rules have been applied; nothing if the role's rights do not do for the owner's. */
    Optional<Modification> resolveAfterRules(Modification write) {
        return ViewLayer.of(binding, relation(write))
                .filter(layer -> isTransparent(write))
                .map(layer -> resolve(new ThroughView(binding, layer, write, true).write()));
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
