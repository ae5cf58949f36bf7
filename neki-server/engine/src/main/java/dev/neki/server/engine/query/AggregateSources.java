package dev.neki.server.engine.query;

import dev.neki.eval.Format;
import dev.neki.eval.aggregate.AggregateCall;
import dev.neki.eval.expression.Expr;
import dev.neki.eval.operator.HashAggregate;
import dev.neki.eval.operator.Window;
import dev.neki.eval.operator.WindowFunction;
import dev.neki.eval.row.RowSource;
import dev.neki.planner.plan.Operator;
import dev.neki.planner.plan.Step;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/** Builds the evaluator's operator for one grouping or window. */
record AggregateSources(SourceBuilder builder, QueryRun run, Operator operator) {
    RowSource grouped(Step.Aggregate aggregate, List<Need> needs) {
        List<Expr> keys = aggregate.keys();
        Needs below = Needs.none(aggregate.input().fields().size(), run.parameters());
        for (int index = 0; index < keys.size(); index++) {
            below.passes(keys.get(index), needs.get(index).and(Need.VALUE));
        }
        List<Expr> origins = new ArrayList<>(keys);
        for (AggregateCall call : aggregate.calls()) {
            origins.add(origin(call, needs.get(origins.size()), below));
        }
        RowSource input = builder.build(aggregate.input(), below.list(), true);
        return new HashAggregate(
                input,
                keys,
                aggregate.calls(),
                formats(origins, input, needs),
                run.evaluation(),
                run.account(operator));
    }

    RowSource windowed(Step.Window window, List<Need> needs, boolean drained) {
        int width = window.input().fields().size();
        List<Need> ofResults = needs.subList(width, needs.size());
        Needs below = new Needs(needs.subList(0, width), run.parameters());
        window.partition().forEach(below::evaluates);
        window.order().forEach(below::evaluates);
        List<Expr> origins = new ArrayList<>();
        for (WindowFunction call : window.calls()) {
            Need need = ofResults.get(origins.size());
            origins.add(
                    switch (call) {
                        case WindowFunction.Ranking ranking -> new Expr.Constant(null, ranking.type());
                        case WindowFunction.Aggregate aggregate -> origin(aggregate.call(), need, below);
                        case WindowFunction.Ntile ntile -> new Expr.Constant(null, ntile.type());
                        case WindowFunction.NthValue nth
                        when nth.otherwise() == null -> {
                            below.passes(nth.value(), need);
                            yield nth.value();
                        }
                        case WindowFunction.NthValue nth -> {
                            below.evaluates(nth.value()).evaluates(nth.otherwise());
                            yield new Expr.Constant(null, nth.type());
                        }
                    });
        }
        RowSource input = builder.build(window.input(), below.list(), drained);
        return new Window(
                input,
                window.partition(),
                window.order(),
                window.calls(),
                formats(origins, input, ofResults),
                run.evaluation(),
                run.account(operator));
    }

    /** Notes what a call needs of its input, and returns where its result comes from: the argument of min or max, or no field. */
    private static Expr origin(AggregateCall call, Need ofResult, Needs below) {
        String name = call.function().name();
        boolean copies = name.equals("min") || name.equals("max");
        Need need = copies
                ? ofResult.and(Need.VALUE)
                : name.equals("count") && !call.distinct() && !call.function().merging() ? Need.NOTHING : Need.VALUE;
        call.arguments().forEach(argument -> below.passes(argument, need));
        below.evaluates(call.filter());
        return copies ? call.arguments().getFirst() : new Expr.Constant(null, call.type());
    }

    private List<Format> formats(List<Expr> origins, RowSource input, List<Need> needs) {
        return IntStream.range(0, origins.size())
                .mapToObj(index -> builder.format(origins.get(index), input, needs.get(index)))
                .toList();
    }
}
