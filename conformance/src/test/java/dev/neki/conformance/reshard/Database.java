package dev.neki.conformance.reshard;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import dev.neki.conformance.fixture.Eventually;
import dev.neki.conformance.fixture.Sql;
import dev.neki.conformance.runner.WireClient;
import dev.neki.pgwire.Diagnostic;
import dev.neki.server.embedded.EmbeddedPostgres;
import dev.neki.server.embedded.Endpoint;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;

/** A connection to a router or a Postgres, with what the tests of workflows ask of it. */
public final class Database implements AutoCloseable {
    private final Endpoint endpoint;
    private final WireClient client;

    public Database(Endpoint endpoint) {
        this.endpoint = endpoint;
        this.client = WireClient.connect(endpoint);
    }

    Endpoint endpoint() {
        return endpoint;
    }

    public void run(String... statements) {
        Stream.of(statements).forEach(sql -> client.query(sql).orThrow());
    }

    /** Returns the rows, each with its fields joined by bars. */
    public List<String> rows(String sql) {
        return Sql.rows(client, sql);
    }

    public String value(String sql) {
        return rows(sql).getFirst();
    }

    /** Returns the SQLSTATE and the message of the error that a statement must give. */
    public String error(String sql) {
        Diagnostic error = requireNonNull(client.query(sql).error(), sql);
        return error.sqlState() + " " + error.message();
    }

    /** Starts a workflow by a call of a function in {@code __neki}, and waits until it is done. */
    void move(String call) {
        run("SELECT __neki." + call.replaceFirst("\\)$", ", wait => false)"));
        await("stage = 'done'");
    }

    /** Returns columns of the latest workflow. */
    String workflow(String columns) {
        return value("SELECT " + columns + " FROM __neki.workflows ORDER BY id DESC LIMIT 1");
    }

    /** Waits until a condition on the latest workflow holds, which it must do by the workflow's end. */
    public void await(String condition) {
        // One reading decides, since a workflow can leave a state again, as when DDL makes it copy a table anew.
        AtomicReference<String> state = new AtomicReference<>();
        String reading =
                "CASE WHEN " + condition + " THEN 'holds' WHEN finished_at IS NULL THEN 'running' ELSE 'ended' END";
        Eventually.until(
                () -> String.valueOf(state.updateAndGet(former -> workflow(reading)))
                        .matches("holds|ended"),
                () -> condition + " in " + workflow("*"));
        assertThat(state.get()).as(() -> workflow("*")).isEqualTo("holds");
    }

    /**
     * Checks that the database is sound, and that a workflow has left nothing on these servers. The view through which the router
     * reads a table as its owner lasts as long as the table, and is no workflow's.
     */
    public void assertNoLeftovers(Collection<EmbeddedPostgres> servers) {
        assertThat(rows("SELECT * FROM __neki.verify()")).isEmpty();
        for (EmbeddedPostgres server : servers) {
            try (Database shard = new Database(server.endpoint().withDatabase(endpoint.database()))) {
                assertThat(shard.rows("""
                        SELECT slot_name FROM pg_replication_slots WHERE database = current_database()
                        UNION ALL SELECT pubname FROM pg_publication UNION ALL SELECT tgname FROM pg_trigger WHERE tgname = 'neki_move'
                        UNION ALL SELECT relname FROM pg_class WHERE relnamespace = to_regnamespace('pg_neki_move')
                            AND relname NOT IN (SELECT format('rows_%s_%s', oid, relowner) FROM pg_class)
                        OR relreplident = 'f' AND relnamespace = to_regnamespace('public')""")).isEmpty();
            }
        }
    }

    @Override
    public void close() {
        client.close();
    }
}
