package dev.neki.server.engine.copy;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.neki.eval.row.Row;
import dev.neki.eval.row.RowBatch;
import dev.neki.parser.Parser;
import dev.neki.parser.ast.Copy;
import dev.neki.parser.ast.Quoting;
import dev.neki.pgwire.ColumnDescription;
import dev.neki.server.engine.context.Execution;
import dev.neki.server.engine.context.ExecutionContext;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;

/**
 * One COPY TO whose data the authoritative shard writes from a {@link StagingTable}. The router runs the query. The table
 * keeps each value's text or binary form, as {@code text} or {@code bytea}, and COPY writes those unchanged.
 */
final class StagedExport {
    private final ExecutionContext context;
    private final Copy copy;
    private final CopyOptions options;
    private final Execution query;
    private final List<ColumnDescription> columns;

    StagedExport(ExecutionContext context, Copy copy, Execution query) {
        this.context = context;
        this.copy = copy;
        this.options = new CopyOptions(copy.options());
        this.query = query;
        this.columns = requireNonNull(query.columns());
    }

    /** Returns the command tag. */
    String run(Path spillDirectory) {
        try (ByteSpool rows = new ByteSpool(spillDirectory)) {
            spool(rows);
            String type = options.isBinary() ? " pg_catalog.bytea" : " pg_catalog.text";
            List<String> definitions = IntStream.range(0, columns.size())
                    .mapToObj(index -> "c" + index + type)
                    .toList();
            return StagingTable.with(context, definitions, staging -> write(staging, rows));
        }
    }

    /** The query needs the client's connections until its last row. */
    private void spool(ByteSpool rows) {
        BinaryFormat.putHeader(rows.sink());
        Row row = new Row(columns.size());
        for (RowBatch batch = query.next(); batch != null; batch = query.next()) {
            for (int offset = batch.start(); offset < batch.end(); offset = row.end()) {
                row.point(batch.bytes(), offset);
                CopyEncoding.putBinary(
                        rows.sink(),
                        row,
                        columns,
                        context.schema().catalog(),
                        options.isBinary() ? context.client().charset() : UTF_8);
            }
        }
        rows.sink().putShort(BinaryFormat.TRAILER);
        query.close();
    }

    private String write(StagingTable staging, ByteSpool rows) {
        Relay relay = new Relay(context, context.schema().topology().authoritativeShard());
        relay.in("COPY " + staging.name().toSql() + " FROM STDIN (FORMAT binary)", rows);
        String items = IntStream.range(0, columns.size())
                .mapToObj(index -> "c" + index + " AS "
                        + Quoting.identifier(columns.get(index).name()))
                .collect(joining(", "));
        Copy writing = copy.withTable(null)
                .withColumns(List.of())
                .withQuery(Parser.parse(
                                "SELECT " + items + " FROM " + staging.name().toSql())
                        .getFirst());
        String sql = CopyEncoding.forRelay(writing, writing.toSql(), context);
        return copy.file() == null
                ? relay.out(sql, false, options.wireFormat(), columns.size())
                : relay.onServer(sql, false);
    }
}
