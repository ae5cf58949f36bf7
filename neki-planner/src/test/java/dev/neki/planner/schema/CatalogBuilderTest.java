package dev.neki.planner.schema;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.neki.planner.analysis.Analyzer;
import dev.neki.planner.catalog.Attribute;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.Index;
import dev.neki.planner.catalog.PgCollation;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.plan.BindException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CatalogBuilderTest {
    @Test
    void readsTablesWithTheirKeysAndDefaults() {
        Catalog catalog = Catalog.fromDdl("""
                CREATE SCHEMA shop;
                CREATE TYPE size AS ENUM ('small', 'large');
                CREATE TABLE shop.customers (id bigint GENERATED ALWAYS AS IDENTITY, email varchar(40) COLLATE "C" UNIQUE, size size DEFAULT 'small');
                ALTER TABLE ONLY shop.customers ADD CONSTRAINT key PRIMARY KEY (id);
                CREATE TABLE orders (id serial, customer bigint REFERENCES shop.customers ON DELETE CASCADE) PARTITION BY RANGE (id);
                CREATE TABLE early PARTITION OF orders FOR VALUES FROM (0) TO (10);
                CREATE UNIQUE INDEX one ON shop.customers (lower(email)) WHERE id > 0;
                COMMENT ON TABLE orders IS 'ignored'""");
        Relation customers = catalog.relation("shop", "customers").orElseThrow();
        Relation orders = catalog.relation("public", "orders").orElseThrow();

        assertThat(customers.column("email").orElseThrow())
                .extracting(Attribute::typmod, Attribute::collation)
                .containsExactly(44, PgCollation.C);
        assertThat(customers.uniqueIndexes())
                .extracting(Index::name)
                .containsExactly("customers_email_key", "key", "one");
        assertThat(catalog.foreignKeysTo(customers))
                .extracting(
                        key -> catalog.relation(key.relation()).name() + key.referencedColumns() + (key.parent() != 0))
                .containsExactly("orders[id]false", "early[id]true");
        assertThat(catalog.relation(orders.columns().getFirst().sequence()).name())
                .isEqualTo("orders_id_seq");
        // As in Postgres, a partition uses its table's sequence and does not own it.
        assertThat(catalog.children(orders).getFirst().columns())
                .usingRecursiveFieldByFieldElementComparatorIgnoringFields("sequence")
                .isEqualTo(orders.columns());
        assertThat(catalog.children(orders).getFirst().columns())
                .extracting(Attribute::sequence)
                .containsOnly(0);
    }

    @Test
    void storesViewsAndDefaultsWithTheSchemasOfTheirNames() {
        Catalog catalog = Catalog.fromDdl("""
                CREATE DOMAIN cents AS bigint NOT NULL CHECK (VALUE >= 0);
                CREATE FUNCTION fee(rate int DEFAULT 2) RETURNS bigint IMMUTABLE RETURN rate * 100;
                CREATE FUNCTION touch() RETURNS trigger LANGUAGE plpgsql SET search_path = public AS 'BEGIN RETURN NEW; END';
                CREATE TABLE orders (id int, total cents DEFAULT fee());
                CREATE TRIGGER touch BEFORE UPDATE ON orders FOR EACH ROW EXECUTE FUNCTION touch();
                CREATE VIEW sums (spend) AS SELECT sum(total), count(*) FROM orders""");
        Relation orders = catalog.relation("public", "orders").orElseThrow();
        Relation sums = catalog.relation("public", "sums").orElseThrow();

        assertThat(orders.columns().getLast().defaultSql()).contains("public.fee()");
        assertThat(catalog.function(orders.triggers().getFirst().function()).config())
                .containsExactly("search_path=public");
        assertThat(sums.columns())
                .extracting(column ->
                        column.name() + " " + catalog.type(column.type()).name())
                .containsExactly("spend numeric", "count int8");
        assertThat(sums.viewSql()).contains("public.orders");
    }

    @Test
    void readsADumpAsWindowsSavesIt() {
        Catalog catalog = Catalog.fromDdl("\uFEFF" + """
                \\restrict abc
                CREATE DATABASE shop WITH TEMPLATE = template0;
                \\connect shop
                SELECT pg_catalog.set_config('search_path', '', false);
                DROP TRIGGER IF EXISTS touch ON public.notes;
                CREATE EXTENSION IF NOT EXISTS citext WITH SCHEMA public;
                CREATE TABLE public.notes (id integer NOT NULL, title public.citext);
                COPY public.notes (id, title) FROM stdin;
                1\tit's; DROP TABLE notes;
                \\.
                ALTER TABLE ONLY public.notes ADD CONSTRAINT notes_pkey PRIMARY KEY (id);
                \\unrestrict abc
                """.replace("\n", "\r\n"));

        assertThat(catalog.database().name()).isEqualTo("shop");
        assertThat(catalog.relation("public", "notes").orElseThrow().primaryKey())
                .isPresent();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            V1__a.sql V1.2__b.sql more/V1_10__c.sql V2__d.sql V10__e.sql R__f.sql afterMigrate.sql | U2__undo.sql README.md
            B2__all.sql V3__next.sql                                                                | V1__a.sql V2__b.sql
            9_a.up.sql 10_b.up.sql                                                                  | 9_a.down.sql
            2024-01-02_a/up.sql 2024-01-10_b/up.sql                                                 | 2024-01-02_a/down.sql
            """)
    void runsMigrationsInTheirToolsOrder(String run, String leftOut) {
        List<String> order = List.of(run.split(" "));
        Map<String, String> files = new HashMap<>();
        order.forEach(file -> files.put(
                file,
                "CREATE TABLE IF NOT EXISTS log (); ALTER TABLE log ADD \"" + file
                        + "\" int;\n-- migrate:down\nDROP TABLE log;"));
        List.of(leftOut.split(" ")).forEach(file -> files.put(file, "not to be read"));

        Relation log = new CatalogBuilder()
                .migrations(files)
                .build()
                .relation("public", "log")
                .orElseThrow();

        assertThat(log.columns()).extracting(Attribute::name).isEqualTo(order);
    }

    @Test
    void namesTheMigrationThatIsWrong() {
        assertThatThrownBy(() ->
                        new CatalogBuilder().migrations(Map.of("V1__a.sql", "SELECT 1;\nALTER TABLE a ADD b int")))
                .hasMessage("V1__a.sql: line 2: relation \"a\" does not exist");
        assertThatThrownBy(() -> new CatalogBuilder().migrations(Map.of("V1__a.sql", "", "V1.0__b.sql", "")))
                .hasMessageContaining("have the same version");
        assertThatThrownBy(() -> new CatalogBuilder().migrations(Map.of("V1__a.sql", "", "V2_b.sql", "")))
                .hasMessageContaining("cannot tell when V2_b.sql runs");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            CREATE TABLE a (id missing)                                               | type "missing" does not exist
            CREATE TABLE a (); CREATE TABLE a ()                                      | relation "a" already exists
            CREATE TABLE a (b int); CREATE VIEW v AS TABLE a; ALTER TABLE a DROP b    | because view v depends on it
            SET search_path = ''; CREATE TABLE a ()                                   | no schema has been selected
            DO 'BEGIN IF random() > 0.5 THEN CREATE TABLE a (); END IF; END'          | runs DDL under a condition
            DO 'BEGIN IF EXISTS (TABLE pg_roles) THEN RETURN; END IF; CREATE TABLE a (); END' | runs DDL after a RETURN
            DO 'BEGIN IF EXISTS (TABLE pg_constraint) THEN CREATE TABLE a (); END IF; END' | runs DDL under a condition
            DO 'BEGIN WHILE true LOOP CREATE TABLE a (); END LOOP; END'               | runs DDL in a loop
            DO 'BEGIN PERFORM 1 / 0; EXCEPTION WHEN others THEN CREATE TABLE a (); END' | runs DDL after an error
            DO 'BEGIN DROP TABLE a; EXCEPTION WHEN duplicate_object THEN END'         | table "a" does not exist
            DO 'BEGIN EXECUTE concat(''CREATE TABLE t_'', now(), ''()''); END'        | uses EXECUTE
            CREATE FUNCTION f() RETURNS void LANGUAGE sql AS 'CREATE TABLE a ()'; SELECT f() FROM pg_roles | any number of times
            DO 'BEGIN EXECUTE current_setting(''app.ddl''); END'                      | uses EXECUTE
            \\ir tables.sql                                                           | cannot follow \\ir
            """)
    void namesWhatItCannotRead(String script, String message) {
        assertThatThrownBy(() -> Catalog.fromDdl(script))
                .isInstanceOf(BindException.class)
                .hasMessageContaining(message);
    }

    @Test
    void passesOverWhatACleaningDumpDrops() {
        Catalog catalog = Catalog.fromDdl("""
                --
                -- PostgreSQL database dump
                --
                ALTER TABLE ONLY public.t DROP CONSTRAINT t_pkey;
                DROP TABLE public.t;
                --
                -- Name: t; Type: TABLE; Schema: public; Owner: app
                --
                CREATE TABLE public.t (id integer);""");

        assertThat(catalog.relation("public", "t")).isPresent();
    }

    @Test
    void includesScriptsAsPsqlDoes() {
        Map<String, String> files = Map.of(
                "db/1_all.sql",
                        "SET search_path = app;\n\\ir parts/schema.sql\n\\i 'db/parts/tables.sql'\nALTER TABLE t ADD b int;",
                "db/parts/schema.sql", "\\include_relative ../../common.sql",
                "db/parts/tables.sql", "CREATE TABLE t (a int);");

        Catalog catalog = new CatalogBuilder()
                .includes(Map.of("common.sql", "CREATE SCHEMA app")::get)
                .migrations(files)
                .build();

        assertThat(catalog.relation("app", "t").orElseThrow().columns()).hasSize(2);
        assertThatThrownBy(() -> new CatalogBuilder().migrations(Map.of("1.sql", "\\i 1.sql")))
                .hasMessageContaining("1.sql includes itself");
    }

    @Test
    void aTableTakesItsColumnsFromAPreparedQuery() {
        Catalog catalog = Catalog.fromDdl("""
                PREPARE made (date) AS SELECT $1, 1::bigint + $2 AS n;
                CREATE TABLE t AS EXECUTE made('2020-01-01', 2)""");

        assertThat(catalog.relation("public", "t").orElseThrow().columns())
                .extracting(column ->
                        column.name() + " " + catalog.type(column.type()).name())
                .containsExactly("?column? date", "n int8");
        assertThatThrownBy(() -> Catalog.fromDdl("CREATE TABLE t AS EXECUTE absent"))
                .hasMessageContaining("prepared statement \"absent\" does not exist");
    }

    @Test
    void saysWhatAnUnknownExtensionLeavesOut() {
        Catalog catalog = Catalog.fromDdl("""
                CREATE EXTENSION postgis;
                CREATE TABLE places (id int, shape geometry(Point, 4326) CHECK (st_isvalid(shape)));
                CREATE VIEW areas AS SELECT st_area(shape) FROM places""");
        Analyzer analyzer = Analyzer.of(catalog);

        assertThat(catalog.omissions()).containsExactly("extension postgis", "view areas");
        assertThat(analyzer.analyze("INSERT INTO places VALUES ($1, $2)").parameters())
                .containsExactly("integer", "geometry");
        assertThatThrownBy(() -> analyzer.analyze("TABLE areas"))
                .isInstanceOfSatisfying(
                        BindException.class,
                        error -> assertThat(error.sqlState()).isEqualTo("0A000"))
                .hasMessageContaining("extension postgis");
    }
}
