package dev.neki.server.engine.schema;

import static org.assertj.core.api.Assertions.assertThat;

import dev.neki.parser.Parser;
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
            CREATE TYPE cover AS ENUM ('soft');
            CREATE TYPE state AS ENUM ('new');
            CREATE DOMAIN known_state AS state;
            CREATE TYPE mood AS ENUM ('calm');
            CREATE SEQUENCE tickets;
            CREATE TABLE books (id int PRIMARY KEY, covers cover[]);
            CREATE TABLE loans (id int PRIMARY KEY, book int REFERENCES books);
            CREATE TABLE fines (id int PRIMARY KEY, loan int REFERENCES loans ON DELETE CASCADE);
            CREATE TABLE reviews (id int PRIMARY KEY, book int REFERENCES books);
            CREATE FUNCTION fee(days int) RETURNS int LANGUAGE sql AS 'SELECT days';
            CREATE FUNCTION rebate() RETURNS int LANGUAGE sql AS 'SELECT 1';
            CREATE VIEW fees AS SELECT fee(1) AS fee;
            CREATE VIEW recent AS SELECT * FROM reviews;
            CREATE TABLE imports (id serial PRIMARY KEY);
            """;
    private static final String WRITE =
            "INSERT INTO loans SELECT nextval('tickets'), length('new'::known_state::text) FROM fees";
    private static final Topology TOPOLOGY = Topology.ofShards(2);
    private static final Set<TableName> LOANS = Set.of(table("loans"));

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            CREATE TABLE shelves (id serial PRIMARY KEY)                                | true
            ALTER TABLE reviews ADD COLUMN stars int                                    | true
            CREATE FUNCTION tax(days int) RETURNS int LANGUAGE sql AS 'SELECT 1'        | true
            DROP TABLE imports                                                          | true
            DROP VIEW recent                                                            | true
            CREATE OR REPLACE FUNCTION rebate() RETURNS int LANGUAGE sql AS 'SELECT 2'  | true
            ALTER TYPE mood ADD VALUE 'glad'                                            | true
            CREATE ROLE clerk                                                           | true
            ALTER TYPE cover ADD VALUE 'hard'                                           | false
            ALTER TYPE state ADD VALUE 'old'                                            | false
            DROP SEQUENCE tickets                                                       | false
            CREATE OR REPLACE VIEW fees AS SELECT 2 AS fee                              | false
            CREATE OR REPLACE FUNCTION fee(days int) RETURNS int LANGUAGE sql RETURN 2  | false
            CREATE FUNCTION length(word text) RETURNS int LANGUAGE sql RETURN 2         | false
            CREATE UNIQUE INDEX ON loans (book)                                         | false
            ALTER TABLE books ADD COLUMN title text                                     | false
            ALTER TABLE fines ADD COLUMN amount int                                     | false
            CREATE TABLE reminders (loan int REFERENCES loans)                          | false
            CREATE TABLE old_loans () INHERITS (loans)                                  | false
            CREATE SCHEMA archive; CREATE TABLE archive.loans (id int)                  | false
            CREATE FUNCTION fee(days bigint) RETURNS int LANGUAGE sql AS 'SELECT 1'     | false
            """)
    void ddl(String change, boolean spared) {
        assertThat(isSparedBy(schema(DDL + change, TOPOLOGY))).isEqualTo(spared);
    }

    @ParameterizedTest
    @CsvSource({"reviews, true", "books, false", "fines, false"})
    void placement(String placed, boolean spared) {
        Topology changed = TOPOLOGY.withSharded(table(placed), List.of("id"));
        assertThat(isSparedBy(schema(DDL, changed))).isEqualTo(spared);
    }

    private static boolean isSparedBy(Schema after) {
        Schema before = schema(DDL, TOPOLOGY);
        return new SchemaDifference(before, after).spares(new UsedObjects(before, LOANS, Parser.parse(WRITE)));
    }

    private static Schema schema(String ddl, Topology topology) {
        return new Schema("postgres", 1, 0, Catalog.fromDdl(ddl), topology, 1, false);
    }

    private static TableName table(String name) {
        return new TableName("postgres", "public", name);
    }
}
