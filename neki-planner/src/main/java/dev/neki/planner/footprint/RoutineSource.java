package dev.neki.planner.footprint;

import dev.neki.parser.Parser;
import dev.neki.parser.SqlSyntaxException;
import dev.neki.parser.ast.CreateTrigger;
import dev.neki.parser.ast.Expression;
import dev.neki.parser.ast.Literal;
import dev.neki.parser.ast.Node;
import dev.neki.parser.ast.RuleStatement;
import dev.neki.parser.ast.Trees;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.Rule;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Parses what the catalog holds of rules, triggers and the settings of functions. */
final class RoutineSource {
    private RoutineSource() {}

    /** Returns the condition and the actions of a rule. */
    static List<Node> actions(Rule rule) {
        RuleStatement.CreateRule syntax = rule.syntax();
        return Stream.<Node>concat(Stream.ofNullable(syntax.where()), syntax.actions().stream())
                .toList();
    }

    /** Returns the WHEN condition of a CREATE TRIGGER. */
    static Expression condition(String definition) {
        return Objects.requireNonNullElse(
                ((CreateTrigger) Parser.parse(definition).getFirst()).when(), Literal.NULL);
    }

    /** Returns the schemas that a value of {@code search_path} stands for, or null if that depends on a role that is not known. */
    static @Nullable List<String> searchPath(Catalog catalog, String value, @Nullable String role) {
        try {
            List<String> elements = value.equals("\"\"")
                    ? List.of()
                    : Trees.findAll(Parser.parse("SET search_path = " + value).getFirst(), Literal.class).stream()
                            .map(Literal::value)
                            .toList();
            if (role != null) {
                return catalog.searchPath(elements, role);
            }
            boolean sameForAll = !elements.contains("$user")
                    && elements.stream()
                            .flatMap(name -> catalog.schema(name).stream())
                            .allMatch(schema -> schema.users().isEmpty());
            return sameForAll ? catalog.searchPath(elements, "") : null;
        } catch (SqlSyntaxException unusual) {
            return null;
        }
    }
}
