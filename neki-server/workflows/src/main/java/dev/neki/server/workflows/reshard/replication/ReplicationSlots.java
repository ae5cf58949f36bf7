package dev.neki.server.workflows.reshard.replication;

import static java.util.Objects.requireNonNull;

import dev.neki.eval.Format;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.coordinator.call.ShardCall;
import dev.neki.server.coordinator.call.ShardCall.Trait;
import dev.neki.server.coordinator.call.ShardRows;
import dev.neki.server.workflows.reshard.access.AdminDatabase;
import dev.neki.server.workflows.reshard.access.AdminTransaction;
import dev.neki.server.workflows.reshard.rows.MovePlan;
import dev.neki.server.workflows.reshard.rows.Transfer;
import dev.neki.topology.ShardId;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/**
 * The logical replication slots, one on each source server, from which a migration reads changes.
 *
 * @param origin the database whose changes are read
 * @param name the name of each slot and of its publication
 */
public record ReplicationSlots(AdminDatabase origin, String name) {
    /** Logs a record of the running transactions, where Postgres has a function for that. */
    public static final String LOG_RUNNING_TRANSACTIONS = """
            DO 'BEGIN IF has_function_privilege(to_regproc(''pg_log_standby_snapshot''), ''EXECUTE'') THEN PERFORM pg_log_standby_snapshot(); END IF; END'""";

    private static final String SHAPES = """
            SELECT name, c.oid, hashtextextended(ROW(c.relfilenode, c.relreplident,
                ARRAY(SELECT ROW(attname, atttypid, atttypmod, attgenerated)::text FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0 ORDER BY attnum),
                (SELECT r.oid FROM pg_publication_rel r JOIN pg_publication p ON p.oid = prpubid WHERE prrelid = c.oid AND pubname = $2),
                (SELECT ROW(oid, tgenabled)::text FROM pg_trigger WHERE tgrelid = c.oid AND tgname = 'neki_move'))::text, 0),
                pg_current_snapshot()
            FROM unnest($1) name LEFT JOIN pg_class c ON c.oid = to_regclass(name)""";

    Publication publication() {
        return new Publication(origin, name);
    }

    /** Returns those of these servers that have no working slot, as after a failover. */
    public List<ShardId> withoutSlot(List<ShardId> servers) {
        String query = "SELECT 1 FROM pg_replication_slots WHERE slot_name = $1 AND wal_status <> 'lost'";
        Map<ShardId, List<List<String>>> slots = origin.each(servers, query, name);
        return servers.stream()
                .filter(server -> requireNonNull(slots.get(server)).isEmpty())
                .toList();
    }

    /**
     * Creates the slot and the publication where they are missing. Call it only for servers from which nothing has been
     * copied yet. It blocks until the transactions that are running there have ended.
     */
    public void open(List<ShardId> servers) {
        for (ShardId server : withoutSlot(servers)) {
            close(server);
            publication().create(server);
            origin.rows(
                    server,
                    "SELECT pg_create_logical_replication_slot($1, 'pgoutput') FROM set_config('lock_timeout', '0', true)",
                    name);
        }
    }

    /** Returns the state of each source table in the reader's snapshot, keyed by transfer name, then by server name. */
    public Map<String, Map<String, CopyState.Source>> sources(AdminTransaction reader, Collection<Transfer> transfers) {
        List<String> tables =
                transfers.stream().map(Transfer::source).distinct().toList();
        Map<List<String>, CopyState.Source> seen = new HashMap<>();
        reader.each(MovePlan.sourcesOf(transfers), SHAPES, tables, name)
                .forEach((server, rows) -> rows.forEach(row -> seen.put(
                        List.of(server.name(), row.getFirst()),
                        new CopyState.Source(
                                row.get(1).isEmpty() ? 0 : Long.parseLong(row.get(1)), row.get(2), row.get(3)))));
        return transfers.stream()
                .collect(Collectors.toMap(
                        Transfer::name,
                        transfer -> transfer.sources().stream()
                                .collect(Collectors.toMap(
                                        ShardId::name,
                                        server ->
                                                requireNonNull(seen.get(List.of(server.name(), transfer.source())))))));
    }

    /** Flushes each server's WAL, since only flushed commits can be decoded, and returns an LSN after all of them. */
    public Map<ShardId, Long> flush(List<ShardId> servers) {
        String mark = """
                SELECT CASE WHEN written <= pg_current_wal_flush_lsn() THEN written ELSE pg_logical_emit_message(true, $1, '') END - '0/0'
                FROM pg_current_wal_insert_lsn() AS written, set_config('synchronous_commit', 'local', true)""";
        Map<ShardId, Long> ends = new HashMap<>();
        origin.each(servers, mark, name)
                .forEach((server, rows) ->
                        ends.put(server, Long.valueOf(rows.getFirst().getFirst())));
        return ends;
    }

    /** Starts to read the pgoutput messages up to an LSN, without advancing the slot. Each option is followed by its value. */
    public ShardRows peek(AdminTransaction reader, ShardId server, long end, List<String> options) {
        String sql =
                "SELECT data FROM pg_logical_slot_peek_binary_changes($1, '0/0'::pg_lsn + $2::numeric, NULL, VARIADIC $3)";
        Bindings bindings = AdminTransaction.bind(name, end, options).withResultFormats(List.of(Format.BINARY));
        return reader.shards().start(ShardCall.read(server, sql, bindings));
    }

    /**
     * Advances the slots to these LSNs. It also logs a running-transactions record: decoding restarts at the latest
     * such record, so a new one keeps the next round short.
     */
    public void advance(Map<ShardId, Long> positions) {
        String advance =
                "SELECT pg_replication_slot_advance(slot_name, greatest(confirmed_flush_lsn, '0/0'::pg_lsn + $2::numeric))"
                        + " FROM pg_replication_slots WHERE slot_name = $1";
        try (AdminTransaction transaction = origin.begin()) {
            transaction.call(
                    positions.keySet(),
                    server -> ShardCall.read(
                                    server, advance, AdminTransaction.bind(name, requireNonNull(positions.get(server))))
                            .with(Trait.DRAINED));
            transaction.each(positions.keySet(), LOG_RUNNING_TRANSACTIONS);
        }
    }

    /** Returns the largest amount of WAL, in bytes, that the next round must decode on any of these servers. */
    public long backlog(List<ShardId> servers) {
        String bytes =
                "SELECT pg_current_wal_lsn() - restart_lsn FROM pg_replication_slots WHERE slot_name = $1 AND restart_lsn IS NOT NULL";
        return origin.each(servers, bytes, name).values().stream()
                .flatMap(List::stream)
                .mapToLong(row -> Long.parseLong(row.getFirst()))
                .max()
                .orElse(0);
    }

    /** Removes the slot and the publication from a server, if it has them. */
    public void close(ShardId server) {
        origin.rows(
                server,
                "SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots WHERE slot_name = $1",
                name);
        publication().drop(server);
    }
}
