package dev.neki.conformance.sidecar;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.neki.pgwire.BackendMessage;
import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.Formats;
import dev.neki.pgwire.Values;
import dev.neki.sidecar.Command;
import dev.neki.sidecar.Conversation;
import dev.neki.sidecar.Login;
import dev.neki.sidecar.Request;
import dev.neki.sidecar.Settings;
import dev.neki.sidecar.ShardStatement;
import dev.neki.sidecar.Sidecar;
import dev.neki.sidecar.TableSet;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.channel.EventLoop;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/** Drives a conversation from a test's thread. Its fields go into each request. */
final class Borrower implements Conversation.Listener {
    final CompletableFuture<Diagnostic> lost = new CompletableFuture<>();
    final CompletableFuture<BackendMessage> notification = new CompletableFuture<>();
    Login login;
    Map<String, String> settings = Map.of();
    long epoch = Request.ANY_EPOCH;
    boolean keep;
    Request.Wait waitsFor = Request.Wait.NOBODY;
    boolean dirties;
    boolean holdsOthers;
    Duration lockTimeout = Duration.ZERO;
    Request.Admission admission = Request.Admission.QUEUED;

    private final EventLoop loop;
    private final Conversation conversation;

    Borrower(Sidecar sidecar, EventLoop loop, long owner, Login login) {
        this.loop = loop;
        this.login = login;
        this.conversation = sidecar.open(loop, owner, this);
    }

    static Command.Bind bind(String portal, String sql, String... parameters) {
        ByteBuf arguments = Unpooled.buffer();
        Formats.TEXT.write(arguments);
        Values.ofText(parameters).write(arguments);
        Formats.TEXT.write(arguments);
        return new Command.Bind(
                portal, new ShardStatement(sql, List.of(), ShardStatement.FIXED), ByteBufUtil.getBytes(arguments));
    }

    /** Starts a prepared statement. */
    Transcript run(String sql, String... parameters) {
        return after(List.of(), sql, parameters);
    }

    /** Starts a prepared statement behind a prelude. */
    Transcript after(List<String> prelude, String sql, String... parameters) {
        return send(prelude, bind("", sql, parameters), new Command.Execute("", 0));
    }

    /** Starts a simple query. */
    Transcript query(String sql) {
        return send(List.of(), new Command.Query(sql));
    }

    Transcript send(List<String> prelude, Command... commands) {
        Request request = new Request(
                login,
                new Settings(settings),
                epoch,
                prelude,
                List.of(commands),
                keep,
                waitsFor,
                dirties,
                holdsOthers,
                lockTimeout,
                admission,
                TableSet.ALL);
        Transcript transcript = new Transcript();
        use(open -> open.send(request, transcript));
        return transcript;
    }

    String pid() {
        return run("SELECT pg_backend_pid()").value();
    }

    /** Returns when the action has run on the conversation's loop. */
    void use(Consumer<Conversation> action) {
        Waiting.result(CompletableFuture.runAsync(() -> action.accept(conversation), loop));
    }

    @Override
    public void notification(ByteBuf buffer, int offset, int length) {
        notification.complete(BackendMessage.read(buffer.slice(offset, length), UTF_8));
    }

    @Override
    public void lost(Diagnostic cause) {
        lost.complete(cause);
    }
}
