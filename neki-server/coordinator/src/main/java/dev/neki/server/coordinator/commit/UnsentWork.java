package dev.neki.server.coordinator.commit;

import static java.util.Objects.requireNonNull;

import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.coordinator.connection.BufferedReply;
import dev.neki.server.coordinator.participant.Participant;
import dev.neki.sidecar.Command;
import dev.neki.sidecar.Request;
import dev.neki.sidecar.ShardStatement;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Function;

/**
 * All the statements of a one-shot transaction, which the commit sends itself: each shard gets its part and the commit's first
 * phase in one request. None of these requests queues for a connection, or waits for the committers in a gate. Use it on the
 * event loop.
 */
public final class UnsentWork {
    private final Map<Participant, List<Command>> commands;
    private final long epoch;
    private final Consumer<Function<Participant, BufferedReply>> check;
    private final Map<Participant, BufferedReply> replies = new HashMap<>();
    private boolean noticed;

    /**
     * Takes each shard's extended-protocol commands.
     *
     * @param check sees the replies once all have come without an error. It is the last chance to roll back, by throwing
     */
    public UnsentWork(
            Map<Participant, List<Command>> commands,
            long epoch,
            Consumer<Function<Participant, BufferedReply>> check) {
        this.commands = commands;
        this.epoch = epoch;
        this.check = check;
    }

    /** Whether a shard has sent a notice, which nobody has passed on. */
    public boolean hasDroppedNotice() {
        return noticed;
    }

    List<Participant> participants() {
        return List.copyOf(commands.keySet());
    }

    /** Returns the commands that run statements without parameters. */
    static List<Command> commandsOf(List<String> statements) {
        List<Command> all = new ArrayList<>();
        for (String sql : statements) {
            all.add(new Command.Bind(
                    "", new ShardStatement(sql, List.of(), ShardStatement.ONCE), Bindings.NONE.encode()));
            all.add(Command.Execute.UNNAMED);
        }
        return all;
    }

    /** Sends a shard its part, followed by more commands. */
    BufferedReply send(
            Participant participant, List<Command> more, Request.Wait waitsFor, Request.Admission admission) {
        List<Command> all = new ArrayList<>(requireNonNull(commands.get(participant)));
        all.addAll(more);
        BufferedReply reply = new BufferedReply(notice -> noticed = true);
        replies.put(participant, reply);
        participant.send(all, epoch, true, waitsFor, admission, reply);
        return reply;
    }

    /** Sends the parts that are left, and completes when every shard has replied. It never fails. */
    CompletableFuture<Void> sendRest() {
        for (Participant participant : commands.keySet()) {
            if (!replies.containsKey(participant)) {
                send(participant, List.of(), Request.Wait.NOBODY, Request.Admission.AT_ONCE);
            }
        }
        return BufferedReply.whenAllDone(List.copyOf(replies.values()));
    }

    /** Throws unless the transaction may commit. Every shard must have replied. */
    void requireSuccess() {
        replies.values().forEach(Commit::requireNoRollback);
        check.accept(participant -> requireNonNull(replies.get(participant)));
    }
}
