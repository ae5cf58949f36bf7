package dev.neki.planner.footprint;

import static org.assertj.core.api.Assertions.assertThat;

import dev.neki.parser.Parser;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.Placements;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.catalog.Trigger;
import dev.neki.topology.Topology;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class FootprintsTest {
    private static final String SCHEMA = """
            CREATE SCHEMA other;
            CREATE TABLE orders (id bigint PRIMARY KEY, total numeric);
            CREATE TABLE other.orders (id bigint);
            CREATE TABLE log (id serial, at timestamptz DEFAULT now());
            CREATE TABLE items (id int, order_id bigint REFERENCES orders ON DELETE CASCADE);
            CREATE VIEW big AS SELECT * FROM orders WHERE total > 100;
            CREATE FUNCTION order_count() RETURNS bigint LANGUAGE sql AS 'SELECT count(*) FROM orders';
            CREATE FUNCTION other_count() RETURNS bigint LANGUAGE sql SET search_path = other AS 'SELECT count(*) FROM orders';
            CREATE FUNCTION standard() RETURNS bigint RETURN (SELECT count(*) FROM public.big);
            CREATE FUNCTION ping(n int) RETURNS int LANGUAGE plpgsql AS 'BEGIN RETURN pong(n); END';
            CREATE FUNCTION pong(n int) RETURNS int LANGUAGE plpgsql AS 'BEGIN RETURN ping(n) + order_count(); END';
            CREATE FUNCTION foreign_code() RETURNS int LANGUAGE plpython3u AS 'return 1';
            """;

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            PERFORM upper('a')                                              | ``
            PERFORM order_count()                                           | reads public.orders
            PERFORM other_count()                                           | reads other.orders
            PERFORM standard()                                              | reads public.orders
            PERFORM ping(1)                                                 | reads public.orders
            PERFORM foreign_code()                                          | UNREADABLE
            PERFORM query_to_xml('TABLE orders', true, true, '')            | UNREADABLE VOLATILE OTHER_WRITES
            PERFORM FROM log FOR UPDATE                                     | reads public.log writes public.log
            INSERT INTO log DEFAULT VALUES                                  | reads public.log writes public.log SEQUENCES CLOCK VOLATILE OTHER_WRITES
            INSERT INTO items VALUES (1, 1)                                 | reads public.items writes public.items
            DELETE FROM big                                                 | reads public.orders writes public.items writes public.orders
            EXECUTE 'TABLE orders'                                          | reads public.orders
            EXECUTE format('SELECT FROM orders WHERE id = %L', 1)           | reads public.orders
            EXECUTE format('SELECT 1 /* %L */', 1)                          | UNREADABLE COMPUTED_SQL
            EXECUTE format('SELECT ''a%Lb''', 1)                            | UNREADABLE COMPUTED_SQL
            EXECUTE format('SELECT 1 AS "%L"', 1)                           | UNREADABLE COMPUTED_SQL
            EXECUTE format('SELECT $q$%L$q$', 1)                            | UNREADABLE COMPUTED_SQL
            EXECUTE format('TABLE %I', 'orders')                            | UNREADABLE COMPUTED_SQL
            SET search_path = other; PERFORM FROM orders                    | reads other.orders reads public.orders SETTINGS sets search_path
            PERFORM set_config('App.Tenant', '1', true)                     | VOLATILE SETTINGS sets app.tenant
            PERFORM pg_advisory_lock(1)                                     | VOLATILE SESSION_STATE ADVISORY_LOCKS
            PERFORM age('2020-01-01'::timestamp)                             | CLOCK
            PERFORM current_setting('app.at')::date                         | CLOCK
            PERFORM '2020-01-01'::text::date                                | ``
            PERFORM pg_backend_pid(), txid_current()                        | CLIENT_VALUES AUTHORITATIVE_VALUES
            NOTIFY jobs; PERFORM current_date                               | CLOCK NOTIFIES
            ALTER TABLE orders ADD note text; COMMIT                        | DDL ENDS_TRANSACTION
            """)
    void followsCode(String steps, String expected) {
        Footprint found = footprints(Catalog.fromDdl(SCHEMA))
                .ofSyntax(Parser.parse("DO $$ BEGIN " + steps + "; END $$").getFirst());

        String described = Stream.of(
                        names("reads ", found.reads()),
                        names("writes ", found.writes()),
                        found.traits().stream().map(Enum::name),
                        found.settings().stream().map(name -> "sets " + name))
                .flatMap(part -> part)
                .collect(Collectors.joining(" "));
        assertThat(described).isEqualTo(expected);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            BEGIN NEW.total := NEW.id; RETURN NEW; END                      | false
            BEGIN RETURN coalesce(NEW, OLD); END                            | false
            BEGIN NEW.id := 1; RETURN NEW; END                              | true
            BEGIN SELECT 1, 2 INTO NEW; RETURN NEW; END                     | true
            BEGIN RETURN ROW(1, 2); END                                     | true
            DECLARE same ALIAS FOR NEW; BEGIN same.id := 1; RETURN NEW; END | true
            DECLARE copy orders; BEGIN RETURN copy; END                     | true
            """)
    void findsWhetherATriggerMayChangeTheKey(String code, boolean expected) {
        Catalog catalog = Catalog.fromDdl(SCHEMA + "CREATE FUNCTION fire() RETURNS trigger LANGUAGE plpgsql AS '" + code
                + "'; CREATE TRIGGER fire BEFORE UPDATE ON orders FOR EACH ROW EXECUTE FUNCTION fire();");
        Trigger trigger =
                catalog.relation("public", "orders").orElseThrow().triggers().getFirst();

        assertThat(footprints(catalog).mayAssign(trigger, "id")).isEqualTo(expected);
    }

    private static Footprints footprints(Catalog catalog) {
        return new Footprints(
                new Placements(catalog, Topology.ofShards(1)),
                catalog.searchPath(List.of("public"), "postgres"),
                "postgres");
    }

    private static Stream<String> names(String verb, Set<Relation> tables) {
        return tables.stream().map(table -> verb + table).sorted();
    }
}
