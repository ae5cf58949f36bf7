package dev.neki.server.engine.write;

import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.planner.plan.write.Change;
import dev.neki.planner.plan.write.Upsert;
import dev.neki.server.engine.constraint.Conflicts;
import dev.neki.server.engine.execution.ExecutionContext;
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
 * Inserts rows with ON CONFLICT on global indexes.
 *
 * <p>Each row goes to the shard of the row that the indexes say it conflicts with, or else to its own. A wrong guess shows
 * when the result is entered in the indexes: as a duplicate, or as a row on the wrong shard. The batch is then undone and
 * guessed again. So rows are locked before their entries, as by every other write, and two upserts do not deadlock.
 *
 * @param send writes each shard's rows, and returns what passes their results on
 */
record UpsertWriter(
        BatchCalls calls, Change change, Upsert upsert, Function<SortedMap<ShardId, List<Integer>>, Runnable> send) {
    /** Undoes an attempt as a violated constraint would. No client gets it. */
    private static final String STRAY = "23N00";

    private static final int MAX_GUESSES = 100;

    /** A guess that fails twice in the same way can be a race, where the error can be the statement's own. */
    private static final int MAX_REPEATS_IF_COLLIDING = 3;

    void write(Rows rows, List<Integer> chosen) {
        Conflicts.settle(calls.context());
        guess(rows, chosen);
    }

    private void guess(Rows rows, List<Integer> chosen) {
        ExecutionContext context = calls.context();
        ShardId any = Batches.shardOf(rows.get(chosen.getFirst()), change.destination());
        Map<Integer, ShardId> earlier = null;
        PostgresException failure = null;
        Set<Long> staying = new HashSet<>();
        for (int guesses = 0; guesses < MAX_GUESSES; guesses++) {
            context.checkCanceled();
            Conflicts conflicts =
                    new Conflicts(context, upsert, calls.read(any, upsert.proposed(), rows, chosen), staying);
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
            // With several indexes, whether a row conflicts can hang on whether an earlier one was skipped.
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

    private Runnable attempt(Rows rows, List<Integer> chosen, Conflicts conflicts) {
        Map<Integer, ShardId> elsewhere = conflicts.elsewhere();
        ExecutionContext context = calls.context();
        int table = context.schema()
                .catalog()
                .root(upsert.arbiters().getFirst().table())
                .oid();
        context.shards()
                .runAll(conflicts.fetchExisting().stream()
                        .map(origin -> MoveWatch.noting(table, origin, context))
                        .toList());
        SortedMap<ShardId, List<Integer>> parts = new TreeMap<>();
        for (int position = 0; position < chosen.size(); position++) {
            ShardId own = Batches.shardOf(rows.get(chosen.get(position)), change.destination());
            parts.computeIfAbsent(elsewhere.getOrDefault(position, own), absent -> new ArrayList<>())
                    .add(chosen.get(position));
        }
        Runnable keep = send.apply(parts);
        if (!conflicts.confirm()) {
            throw new PostgresException(STRAY, "a row was left on the wrong shard");
        }
        return keep;
    }

    private void rethrowUnlessRace(PostgresException failure, int guesses) {
        String constraint = failure.diagnostic().field(Diagnostic.Field.CONSTRAINT);
        boolean duplicate = failure.sqlState().equals(SqlState.UNIQUE_VIOLATION)
                && upsert.arbiters().stream().anyMatch(index -> index.name().equals(constraint));
        boolean stray = failure.sqlState().equals(STRAY);
        boolean lasting = calls.context().shards().hasTransactionSnapshot();
        if (!stray && (!duplicate || (upsert.mayCollide() && (lasting || guesses >= MAX_REPEATS_IF_COLLIDING)))) {
            throw failure;
        }
        if (lasting) {
            throw new PostgresException(
                    SqlState.SERIALIZATION_FAILURE, "could not serialize access due to concurrent update");
        }
    }
}
