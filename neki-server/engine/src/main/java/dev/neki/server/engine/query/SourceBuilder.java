package dev.neki.server.engine.query;

import dev.neki.eval.EvalContext;
import dev.neki.eval.Format;
import dev.neki.eval.Settings;
import dev.neki.eval.expression.Evaluator;
import dev.neki.eval.expression.Expr;
import dev.neki.eval.operator.Concat;
import dev.neki.eval.operator.Filter;
import dev.neki.eval.operator.GroupByGroup;
import dev.neki.eval.operator.GroupLimit;
import dev.neki.eval.operator.HashDistinct;
import dev.neki.eval.operator.Limit;
import dev.neki.eval.operator.Project;
import dev.neki.eval.operator.SetOperation;
import dev.neki.eval.operator.Sort;
import dev.neki.eval.operator.SortedDistinct;
import dev.neki.eval.operator.Values;
import dev.neki.eval.row.Column;
import dev.neki.eval.row.RowReader;
import dev.neki.eval.row.RowSource;
import dev.neki.eval.type.Oid;
import dev.neki.eval.type.Types;
import dev.neki.pgwire.PostgresException;
import dev.neki.planner.plan.Operator;
import dev.neki.planner.plan.Step;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Turns a plan's operators into the evaluator's. Two things pass down the tree: the {@link Need} of each field, and
 * whether the rows are <em>drained</em>, which is read to their end in one go with no other route read in between. A
 * shard may then send them without stopping to be asked for more.
 */
final class SourceBuilder {

    private final QueryRun run;
    private final IntFunction<RowSource> supplied;
    private final boolean repeated;
    private final EvalContext context;
    private final Settings settings;
    private final OutputFormats output;
    private final Map<Integer, KeptRows> materialized = new HashMap<>();

    /** How many operators that may stop reading early stand above the one that is being built. */
    private int limitsAbove;

    /** Whether a sequence function above the operator that is being built does more than number all of its rows. */
    private boolean sequencesWatched;

    /** How many windows stand above the operator that is being built. */
    private int windowsAbove;

    /** How many rows a limit wants of the operator that is being built, if the rows stream up to one. */
    private LongSupplier wanted = () -> Long.MAX_VALUE;

    /**
     * Makes a builder.
     *
     * @param repeated whether the tree is built anew for each batch of a join, so that its routes cannot open early
     */
    SourceBuilder(QueryRun run, IntFunction<RowSource> supplied, boolean repeated) {
        this.run = run;
        this.supplied = supplied;
        this.repeated = repeated;
        this.context = run.evaluation();
        this.settings = context.settings();
        this.output = new OutputFormats(run);
    }

    /** Returns an operator's rows in just these formats. */
    RowSource exactly(Operator operator, List<Format> formats, boolean drained) {
        List<Need> needs = formats.stream().map(Need::of).toList();
        return output.conform(build(operator, needs, drained && !output.mayAskShard(operator, needs)), formats);
    }

    /** Returns a builder for the right side of a batched join or of an apply. */
    SourceBuilder forEachBatch() {
        SourceBuilder again = new SourceBuilder(run, supplied, true);
        again.materialized.putAll(materialized);
        return again;
    }

    /** Returns the rows of a tree in which these readers get the given rows, for an operator that runs it again and again. */
    RowSource withRows(List<Integer> readers, RowSource rows, Operator owner, Function<SourceBuilder, RowSource> tree) {
        SourceBuilder again = forEachBatch();
        KeptRows kept = new KeptRows(rows, run.account(owner));
        readers.forEach(reader -> again.materialized.put(reader, kept));
        return kept.owning(tree.apply(again));
    }

    /** Whether the tree is built anew for each batch, so that its routes cannot open early. */
    boolean isRepeated() {
        return repeated;
    }

    boolean isBelowWindow() {
        return windowsAbove > 0;
    }

    boolean areSequencesWatched() {
        return sequencesWatched;
    }

    /** Returns the columns in which to ask a shard for an operator's fields. */
    List<Column> fetched(Operator operator, List<Need> needs) {
        return columns(operator, needs, Need::fetched);
    }

    /** Returns how many rows will probably be read of the operator that is being built. Ask it only once they are read. */
    LongSupplier wanted() {
        return wanted;
    }

    RowSource build(Operator operator, List<Need> needs, boolean drained) {
        return wanting(drained ? () -> Long.MAX_VALUE : wanted, () -> source(operator, needs, drained));
    }

    private RowSource wanting(LongSupplier rows, Supplier<RowSource> operator) {
        LongSupplier above = wanted;
        wanted = rows;
        RowSource source = operator.get();
        wanted = above;
        return source;
    }

    private RowSource source(Operator operator, List<Need> needs, boolean drained) {

        RowSource source = switch (operator.step()) {
            case Step.Fetch fetch -> new RouteSources(this, run, operator, fetch).build(needs, drained);
            case Step.RankedMerge merge ->
                new RouteSources(this, run, merge.input(), (Step.Fetch)
                                merge.input().step())
                        .merged(operator, merge, needs);
            case Step.ForeignScan scan -> run.foreign().source(operator, scan, needs);
            case Step.Values values -> {
                values.rows().forEach(row -> row.forEach(run.parameters()::expect));
                yield new Values(columns(operator, needs, Need::computed), values.rows(), context);
            }
            case Step.Supplied rows -> supplied(rows, needs);
            case Step.Apply apply -> apply(operator, apply, needs);
            case Step.LockRows lock -> lockRows(lock, needs);
            case Step.BatchedApply apply ->
                stopping(() -> new BatchedApplySources(this, run, operator, apply).build(needs, drained));
            case Step.GroupByGroup groups -> stopping(() -> groupByGroup(operator, groups, needs));
            case Step.GroupLimit limit -> stopping(() -> groupLimit(limit, needs, drained));
            case Step.RoutineCall call -> routineCall(operator, call, needs);
            case Step.Recursion recursion -> inFormatsFor(recursion(operator, recursion), needs);
            case Step.Materialize step -> materialize(operator, step, needs, drained);
            case Step.Filter filter ->
                new Filter(
                        build(
                                filter.input(),
                                needs(needs).evaluates(filter.condition()).list(),
                                drained),
                        filter.condition(),
                        context);
            case Step.Project project -> project(project, needs, drained);
            case Step.Sort sort ->
                new Sort(
                        build(sort.input(), needs(needs).orders(sort.keys()).list(), true),
                        sort.keys(),
                        Long.MAX_VALUE,
                        context,
                        run.account(operator));
            case Step.TopN top -> topN(operator, top, needs);
            case Step.Limit limit -> stopping(() -> limit(limit, needs, drained));
            case Step.Distinct distinct -> distinct(operator, distinct, needs, drained);
            case Step.Aggregate aggregate -> new AggregateSources(this, run, operator).grouped(aggregate, needs);
            case Step.Window window -> {
                windowsAbove++;
                RowSource windowed = new AggregateSources(this, run, operator).windowed(window, needs, drained);
                windowsAbove--;
                yield windowed;
            }
            case Step.Concat concat -> new Concat(alike(operator, needs, drained));
            case Step.SetOperation operation -> {
                List<RowSource> sides =
                        alike(operator, needs.stream().map(Need.VALUE::and).toList(), true);
                yield new SetOperation(
                        operation.intersect(),
                        operation.all(),
                        sides.get(0),
                        sides.get(1),
                        context,
                        run.account(operator));
            }
            case Step.Join join ->
                join(operator, join, IntStream.range(0, needs.size()).boxed().toList(), needs, drained);
            case Step.BoundedStream bounded -> boundedStream(bounded, needs, drained);
            case Step.Let let -> let(let, needs, drained);
            case Step.SequenceCall call -> sequenceCalls(call, needs);
        };

        return run.measured(operator, source);
    }

    private RowSource apply(Operator operator, Step.Apply apply, List<Need> needs) {
        int width = apply.left().fields().size();
        boolean interpreted = apply.right().step() instanceof Step.RoutineCall;
        List<Need> below = new ArrayList<>(needs.subList(0, width));
        Map<Integer, Format> passed = new HashMap<>();
        for (Step.Apply.Argument argument : apply.arguments()) {
            int type = apply.left().fields().get(argument.field()).type();
            Format format = interpreted || Types.find(type).isEmpty() ? Format.TEXT : Format.BINARY;
            if (format == Format.TEXT) {
                TextRoundTrip.require(type, run.context());
            }
            passed.put(argument.field(), format);
            below.set(argument.field(), Need.of(format));
        }
        if (apply.condition() != null) {
            below.set(apply.condition(), below.get(apply.condition()).and(Need.VALUE));
        }
        RowSource rows = stopping(() -> build(apply.left(), below, false));
        RowSource left = output.conform(
                rows,
                IntStream.range(0, width)
                        .mapToObj(index -> passed.getOrDefault(
                                index, rows.columns().get(index).format()))
                        .toList());
        List<Need> rightNeeds = needs.subList(width, needs.size());
        SourceBuilder perRow = forEachBatch();
        Supplier<RowSource> right = () -> perRow.build(apply.right(), rightNeeds, false);
        RowSource first = right.get();
        RowSource joined;
        if (apply.once()) {
            KeptRows kept = new KeptRows(first, run.account(operator));
            joined = kept.owning(new ApplySource(apply, left, first.columns(), kept::read, run));
        } else {
            first.close();
            joined = new ApplySource(apply, left, first.columns(), right, run);
        }
        // A field that was passed on as a parameter is in the format that the right wanted.
        return output.conform(
                joined,
                IntStream.range(0, needs.size())
                        .mapToObj(index -> passed.containsKey(index)
                                        && !needs.get(index).equals(Need.NOTHING)
                                ? needs.get(index)
                                        .fetched(operator.fields().get(index).type(), settings)
                                : joined.columns().get(index).format())
                        .toList());
    }

    private RowSource lockRows(Step.LockRows lock, List<Need> needs) {
        SourceBuilder again = forEachBatch();
        List<Format> binary = Collections.nCopies(lock.keys().size(), Format.BINARY);
        Supplier<RowSource> candidates = () -> again.exactly(lock.candidates(), binary, false);
        Supplier<RowSource> batch = () -> again.build(lock.batch(), needs, false);
        needs(needs).evaluates(lock.count()).evaluates(lock.offset());
        try (RowSource sample = batch.get()) {
            List<Column> columns = sample.columns();
            return new LazySource(columns, List.of(), () -> new LockRowsSource(lock, columns, candidates, batch, run));
        }
    }

    private RowSource sequenceCalls(Step.SequenceCall call, List<Need> needs) {
        Needs below = needs(needs.subList(0, needs.size() - 1));
        call.arguments().forEach(below::evaluates);
        boolean watchedAbove = sequencesWatched;
        sequencesWatched |= call.function() != Step.SequenceCall.Function.NEXTVAL || !call.everyRow();
        RowSource input = build(call.input(), below.list(), false);
        sequencesWatched = watchedAbove;
        return new SequenceCalls(input, call, needs.getLast().computed(Oid.INT8, settings), run, limitsAbove == 0);
    }

    private RowSource routineCall(Operator operator, Step.RoutineCall call, List<Need> needs) {
        run.context().routines().requireExecute(call.routine().function());
        return inFormatsFor(new RoutineRows(call, operator.fields(), run), needs);
    }

    private RowSource materialize(Operator operator, Step.Materialize step, List<Need> needs, boolean drained) {
        KeptRows kept = new KeptRows(forKeeping(step.source()), run.account(operator));
        step.readers().forEach(reader -> materialized.put(reader, kept));
        return kept.owning(build(step.body(), needs, drained));
    }

    private RowSource recursion(Operator operator, Step.Recursion recursion) {
        UnaryOperator<RowSource> step =
                before -> withRows(recursion.readers(), before, operator, level -> level.forKeeping(recursion.step()));
        return new RecursionSource(
                forKeeping(recursion.anchor()), step, recursion.distinct(), () -> run.account(operator), run);
    }

    /** Returns an operator's rows in formats from which any other can be had. */
    private RowSource forKeeping(Operator operator) {
        return exactly(
                operator,
                operator.fields().stream()
                        .map(field -> Need.NOTHING.fetched(field.type(), settings))
                        .toList(),
                false);
    }

    private RowSource supplied(Step.Supplied rows, List<Need> needs) {
        KeptRows kept = materialized.get(rows.id());
        if (kept == null) {
            return supplied.apply(rows.id());
        }
        RowSource stored = kept.read();
        for (int index = 0; index < needs.size(); index++) {
            Column column = stored.columns().get(index);
            if (needs.get(index).binary()
                    && column.format() == Format.TEXT
                    && Types.find(column.type()).isEmpty()) {
                TextRoundTrip.require(column.type(), run.context());
            }
        }
        return inFormatsFor(stored, needs);
    }

    /** Converts the fields that are wanted to the formats in which a shard would have been asked for them. */
    private RowSource inFormatsFor(RowSource rows, List<Need> needs) {
        return output.conform(
                rows,
                IntStream.range(0, needs.size())
                        .mapToObj(index -> {
                            Column column = rows.columns().get(index);
                            return needs.get(index).equals(Need.NOTHING)
                                    ? column.format()
                                    : needs.get(index).fetched(column.type(), settings);
                        })
                        .toList());
    }

    private RowSource project(Step.Project project, List<Need> needs, boolean drained) {
        Operator source = project.input();
        List<Expr> values = project.values();
        if (source.step() instanceof Step.Join join && values.stream().allMatch(Expr.Field.class::isInstance)) {
            // The join writes only the fields that are wanted, which saves copying every row a second time.
            List<Integer> fields =
                    values.stream().map(value -> ((Expr.Field) value).index()).toList();
            return run.measured(source, join(source, join, fields, needs, drained));
        }
        Needs below = Needs.none(source.fields().size(), run.parameters());
        for (int index = 0; index < values.size(); index++) {
            below.passes(values.get(index), needs.get(index));
        }
        RowSource input = build(source, below.list(), drained);
        List<Format> formats = IntStream.range(0, values.size())
                .mapToObj(index -> format(values.get(index), input, needs.get(index)))
                .toList();
        return new Project(input, values, formats, context);
    }

    /** Returns the format of a value over some rows, which is that of its field if it is only copied. */
    Format format(Expr value, RowSource input, Need need) {
        return value instanceof Expr.Field field
                ? input.columns().get(field.index()).format()
                : need.computed(value.type(), settings);
    }

    private RowSource topN(Operator operator, Step.TopN top, List<Need> needs) {
        RowSource input = build(
                top.input(),
                needs(needs)
                        .orders(top.keys())
                        .evaluates(top.count())
                        .evaluates(top.offset())
                        .list(),
                true);
        return new LazySource(input.columns(), List.of(input), () -> {
            long offset = Limit.offset(top.offset(), context);
            long count = Limit.count(top.count(), context);

            return new Limit(
                    new Sort(input, top.keys(), total(top.count(), top.offset()), context, run.account(operator)),
                    count,
                    offset,
                    List.of(),
                    context);
        });
    }

    private RowSource limit(Step.Limit limit, List<Need> needs, boolean drained) {
        List<Need> below = needs(needs)
                .orders(limit.ties())
                .evaluates(limit.count())
                .evaluates(limit.offset())
                .list();
        boolean takesAll = drained && SmallLimits.boundsShards(limit, run);
        RowSource input =
                wanting(() -> total(limit.count(), limit.offset()), () -> build(limit.input(), below, takesAll));
        return new LazySource(input.columns(), List.of(input), () -> {
            long offset = Limit.offset(limit.offset(), context);
            return new Limit(input, Limit.count(limit.count(), context), offset, limit.ties(), context);
        });
    }

    private RowSource groupByGroup(Operator operator, Step.GroupByGroup groups, List<Need> needs) {
        groups.keys().forEach(run.parameters()::expect);
        RowSource input = forKeeping(groups.input());
        UnaryOperator<RowSource> query = piece ->
                withRows(List.of(groups.reader()), piece, operator, each -> each.build(groups.query(), needs, false));
        LongSupplier rows = wanted;
        try (RowSource sample = query.apply(Values.none(input.columns()))) {
            GroupByGroup source =
                    new GroupByGroup(input, groups.keys(), sample.columns(), query, context, run.account(operator));
            return new LazySource(source.columns(), List.of(source), () -> source.expecting(rows.getAsLong()));
        }
    }

    private RowSource groupLimit(Step.GroupLimit limit, List<Need> needs, boolean drained) {
        Needs below = needs(needs).evaluates(limit.count()).evaluates(limit.offset());
        limit.keys().forEach(below::evaluates);
        RowSource input = build(limit.input(), below.list(), drained);
        return new LazySource(input.columns(), List.of(input), () -> {
            long offset = Limit.offset(limit.offset(), context);
            return new GroupLimit(input, limit.keys(), Limit.count(limit.count(), context), offset, context);
        });
    }

    private long total(@Nullable Expr count, @Nullable Expr offset) {
        long sum = Limit.offset(offset, context) + Limit.count(count, context);
        return sum < 0 ? Long.MAX_VALUE : sum;
    }

    private RowSource distinct(Operator operator, Step.Distinct distinct, List<Need> needs, boolean drained) {
        Needs below = needs(needs);
        distinct.keys().forEach(below::evaluates);
        RowSource input = build(distinct.input(), below.list(), drained);
        return distinct.sorted()
                ? new SortedDistinct(input, distinct.keys(), context)
                : new HashDistinct(input, distinct.keys(), context, run.account(operator));
    }

    private RowSource boundedStream(Step.BoundedStream step, List<Need> needs, boolean drained) {
        RowSource stream = build(step.stream(), needs, drained);
        List<Format> formats = stream.columns().stream().map(Column::format).toList();
        return new LazySource(
                stream.columns(),
                List.of(stream),
                () -> run.streamBudget().choose(step, stream, () -> {
                    RowSource whole = forEachBatch().exactly(step.whole(), formats, drained);
                    run.parameters().readClientValues();
                    return whole;
                }));
    }

    private RowSource let(Step.Let let, List<Need> needs, boolean drained) {
        RowSource source = build(let.source(), List.of(Need.VALUE), true);
        RowSource body = build(let.body(), needs, drained);
        int type = let.source().fields().getFirst().type();
        return new LazySource(body.columns(), List.of(source, body), () -> {
            RowReader reader = new RowReader(source);
            Object value = reader.advance()
                    ? Evaluator.compile(new Expr.Field(0, type), source.columns(), context)
                            .evaluate(reader.row())
                    : null;
            if (reader.advance()) {
                throw new PostgresException("21000", "more than one row returned by a subquery used as an expression");
            }
            run.parameters().set(let.parameter(), type, value);
            return body;
        });
    }

    /** Builds the inputs of a set operation, all in the same formats. */
    private List<RowSource> alike(Operator operator, List<Need> needs, boolean drained) {
        List<Column> columns = columns(operator, needs, Need::fetched);
        List<Format> formats = columns.stream().map(Column::format).toList();
        List<Need> below = IntStream.range(0, needs.size())
                .mapToObj(index -> needs.get(index).and(Need.of(formats.get(index))))
                .toList();
        return operator.step().inputs().stream()
                .map(input ->
                        output.conform(build(input, below, drained && !output.mayAskShard(operator, below)), formats))
                .toList();
    }

    private List<Column> columns(Operator operator, List<Need> needs, FormatRule rule) {
        return IntStream.range(0, needs.size())
                .mapToObj(index -> {
                    int type = operator.fields().get(index).type();
                    return new Column(type, rule.apply(needs.get(index), type, settings));
                })
                .toList();
    }

    private interface FormatRule {
        Format apply(Need need, int type, Settings settings);
    }

    /** Builds a join that gives the fields at {@code fields}. Like a limit, it may stop reading early. */
    private RowSource join(Operator operator, Step.Join join, List<Integer> fields, List<Need> needs, boolean drained) {
        return stopping(() -> new JoinSources(this, run, operator, join).build(fields, needs, drained));
    }

    private RowSource stopping(Supplier<RowSource> operator) {
        limitsAbove++;
        RowSource source = operator.get();
        limitsAbove--;
        return source;
    }

    private Needs needs(List<Need> initial) {
        return new Needs(initial, run.parameters());
    }
}
