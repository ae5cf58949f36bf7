package dev.neki.conformance.analysis;

import dev.neki.conformance.runner.Reply;
import dev.neki.conformance.runner.WireClient;
import dev.neki.parser.ast.Quoting;
import dev.neki.planner.analysis.Analysis;
import dev.neki.planner.analysis.ResultColumn;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.QualifiedName;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** What Postgres and the analysis can both say about a statement. The relations are the users' own. */
record Description(
        List<@Nullable String> parameters,
        List<@Nullable String> results,
        Set<String> reads,
        Set<String> writes,
        Set<String> views) {
    /** PREPARE parses and rewrites, and takes the locks for that. The protocol describes a domain's column by its base type. */
    private static final String QUERY = """
            WITH RECURSIVE results (place, type) AS (
                SELECT place, type::oid FROM pg_prepared_statements, unnest(result_types) WITH ORDINALITY AS each (type, place)
                UNION ALL SELECT place, typbasetype FROM results JOIN pg_type ON oid = type AND typtype = 'd')
            SELECT 'parameter', place, format_type(type, NULL)
            FROM pg_prepared_statements, unnest(parameter_types) WITH ORDINALITY AS each (type, place)
            UNION ALL
            SELECT 'result', place, format_type(type, NULL) FROM results WHERE (SELECT typtype <> 'd' FROM pg_type WHERE oid = type)
            UNION ALL
            SELECT CASE WHEN relkind = 'v' THEN 'view' WHEN mode = 'RowExclusiveLock' THEN 'write' ELSE 'read' END, 0,
                regexp_replace(relnamespace::regnamespace::text, '^pg_temp_.*', 'pg_temp') || '.' || quote_ident(relname)
            FROM pg_locks, LATERAL (SELECT * FROM pg_class WHERE oid = relation OFFSET 0) AS locked
            WHERE pid = pg_backend_pid() AND relation >= 16384 AND relkind NOT IN ('i', 'I', 'c')
            ORDER BY 1, 2""";

    /** How an analysis compares with Postgres's description. */
    enum Verdict {
        SAME,
        UNKNOWN,
        WRONG
    }

    /** Asks Postgres, without running the statement, and throws its error. */
    static Description byPostgres(WireClient postgres, String sql) {
        Reply reply = postgres.query("BEGIN; PREPARE described AS " + sql + "\n; " + QUERY);
        postgres.query("ROLLBACK; DEALLOCATE ALL").orThrow();
        reply.orThrow();
        Function<String, List<String>> values = kind -> reply.rows().stream()
                .filter(row -> kind.equals(row.text(0)))
                .map(row -> row.text(2))
                .toList();
        return new Description(
                values.apply("parameter"),
                values.apply("result"),
                new TreeSet<>(values.apply("read")),
                new TreeSet<>(values.apply("write")),
                new TreeSet<>(values.apply("view")));
    }

    static Description of(Analysis analysis, Catalog catalog) {
        Set<String> writes = names(analysis.writes(), catalog);
        writes.removeAll(names(analysis.views(), catalog));
        return new Description(
                analysis.parameters(),
                analysis.columns().stream().map(ResultColumn::type).toList(),
                names(analysis.reads(), catalog),
                writes,
                names(analysis.views(), catalog));
    }

    Verdict typesAgainst(Description postgres) {
        return Collections.max(List.of(compare(parameters, postgres.parameters), compare(results, postgres.results)));
    }

    Verdict tablesAgainst(Description postgres) {
        return reads.equals(postgres.reads) && writes.equals(postgres.writes) && views.equals(postgres.views)
                ? Verdict.SAME
                : Verdict.WRONG;
    }

    private static Verdict compare(List<@Nullable String> own, List<@Nullable String> expected) {
        if (own.equals(expected)) {
            return Verdict.SAME;
        }
        return own.size() == expected.size()
                        && IntStream.range(0, own.size())
                                .allMatch(index ->
                                        own.get(index) == null || own.get(index).equals(expected.get(index)))
                ? Verdict.UNKNOWN
                : Verdict.WRONG;
    }

    private static Set<String> names(List<QualifiedName> relations, Catalog catalog) {
        return relations.stream()
                .filter(name -> !catalog.relation(name.schema(), name.name())
                        .orElseThrow()
                        .isSystem())
                .map(name -> Quoting.shown(name.schema()) + "." + Quoting.shown(name.name()))
                .collect(Collectors.toCollection(TreeSet::new));
    }
}
