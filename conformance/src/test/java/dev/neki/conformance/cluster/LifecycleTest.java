package dev.neki.conformance.cluster;

import static dev.neki.conformance.fixture.Sql.value;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.read.ListAppender;
import dev.neki.conformance.fixture.Eventually;
import dev.neki.conformance.fixture.SharedPostgres;
import dev.neki.conformance.runner.WireClient;
import dev.neki.pgwire.tls.Identity;
import dev.neki.server.cluster.ConfigWatch;
import dev.neki.server.cluster.RunningRouter;
import dev.neki.server.cluster.RunningSidecar;
import dev.neki.server.config.JsonFile;
import dev.neki.server.config.RouterConfig;
import dev.neki.server.config.SidecarConfig;
import dev.neki.server.embedded.EmbeddedPostgres;
import dev.neki.server.embedded.Endpoint;
import dev.neki.server.embedded.StartupException;
import dev.neki.server.monitoring.SlowStatementLog;
import dev.neki.topology.Topology;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.slf4j.LoggerFactory;

/** A router and a sidecar from their start to their end. */
class LifecycleTest {
    @TempDir
    private static Path directory;

    private static EmbeddedPostgres postgres;

    private final int sidecarHttp = EmbeddedPostgres.freePort();
    private final int routerHttp = EmbeddedPostgres.freePort();
    private RunningSidecar sidecar;
    private RunningRouter router;
    private Endpoint login;

    @BeforeAll
    static void startPostgres() {
        postgres = EmbeddedPostgres.builder(directory.resolve("data"), SharedPostgres.PASSWORD)
                .disposable()
                .start();
        SharedPostgres.execute(
                postgres.endpoint(), "CREATE TABLE notes (id int)", "CREATE ROLE plain LOGIN PASSWORD 'secret'");
    }

    @AfterAll
    static void stopPostgres() {
        postgres.close();
    }

    @BeforeEach
    void start() throws IOException {
        renew("link");
        renew("server");
        Files.writeString(
                directory.resolve("topology.json"), Topology.ofShards(1).toJson());
        Files.writeString(directory.resolve("rules.conf"), "host all all all scram-sha-256");
        sidecar = RunningSidecar.start(sidecarConfig(postgres.endpoint()), directory);
        Files.writeString(directory.resolve("router.json"), """
                {"listen": "127.0.0.1:0", "http": "127.0.0.1:%d", "topology": "topology.json", "access_rules": "rules.conf",
                 "slow_statement_millis": 100, "drain_seconds": 600, "tls": {"certificate": "server.crt", "key": "server.key"},
                 "sidecar_tls": {"certificate": "link.crt", "key": "link.key", "trusted": ["link.crt"]},
                 "shards": {"shard1": {"sidecar": "%s", "name": "a"}}}
                """.formatted(routerHttp, sidecar.address()));
        router = RunningRouter.start(routerConfig(), directory);
        login = loginTo(router);
    }

    @AfterEach
    void stop() {
        router.close();
        sidecar.close();
    }

    @Test
    void theyReportHealthReadinessAndMetrics() {
        try (WireClient client = WireClient.connect(login)) {
            value(client, "SELECT 1");
            client.query("SELECT 1 / 0");
            assertThat(Http.get(routerHttp, "/metrics"))
                    .contains(
                            "neki_statement_seconds_count{shards=\"one\"} 1",
                            "neki_errors_total{class=\"22\"} 1",
                            "neki_clients 1",
                            "neki_server_role{role=\"primary\",server=\"a\",shard=\"shard1\"} 1",
                            "neki_pool_capacity{pool=\"client\",server=\"a\",shard=\"shard1\"} 64");
        }
        assertThat(Http.get(sidecarHttp, "/metrics"))
                .contains("neki_pool_loans_total{pool=\"client\"", "jvm_memory_used_bytes");
        postgres.stop();
        for (int port : List.of(routerHttp, sidecarHttp)) {
            Eventually.until(() -> Http.get(port, "/readyz").startsWith("503"), () -> "503");
            assertThat(Http.get(port, "/healthz")).isEqualTo("200 ok");
        }
        postgres.restart();
        Eventually.until(
                () -> Http.get(routerHttp, "/readyz").equals("200 ready")
                        && Http.get(sidecarHttp, "/readyz").equals("200 ready"),
                () -> "readiness");
    }

    @Test
    void theDashboardAndTheAlertsUseMetricsThatExist() throws IOException {
        Files.writeString(
                directory.resolve("router.json"),
                Files.readString(directory.resolve("router.json"))
                        .replaceFirst("\\{", "{\"restore_point_seconds\": 1,"));
        router.reload(routerConfig());
        try (WireClient client = WireClient.connect(login)) {
            client.query("SELECT 1 / 0");
            value(client, "SELECT __neki.change_shard_key('notes', '{id}')");
            SharedPostgres.execute(postgres.endpoint(), "SELECT pg_create_physical_replication_slot('lagging', true)");
            Eventually.until(() -> Http.get(routerHttp, "/metrics").contains("neki_restore_point_age_seconds"));
            assertThat(value(client, "SELECT count(*) > 0 FROM __neki.restore_points WHERE automatic AND complete"))
                    .isEqualTo("t");
        }
        Path examples = Path.of("../examples/monitoring");
        Set<String> used = metricNames(Files.readString(examples.resolve("dashboard.json"))
                + Files.readString(examples.resolve("alerts.yml")));
        // This cluster has neither a replica nor etcd, so these two are looked up where they are defined.
        Set<String> absentHere = Set.of("neki_replica_lag_seconds", "neki_etcd_reachable");
        Path definitions = Path.of("../neki-server/app/src/main/java/dev/neki/server/monitoring/RouterMetrics.java");
        assertThat(metricNames(Files.readString(definitions).replace('.', '_'))).containsAll(absentHere);
        used.removeAll(absentHere);
        Eventually.until(() -> metricNames(scrapeBoth()).containsAll(used), () -> used + " in " + scrapeBoth());
        SharedPostgres.execute(postgres.endpoint(), "SELECT pg_drop_replication_slot('lagging')");
    }

    @Test
    void aTransactionThatStaysPreparedCountsAsInDoubt() {
        // No router can read this name, so none ends the transaction.
        SharedPostgres.execute(postgres.endpoint(), "BEGIN; PREPARE TRANSACTION 'neki:stuck'");
        try {
            Eventually.until(
                    () -> Http.get(routerHttp, "/metrics").contains("neki_commits_in_doubt{shard=\"shard1\"} 1.0"));
        } finally {
            SharedPostgres.execute(postgres.endpoint(), "ROLLBACK PREPARED 'neki:stuck'");
        }
    }

    private String scrapeBoth() {
        return Http.get(routerHttp, "/metrics") + Http.get(sidecarHttp, "/metrics");
    }

    private static Set<String> metricNames(String text) {
        return Pattern.compile("\\bneki_\\w+")
                .matcher(text)
                .results()
                .map(MatchResult::group)
                .collect(Collectors.toSet());
    }

    @Test
    void aSlowStatementIsLoggedWithoutItsConstants() {
        var log = (ch.qos.logback.classic.Logger) LoggerFactory.getLogger(SlowStatementLog.class);
        ListAppender<ILoggingEvent> lines = new ListAppender<>();
        lines.start();
        log.addAppender(lines);
        try {
            value(login, "SELECT pg_sleep(0.15),\n'hunter2'");
        } finally {
            log.detachAppender(lines);
        }
        assertThat(lines.list)
                .singleElement()
                .extracting(ILoggingEvent::getFormattedMessage)
                .asString()
                .contains("postgres@postgres", "pg_sleep")
                .doesNotContain("hunter2", "\n");
    }

    @Test
    void changedRulesAndCertificatesHoldForNewConnections() throws IOException {
        try (WireClient early = WireClient.connect(login.withLogin("plain", "secret"));
                var watch = new ConfigWatch<>(
                        directory.resolve("router.json"), LifecycleTest::routerConfig, routerConfig(), router)) {
            renew("server");
            Files.writeString(directory.resolve("rules.conf"), "host all postgres all scram-sha-256");
            Eventually.until(() -> accepts(login) && !accepts(login.withLogin("plain", "secret")), () -> "the reload");
            assertThat(value(early, "SELECT current_user")).isEqualTo("plain");
        }
        Files.writeString(directory.resolve("rules.conf"), "host all all all trust");
        assertThatThrownBy(() -> router.reload(routerConfig())).hasMessageContaining("rules.conf");
        assertThat(accepts(login)).isTrue();

        renew("link");
        sidecar.reload(sidecarConfig(postgres.endpoint()));
        Files.writeString(directory.resolve("rules.conf"), "host all all all scram-sha-256");
        try (RunningRouter renewed = RunningRouter.start(
                JsonFile.read(
                        directory.resolve("router.json"), RouterConfig.class, "R_", Map.of("R_HTTP", "127.0.0.1:0")),
                directory)) {
            assertThat(accepts(loginTo(renewed))).isTrue();
        }
    }

    @Test
    void aDrainingRouterLetsTransactionsEnd() {
        try (WireClient idle = WireClient.connect(login);
                WireClient busy = WireClient.connect(login)) {
            busy.query("BEGIN; INSERT INTO notes VALUES (1)").orThrow();
            CompletableFuture<Void> drained = CompletableFuture.runAsync(router::drain, Thread::startVirtualThread);
            assertThatThrownBy(() -> idle.reply("")).hasMessageContaining("administrator command");
            assertThat(Http.get(routerHttp, "/readyz")).isEqualTo("503 draining");
            assertThat(accepts(login)).isFalse();
            busy.query("INSERT INTO notes VALUES (1); COMMIT").orThrow();
            drained.join();
        }
        assertThat(value(postgres.endpoint(), "SELECT count(*) FROM notes WHERE id = 1"))
                .isEqualTo("2");
    }

    @Test
    void aDrainingSidecarLetsTransactionsEnd() {
        try (WireClient late = WireClient.connect(login);
                WireClient busy = WireClient.connect(login)) {
            busy.query("BEGIN; INSERT INTO notes VALUES (2)").orThrow();
            CompletableFuture<Void> drained = CompletableFuture.runAsync(sidecar::drain, Thread::startVirtualThread);
            Eventually.until(() -> Http.get(sidecarHttp, "/readyz").equals("503 draining"), () -> "the drain");
            assertThat(late.query("SELECT 1").error().sqlState()).isEqualTo("57P01");
            busy.query("COMMIT").orThrow();
            drained.join();
        }
        assertThat(value(postgres.endpoint(), "SELECT count(*) FROM notes WHERE id = 2"))
                .isEqualTo("1");
    }

    @Test
    void aSidecarThatStartsAgainKeepsItsFence() {
        sidecar.close();
        value(postgres.endpoint(), "SELECT pg_create_physical_replication_slot('neki_paused_1')");
        try {
            sidecar = RunningSidecar.start(sidecarConfig(postgres.endpoint()), directory);
            assertThat(Http.get(sidecarHttp, "/readyz")).isEqualTo("503 paused");
        } finally {
            sidecar.close();
            value(postgres.endpoint(), "SELECT pg_drop_replication_slot('neki_paused_1')");
        }
    }

    @Test
    void aSidecarSaysWhichSettingToChange() {
        try (EmbeddedPostgres unfit = EmbeddedPostgres.builder(directory.resolve("unfit"), SharedPostgres.PASSWORD)
                .disposable()
                .setting("max_prepared_transactions", "0")
                .start()) {
            assertThatThrownBy(() -> RunningSidecar.start(sidecarConfig(unfit.endpoint()), directory))
                    .isInstanceOf(StartupException.class)
                    .hasMessageContaining("set max_prepared_transactions to 64 or more and restart it");
        }
    }

    private static boolean accepts(Endpoint endpoint) {
        try (Connection connection =
                endpoint.connect("sslmode=verify-full", "sslrootcert=" + directory.resolve("server.crt"))) {
            return connection.isValid(0);
        } catch (SQLException refused) {
            return false;
        }
    }

    private static Endpoint loginTo(RunningRouter running) {
        return new Endpoint("127.0.0.1", running.address().port(), "postgres", SharedPostgres.PASSWORD, "postgres");
    }

    private static void renew(String name) throws IOException {
        Files.deleteIfExists(directory.resolve(name + ".key"));
        Files.deleteIfExists(directory.resolve(name + ".crt"));
        Identity.generate(List.of("127.0.0.1"))
                .write(directory.resolve(name + ".crt"), directory.resolve(name + ".key"));
    }

    private static RouterConfig routerConfig() {
        return JsonFile.read(directory.resolve("router.json"), RouterConfig.class);
    }

    private SidecarConfig sidecarConfig(Endpoint server) {
        return JsonFile.parse("sidecar", """
                {"name": "shard1", "listen": "127.0.0.1:0", "http": "127.0.0.1:%d", "drain_seconds": 600, "postgres": {"url": "%s"},
                 "tls": {"certificate": "link.crt", "key": "link.key", "trusted": ["link.crt"]}}
                """.formatted(sidecarHttp, server.url()), SidecarConfig.class);
    }
}
