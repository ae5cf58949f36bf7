package dev.neki.conformance.write;

import static dev.neki.conformance.fixture.Sql.column;
import static org.assertj.core.api.Assertions.assertThat;

import dev.neki.conformance.fixture.SharedCluster;
import dev.neki.conformance.fixture.SharedPostgres;
import dev.neki.conformance.runner.WireClient;
import dev.neki.parser.ast.Quoting;
import dev.neki.pgwire.Diagnostic;
import dev.neki.server.embedded.Endpoint;
import dev.neki.topology.TableName;
import dev.neki.topology.Topology;
import java.util.List;
import org.junit.jupiter.api.Test;

/** What only a cluster can be asked: where tables and rows are, in databases that come and go. */
class PlacementTest {
    private static final SharedCluster CLUSTER = SharedCluster.BY_ID;
    private static final String PLACEMENT =
            "SELECT concat_ws(' ', placement, shard_key, rows, (SELECT count(*) FROM jsonb_each_text(rows_per_shard) WHERE value <> '0')) FROM __neki.tables";

    private final Endpoint database = CLUSTER.freshDatabase(
            "CREATE TABLE things (id int PRIMARY KEY); INSERT INTO things SELECT generate_series(1, 100)");

    @Test
    void placingATableMovesItsRowsWithItsTransaction() {
        try (WireClient client = WireClient.connect(database)) {
            assertThat(column(client, PLACEMENT)).containsExactly("unsharded 100 1");
            client.query("BEGIN; SELECT __neki.reference_table('things')").orThrow();
            assertThat(column(client, PLACEMENT)).containsExactly("reference 100 4");
            client.query("ROLLBACK; SELECT __neki.shard_table('things')").orThrow();
            assertThat(column(client, PLACEMENT)).containsExactly("sharded {id} 100 4");
            assertThat(column(client, "SELECT problem FROM __neki.verify()")).isEmpty();
        }
    }

    @Test
    void aTopologyMayNotStrandRows() {
        try (WireClient client = WireClient.connect(database)) {
            Topology present = Topology.fromJson(
                    column(client, "SELECT __neki.get_data_topology()").getFirst());
            Topology wanted =
                    present.withSharded(new TableName(database.database(), "public", "things"), List.of("id"));
            String set = "SELECT __neki.set_data_topology(" + Quoting.string(wanted.toJson()) + ", true)";
            assertThat(client.query(set).error())
                    .extracting(Diagnostic::sqlState)
                    .isEqualTo("0A000");
            client.query("TRUNCATE things; " + set + "; INSERT INTO things SELECT generate_series(1, 50)")
                    .orThrow();
            assertThat(column(client, PLACEMENT)).containsExactly("sharded {id} 50 4");
        }
    }

    @Test
    void aCopyOfADatabaseInheritsItsPlacementAndIdleConnectionsBlockNothing() {
        SharedPostgres.execute(database, "SELECT __neki.shard_table('things')");
        String copy = database.database() + "_copy";
        SharedPostgres.execute(CLUSTER.router(), "CREATE DATABASE " + copy + " TEMPLATE " + database.database());
        try (WireClient client = WireClient.connect(database.withDatabase(copy))) {
            assertThat(column(client, PLACEMENT)).containsExactly("sharded {id} 100 4");
        }
        SharedPostgres.execute(CLUSTER.router(), "DROP DATABASE " + copy, "DROP DATABASE " + database.database());
    }

    @Test
    void creatingADatabaseCanBeRepeatedAfterItFailedHalfway() {
        String name = database.database() + "_half";
        SharedPostgres.execute(
                List.copyOf(CLUSTER.cluster().shards().values()).getLast().endpoint(), "CREATE DATABASE " + name);
        SharedPostgres.execute(CLUSTER.router(), "CREATE DATABASE " + name);
        SharedPostgres.execute(
                database.withDatabase(name), "CREATE TABLE t (id int); SELECT __neki.shard_table('t', 'id')");
        SharedPostgres.execute(CLUSTER.router(), "DROP DATABASE " + name);
    }

    @Test
    void rolesThatChangeInAnotherDatabaseCountAtOnce() {
        SharedPostgres.execute(
                database,
                "CREATE ROLE placement_writers; CREATE SEQUENCE s; GRANT USAGE ON s TO placement_writers",
                "SELECT nextval('s')");
        SharedPostgres.execute(
                CLUSTER.router(), "CREATE ROLE placement_app LOGIN PASSWORD 'app' IN ROLE placement_writers");
        try (WireClient client = WireClient.connect(database.withLogin("placement_app", "app"))) {
            assertThat(column(client, "SELECT nextval('s')")).containsExactly("2");
            SharedPostgres.execute(CLUSTER.router(), "REVOKE placement_writers FROM placement_app");
            assertThat(client.query("SELECT nextval('s')").error())
                    .extracting(Diagnostic::sqlState)
                    .isEqualTo("42501");
        }
    }
}
