package dev.neki.server.workflows.restorepoint;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.coordinator.call.ShardResult;
import dev.neki.server.coordinator.connection.Futures;
import dev.neki.server.coordinator.connection.Sidecars;
import dev.neki.server.engine.admin.AdminRunner;
import dev.neki.server.engine.context.ExecutionContext;
import dev.neki.server.engine.context.Operators;
import dev.neki.server.workflows.reshard.access.Cluster;
import dev.neki.topology.ShardId;
import dev.neki.topology.Topology;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;

/**
 * Makes restore points, for {@code __neki.create_restore_point} and for the {@link RestorePointSchedule}.
 *
 * <p>The restore points are written while holding the snapshot gates of all databases, so no two-phase commit is
 * between its decision and its last COMMIT PREPARED. A transaction has thus either committed on all its shards before
 * their restore points, or has no decision before any of them, in which case commit recovery rolls it back after a
 * restore.
 */
public record RestorePoints(Cluster cluster) {
    private static final int MAX_NAME_BYTES = 63;

    /** Adds the function, and the view {@code __neki.restore_points}. */
    public void register(AdminRunner admin) {
        admin.addAction("create_restore_point", this::carryOut);
        admin.addReport("restore_points", context -> {
            Operators.require(context, "list the restore points");
            return new RestorePointLog(cluster).all();
        });
    }

    private void carryOut(JsonNode request, ExecutionContext context) {
        Operators.require(context, "create a restore point");
        String name = request.path("name").asText();
        if (name.isEmpty() || name.getBytes(UTF_8).length > MAX_NAME_BYTES) {
            throw new PostgresException(
                    SqlState.INVALID_PARAMETER_VALUE,
                    "a restore point's name must have from 1 to " + MAX_NAME_BYTES + " bytes");
        }
        create(name, false)
                .forEach((shard, position) -> context.client()
                        .notice(Diagnostic.notice(
                                "restore point \"" + name + "\" is at " + position + " on " + shard)));
    }

    /** Returns the point's position in each shard's WAL, by the shard's name. */
    Map<String, String> create(String name, boolean automatic) {
        List<String> databases = ask(
                        cluster.authoritative(),
                        "SELECT datname FROM pg_catalog.pg_database WHERE datallowconn ORDER BY 1")
                .text()
                .stream()
                .map(row -> requireNonNull(row.getFirst()))
                .toList();
        List<ShardId> shards = shards();
        // This opens the connections, so that the gates are held for one round trip only.
        everywhere(shards, "SELECT 1");
        RestorePointLog log = new RestorePointLog(cluster);
        log.reserve(name, automatic);
        Sidecars sidecars = cluster.coordinator().sidecars();
        List<Sidecars.Leases> gates = new ArrayList<>();
        List<String> positions;
        boolean gatesHeld = true;
        try {
            databases.forEach(
                    database -> gates.add(sidecars.lease(shards, sidecar -> sidecar.enterToSnapshot(database))));
            positions = everywhere(shards, "SELECT pg_catalog.pg_create_restore_point($1)", name);
        } finally {
            for (Sidecars.Leases gate : gates) {
                gatesHeld &= gate.release();
            }
        }
        if (!gatesHeld) {
            throw Diagnostic.error(
                            SqlState.SERIALIZATION_FAILURE,
                            "restore point \"" + name + "\" took too long, and is not consistent")
                    .withHint("Do not restore to it. Try again under another name.")
                    .toException();
        }
        // Ending the segment makes the point durable, and hands it to the archiver.
        everywhere(shards, "SELECT pg_catalog.pg_switch_wal()");
        Map<String, String> byShard = new TreeMap<>();
        for (int index = 0; index < shards.size(); index++) {
            byShard.put(shards.get(index).name(), positions.get(index));
        }
        log.complete(name, byShard);
        return byShard;
    }

    /**
     * Returns the shards that need a restore point. While a change of key ranges is unfinished, that is every known
     * server: the databases' topologies differ, and a spare may already take part in commits.
     */
    private List<ShardId> shards() {
        String unfinished =
                "SELECT FROM __neki.workflow_log WHERE state ->> 'stage' <> 'DONE' AND id = (SELECT max(id) FROM __neki.workflow_log WHERE all_databases)";
        cluster.schemas().of(cluster.schemas().maintenanceDatabase()).get();
        ShardId authoritative = cluster.authoritative();
        return ask(authoritative, unfinished).count() > 0
                ? cluster.sql().shards()
                : Topology.fromJson(
                                ask(authoritative, "SELECT __neki.topology()").value())
                        .shards();
    }

    private List<String> everywhere(List<ShardId> shards, String query, String... arguments) {
        List<CompletableFuture<String>> answers = shards.stream()
                .map(shard -> CompletableFuture.supplyAsync(
                        () -> ask(shard, query, arguments).value(), Thread::startVirtualThread))
                .toList();
        return answers.stream().map(Futures::await).toList();
    }

    private ShardResult ask(ShardId shard, String query, String... arguments) {
        return cluster.sql().query(shard, cluster.schemas().maintenanceDatabase(), query, Bindings.ofText(arguments));
    }
}
