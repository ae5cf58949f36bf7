package dev.neki.conformance.analysis;

import com.fasterxml.jackson.core.type.TypeReference;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.neki.conformance.fixture.Sql;
import dev.neki.conformance.replay.Corpus;
import dev.neki.conformance.runner.WireClient;
import dev.neki.parser.Parser;
import dev.neki.parser.SqlSyntaxException;
import dev.neki.parser.ast.DatabaseStatement;
import dev.neki.parser.ast.DdlStatement;
import dev.neki.parser.ast.Literal;
import dev.neki.parser.ast.Modification;
import dev.neki.parser.ast.Parameter;
import dev.neki.parser.ast.Query;
import dev.neki.parser.ast.ReplicationStatement;
import dev.neki.parser.ast.RoleStatement;
import dev.neki.parser.ast.RuleStatement;
import dev.neki.parser.ast.Select;
import dev.neki.parser.ast.SettingStatement;
import dev.neki.parser.ast.Statement;
import dev.neki.parser.ast.Trees;
import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.PostgresException;
import dev.neki.server.embedded.Directories;
import dev.neki.server.embedded.EmbeddedPostgres;
import dev.neki.server.embedded.Endpoint;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Asks Postgres about a corpus. Each script's DDL runs as a superuser and outside any transaction, after that of the setup script. Its
 * queries and writes are only described: as they are, and again with parameters in place of their literals.
 */
final class CorpusAnswers {
    static final String SETUP = "test_setup";

    /**
     * What Postgres has said of a statement.
     *
     * @param description null for DDL, and for what it has rejected
     */
    record Answer(
            String sql,
            boolean parameterized,
            @Nullable Description description,
            @Nullable Rejection rejection) {
        boolean definesSomething() {
            return description == null && rejection == null;
        }
    }

    /** An error, with the function of Postgres's source that raised it. */
    record Rejection(
            String sqlState, String message, @Nullable String routine) {
        static Rejection of(Diagnostic error) {
            return new Rejection(error.sqlState(), error.message(), error.field(Diagnostic.Field.ROUTINE));
        }
    }

    private CorpusAnswers() {}

    /** Returns the answers by script. They are kept in a file, if one is given, and taken from it the next time. */
    static Map<String, List<Answer>> of(Corpus corpus, @Nullable Path cache) throws IOException {
        ObjectMapper json = new ObjectMapper();
        if (cache != null && Files.exists(cache)) {
            return json.readValue(cache.toFile(), new TypeReference<>() {});
        }
        Map<String, List<Answer>> answers = new LinkedHashMap<>();
        Path directory = Directories.temporary();
        try (EmbeddedPostgres server = EmbeddedPostgres.builder(directory.resolve("data"), "secret")
                .disposable()
                .start()) {
            answers.put(
                    SETUP,
                    ask(
                            server.endpoint().withDatabase("template1"),
                            corpus.files().getOrDefault(SETUP, List.of())));
            corpus.files().forEach((script, statements) -> {
                if (!script.equals(SETUP)) {
                    Sql.value(server.endpoint(), "CREATE DATABASE regression STRATEGY file_copy");
                    answers.put(script, ask(server.endpoint().withDatabase("regression"), statements));
                    Sql.value(server.endpoint(), "DROP DATABASE regression (FORCE)");
                }
            });
        } finally {
            Directories.delete(directory);
        }
        if (cache != null) {
            json.writeValue(cache.toFile(), answers);
        }
        return answers;
    }

    private static List<Answer> ask(Endpoint database, List<String> statements) {
        List<Answer> answers = new ArrayList<>();
        try (WireClient postgres = WireClient.connect(database)) {
            postgres.query("SET statement_timeout = '10s'").orThrow();
            for (String sql : statements) {
                Statement statement = parse(sql).orElse(null);
                if (statement != null && defines(statement)) {
                    Diagnostic error = postgres.query(sql).error();
                    answers.add(new Answer(sql, false, null, error == null ? null : Rejection.of(error)));
                } else if (statement instanceof Query || statement instanceof Modification) {
                    answers.add(describe(postgres, sql, false));
                    String variant = withParameters(statement);
                    if (!variant.equals(statement.toSql())) {
                        answers.add(describe(postgres, variant, true));
                    }
                }
            }
        }
        return answers;
    }

    private static Answer describe(WireClient postgres, String sql, boolean parameterized) {
        try {
            return new Answer(sql, parameterized, Description.byPostgres(postgres, sql), null);
        } catch (PostgresException error) {
            return new Answer(sql, parameterized, null, Rejection.of(error.diagnostic()));
        }
    }

    static Optional<Statement> parse(String sql) {
        try {
            return Optional.of(Parser.parse(sql)).filter(all -> all.size() == 1).map(List::getFirst);
        } catch (SqlSyntaxException invalid) {
            return Optional.empty();
        }
    }

    /** What reaches beyond the database, or runs code of its own at each DDL, is left out. */
    static boolean defines(Statement statement) {
        return switch (statement) {
            case Select select -> select.into() != null;
            case SettingStatement.SetParameter set -> set.name().equals("search_path") && !set.local();
            case SettingStatement.Reset reset -> reset.name().equals("search_path");
            case DatabaseStatement database -> database instanceof DatabaseStatement.CreateSchema;
            case RoleStatement role -> role instanceof RoleStatement.CreateRole;
            case RuleStatement.CreateEventTrigger trigger -> false;
            case ReplicationStatement replication -> false;
            default -> statement instanceof DdlStatement;
        };
    }

    /** Only strings are replaced where there are any, since Postgres cannot type {@code $1 + $2}. */
    private static String withParameters(Statement statement) {
        Literal.Kind replaced = Trees.findAll(statement, Literal.class).stream()
                        .anyMatch(literal -> literal.kind() == Literal.Kind.STRING)
                ? Literal.Kind.STRING
                : Literal.Kind.INTEGER;
        int[] count = {0};
        try {
            return Trees.rewrite(
                            statement,
                            node -> node instanceof Literal literal && literal.kind() == replaced
                                    ? new Parameter(++count[0], literal.position())
                                    : node)
                    .toSql();
        } catch (IllegalArgumentException onlyLiteralFits) {
            return statement.toSql();
        }
    }
}
