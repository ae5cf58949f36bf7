package dev.neki.server.engine.copy;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.neki.eval.ByteSink;
import dev.neki.eval.type.Oid;
import dev.neki.planner.catalog.Attribute;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.plan.write.CopyPlan;
import dev.neki.planner.plan.write.CopyPlan.Fill;
import dev.neki.server.engine.context.ExecutionContext;
import dev.neki.server.engine.copy.DefaultValues.Source;
import dev.neki.server.engine.sequence.SequenceFunctions;
import java.nio.charset.Charset;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Writes into the client's rows what the shards cannot supply: defaults, the time, and binary text in UTF-8. Added fields
 * go in front, so that a shard names the right column for a row that is too short or too long.
 */
final class RowRewriter {
    /** The categories of the types whose text is never empty: arrays, booleans, times, numbers, rows, ranges and the like. */
    private static final String NEVER_EMPTY = "ABCDGINRT";

    private final ExecutionContext context;
    private final CopyPlan plan;
    private final DefaultValues defaults;
    private final RowFormat format;
    private final RowFormat sentFormat;

    /** What the shards get in place of an empty field, if they have another marker than the client. */
    private final byte @Nullable [] forEmpty;

    private final boolean binary;
    private final byte delimiter;
    private final byte @Nullable [] defaultMarker;
    private final Charset binaryText;
    private final boolean usesConnections;
    private final boolean[] timed;
    private final Fields fields;
    private final ByteSink out = new ByteSink();
    private final InputRows rewritten = new InputRows();
    private final RelativeTimes times;
    private final boolean editsAll;

    /** Makes a rewriter. The client's connections must be free. */
    RowRewriter(
            ExecutionContext context,
            SequenceFunctions sequences,
            CopyPlan plan,
            CopyOptions options,
            CopyOptions sentOptions) {
        this.context = context;
        this.plan = plan;
        this.defaults = new DefaultValues(context, sequences, plan, options.wireFormat());
        List<String> given = plan.given().stream().map(Attribute::name).toList();
        this.format = RowFormat.of(options, given);
        this.sentFormat = RowFormat.of(sentOptions, given);
        this.forEmpty = options.emptyMarker()
                .flatMap(sentOptions::find)
                .filter(marker -> !marker.isEmpty())
                .map(marker -> marker.getBytes(UTF_8))
                .orElse(null);
        this.binary = options.isBinary();
        this.delimiter = options.delimiter();
        this.defaultMarker = options.defaultMarker();
        this.binaryText = binary ? context.client().charset() : UTF_8;
        this.usesConnections = plan.fills().stream().anyMatch(defaults::usesConnections);
        this.fields = new Fields(plan.given().size());
        this.timed = new boolean[plan.given().size()];
        this.times = new RelativeTimes(new SideConnection(context)::now);
        // Quotes or escapes can hide a word such as "now" from the scanner. In a shard key that would misplace the row,
        // so every row is then inspected.
        this.editsAll = !plan.marked().isEmpty()
                || forEmpty != null
                || !binaryText.equals(UTF_8)
                || (!binary
                        && plan.placement().key().stream()
                                .anyMatch(part -> plan.timed().contains(part.column())));
        plan.timed().forEach(column -> timed[plan.given().indexOf(column)] = true);
    }

    /**
     * Returns the options of the rewritten rows. Under an empty marker the text format cannot write an empty string, so the shards
     * get a marker that no client's field has, if the router may supply such a string.
     */
    static CopyOptions sentOptions(CopyOptions options, CopyPlan plan, Catalog catalog) {
        boolean mayBeEmpty = plan.fills().stream()
                .map(fill -> catalog.baseType(fill.column().type()))
                .anyMatch(type -> NEVER_EMPTY.indexOf(type.category()) < 0 && type.oid() != Oid.UUID);
        // Small letters and digits cannot be the delimiter.
        return options.emptyMarker()
                .filter(option -> mayBeEmpty)
                .map(option -> options.with(option, UUID.randomUUID().toString().replace("-", "")))
                .orElse(options);
    }

    /** Whether the client's connections must be free during {@link #rewrite}. */
    boolean usesConnections() {
        return usesConnections;
    }

    /** Returns the rows as the shards get them, which hold until the next call. */
    InputRows rewrite(InputRows rows) {
        if (plan.added().isEmpty() && !editsAll && !mentionsNow(rows)) {
            return rows;
        }
        Map<Fill, Source> sources = defaults.dependOnEachOther() ? inTurn(rows) : Map.of();
        List<Source> added = plan.added().stream()
                .map(fill -> sources.containsKey(fill) ? sources.get(fill) : defaults.open(fill, rows.count()))
                .toList();
        @Nullable Source[] marked = markedSources(rows, sources);
        out.truncate(0);
        rewritten.clear();
        for (int row = 0; row < rows.count(); row++) {
            int start = out.length();
            int from = putAdded(rows, row, added);
            if (editsAll || rows.has(row, InputRows.MENTIONS_NOW)) {
                rows.split(row, format, fields);
                from = putEdited(from, marked);
            }
            out.put(rows.bytes(), from, rows.end(row) - from);
            rewritten.add(start, out.length(), rows.line(row), rows.flags(row) | InputRows.BROKEN);
        }
        rewritten.setBytes(out.array());
        return rewritten;
    }

    private boolean mentionsNow(InputRows rows) {
        return !plan.timed().isEmpty()
                && IntStream.range(0, rows.count()).anyMatch(row -> rows.has(row, InputRows.MENTIONS_NOW));
    }

    /** Evaluates the defaults row by row, as Postgres does: first for the markers, which it meets as it reads the row. */
    private Map<Fill, Source> inTurn(InputRows rows) {
        Map<Fill, List<byte @Nullable []>> values = new HashMap<>();
        plan.fills().forEach(fill -> values.put(fill, new ArrayList<>()));
        for (int row = 0; row < rows.count(); row++) {
            rows.split(row, format, fields);
            Stream.concat(
                            plan.marked().stream()
                                    .filter(fill -> isMarked(plan.given().indexOf(fill.column()))),
                            plan.added().stream())
                    .forEach(fill -> requireNonNull(values.get(fill))
                            .add(defaults.open(fill, 1).next()));
        }
        Map<Fill, Source> sources = new HashMap<>();
        values.forEach((fill, own) -> sources.put(fill, own.iterator()::next));
        return sources;
    }

    /** Returns, by field, where the values for DEFAULT markers come from. */
    private @Nullable Source[] markedSources(InputRows rows, Map<Fill, Source> evaluated) {
        @Nullable Source[] sources = new Source[plan.given().size()];
        for (Fill fill : plan.marked()) {
            int field = plan.given().indexOf(fill.column());
            int count = 0;
            for (int row = 0; row < rows.count(); row++) {
                rows.split(row, format, fields);
                count += isMarked(field) ? 1 : 0;
            }
            sources[field] = evaluated.containsKey(fill) ? evaluated.get(fill) : defaults.open(fill, count);
        }
        return sources;
    }

    private boolean isMarked(int field) {
        return defaultMarker != null && field < fields.count() && fields.is(field, defaultMarker);
    }

    /** Writes what precedes the client's fields, and returns where those start. */
    private int putAdded(InputRows rows, int row, List<Source> added) {
        if (binary) {
            out.putShort(added.size() + plan.given().size());
        }
        for (Source source : added) {
            sentFormat.putExact(out, source.next());
            if (!binary) {
                out.putByte(delimiter);
            }
        }
        return rows.start(row) + (binary ? Short.BYTES : 0);
    }

    /** Writes the row up to its last field that changes, and returns where the rest starts. */
    private int putEdited(int start, @Nullable Source[] marked) {
        int from = start;
        for (int field = 0; field < fields.count(); field++) {
            Source source = marked[field];
            byte[] value;
            if (source != null && isMarked(field)) {
                value = source.next();
            } else if (forEmpty != null && fields.start(field) == fields.end(field)) {
                out.put(fields.bytes(), from, fields.start(field) - from);
                out.put(forEmpty);
                from = fields.end(field);
                continue;
            } else {
                value = edited(field);
                if (value == null) {
                    continue;
                }
            }
            out.put(fields.bytes(), from, fields.start(field) - from);
            sentFormat.putExact(out, value);
            from = fields.end(field);
        }
        return from;
    }

    /** Returns a field's new value, or null if it stays. */
    private byte @Nullable [] edited(int field) {
        byte[] value = (binary || timed[field]) && !isMarked(field) ? format.value(fields, field) : null;
        if (value == null) {
            return null;
        }
        if (binary) {
            return CopyEncoding.convert(
                    value, plan.given().get(field).type(), context.schema().catalog(), binaryText, UTF_8);
        }
        return times.spellOut(
                value,
                context.schema()
                        .catalog()
                        .baseType(plan.given().get(field).type())
                        .oid());
    }
}
