package dev.neki.server.engine.plan;

import static org.assertj.core.api.Assertions.assertThat;

import dev.neki.planner.Planner;
import dev.neki.planner.catalog.Catalog;
import dev.neki.sidecar.TableSet;
import dev.neki.topology.Topology;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A read waits for the commit of a write whenever that can have changed what it reads. */
class GatedTablesTest {
    private static final Catalog CATALOG = Catalog.fromDdl("""
            CREATE TABLE books (id int PRIMARY KEY);
            CREATE TABLE loans (id int PRIMARY KEY, book int REFERENCES books ON DELETE CASCADE);
            CREATE TABLE fines (id int PRIMARY KEY, loan int REFERENCES loans ON DELETE CASCADE);
            CREATE TABLE audit (id int);
            CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN INSERT INTO audit VALUES (OLD.id); RETURN OLD; END';
            CREATE TRIGGER noted AFTER DELETE ON fines FOR EACH ROW EXECUTE FUNCTION note();
            CREATE TABLE visits (day int) PARTITION BY LIST (day);
            CREATE TABLE first_visits PARTITION OF visits FOR VALUES IN (1);
            CREATE VIEW busy AS TABLE visits;
            CREATE FUNCTION counted() RETURNS bigint LANGUAGE plpgsql AS 'BEGIN RETURN (SELECT count(*) FROM visits); END';
            CREATE FUNCTION run(sql text) RETURNS void LANGUAGE plpgsql AS 'BEGIN EXECUTE sql; END';
            """);

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            DELETE FROM books                    | TABLE fines          | true
            DELETE FROM books                    | TABLE audit          | true
            DELETE FROM books                    | TABLE visits         | false
            INSERT INTO books VALUES (1)         | TABLE audit          | false
            INSERT INTO first_visits VALUES (1)  | TABLE busy           | true
            INSERT INTO visits VALUES (1)        | TABLE first_visits   | true
            INSERT INTO visits VALUES (1)        | SELECT counted()     | true
            SELECT run(current_user::text)       | TABLE books          | true
            INSERT INTO visits VALUES (1)        | TABLE fines          | false
            INSERT INTO audit VALUES (1)         | SELECT 1             | false
            """)
    void aWriteAndARead(String write, String read, boolean meet) {
        assertThat(tablesOf(write).overlaps(tablesOf(read))).isEqualTo(meet);
    }

    private static TableSet tablesOf(String sql) {
        return GatedTables.of(
                Planner.of(CATALOG, Topology.ofShards(2)).plan(sql).effects(), CATALOG);
    }
}
