package dev.neki.server.engine.executor;

import dev.neki.parser.Parser;
import dev.neki.parser.ast.Statement;
import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.planner.catalog.PgFunction;
import dev.neki.planner.footprint.CodeChange;
import dev.neki.planner.footprint.Footprint;
import dev.neki.planner.footprint.ReachedCode;
import dev.neki.server.coordinator.stream.FetchGuard;
import dev.neki.server.engine.context.Frame;
import dev.neki.server.engine.context.Names;
import dev.neki.server.engine.context.Schema;
import dev.neki.server.engine.schema.SessionSchema;
import dev.neki.server.engine.settings.SessionSettings;
import dev.neki.sidecar.Request;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Ends a query whose routines have come to mean something else between two fetches, through another session's {@link
 * CodeChange} or through a new search path. The shard that was chosen for them may no longer be right.
 */
final class StoredCodeGuard implements FetchGuard {
    private final Statement statement;
    private final Frame frame;
    private final Schema planned;
    private final SessionSchema schemas;
    private final SessionSettings settings;
    private long epoch;
    private @Nullable Boolean callsRoutines;

    StoredCodeGuard(Statement statement, Frame frame, Schema planned, SessionSchema schemas, SessionSettings settings) {
        this.statement = statement;
        this.frame = frame;
        this.planned = planned;
        this.schemas = schemas;
        this.settings = settings;
        this.epoch = planned.epoch();
    }

    @Override
    public long epochFor(String sql, long ofShard) {
        if (callsRoutines == null) {
            callsRoutines =
                    planned.topology().shards().size() > 1 && ReachedCode.hasRoutines(statement, planned.placements());
        }
        if (!callsRoutines) {
            return Request.ANY_EPOCH;
        }
        List<String> path = settings.current().searchPath();
        if (!path.equals(frame.searchPath())) {
            checkPath(sql, path);
        }
        if (ofShard > epoch) {
            schemas.heardOf(ofShard);
            Schema latest = schemas.shared().getUnlessBlocked();
            if (latest == null
                    || latest.epoch() < ofShard
                    || new CodeChange(planned.placements(), latest.placements()).outdates(statement)) {
                throw Diagnostic.error(SqlState.SERIALIZATION_FAILURE, "a function changed while the query was running")
                        .withHint("The transaction might succeed if retried.")
                        .toException();
            }
            epoch = latest.epoch();
        }
        return epoch;
    }

    private void checkPath(String sql, List<String> path) {
        Names old = new Names(planned, frame.role(), frame.searchPath());
        Names now = new Names(planned, frame.role(), path);
        for (PgFunction routine : ReachedCode.of(Parser.parse(sql).getFirst(), planned.placements())
                .usersRoutines()) {
            Footprint analyzed = old.footprints().of(routine);
            if (!analyzed.and(now.footprints().of(routine)).equals(analyzed)) {
                throw PostgresException.unsupported(
                        "the search path has changed the meaning of function \"" + routine.name()
                                + "\" under an open cursor",
                        "Set the search path before the cursor is opened, or give the function a SET clause.");
            }
        }
    }
}
