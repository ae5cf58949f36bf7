package dev.neki.server.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.neki.pgwire.tls.ClientTls;
import dev.neki.server.embedded.StartupException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ConfigFileTest {
    private static final String ROUTER = """
            {"listen": "[::1]:6432", "topology": "t.json", "max_clients": 9,
             "sidecar_tls": {"certificate": "r.crt", "key": "r.key", "trusted": ["s.crt"]},
             "shards": {"a": {"sidecar": "db1:7432"}, "b": {"postgres": {"url": "postgresql://u:hunter2@db2/postgres"}}}}
            """;

    @TempDir
    private Path directory;

    @Test
    void whatIsWrittenReadsBack() throws IOException {
        RouterConfig config = read(ROUTER, RouterConfig.class);
        JsonFile.write(directory.resolve("copy.json"), config);

        assertThat(JsonFile.read(directory.resolve("copy.json"), RouterConfig.class))
                .isEqualTo(config);
        assertThat(config.listen()).isEqualTo(new HostAndPort("::1", 6432));
        assertThat(config.toString()).doesNotContain("hunter2");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            "max_clients"         | "maxclients"  | $.maxclients: unknown field; the fields here are access_rules,
            "max_clients": 9      | "threads": 0  | $: threads must be from 1
            : 9                   | : "many"      | $.max_clients: must be an integer
            "t.json"              | []            | $.topology: must be a string
            db1:7432              | db1           | $.shards.a.sidecar: must be host:port
            "db1:7432"            | 7432          | $.shards.a.sidecar: must be a string
            "sidecar": "db1:7432" | ' '           | $.shards.a: give either sidecar or postgres
            ["s.crt"]             | []            | $: sidecar_tls.trusted must name at least one
            ["s.crt"]             | "s.crt"       | $.sidecar_tls.trusted: must be an array
            ["s.crt"]             | [null]        | $.sidecar_tls.trusted[0]: must be a string
            @db2                  | ' @db2'       | $.shards.b.postgres: not a URL
            "url": "postgresql:// | "url": hunter2 | not valid JSON at line 3
            """)
    void errorsNameTheFieldAndNoSecret(String good, String bad, String message) {
        assertThatThrownBy(() -> read(ROUTER.replace(good, bad), RouterConfig.class))
                .isInstanceOf(StartupException.class)
                .hasMessageContaining("config.json: " + message)
                .hasMessageNotContaining("hunter2");
    }

    @Test
    void theEnvironmentOverridesFields() throws IOException {
        Path file = Files.writeString(directory.resolve("config.json"), ROUTER);
        Map<String, String> environment = Map.of(
                "R_MAX_CLIENTS",
                "7",
                "R_SHARDS__A__SIDECAR",
                "db9:1",
                "R_SIDECAR_TLS__TRUSTED__0",
                "other.crt",
                "R_ETCD__ENDPOINTS",
                "[\"http://etcd:2379\"]",
                "R_ETCD__USER",
                "neki",
                "R_ETCD__PASSWORD",
                "{hunter2",
                "R_LISTEN",
                "[::1]:1",
                "THREADS",
                "0");
        RouterConfig config = JsonFile.read(file, RouterConfig.class, "R_", environment);
        assertThat(config.maxClients()).isEqualTo(7);
        assertThat(config.listen()).isEqualTo(new HostAndPort("::1", 1));
        assertThat(config.shards().get("a").location()).isEqualTo("db9:1");
        assertThat(config.sidecarTls().trusted()).containsExactly("other.crt");
        assertThat(config.etcd().password()).isEqualTo("{hunter2");
        assertThat(config.toString()).doesNotContain("hunter2");
        assertThatThrownBy(() -> JsonFile.read(file, RouterConfig.class, "R_", Map.of("R_THREADS", "hunter2")))
                .hasMessageEndingWith("config.json with R_THREADS: $.threads: must be an integer");
    }

    @ParameterizedTest
    @CsvSource(textBlock = """
            db1/postgres,                       true
            192.0.2.7:5433/postgres,            true
            [2001:db8::1]/postgres,             true
            127.0.0.1.example.com/postgres,     true
            localhost/postgres?sslmode=require, true
            localhost/postgres,                 false
            127.8.0.1/postgres,                 false
            [::1]:5432/postgres,                false
            db1/postgres?sslmode=disable,       false
            """)
    void offLoopbackTlsWithChannelBindingIsTheDefault(String where, boolean encrypted) {
        ClientTls tls = new PostgresConfig("postgresql://u:p@" + where, null, null, null)
                .sidecar("a", directory)
                .server()
                .tls();
        assertThat(tls != null && tls.requiresBinding()).isEqualTo(encrypted);
        assertThat(tls == null).isEqualTo(!encrypted);
    }

    @Test
    void aUrlCannotAskForTlsThatMayFallBack() {
        assertThatThrownBy(
                        () -> new PostgresConfig("postgresql://u:hunter2@db/postgres?sslmode=prefer", null, null, null))
                .hasMessageContaining("require or disable")
                .hasMessageNotContaining("hunter2");
    }

    @Test
    void aRegistrationHasNoPasswordAndTheRouterAddsItsOwn() throws IOException {
        SidecarConfig config = read("""
                {"name": "a", "listen": "127.0.0.1:7432", "postgres": {"url": "postgresql://u:p@db/postgres"},
                 "tls": {"certificate": "s.crt", "key": "s.key", "trusted": ["r.crt"]},
                 "patroni": "https://admin:hunter2@db:8008"}
                """, SidecarConfig.class);
        ServerConfig registered = config.registration(config.listen());
        assertThat(JsonFile.format(registered)).contains("https://db:8008").doesNotContain("hunter2");
        assertThat(registered
                        .patroni()
                        .orWithLogin(new PatroniLogin("admin", "a b+@/%"))
                        .uri())
                .hasUserInfo("admin:a b+@/%")
                .hasHost("db")
                .hasPort(8008);
    }

    @Test
    void aSidecarThatTrustsNoRouterDoesNotStart() {
        String json = """
                {"name": "a", "listen": "127.0.0.1:7432", "postgres": {"url": "postgresql://u:p@db/postgres"},
                 "tls": {"certificate": "s.crt", "key": "s.key", "trusted": []}}
                """;
        assertThatThrownBy(() -> read(json, SidecarConfig.class))
                .hasMessageContaining("tls.trusted must name at least one");
    }

    private <T> T read(String json, Class<T> type) throws IOException {
        return JsonFile.read(Files.writeString(directory.resolve("config.json"), json), type);
    }
}
