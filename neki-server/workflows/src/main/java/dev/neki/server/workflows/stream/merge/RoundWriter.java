package dev.neki.server.workflows.stream.merge;

import dev.neki.eval.ByteSink;
import dev.neki.parser.ast.QualifiedName;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.server.engine.context.StreamMarks;
import dev.neki.server.workflows.reshard.access.AdminDatabase;
import dev.neki.server.workflows.reshard.access.Cluster;
import dev.neki.server.workflows.reshard.replication.PgOutput;
import dev.neki.server.workflows.stream.slot.Cut;
import dev.neki.server.workflows.stream.slot.Positions;
import dev.neki.server.workflows.stream.slot.Slot;
import dev.neki.topology.ShardId;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;

/**
 * Sends the transactions of one round after another, as pgoutput would on one Postgres. Each spooled change takes one position,
 * whether or not it is sent, and each transaction two more, for its commit and its end.
 */
public final class RoundWriter {
    /** Some consumers confirm a message's position plus its length, which must not reach the next commit. */
    private static final int BETWEEN_TRANSACTIONS = 32;

    private final StreamOptions options;
    private final MessageOutput output;
    private final ConsumerEncoding encoding;
    private final TableDescriptions tables;
    private final long start;
    private final Map<String, Set<Long>> copies = new HashMap<>();
    private long position;

    /**
     * Makes the writer of a stream.
     *
     * @param from the cut that the first round follows
     * @param start transactions that commit before this position are not sent
     */
    public RoundWriter(
            Cluster cluster,
            AdminDatabase admin,
            StreamOptions options,
            MessageOutput output,
            Slot.Checkpoint from,
            long start) {
        this.options = options;
        this.output = output;
        this.encoding = new ConsumerEncoding(options.charset());
        this.tables = new TableDescriptions(cluster, admin, output, encoding);
        this.start = start;
        from.copies().forEach((shard, oids) -> copies.put(shard, new HashSet<>(oids)));
    }

    /** Sends a round, and returns the shards' copies of reference tables as of its last cut. */
    public Map<String, Set<Long>> write(Round round) {
        round.logs().stream()
                .flatMap(log -> log.parts().stream())
                .collect(Collectors.groupingBy(part -> part.cut, TreeMap::new, Collectors.toList()))
                .forEach((index, parts) -> write(round.cuts().get(index), CommitOrder.of(parts)));
        tables.endRound();
        copies.keySet()
                .retainAll(round.cuts().getLast().members().stream()
                        .map(ShardId::name)
                        .toList());
        return copies.entrySet().stream()
                .collect(Collectors.toMap(Map.Entry::getKey, shard -> Set.copyOf(shard.getValue())));
    }

    private void write(Cut cut, List<List<Part>> transactions) {
        position = Positions.beforeChangesOf(cut.number());
        List<ShardId> shards = cut.sources();
        for (List<Part> parts : transactions) {
            // The shards' transaction IDs grow side by side, and would often be the same.
            int xid = parts.getFirst().xid * shards.size()
                    + shards.indexOf(parts.getFirst().log.shard());
            Transaction transaction = new Transaction(parts, xid);
            if (transaction.end > Positions.ofCut(cut.number())) {
                throw new PostgresException(
                        SqlState.PROGRAM_LIMIT_EXCEEDED,
                        "the change stream cannot number so many changes that have committed at once");
            }
            transaction.write();
            position += BETWEEN_TRANSACTIONS;
        }
    }

    /** How far a part has been written. */
    private final class Cursor {
        final Part part;
        final Set<Long> copied;
        final Map<QualifiedName, Integer> truncations = new HashMap<>();
        Set<Long> moving = Set.of();
        long offset;
        long step;

        Cursor(Part part) {
            this.part = part;
            this.offset = part.start;
            this.copied = copies.computeIfAbsent(part.log.shard().name(), shard -> new HashSet<>());
            copied.addAll(part.createdCopies);
        }

        void apply(Mark mark) {
            switch (mark.kind()) {
                case STEP -> step = mark.number();
                case COMMIT -> throw new IllegalArgumentException("a commit's stamp is not spooled");
                case MOVING -> moving = mark.numbers();
                case COPIES, CREATED_COPIES -> copied.addAll(mark.numbers());
                case ORIGINALS -> copied.removeAll(mark.numbers());
            }
        }
    }

    private final class Transaction {
        private final List<Part> parts;
        private final Part first;
        private final int xid;
        private final long commit;
        private final long end;
        private final boolean wanted;
        private final Map<QualifiedName, Integer> truncations = new HashMap<>();
        private boolean begun;

        Transaction(List<Part> parts, int xid) {
            this.parts = parts;
            this.first = parts.getFirst();
            this.xid = xid;
            this.commit =
                    position + parts.stream().mapToLong(part -> part.changes).sum() + 1;
            this.end = commit + 1;
            // The last position that a consumer has of a lone message is that of the message itself.
            this.wanted = (first.transactional ? commit >= start : commit - 1 > start)
                    && (options.anyOrigin() || first.origin == null);
        }

        /** Takes the parts' changes in the order of their steps, which is that in which the router has asked for them. */
        void write() {
            List<Cursor> cursors = parts.stream().map(Cursor::new).collect(Collectors.toCollection(ArrayList::new));
            while (!cursors.isEmpty()) {
                Cursor next = Collections.min(cursors, Comparator.comparingLong(cursor -> cursor.step));
                if (!writeStep(next)) {
                    cursors.remove(next);
                }
            }
            if (begun) {
                ByteSink message = output.begin(end, 'C');
                message.putByte(0);
                message.putLong(commit);
                message.putLong(end);
                message.putLong(first.time);
                output.end();
            }
            position = end;
        }

        /** Returns whether the part has another step. */
        private boolean writeStep(Cursor cursor) {
            while (cursor.offset < cursor.part.end) {
                Spool.Entry entry = cursor.part.log.entry(cursor.offset);
                cursor.offset = entry.next();
                if (entry.kind() == ShardLog.MARK) {
                    Mark mark = Mark.read(entry.body());
                    cursor.apply(mark);
                    if (mark.kind() == StreamMarks.Kind.STEP) {
                        return true;
                    }
                    continue;
                }
                position++;
                if (wanted) {
                    switch (entry.kind()) {
                        case 'T' -> truncate(cursor, entry.body());
                        case 'M' -> logicalMessage(entry.body());
                        default -> row(cursor, entry);
                    }
                }
            }
            return false;
        }

        /** A row that changes shards is moved as it is and then updated, so that update is all that the consumer gets. */
        private void row(Cursor cursor, Spool.Entry entry) {
            PgOutput.Table table = cursor.part.log.table(entry.table());
            if (!cursor.copied.contains(table.oid()) && !cursor.moving.contains(table.oid())) {
                begin();
                int oid = tables.send(cursor.part.log, table);
                ByteSink message = output.begin(position, entry.kind());
                message.putInt(oid);
                encoding.putRows(message, entry.body(), table);
                output.end();
            }
        }

        /** Every shard runs a TRUNCATE, and the first to do so stands for all. */
        private void truncate(Cursor cursor, ByteBuffer body) {
            byte flags = body.get();
            List<Integer> oids = new ArrayList<>();
            while (body.hasRemaining()) {
                PgOutput.Table table = cursor.part.log.table(body.getInt());
                QualifiedName name = QualifiedName.of(table.schema(), table.name());
                int count = cursor.truncations.merge(name, 1, Integer::sum);
                if (count > truncations.getOrDefault(name, 0)) {
                    truncations.put(name, count);
                    begin();
                    oids.add(tables.send(cursor.part.log, table));
                }
            }
            if (!oids.isEmpty()) {
                ByteSink message = output.begin(position, 'T');
                message.putInt(oids.size());
                message.putByte(flags);
                oids.forEach(message::putInt);
                output.end();
            }
        }

        private void logicalMessage(ByteBuffer body) {
            if (options.messages()) {
                if (first.transactional) {
                    begin();
                }
                ByteSink message = output.begin(position, 'M');
                message.putByte(first.transactional ? 1 : 0);
                message.putLong(position);
                encoding.putString(message, PgOutput.string(body));
                endWith(message, body);
            }
        }

        /** Like pgoutput, it sends nothing of a transaction that has nothing for the consumer. */
        private void begin() {
            if (!begun) {
                begun = true;
                ByteSink message = output.begin(position, 'B');
                message.putLong(commit);
                message.putLong(first.time);
                message.putInt(xid);
                output.end();
                if (first.origin != null) {
                    endWith(output.begin(position, 'O'), ByteBuffer.wrap(first.origin));
                }
            }
        }

        private void endWith(ByteSink message, ByteBuffer rest) {
            ConsumerEncoding.putRest(message, rest);
            output.end();
        }
    }
}
