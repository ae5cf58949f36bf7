package dev.neki.conformance.frontend;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.neki.conformance.fixture.SharedPostgres;
import dev.neki.conformance.runner.WireClient;
import dev.neki.pgwire.FrontendMessage;
import dev.neki.pgwire.tls.Identity;
import dev.neki.server.cluster.RunningRouter;
import dev.neki.server.config.JsonFile;
import dev.neki.server.config.RouterConfig;
import dev.neki.server.embedded.EmbeddedPostgres;
import dev.neki.server.embedded.Endpoint;
import dev.neki.topology.Topology;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A router started from a config file, in front of an existing Postgres, with access rules and small limits. */
class ConfiguredRouterTest {
    @TempDir
    private static Path directory;

    private static EmbeddedPostgres postgres;
    private static RunningRouter router;
    private static Endpoint superuser;

    @BeforeAll
    static void start() throws IOException {
        postgres = EmbeddedPostgres.builder(directory.resolve("data"), "secret")
                .disposable()
                .start();
        SharedPostgres.execute(
                postgres.endpoint(),
                "CREATE ROLE staff",
                "CREATE ROLE team IN ROLE staff",
                "CREATE ROLE ann LOGIN PASSWORD 'secret' IN ROLE team",
                "CREATE ROLE bob LOGIN PASSWORD 'secret'");
        Identity.generate(List.of("127.0.0.1")).write(directory.resolve("server.crt"), directory.resolve("server.key"));
        Files.writeString(
                directory.resolve("topology.json"), Topology.ofShards(1).toJson());
        Files.writeString(directory.resolve("pg_hba.conf"), """
                host    all postgres samehost scram-sha-256
                hostssl all +staff   all      scram-sha-256
                host    all bob      all      reject
                """);
        Path config = Files.writeString(directory.resolve("router.json"), """
                {
                  "listen": "127.0.0.1:0",
                  "topology": "topology.json",
                  "tls": {"certificate": "server.crt", "key": "server.key"},
                  "access_rules": "pg_hba.conf",
                  "max_clients": 4,
                  "login_timeout_seconds": 3,
                  "max_message_bytes": 2048,
                  "shards": {"shard1": {"postgres": {"url": "%s", "pool": {"client_connections": 2}}}}
                }
                """.formatted(
                        postgres.endpoint().url()));
        router = RunningRouter.start(JsonFile.read(config, RouterConfig.class), directory);
        superuser = new Endpoint("127.0.0.1", router.address().port(), "postgres", "secret", "postgres");
    }

    @AfterAll
    static void stop() {
        router.close();
        postgres.close();
    }

    @Test
    void aRuleMayAskForTlsAndMembership() throws SQLException {
        Endpoint ann = superuser.withLogin("ann", "secret");
        try (Connection verified =
                ann.connect("sslmode=verify-full", "sslrootcert=" + directory.resolve("server.crt"))) {
            assertThat(verified.isValid(0)).isTrue();
        }
        assertThatThrownBy(() -> WireClient.connect(ann))
                .hasMessage(
                        "no pg_hba.conf entry for host \"127.0.0.1\", user \"ann\", database \"postgres\", no encryption");
        assertThatThrownBy(() -> superuser.withLogin("bob", "secret").connect("sslmode=require"))
                .hasMessageContaining("pg_hba.conf rejects connection");
    }

    @Test
    void aFullRouterSaysSoAndServesItsClients() {
        List<WireClient> clients = new ArrayList<>();
        try {
            assertThatThrownBy(() -> {
                        for (int attempt = 0; attempt < 5; attempt++) {
                            clients.add(WireClient.connect(superuser));
                        }
                    })
                    .hasMessage("sorry, too many clients already");
            assertThat(clients.getFirst().query("SELECT 1").orThrow().rows()).hasSize(1);
        } finally {
            clients.forEach(ConfiguredRouterTest::leave);
        }
    }

    @Test
    void aSilentClientIsDropped() {
        try (WireClient silent = new WireClient(superuser.host(), superuser.port())) {
            assertThatThrownBy(() -> silent.reply("")).hasMessage("canceling authentication due to timeout");
        }
    }

    /** The larger one is more than the sockets' buffers hold, so the client is still sending when it is refused. */
    @ParameterizedTest
    @ValueSource(ints = {2048, 30 << 20})
    void aMessagePastTheLimitEndsTheSession(int size) {
        try (WireClient client = WireClient.connect(superuser)) {
            assertThatThrownBy(() -> client.query("SELECT 1" + " ".repeat(size)))
                    .hasMessageContaining("exceeds the limit of 2048");
        }
    }

    /** Waits for the router to close its end, by which time the client's slot is free for the next test. */
    private static void leave(WireClient client) {
        try (client) {
            client.send(FrontendMessage.Terminate.INSTANCE);
            assertThatThrownBy(client::read).hasRootCauseInstanceOf(IOException.class);
        }
    }
}
