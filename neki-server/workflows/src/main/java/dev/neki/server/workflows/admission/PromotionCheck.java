package dev.neki.server.workflows.admission;

import static java.util.Objects.requireNonNull;

import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.SqlState;
import dev.neki.server.coordinator.primary.Lineage;
import dev.neki.server.coordinator.primary.Lineages;
import dev.neki.server.coordinator.primary.Server;
import dev.neki.server.coordinator.primary.ServerView;
import dev.neki.server.coordinator.primary.Shard;
import dev.neki.sidecar.Fence;
import dev.neki.sidecar.ServerState;
import dev.neki.topology.ShardId;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Keeps routers from following a promoted standby that may lack an acknowledged commit.
 *
 * <p>The new timeline's history says where it has left the old one: the fork. Routers do not learn a commit's position,
 * which would cost a round trip, and do not know each other's commits. So they follow only if it is proven that none lies
 * past the fork, in one of these ways:
 *
 * <ul>
 *   <li>Every commit waited for the promoted standby.
 *   <li>Every commit waited for k standbys, and fewer than k of the others can be past the fork.
 *   <li>The old primary answers, is fenced, and has written nothing past the fork.
 *   <li>It is the old primary itself, as Patroni restarts it or a backup restores it.
 * </ul>
 *
 * Otherwise an operator must {@linkplain #ACCEPT_LOSS accept the loss}.
 */
public final class PromotionCheck {
    /** An expression for a primary's timeline. */
    public static final String TIMELINE = "('x' || left(pg_walfile_name(pg_current_wal_lsn()), 8))::bit(32)::bigint";

    /**
     * Tells all routers to follow the primary that runs it. The mark is a replication origin that names the timeline, so
     * it says nothing of a later promotion. Its commit waits for no standby, as there may be none yet.
     */
    public static final String ACCEPT_LOSS = """
            SET LOCAL search_path = pg_catalog; SET LOCAL synchronous_commit = local;
            SELECT pg_replication_origin_drop(roname) FROM pg_replication_origin WHERE roname ~ '^neki_loss_accepted_';
            SELECT pg_replication_origin_create('neki_loss_accepted_' || %s)""".formatted(TIMELINE);

    private static final String IS_ACCEPTED =
            "SELECT FROM pg_replication_origin WHERE roname = 'neki_loss_accepted_' || " + TIMELINE;

    /**
     * Comes before {@link #ACCEPT_LOSS} where commits may really be lost. It leaves a replication origin that names the LSN,
     * which later promotions keep.
     */
    public static final String RECORD_LOSS = """
            SET LOCAL search_path = pg_catalog;
            SELECT pg_replication_origin_create('neki_commits_lost_' || (pg_current_wal_insert_lsn() - '0/0'))
            WHERE NOT EXISTS (%s)""".formatted(IS_ACCEPTED);

    /** An expression for the latest such LSN, or 0. */
    public static final String LAST_LOSS =
            "(SELECT coalesce(max(substring(roname, '^neki_commits_lost_([0-9]+)$')::bigint), 0) FROM pg_replication_origin)";

    /** Lists the timelines that a primary has left, each with the position at which it has. */
    public static final String FORKS = """
            SELECT fork[1], fork[2]::pg_lsn - '0/0'
            FROM pg_read_file('pg_wal/' || left(pg_walfile_name(pg_current_wal_lsn()), 8) || '.history', 0, 10000000, true) history,
                regexp_matches(history, '^([0-9]+)[[:blank:]]+([0-9A-F]+/[0-9A-F]+)', 'gn') fork""";

    private static final String REPLICATION = """
            SELECT CASE WHEN current_setting('synchronous_commit') NOT IN ('off', 'local')
                    THEN current_setting('synchronous_standby_names') END,
                pg_current_wal_flush_lsn() - '0/0', (extract(epoch FROM clock_timestamp()) * 1000000)::bigint,\s""" + TIMELINE;
    private static final String RECEIVED =
            "SELECT greatest(pg_last_wal_receive_lsn(), pg_last_wal_replay_lsn()) - '0/0'";
    private static final String HINT = "Go back to the former primary, or run neki accept-loss with the URL of ";
    private static final Duration FENCE_TIMEOUT = Duration.ofSeconds(3);

    private final DirectSql sql;
    private final Lineages lineages;

    /** What each shard's primary last said while this router used it. */
    private final Map<ShardId, ServerState> lastUsed = new ConcurrentHashMap<>();

    PromotionCheck(DirectSql sql, Lineages lineages) {
        this.sql = sql;
        this.lineages = lineages;
    }

    /** Has routers follow a promoted server if it has all of an earlier timeline's WAL up to a position. */
    public static void acceptIfComplete(DirectSql sql, Server promoted, long timeline, long position) {
        if (forks(sql, promoted).getOrDefault(timeline, -1L) >= position) {
            sql.rows(promoted, ACCEPT_LOSS);
        }
    }

    /** Whether a server is refused only because an operator has not accepted its promotion. */
    public static boolean isItsRefusal(Diagnostic refusal) {
        return String.valueOf(refusal.hint()).startsWith(HINT);
    }

    /** Throws unless a primary may be followed, and then records it as the shard's. */
    void check(Shard shard, Server primary, ServerState state) {
        Lineage kept = lineages.of(shard.id());
        boolean promoted = kept != null && kept.system() == state.system() && kept.timeline() < state.timeline();
        if (promoted && sql.rows(primary, IS_ACCEPTED).isEmpty()) {
            String doubt = doubt(shard, primary, requireNonNull(kept));
            if (doubt != null) {
                throw Diagnostic.error(
                                SqlState.OBJECT_NOT_IN_PREREQUISITE_STATE,
                                "the new primary of %s, %s, may lack commits that were acknowledged: %s"
                                        .formatted(shard.id(), primary, doubt))
                        .withHint(HINT + primary + ".")
                        .toException();
            }
        }
        observe(shard, primary, state);
    }

    /** Keeps the record of how a primary in use replicates, for the day that it is gone. */
    void observe(Shard shard, Server primary, ServerState state) {
        Lineage kept = lineages.of(shard.id());
        int replicas = shard.views().size() - 1;
        if (kept == null && replicas == 0) {
            return;
        }
        lastUsed.put(shard.id(), state);
        List<String> now = sql.rows(primary, REPLICATION).getFirst();
        if (Long.parseLong(now.get(3)) != state.timeline()) {
            return;
        }
        boolean sameTimeline = kept != null && kept.system() == state.system() && kept.timeline() == state.timeline();
        Lineage.Replication before = sameTimeline ? requireNonNull(kept).replication() : null;
        String names = now.getFirst();
        if (before != null
                && before.standbyNames().equals(names)
                && before.primary().equals(primary.name())) {
            return;
        }
        // Commits from before a change of the setting may have waited for other standbys, or for none.
        long since = before != null && waitsForAll(before.standbyNames(), replicas) && waitsForAll(names, replicas)
                ? before.since()
                : Long.parseLong(now.get(1));
        Lineage current = new Lineage(
                state.system(),
                state.timeline(),
                new Lineage.Replication(primary.name(), names, since, Long.parseLong(now.get(2))));
        if (current.supersedes(kept)) {
            lineages.record(shard.id(), current);
        }
    }

    /** Returns why the promoted server may lack a commit, or null if it is proven to have them all. */
    private @Nullable String doubt(Shard shard, Server promoted, Lineage kept) {
        Map<Long, Long> forks = forks(sql, promoted);
        long fork = forks.getOrDefault(kept.timeline(), -1L);
        Lineage.Replication replication = Objects.requireNonNullElseGet(
                kept.replication(),
                // Format 1 of the record does not say. A standby's settings are normally a copy of its primary's.
                () -> new Lineage.Replication(
                        "", sql.rows(promoted, REPLICATION).getFirst().getFirst(), 0, 0));
        List<Server> others = shard.views().stream()
                .map(ServerView::server)
                .filter(server -> !server.equals(promoted))
                .toList();
        Optional<Server> former = others.stream()
                .filter(server -> wasPrimary(server.state(), kept))
                .findFirst();
        ServerState last = former.map(Server::state).orElse(lastUsed.get(shard.id()));
        last = wasPrimary(last, kept) ? last : null;

        if (replication.primary().equals(promoted.name())
                && forks.keySet().stream().noneMatch(timeline -> timeline > kept.timeline())) {
            return last == null || last.position() <= fork ? null : "it has gone back to an earlier point of its WAL";
        }
        StandbyNames standbys =
                StandbyNames.parse(last == null || last.synchronous() ? replication.standbyNames() : "");
        // If the record does not name the old primary, one of the other servers is it, and no rival.
        int unknownPrimaries = former.isEmpty() && replication.primary().isEmpty() ? 1 : 0;
        List<Server> rivals = others.stream()
                .filter(server ->
                        !former.equals(Optional.of(server)) && !server.name().equals(replication.primary()))
                .toList();
        boolean wasSynchronous = standbys.required() > 0 && fork >= replication.since();
        if (wasSynchronous
                && (standbys.alwaysWaitsFor(promoted.name())
                        || rivals.size() - unknownPrimaries < standbys.required())) {
            return null;
        }

        // From here on positions are compared, so the old primary must first stop acknowledging commits.
        Optional<ServerState> fenced =
                former.filter(server -> server.currentState() != null).flatMap(server -> fence(server, kept));
        if (fenced.isPresent() && fenced.get().inserted() <= fork) {
            return null;
        }
        if (wasSynchronous) {
            long ahead = rivals.stream()
                            .filter(rival -> mayBePast(fork, rival, kept))
                            .count()
                    - unknownPrimaries;
            return ahead < standbys.required()
                    ? null
                    : "commits may have waited for another standby, which is further or down";
        }
        if (fenced.isPresent() && fork >= 0) {
            return former.orElseThrow() + " has " + (fenced.get().inserted() - fork) + " more bytes of WAL";
        }
        return standbys.required() > 0
                ? "it was behind when replication became synchronous"
                : "replication was asynchronous";
    }

    private static boolean wasPrimary(@Nullable ServerState state, Lineage kept) {
        return state != null
                && !state.standby()
                && state.system() == kept.system()
                && state.timeline() == kept.timeline();
    }

    private static Optional<ServerState> fence(Server former, Lineage kept) {
        return former.sidecar()
                .fence(Fence.DEPOSED, kept.timeline(), Duration.ZERO)
                .orTimeout(FENCE_TIMEOUT.toMillis(), TimeUnit.MILLISECONDS)
                .handle((state, down) -> Optional.ofNullable(state))
                .join()
                .filter(state -> wasPrimary(state, kept));
    }

    /** A standby that is on a later timeline may have been rewound, so it proves nothing. */
    private boolean mayBePast(long fork, Server standby, Lineage kept) {
        ServerState state = standby.currentState();
        return state == null
                || !state.standby()
                || state.system() != kept.system()
                || state.timeline() != kept.timeline()
                || Long.parseLong(sql.rows(standby, RECEIVED).getFirst().getFirst()) > fork;
    }

    private static boolean waitsForAll(String names, int replicas) {
        return StandbyNames.parse(names).required() >= Math.max(1, replicas);
    }

    /** Returns the position at which a primary's history has left each earlier timeline. */
    private static Map<Long, Long> forks(DirectSql sql, Server primary) {
        return sql.rows(primary, FORKS).stream()
                .collect(Collectors.toMap(row -> Long.parseLong(row.getFirst()), row -> Long.parseLong(row.getLast())));
    }
}
