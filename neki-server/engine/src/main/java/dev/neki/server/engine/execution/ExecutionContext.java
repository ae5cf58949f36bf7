package dev.neki.server.engine.execution;

import dev.neki.eval.EvalContext;
import dev.neki.parser.ast.Statement;
import dev.neki.pgwire.ColumnDescription;
import dev.neki.pgwire.Diagnostic;
import dev.neki.planner.plan.Plan;
import dev.neki.planner.plan.Requirement;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.coordinator.call.InternalSql;
import dev.neki.server.coordinator.call.ShardCall;
import dev.neki.server.coordinator.call.Shards;
import dev.neki.server.coordinator.call.TypeOids;
import dev.neki.topology.ShardId;
import java.nio.charset.Charset;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** One execution of one statement. One thread uses it at a time. */
public interface ExecutionContext {
    /** Returns the schema that the statement is planned with; after the statement's own DDL, the new one. */
    Schema schema();

    /** Returns the client's transaction. */
    Shards shards();

    /** Returns the client's parameters, and the formats in which it wants the result. */
    Bindings bindings();

    /** Returns the columns that the client expects; null if there are none, and for a part of a statement. */
    @Nullable
    List<ColumnDescription> columns();

    /** Whether the rows are read to their end before any other statement runs. */
    boolean isDrained();

    /** Whether the statement is all of its transaction, as one that cannot run in a transaction block must be. */
    boolean isWholeTransaction();

    /** Whether the client has begun a transaction, or has sent several statements in one query. */
    boolean inTransactionBlock();

    /** Returns the settings, the clock and the decoded parameters, for the evaluator. */
    EvalContext evaluation();

    /** Returns the client's end of a COPY. */
    ClientCopy clientCopy();

    /** Returns the client's encoding. */
    Charset clientCharset();

    /** Returns the router's own connections, which are outside the client's transaction. */
    InternalSql internalSql();

    /** Returns the mapping between the OIDs that clients see and the other shards' own. */
    TypeOids typeOids();

    /** Returns where the session lets its statements run. */
    Routing routing();

    /** Returns the role whose privileges apply: {@code current_user}. */
    String currentUser();

    /** Returns the elements of {@code search_path}, unquoted, with {@code $user} as it is. */
    List<String> searchPath();

    /**
     * Returns what proves to a SECURITY DEFINER helper in {@code __neki} that the router calls it. Pass it only as a
     * parameter of a call that is marked {@link ShardCall.Trait#SECRET}.
     */
    String secret();

    /**
     * Says that this statement is about to change the schema. From then on the transaction is planned from its own
     * catalog, which is read again at the next call of {@link #schema}; its commit starts a new epoch on every shard.
     */
    void changeSchema();

    /**
     * Says that this statement is about to change only the session's temporary objects. The session keeps its
     * connection to the authoritative shard from then on, and is planned from the catalog that it sees there.
     */
    void changeTemporarySchema();

    /** Says that this statement is about to run code that may leave settings or locks on a shard's connection. */
    void changeSession(ShardId shard);

    /** Settles the transaction's time for work without a plan on these shards, before {@link #evaluation} is asked for it. */
    void readyClock(Set<Requirement> needs, List<ShardId> shards);

    /** Says that this statement is about to run code that may send a notification. */
    void mayNotify();

    /** Says that this statement is about to run code that may LISTEN or UNLISTEN, and will not commit. */
    void mayListen();

    /** Sends the client a notice. */
    void notice(Diagnostic notice);

    /** Throws 57014 if the statement was cancelled or has timed out. Long loops that wait for no shard call it. */
    void checkCanceled();

    /** Returns the session's one object of this type, making it if need be. DISCARD ALL forgets them all. */
    <T> T sessionState(Class<T> type, Supplier<T> initial);

    /** Plans SQL that the router has written, as if the client had sent it. */
    Plan plan(String sql, List<Integer> parameterTypes);

    /**
     * Prepares a query or a write that stands inside this statement.
     *
     * @param whole whether it is all that this statement runs on the shards
     */
    InnerQuery query(Statement statement, boolean whole);

    /** Returns the context of a part of this statement that has bindings of its own. */
    ExecutionContext withBindings(Bindings bindings);

    /** Starts another plan as a part of this statement, with bindings of its own. */
    StatementRun start(Plan plan, Bindings bindings);
}
