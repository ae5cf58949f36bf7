package dev.neki.server.engine.context;

import dev.neki.eval.row.Row;
import dev.neki.eval.row.RowBatch;
import dev.neki.pgwire.ColumnDescription;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.coordinator.call.ShardCall;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/** Has Postgres turn stored rows into the formats that a statement asks for, where they are not those of the rows. */
public final class ReformattedRun implements StatementRun {
    private static final int MAX_ROWS = 1000;

    private final StatementRun rows;
    private final List<ColumnDescription> columns;
    private final Bindings stored;
    private final ExecutionContext context;
    private final Queue<RowBatch> converted = new ArrayDeque<>();

    public ReformattedRun(
            StatementRun rows, List<ColumnDescription> columns, Bindings stored, ExecutionContext context) {
        this.rows = rows;
        this.columns = columns;
        this.stored = stored;
        this.context = context;
    }

    @Override
    public @Nullable RowBatch next() {
        RowBatch batch = converted.isEmpty() ? rows.next() : null;
        if (batch != null) {
            List<Bindings.Parameter> values = new ArrayList<>();
            Row row = new Row(columns.size());
            for (int offset = batch.start(); offset < batch.end(); offset = row.end()) {
                row.point(batch.bytes(), offset);
                for (int field = 0; field < columns.size(); field++) {

                    values.add(new Bindings.Parameter(
                            columns.get(field).typeOid(), stored.resultFormat(field), row.copy(field)));
                }
                if (row.end() == batch.end()
                        || values.size() + columns.size()
                                > Math.min(Bindings.MAX_PARAMETERS, MAX_ROWS * columns.size())) {
                    convert(List.copyOf(values));
                    values.clear();
                }
            }
        }
        return converted.poll();
    }

    private void convert(List<Bindings.Parameter> values) {
        StringBuilder sql = new StringBuilder("VALUES (");
        for (int index = 0; index < values.size(); index++) {
            sql.append(index == 0 ? "$" : index % columns.size() == 0 ? "), ($" : ", $")
                    .append(index + 1);
        }
        ShardCall call = ShardCall.read(
                context.schema().topology().authoritativeShard(),
                sql + ")",
                new Bindings(values, context.bindings().resultFormats()));
        converted.addAll(context.shards()
                .run(call.with(ShardCall.Trait.DRAINED)
                        .with(ShardCall.Trait.ONCE)
                        .with(ShardCall.Trait.ANY_EPOCH))
                .batches());
    }

    @Override
    public String tag(long rowsSent) {
        return rows.tag(rowsSent);
    }

    @Override
    public void close() {
        rows.close();
    }
}
