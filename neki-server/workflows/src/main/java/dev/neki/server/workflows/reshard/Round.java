package dev.neki.server.workflows.reshard;

import static java.util.Objects.requireNonNull;

import dev.neki.eval.row.Row;
import dev.neki.eval.row.RowBatch;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.planner.catalog.Attribute;
import dev.neki.server.coordinator.call.ShardRows;
import dev.neki.topology.ShardId;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Brings shadows up to one snapshot of all their sources.
 *
 * <p>A shadow gets the transactions that this snapshot shows and its own does not. So no position in the log has to be
 * exact, and what it holds afterwards is a state that the whole table has been in.
 */
final class Round implements AutoCloseable {
    private final ChangeLog changes;
    private final Ledger ledger;
    private final List<Transfer> transfers;
    private final List<ShardId> servers;
    private final Work reader;
    private final Map<ShardId, Long> positions = new HashMap<>();
    private long count;

    /** Takes the snapshot, for transfers that have been copied. */
    Round(ChangeLog changes, Ledger ledger, List<Transfer> transfers) {
        this.changes = changes;
        this.ledger = ledger;
        this.transfers = transfers;
        this.servers = MovePlan.sourcesOf(transfers);
        this.reader = changes.origin().snapshot(servers);
    }

    /** Returns a transaction that has the snapshot. */
    Work reader() {
        return reader;
    }

    /** Applies the changes in a transaction, and returns how many rows have come or gone. With none it writes nothing. */
    long apply(Work writer) {
        Map<String, Map<String, Ledger.Source>> now = changes.sources(reader, transfers);
        Map<String, Ledger.Copy> copies = new HashMap<>(ledger.copies());
        for (Transfer transfer : transfers) {
            Ledger.Copy copy = copyOf(transfer);
            Map<String, Ledger.Source> sources = requireNonNull(now.get(transfer.name()));
            if (!sameShapes(copy, sources)) {
                throw new PostgresException(SqlState.OBJECT_IN_USE, "table " + transfer.source() + " has changed");
            }
            copies.put(transfer.name(), new Ledger.Copy(copy.rule(), sources, copy.rows(), copy.verified()));
        }
        positions.putAll(changes.flush(servers));
        List<ShardRows> streams = servers.stream()
                .map(server -> changes.peek(reader, server, requireNonNull(positions.get(server))))
                .toList();
        RowBatches batches = new RowBatches(
                writer, "INSERT INTO __neki.changes SELECT $1, CASE WHEN $2 THEN 1 ELSE -1 END, unnest($3)");
        Map<String, RowPipe> pipes = transfers.stream()
                .collect(Collectors.toMap(
                        Transfer::name, transfer -> RowPipe.of(transfer, writer, batches.sink(transfer))));
        streams.forEach(stream -> read(stream, new Changes(stream.shard(), now, pipes)));
        pipes.values().forEach(RowPipe::finish);
        Set<ShardId> changed = batches.finish();
        if (count > 0) {
            ledger.save(writer, copies);
            writer.write(changed, "SELECT __neki.apply_changes()");
        }
        return count;
    }

    /** Lets the sources forget what has been applied, once that has committed. */
    void confirm() {
        changes.advance(positions);
        changes.publication().forgetLoggedRows(servers);
    }

    static boolean sameShapes(Ledger.Copy copy, Map<String, Ledger.Source> now) {
        return now.entrySet().stream().allMatch(source -> {
            Ledger.Source then = copy.sources().get(source.getKey());
            return then != null && then.shape().equals(source.getValue().shape());
        });
    }

    @Override
    public void close() {
        reader.close();
    }

    private Ledger.Copy copyOf(Transfer transfer) {
        return requireNonNull(ledger.copies().get(transfer.name()));
    }

    private static void read(ShardRows stream, Changes listener) {
        PgOutput decoder = new PgOutput(listener);
        Row row = new Row(1);
        for (RowBatch batch = stream.next(); batch != null; batch = stream.next()) {
            for (int offset = batch.start(); offset < batch.end(); offset = row.end()) {
                row.point(batch.bytes(), offset);
                decoder.read(ByteBuffer.wrap(row.bytes(), row.offset(0), row.length(0)));
            }
        }
    }

    private record Follower(Transfer transfer, RowPipe pipe, Snapshot has) {}

    /** Sorts out one server's changes. */
    private final class Changes implements PgOutput.Listener {
        private final ShardId server;
        private final Map<Long, List<Follower>> followers = new HashMap<>();
        private Snapshot wanted = new Snapshot(0, Set.of());
        private long transaction;

        Changes(ShardId server, Map<String, Map<String, Ledger.Source>> now, Map<String, RowPipe> pipes) {
            this.server = server;
            for (Transfer transfer : transfers) {
                Ledger.Source had = copyOf(transfer).sources().get(server.name());
                if (had != null) {
                    wanted = Snapshot.parse(requireNonNull(
                                    requireNonNull(now.get(transfer.name())).get(server.name()))
                            .snapshot());
                    followers
                            .computeIfAbsent(had.table(), absent -> new ArrayList<>())
                            .add(new Follower(
                                    transfer,
                                    requireNonNull(pipes.get(transfer.name())),
                                    Snapshot.parse(had.snapshot())));
                }
            }
        }

        @Override
        public void begin(int number, long commitPosition) {
            transaction = wanted.widen(number);
            if (!wanted.shows(transaction)) {
                positions.merge(server, commitPosition, Math::min);
            }
        }

        @Override
        public boolean wants(long table) {
            return wanted.shows(transaction)
                    && followers.getOrDefault(table, List.of()).stream()
                            .anyMatch(each -> !each.has().shows(transaction));
        }

        @Override
        public void row(long table, boolean added, List<String> columns, byte[] @Nullable [] fields) {
            for (Follower follower : requireNonNull(followers.get(table))) {
                if (!follower.has().shows(transaction)) {
                    follower.pipe().add(added, inOrder(follower.transfer(), columns, fields));
                    count++;
                }
            }
        }

        /** Not all logged columns are needed, and an imported table may have them in another order. */
        private static byte[] @Nullable [] inOrder(Transfer transfer, List<String> logged, byte[] @Nullable [] fields) {
            List<String> columns = logged.isEmpty()
                    ? transfer.base().columns().stream().map(Attribute::name).toList()
                    : logged;
            if (columns.equals(transfer.columns())) {
                return fields;
            }
            if (!columns.containsAll(transfer.columns())) {
                throw new PostgresException("XX001", "the columns of table " + transfer.source() + " have changed");
            }
            return transfer.columns().stream()
                    .map(name -> fields[columns.indexOf(name)])
                    .toArray(byte[][]::new);
        }
    }
}
