package dev.neki.conformance.reshard;

import static org.assertj.core.api.Assertions.assertThat;

import dev.neki.conformance.fixture.Eventually;
import dev.neki.conformance.fixture.Program;
import dev.neki.conformance.fixture.SharedPostgres;
import dev.neki.conformance.transaction.Bank;
import dev.neki.server.cluster.LocalCluster;
import dev.neki.server.cluster.LocalClusterOptions;
import dev.neki.server.embedded.Directories;
import dev.neki.server.embedded.EmbeddedPostgres;
import dev.neki.topology.Topology;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Restores every shard from a base backup and its archive to a point that was made amid transfers. */
class RestorePointTest {
    private static final int SHARDS = 2;

    @TempDir
    Path directory;

    @Test
    void theRestoredBankHasWholeTransfersAndNothingLater() throws IOException {
        Path live = directory.resolve("live");
        Path restored = directory.resolve("restored");
        Path archive = Files.createDirectory(directory.resolve("archive"));
        try (LocalCluster cluster = start(live, Map.of())) {
            Bank.createSharded(cluster.router());
        }
        assertThat(Program.run("cp", "-Rp", live.toString(), restored.toString())
                        .status())
                .isZero();

        Map<String, String> archiving =
                Map.of("archive_mode", "on", "archive_command", "cp %p '" + archive + "'/$(basename \"$PWD\")-%f");
        String[] counts = new String[2];
        try (LocalCluster cluster = start(live, archiving);
                Database router = new Database(cluster.router());
                Bank bank = Bank.open(Duration.ofMillis(2), cluster.router())) {
            bank.awaitProgress(20);
            counts[0] = router.value("SELECT count(*) FROM transfers");
            router.run("SELECT __neki.create_restore_point('it''s noon')");
            counts[1] = router.value("SELECT count(*) FROM transfers");
            bank.awaitProgress(20);
            assertThat(router.error("SELECT __neki.create_restore_point('')")).startsWith("22023");
            assertThat(router.error("SELECT __neki.create_restore_point('it''s noon')"))
                    .startsWith("42710");
            assertThat(
                            router.rows(
                                    "SELECT name FROM __neki.restore_points WHERE complete AND NOT automatic AND positions ?& '{shard1,shard2}'"))
                    .containsExactly("it's noon");
            router.move("reshard('{shard1,shard2,shard3}')");
        }
        // The shard that has joined since has no such point, and stays as it is.
        Directories.delete(restored.resolve("shard3"));
        Files.move(live.resolve("shard3"), restored.resolve("shard3"));

        for (int shard = 1; shard <= SHARDS; shard++) {
            Path data = restored.resolve("shard" + shard);
            Files.createFile(data.resolve("recovery.signal"));
            try (EmbeddedPostgres server = EmbeddedPostgres.builder(data, SharedPostgres.PASSWORD)
                            .disposable()
                            .setting("restore_command", "cp '" + archive + "'/shard" + shard + "-%f %p")
                            .setting("recovery_target_name", "it's noon")
                            .setting("recovery_target_action", "promote")
                            .setting("hot_standby", "off")
                            .start();
                    Database postgres = new Database(server.endpoint())) {
                assertThat(postgres.value("SELECT pg_is_in_recovery()")).isEqualTo("f");
            }
        }
        try (LocalCluster cluster = start(restored, Map.of());
                Database router = new Database(cluster.router())) {
            assertThat(router.rows("""
                    SELECT id FROM accounts a WHERE balance <> 1000
                        + (SELECT coalesce(sum(amount), 0) FROM transfers WHERE target = a.id)
                        - (SELECT coalesce(sum(amount), 0) FROM transfers WHERE source = a.id)""")).isEmpty();
            assertThat(Integer.parseInt(router.value("SELECT count(*) FROM transfers")))
                    .isBetween(Integer.parseInt(counts[0]), Integer.parseInt(counts[1]));
            Eventually.until(
                    () -> router.rows("SELECT * FROM __neki.verify()").isEmpty(),
                    () -> "recovery to end what was prepared");
            assertThat(router.value("SELECT role || ': ' || problem FROM __neki.servers WHERE shard_uid = 'shard3'"))
                    .startsWith("refused")
                    .contains("has joined the cluster after the point");
            assertThat(router.error("SELECT __neki.create_restore_point('it''s noon')"))
                    .startsWith("42710");
        }
    }

    private static LocalCluster start(Path directory, Map<String, String> settings) {
        return LocalCluster.start(LocalClusterOptions.disposable(
                        directory,
                        Topology.ofShards(SHARDS),
                        LocalClusterOptions.Transport.LOCAL,
                        SharedPostgres.PASSWORD)
                .withShards(SHARDS + 1)
                .withShardSettings(settings));
    }
}
