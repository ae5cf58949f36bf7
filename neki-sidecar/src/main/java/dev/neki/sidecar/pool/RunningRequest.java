package dev.neki.sidecar.pool;

import dev.neki.sidecar.Command;
import dev.neki.sidecar.Request;
import dev.neki.sidecar.Sidecar;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * The request on a connection that no check of the epoch can stop any more. {@code pg_stat_activity} cannot tell: it shows a
 * request only once the server has read it, and then one statement at a time.
 *
 * <p>The connection's event loop changes it, and any thread may call {@link #sql}.
 */
public final class RunningRequest {
    private static final int MAX_SQL_LENGTH = 4096;

    /** The statements of the portals that the transaction's earlier requests have opened. */
    private final Map<String, String> portals = new ConcurrentHashMap<>();

    private volatile @Nullable Request request;

    /** Notes a request before it is sent, or null to take that back. */
    public void set(@Nullable Request admitted) {
        request = admitted;
    }

    /** Notes the end of a request, with the status of its ReadyForQuery. */
    public void end(byte status) {
        Request ended = request;
        request = null;
        if (status == 'I') {
            portals.clear();
        } else if (ended != null) {
            ended.commands().forEach(command -> follow(command, portals));
        }
    }

    /** Returns the request's statements. */
    public Sidecar.RunningSql sql() {
        Request running = request;
        if (running == null) {
            return Sidecar.RunningSql.NONE;
        }
        Map<String, String> open = new HashMap<>(portals);
        Set<String> statements = new LinkedHashSet<>();
        boolean isWhole = true;
        for (Command command : running.commands()) {
            follow(command, open);
            if (command instanceof Command.Bind bind) {
                statements.add(bind.statement().sql());
            } else if (command instanceof Command.Query query) {
                statements.add(query.sql());
            } else if (command instanceof Command.Execute execute) {
                String bound = open.get(execute.portal());
                isWhole &= bound != null;
                statements.add(bound == null ? "" : bound);
            }
        }
        // A statement may end in a comment.
        String text = String.join("\n;", statements);
        return text.length() > MAX_SQL_LENGTH
                ? new Sidecar.RunningSql(text.substring(0, MAX_SQL_LENGTH), false)
                : new Sidecar.RunningSql(text, isWhole);
    }

    private static void follow(Command command, Map<String, String> open) {
        if (command instanceof Command.Bind bind) {
            open.put(bind.portal(), bind.statement().sql());
        } else if (command instanceof Command.ClosePortal close) {
            open.remove(close.portal());
        }
    }
}
