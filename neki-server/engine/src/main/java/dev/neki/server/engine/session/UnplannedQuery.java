package dev.neki.server.engine.session;

import dev.neki.parser.Parser;
import dev.neki.parser.ast.Alias;
import dev.neki.parser.ast.CommonTable;
import dev.neki.parser.ast.Delete;
import dev.neki.parser.ast.Insert;
import dev.neki.parser.ast.KeywordCall;
import dev.neki.parser.ast.Merge;
import dev.neki.parser.ast.Modification;
import dev.neki.parser.ast.Node;
import dev.neki.parser.ast.Quoting;
import dev.neki.parser.ast.Returning;
import dev.neki.parser.ast.Statement;
import dev.neki.parser.ast.TableRef;
import dev.neki.parser.ast.Trees;
import dev.neki.parser.ast.Update;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Writes a query that has a statement's columns, and that Postgres never plans.
 *
 * <p>A helper describes a statement by opening a cursor, and planning that would call its immutable and stable functions
 * on one shard, before the router has analyzed them. Postgres does not plan a subquery that it cannot pull up and whose
 * condition is false. A write cannot stand there, so it becomes a query of its RETURNING list.
 *
 * <pre>
 * DELETE FROM t WHERE f() RETURNING a   =&gt;   SELECT * FROM (SELECT * FROM (SELECT a FROM t) OFFSET 0) WHERE false
 * </pre>
 */
final class UnplannedQuery {
    private UnplannedQuery() {}

    static String withColumnsOf(Statement statement) {
        List<String> commonTables = Trees.findAll(statement, CommonTable.class).stream()
                .map(CommonTable::name)
                .toList();
        Node query = Trees.rewrite(statement, node -> switch (node) {
            case Modification write ->
                Parser.parse(returned(write, commonTables)).getFirst();
            case KeywordCall call
            when call.kind() == KeywordCall.Kind.MERGE_ACTION ->
                Parser.parseExpression("(SELECT NULL::pg_catalog.text AS merge_action)");
            default -> node;
        });
        return "SELECT * FROM (SELECT * FROM (" + query.toSql() + ") AS given OFFSET 0) AS fenced WHERE false";
    }

    /** The old and the new row stand in an outer query, where only a name that the inner one lacks finds them. */
    private static String returned(Modification write, List<String> commonTables) {
        Returning returning = write.returning();
        if (returning == null) {
            return "SELECT";
        }
        Alias alias = write.table().alias();
        String target = rows(write.table(), alias == null ? null : alias.name(), commonTables);
        Stream<String> from = switch (write) {
            case Insert insert -> Stream.of(target);
            case Update update ->
                Stream.concat(Stream.of(target), update.from().stream().map(Node::toSql));
            case Delete delete ->
                Stream.concat(Stream.of(target), delete.using().stream().map(Node::toSql));
            case Merge merge -> Stream.of(merge.source().toSql(), target);
        };
        return "%s SELECT \"*returned*\".* FROM %s, %s, LATERAL (SELECT %s FROM %s) AS \"*returned*\""
                .formatted(
                        write.with() == null ? "" : write.with().toSql(),
                        rows(write.table(), versionName(returning, true), commonTables),
                        rows(write.table(), versionName(returning, false), commonTables),
                        returning.items().stream().map(Node::toSql).collect(Collectors.joining(", ")),
                        from.collect(Collectors.joining(", ")));
    }

    private static String versionName(Returning returning, boolean old) {
        return returning.aliases().stream()
                .filter(alias -> alias.old() == old)
                .map(Returning.RowAlias::name)
                .findFirst()
                .orElse(old ? "old" : "new");
    }

    /** A common table hides a table of its name in FROM, but neither as a write's target nor as a type. */
    private static String rows(TableRef table, @Nullable String alias, List<String> commonTables) {
        String name = table.name().name();
        if (table.name().schema() == null && commonTables.contains(name)) {
            return "(SELECT (NULL::\"%s\").*) AS %s"
                    .formatted(name.replace("\"", "\"\""), Quoting.identifier(alias == null ? name : alias));
        }
        return table.name().toSql() + (alias == null ? "" : " AS " + Quoting.identifier(alias));
    }
}
