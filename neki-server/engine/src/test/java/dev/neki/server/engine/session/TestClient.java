package dev.neki.server.engine.session;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.neki.eval.row.RowBatch;
import dev.neki.pgwire.BackendMessage;
import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.PostgresException;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.coordinator.call.ShardResult;
import dev.neki.server.engine.activity.Link;
import dev.neki.server.engine.context.ClientCopy;
import dev.neki.server.engine.context.Invocation;
import dev.neki.server.engine.plancache.NamedStatement;
import dev.neki.server.engine.portal.Portal;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.charset.Charset;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Function;

/** Sends statements to a session as the protocol's simple query does, and keeps what comes back. */
final class TestClient implements ClientLink {
    private final List<Diagnostic> notices = new CopyOnWriteArrayList<>();
    private final Session session;

    TestClient(Function<ClientLink, Session> open) {
        session = open.apply(this);
    }

    Session session() {
        return session;
    }

    List<String> notices() {
        return notices.stream().map(Diagnostic::message).toList();
    }

    /** Runs statements in turn, each as a query of its own, and returns the last one's result. */
    ShardResult run(String... statements) {
        ShardResult result = null;
        for (String sql : statements) {
            result = runOne(sql);
        }
        return result;
    }

    /** Returns the first field of each row. */
    List<String> column(String sql) {
        return run(sql).text().stream().map(List::getFirst).toList();
    }

    /** Returns the error of a statement that must fail. */
    Diagnostic failure(String sql) {
        PostgresException failure = catchThrowableOfType(PostgresException.class, () -> run(sql));
        assertThat(failure).as(sql).isNotNull();
        return failure.diagnostic();
    }

    private ShardResult runOne(String sql) {
        session.block().startQuery();
        try {
            NamedStatement statement =
                    new NamedStatement(session.preparer(), session.preparer().prepare(sql, List.of()));
            Portal portal = session.newPortal(
                    statement, Bindings.NONE, Invocation.top(session.block().isFresh(), true));
            session.portals().add("", portal);
            portal.open();
            List<RowBatch> batches = new ArrayList<>();
            String tag = portal.execute(
                    0, rows -> batches.add(new RowBatch(rows.bytes().clone(), rows.start(), rows.end())));
            session.block().endImplicit();
            return new ShardResult(batches, tag);
        } catch (RuntimeException failure) {
            session.block().abort();
            throw failure;
        }
    }

    void close() {
        session.close();
    }

    @Override
    public void notice(Diagnostic notice) {
        notices.add(notice);
    }

    @Override
    public ClientCopy copy() {
        throw new AssertionError("this client sends no COPY data");
    }

    @Override
    public Charset charset() {
        return UTF_8;
    }

    @Override
    public void notification(BackendMessage.NotificationResponse notification) {
        throw new AssertionError("this client listens on no channel");
    }

    @Override
    public void keepNotifications() {}

    @Override
    public void dropNotifications(Set<String> channels) {}

    @Override
    public void terminate(Diagnostic cause) {
        notices.add(cause);
    }

    @Override
    public void cancel(Diagnostic reason) {
        session.transaction().cancel(reason);
    }

    @Override
    public Link link() {
        InetSocketAddress address = new InetSocketAddress(InetAddress.getLoopbackAddress(), 5432);
        return new Link(address, address, null);
    }
}
