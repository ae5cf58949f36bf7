package dev.neki.server.workflows.reshard.access;

import dev.neki.pgwire.Diagnostic;
import dev.neki.server.coordinator.participant.Characteristics;
import dev.neki.server.coordinator.participant.TransactionClient;
import dev.neki.server.coordinator.replica.ReplicaReads;
import dev.neki.sidecar.Login;
import dev.neki.sidecar.Settings;
import dev.neki.topology.ShardId;
import io.netty.buffer.ByteBuf;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The login and settings of a workflow's transactions, which belong to no client session. */
public record WorkflowClient(Login login, Characteristics defaults, ReplicaReads replicaReads, boolean superuser)
        implements TransactionClient {
    /** Tells the workflow's connections apart in {@code pg_stat_activity}. */
    public static final String APPLICATION = "neki workflow";

    /** With a lock timeout, a workflow backs out of any deadlock and retries. */
    private static final Duration LOCK_TIMEOUT = Duration.ofSeconds(5);

    /** These make each value print the same on every server and parse back unchanged, and let no policy hide a row. */
    public static final Map<String, String> EXACT_ROWS = Map.ofEntries(
            Map.entry("datestyle", "ISO, MDY"),
            Map.entry("intervalstyle", "postgres"),
            Map.entry("timezone", "UTC"),
            Map.entry("extra_float_digits", "3"),
            Map.entry("bytea_output", "hex"),
            Map.entry("lc_monetary", "C"),
            Map.entry("xmloption", "content"),
            Map.entry("array_nulls", "on"),
            Map.entry("quote_all_identifiers", "off"),
            Map.entry("row_security", "off"));

    private static final Settings OF_ANY_ROLE = settingsWith(Map.of());

    /** These also disable triggers. */
    private static final Settings OF_SUPERUSER =
            settingsWith(Map.of("session_replication_role", "replica", "__neki.raw_rows", "on"));

    private static Settings settingsWith(Map<String, String> more) {
        Map<String, String> all = new HashMap<>(EXACT_ROWS);
        all.put("application_name", APPLICATION);
        all.put("synchronous_commit", "on");
        all.put("jit", "off");
        all.put("client_min_messages", "error");
        all.put("lock_timeout", Long.toString(LOCK_TIMEOUT.toMillis()));
        all.putAll(more);
        return new Settings(all);
    }

    @Override
    public Settings settings() {
        return superuser ? OF_SUPERUSER : OF_ANY_ROLE;
    }

    @Override
    public @Nullable Settings replicaSettings() {
        return null;
    }

    @Override
    public boolean isLimitedToOneShard() {
        return false;
    }

    @Override
    public List<ShardId> shards() {
        return List.of();
    }

    @Override
    public boolean standardConformingStrings() {
        return true;
    }

    @Override
    public Duration deadlockTimeout() {
        return Duration.ofSeconds(1);
    }

    @Override
    public Duration lockTimeout() {
        return LOCK_TIMEOUT;
    }

    @Override
    public int typeOnShard(ShardId shard, int oid) {
        return oid;
    }

    @Override
    public void notice(Diagnostic notice) {}

    @Override
    public void notification(ByteBuf buffer, int offset, int length) {}

    @Override
    public void stateLost(Diagnostic cause) {}
}
