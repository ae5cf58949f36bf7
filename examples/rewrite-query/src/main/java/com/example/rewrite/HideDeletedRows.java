package com.example.rewrite;

import static java.util.stream.Collectors.joining;

import dev.neki.parser.Parser;
import dev.neki.parser.ast.Expression;
import dev.neki.parser.scope.Tables;
import java.util.List;
import java.util.Set;

/**
 * Makes queries and writes skip soft-deleted rows, wherever they name one of some tables.
 *
 * <pre>
 * FROM orders o   =>   FROM orders AS o WHERE o.deleted_at IS NULL
 * </pre>
 */
public record HideDeletedRows(Set<String> tables) {
    private static final Expression LIVING = Parser.parseExpression("deleted_at IS NULL");

    /** Takes SQL, and then the names of the tables that have a column {@code deleted_at}. */
    public static void main(String[] arguments) {
        Set<String> tables = Set.copyOf(List.of(arguments).subList(1, arguments.length));
        System.out.println(new HideDeletedRows(tables).rewrite(arguments[0]));
    }

    public String rewrite(String sql) {
        return Parser.parse(sql).stream()
                .map(statement -> Tables.addCondition(statement, name -> tables.contains(name.name()) ? LIVING : null))
                .map(statement -> statement.toSql())
                .collect(joining("; "));
    }
}
