package dev.neki.eval.operator;

import dev.neki.eval.EvalContext;
import dev.neki.eval.Format;
import dev.neki.eval.expression.Expr;
import dev.neki.eval.row.Column;
import dev.neki.eval.row.RowReader;
import dev.neki.eval.row.RowSource;
import java.util.List;
import java.util.stream.IntStream;

/** Gives one field for each expression, in the format asked for. */
public final class Project extends WritingOperator {
    private final RowSource input;
    private final RowReader reader;
    private final FieldWriter fields;

    /** Takes a format for each value. A field that has its format already is copied. */
    public Project(RowSource input, List<Expr> values, List<Format> formats, EvalContext context) {
        super(FieldWriter.columns(values, formats));
        this.input = input;
        this.reader = new RowReader(input);
        this.fields = new FieldWriter(values, formats, input.columns(), context);
    }

    /** Returns the input's rows in other formats, or the input itself if it has them already. */
    public static RowSource reformat(RowSource input, List<Format> formats, EvalContext context) {
        boolean same = input.columns().stream().map(Column::format).toList().equals(formats);
        return same ? input : new Project(input, fieldsOf(input.columns()), formats, context);
    }

    /** Returns an expression for each column. */
    public static List<Expr> fieldsOf(List<Column> columns) {
        return IntStream.range(0, columns.size())
                .<Expr>mapToObj(
                        index -> new Expr.Field(index, columns.get(index).type()))
                .toList();
    }

    @Override
    boolean produce() {
        int width = columns().size();
        do {
            if (!reader.advance()) {
                return false;
            }
            out.beginRow(width);
            fields.write(reader.row(), out.sink());
            out.endRow();
        } while (reader.hasBuffered() && !out.isFull());
        return true;
    }

    @Override
    public void close() {
        input.close();
    }
}
