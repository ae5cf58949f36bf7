package dev.neki.sidecar.local;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.Frames;
import dev.neki.pgwire.FrontendMessage;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.sidecar.Command;
import dev.neki.sidecar.Failures;
import dev.neki.sidecar.Reply;
import dev.neki.sidecar.Request;
import dev.neki.sidecar.ShardStatement;
import dev.neki.sidecar.gate.Epoch;
import dev.neki.sidecar.pool.Batch;
import dev.neki.sidecar.pool.Connection;
import dev.neki.sidecar.pool.Receiver;
import io.netty.buffer.ByteBuf;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs one request on one connection. Usually that is a single write, whose replies are passed on. It costs an extra
 * round trip first if the connection's settings differ, or if a simple query has a prelude. If the epoch is not known
 * for certain, the request goes through {@link EpochCheck}.
 */
final class Exchange implements Receiver {
    private static final Logger LOG = LoggerFactory.getLogger(Exchange.class);
    private static final long NOT_STALE = -1;
    private static final byte[] NO_ARGUMENTS = new byte[3 * Short.BYTES];

    /** The server raises it, so that its transaction fails too. */
    private static final String REFUSE_ENCODING = """
            DO $$ BEGIN RAISE feature_not_supported USING MESSAGE = 'a statement that uses tables cannot change client_encoding',
            HINT = 'Change the setting in a statement of its own, in the same transaction.'; END $$""";

    private final LocalConversation conversation;
    private final Request request;
    private @Nullable Reply reply;
    private @Nullable Connection connection;

    /**
     * How many statements at the start of the running batch are the prelude's or the sidecar's, whose replies are
     * dropped.
     */
    private int repliesToDrop;

    private long newerEpoch = NOT_STALE;
    private @Nullable Runnable copyReady;
    private boolean queryFollows;
    private boolean copying;
    private boolean cancelled;
    private boolean failed;
    private boolean over;

    Exchange(LocalConversation conversation, Request request, Reply reply) {
        this.conversation = conversation;
        this.request = request;
        this.reply = reply;
    }

    Request request() {
        return request;
    }

    boolean hasStarted() {
        return connection != null;
    }

    boolean hasFailed() {
        return failed;
    }

    /**
     * Marks the connection as dirty if the request says so, and returns its status. An empty request does nothing else.
     */
    byte touch(Connection lent) {
        if (request.dirties()) {
            lent.session().markDirty();
            // Its code may list, run or drop prepared statements, so those of earlier borrowers must be gone.
            lent.closeStatements();
        }
        return lent.status();
    }

    void start(Connection lent, Epoch epoch) {
        connection = lent;
        lent.session().expect(request.settings(), lent.owner());
        if (lent.status() != 'I' || lent.session().matches(request.settings())) {
            checkEpoch(lent, epoch);
            return;
        }
        var unused = lent.apply(request.settings()).whenComplete((applied, failure) -> {
            if (!lent.isAlive()) {
                conversation.connectionLost(lent.cause(), false);
            } else if (failure != null || cancelled) {
                // The previous session's timeouts may have caused the failure. Reset the connection, so that the next
                // session does not meet them too.
                lent.session().markDirty();
                conversation.fail(failure != null ? Failures.of(failure) : Failures.CANCELED, false);
            } else {
                checkEpoch(lent, epoch);
            }
        });
    }

    private void checkEpoch(Connection lent, Epoch epoch) {
        // In a failed transaction nothing runs but its end.
        if (touch(lent) == 'E' || request.epoch() == Request.ANY_EPOCH) {
            run();
            return;
        }
        if (lent.session().hasOtherEncoding()) {
            // The server would store other text than the router has placed. Requests without an epoch may put the
            // setting back.
            proceed(
                    Stream.concat(request.prelude().stream(), Stream.of(REFUSE_ENCODING))
                            .toList(),
                    List.of());
            return;
        }
        // Mark the connection before reading the cached epoch. Then either we see an announced change here, or its
        // announcer sees the mark and waits for this request.
        lent.setRacing(true);
        long trusted = epoch.trusted();
        if (trusted == request.epoch()) {
            run();
            return;
        }
        lent.setRacing(false);
        if (trusted > request.epoch()) {
            rejectAsStale(trusted, request.prelude());
        } else {
            new EpochCheck(this, lent, epoch, conversation.loop()).start();
        }
    }

    /** Runs the whole request. */
    void run() {
        connection().running().set(request);
        // A simple query must wait for its prelude to succeed. In one batch, an error in the prelude would make the
        // server skip everything up to a Sync, and a simple query has none.
        queryFollows = !request.prelude().isEmpty() && isQuery();
        proceed(request.prelude(), queryFollows ? List.of() : request.commands());
    }

    /** Runs statements whose replies are dropped, then commands, and ends the request. */
    void proceed(List<String> statements, List<Command> commands) {
        repliesToDrop = statements.size();
        transmit(
                batch -> {
                    for (int index = 0; index < statements.size(); index++) {
                        addOwn(batch, statements.get(index));
                    }
                    for (int index = 0; index < commands.size(); index++) {
                        if (index > 0 && tellsOfBind(commands.get(index - 1), commands.get(index))) {
                            batch.add(FrontendMessage.Flush.INSTANCE);
                        }
                        batch.add(commands.get(index));
                    }
                    if (commands.isEmpty() || !isQuery()) {
                        batch.sync();
                    }
                },
                this);
    }

    /** A request in the gate has its snapshot at Bind, and must not stay there while a query runs. */
    private boolean tellsOfBind(Command command, Command next) {
        return request.admission() == Request.Admission.IN_GATE
                && command instanceof Command.Bind bind
                && bind.statement().scope() != ShardStatement.FIXED
                && next instanceof Command.Execute;
    }

    /**
     * Adds a statement whose reply is dropped. BEGIN is common and has few forms, so it stays prepared. It may use the unnamed
     * portal, because no portal is open before it.
     */
    private static void addOwn(Batch batch, String statement) {
        if (statement.startsWith("BEGIN")) {
            batch.add(new Command.Bind(
                            "", new ShardStatement(statement, List.of(), ShardStatement.FIXED), NO_ARGUMENTS))
                    .add(Command.Execute.UNNAMED);
        } else {
            batch.run(statement);
        }
    }

    /** Runs statements whose replies are dropped, and then rejects the request as stale. */
    void rejectAsStale(long epoch, List<String> statements) {
        newerEpoch = epoch;
        proceed(statements, List.of());
    }

    /** Sends a batch. Text that cannot be sent, such as a zero byte in SQL, costs the connection. */
    void transmit(Consumer<Batch> compose, Receiver receiver) {
        try {
            connection().send(compose, receiver);
        } catch (PostgresException failure) {
            abort(failure.diagnostic());
        }
    }

    /** Notes a cancel, and tells whether the server must be signalled. */
    boolean cancel() {
        cancelled = true;
        // A server that waits for COPY data takes no signal.
        endCopy(false);
        return !over;
    }

    /** Closes the connection, unless the request is over. */
    void abort(Diagnostic cause) {
        if (!over && connection != null) {
            connection.abort(cause);
        }
    }

    /** Stops all callbacks. */
    void mute() {
        reply = null;
        copyReady = null;
    }

    void copyData(byte[] data, int length, Runnable ready) {
        if (copying && !connection().copyData(data, length) && copying) {
            Runnable earlier = copyReady;
            copyReady = earlier == null
                    ? ready
                    : () -> {
                        earlier.run();
                        ready.run();
                    };
        } else {
            ready.run();
        }
    }

    void endCopy(boolean succeeded) {
        if (copying) {
            copying = false;
            connection()
                    .append(succeeded ? FrontendMessage.CopyDone.INSTANCE : new FrontendMessage.CopyFail("canceled"));
        }
    }

    @Override
    public void writable() {
        Runnable ready = copyReady;
        copyReady = null;
        if (ready != null) {
            ready.run();
        }
    }

    @Override
    public void rows(ByteBuf buffer, int offset, int length, int count) {
        if (repliesToDrop == 0 && reply != null) {
            reply.rows(buffer, offset, length, count);
        }
    }

    @Override
    public void message(byte type, ByteBuf buffer, int offset, int length) {
        if (type == 'E') {
            onError(Connection.diagnostic(buffer, offset, length));
        } else if (type == 'C' && dropsStatements(buffer, offset, length)) {
            connection().forgetAll();
        } else if (type == 'C' && loadsLibrary(buffer, offset)) {
            connection().session().markSpent();
        } else if (type == 'G' || type == 'W') {
            if (type == 'W' || !isQuery() || repliesToDrop > 0) {
                abort(Diagnostic.error(SqlState.PROTOCOL_VIOLATION, "COPY FROM STDIN cannot run here")
                        .withHint("Send it as a statement of its own."));
                return;
            }
            copying = true;
            if (cancelled) {
                endCopy(false);
            }
        }
        if (repliesToDrop > 0) {
            repliesToDrop -= type == 'C' || type == 'I' ? 1 : 0;
        } else if (reply != null) {
            reply.message(type, buffer, offset, length);
        }
    }

    private void onError(Diagnostic error) {
        failed = true;
        repliesToDrop = 0;
        newerEpoch = NOT_STALE;
        copying = false;
        // A statement may have been deallocated unseen, or its result type may have changed under it.
        boolean deallocated = error.sqlState().equals(SqlState.INVALID_SQL_STATEMENT_NAME);
        if (deallocated) {
            connection().session().markDirty();
        }
        if (deallocated || error.sqlState().equals(SqlState.FEATURE_NOT_SUPPORTED)) {
            for (Command command : request.commands()) {
                if (command instanceof Command.Bind bind) {
                    connection().forget(bind.statement());
                } else if (command instanceof Command.DescribeStatement describe) {
                    connection().forget(describe.statement());
                }
            }
        }
        writable();
    }

    private static boolean loadsLibrary(ByteBuf buffer, int offset) {
        return buffer.getByte(offset + Frames.HEADER) == 'L'
                && buffer.toString(offset + Frames.HEADER, 4, US_ASCII).equals("LOAD");
    }

    private static boolean dropsStatements(ByteBuf buffer, int offset, int length) {
        int end = offset + length - 1;
        if (buffer.getByte(offset + Frames.HEADER) != 'D' || buffer.getByte(end - 1) != 'L') {
            return false;
        }
        String tag = buffer.toString(offset + Frames.HEADER, end - offset - Frames.HEADER, US_ASCII);
        return tag.equals("DISCARD ALL") || tag.equals("DEALLOCATE ALL");
    }

    @Override
    public void ready(byte status) {
        if (queryFollows && !failed) {
            queryFollows = false;
            proceed(List.of(), request.commands());
        } else {
            if (request.dirties()) {
                // Its code may have put a statement of its own under the name of a cached one.
                connection().closeStatements();
            }
            connection().running().end(status);
            conversation.finish(this, status);
        }
    }

    @Override
    public void lost(Diagnostic cause) {
        conversation.connectionLost(cause, true);
    }

    /**
     * Makes the last callback. Another session may have the connection by now, so an exception must not propagate to
     * it.
     */
    void reportEnd(byte status) {
        Reply last = end();
        try {
            if (last != null && newerEpoch == NOT_STALE) {
                last.ready(status);
            } else if (last != null) {
                last.turnedBack(newerEpoch, status);
            }
        } catch (RuntimeException failure) {
            LOG.error("a reply's callback failed", failure);
        }
    }

    void reportFailure(Diagnostic cause, boolean sent) {
        Reply last = end();
        try {
            if (last != null) {
                last.failed(cause, sent);
            }
        } catch (RuntimeException failure) {
            LOG.error("a reply's callback failed", failure);
        }
    }

    boolean isOver() {
        return over;
    }

    private @Nullable Reply end() {
        over = true;
        copying = false;
        writable();
        return reply;
    }

    private boolean isQuery() {
        return !request.commands().isEmpty() && request.commands().getFirst() instanceof Command.Query;
    }

    private Connection connection() {
        return Objects.requireNonNull(connection);
    }
}
