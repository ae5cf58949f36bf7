package dev.neki.server.workflows.advice;

import static java.util.Objects.requireNonNull;

import dev.neki.parser.Parser;
import dev.neki.parser.SqlSyntaxException;
import dev.neki.parser.ast.CreateFunction;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.CatalogObjects;
import dev.neki.planner.catalog.PgFunction;
import dev.neki.planner.catalog.Policy;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.catalog.Rule;
import dev.neki.planner.catalog.TriggerPrologue;
import dev.neki.planner.clock.StoredClock;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Gives a catalog's code the form in which the shards of a cluster would store it: with the router's time, and ready for the
 * router to take over. Without that, plans would refuse much that works, such as a trigger that calls {@code now()}.
 */
final class StoredForm {
    private StoredForm() {}

    /** Returns the catalog in that form. Code that has it already stays as it is. */
    static Catalog of(Catalog catalog) {
        CatalogObjects objects = catalog.userObjects();
        return catalog.withUserObjects(
                catalog.database(),
                new CatalogObjects(
                        objects.roles(),
                        objects.schemas(),
                        objects.types(),
                        objects.collations(),
                        objects.casts(),
                        objects.operators(),
                        objects.functions().stream()
                                .map(function -> Survey.isUsers(function) ? of(function) : function)
                                .toList(),
                        objects.relations().stream()
                                .map(relation -> of(relation, catalog))
                                .toList(),
                        objects.implicitCalls()));
    }

    private static PgFunction of(PgFunction function) {
        PgFunction timed = withBody(
                function,
                function.standardBody()
                        ? ifParsable(function.body(), StoredForm::standardBody)
                        : StoredClock.adaptText(function.body(), function.language()));
        return TriggerPrologue.bodyFor(timed).map(body -> withBody(timed, body)).orElse(timed);
    }

    private static String standardBody(String body) {
        return StoredClock.adapt(Parser.parse("CREATE FUNCTION f() " + body).getFirst())
                .map(adapted ->
                        requireNonNull(((CreateFunction) adapted).body()).toSql())
                .orElse(body);
    }

    private static PgFunction withBody(PgFunction function, String body) {
        return body.equals(function.body())
                ? function
                : new PgFunction(
                        function.oid(),
                        function.schema(),
                        function.name(),
                        function.kind(),
                        function.argumentTypes(),
                        function.parameters(),
                        function.defaultCount(),
                        function.defaultsSql(),
                        function.variadic(),
                        function.result(),
                        function.returnsSet(),
                        function.volatility(),
                        function.strict(),
                        function.leakproof(),
                        function.parallelSafe(),
                        function.definer(),
                        function.language(),
                        body,
                        function.standardBody(),
                        function.config(),
                        function.executors(),
                        function.extension(),
                        function.aggregate());
    }

    /** The shards replace the function {@code moddatetime} by one that never needs the router, so its triggers are left out. */
    private static Relation of(Relation table, Catalog catalog) {
        return new Relation(
                table.oid(),
                table.schema(),
                table.name(),
                table.kind(),
                table.owner(),
                table.rowType(),
                table.columns(),
                table.indexes(),
                table.foreignKeys(),
                table.checks().stream()
                        .map(check -> new Relation.Check(check.name(), withRoutersTime(check.conditionSql())))
                        .toList(),
                table.triggers().stream()
                        .filter(trigger -> !"moddatetime"
                                .equals(catalog.function(trigger.function()).extension()))
                        .toList(),
                table.rowSecurity(),
                table.forceRowSecurity(),
                table.policies().stream().map(StoredForm::of).toList(),
                table.options(),
                table.grants(),
                table.partition(),
                table.parents(),
                table.rules().stream()
                        .map(rule -> new Rule(rule.name(), rule.event(), rule.sql(), rule.firing(), true))
                        .toList(),
                table.viewSql(),
                table.sequence(),
                table.ofExtension());
    }

    private static Policy of(Policy policy) {
        return new Policy(
                policy.name(),
                policy.command(),
                policy.permissive(),
                policy.roles(),
                optional(policy.usingSql()),
                optional(policy.checkSql()),
                policy.usingSql() != null,
                policy.checkSql() != null);
    }

    private static @Nullable String optional(@Nullable String condition) {
        return condition == null ? null : withRoutersTime(condition);
    }

    private static String withRoutersTime(String condition) {
        return ifParsable(
                condition,
                sql -> StoredClock.adaptCondition(Parser.parseExpression(sql)).toSql());
    }

    /** Postgres prints some code as invalid SQL. That stays as it is, for the planner to route or refuse. */
    private static String ifParsable(String sql, UnaryOperator<String> change) {
        try {
            return change.apply(sql);
        } catch (SqlSyntaxException unreadable) {
            return sql;
        }
    }
}
