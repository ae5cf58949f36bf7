package dev.neki.conformance.tpc;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Iterables;
import io.trino.tpcds.Results;
import io.trino.tpcds.Session;
import io.trino.tpcds.Table;
import io.trino.tpcds.column.Column;
import io.trino.tpcds.column.ColumnType;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** All 99 queries give Postgres's rows without level 3, and each one's time is printed. */
@Tag("long")
class TpcdsTest {
    private static final int TEMPLATES = 99;
    private static final Session SESSION = Session.getDefaultSession().withScale(0.1);

    /** Sales and returns lie with their items. The key of any other table is its first column. */
    private static final Map<Table, List<String>> KEYS = Map.of(
            Table.STORE_SALES, List.of("ss_item_sk", "ss_ticket_number"),
            Table.STORE_RETURNS, List.of("sr_item_sk", "sr_ticket_number"),
            Table.CATALOG_SALES, List.of("cs_item_sk", "cs_order_number"),
            Table.CATALOG_RETURNS, List.of("cr_item_sk", "cr_order_number"),
            Table.WEB_SALES, List.of("ws_item_sk", "ws_order_number"),
            Table.WEB_RETURNS, List.of("wr_item_sk", "wr_order_number"),
            Table.INVENTORY, List.of("inv_item_sk", "inv_date_sk", "inv_warehouse_sk"));

    private static final Set<Table> SHARDED_DIMENSIONS =
            Set.of(Table.ITEM, Table.CUSTOMER, Table.CUSTOMER_ADDRESS, Table.CUSTOMER_DEMOGRAPHICS);

    @Test
    void allQueries(@TempDir Path directory) throws IOException {

        List<TpcTable> tables = Table.getBaseTables().stream()
                .filter(table -> table != Table.DBGEN_VERSION)
                .map(TpcdsTest::table)
                .toList();
        try (TpcRun run = TpcRun.timed(directory, tables)) {
            run.load(tables, List.of());
            for (int number = 1; number <= TEMPLATES; number++) {
                for (String query : new TpcdsTemplate(number, run::commonValues).queries()) {
                    run.compare("Q" + number, query);
                }
            }
            assertThat(run.differences()).isEmpty();
            assertThat(run.finished()).as("queries that need level 3").isEmpty();
        }
    }

    private static TpcTable table(Table table) {
        return new TpcTable(
                table.getName(),
                Stream.of(table.getColumns()).map(TpcdsTest::column).toList(),
                KEYS.getOrDefault(table, List.of(table.getColumns()[0].getName())),
                !KEYS.containsKey(table) && !SHARDED_DIMENSIONS.contains(table),
                Iterables.transform(
                        Iterables.filter(
                                Results.constructResults(table, SESSION.withTable(table)), rows -> !rows.isEmpty()),
                        rows -> rows.getFirst().stream()
                                .map(value -> Objects.requireNonNullElse(value, ""))
                                .toList()));
    }

    private static TpcTable.Column column(Column column) {
        ColumnType type = column.getType();
        String sql = switch (type.getBase()) {
            case IDENTIFIER -> "bigint";
            case INTEGER -> "integer";
            case DATE -> "date";
            case TIME -> "time";
            case DECIMAL ->
                "numeric(%d,%d)"
                        .formatted(
                                type.getPrecision().orElseThrow(),
                                type.getScale().orElseThrow());
            case VARCHAR -> "varchar(" + type.getPrecision().orElseThrow() + ")";
            case CHAR -> "char(" + type.getPrecision().orElseThrow() + ")";
        };
        return new TpcTable.Column(column.getName(), sql, false);
    }
}
