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
    private final Admission admission = new Admission();
    private volatile @Nullable ServerState state;
    private volatile @Nullable Diagnostic problem;
    private volatile boolean retired;
    private long stateAt;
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

    /** Returns the last state that it has reported, however old. */
    public @Nullable ServerState state() {
        return state;
    }

    /** Returns why the last probe failed, if it did. */
    public @Nullable Diagnostic problem() {
        return problem;
    }

    /** Returns why the {@link ServerCheck} has refused it, if it has. */
    public @Nullable Diagnostic refusal() {
        return admission.refusal();
    }

    /** Has the {@link ServerCheck} look at it again soon. It stays in use meanwhile. */
    public void recheck() {
        admission.doubt();
    }

    Admission admission() {
        return admission;
    }

    /** Returns its state, or null if the last probe failed. */
    public @Nullable ServerState currentState() {
        return problem == null ? state : null;
    }

    /** Returns for how long it has been reporting that it is paused. */
    Duration pausedFor() {
        return Duration.ofNanos(stateAt - unpausedAt);
    }

    /** Records the result of a probe that was sent at that time, unless that of a later probe is already here. */
    void recordState(long sentAt, ServerState reported) {
        if (state != null && sentAt - stateAt < 0) {
            return;
        }
        if (state == null || state.fence() != Fence.PAUSED || reported.fence() != Fence.PAUSED) {
            unpausedAt = sentAt;
        }
        stateAt = sentAt;
        admission.observe(reported);
        state = reported;
        problem = null;
    }

    void failed(Diagnostic cause) {
        problem = cause;
        admission.doubt();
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
