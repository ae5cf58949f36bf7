package dev.neki.server.coordinator.transaction;

import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.coordinator.call.ShardCall;
import dev.neki.server.coordinator.call.ShardCall.Trait;
import dev.neki.server.coordinator.participant.Participant;
import dev.neki.topology.ShardId;
import java.util.Collection;
import java.util.List;

/**
 * Makes a SERIALIZABLE transaction that has used several shards serializable over all of them.
 *
 * <p>Each shard's Postgres keeps its own part of the history serializable, but two shards could choose opposite orders, as in a
 * write skew with one row on each. So just before it commits, such a transaction updates one row, the ticket, on each shard that
 * it has used. Of two that overlap in time and share a shard, only one can then commit, and every shard orders them as they have
 * committed. A transaction that has written nothing only reads the tickets, which places it among the others at its snapshot.
 */
record Tickets(Transaction transaction) {
    private static final String TAKE = "SELECT __neki.take_ticket($1, $2)";

    void take(Collection<ShardId> shards) {
        boolean writes = transaction.participants().enlisted().stream().anyMatch(Participant::wrote);
        Bindings bindings = new Bindings(
                List.of(Bindings.Parameter.permit("ticket"), Bindings.Parameter.text(0, String.valueOf(writes))),
                List.of());
        List<ShardCall> calls = shards.stream()
                .map(shard -> ShardCall.read(shard, TAKE, bindings)
                        .with(Trait.DRAINED)
                        .with(Trait.QUIET)
                        .withIf(writes, Trait.WRITES))
                .toList();
        try {
            new StatementShards(transaction, StatementScope.UNPLANNED).runAll(calls);
        } catch (PostgresException failure) {
            boolean conflict = failure.sqlState().equals(SqlState.SERIALIZATION_FAILURE)
                    || failure.sqlState().equals(SqlState.LOCK_NOT_AVAILABLE);
            throw conflict ? conflict() : failure;
        }
    }

    private static PostgresException conflict() {
        return Diagnostic.error(
                        SqlState.SERIALIZATION_FAILURE,
                        "could not serialize access due to read/write dependencies among transactions")
                .withDetail("Another SERIALIZABLE transaction that spans shards has written at the same time.")
                .withHint("The transaction might succeed if retried.")
                .toException();
    }
}
