package dev.neki.server.workflows.reshard.state;

import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.server.engine.admin.Seal;
import dev.neki.server.workflows.reshard.access.AdminTransaction;
import dev.neki.server.workflows.reshard.access.Cluster;
import java.time.Duration;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;

/** The table of workflows, on the authoritative shard in the maintenance database. */
public final class WorkflowLog {
    /** How often each router reads the log while no workflow runs. */
    public static final Duration IDLE_POLL = Duration.ofMillis(500);

    /** How often each router reads the log while a workflow runs. */
    public static final Duration BUSY_POLL = Duration.ofMillis(20);

    private static final int FORMAT = 1;
    private static final String SEALED = "sealed:";
    private static final String SELECT = """
            SELECT format, state || jsonb_build_object('id', id, 'started_at', started_at, 'finished_at', finished_at,
                'hold_ms', greatest(0, (extract(epoch FROM hold_until - clock_timestamp()) * 1000)::bigint))
            FROM __neki.workflow_log\s""";

    private final Cluster cluster;
    private volatile boolean exists;

    public WorkflowLog(Cluster cluster) {
        this.cluster = cluster;
    }

    /** Records a new workflow, unless one is running, and returns its id. */
    public long add(Goal goal, String description, boolean maySwitch) {
        cluster.schemas().of(cluster.schemas().maintenanceDatabase()).get();
        String name = "neki_move_"
                + HexFormat.of().toHexDigits(ThreadLocalRandom.current().nextLong());
        String state = WorkflowJson.write(Map.of(
                "name", name,
                "description", description,
                "stage", Workflow.Stage.STARTING,
                "may_switch", maySwitch));
        List<List<String>> added =
                run("""
                INSERT INTO __neki.workflow_log (id, format, goal, state, all_databases)
                SELECT coalesce(max(id), 0) + 1, $1, $2, $3, $4 FROM __neki.workflow_log ON CONFLICT DO NOTHING RETURNING id""", FORMAT, WorkflowJson.write(sealed(goal)), state, goal.onlyDatabase() == null);
        if (added.isEmpty()) {
            throw Diagnostic.error(SqlState.OBJECT_IN_USE, "another workflow is running")
                    .withHint("Wait for it to end, or call __neki.cancel_workflow().")
                    .toException();
        }
        return Long.parseLong(added.getFirst().getFirst());
    }

    public Optional<Workflow> latest() {
        return read("ORDER BY id DESC LIMIT 1").stream().findFirst();
    }

    public Workflow get(long id) {
        return read("WHERE id = $1", id).getFirst();
    }

    public List<Workflow> all() {
        return read("ORDER BY id");
    }

    public Goal goal(long id) {
        Goal stored = WorkflowJson.read(
                run("SELECT goal FROM __neki.workflow_log WHERE id = $1", id)
                        .getFirst()
                        .getFirst(),
                Goal.class);
        // Format 1 of __neki has stored the URL as it was given.
        if (stored instanceof Goal.Import source && source.url().startsWith(SEALED)) {
            String[] parts = source.url().split(":", 3);
            return new Goal.Import(source.database(), seal(parts[1]).open(parts[2]), source.trusted());
        }
        return stored;
    }

    public void replaceGoal(long id, Goal goal) {
        run(
                "UPDATE __neki.workflow_log SET goal = $2 WHERE id = $1 AND finished_at IS NULL",
                id,
                WorkflowJson.write(goal));
    }

    /** Changes some fields of a workflow that has not ended. An empty string stands for null. */
    public void update(long id, Map<String, ?> fields) {
        change(id, fields, "");
    }

    /** Like {@link #update}, and asks all routers to hold new transactions for the given time from now. */
    public void hold(long id, Map<String, ?> fields, Duration time) {
        change(id, fields, ", hold_until = clock_timestamp() + interval '1 ms' * " + time.toMillis());
    }

    /** Ends a workflow, and erases its goal, which may contain a password. */
    public void finish(long id, Map<String, ?> fields) {
        change(id, fields, ", goal = NULL, hold_until = NULL, finished_at = now()");
    }

    /** An import's URL has a password, and the table is open to backups and its parameters to the shard's log. */
    private Goal sealed(Goal goal) {
        if (!(goal instanceof Goal.Import source)) {
            return goal;
        }
        String salt = HexFormat.of().formatHex(Seal.randomKey());
        return new Goal.Import(
                source.database(), SEALED + salt + ":" + seal(salt).close(source.url()), source.trusted());
    }

    /** The key comes from the salt and the shard's control file, so any router can get it, also after a failover. */
    private Seal seal(String salt) {
        String key = run("SELECT encode(pg_neki.key(decode($1, 'hex')), 'hex')", salt)
                .getFirst()
                .getFirst();
        return new Seal(HexFormat.of().parseHex(key));
    }

    private void change(long id, Map<String, ?> fields, String more) {
        run(
                "UPDATE __neki.workflow_log SET state = (state || $2)"
                        + " - ARRAY(SELECT key FROM jsonb_each_text($2) WHERE value = '')" + more
                        + " WHERE id = $1 AND finished_at IS NULL",
                id,
                WorkflowJson.write(fields));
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
        return WorkflowJson.read(row.get(1), Workflow.class);
    }

    private List<List<String>> run(String sql, Object... arguments) {
        return AdminTransaction.text(cluster.sql()
                .query(
                        cluster.authoritative(),
                        cluster.schemas().maintenanceDatabase(),
                        sql,
                        AdminTransaction.bind(arguments)));
    }
}
