package dev.neki.server.workflows.advice;

import dev.neki.parser.Plpgsql;
import dev.neki.parser.SqlSyntaxException;
import dev.neki.parser.ast.ColumnRef;
import dev.neki.parser.ast.Modification;
import dev.neki.parser.ast.Node;
import dev.neki.parser.ast.Parameter;
import dev.neki.parser.ast.Position;
import dev.neki.parser.ast.Query;
import dev.neki.parser.ast.Trees;
import dev.neki.parser.plpgsql.Body;
import dev.neki.parser.plpgsql.Declaration;
import dev.neki.parser.plpgsql.Embedded;
import dev.neki.planner.catalog.PgFunction;
import dev.neki.planner.clock.StoredClock;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Finds the queries and writes in a function's body, as a client could send them. Each variable becomes a parameter, whose type is
 * left to be inferred.
 *
 * <pre>
 * UPDATE t SET n = n + step WHERE id = NEW.id   =&gt;   UPDATE t SET n = n + $1 WHERE id = $2
 * </pre>
 */
final class EmbeddedStatements {
    private EmbeddedStatements() {}

    /** Returns their texts, or none for a body that does not parse. */
    static List<String> of(PgFunction function) {
        Set<String> variables = new HashSet<>(
                function.parameters().stream().map(PgFunction.Parameter::name).toList());
        Stream<? extends Node> statements;
        try {
            if (function.language().equals("sql")) {
                statements = function.sqlSteps().stream();
            } else {
                Body body = Plpgsql.parse(StoredClock.asWritten(function.body()));
                variables.addAll(List.of("new", "old", "found", "tg_op", "tg_table_name"));
                Trees.findAll(body, Declaration.Variable.class).forEach(variable -> variables.add(variable.name()));
                statements = Trees.findAll(body, Embedded.Sql.class).stream().map(Embedded.Sql::statement);
            }
        } catch (SqlSyntaxException unreadable) {
            return List.of();
        }
        return statements
                .filter(statement -> statement instanceof Query || statement instanceof Modification)
                .map(statement -> withParameters(
                                statement, variables, function.argumentTypes().size())
                        .toSql())
                .toList();
    }

    private static Node withParameters(Node statement, Set<String> variables, int arguments) {
        Map<List<String>, Integer> numbers = new HashMap<>();
        return Trees.rewrite(
                statement,
                node -> node instanceof ColumnRef name
                                && !name.star()
                                && variables.contains(name.names().getFirst())
                        ? new Parameter(
                                numbers.computeIfAbsent(name.names(), absent -> arguments + numbers.size() + 1),
                                Position.NONE)
                        : node);
    }
}
