package dev.neki.server.coordinator.primary;

import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.SqlState;
import dev.neki.sidecar.Fence;
import dev.neki.sidecar.ServerState;
import dev.neki.sidecar.Sidecar;
import dev.neki.topology.ShardId;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A shard's servers. Probes keep it current, and any thread may read it without a lock. */
@SuppressWarnings("FutureReturnValueIgnored") // The outcome of a fence or a check shows in a later probe.
public final class Shard {
    /** A switchover that has paused a primary for half of this time promotes nobody. */
    public static final Duration LONGEST_PAUSE = Duration.ofSeconds(60);

    private static final Logger LOG = LoggerFactory.getLogger(Shard.class);

    private final ShardId id;
    private final Supplier<FailoverLimits> limits;
    private final Lineages lineages;
    private final @Nullable ServerCheck check;
    private final Sidecar sidecar = new PrimarySidecar(this);
    private final PrimaryResolver resolver = new PrimaryResolver();
    private final WalHistory history = new WalHistory();
    private final Map<Server, Role> logged = new HashMap<>();
    private volatile List<Server> servers = List.of();
    private volatile List<ServerView> views = List.of();
    private volatile @Nullable Server primary;
    private volatile boolean serving = true;
    private volatile long outageStart;
    private volatile boolean outageIsPlanned;
    private CompletableFuture<Void> change = new CompletableFuture<>();

    Shard(ShardId id, Supplier<FailoverLimits> limits, Lineages lineages, @Nullable ServerCheck check) {
        this.check = check;
        this.id = id;
        this.limits = limits;
        this.lineages = lineages;
    }

    public ShardId id() {
        return id;
    }

    /** Returns a handle on whichever server is the primary. */
    public Sidecar sidecar() {
        return sidecar;
    }

    public List<ServerView> views() {
        return views;
    }

    /** Returns the primary, which may be paused or down, or null if there is none. */
    public @Nullable Server primary() {
        return primary;
    }

    /** Whether the primary has responded to its last probe, and takes new transactions. */
    public boolean isServing() {
        return serving;
    }

    /** Whether it has lost its primary other than by a switchover, so that a request would wait for a promotion. */
    public boolean awaitsFailover() {
        return !serving && !outageIsPlanned && hasSeveralServers();
    }

    /** Whether commits here wait for a standby. */
    public boolean isSynchronous() {
        Server server = primary;
        ServerState state = server == null ? null : server.state();
        return state != null && state.synchronous();
    }

    /** Whether commits here wait for a standby, or may be made to before the next probe. */
    public boolean mayBeSynchronous() {
        return hasSeveralServers() || isSynchronous();
    }

    /** Returns the replicas that may be read. */
    public List<ServerView> replicas() {
        Duration most = limits.get().maxLag();
        return views.stream()
                .filter(view -> view.lag() != null && view.lag().compareTo(most) <= 0 && admits(view.server()))
                .toList();
    }

    /** Asks every server for its state now. The result waits for the responses, but not for long, and never fails. */
    public CompletableFuture<Void> probe() {
        return CompletableFuture.allOf(servers.stream()
                .map(server -> Probe.send(this, server).outcome())
                .toArray(CompletableFuture<?>[]::new));
    }

    /** Whether a server has passed the {@link ServerCheck}, so that it may be sent statements. */
    public boolean admits(Server server) {
        return check == null || server.admission().isAdmitted();
    }

    /** Checks a server now, or joins the check that is running. The result fails as the {@link ServerCheck} does. */
    public CompletableFuture<Void> check(Server server) {
        if (check == null) {
            return CompletableFuture.completedFuture(null);
        }
        return server.admission().join(() -> run(check, server), () -> update(() -> {}, null, 0));
    }

    private ServerState run(ServerCheck wanted, Server server) {
        Probe probe = Probe.send(this, server);
        ServerState state = probe.response().join();
        recordState(server, probe.sentAt(), state);
        if (!isCandidate(server, state)) {
            throw noPrimary().toException();
        }
        wanted.check(this, server, state);
        return state;
    }

    /** A deposed, disputed or foreign server is kept out by its role, and needs no check. */
    private synchronized boolean isCandidate(Server server, ServerState state) {
        return server.equals(primary) || (state.standby() && !resolver.isForeign(state));
    }

    /** Returns a sentence with each server's role, for the detail of an error. */
    public String roles() {
        return views.stream()
                .map(view -> view.server() + " (" + view.role() + ")")
                .collect(Collectors.joining(", ", "Its servers are: ", "."));
    }

    boolean hasSeveralServers() {
        return servers.size() > 1;
    }

    /** Whether new statements are being held. */
    boolean isHolding() {
        return !serving && mayHoldSince(outageStart);
    }

    /** Whether a request that has found no primary since that time should wait on. */
    boolean mayHoldSince(long start) {
        long hold = limits.get().hold().toNanos();
        long now = System.nanoTime();
        return hasSeveralServers() && now - start < hold && (serving || now - outageStart < hold);
    }

    /**
     * Completes at the next probe after which requests need no longer wait: the shard serves, or the hold has timed
     * out.
     */
    synchronized CompletableFuture<Void> nextChance() {
        return change;
    }

    Diagnostic noPrimary() {
        Server chosen = primary;
        Diagnostic refusal = chosen == null ? null : chosen.refusal();
        if (refusal != null) {
            return refusal;
        }

        return Diagnostic.error(SqlState.CANNOT_CONNECT_NOW, "shard " + id + " has no primary")
                .withDetail(roles())
                .withHint("Promote a replica, or start the primary.");
    }

    void setServers(List<Server> wanted) {
        update(
                () -> {
                    servers.stream().filter(server -> !wanted.contains(server)).forEach(Server::retire);
                    servers = List.copyOf(wanted);
                },
                null,
                0);
    }

    void recordState(Server server, long sentAt, ServerState state) {
        update(() -> server.recordState(sentAt, state), server, sentAt);
        superviseFence(server);
        if (state.fence() == Fence.NONE
                && isCandidate(server, state)
                && server.admission().isDue()) {
            check(server);
        }
    }

    void failed(Server server, Diagnostic cause) {
        update(() -> server.failed(cause), null, 0);
        superviseFence(server);
    }

    private void update(Runnable news, @Nullable Server sampled, long sentAt) {
        CompletableFuture<Void> due = null;
        synchronized (this) {
            news.run();
            choosePrimary();
            ServerState state = primary == null ? null : primary.currentState();
            if (state != null && Objects.equals(sampled, primary)) {
                history.add(sentAt, state);
            }
            boolean up = state == null ? primary != null && primary.problem() == null : state.fence() == Fence.NONE;
            up &= primary != null && primary.refusal() == null;
            if (serving && !up) {
                outageStart = System.nanoTime();
                outageIsPlanned = state != null && state.fence() == Fence.PAUSED;
            }
            serving = up;

            views = servers.stream().map(this::view).toList();
            logChanges();
            if (!isHolding()) {
                due = change;
                change = new CompletableFuture<>();
            }
        }
        if (due != null) {
            due.complete(null);
        }
    }

    /** A shard's only server is always its primary. If it is fenced, its own sidecar refuses the requests. */
    private void choosePrimary() {
        Lineage kept = lineages.of(id);
        Server chosen = resolver.choose(servers, primary, kept);
        Lineage lineage = resolver.lineage();
        if (!hasSeveralServers()) {
            chosen = servers.isEmpty() ? null : servers.getFirst();
        } else if (lineage != null && chosen != null && admits(chosen) && lineage.supersedes(kept)) {
            lineages.record(id, lineage);
        }
        if (!Objects.equals(chosen, primary)) {
            history.clear();
            primary = chosen;
        }
    }

    private ServerView view(Server server) {
        Role role = roleOf(server);
        ServerState state = server.state();
        WalHistory.Progress progress = role == Role.REPLICA && state != null ? history.of(state.position()) : null;
        return progress == null
                ? new ServerView(server, role, null, OptionalLong.empty())
                : new ServerView(server, role, progress.lag(), progress.completeAsOf());
    }

    private Role roleOf(Server server) {
        ServerState state = server.currentState();
        if (state == null || state.fence() == Fence.DRAINING) {
            return Role.DOWN;
        }
        if (server.refusal() != null && state.fence() != Fence.DEPOSED) {
            return Role.REFUSED;
        }
        if (server.equals(primary) && !state.standby() && state.fence() != Fence.DEPOSED) {
            return state.fence() == Fence.PAUSED ? Role.PAUSED : Role.PRIMARY;
        }
        if (resolver.isForeign(state)) {
            return Role.FOREIGN;
        }
        if (state.standby()) {
            return resolver.follows(state) ? Role.REPLICA : Role.STRAY;
        }
        return resolver.isDeposed(state) ? Role.DEPOSED : Role.DISPUTED;
    }

    private void logChanges() {
        logged.keySet().retainAll(servers);
        for (ServerView view : views) {
            Diagnostic problem = view.server().problem();
            if (view.server().state() == null) {
                continue;
            }
            Role old = logged.put(view.server(), view.role());
            // The check reports its own refusals.
            if (old != view.role()
                    && view.role() != Role.REFUSED
                    && (old != null || view.role() == Role.DEPOSED || view.role() == Role.DISPUTED)) {
                LOG.info(
                        "{}: {} is now {}{}",
                        id,
                        view.server(),
                        view.role(),
                        problem == null ? "" : ": " + problem.message());
            }
        }
    }

    /** Fences a deposed primary for all routers, and lifts the pause of a switchover whose router has died. */
    private void superviseFence(Server server) {
        ServerState state = server.state();
        Fence wanted = state == null || !hasSeveralServers() ? null : fenceFor(server, state);
        if (state != null && wanted != null) {
            server.sidecar().fence(wanted, state.timeline(), Duration.ZERO);
        }
    }

    private synchronized @Nullable Fence fenceFor(Server server, ServerState state) {
        if (state.fence() != Fence.DEPOSED && resolver.isDeposed(state)) {
            return Fence.DEPOSED;
        }
        boolean forgotten = server.pausedFor().compareTo(LONGEST_PAUSE) > 0
                && views.stream()
                        .allMatch(view -> view.role() == (view.server().equals(server) ? Role.PAUSED : Role.REPLICA));
        return forgotten ? Fence.NONE : null;
    }
}
