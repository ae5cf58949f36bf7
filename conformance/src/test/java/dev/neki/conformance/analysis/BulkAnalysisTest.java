package dev.neki.conformance.analysis;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.neki.conformance.fixture.SharedPostgres;
import dev.neki.conformance.runner.WireClient;
import dev.neki.planner.analysis.Analysis;
import dev.neki.planner.analysis.Analyzer;
import dev.neki.planner.catalog.Catalog;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** COPY, TRUNCATE and CREATE TABLE AS cannot be prepared, so these run, and their analyses are compared with the locks that they take. */
class BulkAnalysisTest {
    private static final String SCHEMA = """
            CREATE SCHEMA "Old";
            CREATE TABLE hives (id int PRIMARY KEY, site text, frames int, cells int GENERATED ALWAYS AS (frames * 7000) STORED);
            CREATE TABLE queens (id int PRIMARY KEY, hive int REFERENCES hives);
            CREATE TABLE broods (queen int REFERENCES queens);
            CREATE TABLE jars (grams int);
            CREATE VIEW strong AS SELECT id, site FROM hives WHERE frames > 8""";

    private static final String LOCKS = """
            SELECT DISTINCT CASE mode WHEN 'AccessShareLock' THEN 'read ' ELSE 'write ' END
                || regexp_replace(relnamespace::regnamespace::text, '^pg_temp_.*', 'pg_temp') || '.' || relname
            FROM pg_locks JOIN pg_class ON oid = relation
            WHERE pid = pg_backend_pid() AND relation >= 16384 AND relkind IN ('r', 'm')""";

    private final Analyzer analyzer = Analyzer.of(Catalog.fromDdl(SCHEMA));

    @Test
    void findsTheTablesThatPostgresLocks() {
        try (WireClient postgres = WireClient.connect(SharedPostgres.freshDatabase(SCHEMA))) {
            for (String sql : List.of(
                    "COPY jars TO '/dev/null'",
                    "COPY jars FROM '/dev/null'",
                    "COPY (SELECT site FROM strong) TO '/dev/null'",
                    "COPY (DELETE FROM jars RETURNING grams) TO '/dev/null'",
                    "TRUNCATE jars, broods",
                    "TRUNCATE hives CASCADE",
                    "CREATE TABLE \"Old\".sites AS SELECT frames FROM hives",
                    "CREATE TEMP TABLE weights AS WITH sold AS (DELETE FROM jars RETURNING *) TABLE sold",
                    "SELECT id INTO ids FROM strong UNION SELECT grams FROM jars")) {
                List<String> locks = postgres.query("BEGIN; " + sql + "; " + LOCKS).orThrow().rows().stream()
                        .map(row -> row.text(0))
                        .toList();
                postgres.query("ROLLBACK").orThrow();
                Analysis analysis = analyzer.analyze(sql);
                List<String> writes = analysis.writes().stream()
                        .map(table -> "write " + table)
                        .toList();
                // Postgres also reads a table that it has made or emptied, to fill in the catalog.
                assertThat(Stream.concat(analysis.reads().stream().map(table -> "read " + table), writes.stream()))
                        .as(sql)
                        .containsExactlyInAnyOrderElementsOf(locks.stream()
                                .filter(lock ->
                                        !lock.startsWith("read ") || !locks.contains(lock.replace("read ", "write ")))
                                .toList());
            }
        }
    }

    @Test
    void findsTheColumns() {
        assertThat(analyzer.analyze("COPY hives FROM STDIN WHERE frames > 0").toText())
                .isEqualTo(
                        "Writes: public.hives\nColumns written: public.hives.frames, public.hives.id, public.hives.site");
        assertThat(analyzer.analyze("COPY hives (site) TO STDOUT").columnsRead())
                .hasToString("[public.hives.site]");

        Analysis stored = analyzer.withSearchPath(List.of("nowhere", "Old", "public"))
                .analyze("CREATE TABLE kept (hive) AS TABLE strong");

        assertThat(stored.columnsWritten()).hasToString("[\"Old\".kept.hive, \"Old\".kept.site]");
        assertThat(stored.columns().getFirst().sources()).hasToString("[public.hives.id]");
    }

    @Test
    void refusesOtherStatements() {
        assertThatThrownBy(() -> analyzer.analyze("VACUUM hives")).hasMessageContaining("can be analyzed");
    }
}
