package dev.neki.server.coordinator.transaction;

import static java.util.Objects.requireNonNull;

import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.server.coordinator.call.ShardCall;
import dev.neki.server.coordinator.call.ShardResult;
import dev.neki.server.coordinator.call.TypeOids;
import dev.neki.server.coordinator.commit.UnsentWork;
import dev.neki.server.coordinator.connection.BufferedReply;
import dev.neki.server.coordinator.connection.Futures;
import dev.neki.server.coordinator.participant.Participant;
import dev.neki.server.coordinator.participant.PreludeStatement;
import dev.neki.server.coordinator.participant.SessionContext;
import dev.neki.server.coordinator.permit.ShardKey;
import dev.neki.sidecar.Command;
import dev.neki.sidecar.TableSet;
import dev.neki.topology.ShardId;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Runs a session's one-shot transactions: those whose statements are all known before the first is sent. Each shard gets its
 * statements and the first phase of the commit in one request, so the whole transaction takes three round trips.
 *
 * <p>It is only an attempt. All shards start at the same moment, so it takes connections and locks in no order, and must not wait
 * for them. It does not wait for the committers in a gate either. If anything goes wrong before the decision, it leaves no trace,
 * and the caller runs the statement in the usual way, which also gives the right error. So the calls must change nothing that a
 * rollback leaves behind, and read only rows that they lock.
 */
public final class OneShotTransactions {
    /** The value is an unusual one, so that code on a shard can cheaply rule out that it runs in such a transaction. */
    public static final String LOCK_TIMEOUT = "101ms";

    private static final PreludeStatement NO_WAITING =
            new PreludeStatement.SetLocal("lock_timeout", "SET LOCAL lock_timeout = '" + LOCK_TIMEOUT + "'");

    /** One shard that hangs must not keep transactions prepared on the others. */
    private static final Duration PATIENCE = Duration.ofSeconds(1);

    /** What has failed one attempt, such as a full pool or a shard that is down, will probably fail the next ones. */
    private static final int SKIPS_AFTER_FAILURE = 4;

    private final Transaction transaction;
    private int skips;

    /**
     * One transaction.
     *
     * @param calls those of each shard run in this order. They are drained, and at least one writes
     * @param preparedScope the scope in which the shards keep them prepared
     * @param accepts tells from the calls' results, in their order, whether the transaction is to commit
     */
    public record Work(
            List<ShardCall> calls,
            long epoch,
            long preparedScope,
            TableSet tables,
            Predicate<List<ShardResult>> accepts) {}

    OneShotTransactions(Transaction transaction) {
        this.transaction = transaction;
    }

    /** Whether a statement that is a whole transaction should be tried with these calls. It does not block. */
    public boolean admit(List<ShardCall> calls) {
        if (skips > 0) {
            skips--;
            return false;
        }
        return transaction.isPristine()
                && transaction.failure() == null
                && !transaction.characteristics().readOnly()
                && !transaction.characteristics().isolation().hasTransactionSnapshot()
                && !transaction.client().isPublished()
                && calls.stream().allMatch(this::canSend);
    }

    private boolean canSend(ShardCall call) {
        return transaction.session().sidecars().of(call.shard()).admitsAtOnce()
                && !transaction.participant(call.shard()).isPinned()
                && call.bindings().parameters().stream().noneMatch(value -> TypeOids.isUserDefined(value.type()))
                && (!call.bindings().hasPermits() || keyOf(call.shard()) != null);
    }

    /**
     * Starts a transaction that has just been admitted. It does not block. The result completes on the event loop: with the
     * calls' results once the transaction has committed, with nothing if {@link #undo} must follow, or with the commit's error.
     */
    public CompletableFuture<Optional<List<ShardResult>>> start(Work work) {
        CompletableFuture<Optional<List<ShardResult>>> outcome = new CompletableFuture<>();
        Futures.runOn(transaction.session().loop(), () -> {
            try {
                new Attempt(work, outcome).start();
            } catch (RuntimeException failure) {
                outcome.completeExceptionally(failure);
            }
        });
        return outcome;
    }

    /** Rolls back an attempt that has come to nothing, and blocks. It throws if the statement has been cancelled meanwhile. */
    public void undo() {
        transaction.monitor().throwIfFailed();
        transaction.participants().awaitIdle();
        transaction.participants().rollBack();
    }

    private @Nullable ShardKey keyOf(ShardId shard) {
        return transaction.session().keys().cached(transaction.client().login().database(), shard);
    }

    private final class Attempt {
        private final Work work;
        private final CompletableFuture<Optional<List<ShardResult>>> outcome;
        private final Map<Participant, List<Command>> commands = new LinkedHashMap<>();
        private final UnsentWork unsent;
        private @Nullable List<ShardResult> accepted;
        private boolean overdue;

        Attempt(Work work, CompletableFuture<Optional<List<ShardResult>>> outcome) {
            this.work = work;
            this.outcome = outcome;
            this.unsent = new UnsentWork(commands, work.epoch(), this::check);
        }

        void start() {
            SessionContext session = transaction.session();
            session.tables().use(work.tables());
            session.tables().write(work.tables());
            if (!work.calls().stream().allMatch(this::add)) {
                end(null);
                return;
            }
            Future<?> timer = session.loop().schedule(this::giveUp, PATIENCE.toNanos(), TimeUnit.NANOSECONDS);
            Futures.detach(transaction
                    .commits()
                    .start(unsent)
                    .whenCompleteAsync(
                            (done, failure) -> {
                                timer.cancel(false);
                                end(failure);
                            },
                            session.loop()));
        }

        /** Returns false if the shard's key has been forgotten since the calls were admitted. */
        private boolean add(ShardCall call) {
            Participant participant = transaction.join(call.shard());
            if (!commands.containsKey(participant)) {
                commands.put(participant, new ArrayList<>());
                participant.defer(NO_WAITING);
            }
            if (call.is(ShardCall.Trait.WRITES)) {
                participant.markWritten();
            }
            ShardKey key = call.bindings().hasPermits() ? keyOf(call.shard()) : null;
            if (key == null && call.bindings().hasPermits()) {
                return false;
            }
            Command bind = new CallCommands(transaction, work.preparedScope()).bind(call, "", key);
            requireNonNull(commands.get(participant)).addAll(List.of(bind, Command.Execute.UNNAMED));
            return true;
        }

        private void giveUp() {
            if (accepted == null) {
                overdue = true;
                transaction.participants().cancelOrSever(PATIENCE);
            }
        }

        private void check(Function<Participant, BufferedReply> replies) {
            Map<ShardId, Integer> taken = new HashMap<>();
            List<ShardResult> results = new ArrayList<>(work.calls().size());
            for (ShardCall call : work.calls()) {
                int index = taken.merge(call.shard(), 1, Integer::sum) - 1;
                results.add(replies.apply(transaction.participant(call.shard())).resultOf(index));
            }
            if (overdue || unsent.hasDroppedNotice() || !work.accepts().test(results)) {
                throw new PostgresException(SqlState.SERIALIZATION_FAILURE, "the attempt has been given up");
            }
            transaction.cancels().beginDeciding();
            accepted = results;
        }

        private void end(@Nullable Throwable failure) {
            if (accepted == null) {
                skips = SKIPS_AFTER_FAILURE;
                outcome.complete(Optional.empty());
            } else if (failure != null) {
                outcome.completeExceptionally(failure);
            } else {
                transaction.cancels().markCommitted();
                outcome.complete(Optional.of(accepted));
            }
        }
    }
}
