package dev.neki.server.engine.placement;

import static java.util.Objects.requireNonNull;

import dev.neki.eval.Format;
import dev.neki.eval.row.Row;
import dev.neki.eval.row.RowBatch;
import dev.neki.parser.ast.QualifiedName;
import dev.neki.parser.ast.Quoting;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.catalog.TablePlacement;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.coordinator.call.ShardCall;
import dev.neki.server.coordinator.call.ShardResult;
import dev.neki.server.coordinator.call.ShardRows;
import dev.neki.server.engine.batch.ArrayBatchWriter;
import dev.neki.server.engine.context.ExecutionContext;
import dev.neki.server.engine.context.StreamMarks;
import dev.neki.topology.KeyValue;
import dev.neki.topology.Placement;
import dev.neki.topology.ShardId;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;

/**
 * Counts or moves the rows of one table, without its inheritance children, that are not where a placement wants them.
 *
 * <p>It moves a whole table offline: in the client's transaction, under an exclusive lock. A resharding workflow does
 * the same online, through shadow tables.
 */
public final class RowPlacement {
    private static final int BATCH_BYTES = 256 * 1024;

    private final ExecutionContext context;
    private final Relation table;
    private final QualifiedName name;
    private final Placement from;
    private final TablePlacement to;

    /** Takes the placement by which the rows were written, and the one that they should have. */
    public RowPlacement(ExecutionContext context, Relation table, Placement from, TablePlacement to) {
        this.context = context;
        this.table = table;
        this.name = QualifiedName.of(table.schema(), table.name());
        this.from = from;
        this.to = to;
    }

    private interface RowVisitor {
        void visit(ShardId shard, Row row, List<ShardId> holders, List<ShardId> targets);
    }

    /** Counts the stored rows, but no more than a limit on each shard. */
    public long count(int limit) {
        String sql = "SELECT FROM ONLY " + name.toSql() + " LIMIT " + limit;
        List<ShardCall> calls = from.shards().stream()
                .map(shard -> ShardCall.read(shard, sql, Bindings.NONE)
                        .with(ShardCall.Trait.ONCE)
                        .with(ShardCall.Trait.DRAINED))
                .toList();
        return RawAccess.withoutRowSecurity(context, () -> context.shards().runAll(calls)).stream()
                .mapToLong(ShardResult::count)
                .sum();
    }

    /** Counts the stored rows that are on a shard where they do not belong, or lack a copy. */
    public long misplaced() {
        long[] count = {0};
        RawAccess.withoutRowSecurity(context, () -> {
            scan(List.of(), (shard, row, holders, targets) -> {
                boolean anywhere =
                        to.placement() instanceof Placement.Sharded && to.key().isEmpty();
                boolean right = anywhere
                        ? to.problem() == null
                                && holders.size() == 1
                                && to.shards().contains(shard)
                        : holders.equals(targets);
                count[0] += right ? 0 : 1;
            });
            return count[0];
        });
        return count[0];
    }

    /** Moves the rows, with no trigger firing. The caller holds the table's exclusive lock on every shard. */
    public void move() {
        if (to.problem() != null) {
            throw new PostgresException(SqlState.INVALID_PARAMETER_VALUE, to.problem());
        }
        StreamMarks.whileMoving(
                context,
                table,
                () -> RawAccess.moving(context, () -> RawAccess.withExactText(context, this::copyAndDelete)));
    }

    private boolean copyAndDelete() {
        String insert = MoveStatements.insert(table).toSql();
        String delete = MoveStatements.delete(table).toSql();
        ArrayBatchWriter inserts = new ArrayBatchWriter(context.shards(), BATCH_BYTES);
        ArrayBatchWriter deletes = new ArrayBatchWriter(context.shards(), BATCH_BYTES);
        int text = to.key().size();
        scan(List.of("(t.*)::pg_catalog.text", "t.ctid"), (shard, row, holders, targets) -> {
            for (ShardId target : targets) {
                if (!holders.contains(target) && shard.equals(holders.getFirst())) {
                    inserts.add(new ArrayBatchWriter.Target(target, insert, List.of()), requireNonNull(row.copy(text)));
                }
            }
            if (!targets.contains(shard)) {
                deletes.add(new ArrayBatchWriter.Target(shard, delete, List.of()), requireNonNull(row.copy(text + 1)));
            }
        });
        deletes.finish();
        inserts.finish();
        return true;
    }

    /** Reads each stored row's key, in binary, and then these expressions, as text. It does not see its own writes. */
    private void scan(List<String> expressions, RowVisitor visitor) {
        List<String> items = new ArrayList<>();
        to.key()
                .forEach(part ->
                        items.add("t." + Quoting.identifier(part.column().name())));
        List<Format> formats = new ArrayList<>(Collections.nCopies(items.size(), Format.BINARY));
        items.addAll(expressions);
        formats.addAll(Collections.nCopies(expressions.size(), Format.TEXT));
        String sql = "SELECT " + String.join(", ", items) + " FROM ONLY " + name.toSql() + " AS t";
        Bindings bindings = new Bindings(List.of(), formats);
        Row row = new Row(items.size());
        for (ShardRows rows : context.shards()
                .openTogether(from.shards().stream()
                        .map(shard -> ShardCall.read(shard, sql, bindings).with(ShardCall.Trait.ONCE))
                        .toList())) {
            List<ShardId> holders = from instanceof Placement.Reference ? from.shards() : List.of(rows.shard());
            for (RowBatch batch = rows.next(); batch != null; batch = rows.next()) {
                for (int offset = batch.start(); offset < batch.end(); offset = row.end()) {
                    row.point(batch.bytes(), offset);
                    visitor.visit(rows.shard(), row, holders, targets(row, expressions.isEmpty()));
                }
            }
            // An open portal would keep later DDL of the transaction off the table.
            rows.close();
        }
    }

    private List<ShardId> targets(Row row, boolean keysOnly) {
        if (!(to.placement() instanceof Placement.Sharded sharded)) {
            return to.shards();
        }
        if (to.key().isEmpty()) {
            // Any shard will do, but every copy of a reference row must choose the same one.
            int choice = keysOnly ? 0 : Arrays.hashCode(row.copy(0));
            return List.of(to.shards().get(Math.floorMod(choice, to.shards().size())));
        }
        List<KeyValue> key = new ArrayList<>(to.key().size());
        for (TablePlacement.KeyColumn part : to.key()) {
            byte[] value = row.copy(key.size());
            key.add(value == null ? KeyValue.NULL : part.type().fromBinary(value));
        }
        return List.of(sharded.shardOf(key));
    }
}
