package dev.neki.planner.footprint;

import dev.neki.parser.Plpgsql;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.PgCast;
import dev.neki.planner.catalog.PgFunction;
import dev.neki.planner.catalog.PgOperator;
import dev.neki.planner.catalog.PgType;
import dev.neki.planner.catalog.Placements;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.catalog.SizeEstimates;
import dev.neki.planner.catalog.Volatility;
import dev.neki.planner.code.BoundCode;
import dev.neki.planner.code.CodeBinder;
import dev.neki.planner.footprint.Footprint.Trait;
import dev.neki.planner.plan.Routine;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiPredicate;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The part of a {@link Reach} that follows calls: of functions, DO blocks, operators, casts and the checks of domains. */
record RoutineReach(Reach reach) {
    private static final Set<String> TALK_TO_THE_ROUTER = Set.of("report", "request", "signal");

    /** Queues the PL/pgSQL of a DO block. */
    void block(String source) {
        cursors(source);
        sizeEstimates(source);
        reach.once(
                List.of("block", source),
                0,
                () -> boundLate((rows, user) ->
                                rows.areReachedBy(any -> any.routines().block(source), user))
                        .code(null, code -> code.block(source), () -> List.of(Plpgsql.parse(source)), Map.of(), false));
    }

    /**
     * Returns the walk for a body that looks its names up as it runs. A role could change its search path by then, as between
     * two fetches, so code that could then show it {@link HiddenRows} is followed under any path.
     */
    private Reach boundLate(BiPredicate<HiddenRows, String> isSensitive) {
        return isRestricted(isSensitive) ? reach.withPath(null) : reach;
    }

    /** Returns the walk for a body that is stored as a tree. A shard's guards would stop it whatever its shard key is. */
    private Reach boundEarly(BiPredicate<HiddenRows, String> isSensitive) {
        return isRestricted(isSensitive) ? reach.inStoredText().provingNoKeys() : reach.inStoredText();
    }

    private boolean isRestricted(BiPredicate<HiddenRows, String> isSensitive) {
        HiddenRows rows = new HiddenRows(reach.placements());
        String user = Objects.requireNonNullElse(reach.caller().user(), "");
        return reach.caller().path() != null
                && !reach.caller().internal()
                && !AnyCaller.walks(reach)
                && rows.restrict(user)
                && isSensitive.test(rows, user);
    }

    /**
     * Notes a call of {@code set_config}, whose name is null if it is computed. The router learns such a name only from a
     * statement that it plans itself, so no shard can run stored code that has one.
     */
    void setConfig(@Nullable String name) {
        set(name);
        if (name == null && reach.isUsersStoredCode()) {
            reach.found().add(Trait.CLIENT_VALUES);
        }
    }

    /** Notes a SET. Among several shards none can run stored code that changes the encoding, as it would misread the router's keys. */
    void set(@Nullable String name) {
        reach.found().set(name);
        if (Footprint.CLIENT_ENCODING.equalsIgnoreCase(name)
                && reach.isUsersStoredCode()
                && reach.placements().topology().shards().size() > 1) {
            reach.found().add(Trait.CLIENT_VALUES);
        }
    }

    /**
     * Notes a RESET ALL. No shard can run stored code that has one: it would forget which triggers, rules and policies the router
     * has taken over, and run them itself.
     */
    void resetAll() {
        setConfig(null);
    }

    /** Notes a call of {@code current_setting}, whose name is null if it is computed. */
    void currentSetting(@Nullable String name) {
        if (reach.isUsersStoredCode() && (name == null || !BuiltInTraits.isSharedSetting(name))) {
            reach.found()
                    .add(
                            name != null && BuiltInTraits.isAuthoritativeSetting(name)
                                    ? Trait.AUTHORITATIVE_VALUES
                                    : Trait.SERVER_VALUES);
        }
    }

    void function(PgFunction function) {
        function(function, null, Map.of());
    }

    /** Follows a call whose arguments no text shows, such as that of an aggregate's transition function. */
    void implicitCall(PgFunction function) {
        function(function);
        if (function.isBuiltIn() && function.name().equals("set_config")) {
            setConfig(null);
            // The router cannot learn the name, as it does of a call in a statement.
            reach.found().add(Trait.UNREADABLE);
        }
    }

    /**
     * Follows a call.
     *
     * @param table that of the trigger, if it is one
     * @param inputs where those of {@link BoundCode#inputs} come from of which that is known
     */
    void function(PgFunction function, @Nullable Relation table, Map<List<String>, KeyOrigin> inputs) {
        Map<List<String>, KeyOrigin> followed =
                table != null || reach.found().admits(function, inputs) ? inputs : Map.of();
        reach.once(List.of("function", Optional.ofNullable(table), followed), function.oid(), () -> {
            PgFunction.Aggregate aggregate = function.aggregate();
            if (function.isBuiltIn()
                    || (aggregate == null && Set.of("c", "internal").contains(function.language()))) {
                BuiltInTraits.of(function).forEach(reach::add);
                if (!reach.caller().internal()) {
                    BuiltInTraits.forClient(function).forEach(reach::add);
                    if (BuiltInTraits.looksUpName(function.name())) {
                        reach.looksIntoCatalog();
                    }
                }
            } else if (reach.isRoutersObject(function.schema())) {
                routersFunction(function);
            } else if (function.schema().equals(Placements.INTERNAL_SCHEMA)
                    && TALK_TO_THE_ROUTER.contains(function.name())) {
                reach.found().add(Footprint.Trait.REPORTS);
            } else if (function.schema().equals(Placements.INTERNAL_SCHEMA)
                    && Set.of("divert_trigger", "divert_event").contains(function.name())) {
                // Only the prologue of a trigger's function may call it. Other code could forge events, so no shard
                // runs it.
                reach.found().add(Trait.DDL);
            } else if (aggregate != null) {
                aggregate.functions().forEach(oid -> implicitCall(catalog().function(oid)));
            } else {
                Caller inner = reach.caller().inSchema(function.schema());
                reach.with(
                                function.volatility() == Volatility.IMMUTABLE || inner.internal()
                                        ? inner.trustingText()
                                        : inner)
                        .routines()
                        .body(function, table, followed);
            }
        });
    }

    /** A helper that runs SQL for any caller would let a client pass it any statement for one shard. The others want a permit. */
    private void routersFunction(PgFunction function) {
        Footprint does = reach.routersObject(apart -> apart.routines().function(function));
        if (function.volatility() == Volatility.VOLATILE) {
            reach.found().add(Trait.OTHER_WRITES);
        }
        if (does.has(Trait.COMPUTED_SQL) && !function.securityDefiner()) {
            reach.found().add(Trait.UNREADABLE);
            reach.found().add(Trait.COMPUTED_SQL);
        }
    }

    void follow(Callee callee) {
        reach.once(callee, 0, () -> {
            switch (callee) {
                case Callee.Resolved resolved -> function(catalog().function(resolved.function()));
                case Callee.AnyFunction any -> catalog().functions(any.name()).forEach(this::anyOverload);
                case Callee.AnyOperator any ->
                    operators(operator -> operator.name().equals(any.symbol()));
                // The router's own code has no values of the users' types.
                case Callee.ImplicitCasts all ->
                    casts(cast -> cast.context() != PgCast.Context.EXPLICIT
                            && !reach.caller().internal());
                case Callee.CastsTo(int type) -> {
                    casts(cast -> cast.target() == type && !reach.caller().internal());
                    catalog().partsOf(type).forEach(part -> follow(new Callee.CastsTo(part)));
                }
                case Callee.OperationsOn(int type) -> {
                    casts(cast -> cast.source() == type);
                    operators(operator -> operator.left() == type || operator.right() == type);
                    catalog().partsOf(type).forEach(part -> follow(new Callee.OperationsOn(part)));
                }
                case Callee.AnyDomainChecks any ->
                    catalog().userObjects().types().stream()
                            .filter(type -> type.kind() == PgType.Kind.DOMAIN)
                            .forEach(domain -> domainChecks(domain.oid()));
                case Callee.DomainChecks(int type) -> {
                    PgType domain = catalog().type(type);
                    domain.checks()
                            .forEach(check -> reach.stored(
                                    check,
                                    callee,
                                    (code, condition) -> code.domainCheck(condition, domain),
                                    Map.of(),
                                    false));
                    catalog().partsOf(type).forEach(this::domainChecks);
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

    private void body(PgFunction function, @Nullable Relation table, Map<List<String>, KeyOrigin> inputs) {
        reach.found().enter(function);
        Reach inner = reach.with(reach.caller().inBodyOf(function, catalog()));
        if (function.defaultsSql() != null) {
            reach.stored("ROW(" + function.defaultsSql() + ")", "arguments", CodeBinder::expression, Map.of(), false);
            function.argumentTypes().reversed().stream()
                    .limit(function.defaultCount())
                    .forEach(this::domainChecks);
        }
        domainChecks(function.result());
        function.outputs().forEach(output -> domainChecks(output.type()));
        if (function.volatility() == Volatility.VOLATILE && !reach.caller().internal()) {
            reach.found().noteSeesIsolation();
        }
        boolean isSql = function.language().equals("sql");
        if (Stream.concat(
                        Stream.of(function.result()),
                        Routine.parametersOf(function).stream().map(PgFunction.Parameter::type))
                .anyMatch(type -> type == CodeBinder.REFCURSOR)) {
            reach.found().add(Trait.CURSORS);
        }
        if (function.language().equals("plpgsql")) {
            cursors(function.body());
        }
        if (isSql || function.language().equals("plpgsql")) {
            sizeEstimates(function.body());
            BiPredicate<HiddenRows, String> isSensitive = (rows, user) -> rows.areReachedBy(function, user);
            (function.standardBody()
                            ? inner.routines().boundEarly(isSensitive)
                            : inner.routines().boundLate(isSensitive))
                    .code(
                            List.of(function.oid(), Optional.ofNullable(table)),
                            code -> code.routine(function, table),
                            () -> isSql ? function.sqlSteps() : List.of(Plpgsql.parse(function.body())),
                            inputs,
                            false);
        } else if (function.volatility() != Volatility.IMMUTABLE) {
            reach.found().add(Trait.UNREADABLE);
        }
    }

    private void sizeEstimates(String code) {
        if (!reach.caller().internal() && SizeEstimates.areNamedIn(code)) {
            reach.found().add(Trait.SIZES);
        }
    }

    private void cursors(String plpgsql) {
        if (CursorUses.reachOutside(plpgsql)) {
            reach.found().add(Trait.OTHERS_CURSORS);
        }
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

    private Catalog catalog() {
        return reach.catalog();
    }
}
