package dev.neki.server.workflows.stream.merge;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.google.common.collect.Iterables;
import dev.neki.parser.ast.QualifiedName;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.planner.catalog.Placements;
import dev.neki.server.coordinator.commit.TransactionName;
import dev.neki.server.engine.context.StreamMarks;
import dev.neki.server.workflows.reshard.replication.PgOutput;
import dev.neki.server.workflows.reshard.replication.XidSnapshot;
import dev.neki.server.workflows.stream.slot.Cut;
import dev.neki.topology.ShardId;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The transactions of one shard that the cuts of a round are the first to show. It reads pgoutput's protocol 3 with two-phase decoding, which
 * gives a prepared transaction's changes at its PREPARE, together with its name.
 */
final class ShardLog implements AutoCloseable {
    /** The one kind of spooled entry that is not pgoutput's own. */
    static final byte MARK = 'm';

    private static final Set<String> OWN_SCHEMAS = Set.of(Placements.INTERNAL_SCHEMA, "pg_neki", "pg_neki_move");
    private static final Pattern OWN_PREFIXES = Pattern.compile("neki(_move_.*)?");

    private final ShardId shard;
    private final Cut.@Nullable Shard before;
    private final List<Cut.Shard> cuts;
    private final List<XidSnapshot> snapshots;
    private final @Nullable XidSnapshot had;
    private final XidSnapshot wanted;
    private final Spool spool;

    /** Each description that the shard has given of a table, and the index of the latest one by OID. */
    private final List<PgOutput.Table> tables = new ArrayList<>();

    private final Map<Integer, Integer> latestTables = new HashMap<>();
    private final Map<Integer, QualifiedName> baseTypes = new HashMap<>();
    private final List<Part> parts = new ArrayList<>();
    private final Map<Integer, Part> prepared = new HashMap<>();
    private @Nullable Part current;
    private long resume;

    /** Takes the shard's parts of the round's cuts, and of the one before them unless it has joined since. */
    ShardLog(ShardId shard, Cut.@Nullable Shard before, List<Cut.Shard> cuts, Path spillDirectory) {
        this.shard = shard;
        this.before = before;
        this.cuts = cuts;
        this.snapshots =
                cuts.stream().map(cut -> XidSnapshot.parse(cut.snapshot())).toList();
        this.had = before == null ? null : XidSnapshot.parse(before.snapshot());
        this.wanted = snapshots.getLast();
        this.spool = new Spool(spillDirectory);
        this.resume = cuts.getLast().end();
    }

    ShardId shard() {
        return shard;
    }

    /** Returns the parts, in the order of their commits. */
    List<Part> parts() {
        return parts;
    }

    /** Returns a part's time by the authoritative shard's clock. For one that no router has stamped, that is an estimate. */
    long timeOf(Part part) {
        return part.stamp != 0 ? part.stamp : part.time - cuts.get(part.cut).skew();
    }

    /** Returns the LSN from which the log must be read again for the next round. */
    long resume() {
        return resume;
    }

    Spool.Entry entry(long offset) {
        return spool.read(offset);
    }

    PgOutput.Table table(int index) {
        return tables.get(index);
    }

    /** Returns what the shard has said of a type that is not built in: its name, or for a domain that of its base type. */
    @Nullable
    QualifiedName baseType(int oid) {
        return baseTypes.get(oid);
    }

    /** Takes the next message. */
    void read(ByteBuffer message) {
        byte kind = message.get();
        int at = message.position();
        switch (kind) {
            case 'B' -> begin(message.getInt(at + 2 * Long.BYTES), message.getLong(at));
            case 'b' -> begin(message.getInt(at + 3 * Long.BYTES), message.getLong(at));
            case 'C' -> commit(end(), message);
            case 'P' -> prepare(end(), message);
            // A prepared transaction that has changed nothing comes without a beginning, and so has no part.
            case 'K' -> commit(prepared.remove(message.getInt(at + 1 + 3 * Long.BYTES)), message);
            case 'r' -> prepared.remove(message.getInt(at + 1 + 4 * Long.BYTES));
            case 'R' -> {
                latestTables.put(message.getInt(at), tables.size());
                tables.add(PgOutput.table(message));
            }
            case 'Y' -> type(message);
            case 'M' -> logicalMessage(message);
            case 'O', 'I', 'U', 'D', 'T' -> {
                if (current != null) {
                    change(current, kind, message);
                }
            }
            default ->
                throw new PostgresException(SqlState.PROTOCOL_VIOLATION, "unexpected pgoutput message " + (char) kind);
        }
    }

    @Override
    public void close() {
        spool.close();
    }

    private boolean isNew(int xid) {
        long whole = wanted.extend(xid);
        return wanted.isVisible(whole) && (had == null || !had.isVisible(whole));
    }

    private void begin(int xid, long ready) {
        if (!wanted.isVisible(wanted.extend(xid))) {
            resume = Math.min(resume, ready);
        } else if (isNew(xid)) {
            current = new Part(this, spool.size());
            current.xid = xid;
            current.ready = ready;
            current.cut = Iterables.indexOf(snapshots, snapshot -> snapshot.isVisible(wanted.extend(xid)));
        }
    }

    private @Nullable Part end() {
        Part ended = current;
        current = null;
        if (ended != null) {
            ended.end = spool.size();
        }
        return ended;
    }

    private void prepare(@Nullable Part part, ByteBuffer message) {
        if (part != null) {
            message.position(message.position() + 1 + 3 * Long.BYTES + Integer.BYTES);
            part.key = TransactionName.parse(PgOutput.string(message))
                    .map(TransactionName::key)
                    .orElse(null);
            prepared.put(part.xid, part);
        }
    }

    private void commit(@Nullable Part part, ByteBuffer message) {
        if (part != null && (part.end > part.start || part.key != null)) {
            part.done = message.getLong(message.position() + 1);
            part.time = message.getLong(message.position() + 1 + 2 * Long.BYTES);
            parts.add(part);
        }
    }

    private void type(ByteBuffer message) {
        int oid = message.getInt();
        String schema = PgOutput.string(message);
        baseTypes.put(oid, QualifiedName.of(schema.isEmpty() ? "pg_catalog" : schema, PgOutput.string(message)));
    }

    private void change(Part part, byte kind, ByteBuffer message) {
        if (kind == 'O') {
            part.origin = new byte[message.remaining()];
            message.get(part.origin);
        } else if (kind == 'T') {
            truncate(part, message);
        } else {
            int index = requireNonNull(latestTables.get(message.getInt()));
            if (!OWN_SCHEMAS.contains(table(index).schema())) {
                spool.add(kind, index, message);
                part.changes++;
            } else if (kind == 'I' && table(index).schema().equals(Placements.INTERNAL_SCHEMA)) {
                ownRow(part, table(index).name(), message);
            }
        }
    }

    /** Spools the options, and then the index of each of the user's tables. */
    private void truncate(Part part, ByteBuffer message) {
        ByteBuffer body =
                ByteBuffer.allocate(1 + message.getInt() * Integer.BYTES).put(message.get());
        while (message.hasRemaining()) {
            int index = requireNonNull(latestTables.get(message.getInt()));
            if (!OWN_SCHEMAS.contains(table(index).schema())) {
                body.putInt(index);
            }
        }
        if (body.position() > 1) {
            spool.add((byte) 'T', 0, body.flip());
            part.changes++;
        }
    }

    private void ownRow(Part part, String table, ByteBuffer message) {
        message.get();
        if (table.equals("decisions")) {
            byte[] @Nullable [] row = PgOutput.tuple(message);
            byte committed = requireNonNull(row[1])[0];
            if (committed == 't' || committed == 1) {
                part.key = new String(requireNonNull(row[0]), UTF_8);
                part.decides = true;
            }
        } else if (table.equals("stream_marks")) {
            Mark mark = Mark.read(message.duplicate());
            if (mark.kind() == StreamMarks.Kind.COMMIT) {
                part.stamp = mark.number();
                return;
            }
            if (mark.kind() == StreamMarks.Kind.CREATED_COPIES) {
                part.createdCopies = Stream.concat(part.createdCopies.stream(), mark.numbers().stream())
                        .toList();
            }
            spool.add(MARK, 0, message);
        }
    }

    /** Spools a user's message from its prefix on. One outside a transaction belongs to the first cut that ends after it. */
    private void logicalMessage(ByteBuffer message) {
        boolean transactional = message.get() != 0;
        long lsn = message.getLong();
        ByteBuffer rest = message.duplicate();
        if (OWN_PREFIXES.matcher(PgOutput.string(message)).matches()) {
            return;
        }
        if (transactional && current != null) {
            spool.add((byte) 'M', 0, rest);
            current.changes++;
        } else if (!transactional && lsn <= cuts.getLast().end() && (before == null || lsn > before.end())) {
            Part alone = new Part(this, spool.size());
            spool.add((byte) 'M', 0, rest);
            alone.end = spool.size();
            alone.transactional = false;
            alone.changes = 1;
            alone.cut = Iterables.indexOf(cuts, cut -> lsn <= cut.end());
            // The LSN is that of the record's end, where the next record may start.
            alone.ready = lsn - 1;
            alone.done = lsn - 1;
            parts.add(alone);
        }
    }
}
