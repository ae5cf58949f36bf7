package dev.neki.server.engine.activity;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.neki.pgwire.PostgresException;
import dev.neki.server.coordinator.call.InternalSql;
import dev.neki.server.coordinator.connection.Futures;
import dev.neki.server.coordinator.connection.Sidecars;
import dev.neki.sidecar.Sidecar;
import dev.neki.topology.ShardId;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Asks the shards and their sidecars what goes on there, and whose work it is. A shard that is down or hangs is left out. */
public record ClusterActivity(Sidecars sidecars, InternalSql sql, String maintenanceDatabase, Clients clients) {
    /** A column over {@code pg_stat_activity}, by which {@link Sighting#isRoutersOwn} knows a sidecar's unpooled connections. */
    public static final String NAMED_AS_OURS = "application_name = 'neki' AND usename = SESSION_USER AS named_as_ours";

    private static final Logger LOG = LoggerFactory.getLogger(ClusterActivity.class);
    private static final Duration PATIENCE = Duration.ofSeconds(1);
    private static final ObjectMapper JSON = new ObjectMapper();
    private static final String LOCK_WAITS = """
            SELECT pid, pg_blocking_pids(pid) AS blockers, locktype, mode,
                extract(epoch FROM clock_timestamp() - waitstart) * 1000 AS waited_ms
            FROM pg_locks WHERE NOT granted""";

    /** A row about a server's process, with the pooled connections of that server by their process ids. */
    public record Sighting(ShardId shard, ObjectNode row, Map<Integer, Sidecar.Backend> pooled) {
        /** Returns the session that has borrowed the process, or 0 if none has. */
        public long owner() {
            return ownerOf(row.path("pid").asInt());
        }

        /** Whether the process is a pool's or a sidecar's, and works for no client. A client's name does not hide it. */
        public boolean isRoutersOwn() {
            return owner() == 0
                    && (pooled.containsKey(row.path("pid").asInt())
                            || row.path("named_as_ours").asBoolean());
        }

        /** Returns the process id by which clients know one of the server's processes. */
        public int visiblePid(int pid) {
            return ownerOf(pid) == 0 ? pid : Client.processId(ownerOf(pid));
        }

        long ownerOf(int pid) {
            Sidecar.Backend backend = pooled.get(pid);
            return backend == null ? 0 : Math.max(0, backend.owner());
        }

        /** Returns the processes that the row of a lock wait names as blocking it. */
        public IntStream blockers() {
            return row.path("blockers").valueStream().mapToInt(JsonNode::asInt);
        }
    }

    /** Runs a query with a column {@code pid} on each shard, as a superuser whose search path is {@code pg_catalog}. */
    public List<Sighting> read(String database, String query) {
        return onEachShard(shard -> read(shard, database, query)).values().stream()
                .flatMap(List::stream)
                .toList();
    }

    private List<Sighting> read(ShardId shard, String database, String query) {
        Map<Integer, Sidecar.Backend> pooled = new HashMap<>();
        // A connection that is given back while the query runs was its borrower's when the query saw it.
        backends(shard).forEach(backend -> pooled.put(backend.pid(), backend));
        List<List<@Nullable String>> rows = sql.script(shard, database, "SELECT to_jsonb(r) FROM (" + query + ") r")
                .text();
        backends(shard)
                .forEach(backend ->
                        pooled.merge(backend.pid(), backend, (before, after) -> after.owner() == 0 ? before : after));
        return rows.stream()
                .map(row -> new Sighting(shard, (ObjectNode) parse(requireNonNull(row.getFirst())), pooled))
                .toList();
    }

    /** Returns each wait for a lock: {@code pid}, {@code blockers}, {@code locktype}, {@code mode}, {@code waited_ms}. */
    public List<Sighting> lockWaits() {
        return read(maintenanceDatabase, LOCK_WAITS);
    }

    /** Asks each shard's sidecar one thing. */
    public <T> Map<ShardId, T> ask(Function<Sidecar, CompletableFuture<T>> question) {
        return onEachShard(shard -> Futures.await(question.apply(sidecars.of(shard))));
    }

    public List<Sidecar.Backend> backends(ShardId shard) {
        return Futures.await(sidecars.of(shard).backends());
    }

    /** Asks all shards at once. */
    private <T> Map<ShardId, T> onEachShard(Function<ShardId, T> work) {
        Map<ShardId, CompletableFuture<T>> pending = new TreeMap<>();
        for (ShardId shard : sidecars.shards()) {
            pending.put(shard, CompletableFuture.supplyAsync(() -> work.apply(shard), Thread::startVirtualThread));
        }
        Map<ShardId, T> answers = new TreeMap<>();
        pending.forEach((shard, answer) -> {
            try {
                if (comes(answer, shard)) {
                    answers.put(shard, Futures.await(answer));
                }
            } catch (PostgresException unreachable) {
                LOG.debug("cannot ask {} about its activity: {}", shard, unreachable.getMessage());
            }
        });
        return answers;
    }

    /** A shard that answers its probes is only slow. */
    private boolean comes(CompletableFuture<?> answer, ShardId shard) {
        while (!Futures.endsWithin(answer, PATIENCE)) {
            if (!sql.isServing(shard)) {
                return false;
            }
        }
        return true;
    }

    private static JsonNode parse(String json) {
        try {
            return JSON.readTree(json);
        } catch (JsonProcessingException invalid) {
            throw new UncheckedIOException(invalid);
        }
    }
}
