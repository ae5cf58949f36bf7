package dev.neki.server.engine.write;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.neki.eval.Format;
import dev.neki.eval.row.Column;
import dev.neki.eval.row.Row;
import dev.neki.eval.row.RowReader;
import dev.neki.eval.row.RowSource;
import dev.neki.eval.row.RowWriter;
import dev.neki.eval.type.Oid;
import dev.neki.planner.plan.Operator;
import dev.neki.server.engine.context.ExecutionContext;
import dev.neki.server.engine.query.QueryRunner;
import dev.neki.server.engine.query.RowStore;
import java.util.Collections;
import java.util.List;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/**
 * Runs the queries that read one row of a stage's source.
 *
 * @param earlier gives the rows of earlier stages
 */
record RowQueries(QueryRunner queries, ExecutionContext context, Operator source, IntFunction<RowSource> earlier) {
    /** Returns the same for the rows of another source. */
    RowQueries over(Operator other) {
        return new RowQueries(queries, context, other, earlier);
    }

    /** Returns a query's rows in binary, given the id under which it reads the row. */
    RowBuffer run(Operator query, int input, Row row) {
        return run(query, input, row, Collections.nCopies(query.fields().size(), Format.BINARY));
    }

    /** Does the same for a row of texts, in place of one of the source's. */
    RowBuffer run(Operator query, int input, List<@Nullable String> texts) {
        RowWriter writer = new RowWriter();
        writer.beginRow(texts.size());
        texts.forEach(text -> writer.putField(text == null ? null : text.getBytes(UTF_8)));
        writer.endRow();
        RowBuffer row = new RowBuffer(texts.size());
        row.add(writer.sink().toArray());
        return run(
                query,
                input,
                row.get(0),
                Collections.nCopies(texts.size(), new Column(Oid.TEXT, Format.BINARY)),
                Collections.nCopies(query.fields().size(), Format.BINARY));
    }

    RowBuffer run(Operator query, int input, Row row, List<Format> formats) {
        return run(query, input, row, WriteRun.binaryColumns(source), formats);
    }

    private RowBuffer run(Operator query, int input, Row row, List<Column> columns, List<Format> formats) {
        RowBuffer result = new RowBuffer(formats.size());
        try (RowStore supplied = queries.store(columns, context)) {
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
