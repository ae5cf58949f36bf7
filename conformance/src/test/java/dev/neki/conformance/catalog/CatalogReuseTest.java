package dev.neki.conformance.catalog;

import static org.assertj.core.api.Assertions.assertThat;

import dev.neki.conformance.fixture.SharedCluster;
import dev.neki.conformance.fixture.Sql;
import dev.neki.conformance.runner.WireClient;
import dev.neki.server.embedded.Endpoint;
import dev.neki.topology.ShardId;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** The router uses a transaction's last read of the catalog again, and only for as long as it is right. */
class CatalogReuseTest {
    private static final Endpoint DATABASE = SharedCluster.BY_ID.freshDatabase();

    private final WireClient first = WireClient.connect(DATABASE);
    private final WireClient second = WireClient.connect(DATABASE);

    @AfterEach
    void close() {
        first.close();
        second.close();
    }

    /** Only a load scans {@code pg_ts_dict}. It would wait until the holder of the lock is disconnected. */
    @Test
    void aCommittedChangeIsNotLoadedAgain() {
        Endpoint authoritative = SharedCluster.BY_ID
                .cluster()
                .shards()
                .get(new ShardId("shard1"))
                .endpoint()
                .withDatabase(DATABASE.database());
        try (WireClient direct = WireClient.connect(authoritative)) {
            run(first, "CREATE TABLE loaded_once (id serial PRIMARY KEY)");
            run(direct, "SET idle_in_transaction_session_timeout = '30s'", "BEGIN", "LOCK pg_catalog.pg_ts_dict");

            assertThat(Sql.value(second, "INSERT INTO loaded_once DEFAULT VALUES RETURNING id"))
                    .isEqualTo("1");
            assertThat(Sql.value(direct, "COMMIT")).isEqualTo("COMMIT");
        }
    }

    @Test
    void aChangeThatCommitsMeanwhileIsNotLost() {
        run(first, "CREATE TABLE altered (id int)", "SELECT __neki.shard_table('altered', 'id')");
        run(first, "INSERT INTO altered SELECT generate_series(1, 20)");
        run(first, "BEGIN", "CREATE TABLE began_first ()");
        run(second, "ALTER TABLE altered ADD n int DEFAULT 2");
        run(first, "COMMIT");

        assertThat(Sql.value(second, "SELECT sum(n) FROM altered")).isEqualTo("40");
    }

    @Test
    void aChangeThatWasRolledBackIsForgotten() {
        run(first, "CREATE TABLE renamed (id int)", "SELECT __neki.shard_table('renamed', 'id')");
        run(first, "INSERT INTO renamed SELECT generate_series(1, 20)");
        run(first, "BEGIN", "CREATE TABLE kept ()", "SAVEPOINT s", "ALTER TABLE renamed RENAME id TO number");
        run(first, "ROLLBACK TO s", "COMMIT");

        assertThat(Sql.value(second, "SELECT sum(id) FROM renamed")).isEqualTo("210");
    }

    @Test
    void temporaryTablesStayWithTheirSession() {
        Endpoint database = SharedCluster.BY_ID.freshDatabase(
                "CREATE TABLE hidden (id int)",
                "SELECT __neki.shard_table('hidden', 'id')",
                "INSERT INTO hidden SELECT generate_series(1, 20)");
        try (WireClient owner = WireClient.connect(database)) {
            run(owner, "BEGIN", "CREATE TEMP TABLE hidden (id int)", "CREATE TABLE lasting ()", "COMMIT");

            assertThat(Sql.value(database, "SELECT count(*) FROM hidden")).isEqualTo("20");
        }
    }

    private static void run(WireClient client, String... statements) {
        Stream.of(statements).forEach(sql -> client.query(sql).orThrow());
    }
}
