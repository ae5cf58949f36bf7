package dev.neki.planner.write;

import dev.neki.planner.bind.RuleRefusals;
import dev.neki.planner.bound.Modification;
import dev.neki.planner.catalog.Attribute;
import dev.neki.planner.catalog.ForeignKey;
import dev.neki.planner.catalog.PgFunction;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.catalog.TablePlacement;
import dev.neki.planner.catalog.Trigger;
import dev.neki.planner.footprint.Footprint;
import dev.neki.planner.footprint.Footprint.Trait;
import dev.neki.planner.footprint.Footprints;
import dev.neki.planner.footprint.Footprints.Event;
import dev.neki.planner.keys.GlobalKeys;
import dev.neki.planner.plan.Effects;
import dev.neki.planner.plan.RefusalException;
import dev.neki.planner.plan.Requirement;
import dev.neki.planner.plan.write.WriteRefusals;
import dev.neki.planner.route.BoundFootprints;
import dev.neki.topology.Placement;
import dev.neki.topology.TableName;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The code that a write sets off on its shards: triggers, policies, checks and generated columns, of its table and of
 * those that its foreign keys' actions reach. A shard may run such code only if it has all that the code uses.
 */
final class Triggers {
    private static final Pattern OID_AS_NUMBER =
            Pattern.compile("(?i)\\btg_relid\\b(?!\\s*::\\s*regclass)|\\breg[a-z]+\\s*::\\s*(oid|int|bigint)");

    private final WriteContext context;
    private final Modification write;
    private final Relation named;
    private final Map<Relation, Set<Event>> byActions = new LinkedHashMap<>();
    private final Set<ForeignKey> settingDefaults = new LinkedHashSet<>();
    private final Set<ForeignKey> removing = new LinkedHashSet<>();
    private final Set<ForeignKey> rekeying = new LinkedHashSet<>();

    Triggers(WriteContext context, Modification write) {
        this.context = context;
        this.write = write;
        this.named = context.target(write.target()).relation();
        reach(named, BoundFootprints.events(write));
    }

    /**
     * A table that the write changes.
     *
     * @param byAction whether a foreign key's action does so, and not the statement itself
     */
    record Changed(Relation table, Set<Event> events, boolean byAction) {}

    /** A trigger that the write may fire, on a table or on the given partition or inheritance child of it. */
    record Fired(Changed changed, Relation part, Trigger trigger) {
        RefusalException refusal(String cause) {
            return WriteRefusals.cannotFire(trigger.name(), part.name(), cause);
        }
    }

    /** Returns the tables that the write changes, the named one first. That may come again, if it refers to itself. */
    List<Changed> changed() {
        List<Changed> all = new ArrayList<>(List.of(new Changed(named, BoundFootprints.events(write), false)));
        byActions.forEach((table, events) -> all.add(new Changed(table, events, true)));
        return all;
    }

    List<Fired> fired() {
        return changed().stream()
                .flatMap(changed -> context.catalog().withDescendants(changed.table()).stream()
                        .flatMap(part -> Footprints.firing(changed.table(), part, changed.events())
                                .map(trigger -> new Fired(changed, part, trigger))))
                .toList();
    }

    /** Returns the foreign keys whose referenced rows the write may delete or give another key. */
    Set<ForeignKey> removing() {
        return removing;
    }

    /** Returns the foreign keys by which the rows that it stores may come to refer to others. */
    List<ForeignKey> referring() {
        return changed().stream()
                .flatMap(changed -> context.catalog().withDescendants(changed.table()).stream()
                        .flatMap(part -> part.foreignKeys().stream())
                        .filter(key -> changed.events().contains(Event.INSERT)
                                || (changed.events().contains(Event.UPDATE)
                                        && (!key.validated() || mayAssign(changed.table(), key.columns())))))
                .toList();
    }

    /** Returns the foreign keys whose actions change a shard key, other than by following that of the referenced row. */
    Set<ForeignKey> rekeying() {
        return rekeying;
    }

    /**
     * Whether only the router can run the BEFORE triggers and the defaults of a table that an action changes.
     *
     * @param startedByRouter whether the action is a statement of its own, so that a shard would count its triggers one level less deep
     */
    boolean needsRouter(Changed changed, boolean startedByRouter) {
        TablePlacement placement = context.placements().of(changed.table());
        return !runsAlike(defaults(changed.table()), placement)
                || fired().stream()
                        .filter(fired -> fired.changed().equals(changed)
                                && WriteLevel.ROW_BY_ROW.diverts(fired.trigger(), context.catalog()))
                        .anyMatch(fired ->
                                (startedByRouter && asksForDepth(fired.trigger())) || isBeyondShards(fired, placement));
    }

    private boolean isBeyondShards(Fired fired, TablePlacement placement) {
        Trigger trigger = fired.trigger();
        if (trigger.timing() != Trigger.Timing.BEFORE) {
            return false;
        }
        Footprint code = context.footprints().ofTrigger(fired.part(), trigger);
        return !runsAlike(code, placement)
                || (placement.shards().size() > 1
                        && (!trigger.forEachRow()
                                || code.has(Trait.CLOCK)
                                || showsShardOids(fired)
                                || RekeyedRows.assignsKey(context, fired.part(), trigger)));
    }

    /** Whether a trigger may use an OID as a number, where that would not be the one that clients know. */
    boolean showsShardOids(Fired fired) {
        return !context.placements()
                        .of(fired.part())
                        .shards()
                        .equals(List.of(context.placements().topology().authoritativeShard()))
                && OID_AS_NUMBER
                        .matcher(context.catalog()
                                .function(fired.trigger().function())
                                .body())
                        .find();
    }

    private boolean runsAlike(Footprint code, TablePlacement placement) {
        return context.runsOnEach(code, placement.shards())
                && !(placement.placement() instanceof Placement.Reference
                        && placement.shards().size() > 1
                        && code.mayDifferBetweenCopies());
    }

    /** An AFTER trigger's function runs at the statement's own depth, and only its condition inside the action. */
    private boolean asksForDepth(Trigger trigger) {
        String code = trigger.definitionSql()
                + (trigger.timing() == Trigger.Timing.BEFORE
                        ? context.catalog().function(trigger.function()).body()
                        : "");
        return code.toLowerCase(Locale.ROOT).contains("pg_trigger_depth");
    }

    private Footprint defaults(Relation table) {
        return settingDefaults.stream()
                .filter(key -> key.relation() == table.oid())
                .flatMap(key -> key.columns().stream())
                .flatMap(name -> table.column(name).stream())
                .map(context.footprints()::ofDefault)
                .reduce(Footprint.NONE, Footprint::and);
    }

    /** Whether the router runs the action as a statement of its own, for which all that it sets off is planned anew. */
    private boolean isActedOnByRouter(Changed changed) {
        return changed.byAction()
                && context.keys().actedOnByRouter().contains(changed.table().oid());
    }

    /** Returns the roots of the tables that actions change as soon as a shard has run the write, and not after the statement. */
    List<Relation> changedAtOnce() {
        GlobalKeys keys = new GlobalKeys(context.placements());
        return byActions.keySet().stream()
                .filter(table -> table.foreignKeys().stream()
                        .anyMatch(key -> keys.isLocal(key)
                                && !context.postpones(key)
                                && (key.onDelete().changesRows()
                                        || key.onUpdate().changesRows())
                                && changed().stream()
                                        .anyMatch(changed -> changed.table().oid() == key.referenced())))
                .map(context.catalog()::root)
                .toList();
    }

    /** Returns the tables that the code which the shards run for the write may change. */
    Stream<Relation> writesOnShards() {
        return changed().stream().flatMap(changed -> onShards(changed).writes().stream());
    }

    /** Whether the router runs a trigger at the context's level. */
    boolean isDiverted(Fired fired) {
        return levelOf(fired.changed()).diverts(fired.trigger(), context.catalog());
    }

    private WriteLevel levelOf(Changed changed) {
        return changed.byAction() ? context.level().ofActions() : context.level();
    }

    /** Returns what the shards run for the change of one table. */
    Footprint onShards(Changed changed) {
        if (isActedOnByRouter(changed)) {
            return Footprint.NONE;
        }
        Footprints left = context.footprintsAt(levelOf(changed));
        // Row security does not apply to the action of a foreign key.
        return changed.byAction() || new WritePolicies(context, write).areCheckedInRouter()
                ? left.ofWriteApartFromPolicies(changed.table(), changed.events())
                : left.ofWrite(changed.table(), changed.events());
    }

    /**
     * Refuses the write unless all that code does on each shard what it would do on one server.
     *
     * @param relocates whether the caller moves {@link RekeyedRows} to their shards
     */
    void check(boolean relocates) {

        if (Footprints.selectsByRule(named, BoundFootprints.events(write))) {
            throw RuleRefusals.returnsRowsOrNotifies(named);
        }
        changed().stream().filter(changed -> !isActedOnByRouter(changed)).forEach(changed -> {
            Relation table = changed.table();
            TablePlacement placement = context.placements().of(table);
            if (wouldApplyRules(changed)) {
                throw RuleRefusals.shardsWouldApply(table);
            }
            Footprint code = onShards(changed).and(defaults(table));
            if (!code.hosts(context.placements(), placement.shards()).equals(placement.shards())) {
                throw new RefusalException(
                        subject(table) + code.shortfall(context.placements(), placement.shards()),
                        "The router runs triggers in PL/pgSQL. Do the rest in such a trigger, or in the application.");
            }
            if (placement.shards().size() > 1) {
                if (placement.placement() instanceof Placement.Reference && code.has(Trait.VOLATILE)) {
                    throw new RefusalException(
                            subject(table) + "calls a volatile function, which would make its copies differ",
                            "Compute the value in the statement or in a default, where all copies get the same.");
                }
            }
        });
        for (Fired fired : fired()) {
            if (isActedOnByRouter(fired.changed())) {
                continue;
            }
            if (!isDiverted(fired)
                    && context.placements().of(fired.part()).shards().size() > 1) {
                check(fired, relocates && !fired.changed().byAction());
            }
            if (fired.changed().byAction() && fired.trigger().precedesRow()) {
                refuseDepthAcrossShards(fired);
            }
        }
    }

    /**
     * Returns the effects that the write's tree does not show. The actions of foreign keys change further tables, and the code that
     * they set off may use others, the time and the session. The expressions of indexes may use the session too.
     */
    Effects unseenEffects() {
        Footprint code = Footprint.NONE;
        for (Changed changed : changed()) {
            code = code.and(onShards(changed));
        }
        Footprint all = byActions.keySet().stream().map(this::defaults).reduce(code, Footprint::and);
        Set<TableName> tables = Stream.of(byActions.keySet(), all.reads(), all.writes())
                .flatMap(Set::stream)
                .filter(table -> !table.isSystem())
                .map(context.placements()::nameOf)
                .collect(Collectors.toSet());
        Set<Requirement> times = code.requirements(context.placements());
        times.retainAll(Set.of(Requirement.TIME_IN_CODE, Requirement.STATEMENT_TIME));
        return changed().stream()
                .map(Changed::table)
                .map(context.footprints()::ofIndexes)
                .reduce(code, Footprint::and)
                .onSession()
                .and(new Effects(false, false, false, tables))
                .needing(times);
    }

    /** The router cannot take over the rules that a foreign key's action fires. */
    private boolean wouldApplyRules(Changed changed) {
        Relation table = changed.table();
        boolean left = context.footprints().leavesRules(table, changed.events());
        boolean byAction =
                changed.byAction() && !Footprints.rules(table, changed.events()).isEmpty();
        return context.placements().of(table).shards().size() > 1 ? left || byAction : byAction && !left;
    }

    private void check(Fired fired, boolean relocates) {
        Relation table = fired.changed().table();
        Trigger trigger = fired.trigger();
        PgFunction function = context.catalog().function(trigger.function());

        if (trigger.transitionTables()) {
            throw fired.refusal("its transition tables would hold only one shard's rows");
        }
        if (RekeyedRows.assignsKey(context, table, trigger)) {
            (relocates
                            ? new RekeyedRows(context, context.target(write.target())).obstacle(write)
                            : Optional.of("COPY and the actions of foreign keys cannot follow"))
                    .ifPresent(cause -> {
                        throw fired.refusal("it may change the shard key, which " + cause);
                    });
        }
        if (context.footprints().of(function).has(Trait.CLOCK)) {
            throw fired.refusal("it would read a different time on each shard");
        }
    }

    /** The router runs an action across shards in a statement of its own, where its triggers are one level less deep. */
    private void refuseDepthAcrossShards(Fired fired) {
        GlobalKeys keys = new GlobalKeys(context.placements());
        if (asksForDepth(fired.trigger())
                && !byActions.keySet().stream()
                        .flatMap(table -> table.foreignKeys().stream())
                        .allMatch(keys::isLocal)) {
            throw fired.refusal("it asks for pg_trigger_depth(), which is not right in an action across shards");
        }
    }

    private void reach(Relation table, Set<Event> events) {
        for (Relation part : context.catalog().withDescendants(table)) {
            for (ForeignKey key : context.catalog().foreignKeysTo(part)) {
                if (events.contains(Event.DELETE)) {
                    act(key, key.onDelete(), true);
                }
                if (events.contains(Event.UPDATE) && mayAssign(table, key.referencedColumns())) {
                    act(key, key.onUpdate(), false);
                }
            }
        }
    }

    private void act(ForeignKey key, ForeignKey.Action action, boolean deleted) {
        removing.add(key);
        if (!action.changesRows()) {
            return;
        }
        Relation referrer = context.catalog().relation(key.relation());
        boolean cascades = action == ForeignKey.Action.CASCADE;
        if (action == ForeignKey.Action.SET_DEFAULT) {
            settingDefaults.add(key);
        }
        if (!(cascades && deleted)) {
            TablePlacement referenced =
                    context.placements().of(context.catalog().relation(key.referenced()));
            List<String> assigned =
                    deleted && !key.deleteSetColumns().isEmpty() ? key.deleteSetColumns() : key.columns();
            boolean rekeys = assigned.stream()
                    .filter(context.placements().of(referrer)::isKeyColumn)
                    .anyMatch(column -> !(cascades
                            && referenced.isKeyColumn(
                                    key.referencedColumns().get(key.columns().indexOf(column)))));
            if (rekeys) {
                rekeying.add(key);
            }
        }
        follow(referrer, Set.of(cascades && deleted ? Event.DELETE : Event.UPDATE));
    }

    private void follow(Relation referrer, Set<Event> events) {
        if (byActions
                .computeIfAbsent(referrer, firstSeen -> EnumSet.noneOf(Event.class))
                .addAll(events)) {
            reach(referrer, events);
        }
    }

    private boolean mayAssign(Relation table, List<String> columns) {
        return byActions.getOrDefault(table, Set.of()).contains(Event.UPDATE)
                || columns.stream().flatMap(name -> table.column(name).stream()).anyMatch(Attribute::isGenerated)
                || write.updates().stream()
                        .anyMatch(each -> columns.contains(each.target().name()))
                || context.firing(table, Set.of(Event.UPDATE))
                        .anyMatch(trigger -> columns.stream()
                                .anyMatch(column -> context.footprints().mayAssign(trigger, column)));
    }

    private static String subject(Relation table) {
        return "a trigger, policy, constraint or view that a write to \"" + table.name() + "\" runs ";
    }
}
