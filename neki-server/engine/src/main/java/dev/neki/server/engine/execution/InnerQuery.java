package dev.neki.server.engine.execution;

import dev.neki.pgwire.ColumnDescription;
import dev.neki.server.coordinator.call.Bindings;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A statement inside the client's, which is described, planned and run as if the client had sent it. */
public interface InnerQuery {
    /** Returns its columns, or null if it gives no rows. */
    @Nullable
    List<ColumnDescription> columns();

    /** Starts it. The caller reads it to its end before making any other call. */
    StatementRun open(Bindings bindings);

    /** Returns the epoch in which it was last planned. */
    long epoch();
}
