package dev.neki.conformance.parser;

import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.neki.conformance.fixture.SharedPostgres;
import dev.neki.conformance.parser.RewriteOracle.Table;
import dev.neki.conformance.runner.WireClient;
import dev.neki.parser.ast.AlterTable;
import dev.neki.parser.ast.CreateIndex;
import dev.neki.parser.ast.CreateTable;
import dev.neki.parser.ast.CreateTableAs;
import dev.neki.parser.ast.DatabaseStatement;
import dev.neki.parser.ast.MergeWhen;
import dev.neki.parser.ast.Modification;
import dev.neki.parser.ast.ObjectKind;
import dev.neki.parser.ast.ObjectStatement;
import dev.neki.parser.ast.OnConflict;
import dev.neki.parser.ast.Query;
import dev.neki.parser.ast.Quoting;
import dev.neki.parser.ast.Statement;
import dev.neki.parser.ast.Trees;
import dev.neki.parser.ast.Truncate;
import dev.neki.parser.ast.TypeName;
import dev.neki.parser.ast.TypeStatement;
import dev.neki.parser.scope.RewriteException;
import dev.neki.parser.scope.Tables;
import dev.neki.parser.script.Script;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Supplier;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/**
 * Builds each outside script's tables, and has {@link RewriteOracle} check its queries and writes. Stored code names
 * tables where no rewrite sees it, so no functions are created; nor are views, for the same reason.
 */
@Tag("long")
class RewriteCorpusTest {
    private final List<String> faults = new ArrayList<>();
    private final Map<String, Integer> counts = new TreeMap<>();

    @Test
    void rewritesMeanWhatTheyClaim() {
        Map<String, List<String>> scripts = Corpus.outsideScripts();
        assumeTrue(!scripts.isEmpty(), "no outside corpus is named");
        scripts.forEach((name, statements) -> {
            try (WireClient postgres = WireClient.connect(SharedPostgres.freshDatabase())) {
                postgres.query("SET statement_timeout = '2s'; SET jit = off").orThrow();
                if (!name.equals("test_setup")) {
                    play(scripts.getOrDefault("test_setup", List.of()), postgres, false);
                }
                play(statements, postgres, true);
            }
        });
        System.out.println(counts);
        assertThat(faults).isEmpty();
    }

    private void play(List<String> script, WireClient postgres, boolean checks) {
        for (String sql : script) {
            for (Script.Sql item : Script.parse(sql).items(Script.Sql.class)) {
                Statement statement = item.statement();
                if (checks && (statement instanceof Query || statement instanceof Modification)) {
                    check(statement, postgres);
                }
                if (buildsTables(statement)) {
                    postgres.query(item.text());
                }
            }
        }
    }

    private static boolean buildsTables(Statement statement) {
        return statement instanceof Modification
                || statement instanceof CreateTable
                || statement instanceof CreateTableAs
                || statement instanceof CreateIndex
                || statement instanceof AlterTable
                || statement instanceof Truncate
                || statement instanceof TypeStatement
                || statement instanceof DatabaseStatement.CreateSchema
                || (statement instanceof ObjectStatement.Drop drop && drop.kind() != ObjectKind.ROLE);
    }

    private void check(Statement statement, WireClient postgres) {
        RewriteOracle oracle = new RewriteOracle(postgres);
        List<Table> tables = Tables.uses(statement).stream()
                .flatMap(use -> oracle.find(use.table().name()).stream())
                .distinct()
                .toList();
        if (tables.isEmpty()
                || namesTablesAsValues(statement, tables)
                || readsTheClock(statement)
                || !oracle.isRepeatable(statement, tables)) {
            return;
        }
        compare(
                "rename",
                () -> oracle.renaming(
                        statement,
                        tables.stream().collect(toMap(table -> table, table -> "new_" + tables.indexOf(table)))));
        // A hidden row still holds its key, and a deleted one does not.
        boolean upsert = !Trees.findAll(statement, OnConflict.class).isEmpty()
                || !Trees.findAll(statement, MergeWhen.InsertRow.class).isEmpty();
        if (!upsert && (tables.size() == 1 || tables.stream().noneMatch(table -> inherits(table, postgres)))) {
            compare(
                    "condition",
                    () -> oracle.restricting(
                            statement,
                            tables.stream().collect(toMap(table -> table, table -> condition(table, postgres)))));
        }
    }

    /** A rename leaves a table's name alone where it is a type, a string or a row of the catalog. */
    private static boolean namesTablesAsValues(Statement statement, List<Table> tables) {
        return Trees.strings(statement).contains("pg_class")
                || Trees.findAll(statement, TypeName.class).stream()
                        .map(type -> type.name().name())
                        .anyMatch(type -> type.equals("regclass")
                                || tables.stream()
                                        .anyMatch(table -> table.name().equals(type)));
    }

    /** A rounded time can be the same twice and then change. */
    private static boolean readsTheClock(Statement statement) {
        return Trees.strings(statement).contains("now");
    }

    private void compare(String rewrite, Supplier<Optional<String>> difference) {
        try {
            difference.get().ifPresent(faults::add);
            counts.merge(rewrite + " compared", 1, Integer::sum);
        } catch (RewriteException refusal) {
            counts.merge(rewrite + " refused", 1, Integer::sum);
        }
    }

    /** Deleting from a parent deletes from its children, which may have conditions of their own. */
    private static boolean inherits(Table table, WireClient postgres) {
        return !postgres.query("SELECT FROM pg_inherits WHERE " + oid(table) + " IN (inhrelid, inhparent)")
                .rows()
                .isEmpty();
    }

    /** Hides about a third of the rows, by the first column. */
    private static String condition(Table table, WireClient postgres) {
        return postgres
                .query("SELECT quote_ident(attname) FROM pg_attribute WHERE attrelid = " + oid(table)
                        + " AND attnum > 0 AND NOT attisdropped ORDER BY attnum")
                .rows()
                .stream()
                .findFirst()
                .map(column -> "hashtext(" + column.text(0) + "::text) % 3 <> 0")
                .orElse("true");
    }

    private static String oid(Table table) {
        return Quoting.string(table.qualified().toSql()) + "::regclass";
    }
}
