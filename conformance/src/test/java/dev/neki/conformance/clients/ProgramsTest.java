package dev.neki.conformance.clients;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.neki.conformance.fixture.Program;
import dev.neki.conformance.fixture.SharedCluster;
import dev.neki.conformance.fixture.SharedPostgres;
import dev.neki.server.embedded.Endpoint;
import java.io.ByteArrayInputStream;
import java.io.InputStream;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Applications in other languages print the same through a router as they do on one Postgres. */
@Tag("clients")
class ProgramsTest {
    /** Debian's packages are installed for this one. */
    private static final String PYTHON = "/usr/bin/python3";

    @ParameterizedTest
    @CsvSource({
        "psql_app.sql, BY_ID",
        "psycopg_app.py, BY_ID_TCP",
        "asyncpg_app.py, BY_ID",
        "sqlalchemy_app.py, BY_ID",
        "django_app.py, BY_ID",
        "node_postgres_app.js, BY_ID",
        "postgres_js_app.js, BY_ID_TCP",
        "drizzle_app.js, BY_ID",
        "prisma_app.js, BY_ID"
    })
    void runsUnchanged(String program, SharedCluster cluster) {
        Program expected = run(program, SharedPostgres.freshDatabase());
        assertThat(expected.status()).as(expected.output()).isZero();
        Library library = Library.on(cluster);
        assertThat(lines(run(program, library.endpoint()))).hasSameContentAs(lines(expected));
        library.assertSpread();
    }

    /** These install schemas of their own, and keep much of their logic in functions. */
    @ParameterizedTest
    @ValueSource(strings = {"pg_boss_app.js", "graphile_worker_app.js"})
    void jobQueuesRunWithTheirJobsUnshardedAndSharded(String program) {
        String file = Library.PROGRAMS.resolve(program).toString();
        Program expected =
                Program.run("node", file, SharedPostgres.freshDatabase().url());
        assertThat(expected.status()).as(expected.output()).isZero();
        for (String placement : List.of("unsharded", "sharded")) {
            assertThat(lines(Program.run(
                            "node", file, SharedCluster.BY_ID.freshDatabase().url(), placement)))
                    .as(placement)
                    .hasSameContentAs(lines(expected));
        }
    }

    /** Streams that differ are reported line by line. */
    private static InputStream lines(Program program) {
        return new ByteArrayInputStream(program.output().getBytes(UTF_8));
    }

    private static Program run(String program, Endpoint endpoint) {
        String file = Library.PROGRAMS.resolve(program).toString();
        if (program.endsWith(".sql")) {
            return Program.run("psql", "-X", "--file", file, endpoint.url());
        }
        return Program.run(program.endsWith(".py") ? PYTHON : "node", file, endpoint.url());
    }
}
