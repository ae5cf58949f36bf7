package dev.neki.server.workflows.reshard.replication;

import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.server.coordinator.call.TransactionHook;
import dev.neki.server.workflows.reshard.access.AdminDatabase;
import dev.neki.server.workflows.reshard.access.AdminTransaction;
import dev.neki.server.workflows.reshard.rows.Transfer;
import dev.neki.server.workflows.reshard.state.WorkflowJson;
import dev.neki.topology.ShardId;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;

/**
 * Records which shadow tables are filled, and up to which snapshot of their sources. It is stored in
 * {@code __neki.move_state}, in the transaction that writes the shadows, so it is exact after any crash.
 *
 * <p>Each save sets a new random revision on all shards and requires the previous one. That stops a router which has
 * lost the workflow to another, and reveals a shard that has lost a commit in a failover. The field names of the nested
 * records are part of the stored format.
 */
public final class CopyState {
    private final ShardId authoritative;
    private final List<ShardId> others;
    private String revision = "";
    private Map<String, Copy> copies = Map.of();

    /**
     * A shadow table that has been filled.
     *
     * @param rule the {@link Transfer#rule} at the time of the copy
     * @param sources the state of the source table, by server name
     * @param verified whether its checksum has been compared with the source's
     */
    public record Copy(String rule, Map<String, Source> sources, long rows, boolean verified) {}

    /**
     * The state of one server's table that a shadow reflects.
     *
     * @param table the table's OID on that server
     * @param shape a hash that changes when the table's rows or columns change in a way that logical decoding does not
     *     report, as by a rewrite
     * @param snapshot the shadow has the changes of exactly those transactions that are visible in this snapshot
     */
    public record Source(long table, String shape, String snapshot) {}

    private record Stored(Map<String, Copy> copies) {}

    public CopyState(ShardId authoritative, List<ShardId> shards) {
        this.authoritative = authoritative;
        this.others =
                shards.stream().filter(shard -> !shard.equals(authoritative)).toList();
    }

    /**
     * Reads the state, waiting for any prepared transaction that changes it. Returns whether all shards have the same
     * revision.
     */
    public boolean load(AdminDatabase admin) {
        try (AdminTransaction transaction = admin.begin()) {
            List<String> row = transaction
                    .rows(authoritative, "SELECT revision, copies FROM __neki.move_state FOR UPDATE")
                    .getFirst();
            revision = row.getFirst();
            copies = WorkflowJson.read("{\"copies\": " + row.get(1) + "}", Stored.class)
                    .copies();
            return transaction.each(others, "SELECT revision FROM __neki.move_state FOR UPDATE").values().stream()
                    .allMatch(rows -> rows.getFirst().getFirst().equals(revision));
        }
    }

    public Map<String, Copy> copies() {
        return copies;
    }

    /** Replaces all recorded copies. This object reflects the change once the transaction commits. */
    public void save(AdminTransaction transaction, Map<String, Copy> wanted) {
        String next = Long.toString(ThreadLocalRandom.current().nextLong());
        String update = "UPDATE __neki.move_state SET revision = $2, copies = $3 WHERE revision = $1 RETURNING 1";
        if (transaction
                        .write(List.of(authoritative), update, revision, next, WorkflowJson.write(wanted))
                        .containsValue(List.of())
                || transaction.write(others, update, revision, next, "{}").containsValue(List.of())) {
            throw new PostgresException(SqlState.SERIALIZATION_FAILURE, "the state of the move has changed");
        }
        transaction.shards().hook(TransactionHook.class, () -> new TransactionHook() {
            @Override
            public void afterEnd(boolean committed) {
                if (committed) {
                    revision = next;
                    copies = Map.copyOf(wanted);
                }
            }
        });
    }

    public void save(AdminTransaction transaction, String name, Copy copy) {
        Map<String, Copy> wanted = new HashMap<>(copies);
        wanted.put(name, copy);
        save(transaction, wanted);
    }
}
