package dev.neki.planner.write;

import static java.util.Objects.requireNonNull;

import dev.neki.parser.Parser;
import dev.neki.parser.ast.CreateTrigger;
import dev.neki.parser.ast.Quoting;
import dev.neki.planner.bound.Modification;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Trees;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.catalog.TablePlacement;
import dev.neki.planner.catalog.Trigger;
import dev.neki.planner.catalog.TypeNames;
import dev.neki.planner.catalog.Volatility;
import dev.neki.planner.footprint.Footprint;
import dev.neki.planner.footprint.Footprints;
import dev.neki.planner.plan.ConstraintMaintenance;
import dev.neki.planner.plan.Effects;
import dev.neki.planner.plan.Plan;
import dev.neki.planner.plan.RefusalException;
import dev.neki.planner.plan.Requirement;
import dev.neki.planner.plan.write.TriggeredWrite;
import dev.neki.planner.plan.write.WriteRefusals;
import dev.neki.planner.route.BackToView;
import dev.neki.planner.route.BoundFootprints;
import dev.neki.topology.Placement;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Wraps the plan of a write in a {@link TriggeredWrite}, if the router runs any of its triggers. */
record DivertedTriggers(WriteContext context, Rel root) {
    Plan around(Plan plan) {
        List<Modification> writes = WriteTrees.find(root, Modification.class);
        List<Integer> targets = WriteOrder.of(root).stream()
                .map(write -> write.target().table().oid())
                .toList();
        Set<Integer> reached = new HashSet<>();
        List<TriggeredWrite.Opening> openings = new ArrayList<>();
        Set<String> deferrable = new HashSet<>();
        for (Modification write : writes) {
            Triggers triggers = new Triggers(context, write);

            // No other statement would have a shard check the rights on such a view.
            boolean opens = InsteadOfStage.applies(context, write);
            for (Triggers.Fired fired : triggers.fired()) {
                Trigger trigger = fired.trigger();
                check(fired, triggers.isDiverted(fired));
                if (triggers.isDiverted(fired)) {
                    if (!trigger.forEachRow()) {
                        checkStatementTrigger(fired, writes);
                    }
                    reached.add(fired.part().oid());
                    opens |= !trigger.forEachRow() && !fired.changed().byAction();
                    if (trigger.deferrable() && !runsOnShards(fired)) {
                        deferrable.add(
                                fired.part().schema() + "." + fired.part().name() + "." + trigger.name());
                    }
                }
            }
            if (!(reached.isEmpty() && context.keys().isUsual())
                    && triggers.changed().stream()
                            .map(triggers::onShards)
                            .anyMatch(code -> code.has(Footprint.Trait.UNNAMED_SETTINGS))) {
                throw new RefusalException(
                        "code that the shards run for a write whose triggers the router runs may change any setting",
                        "Have it name the settings that it changes.");
            }
            if (opens) {
                openings.addAll(openings(write));
            }
        }
        if (reached.isEmpty() && context.keys().isUsual()) {
            return plan;
        }
        Effects effects = plan.effects();
        // The keys are checked before the AFTER triggers run, and not after the statement.
        Effects outer = new Effects(
                true,
                effects.locksRows(),
                effects.changesSession(),
                effects.tables(),
                ConstraintMaintenance.NONE,
                effects.needs(),
                List.of());
        return new TriggeredWrite(
                plan,
                targets,
                reached,
                openings,
                deferrable,
                context.keys(),
                outer.needing(Set.of(Requirement.ROUTINE_CALLS)));
    }

    private boolean runsOnShards(Triggers.Fired fired) {
        Footprint code = context.footprints().ofTrigger(fired.part(), fired.trigger());
        TablePlacement placement = context.placements().of(fired.part());
        return context.runsOnEach(code, placement.shards())
                && (placement.shards().size() == 1
                        || !(code.has(Footprint.Trait.CLOCK) || placement.placement() instanceof Placement.Reference));
    }

    private void check(Triggers.Fired fired, boolean diverted) {
        Trigger trigger = fired.trigger();
        if (context.footprints()
                .leavesRules(fired.changed().table(), fired.changed().events())) {
            throw fired.refusal("it needs the router, and its table has rules");
        } else if (diverted
                && trigger.forEachRow()
                && trigger.transitionTables()
                && (trigger.definitionSql() != null
                        || !context.catalog().children(fired.part()).isEmpty())) {
            throw fired.refusal("it is FOR EACH ROW, and has transition tables with rows that it does not fire for");
        } else if (diverted && trigger.forEachRow() && trigger.transitionTables() && isInCycle(fired.changed())) {
            // Postgres starts new transition tables for the rows that come after a trigger has read the old ones.
            throw fired.refusal(
                    "it is FOR EACH ROW, and has transition tables to which a cascade may add rows after it has fired");
        } else if (diverted && !conditionRunsOnShards(fired)) {
            throw fired.refusal("its shards cannot evaluate its WHEN condition");
        } else if (!diverted && context.isRowByRow() && !fired.changed().byAction() && !trigger.precedesRow()) {
            throw fired.refusal(
                    "it is not in PL/pgSQL, so it cannot wait for the end of a statement that is written row by row");
        }
    }

    /** Whether an action changes a table that the statement itself changes too, or that refers to itself. */
    private boolean isInCycle(Triggers.Changed changed) {
        int table = changed.table().oid();
        return changed.byAction()
                && (changed.table().foreignKeys().stream().anyMatch(key -> key.referenced() == table)
                        || WriteOrder.of(root).stream()
                                .anyMatch(write -> write.target().table().oid() == table));
    }

    private void checkStatementTrigger(Triggers.Fired fired, List<Modification> writes) {
        Trigger trigger = fired.trigger();
        if (trigger.timing() == Trigger.Timing.BEFORE && !fired.changed().byAction()) {
            // In Postgres the statement has its snapshot by then, and here it takes one afterwards.
            Footprint code = context.footprints().ofTrigger(fired.part(), trigger);
            if (tablesRead(writes)
                    .anyMatch(table -> code.has(Footprint.Trait.UNREADABLE)
                            || code.writes().contains(table))) {
                throw WriteRefusals.inSteps(
                        "it would see what statement trigger \"" + trigger.name() + "\" writes before it");
            }
        } else if (!trigger.columns().isEmpty() && isUpdatedTwice(fired.part(), writes)) {
            // Postgres lets a later update of the table cancel the trigger, and goes by that one's columns.
            throw WriteRefusals.inSteps("statement trigger \"" + trigger.name()
                    + "\" is for some columns of a table that both it and a foreign key's action update");
        } else if (trigger.timing() == Trigger.Timing.AFTER && isActedOnAfterItsPart(fired)) {
            throw WriteRefusals.inSteps("statement trigger \"" + trigger.name()
                    + "\" would fire for one part, and again for the action of a later part's foreign key");
        }
    }

    /** Returns the tables that the statement and its STABLE functions read, with their partitions and parents. */
    private Stream<Relation> tablesRead(List<Modification> writes) {
        Set<Integer> inserted = writes.stream()
                .filter(Modification.Insert.class::isInstance)
                .map(write -> write.target().id())
                .collect(Collectors.toSet());
        Stream<Relation> scanned = Trees.scans(root).stream()
                .filter(scan -> !inserted.contains(scan.id()))
                .map(scan -> context.catalog().relation(scan.table().oid()));
        Stream<Relation> inFunctions = WriteTrees.find(root, Scalar.Call.class).stream()
                .filter(call -> call.function().volatility() != Volatility.VOLATILE)
                .flatMap(call -> context.footprintOf(call.function()).reads().stream());
        return Stream.concat(scanned, inFunctions)
                .flatMap(table ->
                        context.catalog().withDescendants(context.catalog().root(table)).stream());
    }

    private boolean isActedOnAfterItsPart(Triggers.Fired fired) {
        return !fired.changed().byAction()
                && WriteOrder.of(root).stream()
                        .dropWhile(write ->
                                write.target().table().oid() != fired.part().oid())
                        .skip(1)
                        .flatMap(write -> new Triggers(context, write).fired().stream())
                        .anyMatch(later -> later.changed().byAction()
                                && later.part().equals(fired.part())
                                && later.trigger().equals(fired.trigger())
                                && !Collections.disjoint(
                                        later.changed().events(),
                                        fired.changed().events()));
    }

    private boolean isUpdatedTwice(Relation table, List<Modification> writes) {
        return writes.stream()
                        .flatMap(write -> new Triggers(context, write).changed().stream())
                        .filter(changed -> changed.table().equals(table)
                                && changed.events().contains(Footprints.Event.UPDATE))
                        .map(Triggers.Changed::byAction)
                        .distinct()
                        .count()
                > 1;
    }

    private boolean conditionRunsOnShards(Triggers.Fired fired) {
        String definition = fired.trigger().definitionSql();
        if (definition == null) {
            return true;
        }
        Footprint code = context.footprints()
                .ofSyntax(
                        requireNonNull(((CreateTrigger) Parser.parse(definition).getFirst()).when()));
        return context.runsOnEach(code, context.placements().of(fired.part()).shards()) && !code.mayWrite();
    }

    /** Returns a statement for each kind of change, in the order in which Postgres fires BEFORE STATEMENT triggers. */
    private List<TriggeredWrite.Opening> openings(Modification write) {
        WriteTarget target = context.target(write.target());
        if (write.target().table().through() != null) {
            throw BackToView.refusal(write);
        }
        String table = TypeNames.qualified(
                target.relation().schema(), target.relation().name());
        String assignments = write.updates().stream()
                .map(each -> Quoting.identifier(each.target().name()) + " = DEFAULT")
                .distinct()
                .collect(Collectors.joining(", "));
        return BoundFootprints.events(write).stream()
                .sorted()
                .map(event -> switch (event) {
                    case INSERT -> "INSERT INTO " + table + " SELECT";
                    case UPDATE -> "UPDATE " + table + " SET " + assignments;
                    case DELETE, TRUNCATE -> "DELETE FROM " + table;
                })
                .map(sql -> new TriggeredWrite.Opening(
                        sql + " WHERE false", target.placement().shards()))
                .toList();
    }
}
