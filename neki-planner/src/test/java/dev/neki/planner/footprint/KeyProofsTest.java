package dev.neki.planner.footprint;

import static org.assertj.core.api.Assertions.assertThat;

import dev.neki.parser.Parser;
import dev.neki.planner.Planner;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.Placements;
import dev.neki.planner.plan.PlanOptions;
import dev.neki.topology.TableName;
import dev.neki.topology.Topology;
import java.util.List;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Each proof has a case in which it holds, followed by near misses. */
class KeyProofsTest {
    private static final String SCHEMA = """
            CREATE TABLE accounts (id int PRIMARY KEY, parent int, total numeric, opened timestamptz DEFAULT now());
            CREATE TABLE entries (id int, amount numeric);
            CREATE TABLE logins (id int PRIMARY KEY, email text UNIQUE);
            CREATE TABLE tickets (id int, number serial);
            CREATE TABLE tags (name varchar(2));
            CREATE TABLE prices (item int PRIMARY KEY, price numeric);
            CREATE TABLE notes (body text);
            CREATE TYPE box2 AS (size int);
            CREATE FUNCTION everyone() RETURNS int LANGUAGE sql STABLE AS 'SELECT count(*) FROM accounts';
            CREATE FUNCTION volume(box2) RETURNS int LANGUAGE sql STABLE AS 'SELECT count(*) FROM accounts';
            CREATE DOMAIN small AS int CHECK (VALUE < public.everyone());
            CREATE FUNCTION total_of(who int) RETURNS numeric LANGUAGE sql AS 'SELECT total FROM accounts WHERE id = who';
            CREATE FUNCTION sign_up(who int) RETURNS void LANGUAGE sql AS $$ INSERT INTO logins VALUES (who, 'x') $$;
            CREATE PROCEDURE bump(INOUT value int) LANGUAGE plpgsql AS 'BEGIN value := value + 1; END';
            """;

    private static final Pattern SOURCE =
            Pattern.compile("ANY \\(\\$\\d\\)|\\$\\d ->> '\\w+'|\\$\\d \\+ 1|\\$\\d|shard\\d");

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            DELETE FROM entries WHERE id = a                                                          | $1
            DELETE FROM entries WHERE id = a OR amount = 0                                            |
            DELETE FROM entries WHERE id > a                                                          |
            DELETE FROM entries WHERE id IN (a, b)                                                    | $1, $2
            DELETE FROM entries WHERE id = a OR id = b                                                | $1, $2
            k := a; DELETE FROM entries WHERE id = k                                                  | $1
            k := a; DELETE FROM entries WHERE id = k; k := floor(random())                            |
            k := CASE WHEN found THEN a ELSE b END; DELETE FROM entries WHERE id = k                  | $1, $2
            k := a + 1; DELETE FROM entries WHERE id = k                                              | $1 + 1
            a := a + 1; DELETE FROM entries WHERE id = a                                              |
            CALL bump(a); DELETE FROM entries WHERE id = a                                            |
            GET DIAGNOSTICS a = ROW_COUNT; DELETE FROM entries WHERE id = a                           |
            FOR a IN 1..2 LOOP DELETE FROM entries WHERE id = a; END LOOP                             |
            FOR a IN 1..2 LOOP DELETE FROM entries WHERE id = p.a; END LOOP                           | $1
            SELECT * INTO r FROM accounts WHERE id = a; DELETE FROM entries WHERE id = r.id           | $1
            SELECT * INTO r FROM accounts WHERE id = a; DELETE FROM entries WHERE id = r.parent       |
            LOOP DELETE FROM entries WHERE id = r.id; SELECT a AS id INTO r; END LOOP                 |
            SELECT a AS id INTO r; DELETE FROM entries WHERE id = r.id; FETCH c INTO r |
            FOREACH k IN ARRAY list LOOP DELETE FROM entries WHERE id = k; END LOOP                   | ANY ($3)
            DELETE FROM entries WHERE id = list[b]                                                    | ANY ($3)
            list[1] := b; DELETE FROM entries WHERE id = ANY (list)                                   |
            SELECT x.id INTO k FROM json_to_record(doc) x(id int); DELETE FROM entries WHERE id = k   | $4 ->> 'id'
            SELECT x.id INTO k FROM json_to_recordset(doc) x(id int); DELETE FROM entries WHERE id = k |
            PERFORM FROM accounts JOIN entries USING (id) WHERE id = a                                | $1
            PERFORM FROM accounts x JOIN entries y ON y.id = x.parent WHERE x.id = a                  |
            PERFORM FROM accounts x LEFT JOIN entries y ON y.id = x.id WHERE x.id = a                 | $1
            PERFORM FROM accounts x LEFT JOIN entries y ON y.id = x.id AND x.id = a                   |
            PERFORM FROM accounts x LEFT JOIN LATERAL (SELECT x.id) y ON y.id = a                     |
            PERFORM FROM accounts x LEFT JOIN LATERAL (SELECT FROM entries WHERE id = x.id AND x.id = a) y ON true |
            INSERT INTO entries SELECT s.i FROM (SELECT) x LEFT JOIN (SELECT a) s(i) ON false         |
            PERFORM total_of(a) FROM (SELECT id FROM entries WHERE id = a UNION SELECT id FROM accounts) s |
            PERFORM FROM accounts x FULL JOIN entries y ON y.id = x.id AND x.id = a                   |
            PERFORM (SELECT sum(amount) FROM entries WHERE id = x.id) FROM accounts x WHERE id = a    | $1
            PERFORM FROM (SELECT id, count(*) FROM entries GROUP BY id) s WHERE id = a                | $1
            PERFORM FROM (SELECT id FROM entries LIMIT 1) s WHERE id = a                              |
            PERFORM FROM (SELECT id, rank() OVER (ORDER BY id) FROM entries) s WHERE id = a           |
            PERFORM WHERE a IN (SELECT id FROM entries)                                               | $1
            PERFORM WHERE a NOT IN (SELECT id FROM entries)                                           |
            UPDATE accounts SET total = amount FROM entries e WHERE e.id = accounts.id AND e.id = a   | $1
            UPDATE accounts SET id = b WHERE id = a                                                   |
            INSERT INTO accounts (id) VALUES (a)                                                      | $1
            INSERT INTO accounts (id) VALUES (a) ON CONFLICT (id) DO UPDATE SET id = 2                |
            INSERT INTO entries SELECT id, total FROM accounts WHERE id = a                           | $1
            INSERT INTO entries SELECT parent, total FROM accounts WHERE id = a                       |
            k := a; INSERT INTO entries VALUES (k)                                                    | $1
            IF found THEN k := a; END IF; INSERT INTO entries VALUES (k)                              |
            IF found THEN k := a; END IF; INSERT INTO accounts VALUES (k)                             | $1
            INSERT INTO tickets VALUES (a, 1)                                                         | $1
            INSERT INTO tickets VALUES (a)                                                            | $1, shard1
            INSERT INTO notes SELECT total FROM accounts WHERE id = a                                 | $1, shard1
            MERGE INTO accounts USING (SELECT a) s(i) ON id = i WHEN NOT MATCHED THEN INSERT VALUES (i) | $1
            MERGE INTO accounts USING (SELECT a) s(i) ON id = i WHEN NOT MATCHED BY SOURCE THEN DELETE |
            PERFORM FROM accounts, prices WHERE id = a                                                | $1
            PERFORM FROM accounts, prices WHERE id = a FOR UPDATE                                     |
            PERFORM total_of(who => b)                                                                | $2
            PERFORM total_of(item) FROM prices                                                        |
            PERFORM sign_up(a)                                                                        | $1
            BEGIN PERFORM sign_up(a); EXCEPTION WHEN unique_violation THEN NULL; END                  |
            EXECUTE 'DELETE FROM entries WHERE id = $1' USING b                                       | $2
            EXECUTE format('DELETE FROM entries WHERE id = %L', b)                                    |
            DELETE FROM tags WHERE name = t                                                           | $5
            DELETE FROM tags WHERE name = t::char                                                     |
            PERFORM total_of(a); DECLARE x box2; BEGIN PERFORM (x).size; END                          | $1
            PERFORM total_of(a); DECLARE x box2; BEGIN PERFORM (x).volume; END                        |
            PERFORM total_of(a); DECLARE x small; BEGIN END                                           |
            PERFORM total_of(a); PERFORM '{1}'::small[]                                               |
            PERFORM total_of(a); PERFORM FROM json_to_record(doc) x(n small)                          |
            """)
    void findsTheShardOfACall(String steps, String expected) {
        Catalog catalog = Catalog.fromDdl(SCHEMA
                + "CREATE PROCEDURE p(a int, b int, list int[], doc json, t text) LANGUAGE plpgsql AS $body$"
                + " DECLARE k int; r record; c refcursor; BEGIN " + steps + "; END $body$");
        PlanOptions options = PlanOptions.of(List.of("public"), "postgres", List.of(23, 23, 1007, 114, 25), false);

        String sources = Planner.of(catalog, topology())
                .shardOf(Parser.parse("CALL p($1, $2, $3, $4, $5)").getFirst(), options)
                .map(selector -> SOURCE.matcher(selector.describe())
                        .results()
                        .map(MatchResult::group)
                        .distinct()
                        .sorted()
                        .collect(Collectors.joining(", ")))
                .orElse(null);

        assertThat(sources).isEqualTo(expected);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            INSERT           | k := NEW.id; UPDATE accounts SET total = 0 WHERE id = k                  | true
            INSERT           | k := NEW.amount; UPDATE accounts SET total = 0 WHERE id = k              | false
            INSERT           | PERFORM FROM accounts JOIN logins USING (id) WHERE id = NEW.id           | true
            INSERT           | UPDATE accounts SET total = 0 WHERE id = 1                               | false
            INSERT           | PERFORM total_of(NEW.id)                                                 | true
            INSERT           | NEW.id := 1; PERFORM total_of(NEW.id)                                    | false
            INSERT           | INSERT INTO tickets VALUES (NEW.id, 1)                                   | true
            INSERT OR DELETE | INSERT INTO tickets VALUES (NEW.id, 1)                                   | false
            INSERT OR DELETE | INSERT INTO accounts VALUES (coalesce(NEW.id, OLD.id))                   | true
            """)
    void findsWhetherATriggerKeepsToItsRowsShard(String events, String steps, boolean expected) {
        Catalog catalog = Catalog.fromDdl(SCHEMA
                + "CREATE FUNCTION fire() RETURNS trigger LANGUAGE plpgsql AS $$ DECLARE k int; BEGIN " + steps
                + "; RETURN NULL; END $$;"
                + "CREATE TRIGGER fire AFTER " + events + " ON entries FOR EACH ROW EXECUTE FUNCTION fire()");
        Placements placements = new Placements(catalog, topology());

        Footprint found = new Footprints(placements, List.of("pg_catalog", "public"), "postgres")
                .ofWrite(catalog.relation("public", "entries").orElseThrow(), Set.of(Footprints.Event.INSERT));

        assertThat(found.obstacle(placements).isEmpty()).isEqualTo(expected);
    }

    private static Topology topology() {
        Topology topology =
                Topology.ofShards(4).withSharded(table("tags"), List.of("name")).withReference(table("prices"));
        for (String name : List.of("accounts", "entries", "logins", "tickets")) {
            topology = topology.withSharded(table(name), List.of("id"));
        }
        return topology;
    }

    private static TableName table(String name) {
        return new TableName("postgres", "public", name);
    }
}
