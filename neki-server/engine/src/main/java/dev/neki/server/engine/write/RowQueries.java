package dev.neki.server.engine.write;

import dev.neki.eval.Format;
import dev.neki.eval.row.Row;
import dev.neki.eval.row.RowReader;
import dev.neki.eval.row.RowSource;
import dev.neki.planner.plan.Operator;
import dev.neki.server.engine.context.ExecutionContext;
import dev.neki.server.engine.query.QueryRunner;
import dev.neki.server.engine.query.RowStore;
import java.util.Collections;
import java.util.List;
import java.util.function.IntFunction;

/**
 * Runs the queries that read one row of a stage's source.
 *
 * @param earlier gives the rows of earlier stages
 */
record RowQueries(QueryRunner queries, ExecutionContext context, Operator source, IntFunction<RowSource> earlier) {
    /** Returns a query's rows in binary, given the id under which it reads the row. */
    RowBuffer run(Operator query, int input, Row row) {
        return run(query, input, row, Collections.nCopies(query.fields().size(), Format.BINARY));
    }

    RowBuffer run(Operator query, int input, Row row, List<Format> formats) {
        RowBuffer result = new RowBuffer(formats.size());
        try (RowStore supplied = queries.store(WriteRun.binaryColumns(source), context)) {
            supplied.add(row);
            try (RowSource rows =
                    queries.open(query, context, formats, id -> id == input ? supplied.open() : earlier.apply(id))) {
                for (RowReader reader = new RowReader(rows); reader.advance(); ) {
                    result.add(reader.row());
                }
            }
        }
        return result;
    }
}
