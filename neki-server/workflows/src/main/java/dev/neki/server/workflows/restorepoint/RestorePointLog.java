package dev.neki.server.workflows.restorepoint;

import static java.util.Objects.requireNonNull;

import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.SqlState;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.coordinator.call.ShardResult;
import dev.neki.server.workflows.reshard.access.Cluster;
import dev.neki.server.workflows.reshard.state.WorkflowJson;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The table of restore points, on the authoritative shard in the maintenance database. */
public record RestorePointLog(Cluster cluster) {
    /** Automatic points are named after their time, so no later one can have a name that has been forgotten. */
    private static final String FORGET = """
            DELETE FROM __neki.restore_point_log WHERE automatic AND created_at < now() - interval '400 days'""";

    private static final String AGE = """
            SELECT (extract(epoch FROM now() - created_at) * 1000)::bigint FROM __neki.restore_point_log
            WHERE positions IS NOT NULL ORDER BY created_at DESC LIMIT 1""";

    /** Returns the rows of {@code __neki.restore_points}, the oldest first. */
    List<Map<?, ?>> all() {
        return read("SELECT to_jsonb(point) FROM __neki.restore_point_log point ORDER BY created_at").stream()
                .<Map<?, ?>>map(json -> WorkflowJson.read(json, Map.class))
                .toList();
    }

    /** Returns how old the newest complete point is, if there is one. */
    public Optional<Duration> ageOfNewest() {
        return read(AGE).stream().findFirst().map(millis -> Duration.ofMillis(Long.parseLong(millis)));
    }

    /** Whether the server has been up for this long, and no router has made a point in that time or is making one. */
    boolean isDue(Duration interval) {
        String recent = """
                SELECT name FROM __neki.restore_point_log
                WHERE created_at > now() - least($1::interval, CASE WHEN positions IS NULL THEN interval '5 min' END)""";
        return run("SELECT WHERE pg_postmaster_start_time() < now() - $1::interval", interval.toString())
                                .count()
                        > 0
                && read(recent, interval.toString()).isEmpty();
    }

    /** Takes a name, or throws if a point has had it. */
    void reserve(String name, boolean automatic) {
        String insert = "INSERT INTO __neki.restore_point_log (name, automatic) VALUES ($1, $2) ON CONFLICT DO NOTHING";
        if (run(insert, name, Boolean.toString(automatic)).count() == 0) {
            throw Diagnostic.error(SqlState.DUPLICATE_OBJECT, "restore point \"" + name + "\" already exists")
                    .withHint("Use another name: a restore stops at the first point of a name.")
                    .toException();
        }
    }

    /** Records that a point is consistent, with each shard's position in the WAL. */
    void complete(String name, Map<String, String> positions) {
        run("UPDATE __neki.restore_point_log SET positions = $2 WHERE name = $1", name, WorkflowJson.write(positions));
        run(FORGET);
    }

    /** The table is missing until a router first serves the maintenance database. */
    private List<String> read(String query, String... arguments) {
        return run("SELECT WHERE to_regclass('__neki.restore_point_log') IS NOT NULL")
                                .count()
                        == 0
                ? List.of()
                : run(query, arguments).text().stream()
                        .map(row -> requireNonNull(row.getFirst()))
                        .toList();
    }

    private ShardResult run(String sql, String... arguments) {
        return cluster.sql()
                .query(
                        cluster.authoritative(),
                        cluster.schemas().maintenanceDatabase(),
                        sql,
                        Bindings.ofText(arguments));
    }
}
