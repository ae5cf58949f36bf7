package dev.neki.planner.footprint;

import dev.neki.parser.Parser;
import dev.neki.parser.SqlSyntaxException;
import dev.neki.parser.ast.Literal;
import dev.neki.parser.ast.Node;
import dev.neki.parser.ast.QualifiedName;
import dev.neki.parser.ast.Trees;
import dev.neki.planner.catalog.Attribute;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.ForeignKey;
import dev.neki.planner.catalog.Index;
import dev.neki.planner.catalog.PgFunction;
import dev.neki.planner.catalog.PgSchema;
import dev.neki.planner.catalog.PgType;
import dev.neki.planner.catalog.Placements;
import dev.neki.planner.catalog.Policy;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.catalog.Trigger;
import dev.neki.planner.catalog.Volatility;
import dev.neki.planner.clock.ClockCalls;
import dev.neki.planner.footprint.Footprint.Trait;
import dev.neki.planner.footprint.Footprints.Event;
import dev.neki.planner.keys.GlobalKeys;
import java.util.Collections;
import java.util.EnumSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Walks from catalog objects to the code that they run, and adds what it finds to a footprint: from a table to its
 * triggers and policies, from a function to its body, and so on.
 *
 * @param path the schemas in which names are found, or null where code changes that as it runs
 * @param role who runs the code, or null where that is some object's owner
 */
record Reach(
        Placements placements,
        @Nullable List<String> path,
        @Nullable String role,
        Exploration found) {
    private static final Set<String> TALK_TO_THE_ROUTER = Set.of("report", "request", "signal");

    /** A pooled connection has other sessions' statements, unless a statement says that it uses the session's state. */
    private static final Set<String> SHOW_PREPARED_STATEMENTS =
            Set.of("pg_prepared_statements", "pg_backend_memory_contexts");

    Catalog catalog() {
        return placements.catalog();
    }

    void syntax(Node node) {
        code(() -> List.of(node));
    }

    /** Reads code, which counts as unreadable if it does not parse. */
    void code(Supplier<List<? extends Node>> parse) {
        code(parse, null);
    }

    private void code(Supplier<List<? extends Node>> parse, @Nullable OwnKey key) {
        try {
            List<? extends Node> code = parse.get();
            Set<Node> byOwnKey = Collections.newSetFromMap(new IdentityHashMap<>());
            if (key != null) {
                byOwnKey.addAll(new SameShardUses(this, key).find(code));
            }
            new SyntaxReach(this, key, byOwnKey).read(code);
        } catch (SqlSyntaxException malformed) {
            found.add(Trait.UNREADABLE);
        }
    }

    /** Queues code that stands in a string. */
    void later(String text, Supplier<List<? extends Node>> parse) {
        once(text, 0, () -> code(parse));
    }

    void function(PgFunction function) {
        function(function, null);
    }

    /** Follows a function that runs on the shard of a key, if one is given. */
    void function(PgFunction function, @Nullable OwnKey key) {
        once("function " + key, function.oid(), () -> {
            PgFunction.Aggregate aggregate = function.aggregate();
            if (function.isBuiltIn()
                    || (aggregate == null && Set.of("c", "internal").contains(function.language()))) {
                BuiltInTraits.of(function).forEach(found::add);
            } else if (function.schema().equals(Placements.INTERNAL_SCHEMA)
                    && TALK_TO_THE_ROUTER.contains(function.name())) {
                found.add(Footprint.Trait.REPORTS);
            } else if (function.schema().equals(Placements.INTERNAL_SCHEMA)
                    && function.name().equals("divert_trigger")) {
                // Only the prologue of a trigger's function may call it. Other code could forge events, so no shard
                // runs it.
                found.add(Trait.DDL);
            } else if (aggregate != null) {
                IntStream.of(aggregate.transitionFunction(), aggregate.finalFunction(), aggregate.combineFunction())
                        .filter(oid -> oid != 0)
                        .forEach(oid -> function(catalog().function(oid)));
            } else {
                body(function, key);
            }
        });
    }

    /** Follows the checks of a domain, and the users' casts to a type. */
    void type(PgType type) {
        once("type", type.oid(), () -> {
            type.checks().forEach(this::check);
            IntStream.of(type.base(), type.element())
                    .filter(oid -> oid != 0)
                    .forEach(oid -> type(catalog().type(oid)));
            catalog().userObjects().casts().stream()
                    .filter(cast -> cast.target() == type.oid() && cast.function() != 0)
                    .forEach(cast -> function(catalog().function(cast.function())));
        });
    }

    void read(Relation relation, boolean byOwnKey) {
        if (relation.isSystem()) {
            scan(relation);
            return;
        }
        once("read " + byOwnKey, relation.oid(), () -> {
            if (relation.kind() == Relation.Kind.VIEW) {
                definition(relation);
            } else {
                found.read(relation, byOwnKey);
                policies(relation, Set.of());
            }
        });
    }

    /** Follows what a scan of a relation sets off, apart from the query of a user's view. */
    void scan(Relation relation) {
        if (relation.isSystem() && SHOW_PREPARED_STATEMENTS.contains(relation.name())) {
            found.add(Trait.SESSION_STATE);
        }
        policies(relation, Set.of());
    }

    /** Follows a write that one shard makes by itself, with the foreign keys that the router cannot see. */
    void write(Relation table, Set<Event> events, boolean byOwnKey) {
        once("write " + events + byOwnKey, table.oid(), () -> {
            if (table.kind() != Relation.Kind.VIEW) {
                found.write(table, byOwnKey);
            }
            consequences(table, events);
            catalog().withDescendants(table).forEach(part -> foreignKeys(part, events, byOwnKey));
        });
    }

    void consequences(Relation table, Set<Event> events) {
        consequences(table, events, trigger -> false);
    }

    /** Follows what a write sets off, apart from those triggers of its table that the router runs. */
    void consequences(Relation table, Set<Event> events, Predicate<Trigger> diverted) {
        if (table.isSystem() && table.name().equals("pg_settings")) {
            found.set(null);
        }
        table.rules().forEach(rule -> inStoredText().asOwner().code(() -> RoutineSource.actions(rule, events)));
        policies(table, events);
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
                new SyntaxReach(inStoredText().asOwner(), null, Set.of()).writeThrough(table, events);
            }
        }

        for (Relation part : catalog().withDescendants(table)) {
            Footprints.firing(table, part, events).filter(diverted.negate()).forEach(trigger -> trigger(part, trigger));
            if (events.contains(Event.INSERT) || events.contains(Event.UPDATE)) {
                part.checks().forEach(check -> check(check.conditionSql()));
                part.columns().stream().filter(Attribute::isGenerated).forEach(this::defaultOf);
                part.columns().forEach(column -> type(catalog().type(column.type())));
            }
        }
    }

    /** Follows the policies that bind the role when it reads the table, or changes it in these ways. */
    void policies(Relation table, Set<Event> events) {
        if (!table.rowSecurity() || isExempt(table)) {
            return;
        }
        for (Policy policy : table.policies()) {
            boolean reading = policy.command() == Policy.Command.ALL || policy.command() == Policy.Command.SELECT;
            boolean binds = role == null
                    || policy.roles().isEmpty()
                    || policy.roles().stream().anyMatch(named -> catalog().hasPrivilegesOf(role, named));
            if (binds
                    && (reading
                            || events.contains(Event.valueOf(policy.command().name())))) {
                condition(table, policy.usingSql());
                condition(table, events.isEmpty() ? null : policy.checkSql());
            }
        }
    }

    /** Follows the defaults of the columns that are not given a value. */
    void defaults(Relation table, List<String> given) {
        once(
                "defaults " + given,
                table.oid(),
                () -> table.columns().stream()
                        .filter(column -> !given.contains(column.name()))
                        .forEach(this::defaultOf));
    }

    /** Follows a column's default. That of an identity column uses a sequence. */
    void defaultOf(Attribute column) {
        if (column.isIdentity()) {
            found.add(Trait.SEQUENCES);
        }
        stored(
                column.defaultSql() != null
                        ? column.defaultSql()
                        : catalog().type(column.type()).defaultSql());
    }

    void indexes(Relation table) {
        for (Relation part : catalog().withDescendants(table)) {
            for (Index index : part.indexes()) {
                stored(index.predicateSql());
                index.keys().forEach(key -> stored(key.expressionSql()));
            }
        }
    }

    /** Returns the relations that a name may mean. */
    List<Relation> relations(QualifiedName name) {
        Stream<Relation> all = schemas(name).flatMap(schema -> catalog().relation(schema, name.name()).stream());
        return (path == null ? all : all.limit(1)).toList();
    }

    Stream<String> schemas(QualifiedName name) {
        if (name.schema() != null) {
            return Stream.of(name.schema());
        }
        return path != null
                ? path.stream()
                : catalog().userObjects().schemas().stream().map(PgSchema::name);
    }

    private Reach withPath(@Nullable List<String> newPath) {
        return new Reach(placements, newPath, role, found);
    }

    private Reach asOwner() {
        return new Reach(placements, path, null, found);
    }

    private void body(PgFunction function, @Nullable OwnKey key) {
        Reach inner = function.securityDefiner() ? asOwner() : this;
        for (String setting : function.config()) {
            if (setting.startsWith("search_path=")) {
                inner = inner.withPath(
                        RoutineSource.searchPath(catalog(), setting.substring(setting.indexOf('=') + 1)));
            } else if (setting.startsWith("role=")) {
                inner = inner.asOwner();
            }
        }
        stored(function.defaultsSql() == null ? null : "ROW(" + function.defaultsSql() + ")");
        switch (function.language()) {
            case "sql" ->
                (function.standardBody() ? inner.inStoredText() : inner)
                        .code(() -> RoutineSource.sqlSteps(function), key);
            case "plpgsql" -> inner.code(() -> RoutineSource.procedural(function.body()), key);
            default -> {
                if (function.volatility() != Volatility.IMMUTABLE) {
                    found.add(Trait.UNREADABLE);
                }
            }
        }
    }

    void trigger(Relation table, Trigger trigger) {
        PgFunction function = catalog().function(trigger.function());
        boolean keepsKey = placements.of(table).key().stream()
                .noneMatch(part -> RowChanges.mayAssign(function, part.column().name()));
        boolean bothRows = !trigger.onInsert() && !trigger.onDelete();
        List<String> rows = trigger.onUpdate() || trigger.onDelete()
                ? (trigger.onInsert() || trigger.onUpdate() ? List.of("new", "old") : List.of("old"))
                : List.of("new");
        function(
                function,
                trigger.forEachRow() && keepsKey ? new OwnKey.Row(table, rows, bothRows || rows.size() == 1) : null);
        String definition = trigger.definitionSql();
        if (definition != null) {
            inStoredText().code(() -> RoutineSource.condition(definition));
        }
    }

    /** A key's checks do not count: a shard makes them only where it has both rows, and the router makes the others. */
    private void foreignKeys(Relation table, Set<Event> events, boolean byOwnKey) {
        if (events.equals(Set.of(Event.INSERT))) {
            return;
        }
        for (ForeignKey key : catalog().foreignKeysTo(table)) {
            Relation referrer = catalog().relation(key.relation());
            boolean near = byOwnKey && new GlobalKeys(placements).isLocal(key);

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
            (view.hasOption("security_invoker") ? this : asOwner())
                    .inStoredText()
                    .code(() -> Parser.parse(sql));
        }
    }

    /** Postgres takes a check for immutable, and so promises nothing about the time that one reads. */
    private void check(String condition) {
        inStoredText()
                .code(() -> List.of(Trees.rewrite(
                        Parser.parseExpression(condition), node -> ClockCalls.isClock(node) ? Literal.NULL : node)));
    }

    private void stored(@Nullable String expression) {
        if (expression != null) {
            inStoredText().code(() -> List.of(Parser.parseExpression(expression)));
        }
    }

    private void condition(Relation table, @Nullable String policy) {
        if (policy != null) {
            inStoredText()
                    .code(
                            () -> List.of(RoutineSource.policy(table, policy)),
                            new OwnKey.Row(table, List.of(table.name()), true));
        }
    }

    /**
     * Stored text qualifies every name outside {@code pg_catalog}, so the path that its functions need does it no harm
     * once that schema is first.
     */
    private Reach inStoredText() {
        if (path == null || path.indexOf(PgSchema.CATALOG) == 0) {
            return this;
        }
        return withPath(Stream.concat(Stream.of(PgSchema.CATALOG), path.stream())
                .distinct()
                .toList());
    }

    private boolean isExempt(Relation table) {
        return role != null
                && (catalog()
                                .role(role)
                                .filter(known -> known.superuser() || known.bypassesRowSecurity())
                                .isPresent()
                        || (!table.forceRowSecurity() && catalog().hasPrivilegesOf(role, table.owner())));
    }

    private void once(String step, int oid, Runnable action) {
        found.once(List.of(step, oid, String.valueOf(path), String.valueOf(role)), action);
    }
}
