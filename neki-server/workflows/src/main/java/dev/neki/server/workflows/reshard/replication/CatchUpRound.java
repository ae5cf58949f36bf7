package dev.neki.server.workflows.reshard.replication;

import static java.util.Objects.requireNonNull;

import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.planner.catalog.Attribute;
import dev.neki.server.coordinator.call.ShardRows;
import dev.neki.server.workflows.reshard.access.AdminTransaction;
import dev.neki.server.workflows.reshard.rows.MovePlan;
import dev.neki.server.workflows.reshard.rows.RowPipe;
import dev.neki.server.workflows.reshard.rows.ShadowWriter;
import dev.neki.server.workflows.reshard.rows.Transfer;
import dev.neki.topology.ShardId;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * One round of catching up: it brings the shadow tables up to one consistent snapshot of all their sources.
 *
 * <p>A shadow gets the changes of those transactions that are visible in the round's snapshot and were not in the
 * shadow's previous one. Filtering by snapshot means that no LSN has to be exact, and that a shadow always holds a
 * state that the whole table has been in.
 */
public final class CatchUpRound implements AutoCloseable {
    private final ReplicationSlots slots;
    private final CopyState copyState;
    private final List<Transfer> transfers;
    private final List<ShardId> servers;
    private final AdminTransaction reader;
    private final Map<ShardId, Long> positions = new HashMap<>();
    private long count;

    /** Takes the round's snapshot. The initial copy of each transfer must be complete. */
    public CatchUpRound(ReplicationSlots slots, CopyState copyState, List<Transfer> transfers) {
        this.slots = slots;
        this.copyState = copyState;
        this.transfers = transfers;
        this.servers = MovePlan.sourcesOf(transfers);
        this.reader = slots.origin().snapshot(servers);
    }

    /** Returns a transaction that has the snapshot. */
    public AdminTransaction reader() {
        return reader;
    }

    /**
     * Applies the changes in the writer's transaction, and returns the number of rows added or removed. If that is
     * zero, nothing is written.
     */
    public long apply(AdminTransaction writer) {
        Map<String, Map<String, CopyState.Source>> now = slots.sources(reader, transfers);
        Map<String, CopyState.Copy> copies = new HashMap<>(copyState.copies());
        for (Transfer transfer : transfers) {
            CopyState.Copy copy = copyOf(transfer);
            Map<String, CopyState.Source> sources = requireNonNull(now.get(transfer.name()));
            if (!sameShapes(copy, sources)) {
                throw new PostgresException(SqlState.OBJECT_IN_USE, "table " + transfer.source() + " has changed");
            }
            copies.put(transfer.name(), new CopyState.Copy(copy.rule(), sources, copy.rows(), copy.verified()));
        }
        positions.putAll(slots.flush(servers));
        List<String> options = List.of("proto_version", "1", "publication_names", slots.name());
        List<ShardRows> streams = servers.stream()
                .map(server -> slots.peek(reader, server, requireNonNull(positions.get(server)), options))
                .toList();
        ShadowWriter batches = new ShadowWriter(
                writer, "INSERT INTO __neki.changes SELECT $1, CASE WHEN $2 THEN 1 ELSE -1 END, unnest($3)");
        Map<String, RowPipe> pipes = transfers.stream()
                .collect(Collectors.toMap(
                        Transfer::name, transfer -> RowPipe.of(transfer, writer, batches.sink(transfer))));
        streams.forEach(
                stream -> PgOutput.forEach(stream, new PgOutputDecoder(new Changes(stream.shard(), now, pipes))::read));
        pipes.values().forEach(RowPipe::finish);
        Set<ShardId> changed = batches.finish();
        if (count > 0) {
            copyState.save(writer, copies);
            writer.write(changed, "SELECT __neki.apply_changes()");
        }
        return count;
    }

    /** Advances the slots past what has been applied. Call it only after the writer has committed. */
    public void confirm() {
        slots.advance(positions);
        slots.publication().forgetLoggedRows(servers);
    }

    public static boolean sameShapes(CopyState.Copy copy, Map<String, CopyState.Source> now) {
        return now.entrySet().stream().allMatch(source -> {
            CopyState.Source then = copy.sources().get(source.getKey());
            return then != null && then.shape().equals(source.getValue().shape());
        });
    }

    @Override
    public void close() {
        reader.close();
    }

    private CopyState.Copy copyOf(Transfer transfer) {
        return requireNonNull(copyState.copies().get(transfer.name()));
    }

    private record Subscriber(Transfer transfer, RowPipe pipe, XidSnapshot has) {}

    /** Passes each of one server's changes to the shadows that do not have it yet. */
    private final class Changes implements PgOutputDecoder.Listener {
        private final ShardId server;
        private final Map<Long, List<Subscriber>> subscribers = new HashMap<>();
        private XidSnapshot wanted = new XidSnapshot(0, Set.of());
        private long transaction;

        Changes(ShardId server, Map<String, Map<String, CopyState.Source>> now, Map<String, RowPipe> pipes) {
            this.server = server;
            for (Transfer transfer : transfers) {
                CopyState.Source had = copyOf(transfer).sources().get(server.name());
                if (had != null) {
                    wanted = XidSnapshot.parse(requireNonNull(
                                    requireNonNull(now.get(transfer.name())).get(server.name()))
                            .snapshot());
                    subscribers
                            .computeIfAbsent(had.table(), absent -> new ArrayList<>())
                            .add(new Subscriber(
                                    transfer,
                                    requireNonNull(pipes.get(transfer.name())),
                                    XidSnapshot.parse(had.snapshot())));
                }
            }
        }

        @Override
        public void begin(int number, long commitPosition) {
            transaction = wanted.extend(number);
            if (!wanted.isVisible(transaction)) {
                positions.merge(server, commitPosition, Math::min);
            }
        }

        @Override
        public boolean wants(long table) {
            return wanted.isVisible(transaction)
                    && subscribers.getOrDefault(table, List.of()).stream()
                            .anyMatch(each -> !each.has().isVisible(transaction));
        }

        @Override
        public void row(long table, boolean added, List<String> columns, byte[] @Nullable [] fields) {
            for (Subscriber subscriber : requireNonNull(subscribers.get(table))) {
                if (!subscriber.has().isVisible(transaction)) {
                    subscriber.pipe().add(added, inOrder(subscriber.transfer(), columns, fields));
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
