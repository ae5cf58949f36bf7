package dev.neki.server.frontend.protocol;

import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.SqlState;
import dev.neki.pgwire.TransactionStatus;
import dev.neki.server.engine.session.Session;
import dev.neki.server.engine.settings.SettingValues;
import io.netty.channel.EventLoop;
import java.time.Duration;
import java.time.Instant;
import java.util.Objects;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Counts a session's statement and idle timeouts, which cover the router's own work and all shards together. */
final class Timeouts {
    private static final Diagnostic STATEMENT =
            Diagnostic.error(SqlState.QUERY_CANCELED, "canceling statement due to statement timeout");
    private static final Diagnostic IDLE_IN_TRANSACTION =
            Diagnostic.fatal("25P03", "terminating connection due to idle-in-transaction timeout");
    private static final Diagnostic IDLE =
            Diagnostic.fatal("57P05", "terminating connection due to idle-session timeout");

    private static final Diagnostic TRANSACTION =
            Diagnostic.fatal("25P04", "terminating connection due to transaction timeout");

    private final Session session;
    private final EventLoop loop;
    private final Consumer<Diagnostic> cancel;
    private final Consumer<Diagnostic> terminate;
    private @Nullable Future<?> timer;
    private @Nullable Future<?> transactionTimer;
    private @Nullable Instant timedTransaction;
    private boolean timesStatement;

    Timeouts(Session session, EventLoop loop, Consumer<Diagnostic> cancel, Consumer<Diagnostic> terminate) {
        this.session = session;
        this.loop = loop;
        this.cancel = cancel;
        this.terminate = terminate;
    }

    /** A statement that is being timed keeps its timer. */
    void startStatement() {
        timeTransaction(true);
        if (!timesStatement) {
            start(session.settings().current().statementTimeout(), cancel, STATEMENT);
            timesStatement = true;
        }
    }

    void startIdle() {
        timeTransaction(session.block().status() != TransactionStatus.IDLE);
        SettingValues settings = session.settings().current();
        if (session.block().status() == TransactionStatus.IDLE) {
            start(settings.idleSessionTimeout(), terminate, IDLE);
        } else {
            start(settings.idleInTransactionTimeout(), terminate, IDLE_IN_TRANSACTION);
        }
    }

    void stop() {
        timesStatement = false;
        if (timer != null) {
            timer.cancel(false);
            timer = null;
        }
    }

    /** Stops every timer, also the transaction's. */
    void close() {
        stop();
        timeTransaction(false);
    }

    /** Keeps one timer for each transaction, from when the timeout is first in force in it. */
    private void timeTransaction(boolean running) {
        Duration timeout = session.settings().current().transactionTimeout();
        Instant wanted = running && !timeout.isZero() ? session.block().transactionTime() : null;
        if (!Objects.equals(wanted, timedTransaction)) {
            if (transactionTimer != null) {
                transactionTimer.cancel(false);
            }
            timedTransaction = wanted;
            transactionTimer = wanted == null
                    ? null
                    : loop.schedule(() -> terminate.accept(TRANSACTION), timeout.toMillis(), TimeUnit.MILLISECONDS);
        }
    }

    private void start(Duration timeout, Consumer<Diagnostic> action, Diagnostic reason) {
        stop();
        if (!timeout.isZero()) {
            timer = loop.schedule(() -> action.accept(reason), timeout.toMillis(), TimeUnit.MILLISECONDS);
        }
    }
}
