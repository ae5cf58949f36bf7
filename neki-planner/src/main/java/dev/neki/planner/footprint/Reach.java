package dev.neki.planner.footprint;

import dev.neki.parser.Parser;
import dev.neki.parser.Plpgsql;
import dev.neki.parser.SqlSyntaxException;
import dev.neki.parser.ast.Expression;
import dev.neki.parser.ast.Node;
import dev.neki.parser.ast.QualifiedName;
import dev.neki.parser.ast.Statement;
import dev.neki.planner.bind.Binder;
import dev.neki.planner.bound.SqlType;
import dev.neki.planner.catalog.Attribute;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.ForeignKey;
import dev.neki.planner.catalog.Index;
import dev.neki.planner.catalog.PgCast;
import dev.neki.planner.catalog.PgFunction;
import dev.neki.planner.catalog.PgOperator;
import dev.neki.planner.catalog.PgSchema;
import dev.neki.planner.catalog.PgType;
import dev.neki.planner.catalog.Placements;
import dev.neki.planner.catalog.Policy;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.catalog.TablePlacement;
import dev.neki.planner.catalog.Trigger;
import dev.neki.planner.catalog.Volatility;
import dev.neki.planner.code.BoundCode;
import dev.neki.planner.code.CodeBinder;
import dev.neki.planner.footprint.Footprint.Trait;
import dev.neki.planner.footprint.Footprints.Event;
import dev.neki.planner.keys.GlobalKeys;
import dev.neki.planner.plan.Routine;
import dev.neki.topology.Placement;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.BiPredicate;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Walks from catalog objects to the code that they run, and adds what it finds to a footprint: from a table to its
 * triggers and policies, from a function to its body, and so on.
 *
 * @param binder that of the session. Code is bound for its role, and the policies of other roles are followed apart
 */
record Reach(Placements placements, Binder binder, Memo memo, Caller caller, Exploration found) {
    private static final Set<String> TALK_TO_THE_ROUTER = Set.of("report", "request", "signal");

    /** A pooled connection has other sessions' statements, unless a statement says that it uses the session's state. */
    private static final Set<String> SHOW_PREPARED_STATEMENTS =
            Set.of("pg_prepared_statements", "pg_backend_memory_contexts");

    /** These show pooled connections where the client expects sessions. */
    private static final Set<String> SHOW_SESSIONS = Set.of("pg_locks", "pg_stat_activity");

    /** The router adds up the shards' rows of these, or refuses them. */
    private static final Pattern COUNT_FOR_ONE_SERVER = Pattern.compile("pg_(stat|statio|replication)_");

    Catalog catalog() {
        return placements.catalog();
    }

    /** Follows a statement, or an expression that names no column. Any other syntax is followed by its names. */
    void syntax(Node node, List<Integer> parameterTypes) {
        switch (node) {
            case Statement statement ->
                code(null, code -> code.statement(statement, parameterTypes), () -> List.of(node), Map.of(), false);
            case Expression expression ->
                code(null, code -> code.expression(expression), () -> List.of(node), Map.of(), false);
            default -> byName(() -> List.of(node));
        }
    }

    /** Follows the names in code that is not bound. It counts as unreadable if it does not parse. */
    void byName(Supplier<List<? extends Node>> parse) {
        try {
            new SyntaxReach(this).read(parse.get());
        } catch (SqlSyntaxException malformed) {
            found.add(Trait.UNREADABLE);
        }
    }

    /** Queues SQL that stands in a string. */
    void later(String text, Supplier<List<? extends Node>> parse) {
        once(text, 0, () -> byName(parse));
    }

    /** Queues an expression from the catalog, to be followed by its names. */
    void expression(String sql) {
        later(sql, () -> List.of(Parser.parseExpression(sql)));
    }

    /** Queues the PL/pgSQL of a DO block. */
    void block(String source) {
        cursors(source);
        once(
                List.of("block", source),
                0,
                () -> boundLate((rows, user) -> rows.areReachedBy(any -> any.block(source), user))
                        .code(null, code -> code.block(source), () -> List.of(Plpgsql.parse(source)), Map.of(), false));
    }

    /**
     * Returns the walk for a body that looks its names up as it runs. A role could change its search path by then, as between
     * two fetches, so code that could then show it {@link HiddenRows} is followed under any path.
     */
    private Reach boundLate(BiPredicate<HiddenRows, String> isSensitive) {
        HiddenRows rows = new HiddenRows(placements);
        String user = Objects.requireNonNullElse(caller.user(), "");
        boolean widens = caller.path() != null
                && !caller.internal()
                && !AnyCaller.walks(this)
                && rows.restrict(user)
                && isSensitive.test(rows, user);
        return widens ? withPath(null) : this;
    }

    /**
     * Notes a call of {@code set_config}, whose name is null if it is computed. The router learns such a name only from a
     * statement that it plans itself, so no shard can run stored code that has one.
     */
    void setConfig(@Nullable String name) {
        found.set(name);
        if (name == null && !caller.internal()) {
            found.add(Trait.CLIENT_VALUES);
        }
    }

    void function(PgFunction function) {
        function(function, null, Map.of());
    }

    /**
     * Follows a call.
     *
     * @param table that of the trigger, if it is one
     * @param inputs where those of {@link BoundCode#inputs} come from of which that is known
     */
    void function(PgFunction function, @Nullable Relation table, Map<List<String>, KeyOrigin> inputs) {
        Map<List<String>, KeyOrigin> followed = table != null || found.admits(function, inputs) ? inputs : Map.of();
        once(List.of("function", Optional.ofNullable(table), followed), function.oid(), () -> {
            PgFunction.Aggregate aggregate = function.aggregate();
            if (function.isBuiltIn()
                    || (aggregate == null && Set.of("c", "internal").contains(function.language()))) {
                BuiltInTraits.of(function).forEach(found::add);
                if (!caller.internal()) {
                    BuiltInTraits.forClient(function).forEach(found::add);
                }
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
                Caller inner = caller.inSchema(function.schema());
                with(function.volatility() == Volatility.IMMUTABLE || inner.internal() ? inner.trustingText() : inner)
                        .body(function, table, followed);
            }
        });
    }

    void follow(Callee callee) {
        once(callee, 0, () -> {
            switch (callee) {
                case Callee.Resolved resolved -> function(catalog().function(resolved.function()));
                case Callee.AnyFunction any -> catalog().functions(any.name()).forEach(this::anyOverload);
                case Callee.AnyOperator any ->
                    operators(operator -> operator.name().equals(any.symbol()));
                // The router's own code has no values of the users' types.
                case Callee.ImplicitCasts all ->
                    casts(cast -> cast.context() != PgCast.Context.EXPLICIT && !caller.internal());
                case Callee.CastsTo(int type) -> {
                    casts(cast -> cast.target() == type && !caller.internal());
                    partsOf(type).forEach(part -> follow(new Callee.CastsTo(part)));
                }
                case Callee.OperationsOn(int type) -> {
                    casts(cast -> cast.source() == type);
                    operators(operator -> operator.left() == type || operator.right() == type);
                    partsOf(type).forEach(part -> follow(new Callee.OperationsOn(part)));
                }
                case Callee.DomainChecks(int type) -> {
                    PgType domain = catalog().type(type);
                    domain.checks()
                            .forEach(check -> stored(
                                    check,
                                    callee,
                                    (code, condition) -> code.domainCheck(condition, domain),
                                    Map.of(),
                                    false));
                    partsOf(type).forEach(this::domainChecks);
                }
            }
        });
    }

    /** Follows a function that a call may mean, whose arguments may thus be converted to its types. */
    void anyOverload(PgFunction function) {
        function(function);
        function.argumentTypes().forEach(this::domainChecks);
    }

    void domainChecks(int type) {
        if (!Catalog.isBuiltInOid(type)) {
            follow(new Callee.DomainChecks(type));
        }
    }

    /**
     * Tells whether the rows of a table with this key lie on the shard that runs the code, and notes what that asks of the shard.
     *
     * @param key where each of its columns comes from; empty if that is not known
     */
    boolean usesByKey(Relation table, List<KeyOrigin> key) {
        if (key.isEmpty() || !caller.provesKeys()) {
            return false;
        }
        TablePlacement placement = placements.of(table);
        List<KeyTerm> terms =
                key.stream().flatMap(part -> part.terms().stream()).toList();
        if (terms.stream().noneMatch(KeyTerm.OfRow.class::isInstance)) {
            if (found.choosesShard()
                    && key.stream().noneMatch(part -> part.terms().isEmpty())) {
                found.use(new KeyedFootprint.Use(
                        table, key.stream().map(KeyOrigin::values).toList()));
            }
            return found.choosesShard() || terms.isEmpty();
        }
        boolean ownRow = IntStream.range(0, key.size())
                .allMatch(part -> key.get(part).terms().stream()
                        .allMatch(term -> term instanceof KeyTerm.OfRow row
                                && row.part() == part
                                && placements.of(row.table()).colocatedWith(placement)));
        if (ownRow && terms.stream().anyMatch(term -> term instanceof KeyTerm.OfRow row && row.former())) {
            found.add(Trait.FORMER_KEY);
        }
        return ownRow;
    }

    /** Whether the code runs once, and not for each copy of a reference table's row. */
    boolean runsOnOneShard() {
        return caller.ofShardedRow() || found.choosesShard();
    }

    void read(Relation relation, boolean byOwnKey) {
        if (relation.isSystem()) {
            boolean isPartial = placements.topology().shards().size() > 1
                    && COUNT_FOR_ONE_SERVER.matcher(relation.name()).lookingAt();
            if ((isPartial || SHOW_SESSIONS.contains(relation.name())) && !caller.internal()) {
                found.add(Trait.CLIENT_VALUES);
            }
            scan(relation);
            return;
        }
        once("read " + byOwnKey, relation.oid(), () -> {
            if (relation.kind() == Relation.Kind.VIEW) {
                definition(relation);
            } else {
                found.read(relation, byOwnKey);
                if (caller.hidesRows()) {
                    found.add(Trait.HIDDEN_READS);
                }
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
        rules(table, events);
        consequences(table, events, trigger -> false);
    }

    void rules(Relation table, Set<Event> events) {
        Footprints.rules(table, events)
                .forEach(rule -> inStoredText().asOwner().byName(() -> RoutineSource.actions(rule)));
    }

    /** Follows what a write sets off, apart from its rules and from those triggers of its table that the router runs. */
    void consequences(Relation table, Set<Event> events, Predicate<Trigger> diverted) {
        policies(table, events);
        consequencesApartFromPolicies(table, events, diverted);
    }

    void consequencesApartFromPolicies(Relation table, Set<Event> events, Predicate<Trigger> diverted) {
        if (table.isSystem() && table.name().equals("pg_settings")) {
            found.set(null);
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
                new SyntaxReach(inStoredText().asOwner()).writeThrough(table, events);
            }
        }

        for (Relation part : catalog().withDescendants(table)) {
            Footprints.firing(table, part, events).filter(diverted.negate()).forEach(trigger -> trigger(part, trigger));
            if (events.contains(Event.INSERT) || events.contains(Event.UPDATE)) {
                part.checks().forEach(check -> overRow(part, check.conditionSql()));
                part.columns().stream()
                        .filter(Attribute::isGenerated)
                        .forEach(column -> overRow(part, column.defaultSql()));
                part.columns().forEach(column -> domainChecks(column.type()));
            }
        }
    }

    /** Follows the policies that bind the role when it reads the table, or changes it in these ways. */
    void policies(Relation table, Set<Event> events) {
        String role = caller.role();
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
                condition(table, policy.usingSql(), events);
                condition(table, events.isEmpty() ? null : policy.checkSql(), events);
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
        String sql = column.defaultSql() != null
                ? column.defaultSql()
                : catalog().type(column.type()).defaultSql();
        // A generated column's expression counts among the consequences of a write.
        if (sql != null && !column.isGenerated()) {
            stored(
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

    /** Returns the relations that a name may mean. */
    List<Relation> relations(QualifiedName name) {
        Stream<Relation> all = schemas(name).flatMap(schema -> catalog().relation(schema, name.name()).stream());
        return (caller.path() == null ? all : all.limit(1)).toList();
    }

    Stream<String> schemas(QualifiedName name) {
        if (name.schema() != null) {
            return Stream.of(name.schema());
        }
        List<String> path = caller.path();
        return path != null
                ? path.stream()
                : catalog().userObjects().schemas().stream().map(PgSchema::name);
    }

    Reach asOwner() {
        return with(caller.asOwner());
    }

    Reach handlingErrors() {
        return with(caller.handlingErrors());
    }

    Reach provingNoKeys() {
        return with(caller.provingNoKeys());
    }

    private Reach withPath(@Nullable List<String> newPath) {
        return with(caller.withPath(newPath));
    }

    private Reach with(Caller newCaller) {
        return new Reach(placements, binder, memo, newCaller, found);
    }

    /**
     * Follows code as bound trees, or by its names where the search path is not known.
     *
     * @param key what the bound code is remembered by, or null for a client's own text
     */
    private void code(
            @Nullable Object key,
            Function<CodeBinder, BoundCode> bind,
            Supplier<List<? extends Node>> parse,
            Map<List<String>, KeyOrigin> inputs,
            boolean isCondition) {
        List<String> path = caller.path();
        if (path == null) {
            byName(parse);
            return;
        }
        Supplier<BoundCode> bound = () -> bind.apply(new CodeBinder(new Binder(catalog(), path, binder.role())));
        try {
            BoundReach.read(
                    this,
                    key == null ? bound.get() : memo.get(List.of(key, path), BoundCode.class, bound),
                    inputs,
                    isCondition);
        } catch (SqlSyntaxException malformed) {
            found.add(Trait.UNREADABLE);
        }
    }

    private void body(PgFunction function, @Nullable Relation table, Map<List<String>, KeyOrigin> inputs) {
        Reach inner = with(caller.inBodyOf(function, catalog()));
        if (function.defaultsSql() != null) {
            stored("ROW(" + function.defaultsSql() + ")", "arguments", CodeBinder::expression, Map.of(), false);
            function.argumentTypes().reversed().stream()
                    .limit(function.defaultCount())
                    .forEach(this::domainChecks);
        }
        domainChecks(function.result());
        function.outputs().forEach(output -> domainChecks(output.type()));
        boolean isSql = function.language().equals("sql");
        if (Stream.concat(
                        Stream.of(function.result()),
                        Routine.parametersOf(function).stream().map(PgFunction.Parameter::type))
                .anyMatch(type -> type == CodeBinder.REFCURSOR)) {
            found.add(Trait.CURSORS);
        }
        if (function.language().equals("plpgsql")) {
            cursors(function.body());
        }
        if (isSql || function.language().equals("plpgsql")) {
            (function.standardBody()
                            ? inner.inStoredText()
                            : inner.boundLate((rows, user) -> rows.areReachedBy(function, user)))
                    .code(
                            List.of(function.oid(), Optional.ofNullable(table)),
                            code -> code.routine(function, table),
                            () -> isSql ? function.sqlSteps() : List.of(Plpgsql.parse(function.body())),
                            inputs,
                            false);
        } else if (function.volatility() != Volatility.IMMUTABLE) {
            found.add(Trait.UNREADABLE);
        }
    }

    private void cursors(String plpgsql) {
        if (CursorUses.reachOutside(plpgsql)) {
            found.add(Trait.OTHERS_CURSORS);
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
        Reach inner = with(
                caller.forRow(trigger.forEachRow() && placements.of(table).placement() instanceof Placement.Sharded));
        inner.function(catalog().function(trigger.function()), table, rows);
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
        List<TablePlacement.KeyColumn> key = placements.of(table).key();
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
        return placements.of(table).key().stream()
                .allMatch(
                        part -> RowChanges.keeps(catalog(), table, part.column().name()));
    }

    private void casts(Predicate<PgCast> test) {
        catalog().userObjects().casts().stream()
                .filter(cast -> cast.function() != 0 && test.test(cast))
                .forEach(cast -> function(catalog().function(cast.function())));
    }

    private void operators(Predicate<PgOperator> test) {
        catalog().userObjects().operators().stream()
                .filter(operator -> operator.function() != 0 && test.test(operator))
                .forEach(operator -> anyOverload(catalog().function(operator.function())));
    }

    /** Returns the types of which a value of this type is made. */
    private IntStream partsOf(int oid) {
        PgType type = catalog().type(oid);
        IntStream fields = catalog().findRelation(type.relation()).stream()
                .flatMap(row -> row.columns().stream())
                .mapToInt(Attribute::type);
        return IntStream.concat(IntStream.of(type.base(), type.element(), type.subtype(), type.range()), fields)
                .filter(part -> part != 0);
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
            stored(expression, table, (code, value) -> code.overRow(value, table), Map.of(), false);
        }
    }

    private void condition(Relation table, @Nullable String policy, Set<Event> events) {
        if (policy != null) {
            boolean storesRows = events.contains(Event.INSERT) || events.contains(Event.UPDATE);
            with(caller.hidingRows().forRow(placements.of(table).placement() instanceof Placement.Sharded))
                    .stored(
                            policy,
                            table,
                            (code, value) -> code.overRow(value, table),
                            !storesRows || keepsKey(table) ? keyOfRow(table, "new", true, false) : Map.of(),
                            true);
        }
    }

    /** Follows an expression from the catalog, which is remembered by its text and by what it belongs to. */
    private void stored(
            String sql,
            Object owner,
            BiFunction<CodeBinder, Expression, BoundCode> bind,
            Map<List<String>, KeyOrigin> inputs,
            boolean isCondition) {
        with(caller.trustingText())
                .inStoredText()
                .code(
                        List.of(sql, owner),
                        code -> bind.apply(code, Parser.parseExpression(sql)),
                        () -> List.of(Parser.parseExpression(sql)),
                        inputs,
                        isCondition);
    }

    /**
     * Stored text qualifies every name outside {@code pg_catalog}, so the path that its functions need does it no harm
     * once that schema is first.
     */
    private Reach inStoredText() {
        List<String> path = caller.path();
        if (path == null || path.indexOf(PgSchema.CATALOG) == 0) {
            return this;
        }
        return withPath(Stream.concat(Stream.of(PgSchema.CATALOG), path.stream())
                .distinct()
                .toList());
    }

    private boolean isExempt(Relation table) {
        String role = caller.role();
        return role != null
                && (catalog()
                                .role(role)
                                .filter(known -> known.superuser() || known.bypassesRowSecurity())
                                .isPresent()
                        || (!table.forceRowSecurity() && catalog().hasPrivilegesOf(role, table.owner())));
    }

    private void once(Object step, int oid, Runnable action) {
        found.once(List.of(step, oid, caller), action);
    }
}
