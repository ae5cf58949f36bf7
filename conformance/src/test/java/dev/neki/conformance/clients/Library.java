package dev.neki.conformance.clients;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import dev.neki.conformance.fixture.SharedCluster;
import dev.neki.conformance.fixture.SharedPostgres;
import dev.neki.conformance.fixture.Sql;
import dev.neki.conformance.runner.WireClient;
import dev.neki.parser.ast.Quoting;
import dev.neki.server.embedded.Endpoint;
import dev.neki.topology.TableName;
import dev.neki.topology.Topology;
import java.nio.file.Path;
import java.util.List;

/** An empty database behind a router, in which the client applications' tables will be sharded by their ids. */
record Library(Endpoint endpoint) {
    /** Where the applications that are not Java lie. */
    static final Path PROGRAMS = Path.of("src", "test", "clients");

    private static final List<String> TABLES =
            List.of("authors", "books", "auth_user", "auth_user_groups", "auth_permission", "auth_group_permissions");

    static Library on(SharedCluster cluster) {
        Library library = new Library(cluster.freshDatabase());
        Topology topology = Topology.fromJson(library.value("SELECT __neki.get_data_topology()"));
        for (String table : TABLES) {
            topology = topology.withSharded(new TableName(library.endpoint.database(), "public", table), List.of("id"));
        }
        SharedPostgres.execute(
                library.endpoint, "SELECT __neki.set_data_topology(" + Quoting.string(topology.toJson()) + ", true)");
        return library;
    }

    /** Checks that the application's rows did land on several shards. */
    void assertSpread() {
        assertThat(value("""
                SELECT count(*) FROM __neki.tables t WHERE table_name IN ('authors', 'books')
                    AND (SELECT count(*) FROM jsonb_each_text(rows_per_shard) WHERE value <> '0') > 1""")).isEqualTo("2");
    }

    private String value(String sql) {
        try (WireClient client = WireClient.connect(endpoint)) {
            return requireNonNull(Sql.value(client, sql));
        }
    }
}
