package dev.neki.conformance.frontend;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.neki.conformance.fixture.Salts;
import dev.neki.conformance.fixture.SharedCluster;
import dev.neki.conformance.fixture.SharedPostgres;
import dev.neki.conformance.runner.WireClient;
import dev.neki.pgwire.BackendMessage;
import dev.neki.pgwire.FrontendMessage;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.ProtocolVersion;
import dev.neki.server.embedded.Endpoint;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A login through the router goes as it does on Postgres. */
class LoginTest {
    private static final Endpoint ROUTER = SharedCluster.BY_ID.router();
    private static final Endpoint POSTGRES = SharedPostgres.server().endpoint();

    @BeforeAll
    static void createRoles() {
        for (Endpoint server : List.of(ROUTER, POSTGRES)) {
            SharedPostgres.execute(
                    server,
                    "CREATE ROLE login_ann LOGIN PASSWORD 'right'",
                    "CREATE ROLE \"login 'é\" LOGIN PASSWORD 'right'",
                    "CREATE ROLE login_group NOLOGIN PASSWORD 'right'",
                    "CREATE ROLE login_expired LOGIN PASSWORD 'right' VALID UNTIL '2001-01-01'",
                    "CREATE ROLE login_passwordless LOGIN",
                    "CREATE ROLE login_limited LOGIN PASSWORD 'right' CONNECTION LIMIT 0",
                    "CREATE DATABASE login_private",
                    "REVOKE CONNECT ON DATABASE login_private FROM PUBLIC");
        }
    }

    @ParameterizedTest
    @CsvSource(quoteCharacter = '`', textBlock = """
            login_ann,          right, postgres
            login 'é,           right, postgres
            login_ann,          wrong, postgres
            login_nobody,       right, postgres
            login_group,        right, postgres
            login_group,        wrong, postgres
            login_expired,      right, postgres
            login_passwordless, right, postgres
            login_limited,      right, postgres
            login_ann,          right, login_private
            login_ann,          right, login_nowhere
            login_ann,          wrong, login_nowhere
            login_ann,          right, template0
            login_ann,          right, ``
            ``,                 right, postgres
            """)
    void rolesAndDatabases(String role, String password, String database) {
        assertThat(greeting(ROUTER.withLogin(role, password).withDatabase(database), ProtocolVersion.V3_0, Map.of()))
                .isEqualTo(greeting(
                        POSTGRES.withLogin(role, password).withDatabase(database), ProtocolVersion.V3_0, Map.of()));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            3 | 2 | application_name | test
            3 | 9 | application_name | test
            3 | 0 | _pq_.unknown     | on
            4 | 0 | application_name | test
            3 | 0 | DateStyle        | german
            3 | 0 | options          | -c application_name=a\\ b\\\\c --IntervalStyle=iso_8601 -cdatestyle=sql
            3 | 0 | options          | --default-transaction-read-only=on -e
            3 | 0 | options          | -c work_mem
            3 | 0 | options          | stray
            3 | 0 | no_such_setting  | 1
            3 | 0 | replication      | off
            """)
    void versionsAndSettings(int major, int minor, String name, String value) {
        ProtocolVersion version = new ProtocolVersion(major, minor);
        assertThat(greeting(ROUTER, version, Map.of(name, value)))
                .isEqualTo(greeting(POSTGRES, version, Map.of(name, value)));
    }

    @Test
    void anExpiryHoldsAtOnceDespiteAWarmPool() {
        SharedPostgres.execute(ROUTER, "CREATE ROLE login_leaver LOGIN PASSWORD 'right'");
        Endpoint leaver = ROUTER.withLogin("login_leaver", "right");
        SharedPostgres.execute(leaver, "SELECT 1");
        SharedPostgres.execute(ROUTER, "ALTER ROLE login_leaver VALID UNTIL '2001-01-01'");

        assertThatThrownBy(() -> WireClient.connect(leaver)).hasMessageStartingWith("password authentication failed");
    }

    @Test
    void anUnknownRoleKeepsItsSalt() {
        assertThat(Salts.of(ROUTER, "login_nobody"))
                .isEqualTo(Salts.of(ROUTER, "login_nobody"))
                .isNotEqualTo(Salts.of(ROUTER, "login_other"));
    }

    @Test
    void physicalReplicationIsRefused() {
        assertThat(greeting(ROUTER, ProtocolVersion.V3_0, Map.of("replication", "true")))
                .containsKey("0A000");
    }

    @Test
    void aQueryInPlaceOfAPasswordEndsTheLogin() {
        try (WireClient client = new WireClient(ROUTER.host(), ROUTER.port())) {
            client.send(
                    new FrontendMessage.Startup(ProtocolVersion.V3_0, Map.of("user", "postgres")),
                    new FrontendMessage.Query("SELECT 1"));
            assertThatThrownBy(() -> client.reply("")).hasMessage("expected SASL response");
        }
    }

    /** Returns the reported settings and what was negotiated, or the error. */
    private static Map<String, Object> greeting(
            Endpoint server, ProtocolVersion version, Map<String, String> settings) {
        Map<String, Object> seen = new TreeMap<>();
        try (WireClient client = new WireClient(server.host(), server.port())) {
            for (BackendMessage message : client.logIn(server, version, settings)) {
                switch (message) {
                    // The servers take their time zones from different places.
                    case BackendMessage.ParameterStatus status ->
                        seen.put(status.name(), status.name().equals("TimeZone") ? "" : status.value());
                    case BackendMessage.NegotiateProtocolVersion negotiated -> seen.put("negotiated", negotiated);
                    case BackendMessage.BackendKeyData key ->
                        seen.put("key length", key.secretKey().length());
                    default -> {}
                }
            }
        } catch (PostgresException refused) {
            seen.put(refused.sqlState(), refused.diagnostic().severity() + " " + refused.getMessage());
        }
        return seen;
    }
}
