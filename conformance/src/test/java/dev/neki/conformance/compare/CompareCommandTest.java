package dev.neki.conformance.compare;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.neki.conformance.fixture.Program;
import dev.neki.conformance.fixture.SharedCluster;
import dev.neki.conformance.fixture.SharedPostgres;
import dev.neki.server.cli.Main;
import dev.neki.server.embedded.EmbeddedPostgres;
import dev.neki.server.embedded.Endpoint;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import javax.xml.parsers.DocumentBuilderFactory;
import javax.xml.xpath.XPathFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.w3c.dom.Document;

class CompareCommandTest {
    private static final Endpoint REFERENCE = SharedPostgres.freshDatabase("CREATE VIEW price AS SELECT 1.0 AS amount");
    private static final Endpoint OTHER = SharedPostgres.freshDatabase("CREATE VIEW price AS SELECT 1.00 AS amount");

    @TempDir
    Path directory;

    @Test
    void reportsDifferencesAsTextAndAsXml() throws Exception {
        Path report = directory.resolve("report.xml");
        Path script = script("""
                -- # prices
                SELECT '<&\1>';

                SELECT amount
                FROM price;

                SELECT * FROM misspelt;
                """);

        Program run = compare(OTHER.url(), REFERENCE.url(), script, "--junit", report);

        assertThat(run.status()).isEqualTo(1);
        assertThat(run.output())
                .contains("WRONG " + script + ":4", "('1.00') against ('1.0')")
                .containsPattern("2 +0 +0 +1 +mine.sql: prices")
                .contains("1 had an error on both servers", "misspelt");
        Document xml = DocumentBuilderFactory.newInstance().newDocumentBuilder().parse(report.toFile());
        String digest = "concat(count(//testcase), ' ', //testsuite/@failures, ' ', //failure/@type, ' ',"
                + " //testcase[failure]/@line)";
        assertThat(XPathFactory.newInstance().newXPath().evaluate(digest, xml)).isEqualTo("3 1 wrong 4");
    }

    @Test
    void takesOrdinarySqlFiles() throws IOException {
        Path script = script("""
                CREATE FUNCTION pg_temp.twice(n int) RETURNS int LANGUAGE plpgsql AS $$
                BEGIN
                    n := n * 2;

                    RETURN n;
                END;
                $$;
                CREATE FUNCTION pg_temp.one() RETURNS int BEGIN ATOMIC
                    SELECT 1;
                END;   -- a remark
                SELECT pg_temp.twice(pg_temp.one()), 'a;
                b';
                """);

        Program run = compare(OTHER.url(), REFERENCE.url(), script);

        assertThat(run.output()).containsPattern("1 +0 +0 +0 +in all").doesNotContain("error");
        assertThat(run.status()).isZero();
    }

    @Test
    void goesOnAfterADifferenceAndOrdersOnlyByARealOrderBy() throws IOException {
        Path script = script("""
                \uFEFF-- # mine
                SELECT amount FROM price;
                CREATE TABLE later AS SELECT 'a' AS name UNION ALL SELECT 'b';

                SELECT name, 'order by' FROM (SELECT * FROM later, price ORDER BY name = 'a' AND scale(amount) = 1, name) -- order by
                ;

                SELECT name || '(' FROM later, price ORDER BY name = 'a' AND scale(amount) = 1, name || ')';
                """);

        assertThat(compare(OTHER.url(), REFERENCE.url(), script).output())
                .contains("WRONG " + script + ":2", "WRONG " + script + ":8")
                .containsPattern("1 +0 +0 +2 +mine.sql: mine");
    }

    @Test
    void runsTheShopOverTlsButDropsNothingUnasked() {
        String router = SharedCluster.BY_ID.freshDatabase().url() + "?sslmode=require";
        String postgres = SharedPostgres.freshDatabase("CREATE TABLE mine ()").url();

        Program unasked = compare(router, postgres, "--shop");
        Program asked = compare(router, postgres, "--shop", "--replace", "--only", "^routing.* id = 32;$");

        assertOneLine(unasked, "not empty");
        assertThat(asked.output()).contains("reads.sql: routing");
        assertThat(asked.status()).as(asked.output()).isZero();
    }

    @Test
    void logsInWithOlderKindsOfPassword() throws IOException {
        try (EmbeddedPostgres server = EmbeddedPostgres.builder(directory.resolve("data"), SharedPostgres.PASSWORD)
                .disposable()
                .start()) {
            Endpoint admin = server.endpoint();
            SharedPostgres.execute(
                    admin,
                    "SET password_encryption = md5",
                    "CREATE ROLE hashed LOGIN PASSWORD 'one'",
                    "CREATE ROLE clear LOGIN PASSWORD 'two'");
            Files.writeString(
                    server.data().resolve("pg_hba.conf"),
                    "host all clear 127.0.0.1/32 password\nhost all all 127.0.0.1/32 md5\n");
            server.restart();

            Program run = compare(
                    admin.withLogin("hashed", "one").url(),
                    admin.withLogin("clear", "two").url(),
                    script("SELECT 1;"));

            assertThat(run.status()).as(run.output()).isZero();
        }
    }

    @Test
    void saysInOneLineWhatIsWrong() throws IOException {
        Path script = script("SELECT 1;");
        String url = REFERENCE.url();

        assertOneLine(compare(url, url), "give a SCRIPT");
        assertOneLine(compare(url, url, directory.resolve("absent.sql")), "cannot read");
        assertOneLine(
                compare(url, url, Files.writeString(directory.resolve("latin.sql"), "SELECT '\u00e9';", ISO_8859_1)),
                "not in UTF-8");
        assertOneLine(compare(url, url, script, "--only", "nothing"), "no case");
        assertOneLine(compare(url, url, script, "--junit", directory), "cannot write");
        assertOneLine(compare(url + "?colour=red", url, script), "options are sslmode");
        assertOneLine(compare("postgresql://me@my_db:99999/app", url, script), "a port is at most");
        assertOneLine(compare(url + "?sslmode=require", url, script), "does not offer TLS");
        assertOneLine(compare(url, OTHER.withLogin("postgres", "mistaken").url(), script), OTHER + ": password");
        assertOneLine(compare(url, url, script("SELECT 'open;")), "line 1: the last statement");
    }

    private static void assertOneLine(Program run, String cause) {
        assertThat(run.status()).isNotZero();
        assertThat(run.output()).hasLineCount(1).contains(cause).doesNotContain(SharedPostgres.PASSWORD, "mistaken");
    }

    private Path script(String sql) throws IOException {
        return Files.writeString(directory.resolve("mine.sql"), sql);
    }

    private static Program compare(Object... arguments) {
        StringWriter output = new StringWriter();
        int status = Main.commandLine()
                .setOut(new PrintWriter(output))
                .setErr(new PrintWriter(output))
                .execute(Stream.concat(Stream.of("compare"), Stream.of(arguments))
                        .map(String::valueOf)
                        .toArray(String[]::new));
        return new Program(status, output.toString());
    }
}
