package dev.neki.conformance.catalog;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.neki.conformance.fixture.SharedPostgres;
import dev.neki.planner.catalog.Attribute;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.ForeignKey;
import dev.neki.planner.catalog.Index;
import dev.neki.planner.catalog.PgFunction;
import dev.neki.planner.catalog.Placements;
import dev.neki.planner.catalog.Policy;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.catalog.TableStatistics;
import dev.neki.planner.catalog.Trigger;
import dev.neki.server.engine.catalog.CatalogLoader;
import dev.neki.server.engine.catalog.LoadedCatalog;
import dev.neki.server.engine.catalog.SqlRunner;
import dev.neki.server.engine.catalog.StatisticsLoader;
import dev.neki.server.jdbc.JdbcRunner;
import dev.neki.topology.TableName;
import dev.neki.topology.Topology;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Comparator;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class CatalogLoaderTest {
    private static final String SCHEMA = """
            CREATE TYPE size AS ENUM ('small', 'large');
            CREATE DOMAIN positive AS int NOT NULL DEFAULT 1 CHECK (VALUE > 0);
            CREATE TABLE customers (id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, gone int, email varchar(40),
                size size DEFAULT 'small', since date DEFAULT '2020-03-04', twice bigint GENERATED ALWAYS AS (id * 2) STORED);
            ALTER TABLE customers DROP gone;
            CREATE UNIQUE INDEX one_email ON customers (lower(email), size) INCLUDE (since) WHERE id > 0;
            CREATE TABLE orders (id serial, customer bigint REFERENCES customers ON DELETE CASCADE DEFERRABLE) PARTITION BY RANGE (id);
            CREATE TABLE early PARTITION OF orders FOR VALUES FROM (0) TO (1000000);
            CREATE VIEW large WITH (security_barrier) AS SELECT id FROM customers WHERE size = 'large';
            CREATE FUNCTION touch() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';
            CREATE TRIGGER touch BEFORE UPDATE OF email ON customers FOR EACH ROW EXECUTE FUNCTION touch();
            CREATE FUNCTION add(a int, b int DEFAULT 2, OUT sum int) IMMUTABLE SET work_mem = '1MB' RETURN a + b;
            ALTER TABLE customers ENABLE ROW LEVEL SECURITY;
            CREATE POLICY own ON customers FOR SELECT USING (id = 1);
            GRANT SELECT ON large TO PUBLIC""";

    private static final String CHANGES = """
            CREATE VIEW sums AS SELECT add(1), 'orders'::regclass, twice FROM customers JOIN early USING (id)
            CREATE ROLE catalog_clerk; CREATE SCHEMA other; CREATE COLLATION other.plain FROM "C"; CREATE SEQUENCE other.numbers
            CREATE TEXT SEARCH CONFIGURATION words (COPY = simple); CREATE TYPE pair AS (a int, b size)
            CREATE OPERATOR ### (FUNCTION = add, LEFTARG = int, RIGHTARG = int)
            CREATE FUNCTION pair(int) RETURNS pair LANGUAGE sql AS 'SELECT NULL::pair'; CREATE CAST (int AS pair) WITH FUNCTION pair
            CREATE TABLE notes (id int DEFAULT nextval('other.numbers'), p pair DEFAULT '(1,large)', n int DEFAULT 1 ### 2)
            CREATE TABLE texts (t text DEFAULT to_tsvector('words', 'a' COLLATE other.plain))
            CREATE TABLE names (s regnamespace DEFAULT 'other', i regclass DEFAULT 'one_email')
            CREATE TABLE casts (t text DEFAULT 1::pair::text)
            ALTER TABLE customers RENAME id TO number
            ALTER TABLE customers RENAME TO people
            ALTER TABLE orders ADD twice int
            ALTER TABLE orders RENAME TO sales
            ALTER TYPE size RENAME VALUE 'large' TO 'big'
            ALTER TYPE size ADD VALUE 'huge'
            ALTER TYPE size RENAME TO extent
            ALTER TYPE pair RENAME TO couple
            ALTER FUNCTION add RENAME TO plus
            ALTER OPERATOR ### (int, int) SET SCHEMA other
            ALTER COLLATION other.plain RENAME TO bytes
            ALTER TEXT SEARCH CONFIGURATION words RENAME TO terms
            ALTER INDEX one_email RENAME TO email_once
            ALTER SEQUENCE other.numbers INCREMENT 2
            ALTER SEQUENCE other.numbers SET SCHEMA public
            ALTER SEQUENCE numbers OWNED BY notes.id
            ALTER SEQUENCE numbers OWNED BY NONE
            ALTER SCHEMA other RENAME TO another
            ALTER VIEW large RENAME COLUMN id TO key
            ALTER POLICY own ON people TO catalog_clerk USING (number = 2)
            GRANT UPDATE (n) ON notes TO catalog_clerk
            REVOKE ALL ON FUNCTION plus FROM PUBLIC; GRANT ALL ON FUNCTION plus TO catalog_clerk
            ALTER ROLE catalog_clerk RENAME TO catalog_reader
            ALTER TABLE people DISABLE TRIGGER touch
            ALTER TABLE sales ALTER CONSTRAINT orders_customer_fkey INITIALLY DEFERRED
            ALTER DOMAIN positive ADD CHECK (VALUE < 9)
            CREATE RULE quiet AS ON DELETE TO notes DO INSTEAD NOTHING
            CREATE INDEX ON notes (n)
            ALTER TABLE sales DETACH PARTITION early
            CREATE TEMP TABLE scratch (id int)
            ALTER SCHEMA public RENAME TO shop
            DROP TYPE shop.extent CASCADE""";

    private final Connection connection;
    private final SqlRunner runner;

    CatalogLoaderTest() throws SQLException {
        connection = SharedPostgres.freshDatabase(SCHEMA).connect("preferQueryMode=simple");
        runner = new JdbcRunner(connection);
    }

    @AfterEach
    void close() throws SQLException {
        connection.close();
    }

    @Test
    void loadsATableWithAllItsParts() {
        Catalog catalog = load();
        Relation customers = table(catalog, "customers");

        assertThat(customers.columns()).extracting(Attribute::number).containsExactly(1, 3, 4, 5, 6);
        assertThat(customers.columns())
                .extracting(Attribute::defaultSql)
                .containsExactly(null, null, "'small'::public.size", "'2020-03-04'::date", "(id * 2)");
        assertThat(catalog.relation(customers.columns().getFirst().sequence()).name())
                .isEqualTo("customers_id_seq");
        assertThat(customers.primaryKey().orElseThrow().columns()).containsExactly("id");
        assertThat(customers.indexes().getLast().keys())
                .extracting(Index.Key::expressionSql)
                .containsExactly("lower((email)::text)", null);
        assertThat(customers.indexes().getLast().predicateSql()).isEqualTo("(id > 0)");
        assertThat(customers.triggers())
                .singleElement()
                .extracting(Trigger::timing, Trigger::columns)
                .containsExactly(Trigger.Timing.BEFORE, List.of("email"));
        assertThat(customers.policies()).extracting(Policy::usingSql).containsExactly("(id = 1)");
        assertThat(catalog.foreignKeysTo(customers))
                .extracting(ForeignKey::onDelete)
                .containsOnly(ForeignKey.Action.CASCADE);
    }

    @Test
    void loadsTypesFunctionsAndGrants() {
        Catalog catalog = load();
        PgFunction add = catalog.functions("add").getFirst();

        assertThat(catalog.type("public", "size").orElseThrow().labels()).containsExactly("small", "large");
        assertThat(catalog.type("public", "positive").orElseThrow().checks()).containsExactly("(VALUE > 0)");
        assertThat(add)
                .extracting(PgFunction::body, PgFunction::defaultsSql, PgFunction::config)
                .containsExactly("RETURN (a + b)", "2", List.of("work_mem=1MB"));
        assertThat(table(catalog, "large").hasOption("security_barrier")).isTrue();
        assertThat(catalog.hasPrivilege("pg_monitor", table(catalog, "large"), "SELECT"))
                .isTrue();
        assertThat(catalog.hasPrivilege("pg_monitor", table(catalog, "customers"), "SELECT"))
                .isFalse();
    }

    @Test
    void seesItsOwnTransactionAndLeavesItsSettingsAlone() {
        runner.rows("""
                BEGIN; CREATE TEMP TABLE pg_class (id int); CREATE TABLE fresh (); SET search_path = public, pg_catalog;
                SET LOCAL IntervalStyle = sql_standard; SET ROLE pg_monitor""");

        Catalog catalog = load();

        assertThat(catalog.relation("public", "fresh")).isPresent();
        assertThat(catalog.relation(catalog.searchPath(List.of(), "postgres"), "pg_class")
                        .orElseThrow()
                        .isTemporary())
                .isTrue();
        assertThat(table(catalog, "large").viewSql()).contains("public.customers");
        assertThat(runner.rows("SHOW search_path; SHOW IntervalStyle; COMMIT; SHOW search_path; SHOW IntervalStyle"))
                .flatMap(row -> row)
                .containsExactly("public, pg_catalog", "sql_standard", "public, pg_catalog", "postgres");
    }

    @Test
    void placesPartitionsWithTheirParentAndAddsUpStatistics() {
        runner.rows("INSERT INTO orders SELECT FROM generate_series(1, 100); SELECT pg_stat_force_next_flush()");
        runner.rows("ANALYZE orders");
        Topology topology = Topology.ofShards(3)
                .withSharded(new TableName(load().database().name(), "public", "orders"), List.of("id"));
        Placements placements = new Placements(load(), topology);

        Catalog catalog = placements.catalog().withStatistics(StatisticsLoader.load(placements, shard -> runner));

        assertThat(placements.of(table(catalog, "early")).isKeyColumn("id")).isTrue();
        TableStatistics orders = catalog.statistics(table(catalog, "orders")).orElseThrow();
        assertThat(orders.rows()).isEqualTo(300);
        assertThat(orders.column("id").orElseThrow().distinct()).isEqualTo(300);
    }

    private Catalog load() {
        return loadAfter().catalog();
    }

    private LoadedCatalog loadAfter(LoadedCatalog... earlier) {
        return CatalogLoader.load(Catalog.builtIn(), List.of(earlier), runner);
    }

    private static Relation table(Catalog catalog, String name) {
        return catalog.relation("public", name).orElseThrow();
    }

    @Test
    void definitionsThatHaveNotChangedTakeNoLock() {
        LoadedCatalog first = loadAfter();
        runner.rows("GRANT SELECT ON customers, large TO pg_monitor");
        runner.rows("BEGIN");
        Catalog second = loadAfter(first).catalog();
        assertThat(runner.rows("SELECT relation FROM pg_locks WHERE pid = pg_backend_pid() AND relation >= 16384"))
                .isEmpty();
        assertThat(printed(second)).isEqualTo(printed(first.catalog()));
    }

    @Test
    void objectsThatHaveNotChangedAreNotReadAgain() {
        LoadedCatalog first = loadAfter();
        runner.rows("CREATE TABLE fresh (id serial); CREATE SCHEMA other; ALTER TABLE orders ADD note text");
        Catalog second = loadAfter(first).catalog();

        assertThat(table(second, "customers")).isSameAs(table(first.catalog(), "customers"));
        assertThat(table(second, "large")).isSameAs(table(first.catalog(), "large"));
        assertThat(table(second, "early").column("note")).isPresent();
    }

    @Test
    void aLoadThatTakesObjectsOverEqualsAWholeOne() {
        runner.rows("BEGIN");
        LoadedCatalog load = loadAfter();
        for (String change : CHANGES.lines().toList()) {
            runner.rows(change);
            load = loadAfter(load);
            assertThat(everything(load.catalog())).as(change).isEqualTo(everything(load()));
        }
        runner.rows("ROLLBACK");
        assertThat(everything(loadAfter(load).catalog())).isEqualTo(everything(load()));
    }

    /** A relation equals any other with its OID, so the records are compared as JSON. */
    private static String everything(Catalog catalog) {
        return new ObjectMapper().valueToTree(catalog.userObjects()).toPrettyString();
    }

    private static List<List<Object>> printed(Catalog catalog) {
        return catalog.userObjects().relations().stream()
                .sorted(Comparator.comparingInt(Relation::oid))
                .map(table -> List.<Object>of(
                        String.valueOf(table.viewSql()), table.columns(), table.indexes(), table.policies()))
                .toList();
    }
}
