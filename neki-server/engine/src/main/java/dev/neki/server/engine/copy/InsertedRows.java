package dev.neki.server.engine.copy;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.neki.eval.type.Oid;
import dev.neki.parser.Parser;
import dev.neki.parser.ast.Copy;
import dev.neki.parser.ast.Option;
import dev.neki.parser.ast.Quoting;
import dev.neki.parser.ast.Statement;
import dev.neki.pgwire.Diagnostic;
import dev.neki.planner.catalog.Attribute;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.PgType;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.catalog.Trigger;
import dev.neki.planner.catalog.TypeNames;
import dev.neki.planner.plan.write.WriteRefusals;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.coordinator.call.CommandTags;
import dev.neki.server.engine.batch.BinaryArray;
import dev.neki.server.engine.context.ClientCopy;
import dev.neki.server.engine.context.ExecutionContext;
import dev.neki.server.engine.context.Refusals;
import java.nio.charset.Charset;
import java.util.List;
import java.util.Set;
import java.util.function.IntFunction;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * One COPY FROM STDIN that runs as an INSERT, with each column as an array.
 *
 * <pre>
 * COPY t (a, b) FROM STDIN    =&gt;    INSERT INTO t (a, b) SELECT c0::integer, c1::date FROM unnest($1, $2) AS copied (c0, c1)
 * </pre>
 */
final class InsertedRows {
    private static final int BATCH_BYTES = 128 * 1024;
    private static final long MAX_BYTES = 64 << 20;
    private static final Pattern PROGRESS = Pattern.compile("(?i)\\bpg_stat_progress_copy\\b");

    /** No shard sees the statement, so these are all that it may have, and only as Postgres would accept them. */
    private static final Set<String> TEXT_OPTIONS = Set.of("format", "delimiter", "null", "header", "encoding");

    private static final Set<String> CSV_OPTIONS = Set.of("quote", "escape", "force_not_null", "force_null");

    private final ExecutionContext context;
    private final CopyTarget target;
    private final CopyOptions options;
    private final Charset charset;
    private final Catalog catalog;
    private final List<String> names;
    private final List<BinaryArray> arrays;
    private long rowsRead;

    InsertedRows(ExecutionContext context, CopyStatementPlan.ByInsert plan, Charset charset) {
        this.context = context;
        this.target = plan.target();
        this.options = new CopyOptions(plan.copy().options());
        this.charset = charset;
        this.catalog = context.schema().catalog();
        this.names = target.columns().stream().map(Attribute::name).toList();
        this.arrays = target.columns().stream()
                .map(column -> new BinaryArray(elementType(column).oid()))
                .toList();
    }

    /** Whether the router can read a statement's data, and check its options, without a shard. */
    static boolean isPlain(Copy copy, CopyTarget target, Catalog catalog) {
        CopyOptions options = new CopyOptions(copy.options());
        List<String> given = copy.options().stream().map(Option::name).toList();
        boolean known = given.stream().distinct().count() == given.size()
                && Set.of("text", "csv", "binary")
                        .contains(options.find("format").orElse("text"))
                && given.stream()
                        .allMatch(name -> options.isBinary()
                                ? name.equals("format")
                                : TEXT_OPTIONS.contains(name) || (options.isCsv() && CSV_OPTIONS.contains(name)))
                && Stream.of("delimiter", "quote", "escape")
                        .flatMap(name -> options.find(name).stream())
                        .allMatch(value -> value.matches("[\\t\\p{Punct} ]"));
        boolean builtIn = !options.isBinary()
                || target.columns().stream()
                        .map(column -> catalog.baseType(column.type()))
                        .allMatch(type -> !type.isArray() && type.kind() != PgType.Kind.COMPOSITE);
        return copy.file() == null
                && copy.where() == null
                && known
                && builtIn
                && target.columns().stream()
                        .noneMatch(column -> catalog.baseType(column.type()).holdsObjectNames())
                && !target.columns().isEmpty();
    }

    /** Refuses a table whose trigger could tell that an INSERT stands for the COPY. */
    static void checkTriggers(CopyTarget target, Catalog catalog) {
        for (Relation part : catalog.withDescendants(target.table())) {
            for (Trigger trigger : part.triggers()) {
                if (trigger.onInsert()
                        && PROGRESS.matcher(catalog.function(trigger.function()).body())
                                .find()) {
                    throw Refusals.toPostgres(WriteRefusals.cannotFire(
                            trigger.name(), part.name(), "it reads the progress of a COPY that runs as an INSERT"));
                }
            }
        }
    }

    /** Returns how many rows were stored. */
    long run() {
        // The schema cannot change from here on, so the data is never needed twice.
        target.lock(context, true);
        ClientCopy client = context.client().copy();
        client.beginIn(options.wireFormat(), names.size());
        read(new CopyInput(client, options.isBinary() ? UTF_8 : charset));
        List<Bindings.Parameter> parameters = IntStream.range(0, names.size())
                .mapToObj(index -> arrays.get(index)
                        .toParameter(elementType(target.columns().get(index)).array()))
                .toList();
        long inserted = CommandTags.count(context.execute(
                        insert(),
                        new Bindings(parameters, List.of()),
                        context.frame().part())
                .complete());
        // Unlike INSERT, COPY counts a row for which an INSTEAD OF trigger has returned NULL.
        return target.table().kind() == Relation.Kind.VIEW ? rowsRead : inserted;
    }

    private void read(CopyInput input) {
        RowScanner scanner = options.isBinary()
                ? new TupleScanner(names.size())
                : new LineScanner(
                        options,
                        catalog.database().serverVersion(),
                        false,
                        options.hasHeader() ? new HeaderMatch(options, names) : null);
        RowFormat format = RowFormat.of(options, names);
        Fields fields = new Fields(names.size() + 1);
        InputRows rows = new InputRows();
        for (int wanted = BATCH_BYTES; !scanner.isDone(); ) {
            input.fill(wanted);
            rows.clear();
            rows.setBytes(input.bytes());
            scanner.scan(input, rows);
            for (int row = 0; row < rows.count(); row++) {
                rows.split(row, format, fields);
                add(format, fields, rows.line(row));
                rowsRead++;
            }
            if (scanner.isDone()) {
                input.drain();
            } else if (rows.isFull()) {
                wanted = 0;
            } else {
                input.throwIfBroken();
                wanted = Math.max(BATCH_BYTES, input.enoughForMore());
            }
            if (arrays.stream().mapToLong(BinaryArray::bytes).sum() > MAX_BYTES) {
                throw Diagnostic.error("53400", "a COPY whose triggers the router runs may have at most 64 MB of data")
                        .withHint("Copy fewer rows in each statement.")
                        .toException();
            }
        }
    }

    private void add(RowFormat format, Fields fields, long line) {
        if (fields.count() != names.size()) {
            String message = fields.count() > names.size()
                    ? "extra data after last expected column"
                    : "missing data for column \"" + names.get(fields.count()) + "\"";
            throw new CopyErrorContext(target.table().name(), format, 0)
                    .at(RowScanner.malformed(message).diagnostic(), line)
                    .diagnostic()
                    .toException();
        }
        FieldValues values = new FieldValues(context, format);
        for (int field = 0; field < names.size(); field++) {
            byte[] value = values.of(fields, field);
            int type = target.columns().get(field).type();
            arrays.get(field)
                    .add(
                            value != null && options.isBinary()
                                    ? CopyEncoding.convert(
                                            value,
                                            type,
                                            catalog,
                                            context.client().charset(),
                                            UTF_8)
                                    : value);
        }
    }

    /** The modifier and the domain of a column's type are left to the assignment, which checks what a cast would cut. */
    private Statement insert() {
        TypeNames types = new TypeNames(catalog);
        IntFunction<String> value = index -> "CAST(c" + index + " AS "
                + types.name(
                        catalog.baseType(target.columns().get(index).type()).oid()) + ")";
        String sql = "INSERT INTO %s (%s) OVERRIDING SYSTEM VALUE SELECT %s FROM ROWS FROM (%s) AS copied (%s)"
                .formatted(
                        target.sql(),
                        list(index -> Quoting.identifier(names.get(index))),
                        list(value),
                        list(index -> "pg_catalog.unnest($" + (index + 1) + ")"),
                        list(index -> "c" + index));
        return Parser.parse(sql).getFirst();
    }

    private String list(IntFunction<String> item) {
        return IntStream.range(0, names.size()).mapToObj(item).collect(Collectors.joining(", "));
    }

    private PgType elementType(Attribute column) {
        return options.isBinary() ? catalog.baseType(column.type()) : catalog.type(Oid.TEXT);
    }
}
