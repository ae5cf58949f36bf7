package dev.neki.server.engine.write;

import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.planner.plan.write.Change;
import dev.neki.planner.plan.write.Upsert;
import dev.neki.server.engine.constraint.Conflicts;
import dev.neki.server.engine.constraint.Violations;
import dev.neki.server.engine.context.ExecutionContext;
import dev.neki.topology.ShardId;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Function;

/**
 * Runs INSERT ... ON CONFLICT where the arbiter is a global index.
 *
 * <p>Each row is sent to the shard of the row that it conflicts with, according to an unlocked read of the indexes, or
 * else to its own shard. If that guess is wrong, updating the indexes reveals a duplicate or a row on the wrong shard,
 * and the batch is rolled back and tried again. Guessing means that rows are locked before their index entries, as in
 * every other write, so two upserts do not deadlock.
 *
 * @param send writes each shard's rows, and returns an action that adds the results to the statement's
 */
record UpsertWriter(
        BatchCalls calls, Change change, Upsert upsert, Function<SortedMap<ShardId, List<Integer>>, Runnable> send) {
    /** An internal SQLSTATE in the class of constraint violations, which rolls an attempt back. No client sees it. */
    private static final String MISPLACED = "23N00";

    private static final int MAX_GUESSES = 100;

    /**
     * If the proposed rows can collide with each other, a repeated duplicate may be a race or the statement's own
     * error. After this many attempts it is reported.
     */
    private static final int MAX_REPEATS_IF_COLLIDING = 3;

    void write(RowBuffer rows, List<Integer> chosen) {
        Conflicts.updateIndexes(calls.context());
        guess(rows, chosen);
    }

    private void guess(RowBuffer rows, List<Integer> chosen) {
        ExecutionContext context = calls.context();
        ShardId any = StageBatches.shardOf(rows.get(chosen.getFirst()), change.destination());
        Map<Integer, ShardId> earlier = null;
        PostgresException failure = null;
        Set<Long> unmovedKeys = new HashSet<>();
        for (int guesses = 0; guesses < MAX_GUESSES; guesses++) {
            context.checkCanceled();
            Conflicts conflicts =
                    new Conflicts(context, upsert, calls.read(any, upsert.proposed(), rows, chosen), unmovedKeys);
            Map<Integer, ShardId> elsewhere = conflicts.elsewhere();
            if (failure != null && elsewhere.equals(earlier)) {
                rethrowUnlessRace(failure, guesses);
            }
            earlier = elsewhere;
            try {
                context.inSubtransaction(() -> attempt(rows, chosen, conflicts)).run();
                return;
            } catch (PostgresException thrown) {
                if (!thrown.sqlState().startsWith("23")) {
                    throw thrown;
                }
                failure = thrown;
            }
            // With several indexes, whether a row conflicts can depend on whether an earlier row was skipped, so the
            // batch is halved.
            if (!upsert.updates() && chosen.size() > 1) {
                guess(rows, chosen.subList(0, chosen.size() / 2));
                guess(rows, chosen.subList(chosen.size() / 2, chosen.size()));
                return;
            }
        }
        throw Diagnostic.error(
                        SqlState.SERIALIZATION_FAILURE,
                        "could not find the row that conflicts on \""
                                + upsert.arbiters().getFirst().name() + "\"")
                .withHint("The statement might succeed if retried with fewer rows. If not, see __neki.verify().")
                .toException();
    }

    private Runnable attempt(RowBuffer rows, List<Integer> chosen, Conflicts conflicts) {
        Map<Integer, ShardId> elsewhere = conflicts.elsewhere();
        ExecutionContext context = calls.context();
        int table = context.schema()
                .catalog()
                .root(upsert.arbiters().getFirst().table())
                .oid();
        context.shards()
                .runAll(conflicts.moveExistingRows().stream()
                        .map(origin -> MoveWatch.recordMove(table, origin, context))
                        .toList());
        SortedMap<ShardId, List<Integer>> parts = new TreeMap<>();
        for (int position = 0; position < chosen.size(); position++) {
            ShardId own = StageBatches.shardOf(rows.get(chosen.get(position)), change.destination());
            parts.computeIfAbsent(elsewhere.getOrDefault(position, own), absent -> new ArrayList<>())
                    .add(chosen.get(position));
        }
        Runnable keep = send.apply(parts);
        if (!conflicts.confirm()) {
            throw new PostgresException(MISPLACED, "a row was left on the wrong shard");
        }
        return keep;
    }

    private void rethrowUnlessRace(PostgresException failure, int guesses) {
        String constraint = failure.diagnostic().field(Diagnostic.Field.CONSTRAINT);
        boolean duplicate = Violations.isConflict(failure)
                && upsert.arbiters().stream().anyMatch(index -> index.name().equals(constraint));
        boolean misplaced = failure.sqlState().equals(MISPLACED);
        boolean hasTransactionSnapshot = calls.context().shards().hasTransactionSnapshot();
        if (!misplaced
                && (!duplicate
                        || (upsert.mayCollide() && (hasTransactionSnapshot || guesses >= MAX_REPEATS_IF_COLLIDING)))) {
            throw failure;
        }
        if (hasTransactionSnapshot) {
            throw new PostgresException(
                    SqlState.SERIALIZATION_FAILURE, "could not serialize access due to concurrent update");
        }
    }
}
