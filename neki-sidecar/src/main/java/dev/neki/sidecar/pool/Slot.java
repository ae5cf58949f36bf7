package dev.neki.sidecar.pool;

import dev.neki.sidecar.Login;
import dev.neki.sidecar.Settings;
import io.netty.channel.EventLoop;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A connection's place in its pool. The pool's lock guards the fields. */
public final class Slot {
    private final Connection connection;
    final long openedAt = System.nanoTime();
    long idleSince;
    int uses;

    /** Whether it is lent to a session that held no other connection. */
    boolean firstLoan;

    /** Closes when it next comes back. */
    boolean doomed;

    /** Whose connection opens in this slot once this one has closed. */
    @Nullable
    Waiter successor;

    Slot(Connection connection) {
        this.connection = connection;
    }

    public Connection connection() {
        return connection;
    }

    /** Whether the connection can serve a session, once it has been given that session's settings. */
    boolean fits(Login login, Settings settings, long owner) {
        long reservedFor = connection.session().reservedFor();
        return (reservedFor == 0 || reservedFor == owner)
                && connection.login().equals(login)
                && connection.session().custom().areKnownTo(settings);
    }

    EventLoop loop() {
        return connection.channel().eventLoop();
    }

    /** Moves an unused connection to a loop, and says there whether it has arrived alive. */
    void moveTo(EventLoop target, Consumer<Boolean> arrived) {
        EventLoop origin = loop();
        origin.execute(() -> {
            if (origin.equals(target) || !connection.isAlive()) {
                boolean alive = connection.isAlive();
                if (origin.equals(target)) {
                    arrived.accept(alive);
                } else {
                    target.execute(() -> arrived.accept(false));
                }
                return;
            }
            connection
                    .channel()
                    .deregister()
                    .addListener(left -> target.register(connection.channel())
                            .addListener(joined -> target.execute(() -> {
                                if (!joined.isSuccess()) {
                                    connection.whenClosed().complete(null);
                                }
                                arrived.accept(joined.isSuccess() && connection.isAlive());
                            })));
        });
    }
}
