package dev.neki.server.workflows.reshard;

import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.server.coordinator.call.TransactionHook;
import dev.neki.topology.ShardId;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;

/**
 * What the shadows of a database hold. It is written in the transaction that writes them, so it is exact after any
 * crash. Its revision changes on all shards at once, which stops a router that has lost the workflow to another, and
 * shows when a shard has lost a commit in a failover.
 */
final class Ledger {
    private final ShardId authoritative;
    private final List<ShardId> others;
    private String revision = "";
    private Map<String, Copy> copies = Map.of();

    /**
     * A filled shadow.
     *
     * @param rule the {@link Transfer#rule} by which it was filled
     * @param sources by the server's name
     */
    record Copy(String rule, Map<String, Source> sources, long rows, boolean verified) {}

    /**
     * What a shadow has of one server's table: the work of exactly those transactions that the snapshot shows.
     *
     * @param shape changes when the table's rows or columns do in a way that logical decoding does not report
     */
    record Source(long table, String shape, String snapshot) {}

    private record Stored(Map<String, Copy> copies) {}

    Ledger(ShardId authoritative, List<ShardId> shards) {
        this.authoritative = authoritative;
        this.others =
                shards.stream().filter(shard -> !shard.equals(authoritative)).toList();
    }

    /** Reads the ledger once no commit of it is in doubt, and tells whether the shards agree on it. */
    boolean load(Site site) {
        try (Work work = site.begin()) {
            List<String> row = work.rows(authoritative, "SELECT revision, copies FROM __neki.move_state FOR UPDATE")
                    .getFirst();
            revision = row.getFirst();
            copies = Json.read("{\"copies\": " + row.get(1) + "}", Stored.class).copies();
            return work.each(others, "SELECT revision FROM __neki.move_state FOR UPDATE").values().stream()
                    .allMatch(rows -> rows.getFirst().getFirst().equals(revision));
        }
    }

    Map<String, Copy> copies() {
        return copies;
    }

    /** Writes these copies in place of all. The ledger has them once the transaction commits. */
    void save(Work work, Map<String, Copy> wanted) {
        String next = Long.toString(ThreadLocalRandom.current().nextLong());
        String update = "UPDATE __neki.move_state SET revision = $2, copies = $3 WHERE revision = $1 RETURNING 1";
        if (work.write(List.of(authoritative), update, revision, next, Json.write(wanted))
                        .containsValue(List.of())
                || work.write(others, update, revision, next, "{}").containsValue(List.of())) {
            throw new PostgresException(SqlState.SERIALIZATION_FAILURE, "the state of the move has changed");
        }
        work.shards().hook(TransactionHook.class, () -> new TransactionHook() {
            @Override
            public void afterEnd(boolean committed) {
                if (committed) {
                    revision = next;
                    copies = Map.copyOf(wanted);
                }
            }
        });
    }

    void save(Work work, String name, Copy copy) {
        Map<String, Copy> wanted = new HashMap<>(copies);
        wanted.put(name, copy);
        save(work, wanted);
    }
}
