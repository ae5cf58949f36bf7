package dev.neki.server.engine.virtualcatalog;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.neki.server.engine.activity.Client;
import dev.neki.server.engine.activity.ClusterActivity;
import dev.neki.server.engine.activity.Viewer;
import dev.neki.server.engine.context.ExecutionContext;
import dev.neki.server.engine.context.ReportSettings;
import dev.neki.topology.ShardId;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import javax.net.ssl.SSLSession;
import org.jspecify.annotations.Nullable;

/**
 * The rows of {@code pg_stat_activity}: this router's clients, other routers' while they hold a connection, and the
 * authoritative server's processes that are not pooled.
 */
record ActivityRows(ClusterActivity clusterActivity, ExecutionContext context) {
    private static final String PROCESSES = "SELECT *, " + ClusterActivity.NAMED_AS_OURS + " FROM pg_stat_activity";

    private static final List<String> PUBLIC_COLUMNS = List.of(
            "datid", "datname", "pid", "usesysid", "usename", "application_name", "backend_xid", "backend_xmin");

    List<ObjectNode> all() {
        ReportSettings.ask(context, "SELECT FROM pg_catalog.pg_stat_activity LIMIT 0");
        Viewer viewer = new Viewer(context);
        Map<@Nullable String, @Nullable String> databases = databaseOids(context);
        Map<Integer, ObjectNode> rows = new LinkedHashMap<>();
        for (Client client : clusterActivity.clients().all()) {
            Client.Status status = client.status();
            rows.put(status.pid(), row(status));
        }
        ShardId authoritative = context.schema().topology().authoritativeShard();
        for (ClusterActivity.Sighting process :
                context.cancelably(() -> clusterActivity.read(clusterActivity.maintenanceDatabase(), PROCESSES))) {
            int pid = process.visiblePid(process.row().path("pid").asInt());
            boolean home = process.shard().equals(authoritative);
            if (process.owner() != 0) {
                merge(
                        rows.computeIfAbsent(
                                pid, absent -> process.row().deepCopy().put("pid", pid)),
                        process.row(),
                        home);
            } else if (home && !process.isRoutersOwn()) {
                rows.put(pid, process.row());
            }
        }
        for (ObjectNode row : rows.values()) {
            String role = row.path("usename").textValue();
            row.put("datid", databases.get(row.path("datname").textValue()));
            row.put("usesysid", role == null ? null : viewer.oidOf(role));
            if (!viewer.sees(role)) {
                row.retain(PUBLIC_COLUMNS).put("query", "<insufficient privilege>");
            }
        }
        return List.copyOf(rows.values());
    }

    /** Returns the OIDs that clients know databases by, by name. */
    static Map<@Nullable String, @Nullable String> databaseOids(ExecutionContext context) {
        Map<@Nullable String, @Nullable String> databases = new HashMap<>();
        ReportSettings.ask(context, "SELECT datname, oid FROM pg_catalog.pg_database")
                .text()
                .forEach(row -> databases.put(row.get(0), row.get(1)));
        return databases;
    }

    /** Returns the rows of {@code pg_stat_ssl}, which are those of this router's clients. */
    List<ObjectNode> encryption() {
        ReportSettings.ask(context, "SELECT FROM pg_catalog.pg_stat_ssl LIMIT 0");
        Viewer viewer = new Viewer(context);
        return clusterActivity.clients().all().stream()
                .map(Client::status)
                .filter(status -> viewer.sees(status.role()))
                .map(ActivityRows::encryption)
                .toList();
    }

    private static ObjectNode encryption(Client.Status status) {
        SSLSession tls = status.link().tls();
        ObjectNode row =
                JsonNodeFactory.instance.objectNode().put("pid", status.pid()).put("ssl", tls != null);
        return tls == null
                ? row
                : row.put("version", tls.getProtocol())
                        .put("cipher", tls.getCipherSuite())
                        .put("bits", tls.getCipherSuite().contains("_128_") ? 128 : 256);
    }

    private static ObjectNode row(Client.Status status) {
        boolean waits = !status.state().equals("active");
        return JsonNodeFactory.instance
                .objectNode()
                .put("datname", status.database())
                .put("pid", status.pid())
                .put("usename", status.role())
                .put("application_name", status.applicationName())
                .put("client_addr", status.link().clientHost())
                .put("client_port", status.link().client().getPort())
                .put("backend_start", status.connectedAt().toString())
                .put("xact_start", Objects.toString(status.transactionStart(), null))
                .put("query_start", Objects.toString(status.statementStart(), null))
                .put("state_change", status.stateChange().toString())
                .put("wait_event_type", waits ? "Client" : null)
                .put("wait_event", waits ? "ClientRead" : null)
                .put("state", status.state())
                .put("query", status.query())
                .put("backend_type", "client backend");
    }

    /** Adds what one of a client's connections knows. A wait for a lock, on any shard, is the one that shows. */
    private static void merge(ObjectNode client, ObjectNode connection, boolean authoritative) {
        String wait = connection.path("wait_event_type").asText("Client");
        if (!wait.equals("Client") && !client.path("wait_event_type").asText().equals("Lock")) {
            client.set("wait_event_type", connection.get("wait_event_type"));
            client.set("wait_event", connection.get("wait_event"));
        }
        for (String column : List.of("backend_xid", "backend_xmin")) {
            if (connection.hasNonNull(column) && (authoritative || !client.hasNonNull(column))) {
                client.set(column, connection.get(column));
            }
        }
    }
}
