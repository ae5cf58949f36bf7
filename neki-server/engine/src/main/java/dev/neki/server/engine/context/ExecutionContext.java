package dev.neki.server.engine.context;

import dev.neki.eval.EvalContext;
import dev.neki.parser.ast.Statement;
import dev.neki.planner.plan.Arguments;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.coordinator.call.InternalSql;
import dev.neki.server.coordinator.call.Shards;
import dev.neki.server.coordinator.snapshot.HeldSnapshot;
import java.util.function.Supplier;

/**
 * What the code that runs one statement sees of the router. One thread uses it at a time.
 *
 * <p>A runner does only the statement's own work. The executor does all that the plan's {@link StatementEffects} ask
 * for, before and after it.
 */
public interface ExecutionContext {
    /** Returns the role, the search path and the nesting under which the statement runs. */
    Frame frame();

    /** Returns the schema that the statement is planned with; after {@link #changeSchema}, the changed one. */
    Schema schema();

    /** Returns the client's transaction. */
    Shards shards();

    /** Returns the statement's parameters, and the formats in which its result is wanted. */
    Bindings bindings();

    /** Returns what a route's shards are selected by: the parameters, and those settings that cannot change meanwhile. */
    Arguments arguments();

    /** Returns the settings and the clock, for the evaluator. */
    EvalContext evaluation();

    /** Returns the way to the client, for notices and COPY. */
    ClientChannel client();

    /** Returns the router's own connections, which are outside the client's transaction. */
    InternalSql internalSql();

    /** Returns, as text, what {@code pg_backend_pid} or a similar function gives for the client's session. */
    String sessionValue(String function);

    /** Returns the value of one of the settings that the router watches. */
    String setting(String name);

    /** Returns the mapping between the OIDs that clients see and the other shards' own. */
    ObjectOids objectOids();

    /**
     * Says that the catalog has changed or is about to, so that the next call of {@link #schema} reads it again through
     * the client's own connection. The transaction's commit then starts a new epoch on every shard, unless the
     * statement's plan says that it changes only temporary objects.
     */
    void changeSchema();

    /** Does the same, where the router has changed objects that the statement neither names nor locks. */
    void changeOtherObjects();

    /** Returns the snapshot of all shards that the statement holds, and takes it now if it has none. */
    HeldSnapshot holdSnapshot();

    /** Throws 57014 if the statement was cancelled or has timed out. Long loops that wait for no shard call it. */
    void checkCanceled();

    /**
     * Runs work that waits for a shard outside the transaction, such as {@link #internalSql}. A cancel ends the wait and not the
     * work, which runs on another thread and so may not use the session.
     */
    <T> T cancelably(Supplier<T> work);

    /** Returns the session's one object of this type, making it if need be. DISCARD ALL forgets them all. */
    <T> T sessionState(Class<T> type, Supplier<T> initial);

    /**
     * Prepares a statement inside this one, through the plan cache, as if the client had sent it.
     *
     * @param invocation comes from this statement's {@link Frame}, as {@link Frame#part} does
     */
    Execution execute(Statement statement, Bindings bindings, Invocation invocation);

    /** Has work run once if the transaction commits, as its last. It may run statements, and defer itself again. */
    void beforeCommit(Runnable work);

    /** Runs work under a savepoint. If it throws, all that it has done is undone and the transaction goes on. */
    <T> T inSubtransaction(Supplier<T> work);

    /** Returns what runs functions in the router for this statement. */
    Routines routines();

    /**
     * Gives the statements and routines that start inside the work a role's rights, as if they were in the body of a SECURITY
     * DEFINER routine of that role's. This statement's own calls keep their rights.
     */
    <T> T asRole(String role, Supplier<T> work);
}
