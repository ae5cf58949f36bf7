package dev.neki.server.workflows.stream.slot;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Stopwatch;
import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.SqlState;
import dev.neki.server.coordinator.primary.ShardDirectory;
import dev.neki.server.engine.context.Schema;
import dev.neki.server.workflows.admission.PromotionCheck;
import dev.neki.server.workflows.reshard.access.AdminDatabase;
import dev.neki.server.workflows.reshard.access.AdminTransaction;
import dev.neki.server.workflows.reshard.access.Cluster;
import dev.neki.server.workflows.reshard.replication.ReplicationSlots;
import dev.neki.server.workflows.reshard.state.WorkflowJson;
import dev.neki.topology.ShardId;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Takes and stores the cuts of one database. Any number of routers may do so at once. */
public record Cuts(Cluster cluster, AdminDatabase admin) {
    /** Tenths of a second since 2025, of which the positions have room for 54 years. */
    private static final String CLOCK = "(extract(epoch FROM clock_timestamp() - '2025-01-01 00:00Z') * 10)::bigint";

    private static final String DATABASE = "(SELECT oid FROM pg_database WHERE datname = $1)";

    private static final String READ =
            "SELECT cut || jsonb_build_object('number', number) FROM __neki.stream_cuts WHERE database = " + DATABASE;

    private static final String LAST_NUMBER =
            "SELECT coalesce(max(number), 0) FROM __neki.stream_cuts WHERE database = " + DATABASE;

    /** No number is ahead of the clock. So if a failover loses some cuts, the later ones have other numbers. */
    private static final String APPEND = """
            INSERT INTO __neki.stream_cuts SELECT %1$s, clock.number, $2::bigint, $4, $3::jsonb - 'number' FROM (SELECT %2$s) clock (number)
            WHERE $2 = (%3$s) AND clock.number > $2 AND ($5 OR NOT EXISTS (
                SELECT FROM __neki.stream_slots WHERE database = %1$s AND confirmed = 0 AND next_cut_until > clock_timestamp()))
            ON CONFLICT DO NOTHING RETURNING number""".formatted(DATABASE, CLOCK, LAST_NUMBER);

    private static final String SNAPSHOT = "SELECT pg_current_snapshot(), " + PromotionCheck.TIMELINE
            + ", (SELECT moves FROM __neki.state)," + " (extract(epoch FROM clock_timestamp()) * 1000000)::bigint";

    /** A commit that waits for the synchronous standbys, after which no failover loses what the cut shows. */
    private static final String AWAIT_STANDBYS = "SELECT pg_logical_emit_message(true, 'neki', '')";

    private static final int PAGE = 100;
    private static final Duration POLL = Duration.ofMillis(25);

    /** It is longer than a new slot can {@linkplain SlotLease#reserveNextCut reserve} the next cut. */
    private static final Duration PATIENCE = Duration.ofSeconds(30);

    /** A cut that has no number yet, and the transaction that still has its snapshot. */
    record Draft(Cut cut, Schema schema, AdminTransaction transaction) implements AutoCloseable {
        @Override
        public void close() {
            transaction.close();
        }
    }

    /** Returns the latest cut, if the database has any. */
    public Optional<Cut> last() {
        return read(" ORDER BY number DESC LIMIT 1").stream().findFirst();
    }

    /** Returns the cut with a number, if it is stored. */
    public Optional<Cut> find(long number) {
        return read(" AND number = " + number).stream().findFirst();
    }

    /** Returns the first few cuts that follow one. */
    public List<Cut> after(Cut cut) {
        return read(" AND number > " + cut.number() + " ORDER BY number LIMIT " + PAGE);
    }

    /** Returns the position of the latest cut, or else one that is before any cut to come. */
    public long lastPosition() {
        String query = "SELECT coalesce(max(number), %s - 1) FROM __neki.stream_cuts WHERE database = %s"
                .formatted(CLOCK, DATABASE);
        return Positions.ofCut(askNumber(query, admin.database()).orElseThrow());
    }

    /** Returns the cut that would follow one now, without storing it. */
    public Cut draft(Cut previous) {
        try (Draft draft = open(previous)) {
            return draft.cut();
        }
    }

    /**
     * Stores a draft after the cut that it was made from, unless another is stored there first. It waits until the clock gives
     * a new number, and for a new slot that has reserved the place.
     */
    public Optional<Cut> append(Cut previous, Cut draft) {
        return append(previous, draft, false);
    }

    /** Does the same for the cut from which a new slot starts, which gives way to no reservation. */
    Optional<Cut> appendForNewSlot(@Nullable Cut previous, Cut draft) {
        return append(previous, draft, true);
    }

    private Optional<Cut> append(@Nullable Cut previous, Cut draft, boolean startsSlot) {
        ShardDirectory directory = cluster.coordinator().sidecars().directory();
        admin.each(
                draft.sources().stream()
                        .filter(shard -> directory.shard(shard).mayBeSynchronous())
                        .toList(),
                AWAIT_STANDBYS);
        long after = previous == null ? 0 : previous.number();
        boolean moved = previous == null || previous.moves() != draft.moves();
        String json = WorkflowJson.write(draft);
        Stopwatch waited = Stopwatch.createStarted();
        while (waited.elapsed().compareTo(PATIENCE) < 0) {
            Optional<Long> number = askNumber(APPEND, admin.database(), after, json, moved, startsSlot);
            if (number.isPresent() || askNumber(LAST_NUMBER, admin.database()).orElseThrow() != after) {
                return number.map(stored -> new Cut(stored, draft.moves(), draft.shards()));
            }
            LockSupport.parkNanos(POLL.toNanos());
        }
        throw Diagnostic.error(
                        SqlState.OBJECT_NOT_IN_PREREQUISITE_STATE,
                        "the clock of " + cluster.authoritative() + " is behind the change stream's last cut")
                .withHint("Set that server's clock right, or wait until it has caught up.")
                .toException();
    }

    /**
     * Returns a stored cut that shows all that has committed by now, if the database has any slot that needs one. If others
     * store two cuts meanwhile, the second was drafted after the first was stored, and so after this call began.
     */
    public Optional<Cut> takeIfNeeded() {
        for (int attempt = 0; attempt < 2; attempt++) {
            Cut last = last().orElse(null);
            if (last == null) {
                return Optional.empty();
            }
            Optional<Cut> taken = append(last, draft(last));
            if (taken.isPresent()) {
                return taken;
            }
        }
        return last();
    }

    /** Takes a snapshot of the shards that the topology has in that very snapshot, and of the previous cut's members. */
    Draft open(@Nullable Cut previous) {
        for (Schema schema = cluster.schemas().of(admin.database()).get();
                ;
                schema = cluster.current(admin.database())) {
            List<ShardId> members = schema.topology().shards();
            List<ShardId> sources = Stream.concat(
                            members.stream(), previous == null ? Stream.of() : previous.members().stream())
                    .distinct()
                    .sorted()
                    .toList();
            AdminTransaction transaction = admin.snapshot(sources);
            try {
                Stopwatch asked = Stopwatch.createStarted();
                Map<ShardId, List<List<String>>> seen = transaction.each(sources, SNAPSHOT);
                long micros = asked.elapsed(TimeUnit.MICROSECONDS);
                long moves = Long.parseLong(requireNonNull(seen.get(cluster.authoritative()))
                        .getFirst()
                        .get(2));
                if (moves == schema.moves()) {
                    return new Draft(new Cut(0, moves, parts(seen, members, micros)), schema, transaction);
                }
            } catch (RuntimeException failure) {
                transaction.close();
                throw failure;
            }
            transaction.close();
        }
    }

    /** The shards have read their clocks within so many microseconds of each other. Only a larger difference is the clocks' own. */
    private Map<String, Cut.Shard> parts(Map<ShardId, List<List<String>>> seen, List<ShardId> members, long micros) {
        long clock = Long.parseLong(
                requireNonNull(seen.get(cluster.authoritative())).getFirst().get(3));
        Map<String, Cut.Shard> parts = new TreeMap<>();
        new ReplicationSlots(admin, "neki").flush(List.copyOf(seen.keySet())).forEach((shard, end) -> {
            List<String> row = requireNonNull(seen.get(shard)).getFirst();
            long difference = Long.parseLong(row.get(3)) - clock;
            long skew = difference - Math.clamp(difference, -micros, micros);
            parts.put(
                    shard.name(),
                    new Cut.Shard(row.get(0), end, Long.parseLong(row.get(1)), skew, members.contains(shard)));
        });
        return parts;
    }

    private Optional<Long> askNumber(String sql, Object... arguments) {
        return store().column(cluster.authoritative(), sql, arguments).stream()
                .findFirst()
                .map(Long::valueOf);
    }

    private List<Cut> read(String clauses) {
        return store().column(cluster.authoritative(), READ + clauses, admin.database()).stream()
                .map(json -> WorkflowJson.read(json, Cut.class))
                .toList();
    }

    private AdminDatabase store() {
        return AdminDatabase.of(cluster, cluster.schemas().maintenanceDatabase(), admin.interruptions());
    }
}
