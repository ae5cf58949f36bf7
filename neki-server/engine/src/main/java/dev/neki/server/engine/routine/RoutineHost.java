package dev.neki.server.engine.routine;

import dev.neki.eval.Settings;
import dev.neki.parser.ast.Query;
import dev.neki.parser.ast.Statement;
import dev.neki.pgwire.ColumnDescription;
import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.PostgresException;
import dev.neki.planner.catalog.PgFunction;
import dev.neki.planner.plan.RecordField;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.engine.context.ExecutionContext;
import dev.neki.server.engine.context.Names;
import dev.neki.server.engine.context.TriggerCall;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** What the {@link Interpreter} may ask of the session while it runs one DO or one call. Any method may block. */
public interface RoutineHost {
    /** The most that the router keeps of one statement's rows, or of a function's. */
    long MAX_RESULT_BYTES = 64L << 20;

    /**
     * What a statement has given.
     *
     * @param columns null if it is a statement without rows
     * @param rows the first rows, as text
     * @param count the number in its command tag
     * @param more the other rows, if the query is still open
     */
    record Result(
            @Nullable List<ColumnDescription> columns,
            List<List<@Nullable String>> rows,
            long count,
            @Nullable MoreRows more) {}

    /** The rest of a query that is read as its rows are needed. If the transaction ends first, it is all read then. */
    interface MoreRows extends AutoCloseable {
        /** Returns the next rows: at least so many unless they run out or are large, and none at the end. */
        List<List<@Nullable String>> fetch(int rows);

        @Override
        void close();
    }

    /** Returns the refusal for a value whose text no longer means what it did, because the code has changed this. */
    static PostgresException outdatedValue(String change) {
        return PostgresException.unsupported(
                "code that the router runs cannot keep a value across a change of " + change,
                "Make that change in a statement of its own, or keep the value as text or as an oid.");
    }

    /** Returns the context of the statement that runs the code. */
    ExecutionContext context();

    /** Returns the schema, the role and the search path as the code has left them by now. */
    Names names();

    /** Returns the major version of the shards' Postgres. */
    int majorVersion();

    /** Runs a statement to its end as if the client had sent it in a transaction block, and keeps so many rows. */
    Result execute(Statement statement, String sql, Bindings bindings, long rowsToKeep);

    /** Starts a query that writes no table, and reads its first rows as {@link MoreRows#fetch} does. The caller closes the rest. */
    Result open(Query query, String sql, Bindings bindings, int firstRows);

    /** Makes a cursor for a statement that is no query, such as a write with RETURNING. The first fetch runs it. */
    void declareCursor(String name, boolean scrolls, Statement statement, Bindings bindings);

    /** Returns the fields of a result's column of the type {@code record}, by its modifier, or none if they are not known. */
    List<RecordField> recordFields(int modifier);

    /** Has Postgres analyze a statement without running it, and returns its columns, or null if it has no rows. */
    @Nullable
    List<ColumnDescription> describe(Statement statement, String sql, List<Integer> parameterTypes);

    /** Has the authoritative shard compile a DO block that returns at once, to report what is wrong with its code. */
    void compile(String sql);

    /** Returns a setting's present value, or null if Postgres does not know it. */
    @Nullable
    String setting(String name);

    /** Returns a setting's value if the session has set it, without asking a shard. */
    Optional<String> sessionSetting(String name);

    /** Has a shard run PL/pgSQL that uses no table, for what no expression can do, and returns the text of its result. */
    @Nullable
    String computeInBlock(String declarations, String statements, String result);

    /** Returns the settings by which values are read and printed now. */
    Settings valueSettings();

    /** Whether a value may print differently now than it did when the code began, as after SET TIME ZONE. */
    boolean outputHasChanged();

    /** Sends the client a notice. */
    void notice(Diagnostic notice);

    /** Throws if the client's statement has been cancelled, even if a rollback or a commit has come since. */
    void checkCanceled();

    /** Lets the code go on after it has caught a cancellation. */
    void resumeAfterCancel();

    /** Whether the statement stands outside any transaction block, so that the code may end the transaction. */
    boolean mayEndTransaction();

    /** Runs the steps of a block that has handlers. If they fail, all that they have done is undone. */
    <T> T inSubtransaction(Supplier<T> steps);

    /** Commits or rolls back, and begins the next transaction. */
    void endTransaction(boolean commit, boolean chain);

    /**
     * Runs the body of a STABLE or IMMUTABLE routine. Its statements read under the snapshot of the statement that has
     * called it, and see nothing that has been written since, by anyone.
     *
     * <p>A statement that reads anything before the call must have {@code Requirement.HELD_SNAPSHOT}. Otherwise the
     * snapshot is taken here. Call this inside {@link #asRoutine}.
     */
    <T> T withStatementSnapshot(Supplier<T> work);

    /**
     * Runs a routine's body with its SET clauses in force and, if it is SECURITY DEFINER, with its owner's rights. Call it
     * for every routine, once the arguments are evaluated and EXECUTE is checked. Statements inside take snapshots of their
     * own, unless {@link #withStatementSnapshot} is called inside it.
     */
    <T> T asRoutine(PgFunction routine, Supplier<T> work);

    /** Runs a trigger's function as the call's role, so that its statements can read the call's transition tables. */
    <T> T inTrigger(TriggerCall call, Supplier<T> work);

    /** Takes note that the code has values of these types, whose text may depend on settings and on the names of objects. */
    void holdValuesOf(IntStream types);

    /** Throws if a value names an object, and the code has since changed what that name means. */
    void requireCurrent(int type, @Nullable String text);

    /** Has the statement planned again if the first answer from a shard shows that this routine has changed. */
    void dependOn(PgFunction routine);
}
