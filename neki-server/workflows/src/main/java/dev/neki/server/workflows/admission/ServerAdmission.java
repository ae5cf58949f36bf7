package dev.neki.server.workflows.admission;

import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.server.coordinator.primary.Lineages;
import dev.neki.server.coordinator.primary.Server;
import dev.neki.server.coordinator.primary.ServerCheck;
import dev.neki.server.coordinator.primary.ServerView;
import dev.neki.server.coordinator.primary.Shard;
import dev.neki.server.coordinator.primary.ShardDirectory;
import dev.neki.sidecar.ServerState;
import dev.neki.topology.Topology;
import java.time.Duration;
import java.util.HashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The check that a router's servers pass before it uses them, and the records that later checks rely on. */
@SuppressWarnings("FutureReturnValueIgnored") // The timer's task logs its own failures.
public final class ServerAdmission implements ServerCheck, AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(ServerAdmission.class);
    private static final Duration CHECK_INTERVAL = Duration.ofSeconds(1);

    private final ShardDirectory directory;
    private final Membership membership;
    private final PromotionCheck promotions;

    /** The system identifier with which each server has last passed as a member. */
    private final Map<Server, Long> passed = new ConcurrentHashMap<>();

    /** Holds what a background task is running for, so that a server which hangs delays only its own. */
    private final Set<Object> busy = ConcurrentHashMap.newKeySet();

    private final ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor(
            Thread.ofVirtual().name("neki-admission").factory());

    private Set<String> logged = Set.of();

    /** Becomes the directory's check, so the directory must have no servers yet. */
    public ServerAdmission(ShardDirectory directory, Lineages lineages, Supplier<Topology> published, DirectSql sql) {
        this.directory = directory;
        this.membership = new Membership(sql, directory, published);
        this.promotions = new PromotionCheck(sql, lineages);
        directory.setCheck(this);
    }

    /**
     * Gives the shards their identities if that is due, and from then on keeps the records and logs refusals. Call it once
     * the servers that are up have been checked.
     */
    public void start() {
        recordIdentities();
        logRefusals();
        long pause = CHECK_INTERVAL.toMillis();
        timer.scheduleWithFixedDelay(this::keepRecords, pause, pause, TimeUnit.MILLISECONDS);
    }

    @Override
    public void check(Shard shard, Server server, ServerState state) {
        boolean known = Objects.equals(passed.get(server), state.system());
        // A standby that has passed is followed at its promotion even while the authoritative shard is down.
        if (!known || shard.admits(server)) {
            try {
                membership.check(shard, server, state, !known);
            } catch (PostgresException failure) {
                if (failure.sqlState().equals(SqlState.OBJECT_NOT_IN_PREREQUISITE_STATE)) {
                    passed.remove(server);
                }
                throw failure;
            }
            passed.put(server, state.system());
        } else {
            server.recheck();
        }
        if (!state.standby()) {
            promotions.check(shard, server, state);
        }
    }

    private void recordIdentities() {
        attempt("record the shards' identities", membership::recordIdentities);
    }

    @Override
    public void close() {
        timer.shutdown();
    }

    private void keepRecords() {
        inBackground(membership, this::recordIdentities);
        logRefusals();
        Set<Server> present = new HashSet<>();
        for (Shard shard : directory.shards()) {
            shard.views().forEach(view -> present.add(view.server()));
            Server primary = shard.primary();
            // The state is read first, so that it is none of a promotion which has not been checked.
            ServerState state = primary == null ? null : primary.currentState();
            if (primary != null && state != null && !state.standby() && shard.isServing() && shard.admits(primary)) {
                inBackground(
                        shard,
                        () -> attempt(
                                "note how " + shard.id() + " replicates",
                                () -> promotions.observe(shard, primary, state)));
            }
        }
        passed.keySet().retainAll(present);
    }

    private void logRefusals() {
        Set<String> now = new HashSet<>();
        for (Shard shard : directory.shards()) {
            for (ServerView view : shard.views()) {
                Diagnostic refusal = view.server().refusal();
                if (refusal != null && now.add(refusal.message()) && !logged.contains(refusal.message())) {
                    LOG.warn("{}. {}", refusal.message(), refusal.hint());
                }
            }
        }
        logged = now;
    }

    private void inBackground(Object subject, Runnable task) {
        if (busy.add(subject)) {
            Thread.startVirtualThread(() -> {
                try {
                    task.run();
                } finally {
                    busy.remove(subject);
                }
            });
        }
    }

    private void attempt(String what, Runnable task) {
        try {
            task.run();
        } catch (PostgresException failure) {
            LOG.debug("cannot {}: {}", what, failure.getMessage());
        } catch (RuntimeException failure) {
            if (!timer.isShutdown()) {
                LOG.error("cannot {}", what, failure);
            }
        }
    }
}
