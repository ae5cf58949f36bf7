package dev.neki.server.engine.query;

import dev.neki.eval.Format;
import dev.neki.eval.Settings;
import dev.neki.eval.operator.ConvertColumns;
import dev.neki.eval.operator.Project;
import dev.neki.eval.row.Column;
import dev.neki.eval.row.RowSource;
import dev.neki.eval.type.Types;
import dev.neki.planner.plan.Operator;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** Brings rows into the formats in which they leave, with a shard's help where the evaluator cannot print or read a value. */
record OutputFormats(QueryRun run) {
    /** Tells whether a shard may have to print values, whose calls come between the reads of these rows. */
    boolean mayAskShard(Operator operator, List<Need> needs) {
        boolean anyBinary = needs.stream().anyMatch(Need::binary);
        return IntStream.range(0, needs.size())
                .filter(index -> needs.get(index).text())
                .anyMatch(index -> Types.find(operator.fields().get(index).type())
                        .map(type -> !type.canPrint(settings()))
                        .orElse(anyBinary));
    }

    /** Returns the rows in just these formats. */
    RowSource conform(RowSource source, List<Format> formats) {
        List<Column> printed = new ArrayList<>(source.columns());
        Map<Integer, ConvertColumns.Conversion> printers = new HashMap<>();
        for (int index = 0; index < printed.size(); index++) {
            int type = printed.get(index).type();
            if (formats.get(index) == Format.TEXT
                    && printed.get(index).format() == Format.BINARY
                    && Types.find(type)
                            .filter(known -> known.canPrint(settings()))
                            .isEmpty()) {
                printed.set(index, new Column(type, Format.TEXT));
                printers.put(index, values -> PostgresFormatter.print(type, values, run.context()));
            } else if (formats.get(index) == Format.BINARY
                    && printed.get(index).format() == Format.TEXT
                    && Types.find(type)
                            .filter(known -> known.canReadOutput(settings()))
                            .isEmpty()) {
                printed.set(index, new Column(type, Format.BINARY));
                printers.put(index, values -> PostgresFormatter.read(type, values, run.context()));
            }
        }
        return Project.reformat(
                printers.isEmpty() ? source : new ConvertColumns(source, printed, printers), formats, run.evaluation());
    }

    private Settings settings() {
        return run.evaluation().settings();
    }
}
