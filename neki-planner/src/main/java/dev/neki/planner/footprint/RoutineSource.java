package dev.neki.planner.footprint;

import dev.neki.parser.Parser;
import dev.neki.parser.Plpgsql;
import dev.neki.parser.SqlSyntaxException;
import dev.neki.parser.ast.ColumnRef;
import dev.neki.parser.ast.CreateFunction;
import dev.neki.parser.ast.CreateTrigger;
import dev.neki.parser.ast.Literal;
import dev.neki.parser.ast.Node;
import dev.neki.parser.ast.Query;
import dev.neki.parser.ast.RoutineBody;
import dev.neki.parser.ast.RuleStatement;
import dev.neki.parser.ast.Trees;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.PgFunction;
import dev.neki.planner.catalog.Relation;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Parses the code that the catalog holds for functions and triggers. */
public final class RoutineSource {
    private RoutineSource() {}

    /** Returns the statements of a function in SQL; a step may also be a {@link RoutineBody.Return}. */
    public static List<Node> sqlSteps(PgFunction function) {
        if (!function.standardBody()) {
            return List.copyOf(Parser.parse(function.body()));
        }
        CreateFunction whole = (CreateFunction)
                Parser.parse("CREATE FUNCTION f() " + function.body()).getFirst();
        RoutineBody body = Objects.requireNonNull(whole.body());
        return body instanceof RoutineBody.Atomic atomic ? atomic.steps() : List.of(body);
    }

    /** Returns the code of a function or a block in PL/pgSQL. */
    public static List<Node> procedural(String code) {
        return List.of(Plpgsql.parse(code));
    }

    /** Returns the condition and the actions of a CREATE RULE, if it is for one of these events. */
    static List<Node> actions(String definition, Set<Footprints.Event> events) {
        RuleStatement.CreateRule rule =
                (RuleStatement.CreateRule) Parser.parse(definition).getFirst();
        return events.contains(Footprints.Event.valueOf(rule.event().name()))
                ? Stream.<Node>concat(Stream.ofNullable(rule.where()), rule.actions().stream())
                        .toList()
                : List.of();
    }

    /** Returns a policy's condition, with the table's name before its columns, which Postgres writes only in subqueries. */
    static Node policy(Relation table, String condition) {
        return Trees.rewrite(
                Parser.parseExpression(condition),
                node -> !(node instanceof Query),
                node -> node instanceof ColumnRef column && column.names().size() == 1 && !column.star()
                        ? ColumnRef.of(table.name(), column.names().getFirst())
                        : node);
    }

    /** Returns the WHEN condition of a CREATE TRIGGER. */
    static List<Node> condition(String definition) {
        return Stream.<Node>ofNullable(((CreateTrigger) Parser.parse(definition).getFirst()).when())
                .toList();
    }

    /** Returns the schemas that a value of {@code search_path} stands for, or null if that depends on the role. */
    static @Nullable List<String> searchPath(Catalog catalog, String value) {
        try {
            List<String> elements = value.equals("\"\"")
                    ? List.of()
                    : Trees.findAll(Parser.parse("SET search_path = " + value).getFirst(), Literal.class).stream()
                            .map(Literal::value)
                            .toList();
            return elements.contains("$user") ? null : catalog.searchPath(elements, "");
        } catch (SqlSyntaxException unusual) {
            return null;
        }
    }
}
