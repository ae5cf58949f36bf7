package dev.neki.server.frontend.protocol;

import dev.neki.eval.row.RowBatch;
import dev.neki.pgwire.BackendMessage;
import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.FrontendMessage;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.coordinator.call.ShardResult;
import dev.neki.server.engine.context.Invocation;
import dev.neki.server.engine.plancache.NamedStatement;
import dev.neki.server.engine.portal.Portal;
import dev.neki.server.engine.replication.ReplicationClient;
import dev.neki.server.engine.session.Session;
import dev.neki.sidecar.Login;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** A replication connection as a running command sees it. */
record ReplicationEnd(Login.Client login, int processId, Session session, ClientInput input, ClientOutput output)
        implements ReplicationClient {
    @Override
    public List<String> query(String sql) {
        NamedStatement statement =
                new NamedStatement(session.preparer(), session.preparer().prepare(sql, List.of()));
        Portal portal = session.newPortal(statement, Bindings.NONE, Invocation.top(false, true));
        List<RowBatch> batches = new ArrayList<>();
        try {
            portal.open();
            portal.execute(0, batches::add);
        } finally {
            portal.close();
        }
        session.block().endImplicit();
        return new ShardResult(batches, "")
                .text().stream()
                        .limit(1)
                        .flatMap(List::stream)
                        .map(String::valueOf)
                        .toList();
    }

    @Override
    public void send(BackendMessage message) {
        output.write(message);
        output.flush();
    }

    @Override
    public void write(byte[] messages, int length) {
        output.buffer().writeBytes(messages, 0, length);
        output.flushBlocking();
    }

    @Override
    public List<FrontendMessage> receive(Duration patience) {
        return input.take(output.charset(), patience);
    }

    @Override
    public List<FrontendMessage.CopyData> takeUnread() {
        return input.takeCopyData();
    }

    @Override
    public void terminate(Diagnostic cause) {
        output.terminate(cause);
    }
}
