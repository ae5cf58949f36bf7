package dev.neki.server.workflows.reshard;

import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import java.time.Duration;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;

/** The table of workflows, on the authoritative shard in the maintenance database. */
final class WorkflowLog {
    private static final int FORMAT = 1;
    private static final String SELECT = """
            SELECT format, state || jsonb_build_object('id', id, 'started_at', started_at, 'finished_at', finished_at,
                'hold_ms', greatest(0, (extract(epoch FROM hold_until - clock_timestamp()) * 1000)::bigint))
            FROM __neki.workflow_log\s""";

    private final Cluster cluster;
    private volatile boolean exists;

    WorkflowLog(Cluster cluster) {
        this.cluster = cluster;
    }

    /** Records a new workflow, unless one is running, and returns its id. */
    long add(Goal goal, String description, boolean maySwitch) {
        cluster.schemas().of(cluster.schemas().maintenanceDatabase()).get();
        String name = "neki_move_"
                + HexFormat.of().toHexDigits(ThreadLocalRandom.current().nextLong());
        String state = Json.write(Map.of(
                "name", name,
                "description", description,
                "stage", Workflow.Stage.STARTING,
                "may_switch", maySwitch));
        List<List<String>> added = run("""
                INSERT INTO __neki.workflow_log (id, format, goal, state, all_databases)
                SELECT coalesce(max(id), 0) + 1, $1, $2, $3, $4 FROM __neki.workflow_log ON CONFLICT DO NOTHING RETURNING id""", FORMAT, Json.write(goal), state, goal.onlyDatabase() == null);
        if (added.isEmpty()) {
            throw Diagnostic.error(SqlState.OBJECT_IN_USE, "another workflow is running")
                    .withHint("Wait for it to end, or call __neki.cancel_workflow().")
                    .toException();
        }
        return Long.parseLong(added.getFirst().getFirst());
    }

    Optional<Workflow> latest() {
        return read("ORDER BY id DESC LIMIT 1").stream().findFirst();
    }

    Workflow get(long id) {
        return read("WHERE id = $1", id).getFirst();
    }

    List<Workflow> all() {
        return read("ORDER BY id");
    }

    Goal goal(long id) {
        return Json.read(
                run("SELECT goal FROM __neki.workflow_log WHERE id = $1", id)
                        .getFirst()
                        .getFirst(),
                Goal.class);
    }

    void replaceGoal(long id, Goal goal) {
        run("UPDATE __neki.workflow_log SET goal = $2 WHERE id = $1 AND finished_at IS NULL", id, Json.write(goal));
    }

    /** Changes some fields of a workflow that has not ended. An empty string stands for null. */
    void update(long id, Map<String, ?> fields) {
        change(id, fields, "");
    }

    /** Does the same, and asks routers to hold new transactions back for so long from now. */
    void hold(long id, Map<String, ?> fields, Duration time) {
        change(id, fields, ", hold_until = clock_timestamp() + interval '1 ms' * " + time.toMillis());
    }

    /** Ends a workflow. Its goal goes, since that may hold a password. */
    void finish(long id, Map<String, ?> fields) {
        change(id, fields, ", goal = NULL, hold_until = NULL, finished_at = now()");
    }

    private void change(long id, Map<String, ?> fields, String more) {
        run(
                "UPDATE __neki.workflow_log SET state = (state || $2)"
                        + " - ARRAY(SELECT key FROM jsonb_each_text($2) WHERE value = '')" + more
                        + " WHERE id = $1 AND finished_at IS NULL",
                id,
                Json.write(fields));
    }

    private List<Workflow> read(String rest, Object... arguments) {
        exists = exists
                || !run("SELECT to_regclass('__neki.workflow_log')")
                        .getFirst()
                        .getFirst()
                        .isEmpty();
        return exists
                ? run(SELECT + rest, arguments).stream().map(WorkflowLog::parse).toList()
                : List.of();
    }

    private static Workflow parse(List<String> row) {
        if (Integer.parseInt(row.getFirst()) != FORMAT) {
            throw new PostgresException(
                    SqlState.OBJECT_NOT_IN_PREREQUISITE_STATE,
                    "a workflow has format " + row.getFirst() + ", and this release reads format " + FORMAT);
        }
        return Json.read(row.get(1), Workflow.class);
    }

    private List<List<String>> run(String sql, Object... arguments) {
        return Work.text(cluster.sql()
                .query(cluster.authoritative(), cluster.schemas().maintenanceDatabase(), sql, Work.bind(arguments)));
    }
}
