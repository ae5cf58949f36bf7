package dev.neki.server.engine.query;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.neki.eval.Format;
import dev.neki.eval.row.Column;
import dev.neki.eval.row.RowBatch;
import dev.neki.eval.row.RowSource;
import dev.neki.eval.row.RowWriter;
import dev.neki.planner.plan.Field;
import dev.neki.planner.plan.Step;
import dev.neki.server.engine.context.RowLiteral;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The values of one call of a function that the router runs, as rows of text. The call is made when the first row is asked for. */
final class RoutineRows implements RowSource {
    private final Step.RoutineCall call;
    private final List<Column> columns;
    private final QueryRun run;
    private final RowWriter out = new RowWriter();
    private @Nullable List<@Nullable String> values;
    private int next;

    RoutineRows(Step.RoutineCall call, List<Field> fields, QueryRun run) {
        this.call = call;
        this.columns = fields.stream()
                .map(field -> new Column(field.type(), Format.TEXT))
                .toList();
        this.run = run;
    }

    @Override
    public List<Column> columns() {
        return columns;
    }

    @Override
    public @Nullable RowBatch next() {
        if (values == null) {
            values = run.context().routines().call(call.routine(), arguments(), call.repeatable());
        }
        while (next < values.size() && !out.isFull()) {
            String value = values.get(next++);
            if (value != null || call.shape() != Step.RoutineCall.Shape.FIELDS_UNLESS_NULL) {
                write(value);
            }
        }
        return out.take();
    }

    private List<@Nullable String> arguments() {
        List<@Nullable String> arguments = new ArrayList<>();
        for (int number : call.arguments()) {
            byte[] text = run.parameters().encoded(number).value();
            arguments.add(text == null ? null : new String(text, UTF_8));
        }
        return arguments;
    }

    private void write(@Nullable String value) {
        int width = columns.size() - (call.ordinality() ? 1 : 0);
        List<@Nullable String> fields = value == null || call.shape() == Step.RoutineCall.Shape.VALUE
                ? Collections.<@Nullable String>nCopies(width, value)
                : RowLiteral.parse(value).subList(0, width);
        out.beginRow(columns.size());
        fields.forEach(field -> out.putField(field == null ? null : field.getBytes(UTF_8)));
        if (call.ordinality()) {
            out.putField(Integer.toString(next).getBytes(UTF_8));
        }
        out.endRow();
    }

    @Override
    public void close() {
        values = List.of();
    }
}
