package dev.neki.sidecar.local;

import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.Frames;
import dev.neki.pgwire.FrontendMessage;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.sidecar.Command;
import dev.neki.sidecar.Failures;
import dev.neki.sidecar.Request;
import dev.neki.sidecar.gate.Epoch;
import dev.neki.sidecar.pool.Connection;
import dev.neki.sidecar.pool.Receiver;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.EventLoop;
import java.util.ArrayList;
import java.util.List;
import java.util.function.LongConsumer;

/**
 * Pauses a request once it holds its table locks, and reads the epoch before it executes.
 *
 * <pre>
 * prelude, SAVEPOINT, Binds, Flush  =>  read the epoch  =>  current: RELEASE, the other commands, Sync
 *                                                           stale:   ROLLBACK TO, RELEASE, Sync
 * </pre>
 *
 * A Bind may fail only because the schema has changed. The savepoint lets such a request be rejected as stale too,
 * without failing its transaction. A connection that was outside a transaction has no earlier work to protect, so it
 * gets no savepoint: a stale request is rolled back whole, and its prelude runs again. Replies are buffered until the
 * epoch is known to be current.
 */
final class EpochCheck implements Receiver {

    private static final String SAVEPOINT = "SAVEPOINT __neki_epoch";
    private static final String RELEASE = "RELEASE " + SAVEPOINT;
    private static final String ROLL_BACK = "ROLLBACK TO " + SAVEPOINT;

    private final Exchange exchange;
    private final Request request;
    private final Connection connection;
    private final Epoch epoch;
    private final EventLoop loop;
    private final boolean inBlock;
    private final int binds;
    private final ByteBuf buffered = Unpooled.buffer();
    private int statementsLeft;
    private int bindsLeft;

    EpochCheck(Exchange exchange, Connection connection, Epoch epoch, EventLoop loop) {
        this.exchange = exchange;
        this.request = exchange.request();
        this.connection = connection;
        this.epoch = epoch;
        this.loop = loop;
        this.inBlock = connection.status() != 'I';
        this.binds = (int) request.commands().stream()
                .takeWhile(Command.Bind.class::isInstance)
                .count();
    }

    void start() {
        if (binds == 0) {
            read(exchange::run, newer -> exchange.rejectAsStale(newer, request.prelude()));
            return;
        }
        List<String> statements = new ArrayList<>(request.prelude());
        if (inBlock) {
            statements.add(SAVEPOINT);
        }
        statementsLeft = statements.size();
        bindsLeft = binds;
        exchange.transmit(
                batch -> {
                    statements.forEach(batch::run);
                    request.commands().subList(0, binds).forEach(batch::add);
                    batch.add(FrontendMessage.Flush.INSTANCE);
                },
                this);
    }

    @Override
    public void rows(ByteBuf buffer, int offset, int length, int count) {
        if (statementsLeft == 0) {
            throw new PostgresException(SqlState.PROTOCOL_VIOLATION, "the server answered a Bind with rows");
        }
    }

    @Override
    public void message(byte type, ByteBuf buffer, int offset, int length) {
        if (statementsLeft > 0 && type != 'E') {
            statementsLeft -= type == 'C' || type == 'I' ? 1 : 0;
            return;
        }
        buffered.writeBytes(buffer, offset, length);
        if (type == 'E') {
            connection.append(FrontendMessage.Sync.INSTANCE);
        } else if (type == '2' && --bindsLeft == 0) {
            read(this::execute, this::undo);
        }
    }

    /** Called only after an error, since no Sync is sent otherwise. */
    @Override
    public void ready(byte status) {
        Runnable report = () -> {
            deliverBuffered();
            exchange.ready(status);
        };
        if (statementsLeft > 0) {
            report.run();
        } else {
            read(report, this::undo);
        }
    }

    @Override
    public void lost(Diagnostic cause) {
        exchange.lost(cause);
    }

    private void execute() {
        deliverBuffered();
        exchange.proceed(
                inBlock ? List.of(RELEASE) : List.of(),
                request.commands().subList(binds, request.commands().size()));
    }

    private void undo(long newer) {
        List<String> statements = new ArrayList<>();
        if (inBlock) {
            statements.addAll(List.of(ROLL_BACK, RELEASE));
        } else if (!request.prelude().isEmpty()) {
            statements.add("ROLLBACK");
            statements.addAll(request.prelude());
        }
        exchange.rejectAsStale(newer, statements);
    }

    private void deliverBuffered() {
        for (int offset = 0; offset < buffered.writerIndex(); offset += Frames.size(buffered, offset)) {
            exchange.message(buffered.getByte(offset), buffered, offset, Frames.size(buffered, offset));
        }
    }

    /**
     * Lists the request as running, unless a change has been announced during the read. It is listed first, so that either the
     * announcement is seen here, or its maker finds the request.
     */
    private boolean admit(long announcementsBeforeRead) {
        connection.running().set(request);
        if (epoch.announcements() == announcementsBeforeRead) {
            return true;
        }
        connection.running().set(null);
        return false;
    }

    private void read(Runnable onCurrent, LongConsumer onStale) {
        long announcements = epoch.announcements();
        epoch.read()
                .thenAcceptAsync(
                        latest -> {
                            // A connection that has died reports that itself.
                            if (exchange.isOver() || !connection.isAlive()) {
                                return;
                            }
                            if (latest > request.epoch()) {
                                onStale.accept(latest);
                            } else if (admit(announcements)) {
                                onCurrent.run();
                            } else {
                                read(onCurrent, onStale);
                            }
                        },
                        loop)
                .exceptionally(failure -> {
                    loop.execute(() -> exchange.abort(Failures.of(failure)));
                    return null;
                });
    }
}
