package dev.neki.conformance.replay;

import dev.neki.conformance.runner.Comparison;
import dev.neki.conformance.runner.Outcome;
import dev.neki.conformance.runner.Reply;
import dev.neki.parser.ast.CreateTableAs;
import dev.neki.parser.ast.FunctionCall;
import dev.neki.parser.ast.Quoting;
import dev.neki.parser.ast.Trees;
import java.util.stream.Collectors;

/**
 * Follows the router where a table is made from an aggregate such as {@code array_agg}, whose value depends on the order of its rows.
 * If Postgres can give the router's rows for that query, they replace its own, so that later reads of the table agree.
 */
record AggregatedTables(Line postgres, Line router, RowOrder rowOrder) {
    /** Takes a statement that has succeeded on both. */
    void follow(CreateTableAs create) {
        if (create.materializedView()
                || Trees.findAll(create, FunctionCall.class).stream()
                        .noneMatch(call -> call.name().name().endsWith("_agg"))) {
            return;
        }
        String table = create.table().name().toSql();
        String read = "TABLE " + table;
        Reply actual = router.undoing(() -> router.query(read));
        Reply expected = postgres.undoing(() -> postgres.query(read));
        if (!Comparison.exactly(read, actual, expected).equals(Outcome.SAME)
                && rowOrder.canGive(create.source().toSql(), create.source(), actual)) {
            String rows = router.column(StoredTable.textQuery(table)).stream()
                    .map(Quoting::string)
                    .collect(Collectors.joining(", "));
            postgres.attempt("DELETE FROM %1$s; INSERT INTO %1$s SELECT * FROM unnest(ARRAY[%2$s]::%1$s[])"
                    .formatted(table, rows));
        }
    }
}
