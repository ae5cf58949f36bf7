package dev.neki.server.engine.schema;

import static org.assertj.core.api.Assertions.assertThat;

import dev.neki.planner.catalog.Catalog;
import dev.neki.server.engine.context.Schema;
import dev.neki.topology.TableName;
import dev.neki.topology.Topology;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Which changes a write to {@code loans} may outlive. */
class SchemaDifferenceTest {
    private static final String DDL = """
            CREATE TABLE books (id int PRIMARY KEY);
            CREATE TABLE loans (id int PRIMARY KEY, book int REFERENCES books);
            CREATE TABLE fines (id int PRIMARY KEY, loan int REFERENCES loans ON DELETE CASCADE);
            CREATE TABLE reviews (id int PRIMARY KEY, book int REFERENCES books);
            CREATE FUNCTION fee(days int) RETURNS int LANGUAGE sql AS 'SELECT days';
            """;
    private static final Topology TOPOLOGY = Topology.ofShards(2);
    private static final Set<TableName> LOANS = Set.of(table("loans"));

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            CREATE TABLE shelves (id serial PRIMARY KEY)                                | true
            ALTER TABLE reviews ADD COLUMN stars int                                    | true
            CREATE FUNCTION tax(days int) RETURNS int LANGUAGE sql AS 'SELECT 1'        | true
            CREATE UNIQUE INDEX ON loans (book)                                         | false
            ALTER TABLE books ADD COLUMN title text                                     | false
            ALTER TABLE fines ADD COLUMN amount int                                     | false
            CREATE TABLE reminders (loan int REFERENCES loans)                          | false
            CREATE TABLE old_loans () INHERITS (loans)                                  | false
            CREATE SCHEMA archive; CREATE TABLE archive.loans (id int)                  | false
            CREATE FUNCTION fee(days bigint) RETURNS int LANGUAGE sql AS 'SELECT 1'     | false
            """)
    void ddl(String change, boolean spared) {
        assertThat(new SchemaDifference(schema(DDL, TOPOLOGY), schema(DDL + change, TOPOLOGY)).spares(LOANS))
                .isEqualTo(spared);
    }

    @ParameterizedTest
    @CsvSource({"reviews, true", "books, false", "fines, false"})
    void placement(String placed, boolean spared) {
        Topology changed = TOPOLOGY.withSharded(table(placed), List.of("id"));
        assertThat(new SchemaDifference(schema(DDL, TOPOLOGY), schema(DDL, changed)).spares(LOANS))
                .isEqualTo(spared);
    }

    private static Schema schema(String ddl, Topology topology) {
        return new Schema("postgres", 1, 0, Catalog.fromDdl(ddl), topology, 1, false);
    }

    private static TableName table(String name) {
        return new TableName("postgres", "public", name);
    }
}
