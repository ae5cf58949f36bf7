package dev.neki.conformance.analysis;

import static java.nio.charset.StandardCharsets.UTF_16;
import static org.assertj.core.api.Assertions.assertThat;

import dev.neki.conformance.fixture.SharedPostgres;
import dev.neki.conformance.runner.Reply;
import dev.neki.conformance.runner.WireClient;
import dev.neki.parser.Parser;
import dev.neki.parser.SourceStatement;
import dev.neki.planner.analysis.Analysis;
import dev.neki.planner.analysis.Analyzer;
import dev.neki.planner.analysis.ColumnName;
import dev.neki.planner.analysis.ResultColumn;
import dev.neki.planner.catalog.Attribute;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.CatalogObjects;
import dev.neki.planner.catalog.Index;
import dev.neki.planner.catalog.Policy;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.catalog.Rule;
import dev.neki.planner.catalog.Trigger;
import dev.neki.planner.catalog.TypeNames;
import dev.neki.server.cli.Main;
import dev.neki.server.embedded.Endpoint;
import dev.neki.server.jdbc.Catalogs;
import dev.neki.topology.TableName;
import dev.neki.topology.Topology;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Runs migrations on Postgres and into a catalog, and compares the two, and what each says about some statements. */
class AnalysisTest {
    private static final Path RESOURCES = Path.of("src/test/resources/analysis");
    private static final Path MIGRATIONS = RESOURCES.resolve("migrations");
    private static final List<String> PATH = List.of("store", "public");

    private static WireClient postgres;
    private static Catalog fromFiles;
    private static Catalog fromDatabase;

    @BeforeAll
    static void migrate() throws IOException, SQLException {
        Endpoint database = SharedPostgres.freshDatabase();
        for (String file : List.of("V1__create.sql", "V2__rename.sql", "V10__alter.sql")) {
            SharedPostgres.execute(
                    database,
                    Parser.split(Files.readString(MIGRATIONS.resolve(file)), true).stream()
                            .map(SourceStatement::text)
                            .toArray(String[]::new));
        }
        fromFiles = Catalogs.fromPath(MIGRATIONS);
        try (Connection connection = database.connect()) {
            fromDatabase = Catalogs.fromConnection(connection);
        }
        postgres = WireClient.connect(database);
        postgres.query("SET search_path = store, public").orThrow();
    }

    @AfterAll
    static void disconnect() {
        postgres.close();
    }

    static Stream<String> cases() throws IOException {
        return Files.readAllLines(RESOURCES.resolve("statements.txt")).stream().filter(line -> !line.startsWith("#"));
    }

    @Test
    void aNotNullConstraintThatIsNotValidPromisesNothing() throws SQLException {
        Endpoint database = SharedPostgres.freshDatabase(
                "CREATE TABLE t (checked int NOT NULL, unchecked int); ALTER TABLE t ADD NOT NULL unchecked NOT VALID");
        try (Connection connection = database.connect()) {
            assertThat(Catalogs.fromConnection(connection)
                            .relation("public", "t")
                            .orElseThrow()
                            .columns())
                    .map(column -> column.notNull())
                    .containsExactly(true, false);
        }
    }

    @Test
    void migrationsGiveTheCatalogThatPostgresHas() {
        assertThat(outline(fromFiles)).containsExactlyInAnyOrderElementsOf(outline(fromDatabase));
    }

    @Test
    void codeGivesTheCatalogThatPostgresHas() throws IOException, SQLException {
        Path script = RESOURCES.resolve("code.sql");
        Endpoint database = SharedPostgres.freshDatabase(Parser.split(Files.readString(script), true).stream()
                .map(SourceStatement::text)
                .toArray(String[]::new));

        try (Connection connection = database.connect()) {
            assertThat(outline(Catalogs.fromPath(script)))
                    .containsExactlyInAnyOrderElementsOf(outline(Catalogs.fromConnection(connection)))
                    .noneMatch(line -> line.contains("wrong"));
        }
    }

    @Test
    void storedSqlStillMeansSomethingAfterRenames() {
        postgres.query("BEGIN; SET LOCAL search_path = pg_catalog").orThrow();
        try {
            for (Relation relation : fromFiles.userObjects().relations()) {
                Stream.ofNullable(relation.viewSql())
                        .forEach(sql -> postgres.query(sql).orThrow());
                Stream.of(
                                relation.columns().stream().map(Attribute::defaultSql),
                                relation.checks().stream().map(Relation.Check::conditionSql),
                                relation.indexes().stream().map(Index::predicateSql),
                                relation.policies().stream().map(Policy::usingSql))
                        .flatMap(Function.identity())
                        .filter(Objects::nonNull)
                        .forEach(sql -> postgres.query("SELECT " + sql + " FROM " + relation + " LIMIT 0")
                                .orThrow());
            }
        } finally {
            postgres.query("ROLLBACK");
        }
    }

    @ParameterizedTest
    @MethodSource("cases")
    void analyzesAsPostgresDescribes(String line) {
        List<String> parts = List.of(line.split(" => "));
        String sql = parts.getFirst();
        Description expected = Description.byPostgres(postgres, sql);

        for (Catalog catalog : List.of(fromFiles, fromDatabase)) {
            Analysis analysis = Analyzer.of(catalog).withSearchPath(PATH).analyze(sql);
            assertThat(Description.of(analysis, catalog)).isEqualTo(expected);
            assertThat(analysis.columns()).extracting(AnalysisTest::summary).isEqualTo(parts.subList(1, parts.size()));
            Reply reply = postgres.query("BEGIN; " + sql.replaceAll("\\$\\d", "NULL"));
            postgres.query("ROLLBACK");
            for (int index = 0; index < analysis.columns().size(); index++) {
                int field = index;
                assertThat(analysis.columns().get(field).nullable()
                                || reply.orThrow().rows().stream().allMatch(row -> row.text(field) != null))
                        .isTrue();
            }
        }
    }

    @Test
    void findsTheColumnsThatAreReadAndWritten() {
        Analyzer analyzer = Analyzer.of(fromFiles).withSearchPath(PATH);
        Analysis write = analyzer.analyze("UPDATE everyone SET title = n.content FROM notes n WHERE age = n.id");
        Analysis query = analyzer.analyze("SELECT title FROM spending");

        assertThat(write.columnsWritten()).map(AnalysisTest::shortName).containsExactly("customers.name");
        assertThat(write.columnsRead())
                .map(AnalysisTest::shortName)
                .containsExactly("customers.age", "customers.id", "events.id", "notes.content", "notes.id");
        assertThat(query.columnsRead())
                .map(AnalysisTest::shortName)
                .containsExactly("customers.id", "customers.name", "events.id", "orders.customer_id");
        assertThat(analyzer.footprint("DELETE FROM notes").writes())
                .extracting(Relation::name)
                .contains("audit");
    }

    @Test
    void countsTheTablesThatAPolicyReads() {
        postgres.query(
                        "CREATE ROLE analysis_reader; GRANT USAGE ON SCHEMA store TO analysis_reader; SET ROLE analysis_reader")
                .orThrow();
        Description expected = Description.byPostgres(postgres, "SELECT id FROM orders");
        postgres.query("RESET ROLE; DROP OWNED BY analysis_reader; DROP ROLE analysis_reader")
                .orThrow();

        Analysis analysis = Analyzer.of(fromFiles)
                .withSearchPath(PATH)
                .withRole("analysis_reader")
                .analyze("SELECT id FROM orders");

        assertThat(expected.reads()).hasSize(2);
        assertThat(Description.of(analysis, fromFiles)).isEqualTo(expected);
    }

    @Test
    void theCommandsReadSchemaFiles(@TempDir Path directory) throws IOException {
        String schema = Files.writeString(
                        directory.resolve("schema.sql"), "CREATE TABLE t (id int PRIMARY KEY,\r\n name text)", UTF_16)
                .toString();
        String empty = Files.writeString(directory.resolve("empty.sql"), "-- nothing yet\n")
                .toString();
        Topology sharded = Topology.ofShards(2).withSharded(new TableName("shop", "public", "t"), List.of("id"));
        String topology = Files.writeString(directory.resolve("topology.json"), sharded.toJson())
                .toString();

        assertThat(neki("describe", "--schema", schema, "--json", "SELECT name AS n FROM t WHERE id = $1"))
                .isEqualToIgnoringWhitespace("""
                        {"reads": ["public.t"], "writes": [], "parameters": ["integer"],
                         "columns": [{"name": "n", "type": "text", "nullable": true, "sources": ["public.t.name"]}]}""");
        assertThat(neki("describe", "--schema", schema, "--placeholders", "named", "TABLE t LIMIT :rows"))
                .contains("$1 bigint");
        assertThat(neki("describe", "--schema", schema, "TABLE t t").lines()).endsWith("TABLE t t", "        ^");
        assertThat(neki("describe", "--schema", schema, "DELETE FROM t RETURNING id"))
                .contains("Writes: public.t", "id integer NOT NULL");
        assertThat(neki("explain", "--schema", schema, "--topology", topology, "--database", "shop", "TABLE t"))
                .contains("shard1, shard2");
        assertThat(neki("explain", "--schema", schema, "--topology", topology, "TABLE t"))
                .contains("but of shop", "--database");
        assertThat(neki("explain", "--schema", empty, "--topology", topology, "TABLE t"))
                .contains("empty.sql defines no table");
        String view = Files.writeString(directory.resolve("view.sql"), "CREATE VIEW v AS TABLE t")
                .toString();
        assertThat(neki(
                        "explain",
                        "--schema",
                        schema,
                        "--schema",
                        view,
                        "--topology",
                        topology,
                        "--database",
                        "shop",
                        "DROP TABLE t"))
                .contains("view v depends on it");
    }

    private static String neki(String... arguments) {
        StringWriter output = new StringWriter();
        PrintWriter writer = new PrintWriter(output, true);
        Main.commandLine().setOut(writer).setErr(writer).execute(arguments);
        return output.toString();
    }

    private static String summary(ResultColumn column) {
        return column.name()
                + (column.nullable() ? "?" : "")
                + column.sources().stream()
                        .map(source -> " " + shortName(source))
                        .collect(Collectors.joining());
    }

    private static String shortName(ColumnName column) {
        return column.table().name() + "." + column.name();
    }

    /** Lists what the two catalogs must agree on, which is not their OIDs or the spelling of their SQL. */
    private static List<String> outline(Catalog catalog) {
        TypeNames types = new TypeNames(catalog);
        List<String> lines = new ArrayList<>();
        CatalogObjects objects = catalog.userObjects();
        objects.types().stream()
                .filter(type -> !type.isArray())
                .forEach(type -> lines.add(types.name(type.oid()) + type.kind() + type.labels()));
        objects.functions()
                .forEach(each -> lines.add(each.schema() + "." + each.name()
                        + each.argumentTypes().stream().map(types::name).toList() + types.name(each.result())
                        + each.kind()));
        for (Relation table : objects.relations()) {
            lines.add(table + " " + table.kind() + table.rowSecurity()
                    + table.parents().stream().map(catalog::relation).toList());
            table.columns()
                    .forEach(each -> lines.add(table + " "
                            + List.of(
                                    each.number(),
                                    each.name(),
                                    types.name(each),
                                    each.notNull(),
                                    each.defaultSql() != null,
                                    each.identity(),
                                    each.generated(),
                                    each.sequence() != 0)));
            table.indexes()
                    .forEach(each -> lines.add(table + " "
                            + List.of(
                                    each.name(),
                                    each.columns(),
                                    each.unique(),
                                    each.primary(),
                                    each.constraint() != null)));
            table.foreignKeys()
                    .forEach(each -> lines.add(table + " "
                            + List.of(
                                    each.name(),
                                    each.columns(),
                                    catalog.relation(each.referenced()),
                                    each.onDelete(),
                                    each.deferrable())));
            Stream.of(
                            table.checks().stream().map(Relation.Check::name),
                            table.triggers().stream().map(Trigger::name),
                            table.rules().stream().map(Rule::name),
                            table.policies().stream().map(Policy::name))
                    .flatMap(Function.identity())
                    .forEach(name -> lines.add(table + " " + name));
        }
        return lines;
    }
}
