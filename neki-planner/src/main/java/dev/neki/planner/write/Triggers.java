package dev.neki.planner.write;

import dev.neki.planner.bound.Modification;
import dev.neki.planner.catalog.ForeignKey;
import dev.neki.planner.catalog.PgFunction;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.catalog.TablePlacement;
import dev.neki.planner.catalog.Trigger;
import dev.neki.planner.footprint.Footprint;
import dev.neki.planner.footprint.Footprint.Trait;
import dev.neki.planner.footprint.Footprints;
import dev.neki.planner.footprint.Footprints.Event;
import dev.neki.planner.plan.Effects;
import dev.neki.planner.plan.RefusalException;
import dev.neki.planner.plan.Requirement;
import dev.neki.planner.route.BoundFootprints;
import dev.neki.topology.Placement;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * The code that a write sets off on its shards: triggers, policies, checks and generated columns, of its table and of
 * those that its foreign keys' actions reach. A shard may run such code only if it has all that the code uses.
 */
final class Triggers {
    private final WriteContext context;
    private final Modification write;
    private final Map<Relation, Set<Event>> changed = new LinkedHashMap<>();
    private final Set<ForeignKey> settingDefaults = new LinkedHashSet<>();

    Triggers(WriteContext context, Modification write) {
        this.context = context;
        this.write = write;
        reach(context.target(write.target()).relation(), BoundFootprints.events(write));
    }

    /**
     * Refuses the write unless all that code does on each shard what it would do on one server.
     *
     * @param relocates whether the caller moves {@link RekeyedRows} to their shards
     */
    void check(boolean relocates) {
        Relation named = context.target(write.target()).relation();
        if (Footprints.selectsByRule(named, BoundFootprints.events(write))) {
            throw new RefusalException(
                    "a rule on \"" + named.name() + "\" makes this write return the rows of a query",
                    "Use a trigger, or call the query yourself.");
        }
        changed.forEach((table, events) -> {
            TablePlacement placement = context.placements().of(table);
            Footprint code = settingDefaults.stream()
                    .filter(key -> key.relation() == table.oid())
                    .flatMap(key -> key.columns().stream())
                    .flatMap(name -> table.column(name).stream())
                    .map(context.footprints()::ofDefault)
                    .reduce(context.footprints().ofWrite(table, events), Footprint::and);
            if (!code.hosts(context.placements(), placement.shards()).equals(placement.shards())) {
                throw new RefusalException(
                        subject(table) + code.shortfall(context.placements(), placement.shards()), remedy(code));
            }
            if (placement.shards().size() > 1) {
                if (table.hasRules()) {
                    throw new RefusalException(
                            "table \"" + table.name() + "\" has rules, which each of its shards would apply",
                            "Drop the rules, and write their statements out.");
                }
                if (placement.placement() instanceof Placement.Reference && code.has(Trait.VOLATILE)) {
                    throw new RefusalException(
                            subject(table) + "calls a volatile function, which would make its copies differ",
                            "Compute the value in the statement or in a default, where all copies get the same.");
                }
                context.firing(table, events)
                        .forEach(trigger -> check(table, trigger, relocates && table.equals(named)));
            }
        });
    }

    /**
     * Returns what the executor must prepare for that the write's tree does not show: the triggers that the actions of
     * foreign keys set off may read the time, and those and the expressions of indexes may use the session.
     */
    Effects unseenEffects() {
        Footprint code = Footprint.NONE;
        for (var each : changed.entrySet()) {
            code = code.and(context.footprints().ofWrite(each.getKey(), each.getValue()));
        }
        Set<Requirement> times = code.requirements(context.placements());
        times.retainAll(Set.of(Requirement.TIME_IN_CODE, Requirement.STATEMENT_TIME));
        return changed.keySet().stream()
                .map(context.footprints()::ofIndexes)
                .reduce(code, Footprint::and)
                .onSession()
                .needing(times);
    }

    private void check(Relation table, Trigger trigger, boolean relocates) {
        PgFunction function = context.catalog().function(trigger.function());
        String name = "trigger \"" + trigger.name() + "\" on \"" + table.name() + "\" ";
        if (trigger.transitionTables()) {
            throw new RefusalException(
                    name + "has transition tables, which would hold only one shard's rows",
                    "Use a trigger FOR EACH ROW.");
        }
        if (RekeyedRows.assignsKey(context, table, trigger)) {
            (relocates
                            ? new RekeyedRows(context, context.target(write.target())).obstacle(write)
                            : Optional.of("COPY and the actions of foreign keys cannot follow"))
                    .ifPresent(cause -> {
                        throw new RefusalException(
                                name + "may change the shard key, which " + cause,
                                "Write it in PL/pgSQL, return NEW or OLD, and set the key in the statement or by a default.");
                    });
        }
        if (context.footprints().of(function).has(Trait.CLOCK)) {
            throw new RefusalException(
                    name + "would read a different time on each shard",
                    "Call now() in the body of the trigger's own PL/pgSQL function, not in another function. In an INSERT there, name each column whose default reads the time, and give it now().");
        }
    }

    private void reach(Relation table, Set<Event> events) {
        if (!changed.computeIfAbsent(table, firstSeen -> EnumSet.noneOf(Event.class))
                .addAll(events)) {
            return;
        }
        for (ForeignKey key : context.catalog().foreignKeysTo(table)) {
            Relation referrer = context.catalog().relation(key.relation());
            if (events.contains(Event.DELETE) && key.onDelete().changesRows()) {
                noteDefaults(key, key.onDelete());
                reach(referrer, Set.of(key.onDelete() == ForeignKey.Action.CASCADE ? Event.DELETE : Event.UPDATE));
            }
            if (events.contains(Event.UPDATE)
                    && key.onUpdate().changesRows()
                    && mayAssign(table, key.referencedColumns())) {
                noteDefaults(key, key.onUpdate());
                reach(referrer, Set.of(Event.UPDATE));
            }
        }
    }

    private void noteDefaults(ForeignKey key, ForeignKey.Action action) {
        if (action == ForeignKey.Action.SET_DEFAULT) {
            settingDefaults.add(key);
        }
    }

    private boolean mayAssign(Relation table, List<String> columns) {
        return !(write instanceof Modification.Update update
                        && update.target().table().oid() == table.oid())
                || update.writes().stream()
                        .anyMatch(each -> columns.contains(each.target().name()));
    }

    private static String subject(Relation table) {
        return (table.kind() == Relation.Kind.VIEW
                        ? "a write through view \""
                        : "a trigger, policy or constraint of \"")
                + table.name() + "\" ";
    }

    private static String remedy(Footprint code) {
        return "Code on a shard can read reference tables, use its own row's shard key in tables sharded alike, and insert into tables sharded at random. "
                + (code.has(Trait.SEQUENCES) ? "Give new rows ids from uuidv7()." : "Do the rest in the application.");
    }
}
