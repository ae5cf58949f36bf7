package dev.neki.server.engine.query;

import dev.neki.eval.EvalContext;
import dev.neki.eval.Format;
import dev.neki.eval.expression.Expr;
import dev.neki.eval.expression.Operand;
import dev.neki.eval.memory.Account;
import dev.neki.eval.memory.Usage;
import dev.neki.eval.row.Column;
import dev.neki.eval.row.Row;
import dev.neki.eval.row.RowReader;
import dev.neki.eval.row.RowSource;
import dev.neki.eval.type.Oid;
import dev.neki.eval.type.Types;
import dev.neki.eval.type.ValueType;
import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.planner.plan.Division;
import dev.neki.planner.plan.Field;
import dev.neki.planner.plan.Route;
import dev.neki.planner.plan.RouteParameter;
import dev.neki.planner.plan.ShardSelector;
import dev.neki.planner.plan.Step;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.engine.batch.BinaryArray;
import dev.neki.server.engine.context.BoundArguments;
import dev.neki.topology.ShardId;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Collects the rows of a route's inputs into one array parameter for each field. The shard's query needs all of them at
 * once, so they cannot be sent in batches, and are charged to the memory pool instead.
 */
final class InputArrays implements AutoCloseable {
    /** What a route may always take, however small the pool is or however much of it is in use. */
    private static final long MIN_BUDGET = 8L << 20;

    /** Half of what one message to Postgres can hold. */
    private static final long MAX_BUDGET = 512L << 20;

    private static final long MANY_ROWS = 500;

    private final Step.Fetch fetch;
    private final QueryRun run;
    private final long budget;
    private final Map<ShardId, Map<RouteParameter, Bindings.Parameter>> filled = new HashMap<>();
    private final Set<ShardId> withRows = new HashSet<>();
    private @Nullable Set<Long> hashes = new HashSet<>();
    private @Nullable Account account;
    private long bytes;
    private long rows;

    InputArrays(Step.Fetch fetch, QueryRun run) {
        this.fetch = fetch;
        this.run = run;
        this.budget = budget(run);
    }

    private static long budget(QueryRun run) {
        return Math.clamp(run.memory().queryLimit() / 2, MIN_BUDGET, MAX_BUDGET);
    }

    /** Returns how large some rows may be for their arrays to stay within a route's budget. */
    static long bytesAtOnce(QueryRun run) {
        return Math.min(budget(run) / 2, run.memory().queryLimit());
    }

    /** Returns how large the rows of one piece may be. Their arrays, even as text, then stay within what a route may always take. */
    static long pieceBytes(QueryRun run) {
        return Math.min(MIN_BUDGET / 2, run.memory().queryLimit());
    }

    /** Returns how many pieces may be on their way at once. */
    static long piecesAtOnce(QueryRun run) {
        return Math.max(2, run.memory().queryLimit() / MIN_BUDGET);
    }

    /** Returns what a route wants of each field of one of its inputs. */
    static List<Need> needs(Step.Fetch fetch, int input) {
        List<Field> fields = fetch.inputs().get(input).fields();
        List<Need> needs = new ArrayList<>(Collections.nCopies(fields.size(), Need.NOTHING));
        for (RouteParameter.InputColumn column : columns(fetch.route(), input)) {
            boolean asText = column.elementType() == Oid.TEXT
                    && Types.find(fields.get(column.field()).type()).isEmpty();
            needs.set(column.field(), Need.of(asText ? Format.TEXT : Format.BINARY));
        }
        Division division = fetch.divided().get(input);
        if (division != null) {
            division.fields().forEach(field -> needs.set(field, Need.of(Format.BINARY)));
        }
        return needs;
    }

    static List<RouteParameter.InputColumn> columns(Route route, int input) {
        return route.parameters().stream()
                .<RouteParameter.InputColumn>mapMulti((parameter, found) -> {
                    if (parameter instanceof RouteParameter.InputColumn column && column.input() == input) {
                        found.accept(column);
                    }
                })
                .distinct()
                .toList();
    }

    /** Reads the inputs to their ends, for a route to these shards. */
    void fill(List<RowSource> inputs, List<ShardId> shards) {
        for (int input = 0; input < inputs.size(); input++) {
            try (RowSource source = inputs.get(input)) {
                Division division = fetch.divided().get(input);
                Map<ShardId, Part> parts = new HashMap<>();
                Part all = new Part(input, source.columns());
                for (ShardId shard : shards) {
                    parts.put(shard, division == null ? all : new Part(input, source.columns()));
                }
                for (RowReader reader = new RowReader(source); reader.advance(); ) {
                    Part part = division == null ? all : parts.get(shardOf(reader.row(), division));
                    locate(reader.row(), source.columns());
                    if (part != null) {
                        bytes += part.add(reader.row());
                        rows++;
                        charge();
                    }
                }
                parts.forEach((shard, part) -> {
                    filled.computeIfAbsent(shard, absent -> new HashMap<>()).putAll(part.parameters());
                    if (part.rows > 0) {
                        withRows.add(shard);
                    }
                });
            }
        }
    }

    /** Notes the hash of a row's key in the route's global index, unless the keys are known to be too many. */
    private void locate(Row row, List<Column> fields) {
        ShardSelector.ByGlobalKey located = fetch.located();
        if (located == null || hashes == null) {
            return;
        }
        for (int field = 0; field < fields.size(); field++) {
            run.parameters().set(Step.Fetch.FIRST_FIELD + field, fields.get(field), row.copy(field));
        }
        List<Long> own = located.hashes(run.parameters());
        if (own == null || hashes.size() > located.candidates().size()) {
            hashes = null;
        } else {
            hashes.addAll(own);
        }
    }

    /** Returns those hashes, or null if the index is of no use for these rows. */
    @Nullable
    Set<Long> hashes() {
        return hashes;
    }

    /** Returns the value of a parameter that carries an input to a shard. */
    Bindings.Parameter value(ShardId shard, RouteParameter parameter) {
        return Objects.requireNonNull(Objects.requireNonNull(filled.get(shard)).get(parameter));
    }

    /** Whether a shard gets a row of any input. */
    boolean hasRowsFor(ShardId shard) {
        return withRows.contains(shard);
    }

    private static ShardId shardOf(Row row, Division division) {
        List<Bindings.Parameter> key = division.fields().stream()
                .map(field -> new Bindings.Parameter(0, Format.BINARY, row.copy(field)))
                .toList();
        return division.selector()
                .select(BoundArguments.of(new Bindings(key, List.of())))
                .getFirst();
    }

    /**
     * Whether a shard should plan the route for these very arrays. A prepared statement soon gets a generic plan, which takes each array
     * for ten rows, and so joins large ones by nested loops.
     */
    boolean needOwnPlan() {
        return rows > MANY_ROWS;
    }

    long bytes() {
        return bytes;
    }

    /** The arrays have a workspace of their own: they cannot spill, so the query's operators must not crowd them out. */
    private void charge() {
        if (bytes <= MIN_BUDGET) {
            return;
        }
        if (bytes > budget) {
            throw tooLarge(
                    fetch,
                    budget,
                    "Read fewer rows or columns, filter on the shard key, or give the router a larger heap.");
        }
        if (account == null) {
            account = run.memory().open(run.context()::checkCanceled).account(new Usage());
        }
        if (!account.fits(bytes)) {
            throw Diagnostic.error("53200", "the router has no memory left for the rows that finish this statement")
                    .withHint("Try again when fewer large statements run, or give the router a larger heap.")
                    .toException();
        }
    }

    static PostgresException tooLarge(Step.Fetch fetch, long limit, String hint) {
        return Diagnostic.error(
                        SqlState.CONFIGURATION_LIMIT_EXCEEDED,
                        "the rows that one shard needs to finish this statement exceed " + (limit >> 20) + " MB")
                .withDetail(
                        fetch.finishReason() == null
                                ? null
                                : "The router cannot finish it itself: " + fetch.finishReason() + ".")
                .withHint(hint)
                .toException();
    }

    @Override
    public void close() {
        if (account != null) {
            account.close();
        }
    }

    /** The rows of one input that go to the same shards. */
    private final class Part {
        private final int input;
        private final List<Builder> builders;
        private final Map<RouteParameter, Bindings.Parameter> parameters = new HashMap<>();
        private long rows;

        Part(int input, List<Column> fields) {
            this.input = input;
            this.builders = columns(fetch.route(), input).stream()
                    .map(column -> new Builder(column, fields))
                    .toList();
        }

        /** Returns the bytes added. */
        int add(Row row) {
            rows++;
            int added = 0;
            for (Builder builder : builders) {
                added += builder.add(row);
            }
            return added;
        }

        Map<RouteParameter, Bindings.Parameter> parameters() {
            if (parameters.isEmpty()) {
                builders.forEach(builder -> parameters.put(builder.column, builder.finish()));
                parameters.put(
                        new RouteParameter.InputRows(input),
                        new Bindings.Parameter(
                                Oid.INT8, Format.BINARY, Types.get(Oid.INT8).encode(rows)));
            }
            return parameters;
        }
    }

    private final class Builder {
        private final RouteParameter.InputColumn column;
        private final Operand field;
        private final Format format;
        private final BinaryArray array;

        Builder(RouteParameter.InputColumn column, List<Column> input) {
            Column source = input.get(column.field());
            this.column = column;
            this.format = column.elementType() == Oid.TEXT ? Format.TEXT : Format.BINARY;
            // A type that the evaluator knows comes in binary, and is printed under settings that lose nothing.
            Optional<ValueType> known = Types.find(source.type());
            boolean printed = format == Format.TEXT && source.format() == Format.BINARY;
            if (known.isEmpty() && format == Format.TEXT) {
                TextRoundTrip.require(source.type(), run.context());
            } else if (format == Format.TEXT) {
                TextRoundTrip.requireReadable(source.type(), run.context());
            }
            this.field = new Operand(
                    new Expr.Field(column.field(), source.type()),
                    input,
                    printed ? EvalContext.CONSTANT : run.evaluation());
            this.array = new BinaryArray(column.elementType());
        }

        /** Returns the bytes added. */
        int add(Row row) {
            int before = array.bytes();
            if (field.load(row)) {
                field.writeField(format, array.nextElement());
            } else {
                array.add(null);
            }
            return array.bytes() - before;
        }

        Bindings.Parameter finish() {
            return array.toParameter(column.type());
        }
    }
}
