package dev.neki.conformance.cli;

import static java.nio.charset.StandardCharsets.UTF_16;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import dev.neki.conformance.fixture.MeteredCluster;
import dev.neki.conformance.fixture.SharedPostgres;
import dev.neki.server.cli.Main;
import dev.neki.server.embedded.Endpoint;
import dev.neki.topology.ShardId;
import dev.neki.topology.TableName;
import dev.neki.topology.Topology;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.SQLWarning;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** {@code neki check} on a plain Postgres and on a router, and whether what it says comes true. */
class CheckCommandTest {
    private static final String WORKLOAD = """
            SELECT * FROM visits WHERE practice_id = 3 AND day > date '2020-01-01' - interval '1 day';
            SELECT name FROM visits JOIN treatments t ON t.id = treatment_id WHERE practice_id = 3;
            UPDATE patients SET updated_at = NULL WHERE practice_id = 3;
            SELECT * FROM patients WHERE email = 'p1';
            SELECT extract(year FROM day) AS "</pre><i>", count(*) FROM visits GROUP BY 1;
            SELECT pg_current_wal_lsn();
            """;

    @TempDir
    static Path directory;

    private static String clinic;
    private static Endpoint postgres;

    /** A database that is made on one shard is unknown to the router, and so a plain one with {@code pg_stat_statements}. */
    @BeforeAll
    static void createClinic() throws IOException {
        clinic = Files.readString(Path.of("src/test/resources/check/clinic.sql"));
        Endpoint server =
                MeteredCluster.CLUSTER.shards().get(new ShardId("shard2")).endpoint();
        SharedPostgres.execute(
                server,
                "CREATE DATABASE plain_clinic TEMPLATE template0",
                "CREATE ROLE visitor LOGIN PASSWORD 'secret'");
        postgres = server.withDatabase("plain_clinic");
        SharedPostgres.execute(postgres, "CREATE EXTENSION pg_stat_statements", clinic);
        SharedPostgres.execute(postgres, WORKLOAD.split(";\n"));
        // Any attempt to change something now fails.
        SharedPostgres.execute(postgres, "ALTER DATABASE plain_clinic SET default_transaction_read_only = on");
    }

    @Test
    void itsProposalWorksAsItSays() throws IOException, SQLException {
        Path file = directory.resolve("proposal.json");

        String summary = check(postgres.url(), "--shards", "2", "--propose", file.toString());

        assertThat(summary)
                .containsSubsequence(
                        "Sharded by public.practices.id",
                        "public.visits (practice_id): 2,000 rows",
                        "public.patients (practice_id)",
                        "public.practices (id)")
                .containsSubsequence(
                        "Copied to every shard",
                        "public.treatments",
                        "Unsharded, on shard1",
                        "public.shifts",
                        "public.settings")
                .contains(
                        "key \"patients_email_key\" on public.patients (email) needs a global index",
                        "foreign key \"visits_patient_id_fkey\"",
                        "trigger \"announce\" on public.visits runs in the router",
                        "function public.all_visits() runs in the router",
                        "function public.wal_position() is refused",
                        "a statement in procedure public.survey(date) is refused: ctid",
                        "SELECT pg_current_wal_lsn()",
                        "public.shifts stays unsharded, or else key \"shifts_whole\"")
                .doesNotContain("visits_of", "touch", "visits_pkey", "not understood");

        Endpoint router = MeteredCluster.freshDatabase("clinic");
        String document = Topology.fromJson(Files.readAllBytes(file))
                .withDatabaseRenamed("plain_clinic", "clinic")
                .withOtherDatabasesOf(Topology.fromJson(value(router, "SELECT __neki.get_data_topology()")), "clinic")
                .toJson();
        SharedPostgres.execute(
                router, "SELECT __neki.set_data_topology($$" + document + "$$, overwrite => true)", clinic);
        assertThat(value(router, "SELECT count(*) FROM __neki.verify()")).isEqualTo("0");
        SharedPostgres.execute(
                router,
                "UPDATE patients SET email = upper(email)",
                "DELETE FROM visits WHERE id = 1",
                "SELECT all_visits()");
        for (String refused : List.of("SELECT wal_position()", "CALL survey('2020-01-01')")) {
            assertThatThrownBy(() -> value(router, refused))
                    .isInstanceOfSatisfying(
                            SQLException.class,
                            error -> assertThat(error.getSQLState()).isEqualTo("0A000"));
        }
        Matcher skew = Pattern.compile("public.visits .* skew (\\S+)").matcher(summary);
        assertThat(skew.find()).isTrue();
        assertThat(Double.parseDouble(skew.group(1)))
                .isCloseTo(
                        Double.parseDouble(value(router, "SELECT skew FROM __neki.skew WHERE table_name = 'visits'")),
                        within(0.06));

        SharedPostgres.execute(
                router,
                "SELECT * FROM visits WHERE practice_id = 3",
                "SELECT day, treatment_id, count(*) FROM visits GROUP BY 1, 2");
        assertThat(check(router.url()))
                .startsWith("The topology for database clinic on 2 shards")
                .contains(
                        "public.visits (practice_id): 2,000 rows, skew " + skew.group(1),
                        "one shard: ",
                        "function public.all_visits() runs")
                .doesNotContain("touch", "GROUP BY clause", "syntax error");
    }

    @Test
    void itJudgesAGivenTopologyByAFileOfStatements() throws IOException {
        Topology wrong = Topology.ofShards(4)
                .withSharded(table("visits"), List.of("practice_id"))
                .withSharded(table("patients"), List.of("practice_id"))
                .withReference(table("treatments"))
                .withSharded(table("shifts"), List.of("id"))
                .withSharded(table("settings"), List.of("nothing"))
                .withSharded(table("gone"), List.of("id"));
        Path topology = Files.writeString(directory.resolve("wrong.json"), wrong.toJson());
        Path statements = Files.writeString(
                directory.resolve("statements.sql"),
                (WORKLOAD + "SELECT * FROM visits WHERE practice_id IN ($1, $2);\nSELEC 1;").replace("\n", "\r\n"),
                UTF_16);
        Path page = directory.resolve("report.html");

        assertThat(check(
                        postgres.url(),
                        "--topology",
                        topology.toString(),
                        "--statements",
                        statements.toString(),
                        "--html",
                        page.toString()))
                .contains(
                        "one shard: 3 statements",
                        "some shards: 2 statements",
                        "all shards: 1 statement,",
                        "refused: 1 statement,",
                        "not understood: 1 statement,",
                        "times the mean of the rows of public.visits",
                        "key \"shifts_whole\" cannot hold across shards",
                        "shard key column \"nothing\" of table \"settings\" does not exist",
                        "tables that do not exist: public.gone");
        assertThat(Files.readString(page))
                .contains(
                        "&lt;script&gt;alert(&quot;1&quot;)&lt;/script&gt;",
                        "&lt;/pre&gt;&lt;i&gt;",
                        "by global index patients_email_key")
                .doesNotContain("<script", "<i>", "<b>", SharedPostgres.PASSWORD);
    }

    @Test
    void aRoleWithoutRightsIsToldWhatItCannotSee() {
        assertThat(check(postgres.withLogin("visitor", "secret").url()))
                .contains("Sharded by", "2,000 rows", "GRANT pg_read_all_stats", "The skew of public.visits")
                .doesNotContain("insufficient privilege");
    }

    @Test
    void shardTableGivesTheSameWarnings() throws SQLException {
        Endpoint router = MeteredCluster.freshDatabase("warned");
        SharedPostgres.execute(router, clinic);
        List<String> notices = new ArrayList<>();
        try (Connection connection = router.connect();
                Statement statement = connection.createStatement()) {
            statement.execute("SELECT __neki.shard_table('visits', 'treatment_id')");
            for (SQLWarning notice = statement.getWarnings(); notice != null; notice = notice.getNextWarning()) {
                notices.add(notice.getMessage());
            }
            statement.execute("SET client_min_messages = warning");
            statement.execute("SELECT __neki.shard_table('patients', 'practice_id')");
            assertThat((Object) statement.getWarnings()).isNull();
        }
        assertThat(String.join("\n", notices))
                .contains(
                        "key \"visits_pkey\" on public.visits (practice_id, id) needs a global index",
                        "foreign key \"visits_patient_id_fkey\"",
                        "trigger \"announce\"",
                        "function public.visits_of(integer) runs in the router")
                .doesNotContain("wal_position", "patients_email_key");
    }

    private static TableName table(String name) {
        return new TableName("plain_clinic", "public", name);
    }

    private static String check(String... arguments) {
        StringWriter output = new StringWriter();
        int status = Main.commandLine()
                .setOut(new PrintWriter(output))
                .setErr(new PrintWriter(output))
                .execute(Stream.concat(Stream.of("check"), Stream.of(arguments)).toArray(String[]::new));
        assertThat(status).as(output.toString()).isZero();
        return output.toString();
    }

    private static String value(Endpoint server, String sql) throws SQLException {
        try (Connection connection = server.connect();
                Statement statement = connection.createStatement();
                ResultSet row = statement.executeQuery(sql)) {
            row.next();
            return row.getString(1);
        }
    }
}
