package dev.neki.server.workflows.stream.slot;

import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A replication slot of the cluster, as it is stored.
 *
 * @param id names the slots on the servers
 * @param confirmed the position that the consumer has confirmed, or 0 while the slot is being created
 * @param holder the number of the last {@link SlotLease}
 * @param active whether that lease still holds
 */
public record Slot(
        String name,
        long id,
        long databaseOid,
        String database,
        boolean temporary,
        boolean twoPhase,
        boolean failover,
        long confirmed,
        Checkpoint checkpoint,
        @Nullable Publications publications,
        long holder,
        boolean active) {
    /** Starts the name of every slot that the servers have for the cluster's. */
    static final String PREFIX = "neki_stream_";

    /**
     * All that a stream needs in order to go on from a cut. The maps are by the shards' names.
     *
     * @param resume the LSN before which a shard has logged nothing that a later cut is the first to show
     * @param copies the OIDs of the reference tables whose changes are taken from another shard
     */
    public record Checkpoint(long cut, Map<String, Long> resume, Map<String, Set<Long>> copies) {}

    /**
     * The publications that have been streamed. The positions inside a cut's range depend on them, so a consumer that stops
     * halfway and then asks for others gets the rest of that range as it would have.
     *
     * @param formerUntil the number of the last cut for which the former ones hold
     */
    public record Publications(String names, String former, long formerUntil) {
        /** Returns those that hold for the changes that a cut is the first to show. */
        public String upTo(long cut) {
            return cut <= formerUntil ? former : names;
        }

        /** Returns those of a stream that starts at a position. */
        public Publications startingAt(long position, String wanted) {
            long cut = Positions.cutOf(position);
            return new Publications(wanted, upTo(cut), cut);
        }
    }

    /** Returns the name of the slots that keep the shards' logs until the consumer has confirmed them. */
    public String nameOnServers() {
        return PREFIX + Long.toHexString(id);
    }

    /** Returns the name of the copies of those slots, which the holder moves on as it reads. */
    public String nameOfReaders() {
        return nameOnServers() + "_" + Long.toHexString(holder);
    }

    /** Returns the process id by which clients know the holder's session. */
    public int processId() {
        return (int) holder;
    }

    /** Whether its creation has ended. */
    public boolean isReady() {
        return confirmed != 0;
    }

    /** Returns the error for a stream that cannot go on without a gap. */
    public PostgresException lost(String cause) {
        return Diagnostic.error(
                        SqlState.OBJECT_NOT_IN_PREREQUISITE_STATE,
                        "can no longer get changes from replication slot \"" + name + "\"")
                .withDetail(cause)
                .withHint("Drop the slot, create it again, and copy the tables anew.")
                .toException();
    }
}
