package dev.neki.server.engine.foreign.value;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.neki.eval.Format;
import dev.neki.eval.operator.ConvertColumns;
import dev.neki.eval.row.Column;
import dev.neki.eval.row.RowBatch;
import dev.neki.eval.row.RowSource;
import dev.neki.eval.type.ArrayValue;
import dev.neki.eval.type.Oid;
import dev.neki.eval.type.Types;
import dev.neki.eval.type.ValueType;
import dev.neki.pgwire.PostgresException;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.coordinator.call.ShardCall;
import dev.neki.server.engine.context.ExecutionContext;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Has a shard read the text of those columns whose types the router cannot: JSON, arrays, enums and the like. */
public final class PostgresCasts {
    private static final ValueType TEXTS = Types.arrayOf(Oid.TEXT).orElseThrow();

    private PostgresCasts() {}

    /** Takes rows whose targets are text, and gives rows of these columns. */
    public static RowSource over(
            RowSource input, String table, List<Target> targets, List<Column> columns, ExecutionContext context) {
        Map<Integer, ConvertColumns.Conversion> casts = new HashMap<>();
        targets.forEach(target -> casts.put(
                target.field(),
                fields -> convert(
                        fields, table, target, columns.get(target.field()).format(), context)));
        return new ConvertColumns(input, columns, casts);
    }

    private static List<byte @Nullable []> convert(
            List<byte @Nullable []> fields, String table, Target target, Format format, ExecutionContext context) {
        List<@Nullable Object> texts = new ArrayList<>();
        fields.forEach(field -> texts.add(field == null ? null : new String(field, UTF_8)));
        Bindings bindings = new Bindings(
                List.of(new Bindings.Parameter(TEXTS.oid(), Format.BINARY, TEXTS.encode(ArrayValue.of(texts)))),
                List.of(format, Format.BINARY));
        ShardCall call = ShardCall.read(context.schema().topology().authoritativeShard(), sql(target), bindings);
        List<byte @Nullable []> values = new ArrayList<>();
        List<byte @Nullable []> changed = new ArrayList<>();
        try {
            for (RowBatch batch :
                    context.shards().run(call.with(ShardCall.Trait.DRAINED)).batches()) {
                values.addAll(batch.column(0));
                changed.addAll(batch.column(1));
            }
        } catch (PostgresException failure) {
            throw failure.sqlState().startsWith("22")
                    ? target.misfit(
                            table, failure.sqlState(), failure.diagnostic().message(), null)
                    : failure;
        }
        for (int index = 0; index < values.size(); index++) {
            if (Objects.requireNonNull(changed.get(index))[0] != 0) {
                throw target.misfit(
                        table,
                        "22003",
                        Fitting.shown(String.valueOf(texts.get(index))) + " would be cut or rounded",
                        null);
            }
        }
        return values;
    }

    /** Gives each value, and whether the type's modifier has changed it. */
    private static String sql(Target target) {
        String value = "v::" + target.typeName();

        return "SELECT %s, %s FROM pg_catalog.unnest($1) AS v"
                .formatted(
                        value,
                        target.modifier() < 0 ? "false" : value + " IS DISTINCT FROM v::" + target.bareTypeName());
    }
}
