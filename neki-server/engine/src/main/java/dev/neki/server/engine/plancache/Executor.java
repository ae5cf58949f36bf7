package dev.neki.server.engine.plancache;

import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.engine.context.Execution;
import dev.neki.server.engine.context.Invocation;

/** The one entry that runs any statement of a session, whether the client has sent it or it stands inside another. */
public interface Executor {
    /** Returns the statement's execution, which has not started. It does no I/O. */
    Execution execute(NamedStatement statement, Bindings bindings, Invocation invocation);
}
