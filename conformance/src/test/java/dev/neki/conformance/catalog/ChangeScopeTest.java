package dev.neki.conformance.catalog;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.google.common.collect.Sets;
import dev.neki.conformance.fixture.SharedPostgres;
import dev.neki.conformance.replay.Corpus;
import dev.neki.parser.Parser;
import dev.neki.parser.SqlSyntaxException;
import dev.neki.parser.ast.DdlStatement;
import dev.neki.parser.ast.Statement;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.CatalogObjects;
import dev.neki.server.engine.catalog.CatalogLoader;
import dev.neki.server.engine.catalog.ChangeScope;
import dev.neki.server.engine.catalog.LoadedCatalog;
import dev.neki.server.engine.catalog.SqlRunner;
import dev.neki.server.jdbc.JdbcRunner;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** A load of only the objects in a statement's scope gives the catalog that a comparison of all objects gives. */
class ChangeScopeTest {
    private static final ObjectMapper JSON = new ObjectMapper();

    private static final String CHANGES = """
            CREATE TYPE size AS ENUM ('small', 'large')
            CREATE DOMAIN positive AS int CHECK (VALUE > 0)
            CREATE TYPE pair AS (a int, b size)
            CREATE TABLE people (id serial PRIMARY KEY, name text, n positive)
            CREATE TABLE sales (id bigint GENERATED ALWAYS AS IDENTITY, buyer int REFERENCES people, PRIMARY KEY (id)) PARTITION BY RANGE (id)
            CREATE TABLE refunds (sale bigint REFERENCES sales, reason text)
            CREATE TABLE early PARTITION OF sales FOR VALUES FROM (0) TO (10)
            CREATE TABLE late (id bigint NOT NULL, buyer int)
            ALTER TABLE sales ATTACH PARTITION late FOR VALUES FROM (10) TO (20)
            CREATE VIEW both_sides AS SELECT id, reason FROM people JOIN late USING (id), refunds
            CREATE FUNCTION newest() RETURNS text BEGIN ATOMIC SELECT name FROM people JOIN late USING (id) JOIN refunds ON sale = id; END
            CREATE POLICY own ON refunds USING (EXISTS (SELECT FROM people JOIN late USING (id) WHERE name = reason))
            ALTER TABLE refunds ENABLE ROW LEVEL SECURITY
            ALTER TABLE refunds ADD id int, ADD name text
            ALTER TABLE sales ADD note text
            CREATE INDEX by_note ON sales (lower(note))
            DROP INDEX by_note
            CREATE TABLE tags (id int PRIMARY KEY)
            ALTER TABLE people ADD tag int REFERENCES tags
            ALTER TABLE tags ALTER id TYPE bigint
            ALTER SEQUENCE people_id_seq OWNED BY NONE
            ALTER SEQUENCE people_id_seq OWNED BY people.id
            GRANT SELECT ON people, public.both_sides TO PUBLIC
            REVOKE EXECUTE ON FUNCTION newest FROM PUBLIC
            ALTER FUNCTION newest SECURITY DEFINER
            ALTER FUNCTION newest OWNER TO pg_monitor
            ALTER TABLE people OWNER TO pg_monitor
            CREATE OR REPLACE FUNCTION newest() RETURNS text RETURN 'none'
            CREATE TRIGGER same BEFORE UPDATE ON sales FOR EACH ROW EXECUTE FUNCTION suppress_redundant_updates_trigger()
            DROP TRIGGER same ON sales
            DROP VIEW both_sides
            ALTER TABLE sales DETACH PARTITION early
            DROP TABLE early
            DROP FUNCTION newest
            DROP TYPE pair""";

    private final List<String> differences = new ArrayList<>();
    private int compared;

    @Test
    void eachKindOfStatement() throws SQLException {
        List<String> changes = CHANGES.lines().toList();
        compare(changes);

        assertThat(differences).isEmpty();
        assertThat(compared).isEqualTo(changes.size());
    }

    @Test
    void aTypeThatTakesAnArraysNameNeedsAWholeLoad() throws SQLException {
        compare(List.of("CREATE TABLE word ()", "CREATE TABLE _word ()"));

        assertThat(compared).isOne();
    }

    /** The scripts make roles, so run it alone. */
    @ParameterizedTest
    @MethodSource
    @EnabledIfSystemProperty(named = "neki.corpus", matches = ".+")
    void theCorpus(List<String> script) throws SQLException {
        compare(script);

        assertThat(differences).isEmpty();
    }

    static Stream<Named<List<String>>> theCorpus() {
        return Corpus.read(Path.of(System.getProperty("neki.corpus"))).files().entrySet().stream()
                .map(script -> Named.of(script.getKey(), script.getValue()));
    }

    private void compare(List<String> script) throws SQLException {
        try (Connection connection = SharedPostgres.freshDatabase().connect("preferQueryMode=simple")) {
            SqlRunner runner = new JdbcRunner(connection);
            LoadedCatalog whole = CatalogLoader.load(Catalog.builtIn(), List.of(), runner);
            for (String sql : script) {
                Statement statement = parse(sql);
                if (!(statement instanceof DdlStatement)) {
                    continue;
                }
                connection.setAutoCommit(false);
                try (var running = connection.createStatement()) {
                    running.execute(sql);
                } catch (SQLException invalid) {
                    connection.rollback();
                    continue;
                }
                ChangeScope scope = ChangeScope.of(statement);
                LoadedCatalog partial =
                        scope == null ? null : CatalogLoader.loadChanges(Catalog.builtIn(), whole, scope, runner);
                whole = CatalogLoader.load(Catalog.builtIn(), List.of(whole), runner);
                connection.commit();
                if (partial != null) {
                    compared++;
                    Set<String> differing = Sets.symmetricDifference(onlyIn(partial, whole), onlyIn(whole, partial));
                    differing.forEach(object -> differences.add(sql + ": " + object));
                }
            }
        }
    }

    private static Statement parse(String sql) {
        try {
            return Parser.parse(sql).getFirst();
        } catch (SqlSyntaxException invalid) {
            return null;
        }
    }

    /** A relation equals any other with its OID, so the records are compared as JSON. */
    private static Set<String> onlyIn(LoadedCatalog load, LoadedCatalog other) {
        return Sets.difference(instances(load), instances(other)).stream()
                .map(object -> JSON.valueToTree(object).toString())
                .collect(Collectors.toSet());
    }

    private static Set<Object> instances(LoadedCatalog load) {
        CatalogObjects objects = load.catalog().userObjects();
        Set<Object> all = Sets.newIdentityHashSet();
        Stream.of(objects.types(), objects.functions(), objects.relations()).forEach(all::addAll);
        return all;
    }
}
