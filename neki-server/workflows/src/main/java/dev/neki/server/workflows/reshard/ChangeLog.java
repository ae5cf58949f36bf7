package dev.neki.server.workflows.reshard;

import static java.util.Objects.requireNonNull;

import dev.neki.eval.Format;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.coordinator.call.ShardCall;
import dev.neki.server.coordinator.call.ShardCall.Trait;
import dev.neki.server.coordinator.call.ShardRows;
import dev.neki.topology.ShardId;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** The replication slots through which a move follows its sources. */
record ChangeLog(Site origin, String name) {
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
    List<ShardId> withoutSlot(List<ShardId> servers) {
        String query = "SELECT 1 FROM pg_replication_slots WHERE slot_name = $1 AND wal_status <> 'lost'";
        Map<ShardId, List<List<String>>> slots = origin.each(servers, query, name);
        return servers.stream()
                .filter(server -> requireNonNull(slots.get(server)).isEmpty())
                .toList();
    }

    /** Makes slots on servers from which nothing has been copied. It waits for their running transactions. */
    void open(List<ShardId> servers) {
        for (ShardId server : withoutSlot(servers)) {
            close(server);
            publication().create(server);
            origin.rows(
                    server,
                    "SELECT pg_create_logical_replication_slot($1, 'pgoutput') FROM set_config('lock_timeout', '0', true)",
                    name);
        }
    }

    /** Returns the sources' tables as a transaction sees them, by the transfer's name and the server's. */
    Map<String, Map<String, Ledger.Source>> sources(Work reader, Collection<Transfer> transfers) {
        List<String> tables =
                transfers.stream().map(Transfer::source).distinct().toList();
        Map<List<String>, Ledger.Source> seen = new HashMap<>();
        reader.each(MovePlan.sourcesOf(transfers), SHAPES, tables, name)
                .forEach((server, rows) -> rows.forEach(row -> seen.put(
                        List.of(server.name(), row.getFirst()),
                        new Ledger.Source(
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

    /** Makes all commits so far durable, and so decodable, and returns a position behind them on each server. */
    Map<ShardId, Long> flush(List<ShardId> servers) {
        String mark =
                "SELECT pg_logical_emit_message(true, $1, '') - '0/0' FROM set_config('synchronous_commit', 'local', true)";
        Map<ShardId, Long> ends = new HashMap<>();
        origin.each(servers, mark, name)
                .forEach((server, rows) ->
                        ends.put(server, Long.valueOf(rows.getFirst().getFirst())));
        return ends;
    }

    /** Starts to read the pgoutput messages up to a position. The slot keeps them. */
    ShardRows peek(Work reader, ShardId server, long end) {
        String sql = "SELECT data FROM pg_logical_slot_peek_binary_changes($1, '0/0'::pg_lsn + $2::numeric, NULL,"
                + " 'proto_version', '1', 'publication_names', $3)";
        Bindings bindings = Work.bind(name, end, name).withResultFormats(List.of(Format.BINARY));
        return reader.shards().start(ShardCall.read(server, sql, bindings));
    }

    /**
     * Lets the slots forget the transactions that committed before these positions. Decoding always starts at a record
     * of the running transactions, so a new one keeps the next round short.
     */
    void advance(Map<ShardId, Long> positions) {
        String advance =
                "SELECT pg_replication_slot_advance(slot_name, greatest(confirmed_flush_lsn, '0/0'::pg_lsn + $2::numeric))"
                        + " FROM pg_replication_slots WHERE slot_name = $1";
        try (Work work = origin.begin()) {
            work.call(
                    positions.keySet(),
                    server -> ShardCall.read(server, advance, Work.bind(name, requireNonNull(positions.get(server))))
                            .with(Trait.DRAINED));
            work.each(positions.keySet(), """
                    DO 'BEGIN IF current_setting(''server_version_num'')::int >= 160000 THEN PERFORM pg_log_standby_snapshot(); END IF; END'""");
        }
    }

    /** Returns the most bytes of log that the next round must read on any of these servers. */
    long backlog(List<ShardId> servers) {
        String bytes =
                "SELECT pg_current_wal_lsn() - restart_lsn FROM pg_replication_slots WHERE slot_name = $1 AND restart_lsn IS NOT NULL";
        return origin.each(servers, bytes, name).values().stream()
                .flatMap(List::stream)
                .mapToLong(row -> Long.parseLong(row.getFirst()))
                .max()
                .orElse(0);
    }

    /** Removes the slot and the publication from a server, if it has them. */
    void close(ShardId server) {
        origin.rows(
                server,
                "SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots WHERE slot_name = $1",
                name);
        publication().drop(server);
    }
}
