package dev.neki.server.coordinator.primary;

import dev.neki.pgwire.Diagnostic;
import dev.neki.sidecar.Fence;
import dev.neki.sidecar.ServerState;
import dev.neki.sidecar.Sidecar;
import java.net.URI;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** One Postgres server of a shard, and what was last heard from it. */
public final class Server {
    private final String name;
    private final Sidecar sidecar;
    private final @Nullable URI patroni;
    private volatile @Nullable ServerState state;
    private volatile @Nullable Diagnostic problem;
    private volatile boolean retired;
    private long answeredAt;
    private long unpausedAt;

    /**
     * Describes a server that has not been asked anything.
     *
     * @param patroni the REST API of the Patroni that manages it
     */
    public Server(String name, Sidecar sidecar, @Nullable URI patroni) {
        this.name = name;
        this.sidecar = sidecar;
        this.patroni = patroni;
    }

    public String name() {
        return name;
    }

    public Sidecar sidecar() {
        return sidecar;
    }

    public @Nullable URI patroni() {
        return patroni;
    }

    /** Returns its last answer, however old. */
    public @Nullable ServerState state() {
        return state;
    }

    /** Returns why the last probe had no answer, if it had none. */
    public @Nullable Diagnostic problem() {
        return problem;
    }

    /** Returns its answer to the last probe, if it gave one. */
    public @Nullable ServerState answer() {
        return problem == null ? state : null;
    }

    /** Returns for how long its answers have said that it is paused. */
    Duration pausedFor() {
        return Duration.ofNanos(answeredAt - unpausedAt);
    }

    /** Takes the answer to a probe that was sent at that time, unless a later one has been answered. */
    void answered(long sentAt, ServerState answer) {
        if (state != null && sentAt - answeredAt < 0) {
            return;
        }
        if (state == null || state.fence() != Fence.PAUSED || answer.fence() != Fence.PAUSED) {
            unpausedAt = sentAt;
        }
        answeredAt = sentAt;
        state = answer;
        problem = null;
    }

    void failed(Diagnostic cause) {
        problem = cause;
    }

    boolean isRetired() {
        return retired;
    }

    void retire() {
        retired = true;
    }

    @Override
    public String toString() {
        return name;
    }
}
