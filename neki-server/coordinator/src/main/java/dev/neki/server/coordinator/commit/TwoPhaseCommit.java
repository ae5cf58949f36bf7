package dev.neki.server.coordinator.commit;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.coordinator.connection.BufferedReply;
import dev.neki.server.coordinator.connection.Futures;
import dev.neki.server.coordinator.connection.Sidecars;
import dev.neki.server.coordinator.participant.Participant;
import dev.neki.server.coordinator.participant.SessionContext;
import dev.neki.server.coordinator.participant.TransactionClient;
import dev.neki.sidecar.Command;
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
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/**
 * Commits a transaction that has written on several shards.
 *
 * <pre>
 * decider   write the decision, run deferred checks  |       |  COMMIT  |                   |
 * others    PREPARE TRANSACTION                      | enter |          |  COMMIT PREPARED  | leave the gate
 * </pre>
 *
 * The decider's COMMIT is the commit. Before it, any failure rolls everything back; after it, recovery finishes what
 * this cannot. The decider needs no gate, since whoever has seen the transaction anywhere also finds it there.
 *
 * <p>The steps run on the event loop. Only those that follow a failure take a thread.
 */
final class TwoPhaseCommit {
    static final String DECIDE = "SELECT __neki.decide($1)";

    private static final ShardStatement DECIDE_STATEMENT = new ShardStatement(DECIDE, List.of(), ShardStatement.FIXED);

    /** A deferred check may wait for a lock, which nobody may do inside the gate. */
    private static final Command CHECK_DEFERRED = new Command.Bind(
            "",
            new ShardStatement("SET CONSTRAINTS ALL IMMEDIATE", List.of(), ShardStatement.FIXED),
            Bindings.NONE.encode());

    private static final Duration HEARTBEAT = Duration.ofSeconds(1);

    private static final Duration RETRY_PAUSE = Duration.ofMillis(100);
    private static final SecureRandom RANDOM = new SecureRandom();

    private final Sidecars sidecars;
    private final CommitRecovery recovery;
    private final TransactionClient client;
    private final EventLoop loop;
    private final String database;
    private final List<Participant> writers;
    private final Participant decider;
    private final boolean deciderCanWrite;
    private final String token;
    private final TransactionName name;
    private final long started = System.nanoTime();
    private final List<Participant> prepared = new ArrayList<>();
    private Map<ShardId, Lease> gates = Map.of();
    private boolean inDoubt;

    /** Takes the writers with the decider first. If the transaction has turned READ ONLY, it is prepared as well. */
    TwoPhaseCommit(SessionContext session, CommitRecovery recovery, List<Participant> writers, boolean readOnly) {
        this.sidecars = session.sidecars();
        this.recovery = recovery;
        this.client = session.client();
        this.loop = session.loop();
        this.database = client.login().database();
        this.writers = writers;
        this.decider = writers.getFirst();
        this.deciderCanWrite = !readOnly;
        byte[] random = new byte[16];
        RANDOM.nextBytes(random);
        this.token = HexFormat.of().formatHex(random);
        this.name = TransactionName.of(session.owner(), token, decider.shard());
    }

    /** Succeeds if the transaction has committed. Otherwise the caller rolls back the shards that are still in it. */
    CompletableFuture<Void> start() {
        recovery.live().add(name);
        CompletableFuture<Void> decided = prepareAndEnter().thenCompose(entered -> decide());
        return decided.handle((done, refusal) -> refusal == null)
                .thenComposeAsync(this::finish, this::onLoop)
                .whenComplete((done, failure) -> recovery.live().remove(name))
                .thenCompose(finished -> decided);
    }

    private CompletableFuture<?> prepareAndEnter() {
        Future<?> heartbeat = loop.scheduleWithFixedDelay(
                this::sendHeartbeat, HEARTBEAT.toNanos(), HEARTBEAT.toNanos(), TimeUnit.NANOSECONDS);
        return prepare()
                .thenCompose(done -> sidecars.startLease(
                        prepared.stream().map(Participant::shard).toList(),
                        sidecar -> sidecar.enterToCommit(database, name.toString())))
                .thenAccept(entered -> gates = entered.byShard())
                .whenCompleteAsync((done, failure) -> heartbeat.cancel(false), this::onLoop);
    }

    private CompletableFuture<Void> prepare() {
        List<BufferedReply> replies = writers.stream().map(this::sendFirstPhase).toList();
        return BufferedReply.whenAllDone(replies).thenRun(() -> {
            for (int index = deciderCanWrite ? 1 : 0; index < writers.size(); index++) {
                BufferedReply reply = replies.get(index);
                if (reply.error() == null || reply.inDoubt()) {
                    writers.get(index).forgetTransaction();
                    prepared.add(writers.get(index));
                }
            }
            replies.forEach(Commit::requireNoRollback);
        });
    }

    private BufferedReply sendFirstPhase(Participant writer) {
        BufferedReply reply = new BufferedReply(client::notice);
        if (deciderCanWrite && writer.equals(decider)) {
            // Its COMMIT comes inside the other shards' gates, for which a snapshot taker may wait. So it waits here.
            Command bind = new Command.Bind(
                    "", DECIDE_STATEMENT, Bindings.ofText(token).encode());
            List<Command> commands = List.of(bind, Command.Execute.UNNAMED, CHECK_DEFERRED, Command.Execute.UNNAMED);
            writer.send(commands, Request.ANY_EPOCH, false, Request.Wait.SNAPSHOT_TAKERS, reply);
        } else {
            // The connection is kept, since the pool may fill up with clients that wait for our locks.
            Command prepare = new Command.Query(durability(writer) + "PREPARE TRANSACTION " + name.literal());
            writer.send(List.of(prepare), Request.ANY_EPOCH, true, Request.Wait.NOBODY, reply);
        }
        return reply;
    }

    /** Shows the decider, whose Postgres would otherwise roll it back, that the router lives. */
    private void sendHeartbeat() {
        if (deciderCanWrite && decider.connection().isIdle()) {
            decider.send(List.of(new Command.Query("")), new BufferedReply());
        }
    }

    /** PREPARE always waits for the disk, but for a standby only if the client's settings say so. */
    private String durability(Participant writer) {
        return sidecars.directory().shard(writer.shard()).mayBeSynchronous() ? "SELECT __neki.make_durable(); " : "";
    }

    private CompletableFuture<Void> decide() {
        CompletableFuture<Void> decision = deciderCanWrite
                ? decider.commit(Request.Wait.NOBODY).whenDone().thenAccept(Commit::requireNoRollback)
                : blocking(() -> recovery.decide(database, name, token));
        return decision.exceptionallyCompose(failure -> blocking(() -> askDecider(Futures.unwrap(failure))));
    }

    /** Returns if the transaction has committed after all. */
    private void askDecider(RuntimeException cause) {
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
            // Later on, a missing decision may be one that has been carried out and forgotten.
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

    /** Ends the prepared parts, unless the outcome is not known. They then stay in their gates until recovery comes. */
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

    /** The client's connection may be gone, or the transaction may belong to a role that it set only locally. */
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
