package dev.neki.conformance.parser;

import dev.neki.conformance.runner.Reply;
import dev.neki.conformance.runner.WireClient;
import dev.neki.parser.Parser;
import dev.neki.parser.ast.Expression;
import dev.neki.parser.ast.QualifiedName;
import dev.neki.parser.ast.Quoting;
import dev.neki.parser.ast.Statement;
import dev.neki.parser.scope.Tables;
import dev.neki.pgwire.Values;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.IntStream;

/**
 * Checks a rewritten statement against the original, by changing the database instead: the tables are really renamed, or
 * the rows that fail a condition are really deleted. Both the result and the tables' contents afterwards must agree.
 * Everything is rolled back, and triggers and foreign keys are off.
 */
final class RewriteOracle {
    private final WireClient postgres;

    RewriteOracle(WireClient postgres) {
        this.postgres = postgres;
    }

    /** A table of the database, by its name in the catalog. */
    record Table(String schema, String name) {
        QualifiedName qualified() {
            return QualifiedName.of(schema, name);
        }
    }

    /** Returns the user's table, with at least one column, that a name finds. */
    Optional<Table> find(QualifiedName name) {
        List<Values> rows = postgres.query("SELECT nspname, relname FROM pg_class c JOIN pg_namespace n"
                        + " ON n.oid = relnamespace WHERE c.oid >= 16384 AND relnatts > 0 AND relkind IN ('r', 'p')"
                        + " AND c.oid = to_regclass(" + Quoting.string(name.toSql()) + ")")
                .rows();
        return rows.stream().findFirst().map(row -> new Table(row.text(0), row.text(1)));
    }

    /** Returns how a statement differs once its tables have other names in the same schemas. */
    Optional<String> renaming(Statement statement, Map<Table, String> newNames) {
        Statement rewritten = Tables.rename(
                statement,
                name -> find(name)
                        .filter(newNames::containsKey)
                        .map(table -> name.schema() == null
                                ? QualifiedName.of(newNames.get(table))
                                : QualifiedName.of(name.schema(), newNames.get(table)))
                        .orElse(name));
        List<String> renames = new ArrayList<>();
        List<String> before = new ArrayList<>();
        List<String> after = new ArrayList<>();
        newNames.forEach((table, name) -> {
            renames.add("ALTER TABLE " + table.qualified().toSql() + " RENAME TO "
                    + QualifiedName.of(name).toSql());
            before.add("TABLE " + table.qualified().toSql());
            after.add("TABLE " + QualifiedName.of(table.schema(), name).toSql());
        });
        return difference(new Run(List.of(), statement, before), new Run(renames, rewritten, after));
    }

    /** Returns how a statement with conditions differs from the original on only the rows that meet them. */
    Optional<String> restricting(Statement statement, Map<Table, String> conditions) {
        Function<QualifiedName, Expression> rule = name ->
                find(name).map(conditions::get).map(Parser::parseExpression).orElse(null);
        List<String> deletes = new ArrayList<>();
        List<String> withHidden = new ArrayList<>();
        List<String> plain = new ArrayList<>();
        conditions.forEach((table, condition) -> {
            String name = table.qualified().toSql();
            String hidden = "hidden_" + plain.size();
            deletes.add(("CREATE TEMP TABLE %s AS WITH gone AS (DELETE FROM %s WHERE (%s) IS NOT TRUE RETURNING *)"
                            + " TABLE gone")
                    .formatted(hidden, name, condition));
            withHidden.add("TABLE " + name + " UNION ALL TABLE " + hidden);
            plain.add("TABLE " + name);
        });
        return difference(
                new Run(deletes, statement, withHidden),
                new Run(List.of(), Tables.addCondition(statement, rule), plain));
    }

    /** Tells whether a statement succeeds, and does the same when it is run again. */
    boolean isRepeatable(Statement statement, List<Table> tables) {
        List<String> contents = tables.stream()
                .map(table -> "TABLE " + table.qualified().toSql())
                .toList();
        Run run = new Run(List.of(), statement, contents);
        List<String> first = outcome(run);
        return !first.getFirst().startsWith("error") && first.equals(outcome(run));
    }

    private record Run(List<String> preparation, Statement statement, List<String> contents) {}

    private Optional<String> difference(Run original, Run rewritten) {
        List<String> expected = outcome(original);
        List<String> actual = outcome(rewritten);
        return IntStream.range(0, expected.size())
                .filter(index -> !expected.get(index).equals(actual.get(index)))
                .mapToObj(index -> "%s\n  as %s\n  gives %.300s\n  and not %.300s\n"
                        .formatted(
                                original.statement().toSql(),
                                rewritten.statement().toSql(),
                                actual.get(index),
                                expected.get(index)))
                .findFirst();
    }

    private List<String> outcome(Run run) {
        postgres.query("BEGIN; SET LOCAL session_replication_role = replica").orThrow();
        try {
            run.preparation().forEach(sql -> postgres.query(sql).orThrow());
            List<String> outcome = new ArrayList<>();
            outcome.add(describe(postgres.query(run.statement().toSql())));
            run.contents().forEach(sql -> outcome.add(describe(postgres.query(sql))));
            return outcome;
        } finally {
            postgres.query("ROLLBACK");
        }
    }

    private static String describe(Reply reply) {
        if (reply.error() != null) {
            return "error " + reply.error().sqlState();
        }
        List<String> rows = reply.rows().stream()
                .map(row -> IntStream.range(0, row.size())
                        .mapToObj(row::text)
                        .toList()
                        .toString())
                .sorted()
                .toList();
        return reply.tags() + " "
                + reply.columns().stream().map(column -> column.name()).toList() + " " + rows;
    }
}
