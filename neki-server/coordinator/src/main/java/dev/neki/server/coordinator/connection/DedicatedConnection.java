package dev.neki.server.coordinator.connection;

import dev.neki.sidecar.Command;
import dev.neki.sidecar.Conversation;
import dev.neki.sidecar.Login;
import dev.neki.sidecar.Request;
import dev.neki.sidecar.Settings;
import dev.neki.sidecar.Sidecar;
import io.netty.channel.EventLoop;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;

/** A connection that the router keeps for itself. One thread uses it at a time, and each call blocks. */
public final class DedicatedConnection {
    private final EventLoop loop;
    private final Login login;
    private final Conversation conversation;

    private DedicatedConnection(EventLoop loop, Login login, Conversation conversation) {
        this.loop = loop;
        this.login = login;
        this.conversation = conversation;
    }

    /** Checks out a connection and pins it. The listener is called on the loop. */
    public static DedicatedConnection open(
            Sidecar sidecar, EventLoop loop, Login login, Conversation.Listener listener) {
        // Clients' owners are positive.
        long owner = ThreadLocalRandom.current().nextLong(Long.MIN_VALUE, InternalConnections.OWNER);
        DedicatedConnection connection = new DedicatedConnection(loop, login, sidecar.open(loop, owner, listener));
        try {
            connection.send(List.of(), true).result();
            Futures.await(sidecar.pin(owner));
            return connection;
        } catch (RuntimeException refused) {
            connection.close();
            throw refused;
        }
    }

    /** Runs a simple query. */
    public void run(String sql) {
        send(List.of(new Command.Query(sql)), true).result();
    }

    /** Returns the connection to the pool, which resets it. */
    public void close() {
        send(List.of(), false);
        loop.execute(conversation::close);
    }

    /** The request may use the pool's reserve, because the session that waits for it may itself hold a connection. */
    private BufferedReply send(List<Command> commands, boolean keep) {
        boolean dirties = commands.isEmpty();
        Request request = new Request(
                login, Settings.NONE, Request.ANY_EPOCH, List.of(), commands, keep, Request.Wait.NOBODY, dirties, true);
        BufferedReply reply = new BufferedReply();
        loop.execute(() -> conversation.send(request, reply));
        return reply.await();
    }
}
