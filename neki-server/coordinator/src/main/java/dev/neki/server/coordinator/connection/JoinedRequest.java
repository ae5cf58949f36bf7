package dev.neki.server.coordinator.connection;

import dev.neki.pgwire.Diagnostic;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.sidecar.Command;
import dev.neki.sidecar.Permits;
import dev.neki.sidecar.Request;
import dev.neki.sidecar.ShardStatement;
import io.netty.buffer.ByteBuf;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Two requests of one transaction that go to the shard as one, which saves a round trip. It hands each its own part of the reply.
 *
 * <pre>
 * first's prelude | first's commands | second's prelude, as commands | second's commands | Sync
 * </pre>
 */
public final class JoinedRequest implements StreamingReply {
    private static final byte IN_TRANSACTION = 'T';

    private final Request request;
    private final StreamingReply first;
    private final StreamingReply second;
    private long firstsExecutes;
    private int repliesToDrop;

    private JoinedRequest(
            Request request, long firstsExecutes, int repliesToDrop, StreamingReply first, StreamingReply second) {
        this.request = request;
        this.firstsExecutes = firstsExecutes;
        this.repliesToDrop = repliesToDrop;
        this.first = first;
        this.second = second;
    }

    /**
     * Returns null if the second must go by itself. The first must end with an Execute that leaves nothing in the unnamed portal.
     * The second is covered by the first's check of the epoch, and by its wait at the gate.
     */
    public static @Nullable JoinedRequest of(
            Request first, StreamingReply ofFirst, Request second, StreamingReply ofSecond) {
        if (first.dirties()
                || second.dirties()
                || second.prelude().stream().anyMatch(sql -> Permits.InPrelude.parse(sql) != null)) {
            return null;
        }
        List<Command> commands = new ArrayList<>(first.commands());
        for (String sql : second.prelude()) {
            commands.add(new Command.Bind(
                    "", new ShardStatement(sql, List.of(), ShardStatement.ONCE), Bindings.NONE.encode()));
            commands.add(Command.Execute.UNNAMED);
        }
        commands.addAll(second.commands());
        long executes = first.commands().stream()
                .filter(Command.Execute.class::isInstance)
                .count();
        return new JoinedRequest(
                first.withCommands(commands), executes, second.prelude().size(), ofFirst, ofSecond);
    }

    public Request request() {
        return request;
    }

    @Override
    public long number() {
        return first.number();
    }

    @Override
    public void markAbandoned() {
        first.markAbandoned();
        second.markAbandoned();
    }

    @Override
    public void rows(ByteBuf buffer, int offset, int length, int count) {
        if (isInFirst()) {
            first.rows(buffer, offset, length, count);
        } else if (repliesToDrop == 0) {
            second.rows(buffer, offset, length, count);
        }
    }

    @Override
    public void message(byte type, ByteBuf buffer, int offset, int length) {
        boolean endsExecute = type == 'C' || type == 'I' || type == 's';
        if (isInFirst()) {
            first.message(type, buffer, offset, length);
            if (endsExecute && --firstsExecutes == 0) {
                // Its reader must not wait for the second's rows, which may wait for a reader themselves.
                first.ready(IN_TRANSACTION);
            }
        } else if (repliesToDrop == 0 || type == 'E') {
            second.message(type, buffer, offset, length);
        } else if (endsExecute) {
            repliesToDrop--;
        }
    }

    @Override
    public void ready(byte status) {
        if (isInFirst()) {
            first.ready(status);
        }
        second.ready(status);
    }

    @Override
    public void turnedBack(long epoch, byte status) {
        first.turnedBack(epoch, status);
        second.turnedBack(epoch, status);
    }

    @Override
    public void failed(Diagnostic cause, boolean sent) {
        if (isInFirst()) {
            first.failed(cause, sent);
        }
        second.failed(cause, sent);
    }

    private boolean isInFirst() {
        return firstsExecutes > 0;
    }
}
