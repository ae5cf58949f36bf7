package dev.neki.eval.operator;

import dev.neki.eval.EvalContext;
import dev.neki.eval.memory.Account;
import dev.neki.eval.memory.Partitions;
import dev.neki.eval.memory.Spool;
import dev.neki.eval.row.Column;
import dev.neki.eval.row.Row;
import dev.neki.eval.row.RowReader;
import dev.neki.eval.row.RowSource;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Holds one side in a hash table and streams the other past it. Without keys it is a nested loop.
 *
 * <p>If the build side does not fit, both sides go to partitions on disk, and each pair of partitions is joined in the
 * same way. Where that cannot help, because most rows share one key, the build side is taken a tableful at a time and
 * the probe side is read again for each.
 */
public final class HashJoin extends WritingOperator {
    private final RowSource left;
    private final RowSource right;
    private final JoinSides sides;
    private final Account account;
    private final Deque<Task> pending = new ArrayDeque<>();
    private @Nullable ProbePass pass;

    /** The rest of a build side, what it is to meet, and whether hashing may still split them. */
    private sealed interface Task {
        record Whole(RowSource build, RowSource probe, boolean divisible) implements Task {}

        record Rest(RowReader build, Spool probe, ProbeStates states) implements Task {}
    }

    /** Makes a join that holds the left side if {@code buildLeft}, and otherwise the right. It closes its inputs and the account. */
    public HashJoin(
            JoinSpec spec, RowSource left, RowSource right, boolean buildLeft, EvalContext context, Account account) {
        super(spec.columns(left.columns(), right.columns()));
        this.left = left;
        this.right = right;
        this.account = account;
        RowSource build = buildLeft ? left : right;
        RowSource probe = buildLeft ? right : left;
        this.sides = new JoinSides(
                spec,
                buildLeft,
                build.columns(),
                new JoinKeyWriter(spec, buildLeft, build.columns(), context),
                new JoinKeyWriter(spec, !buildLeft, probe.columns(), context),
                new JoinOutput(spec, left.columns(), right.columns(), context, out));
        pending.add(new Task.Whole(build, probe, spec.keys().size() > (spec.isNullAware() ? 1 : 0)));
    }

    @Override
    boolean produce() {
        account.checkCancelled();
        if (pass != null) {
            pass = pass.run(out) ? pass : null;
            return true;
        }
        account.release();
        if (pending.isEmpty()) {
            return false;
        }
        pass = switch (pending.pop()) {
            case Task.Whole whole -> start(whole);
            case Task.Rest rest -> {
                JoinTable table = new JoinTable(sides.spec().isNullAware());
                yield partOf(rest, table, fill(table, rest.build()));
            }
        };
        return true;
    }

    private @Nullable ProbePass start(Task.Whole task) {
        RowReader build = new RowReader(task.build());
        JoinTable table = new JoinTable(sides.spec().isNullAware());
        if (fill(table, build)) {
            task.build().close();
            boolean futile = table.size() == 0
                    && (sides.spec().type() == JoinType.SEMI || !sides.output().finishes(!sides.buildLeft()));
            return futile ? null : new ProbePass(sides, table, task.probe(), null, true);
        }
        if (task.divisible()) {
            partition(table, build, task.probe());
            return null;
        }
        // The build side is read to its end before the probe side is touched, as it is when it fits.
        RowReader rest = new RowReader(spool(build, sides.buildColumns()).read());
        Spool probe = spool(new RowReader(task.probe()), task.probe().columns());
        return partOf(new Task.Rest(rest, probe, new ProbeStates()), table, false);
    }

    private Spool spool(RowReader rows, List<Column> columns) {
        Spool spool = new Spool(columns, account);
        while (rows.advance()) {
            spool.add(rows.row());
        }
        return spool;
    }

    private ProbePass partOf(Task.Rest task, JoinTable table, boolean last) {
        if (!last) {
            pending.push(task);
        }
        return new ProbePass(sides, table, task.probe().read(), task.states(), last);
    }

    /** Adds rows while they fit, and tells whether that was all of them. */
    private boolean fill(JoinTable table, RowReader build) {
        boolean keepsUnmatched = sides.output().finishes(sides.buildLeft());
        JoinKeyWriter key = sides.buildKey();
        Lookahead lookahead = key.lookahead(table);
        while (build.advance()) {
            lookahead.advanced(build);
            boolean canMatch = key.write(build.row());
            if (canMatch || keepsUnmatched) {
                table.add(build.row(), key, canMatch);
                if (!account.fits(table.bytes())) {
                    return false;
                }
            }
        }
        return true;
    }

    private void partition(JoinTable table, RowReader build, RowSource probe) {
        Partitions buildParts = new Partitions(sides.buildColumns(), account);
        Row row = new Row(sides.buildColumns().size());
        for (int index = 0; index < table.size(); index++) {
            table.point(table.address(index), row);
            spread(row, true, buildParts);
        }
        while (build.advance()) {
            spread(build.row(), true, buildParts);
        }
        List<Spool> builds = buildParts.finish();
        Partitions probeParts = buildParts.twin(probe.columns(), account);
        for (RowReader reader = new RowReader(probe); reader.advance(); ) {
            spread(reader.row(), false, probeParts);
        }
        List<Spool> probes = probeParts.finish();
        long total = builds.stream().mapToLong(Spool::rows).sum();
        for (int index = 0; index < Partitions.COUNT; index++) {
            Spool part = builds.get(index);
            if (part.rows() + probes.get(index).rows() > 0) {
                pending.push(new Task.Whole(part.read(), probes.get(index).read(), part.rows() < total * 0.9));
            }
        }
    }

    private void spread(Row row, boolean build, Partitions partitions) {
        JoinKeyWriter key = build ? sides.buildKey() : sides.probeKey();
        if (key.write(row) || sides.output().finishes(build == sides.buildLeft())) {
            partitions.add(key.key(), key.certainLength(), row);
        }
    }

    @Override
    public void close() {
        pass = null;
        pending.clear();
        account.close();
        left.close();
        right.close();
    }
}
