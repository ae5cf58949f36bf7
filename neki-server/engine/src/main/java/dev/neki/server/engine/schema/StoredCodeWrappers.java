package dev.neki.server.engine.schema;

import dev.neki.eval.type.Oid;
import dev.neki.parser.Parser;
import dev.neki.parser.ast.And;
import dev.neki.parser.ast.Expression;
import dev.neki.parser.ast.Insert;
import dev.neki.parser.ast.Modification;
import dev.neki.parser.ast.Quoting;
import dev.neki.parser.ast.SetOperation;
import dev.neki.planner.catalog.PgFunction;
import dev.neki.planner.catalog.PgSchema;
import dev.neki.planner.catalog.Placements;
import dev.neki.planner.catalog.Policy;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.catalog.Rule;
import dev.neki.planner.catalog.Selection;
import dev.neki.planner.catalog.TriggerPrologue;
import dev.neki.planner.footprint.Footprint;
import dev.neki.planner.footprint.Footprints;
import dev.neki.server.engine.context.Names;
import dev.neki.server.engine.context.Schema;
import dev.neki.topology.ShardId;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Makes the users' stored code ready for the router to take it over, however it was created: trigger functions get their
 * {@link TriggerPrologue}, policies that read other shards the wrapper of {@code policies.sql}, such rules that of {@code rules.sql}, and the triggers of {@code
 * moddatetime} a function that knows the router's time.
 */
public record StoredCodeWrappers(Schema schema) {
    /** No role has this name, so it owns nothing, and only the policies for PUBLIC bind it. */
    private static final String ANY_ROLE = "";

    private static final Selection<Relation> WITH_POLICIES_OR_RULES = Selection.ofRelations(table ->
            isUsers(table) && (!table.policies().isEmpty() || !table.rules().isEmpty()));
    private static final Selection<Relation> WITH_TRIGGERS =
            Selection.ofRelations(table -> isUsers(table) && !table.triggers().isEmpty());

    private static boolean isUsers(Relation table) {
        return !table.isTemporary() && !table.schema().equals(Placements.INTERNAL_SCHEMA);
    }

    /** Returns a superuser's statements that add what is missing; empty if nothing is. */
    public String script() {
        List<Relation> tables = WITH_POLICIES_OR_RULES.in(schema.catalog());
        boolean hasModdatetime = schema.catalog().functions("moddatetime").stream()
                .anyMatch(function -> !function.schema().equals(Placements.INTERNAL_SCHEMA));
        List<Relation> stamped = hasModdatetime ? WITH_TRIGGERS.in(schema.catalog()) : List.of();
        return Stream.of(
                        prologues(),
                        tables.stream().flatMap(this::policies),
                        tables.stream().flatMap(this::rules),
                        stamped.stream().flatMap(this::moddatetimes))
                .flatMap(calls -> calls)
                .map(call -> "SELECT pg_neki." + call + ";")
                .collect(Collectors.joining("\n"));
    }

    private Stream<String> prologues() {
        return Selection.USERS_FUNCTIONS.in(schema.catalog()).stream()
                .filter(function -> !function.schema().startsWith("pg_"))
                .flatMap(function -> TriggerPrologue.bodyFor(function)
                        .map(body ->
                                call("replace_trigger_body", function.schema(), function.name(), function.body(), body))
                        .stream());
    }

    private Stream<String> policies(Relation table) {
        List<String> calls = new ArrayList<>();
        for (Policy policy : table.policies()) {
            if (!policy.usingYields() && needsWrapper(table, policy, policy.usingSql())) {
                calls.add(call("wrap_policy", Names.sql(table), policy.name(), "USING"));
            }
            if (!policy.checkYields() && needsWrapper(table, policy, policy.checkSql())) {
                calls.add(call("wrap_policy", Names.sql(table), policy.name(), "WITH CHECK"));
            }
        }
        return calls.stream();
    }

    /** The wrapper hides the terms of an AND from the shard's indexes, so one that the shards can apply goes without. */
    private boolean needsWrapper(Relation table, Policy policy, @Nullable String sql) {
        Placements placements = schema.placements();
        // Stored text qualifies every name of a user's, so most conditions need no closer look.
        if (sql == null
                || placements.topology().shards().size() == 1
                || !(sql.contains("SELECT") || sql.contains("."))) {
            return false;
        }
        String role = policy.roles().isEmpty() ? ANY_ROLE : policy.roles().getFirst();
        Footprints footprints =
                new Footprints(placements, schema.catalog().searchPath(List.of("$user", "public"), role), role);
        List<ShardId> shards = placements.of(table).shards();
        Expression condition = Parser.parseExpression(sql);
        Footprint code = footprints.ofSyntax(condition);
        if (code.hosts(placements, shards).equals(shards)) {
            return false;
        }
        return !(condition instanceof And)
                || !footprints
                        .ofPolicies(table, EnumSet.allOf(Footprints.Event.class))
                        .hosts(placements, shards)
                        .equals(shards);
    }

    private Stream<String> rules(Relation table) {
        return table.rules().stream()
                .filter(rule -> !rule.yields() && needsWrapper(table, rule))
                .map(rule -> call(
                        "wrap_rule", Names.sql(table), rule.name(), rule.event().name()));
    }

    /** Only a rule whose original statement reaches a shard does. Postgres lets no NOTIFY or UNION have a condition. */
    private boolean needsWrapper(Relation table, Rule rule) {
        Placements placements = schema.placements();
        return placements.topology().shards().size() > 1
                && (table.isTable() || !table.triggers().isEmpty())
                && !rule.replacesStatement()
                && rule.syntax().actions().stream()
                        .allMatch(action -> action instanceof Modification
                                && !(action instanceof Insert insert && insert.source() instanceof SetOperation))
                && new Footprints(placements, List.of(PgSchema.CATALOG, "public"), table.owner())
                        .needsRouterForRules(table, rule.event());
    }

    /** A trigger that the extension's function would reject keeps that function, or gets it back. */
    private Stream<String> moddatetimes(Relation table) {
        return table.triggers().stream().flatMap(trigger -> {
            PgFunction function = schema.catalog().function(trigger.function());
            boolean own = function.schema().equals(Placements.INTERNAL_SCHEMA);
            boolean wanted = trigger.precedesRow()
                    && !trigger.onInsert()
                    && !trigger.onDelete()
                    && trigger.arguments().size() == 1
                    && table.column(trigger.arguments().getFirst())
                            .filter(column -> (column.type() == Oid.TIMESTAMPTZ || column.type() == Oid.TIMESTAMP)
                                    && column.typmod() < 0)
                            .isPresent();
            return function.name().equals("moddatetime")
                            && (own || "moddatetime".equals(function.extension()))
                            && own != wanted
                    ? Stream.of(call("use_moddatetime", Names.sql(table), trigger.name(), Boolean.toString(wanted)))
                    : Stream.empty();
        });
    }

    private static String call(String function, String... arguments) {
        return Stream.of(arguments).map(Quoting::string).collect(Collectors.joining(", ", function + "(", ")"));
    }
}
