package dev.neki.conformance.session;

import static dev.neki.conformance.session.SmallCluster.ANN;
import static dev.neki.conformance.session.SmallCluster.ROUTER;
import static dev.neki.conformance.session.SmallCluster.idOn;
import static dev.neki.conformance.session.SmallCluster.shard;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** {@code __neki.shard}, {@code __neki.fanout} and {@code __neki.target}. */
class RoutingSettingsTest {
    @Test
    void valuesAreCheckedAndShown() {
        try (Talk client = new Talk(ANN, Map.of("options", "-c __neki.fanout=MULTI"))) {
            assertThat(client.ask("SHOW __neki.fanout")).isEqualTo("multi");
            assertThat(client.ask("SELECT current_setting('__neki.target')")).isEqualTo("primary");
            assertThat(Talk.once(ROUTER, "SHOW __neki.Target")).isEqualTo("primary");
            for (String name : List.of("shard", "fanout", "target")) {
                assertThat(client.ask("SET __neki." + name + " = wrong")).isEqualTo("22023");
                assertThat(client.ask("SELECT set_config('__neki." + name + "', 'wrong', false)"))
                        .isEqualTo("22023");
            }
            assertThat(client.run("SET idle_session_timeout = '1h'").ask("SHOW ALL"))
                    .contains(";idle_session_timeout,1h,");
            client.run("SET __neki.fanout = single", "RESET ALL");
            assertThat(client.ask("SHOW __neki.fanout")).isEqualTo("multi");
        }
    }

    @Test
    void fanoutRefusesWiderStatements() {
        String two = "SELECT count(*) FROM notes WHERE id IN (%s, %s)".formatted(idOn(1), idOn(2));
        try (Talk client = new Talk(ANN).run("SET __neki.fanout = multi")) {
            assertThat(client.ask(two)).isEqualTo("2");
            assertThat(client.ask("SELECT count(*) FROM notes")).isEqualTo("0A000");
            assertThat(client.ask("UPDATE notes SET body = NULL")).isEqualTo("0A000");
            client.run("SET __neki.fanout = single");
            assertThat(client.ask(two)).isEqualTo("0A000");
            assertThat(client.ask("INSERT INTO notes SELECT generate_series(100, 120)"))
                    .isEqualTo("0A000");
            assertThat(client.ask("SELECT body FROM notes WHERE id = 7")).isEqualTo("note 7");
            assertThat(client.ask("BEGIN; INSERT INTO notes VALUES (100); ROLLBACK"))
                    .isEqualTo("ROLLBACK");
            assertThat(client.ask("BEGIN; SET LOCAL __neki.fanout = scatter; SELECT count(*) FROM notes; COMMIT"))
                    .isEqualTo("30");
        }
    }

    /** On one shard, each of these would miss the rows that hide something. */
    @Test
    void onlyOperatorsRunCodeOnAChosenShardThatNeedsOthers() {
        try (Talk operator = new Talk(ROUTER);
                Talk client = new Talk(ANN).run("SET __neki.shard = shard2")) {
            operator.run("""
                    CREATE SCHEMA chosen; GRANT USAGE ON SCHEMA chosen TO ann;
                    CREATE TABLE chosen.papers (id int PRIMARY KEY); CREATE TABLE chosen.cards (id int PRIMARY KEY);
                    SELECT __neki.shard_table('chosen.papers'), __neki.shard_table('chosen.cards');
                    ALTER TABLE chosen.papers ENABLE ROW LEVEL SECURITY; ALTER TABLE chosen.cards ENABLE ROW LEVEL SECURITY;
                    CREATE POLICY far ON chosen.papers USING (NOT EXISTS (SELECT FROM public.notes WHERE hits = papers.id));
                    CREATE POLICY near ON chosen.cards USING (NOT EXISTS (SELECT FROM public.notes WHERE notes.id = cards.id));
                    CREATE VIEW chosen.last AS SELECT max(id) FROM public.notes;
                    CREATE FUNCTION chosen.last() RETURNS int LANGUAGE sql STABLE SECURITY DEFINER AS 'SELECT max(id) FROM public.notes';
                    GRANT SELECT ON ALL TABLES IN SCHEMA chosen TO ann""");
            try {
                assertThat(List.of("TABLE chosen.papers", "TABLE chosen.last", "SELECT id, chosen.last() FROM notes"))
                        .allSatisfy(sql -> assertThat(client.ask(sql)).as(sql).isEqualTo("42501"));
                assertThat(client.ask("SELECT count(*) FROM chosen.cards JOIN notes USING (id)"))
                        .isEqualTo("0");
                assertThat(operator.run("SET __neki.shard = shard2").ask("SELECT count(*) FROM chosen.last"))
                        .isEqualTo("1");
            } finally {
                operator.run("RESET __neki.shard", "DROP SCHEMA chosen CASCADE");
            }
        }
    }

    @Test
    void aChosenShardAnswersAloneAndOnlyOperatorsWriteThere() {
        String rows = "SELECT id FROM notes ORDER BY id";
        try (Talk client = new Talk(ANN).run("SET __neki.shard = shard2");
                Talk operator = new Talk(ROUTER).run("SET __neki.shard = shard2")) {
            for (int round = 0; round < 3; round++) {
                assertThat(client.ask(rows)).isEqualTo(Talk.once(shard(2), rows));
                assertThat(client.ask("INSERT INTO notes VALUES (100)")).isEqualTo("42501");
            }
            assertThat(operator.ask("UPDATE notes SET hits = hits"))
                    .isEqualTo("UPDATE " + Talk.once(shard(2), "SELECT count(*) FROM notes"));
            assertThat(operator.ask("DROP TABLE notes")).isEqualTo("0A000");
            assertThat(client.run("RESET __neki.shard").ask("SELECT count(*) FROM notes"))
                    .isEqualTo("30");
        }
    }
}
