package dev.neki.planner.read;

import dev.neki.planner.plan.Operator;
import dev.neki.planner.plan.Step;
import dev.neki.planner.rewrite.Streams;
import dev.neki.planner.rewrite.Workspace;
import java.util.Optional;
import java.util.function.Function;

/**
 * Bounds what a wrong estimate costs a query with a limit. If far fewer rows pass a stream's joins than was thought, it would read all of its
 * driving side. So the statement gets a second plan without streams, which takes over once the first has cost as much as that one should.
 *
 * <pre>
 * Limit(10)                                 BoundedStream
 *   BatchedApply(p.author)          =&gt;        the same
 *     Sort(p.id), posts                       Limit(10), Sort(p.id), Join(authors WHERE name LIKE $1, their posts)
 *     authors WHERE name LIKE $1
 * </pre>
 *
 * The other way round, a costly plan without streams first tries one for a few hundred rows, in case far more pass than was thought.
 *
 * <p>Valid only for a statement that leaves no trace, and if the routes of both plans read one snapshot whenever they start.
 *
 * @param planning plans the statement anew, unless it cannot be planned with that choice
 */
record BoundedStreams(Workspace workspace, Function<Streams.Choice, Optional<Way>> planning) {
    /** What a row of a stream costs, with its lookups, where 1 is moving it once. */
    private static final double STREAMED_ROW = 8;

    private static final long MIN_SPARE_ROWS = 500;
    private static final int ROWS_FOR_EACH_WANTED = 10;

    /** One plan of the statement. */
    record Way(Operator root, double cost) {}

    /** Returns a plan that streams with a second way, if that may pay. */
    Optional<Operator> bounding(Operator stream) {
        return planning.apply(Streams.Choice.NONE).flatMap(whole -> {
            long spareRows = Math.max(MIN_SPARE_ROWS, Math.round(whole.cost() / STREAMED_ROW));
            boolean pays = spareRows < workspace.streams().largestDriver()
                    && whole.root().steps(Step.Fetch.class).noneMatch(BoundedStreams::mayExceedItsBudget);
            return pays || workspace.options().forceSpill()
                    ? Optional.of(bounded(stream, whole.root(), spareRows))
                    : Optional.empty();
        });
    }

    /** Returns a plan that tries the streams which the estimates speak against. */
    Optional<Operator> trying() {
        return planning.apply(Streams.Choice.WORTH_TRYING)
                .flatMap(stream -> planning.apply(Streams.Choice.NONE)
                        .map(whole -> bounded(stream.root(), whole.root(), MIN_SPARE_ROWS)));
    }

    private Operator bounded(Operator stream, Operator whole, long spareRows) {
        // Tests have few rows, and must see both outcomes.
        Step step = workspace.options().forceSpill()
                ? new Step.BoundedStream(stream, whole, 2, 1)
                : new Step.BoundedStream(stream, whole, spareRows, ROWS_FOR_EACH_WANTED);
        return new Operator(step, stream.fields(), stream.rows());
    }

    private static boolean mayExceedItsBudget(Step.Fetch fetch) {
        return fetch.pieces() == null && fetch.inputs().stream().anyMatch(input -> input.rows() > Obstacles.MANY_ROWS);
    }
}
