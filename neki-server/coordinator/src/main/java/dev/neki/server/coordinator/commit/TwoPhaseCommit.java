package dev.neki.server.coordinator.commit;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.neki.eval.type.Oid;
import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.coordinator.connection.BufferedReply;
import dev.neki.server.coordinator.connection.Futures;
import dev.neki.server.coordinator.connection.GateAttempt;
import dev.neki.server.coordinator.connection.Sidecars;
import dev.neki.server.coordinator.participant.Participant;
import dev.neki.server.coordinator.participant.SessionContext;
import dev.neki.server.coordinator.participant.TransactionClient;
import dev.neki.server.coordinator.permit.ShardKey;
import dev.neki.server.coordinator.permit.ShardKeys;
import dev.neki.sidecar.Command;
import dev.neki.sidecar.GateEntry;
import dev.neki.sidecar.Lease;
import dev.neki.sidecar.Request;
import dev.neki.sidecar.ShardStatement;
import dev.neki.topology.ShardId;
import io.netty.channel.EventLoop;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * The two-phase commit of a transaction that has written on several shards. One of them, the deciding shard or decider,
 * is not prepared: it stores the decision in its own transaction.
 *
 * <pre>
 * decider   write the decision, run deferred checks |            | COMMIT |                 |
 * others    PREPARE TRANSACTION                     | enter gate |        | COMMIT PREPARED | exit gate
 * </pre>
 *
 * <p>The deciding shard's COMMIT is the commit point. Before it, any failure rolls everything back. After it, {@link
 * CommitRecovery} finishes what this class cannot. The deciding shard needs no gate: it commits first, so a reader who
 * has seen the transaction on any shard also finds it there.
 *
 * <p>Over a network, the gates are first tried {@linkplain EarlyGates together with the first phase}.
 *
 * <p>The steps run on the event loop. Only those that block, such as the ones after a failure, take a thread.
 */
final class TwoPhaseCommit {

    private static final ShardStatement DECIDE_STATEMENT =
            new ShardStatement("SELECT __neki.decide($1, $2)", List.of(Oid.TEXT, Oid.TEXT), ShardStatement.FIXED);

    /** Runs the deferred checks before COMMIT. They may wait for a lock, which must not happen while we hold a gate. */
    private static final Command CHECK_DEFERRED = new Command.Bind(
            "",
            new ShardStatement("SET CONSTRAINTS ALL IMMEDIATE", List.of(), ShardStatement.FIXED),
            Bindings.NONE.encode());

    private static final Duration HEARTBEAT = Duration.ofSeconds(1);

    private static final Duration RETRY_PAUSE = Duration.ofMillis(100);
    private static final SecureRandom RANDOM = new SecureRandom();

    private final Sidecars sidecars;
    private final ShardKeys keys;
    private final CommitRecovery recovery;
    private final TransactionClient client;
    private final EventLoop loop;
    private final String database;
    private final List<Participant> writers;
    private final Participant decider;
    private final boolean decidesInTransaction;
    private final @Nullable UnsentWork unsent;
    private final String token;
    private final TransactionName name;
    private final GateEntry gateEntry;
    private final long started = System.nanoTime();
    private final List<Participant> prepared = new ArrayList<>();
    private Map<ShardId, Lease> gates = Map.of();
    private boolean inDoubt;

    /**
     * Makes a commit that has not started.
     *
     * @param writers the deciding shard comes first
     * @param readOnly whether the transaction has become READ ONLY since it wrote. The deciding shard then cannot store
     *     the decision in it, and is prepared like the others
     * @param unsent the transaction's statements, if they are to go with the first phase
     */
    TwoPhaseCommit(
            SessionContext session,
            CommitRecovery recovery,
            List<Participant> writers,
            boolean readOnly,
            @Nullable UnsentWork unsent) {
        this.unsent = unsent;
        this.sidecars = session.sidecars();
        this.keys = session.keys();
        this.recovery = recovery;
        this.client = session.client();
        this.loop = session.loop();
        this.database = client.login().database();
        this.writers = writers;
        this.decider = writers.getFirst();
        this.decidesInTransaction = !readOnly;
        byte[] random = new byte[16];
        RANDOM.nextBytes(random);
        this.token = HexFormat.of().formatHex(random);
        this.name = TransactionName.of(session.owner(), token, decider.shard());
        this.gateEntry =
                new GateEntry(database, name.toString(), session.tables().written());
    }

    /** Succeeds if the transaction has committed. Otherwise the caller rolls back the shards that are still in it. */
    CompletableFuture<Void> start() {
        recovery.inProgress().add(name);
        CompletableFuture<Void> decided = prepareAndEnterGates().thenCompose(entered -> decide());
        return decided.handle((done, failure) -> failure == null)
                .thenComposeAsync(this::finish, this::onLoop)
                .whenComplete((done, failure) -> recovery.inProgress().remove(name))
                .thenCompose(finished -> decided);
    }

    private CompletableFuture<?> prepareAndEnterGates() {
        Future<?> heartbeat = loop.scheduleWithFixedDelay(
                this::sendHeartbeat, HEARTBEAT.toNanos(), HEARTBEAT.toNanos(), TimeUnit.NANOSECONDS);
        return keys.fetch(database, decider.shard())
                .thenComposeAsync(this::prepareAndTryGates, this::onLoop)
                .thenCompose(
                        early -> early.map(CompletableFuture::completedFuture).orElseGet(this::enterGates))
                .thenAccept(entered -> gates = entered)
                .whenCompleteAsync((done, failure) -> heartbeat.cancel(false), this::onLoop);
    }

    /** Runs the first phase, and gives the gates' leases if it has got them meanwhile. */
    private CompletableFuture<Optional<Map<ShardId, Lease>>> prepareAndTryGates(ShardKey deciderKey) {
        List<ShardId> shards = writers.stream().map(Participant::shard).toList();
        if (!decidesInTransaction || !EarlyGates.areWorthTrying(sidecars, shards)) {
            return prepare(deciderKey, Request.Admission.AT_ONCE).thenApply(done -> Optional.empty());
        }
        EarlyGates early = new EarlyGates(sidecars, loop, shards, gateEntry);
        return prepare(deciderKey, Request.Admission.IN_GATE)
                .whenComplete((done, failure) -> {
                    if (failure != null) {
                        early.giveUp();
                    }
                })
                .thenCompose(done -> early.afterFirstPhase());
    }

    private CompletableFuture<Map<ShardId, Lease>> enterGates() {
        List<ShardId> shards = prepared.stream().map(Participant::shard).toList();
        return GateAttempt.enterToCommit(sidecars, shards, gateEntry).thenApply(Sidecars.Leases::byShard);
    }

    /** Takes the admission of the requests that carry unsent work, and so have no connection yet. */
    private CompletableFuture<Void> prepare(ShardKey deciderKey, Request.Admission admission) {
        List<BufferedReply> replies = writers.stream()
                .map(writer -> sendFirstPhase(writer, deciderKey, admission))
                .toList();
        return (unsent == null ? BufferedReply.whenAllDone(replies) : unsent.sendRest()).thenRun(() -> {
            for (int index = decidesInTransaction ? 1 : 0; index < writers.size(); index++) {
                BufferedReply reply = replies.get(index);
                // A one-shot transaction does not wait for a shard that it has lost, and leaves that to recovery.
                if (reply.error() == null || (reply.inDoubt() && unsent == null)) {
                    writers.get(index).forgetTransaction();
                    prepared.add(writers.get(index));
                }
            }
            replies.forEach(Commit::requireNoRollback);
            if (unsent != null) {
                unsent.requireSuccess();
            }
        });
    }

    private BufferedReply sendFirstPhase(Participant writer, ShardKey deciderKey, Request.Admission admission) {
        BufferedReply reply = new BufferedReply(client::notice);
        if (decidesInTransaction && writer.equals(decider)) {
            // The deciding shard waits for snapshot takers now, before we are bound to keep any gate. If it waited at
            // COMMIT, a taker that is blocked on one of our gates would deadlock with us.
            Command bind = deciderKey.bind(
                    "",
                    DECIDE_STATEMENT,
                    new Bindings(
                            List.of(Bindings.Parameter.permit("decide"), Bindings.Parameter.text(0, token)),
                            List.of()));
            List<Command> commands = List.of(bind, Command.Execute.UNNAMED, CHECK_DEFERRED, Command.Execute.UNNAMED);
            if (unsent != null) {
                return unsent.send(writer, commands, Request.Wait.SNAPSHOT_TAKERS, admission);
            }
            writer.send(commands, Request.ANY_EPOCH, false, Request.Wait.SNAPSHOT_TAKERS, reply);
        } else if (unsent != null) {
            return unsent.send(writer, UnsentWork.commandsOf(preparing(writer)), Request.Wait.NOBODY, admission);
        } else {
            // We keep the connection for COMMIT PREPARED. Otherwise the pool could fill up with clients that wait for
            // our locks, and leave none with which to release them.
            Command prepare = new Command.Query(String.join("; ", preparing(writer)));
            writer.send(List.of(prepare), Request.ANY_EPOCH, true, Request.Wait.NOBODY, reply);
        }
        return reply;
    }

    /**
     * Keeps the deciding shard's transaction from timing out. {@code __neki.decide} sets a short idle timeout, so that
     * a router that has died does not hold up recovery.
     */
    private void sendHeartbeat() {
        if (decidesInTransaction && decider.connection().isIdle()) {
            decider.send(List.of(new Command.Query("")), new BufferedReply());
        }
    }

    /**
     * Returns the statements that prepare a shard's part. They wait for a synchronous standby, whatever the client's {@code
     * synchronous_commit} is. PREPARE always waits for the local disk.
     */
    private List<String> preparing(Participant writer) {
        String prepare = "PREPARE TRANSACTION " + name.literal();
        return sidecars.directory().shard(writer.shard()).mayBeSynchronous()
                ? List.of("SELECT __neki.make_durable()", prepare)
                : List.of(prepare);
    }

    private CompletableFuture<Void> decide() {
        CompletableFuture<Void> decision = decidesInTransaction
                ? decider.commit(Request.Wait.NOBODY).whenDone().thenAccept(Commit::requireNoRollback)
                : blocking(() -> recovery.decide(database, name, token));
        return decision.exceptionallyCompose(failure -> blocking(() -> lookUpOutcome(Futures.unwrap(failure))));
    }

    /**
     * Looks up the outcome after the deciding step has failed. It returns if the transaction has committed after all,
     * and otherwise throws the cause, or 08007 if the outcome cannot be found out.
     */
    private void lookUpOutcome(RuntimeException cause) {
        inDoubt = true;
        long deadline = System.nanoTime() + recovery.retention().dividedBy(3).toNanos();
        do {
            boolean committed;
            try {
                committed = recovery.settle(database, name);
            } catch (PostgresException unreachable) {
                LockSupport.parkNanos(RETRY_PAUSE.toNanos());
                continue;
            }
            // After the retention time, a missing decision proves nothing: recovery may have committed the transaction
            // and deleted the record.
            inDoubt = !committed
                    && System.nanoTime() - started >= recovery.retention().toNanos();
            if (committed) {
                return;
            } else if (!inDoubt) {
                throw cause;
            }
            break;
        } while (System.nanoTime() < deadline);
        throw Commit.outcomeUnknown(String.valueOf(cause.getMessage()));
    }

    /**
     * Runs the second phase. If the outcome is unknown, the prepared transactions stay, and keep their gates closed to
     * readers until recovery ends them.
     */
    private CompletableFuture<Void> finish(boolean commit) {
        if (inDoubt) {
            gates.values().forEach(Lease::abandon);
            return completedFuture(null);
        }
        String sql = (commit ? "COMMIT" : "ROLLBACK") + " PREPARED " + name.literal();
        return CompletableFuture.allOf(prepared.stream()
                .map(part -> part.end(sql).whenDone().thenCompose(reply -> {
                    if (reply.error() != null) {
                        return blocking(() -> exitGate(part, finishAsSuperuser(part, commit)));
                    }
                    exitGate(part, true);
                    return completedFuture(null);
                }))
                .toArray(CompletableFuture<?>[]::new));
    }

    private void exitGate(Participant part, boolean finished) {
        Lease gate = gates.get(part.shard());
        if (gate != null && finished) {
            Futures.detach(gate.release());
        } else if (gate != null) {
            gate.abandon();
        }
    }

    /**
     * Ends a prepared transaction on one of the router's own connections, and tells whether that worked. The client's
     * connection may be gone, or the transaction may belong to a role that the client took with SET LOCAL.
     */
    private boolean finishAsSuperuser(Participant participant, boolean commit) {
        try {
            recovery.finish(participant.shard(), database, name, commit);
            return true;
        } catch (PostgresException unreachable) {
            if (commit) {
                client.notice(Diagnostic.warning(
                                SqlState.WARNING,
                                "the transaction has committed, and shard " + participant.shard()
                                        + " will apply it when it is back")
                        .withDetail(unreachable.getMessage()));
            }
            return false;
        }
    }

    private void onLoop(Runnable step) {
        Futures.runOn(loop, step);
    }

    private static CompletableFuture<Void> blocking(Runnable work) {
        return CompletableFuture.runAsync(work, Thread::startVirtualThread);
    }
}
