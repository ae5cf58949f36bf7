package dev.neki.conformance.federation;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.neki.conformance.fixture.SharedCluster;
import dev.neki.conformance.fixture.Sql;
import dev.neki.conformance.runner.Comparison;
import dev.neki.conformance.runner.Outcome;
import dev.neki.conformance.runner.Request;
import dev.neki.conformance.runner.WireClient;
import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.Values;
import dev.neki.server.cluster.LocalCluster;
import dev.neki.server.config.ConnectorConfig;
import dev.neki.server.config.HostAndPort;
import dev.neki.server.config.JsonFile;
import dev.neki.server.embedded.Endpoint;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** A session in a new database of a shared cluster, with a directory of its own behind the server {@code files}. */
final class Federated implements AutoCloseable {
    final LocalCluster cluster;
    final Endpoint endpoint;
    final WireClient client;
    final Path files;

    Federated(SharedCluster shared) {
        cluster = shared.cluster();
        endpoint = shared.freshDatabase();
        client = WireClient.connect(endpoint);
        files = cluster.files().resolve(endpoint.database());
        try {
            Files.createDirectory(files);
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
        execute("CREATE SERVER files FOREIGN DATA WRAPPER neki_file OPTIONS (directory '" + endpoint.database() + "')");
    }

    /** Returns the config that the cluster has written for a connector process, with a free port. */
    ConnectorConfig connectorConfig() {
        ConnectorConfig written =
                JsonFile.read(cluster.files().resolveSibling("processes/connector.json"), ConnectorConfig.class);
        return new ConnectorConfig(new HostAndPort("127.0.0.1", 0), written.tls(), written.directories());
    }

    void execute(String... statements) {
        for (String sql : statements) {
            client.query(sql).orThrow();
        }
    }

    /** Defines a server of MariaDB, with a mapping for all roles. */
    void mariaDbServer(String name, String url) {
        execute(
                "CREATE SERVER " + name + " FOREIGN DATA WRAPPER neki_jdbc OPTIONS (url '" + url + "')",
                "CREATE USER MAPPING FOR PUBLIC SERVER " + name + " OPTIONS (user 'reader', password '"
                        + Sources.PASSWORD + "')");
    }

    /** Returns each row's fields with bars between them. */
    List<String> rows(String sql) {
        return Sql.rows(client, sql);
    }

    String explain(String sql) {
        return String.join("\n", rows("EXPLAIN " + sql));
    }

    /** Returns the SQLSTATE and all the text of the error that a statement must give. */
    String error(String sql) {
        Diagnostic error = client.query(sql).error();
        assertThat(error).as(sql).isNotNull();
        return error.sqlState() + " " + error.message() + " "
                + String.join(" ", error.fields().values());
    }

    void write(String name, String text) {
        write(name, text.getBytes(UTF_8));
    }

    void write(String name, byte[] content) {
        try {
            Files.write(files.resolve(name), content);
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }

    /** Runs a query here and on Postgres, with a text and a binary result, and returns how the replies differ. */
    List<String> differences(WireClient postgres, String sql, String... parameters) {
        List<String> differences = new ArrayList<>();
        for (boolean binary : List.of(false, true)) {
            Request request = new Request.Extended(sql, Values.ofText(parameters), binary);
            Outcome outcome = Comparison.of(
                    sql, client.run(request), postgres.run(request).orThrow());
            if (!outcome.equals(Outcome.SAME)) {
                differences.add(sql + ": " + outcome.detail());
            }
        }
        return differences;
    }

    @Override
    public void close() {
        client.close();
    }
}
