package dev.neki.server.engine.copy;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.neki.eval.Format;
import dev.neki.eval.row.RowBatch;
import dev.neki.parser.Parser;
import dev.neki.parser.ast.Cast;
import dev.neki.parser.ast.Expression;
import dev.neki.parser.ast.FunctionCall;
import dev.neki.parser.ast.Literal;
import dev.neki.parser.ast.QualifiedName;
import dev.neki.parser.ast.Select;
import dev.neki.parser.ast.SelectItem;
import dev.neki.pgwire.PostgresException;
import dev.neki.planner.catalog.Attribute;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.PgSchema;
import dev.neki.planner.footprint.Footprint;
import dev.neki.planner.footprint.Footprints;
import dev.neki.planner.plan.write.CopyPlan;
import dev.neki.planner.plan.write.CopyPlan.Fill;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.engine.context.ExecutionContext;
import dev.neki.server.engine.context.Names;
import dev.neki.server.engine.context.StatementRun;
import dev.neki.server.engine.query.TextRoundTrip;
import dev.neki.server.engine.sequence.SequenceFunctions;
import dev.neki.topology.KeyType;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Gives the values of the defaults that the router supplies, in the COPY's format. */
final class DefaultValues {
    private static final String NUMERIC_VALUE_OUT_OF_RANGE = "22003";
    private static final Select EACH_ROW =
            (Select) Parser.parse("SELECT FROM pg_catalog.generate_series(1, $1::pg_catalog.int4)")
                    .getFirst();

    private final ExecutionContext context;
    private final Catalog catalog;
    private final SequenceFunctions sequences;
    private final Format format;
    private final boolean dependent;

    /** The values of one default for the rows of a batch that take it, in their order. */
    interface Source {
        byte @Nullable [] next();
    }

    private final Map<Fill, List<byte @Nullable []>> constants = new HashMap<>();

    /** Evaluates the defaults that have one value. The client's connections must be free. */
    DefaultValues(ExecutionContext context, SequenceFunctions sequences, CopyPlan plan, Format format) {
        this.context = context;
        this.catalog = context.schema().catalog();
        this.sequences = sequences;
        this.format = format;
        Footprints footprints = Names.of(context).footprints();
        List<Footprint> code = plan.fills().stream()
                .filter(Fill.EachRow.class::isInstance)
                .map(fill -> footprints.ofDefault(fill.column()))
                .toList();

        this.dependent = plan.fills().size() > 1
                && code.stream()
                        .anyMatch(each -> each.has(Footprint.Trait.CURRVAL)
                                || each.has(Footprint.Trait.SETVAL)
                                || !each.writes().isEmpty());
        for (Fill fill : plan.fills()) {
            if (fill instanceof Fill.Once once) {
                constants.put(fill, evaluate(once.column(), once.sql(), 1));
            }
        }
    }

    /** Whether one default's value may depend on the calls that another has made for the same row. */
    boolean dependOnEachOther() {
        return dependent;
    }

    /** Whether a default's values come over the client's connections. */
    boolean usesConnections(Fill fill) {
        return switch (fill) {
            case Fill.Once once -> false;
            case Fill.EachRow each -> true;
            case Fill.NextValue next -> sequences.usesClientConnection(next.sequence());
        };
    }

    /** Returns a source of exactly so many values. */
    Source open(Fill fill, int count) {
        return switch (fill) {
            case Fill.Once once -> {
                byte[] value = requireNonNull(constants.get(fill)).getFirst();
                yield () -> value;
            }
            case Fill.EachRow each -> evaluate(each.column(), each.sql(), count).iterator()::next;
            case Fill.NextValue next -> {
                int width = catalog.baseType(next.column().type()).length();
                int[] left = {count};
                yield () ->
                        encode(sequences.nextval(next.sequence(), next.column().isIdentity(), left[0]--), width);
            }
        };
    }

    private byte[] encode(long value, int width) {
        int spareBits = Long.SIZE - Byte.SIZE * width;
        if (value << spareBits >> spareBits != value) {
            throw new PostgresException(
                    NUMERIC_VALUE_OUT_OF_RANGE, (width == Short.BYTES ? "smallint" : "integer") + " out of range");
        }
        if (format == Format.TEXT) {
            return Long.toString(value).getBytes(UTF_8);
        }
        return Arrays.copyOfRange(
                ByteBuffer.allocate(Long.BYTES).putLong(value).array(), Long.BYTES - width, Long.BYTES);
    }

    private List<byte @Nullable []> evaluate(Attribute column, String expression, int count) {
        List<byte @Nullable []> values = new ArrayList<>(count);
        if (count == 0) {
            return values;
        }
        Expression value = Parser.parseExpression(expression);
        SelectItem item = new SelectItem(format == Format.TEXT ? exactText(column, value) : value, null);
        Select select = Select.of(List.of(item), EACH_ROW.from(), null);
        Bindings bindings = Bindings.ofText(Integer.toString(count)).withResultFormats(List.of(format));
        try (StatementRun run =
                context.execute(select, bindings, context.frame().part())) {
            for (RowBatch batch = run.next(); batch != null; batch = run.next()) {
                values.addAll(SideConnection.firstFields(batch));
            }
        }
        return values;
    }

    private Expression exactText(Attribute column, Expression expression) {
        if (catalog.baseType(column.type()).oid() == KeyType.TIMESTAMPTZ.oid()) {
            // JSON has the time in ISO 8601, whatever DateStyle is.
            Expression json = FunctionCall.of(QualifiedName.of(PgSchema.CATALOG, "to_json"), List.of(expression));
            return FunctionCall.of(
                    QualifiedName.of(PgSchema.CATALOG, "btrim"),
                    List.of(new Cast(json, Parser.parseTypeName("pg_catalog.text")), Literal.of("\"")));
        }
        TextRoundTrip.require(column.type(), context);
        return expression;
    }
}
