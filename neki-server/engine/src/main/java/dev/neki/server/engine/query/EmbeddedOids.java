package dev.neki.server.engine.query;

import dev.neki.eval.Format;
import dev.neki.eval.row.Column;
import dev.neki.eval.row.Row;
import dev.neki.eval.row.RowBatch;
import dev.neki.eval.type.Oid;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.PgType;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.engine.context.ExecutionContext;
import dev.neki.server.engine.context.ObjectCatalog;
import dev.neki.server.engine.context.ObjectOids;
import dev.neki.topology.ShardId;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.stream.IntStream;

/**
 * The binary formats of arrays and records name their members' types by OID, and each shard numbers the user's types in
 * its own way. This rewrites those OIDs in place. The binary format of {@code regclass} and its kin is an OID too.
 */
public final class EmbeddedOids {
    private static final int MAX_DEPTH = 100;

    private final Catalog catalog;
    private final ShardId shard;
    private final ObjectOids oids;
    private final boolean toClient;
    private final List<Column> columns;
    private final int[] affected;

    private EmbeddedOids(ShardId shard, boolean toClient, List<Column> columns, ExecutionContext context) {
        this.catalog = context.schema().catalog();
        this.shard = shard;
        this.oids = context.objectOids();
        this.toClient = toClient;
        this.columns = columns;
        this.affected = IntStream.range(0, columns.size())
                .filter(index -> affects(columns.get(index), catalog))
                .toArray();
    }

    /** Tells whether values of a column may hold the OID of a user's object. */
    public static boolean affects(Column column, Catalog catalog) {
        if (column.format() == Format.TEXT || catalog.findType(column.type()).isEmpty()) {
            return false;
        }
        PgType type = catalog.baseType(column.type());
        if (type.isBuiltIn()) {
            return type.oid() == Oid.RECORD || type.element() == Oid.RECORD || type.holdsObjectNames();
        }
        return type.isArray()
                || type.kind() == PgType.Kind.COMPOSITE
                || type.kind() == PgType.Kind.RANGE
                || type.kind() == PgType.Kind.MULTIRANGE;
    }

    /** Returns what translates a shard's rows of these columns. */
    public static EmbeddedOids fromShard(ShardId shard, List<Column> columns, ExecutionContext context) {
        return new EmbeddedOids(shard, true, columns, context);
    }

    /** Returns a client's parameter as a shard must get it. A malformed one is left for the shard to reject. */
    public static Bindings.Parameter toShard(ShardId shard, Bindings.Parameter parameter, ExecutionContext context) {
        byte[] value = parameter.value();
        Catalog catalog = context.schema().catalog();
        if (value == null || !affects(new Column(parameter.type(), parameter.format()), catalog)) {
            return parameter;
        }
        byte[] copy = value.clone();
        EmbeddedOids oids = new EmbeddedOids(shard, false, List.of(), context);
        try {
            oids.value(ByteBuffer.wrap(copy), parameter.type(), 0);
        } catch (BufferUnderflowException | IndexOutOfBoundsException malformed) {
            return parameter;
        }
        return new Bindings.Parameter(parameter.type(), parameter.format(), copy);
    }

    /** Rewrites rows in place. */
    public void translate(RowBatch batch) {
        if (affected.length == 0) {
            return;
        }
        Row row = new Row(columns.size());
        for (int offset = batch.start(); offset < batch.end(); offset = row.end()) {
            row.point(batch.bytes(), offset);
            for (int index : affected) {
                if (!row.isNull(index)) {
                    value(
                            ByteBuffer.wrap(row.bytes(), row.offset(index), row.length(index)),
                            columns.get(index).type(),
                            0);
                }
            }
        }
    }

    private void value(ByteBuffer value, int oid, int depth) {
        if (!affects(new Column(oid, Format.BINARY), catalog)) {
            return;
        }
        if (depth > MAX_DEPTH) {
            throw new PostgresException(
                    SqlState.PROGRAM_LIMIT_EXCEEDED, "a binary value is nested more than " + MAX_DEPTH + " deep");
        }
        PgType type = catalog.baseType(oid);
        if (type.isArray()) {
            int dimensions = value.getInt();
            value.getInt();
            int element = oid(value, ObjectCatalog.TYPES);
            for (int index = 0; index < dimensions; index++) {
                value.getLong();
            }
            members(value, element, depth);
        } else if (type.holdsObjectNames()) {
            oid(value, ObjectCatalog.namedBy(type.name()));
        } else if (type.kind() == PgType.Kind.RANGE) {
            value.get();
            members(value, type.subtype(), depth);
        } else if (type.kind() == PgType.Kind.MULTIRANGE) {
            value.getInt();
            members(value, type.range(), depth);
        } else {
            for (int count = value.getInt(); count > 0; count--) {
                member(value, oid(value, ObjectCatalog.TYPES), depth);
            }
        }
    }

    private void members(ByteBuffer value, int type, int depth) {
        while (value.hasRemaining()) {
            member(value, type, depth);
        }
    }

    private void member(ByteBuffer value, int type, int depth) {
        int length = value.getInt();
        if (length >= 0) {
            value(value.slice(value.position(), length), type, depth + 1);
            value.position(value.position() + length);
        }
    }

    /** Rewrites the next OID, and returns it as clients know it. */
    private int oid(ByteBuffer value, ObjectCatalog objects) {
        int before = value.getInt();
        int after = toClient ? oids.fromShard(shard, objects, before) : oids.toShard(shard, objects, before);
        // A shard rejects a type that it lacks, but would store any other number.
        if (!toClient && after == 0 && before != 0 && objects != ObjectCatalog.TYPES) {
            throw new PostgresException(
                    SqlState.UNDEFINED_OBJECT,
                    "object with OID " + Integer.toUnsignedString(before) + " does not exist on shard " + shard);
        }
        value.putInt(value.position() - 4, after);
        return toClient ? after : before;
    }
}
