package dev.neki.planner.footprint;

import dev.neki.parser.Parser;
import dev.neki.planner.bound.SqlType;
import dev.neki.planner.catalog.Attribute;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.ForeignKey;
import dev.neki.planner.catalog.Index;
import dev.neki.planner.catalog.Policy;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.catalog.TablePlacement;
import dev.neki.planner.catalog.Trigger;
import dev.neki.planner.footprint.Footprint.Trait;
import dev.neki.planner.footprint.Footprints.Event;
import dev.neki.planner.keys.GlobalKeys;
import dev.neki.topology.Placement;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The part of a {@link Reach} that follows the use of a relation to its query, policies, triggers, rules, checks and defaults. */
record TableReach(Reach reach) {
    /** A pooled connection has other sessions' statements, unless a statement says that it uses the session's state. */
    private static final Set<String> SHOW_PREPARED_STATEMENTS =
            Set.of("pg_prepared_statements", "pg_backend_memory_contexts");

    /** These show pooled connections where the client expects sessions. */
    private static final Set<String> SHOW_SESSIONS = Set.of("pg_cursors", "pg_locks", "pg_stat_activity");

    /** The router adds up the shards' rows of these, or refuses them. */
    private static final Pattern COUNT_FOR_ONE_SERVER = Pattern.compile("pg_(stat|statio|replication)_|pg_stats$");

    void read(Relation relation, boolean byOwnKey) {
        if (relation.isSystem()) {
            boolean isPartial = reach.placements().topology().shards().size() > 1
                    && COUNT_FOR_ONE_SERVER.matcher(relation.name()).lookingAt();
            if ((isPartial
                            || SHOW_SESSIONS.contains(relation.name())
                            || !relation.schemaColumns().isEmpty())
                    && reach.isUsersStoredCode()) {
                reach.found().add(Trait.CLIENT_VALUES);
            }
            scan(relation);
            return;
        }
        if (reach.isRoutersObject(relation.schema())) {
            reach.found().read(relation, byOwnKey);
            reach.routersObject(apart -> apart.tables().read(relation, byOwnKey));
            return;
        }
        reach.once("read " + byOwnKey, relation.oid(), () -> {
            if (relation.kind() == Relation.Kind.VIEW) {
                definition(relation);
            } else {
                reach.found().read(relation, byOwnKey);
                if (reach.caller().hidesRows()) {
                    reach.found().add(Trait.HIDDEN_READS);
                }
                policies(relation, Set.of());
            }
        });
    }

    /** Follows what a scan of a relation sets off, apart from the query of a user's view. */
    void scan(Relation relation) {
        if (relation.isSystem() && reach.isUsersStoredCode()) {
            reach.found().add(Trait.SERVER_VALUES);
            reach.looksIntoCatalog();
        }
        if (relation.isSystem() && SHOW_PREPARED_STATEMENTS.contains(relation.name())) {
            reach.found().add(Trait.SESSION_STATE);
        }
        policies(relation, Set.of());
    }

    /** Follows a write that one shard makes by itself, with the foreign keys that the router cannot see. */
    void write(Relation table, Set<Event> events, boolean byOwnKey) {
        reach.once("write " + events + byOwnKey, table.oid(), () -> {
            if (table.kind() != Relation.Kind.VIEW) {
                reach.found().write(table, byOwnKey);
            }
            if (events.isEmpty()) {
                lockPolicies(table);
            }
            consequences(table, events);
            catalog().withDescendants(table).forEach(part -> foreignKeys(part, events, byOwnKey));
        });
    }

    void consequences(Relation table, Set<Event> events) {
        rules(table, events);
        consequences(table, events, trigger -> false);
    }

    void rules(Relation table, Set<Event> events) {
        Footprints.rules(table, events)
                .forEach(rule -> reach.inStoredText().asOwner().byName(() -> RoutineSource.actions(rule)));
    }

    /** Follows what a write sets off, apart from its rules and from those triggers of its table that the router runs. */
    void consequences(Relation table, Set<Event> events, Predicate<Trigger> diverted) {
        policies(table, events);
        consequencesApartFromPolicies(table, events, diverted);
    }

    void consequencesApartFromPolicies(Relation table, Set<Event> events, Predicate<Trigger> diverted) {
        if (table.isSystem() && table.name().equals("pg_settings")) {
            reach.found().set(null);
        }
        boolean replaced = table.triggers().stream()
                .anyMatch(trigger -> trigger.timing() == Trigger.Timing.INSTEAD
                        && events.stream().allMatch(event -> Footprints.fires(trigger, event)));
        if (table.kind() == Relation.Kind.VIEW && !table.isSystem()) {
            // The router reads a view itself if it runs the triggers that replace the write.
            if (!replaced || Footprints.firing(table, table, events).anyMatch(diverted.negate())) {
                definition(table);
            }
            table.columns().forEach(this::defaultOf);
            if (!replaced) {
                new SyntaxReach(reach.inStoredText().asOwner()).writeThrough(table, events);
            }
        }

        for (Relation part : catalog().withDescendants(table)) {
            Footprints.firing(table, part, events).filter(diverted.negate()).forEach(trigger -> trigger(part, trigger));
            if (events.contains(Event.INSERT) || events.contains(Event.UPDATE)) {
                part.checks().forEach(check -> overRow(part, check.conditionSql()));
                part.columns().stream()
                        .filter(Attribute::isGenerated)
                        .forEach(column -> overRow(part, column.defaultSql()));
                part.columns().forEach(column -> reach.routines().domainChecks(column.type()));
            }
        }
    }

    /** Follows the policies that bind the role when it reads the table, or changes it in these ways. */
    void policies(Relation table, Set<Event> events) {
        for (Policy policy : binding(table)) {
            boolean reading = policy.command() == Policy.Command.ALL || policy.command() == Policy.Command.SELECT;
            if (reading || events.contains(Event.valueOf(policy.command().name()))) {
                condition(table, policy.usingSql(), events);
                condition(table, events.isEmpty() ? null : policy.checkSql(), events);
            }
        }
    }

    /** Follows the policies that bind only a read that locks rows, which are those for UPDATE. */
    void lockPolicies(Relation table) {
        binding(table).stream()
                .filter(policy -> policy.command() == Policy.Command.UPDATE)
                .forEach(policy -> condition(table, policy.usingSql(), Set.of()));
    }

    private List<Policy> binding(Relation table) {
        String role = reach.caller().role();
        if (!table.rowSecurity() || isExempt(table)) {
            return List.of();
        }
        return table.policies().stream()
                .filter(policy -> role == null
                        || policy.roles().isEmpty()
                        || policy.roles().stream().anyMatch(named -> catalog().hasPrivilegesOf(role, named)))
                .toList();
    }

    /** Follows the defaults of the columns that are not given a value. */
    void defaults(Relation table, List<String> given) {
        reach.once(
                "defaults " + given,
                table.oid(),
                () -> table.columns().stream()
                        .filter(column -> !given.contains(column.name()))
                        .forEach(this::defaultOf));
    }

    /** Follows a column's default. That of an identity column uses a sequence. */
    void defaultOf(Attribute column) {
        if (column.isIdentity()) {
            reach.found().add(Trait.SEQUENCES);
        }
        String sql = column.defaultSql() != null
                ? column.defaultSql()
                : catalog().type(column.type()).defaultSql();
        // A generated column's expression counts among the consequences of a write.
        if (sql != null && !column.isGenerated()) {
            reach.stored(
                    sql,
                    List.of("default", column.type()),
                    (code, value) -> code.defaultValue(value, SqlType.of(column.type())),
                    Map.of(),
                    false);
        }
    }

    void indexes(Relation table) {
        for (Relation part : catalog().withDescendants(table)) {
            for (Index index : part.indexes()) {
                overRow(part, index.predicateSql());
                index.keys().forEach(key -> overRow(part, key.expressionSql()));
            }
        }
    }

    void trigger(Relation part, Trigger trigger) {
        // All partitions have the same columns, so the function is bound once for them.
        Relation table = part.partition() ? catalog().root(part) : part;
        Map<List<String>, KeyOrigin> rows = new HashMap<>();
        if (trigger.forEachRow()) {
            boolean hasNew = trigger.onInsert() || trigger.onUpdate();
            boolean hasOld = trigger.onDelete() || trigger.onUpdate();
            if (!hasNew || keepsKey(part)) {
                rows.putAll(keyOfRow(table, "new", hasNew, trigger.onDelete()));
            }
            rows.putAll(keyOfRow(table, "old", hasOld, trigger.onInsert()));
        }
        Reach inner = reach.with(reach.caller()
                .forRow(trigger.forEachRow() && reach.placements().of(table).placement() instanceof Placement.Sharded));
        inner.routines().function(catalog().function(trigger.function()), table, rows);
        String definition = trigger.definitionSql();
        if (definition != null) {
            inner.inStoredText()
                    .code(
                            List.of(definition, table),
                            code -> code.triggerCondition(RoutineSource.condition(definition), table),
                            () -> List.of(RoutineSource.condition(definition)),
                            rows,
                            true);
        }
    }

    /** Returns the origins of the key's columns in NEW or OLD, which is NULL for an event that has no such row. */
    private Map<List<String>, KeyOrigin> keyOfRow(Relation table, String row, boolean mayBeThere, boolean mayBeAbsent) {
        Map<List<String>, KeyOrigin> origins = new HashMap<>();
        List<TablePlacement.KeyColumn> key = reach.placements().of(table).key();
        for (int part = 0; part < key.size(); part++) {
            origins.put(
                    List.of(row, key.get(part).column().name()),
                    mayBeThere
                            ? new KeyOrigin(
                                    Set.of(new KeyTerm.OfRow(table, part, row.equals("old"))), mayBeAbsent, true)
                            : KeyOrigin.NULL);
        }
        return origins;
    }

    /** Whether a new row has the key by which it was sent to its shard. */
    private boolean keepsKey(Relation table) {
        return reach.placements().of(table).key().stream()
                .allMatch(
                        part -> RowChanges.keeps(catalog(), table, part.column().name()));
    }

    /** A key's checks do not count: a shard makes them only where it has both rows, and the router makes the others. */
    private void foreignKeys(Relation table, Set<Event> events, boolean byOwnKey) {
        if (events.equals(Set.of(Event.INSERT))) {
            return;
        }
        for (ForeignKey key : catalog().foreignKeysTo(table)) {
            Relation referrer = catalog().relation(key.relation());
            boolean near = byOwnKey && new GlobalKeys(reach.placements()).isLocal(key);
            if ((events.contains(Event.DELETE) && key.onDelete() == ForeignKey.Action.SET_DEFAULT)
                    || (events.contains(Event.UPDATE) && key.onUpdate() == ForeignKey.Action.SET_DEFAULT)) {
                key.columns().forEach(name -> referrer.column(name).ifPresent(this::defaultOf));
            }

            if (events.contains(Event.TRUNCATE)
                    || (events.contains(Event.DELETE) && key.onDelete().changesRows())) {
                write(
                        referrer,
                        EnumSet.of(Event.UPDATE, Event.DELETE),
                        near && key.onDelete() == ForeignKey.Action.CASCADE);
            }
            if (events.contains(Event.UPDATE) && key.onUpdate().changesRows()) {
                write(referrer, EnumSet.of(Event.UPDATE), near && key.onUpdate() == ForeignKey.Action.CASCADE);
            }
        }
    }

    private void definition(Relation view) {
        String sql = view.viewSql();
        if (sql != null) {
            reach.found().enterView(sql);
            (view.hasOption("security_invoker") ? reach : reach.asOwner())
                    .inStoredText()
                    .code(
                            view,
                            code -> code.statement(Parser.parse(sql).getFirst(), List.of()),
                            () -> Parser.parse(sql),
                            Map.of(),
                            false);
        }
    }

    private void overRow(Relation table, @Nullable String expression) {
        if (expression != null) {
            reach.stored(expression, table, (code, value) -> code.overRow(value, table), Map.of(), false);
        }
    }

    void condition(Relation table, @Nullable String policy, Set<Event> events) {
        if (policy != null) {
            boolean storesRows = events.contains(Event.INSERT) || events.contains(Event.UPDATE);
            reach.with(reach.caller()
                            .hidingRows()
                            .forRow(reach.placements().of(table).placement() instanceof Placement.Sharded))
                    .stored(
                            policy,
                            table,
                            (code, value) -> code.overRow(value, table),
                            !storesRows || keepsKey(table) ? keyOfRow(table, "new", true, false) : Map.of(),
                            true);
        }
    }

    private boolean isExempt(Relation table) {
        String role = reach.caller().role();
        return role != null
                && (catalog()
                                .role(role)
                                .filter(known -> known.superuser() || known.bypassesRowSecurity())
                                .isPresent()
                        || (!table.forceRowSecurity() && catalog().hasPrivilegesOf(role, table.owner())));
    }

    private Catalog catalog() {
        return reach.catalog();
    }
}
