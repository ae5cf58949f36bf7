package dev.neki.server.workflows.advice;

import static java.util.Objects.requireNonNullElse;

import dev.neki.parser.ast.Quoting;
import dev.neki.planner.catalog.Attribute;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.PgFunction;
import dev.neki.planner.catalog.PgType;
import dev.neki.planner.catalog.Placements;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.catalog.Trigger;
import dev.neki.planner.catalog.TypeNames;
import dev.neki.planner.footprint.Footprint;
import dev.neki.planner.footprint.Footprints;
import dev.neki.planner.footprint.UnseenCode;
import dev.neki.planner.plan.Routine;
import dev.neki.server.engine.context.Names;
import dev.neki.server.engine.context.Schema;
import dev.neki.server.engine.schema.UnseenCodeRule;
import dev.neki.topology.ShardId;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Finds the stored code that the router runs or refuses under a topology. It plans the plainest statements that would run the code: a
 * write to each table, a read of each view and a call of each function.
 *
 */
record CodeFindings(Survey survey, Schema schema) {
    private static final Set<String> NOT_CALLABLE = Set.of("trigger", "event_trigger");

    /** Returns the code that no shard may run, in indexes, checks and event triggers. */
    Stream<Finding> unplaceable() {
        Stream<Finding> unseen = new UnseenCode(placements())
                .violations().stream()
                        .map(violation ->
                                UnseenCodeRule.refusal(violation.toString()).diagnostic())
                        .map(refusal ->
                                new Finding(Finding.Kind.UNPLACEABLE, List.of(), refusal.message(), refusal.hint()));
        return Stream.concat(
                unseen,
                new TreeMap<>(survey.eventTriggers()).entrySet().stream().flatMap(this::ofEventTrigger));
    }

    private Stream<Finding> ofEventTrigger(Map.Entry<String, Integer> trigger) {
        Footprint code = footprints().of(catalog().function(trigger.getValue()));
        return code.obstacleInEventTrigger(placements()).stream()
                .map(cause -> new Finding(
                        Finding.Kind.UNPLACEABLE,
                        tablesOf(code),
                        "event trigger \"" + trigger.getKey() + "\" " + cause,
                        "Let it use only unsharded tables, or disable it."));
    }

    Stream<Finding> ofViewsAndFunctions() {
        return Stream.concat(views().flatMap(this::of), functions().flatMap(this::of));
    }

    /** Returns what concerns the views, functions and other tables' triggers that use a table. */
    Stream<Finding> using(Relation table) {
        return Stream.of(
                        views().filter(view ->
                                        tablesOf(footprints().ofRead(view)).contains(table))
                                .flatMap(this::of),
                        functions()
                                .filter(function ->
                                        tablesOf(footprints().of(function)).contains(table))
                                .flatMap(this::of),
                        Survey.placeableTables(catalog()).stream()
                                .flatMap(other -> other.triggers().stream()
                                        .filter(trigger -> tablesOf(footprints().ofTrigger(other, trigger))
                                                .contains(table))
                                        .flatMap(trigger -> of(other, trigger))))
                .flatMap(findings -> findings);
    }

    private Stream<Relation> views() {
        return catalog().userObjects().relations().stream()
                .filter(view -> view.viewSql() != null && Survey.isUsers(view));
    }

    private Stream<PgFunction> functions() {
        return catalog().userObjects().functions().stream().filter(Survey::isUsers);
    }

    /** Returns what concerns reading or writing a table or a view. */
    Stream<Finding> of(Relation relation) {
        String name = Names.sql(relation);
        List<Finding> findings = new ArrayList<>(
                refusal(relation, "reading", "SELECT * FROM " + name).toList());
        if (relation.kind() == Relation.Kind.MATERIALIZED_VIEW) {
            refusal(relation, "refreshing", "REFRESH MATERIALIZED VIEW " + name).forEach(findings::add);
        }
        if (relation.isTable()) {
            refusal(relation, "an INSERT into", "INSERT INTO " + name + " DEFAULT VALUES")
                    .forEach(findings::add);
            plainColumn(relation).stream()
                    .flatMap(column ->
                            refusal(relation, "an UPDATE of", "UPDATE %s SET %s = $1".formatted(name, column)))
                    .forEach(findings::add);
            refusal(relation, "a DELETE from", "DELETE FROM " + name).forEach(findings::add);
            relation.triggers().stream()
                    .flatMap(trigger -> of(relation, trigger))
                    .forEach(findings::add);
        }
        return findings.stream();
    }

    /** Returns what concerns a call of a function or a procedure. */
    Stream<Finding> of(PgFunction function) {
        Footprint code = footprints().of(function);
        String cause = code.obstacle(placements()).orElse(null);
        if (cause == null
                || NOT_CALLABLE.contains(catalog().type(function.result()).name())) {
            return Stream.empty();
        }
        TypeNames types = new TypeNames(catalog());
        String subject = (function.kind() == PgFunction.Kind.PROCEDURE ? "procedure " : "function ")
                + function.schema() + "." + function.name()
                + function.argumentTypes().stream().map(types::name).collect(Collectors.joining(", ", "(", ")"));
        if (code.isPartial(placements()) || !Routine.isInterpretable(function)) {
            return Stream.of(new Finding(
                    Finding.Kind.REFUSED,
                    tablesOf(code),
                    subject + " is refused: it " + cause,
                    code.isPartial(placements())
                            ? "Call it on each shard, after SET __neki.shard."
                            : "Write it in SQL or PL/pgSQL, which the router can run."));
        }
        boolean staysOnShards = call(function)
                .filter(call -> call.isPlanned() && !call.routerWork().contains(StatementVerdict.RouterWork.FUNCTIONS))
                .isPresent();
        Finding inRouter = new Finding(
                Finding.Kind.ROUTER_FUNCTION,
                tablesOf(code),
                subject + " runs in the router: it " + cause,
                "Each statement in it costs a round trip or more. One that finds all its rows by a shard key among its arguments runs on that shard.");
        return staysOnShards
                ? Stream.empty()
                : Stream.concat(Stream.of(inRouter), refusalsIn(function, subject, inRouter.tables()));
    }

    /** Plans the statements of a function that the router runs, which it refuses only when it comes to them. */
    private Stream<Finding> refusalsIn(PgFunction function, String subject, List<Relation> tables) {
        return EmbeddedStatements.of(function).stream()
                .map(sql -> judge(sql, requireNonNullElse(function.definer(), survey.role()), List.of()))
                .filter(verdict -> verdict.scope() == StatementVerdict.Scope.REFUSED)
                .map(verdict -> new Finding(
                        Finding.Kind.REFUSED,
                        tables,
                        "a statement in " + subject + " is refused: " + verdict.problem(),
                        verdict.hint()))
                .distinct();
    }

    /** Plans a call, which may go to the shard of an argument, or have the function's query inlined. */
    private Optional<StatementVerdict> call(PgFunction function) {
        boolean isProcedure = function.kind() == PgFunction.Kind.PROCEDURE;
        if (function.argumentTypes().stream()
                .anyMatch(type -> catalog().type(type).kind() == PgType.Kind.PSEUDO)) {
            return Optional.empty();
        }
        List<String> arguments = new ArrayList<>();
        for (int number = 1; number <= function.argumentTypes().size(); number++) {
            boolean isVariadic = function.variadic() != 0
                    && number == function.argumentTypes().size();
            arguments.add((isVariadic ? "VARIADIC $" : "$") + number);
        }
        for (int place = 0; isProcedure && place < function.parameters().size(); place++) {
            if (!function.parameters().get(place).mode().isInput()) {
                arguments.add(place, "NULL");
            }
        }
        String call =
                TypeNames.qualified(function.schema(), function.name()) + "(" + String.join(", ", arguments) + ")";
        return Optional.of(judge(
                (isProcedure ? "CALL " : function.returnsSet() ? "SELECT * FROM " : "SELECT ") + call,
                survey.role(),
                function.argumentTypes()));
    }

    private Stream<Finding> of(Relation table, Trigger trigger) {
        List<ShardId> shards = placements().of(table).shards();
        Footprint code = footprints().ofTrigger(table, trigger);
        String cause;
        if (!code.hosts(placements(), shards).equals(shards)) {
            cause = code.shortfall(placements(), shards);
        } else if (shards.size() > 1 && (!trigger.forEachRow() || trigger.transitionTables())) {
            cause = "must see the whole statement";
        } else {
            return Stream.empty();
        }
        PgFunction function = catalog().function(trigger.function());
        String subject = "trigger \"" + trigger.name() + "\" on " + table;
        Finding inRouter = new Finding(
                Finding.Kind.ROUTER_TRIGGER,
                Stream.concat(Stream.of(table), tablesOf(code).stream()).toList(),
                subject + " runs in the router: it " + cause,
                "Each statement in it costs a round trip or more. A row trigger that uses only rows of its own shard key runs on the shard.");
        // A trigger that the router cannot run shows as a refusal of the table's writes.
        return Routine.isInterpretable(function)
                ? Stream.concat(Stream.of(inRouter), refusalsIn(function, subject, inRouter.tables()))
                : Stream.empty();
    }

    private Stream<Finding> refusal(Relation relation, String action, String sql) {
        StatementVerdict verdict = judge(sql, relation.owner(), List.of());
        return verdict.scope() == StatementVerdict.Scope.REFUSED
                ? Stream.of(new Finding(
                        Finding.Kind.REFUSED,
                        relation.isTable()
                                ? List.of(relation)
                                : tablesOf(footprints().ofRead(relation)),
                        action + " " + relation + " is refused: " + verdict.problem(),
                        verdict.hint()))
                : Stream.empty();
    }

    private StatementVerdict judge(String sql, String role, List<Integer> parameterTypes) {
        return new StatementJudge(survey, schema).judge(new RecordedStatement(sql, role, 0, 0), parameterTypes);
    }

    /** Returns a column that an application may be expected to update. */
    private Optional<String> plainColumn(Relation table) {
        return table.columns().reversed().stream()
                .filter(column -> !column.isGenerated() && column.identity() == Attribute.Identity.NONE)
                .map(Attribute::name)
                .filter(name -> !placements().of(table).isKeyColumn(name))
                .filter(name -> table.uniqueIndexes().stream()
                        .noneMatch(index -> index.columns().contains(name)))
                .map(Quoting::identifier)
                .findFirst();
    }

    private List<Relation> tablesOf(Footprint code) {
        return Stream.concat(code.writes().stream(), code.reads().stream())
                .filter(Relation::isTable)
                .map(catalog()::root)
                .distinct()
                .toList();
    }

    private Footprints footprints() {
        return new Names(schema, survey.role(), survey.searchPath()).footprints();
    }

    private Catalog catalog() {
        return schema.catalog();
    }

    private Placements placements() {
        return schema.placements();
    }
}
