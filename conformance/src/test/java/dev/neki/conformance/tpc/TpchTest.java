package dev.neki.conformance.tpc;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Iterables;
import dev.neki.parser.Parser;
import dev.neki.parser.SourceStatement;
import io.trino.tpch.TpchColumn;
import io.trino.tpch.TpchTable;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** All 22 queries give Postgres's rows, and few need level 3. The long run also prints each one's time. */
class TpchTest {
    private static final int QUERIES = 22;
    private static final int MOST_FINISHED_ON_POSTGRES = 4;
    private static final List<String> COPIED = List.of("nation", "region");
    private static final Map<String, List<String>> KEYS = Map.of(
            "customer", List.of("c_custkey"),
            "orders", List.of("o_orderkey"),
            "lineitem", List.of("l_orderkey", "l_linenumber"),
            "part", List.of("p_partkey"),
            "partsupp", List.of("ps_partkey", "ps_suppkey"),
            "supplier", List.of("s_suppkey"),
            "nation", List.of("n_nationkey"),
            "region", List.of("r_regionkey"));

    /** Without these, Postgres runs the correlated subqueries of two queries by scanning, for minutes. */
    private static final List<String> INDEXES =
            List.of("CREATE INDEX ON lineitem (l_partkey, l_suppkey)", "CREATE INDEX ON orders (o_custkey)");

    @Test
    void small(@TempDir Path directory) throws IOException {
        compare(directory, 0.01, false);
    }

    @Tag("long")
    @Test
    void large(@TempDir Path directory) throws IOException {
        compare(directory, 0.1, true);
    }

    private static void compare(Path directory, double scale, boolean timed) throws IOException {
        List<TpcTable> tables =
                TpchTable.getTables().stream().map(table -> table(table, scale)).toList();
        try (TpcRun run = timed ? TpcRun.timed(directory, tables) : TpcRun.untimed(directory, tables)) {
            run.load(tables, INDEXES);
            for (int number = 1; number <= QUERIES; number++) {
                run.compare("Q" + number, prepare(number, run));
            }
            assertThat(run.differences()).isEmpty();
            assertThat(run.finished())
                    .as("queries that need level 3")
                    .hasSizeLessThanOrEqualTo(MOST_FINISHED_ON_POSTGRES);
        }
    }

    /** Returns the query, having created the view that one of them needs. */
    private static String prepare(int number, TpcRun run) throws IOException {
        try (InputStream file = TpchTable.class.getResourceAsStream("queries/q" + number + ".sql")) {
            List<SourceStatement> statements =
                    Parser.split(new String(Objects.requireNonNull(file).readAllBytes(), UTF_8), true);
            statements.subList(0, statements.size() - 1).forEach(view -> run.execute(view.text()));
            return statements.getLast().text();
        }
    }

    private static TpcTable table(TpchTable<?> table, double scale) {
        String name = table.getTableName();
        return new TpcTable(
                name,
                table.getColumns().stream()
                        .map(column -> new TpcTable.Column(column.getColumnName(), type(column), true))
                        .toList(),
                Objects.requireNonNull(KEYS.get(name)),
                COPIED.contains(name),
                Iterables.transform(
                        table.createGenerator(scale, 1, 1),
                        row -> List.of(row.toLine().split("\\|", -1))));
    }

    private static String type(TpchColumn<?> column) {
        return switch (column.getType().getBase()) {
            case IDENTIFIER -> "bigint";
            case INTEGER -> "integer";
            case DATE -> "date";
            case DOUBLE -> "numeric(15,2)";
            case VARCHAR -> "varchar(" + column.getType().getPrecision().orElseThrow() + ")";
        };
    }
}
