package dev.neki.server.engine.query;

import dev.neki.eval.operator.Limit;
import dev.neki.eval.row.Column;
import dev.neki.eval.row.RowBatch;
import dev.neki.eval.row.RowReader;
import dev.neki.eval.row.RowSource;
import dev.neki.eval.type.ArrayValue;
import dev.neki.eval.type.Oid;
import dev.neki.eval.type.Types;
import dev.neki.eval.type.ValueType;
import dev.neki.planner.plan.Step;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Runs a {@link Step.LockRows}. A batch never has more candidates than rows are still wanted, so no row is locked in vain. If
 * other transactions hold or have changed some of them, the next batch makes up for those.
 *
 * <p>The candidates are read under a limit, so that the shards plan for few rows. When they run out, they are read again under
 * a larger one, and at last under none.
 */
final class LockRowsSource implements RowSource {
    private static final int SPARE_CANDIDATES = 16;
    private static final int GROWTH = 8;

    /** The keys of candidates that were read under a limit stay in memory, so that none is tried twice. */
    private static final int MAX_WINDOW = 20_000;

    private static final int MAX_BATCH = 5_000;

    private final Step.LockRows step;
    private final List<Column> columns;
    private final Supplier<RowSource> candidateReads;
    private final Supplier<RowSource> batchReads;
    private final QueryRun run;
    private final Set<List<ByteBuffer>> tried = new HashSet<>();
    private long wanted;
    private long window;
    private long readInWindow;
    private @Nullable RowSource candidates;
    private @Nullable RowReader candidateRows;
    private @Nullable List<ByteBuffer> putBack;
    private @Nullable RowSource batch;

    /** Takes what starts each of the step's inputs once its parameters are set. The candidates' fields are binary. */
    LockRowsSource(
            Step.LockRows step,
            List<Column> columns,
            Supplier<RowSource> candidateReads,
            Supplier<RowSource> batchReads,
            QueryRun run) {
        this.step = step;
        this.columns = columns;
        this.candidateReads = candidateReads;
        this.batchReads = batchReads;
        this.run = run;
        long total = Limit.count(step.count(), run.evaluation()) + Limit.offset(step.offset(), run.evaluation());
        this.wanted = total < 0 ? Long.MAX_VALUE : total;
        this.window = Math.min(wanted, MAX_WINDOW) + SPARE_CANDIDATES;
    }

    @Override
    public List<Column> columns() {
        return columns;
    }

    @Override
    public @Nullable RowBatch next() {
        while (batch != null || startBatch()) {
            RowSource locked = Objects.requireNonNull(batch);
            RowBatch rows = locked.next();
            if (rows != null) {
                wanted -= rows.count();
                return rows;
            }
            locked.close();
            batch = null;
        }
        return null;
    }

    /**
     * Each column of the key is tested by itself. That selects just the batch's rows as long as their keys differ in one column
     * only, so a key that differs in a second one starts the next batch.
     */
    private boolean startBatch() {
        run.context().checkCanceled();
        List<List<ByteBuffer>> keys = new ArrayList<>();
        Set<Integer> varying = new HashSet<>();
        while (keys.size() < Math.min(wanted, MAX_BATCH)) {
            List<ByteBuffer> key = nextCandidate();
            if (key == null) {
                break;
            }
            for (int column = 0; column < key.size() && !keys.isEmpty(); column++) {
                if (!key.get(column).equals(keys.getFirst().get(column))) {
                    varying.add(column);
                }
            }
            if (varying.size() > 1) {
                putBack = key;
                break;
            }
            keys.add(key);
        }
        if (keys.isEmpty()) {
            return false;
        }
        for (int column = 0; column < step.keys().size(); column++) {
            Step.LockRows.KeyArray array = step.keys().get(column);
            run.parameters().set(array.parameter(), array.type(), values(keys, column));
        }
        batch = batchReads.get();
        return true;
    }

    private ArrayValue values(List<List<ByteBuffer>> keys, int column) {
        ValueType type = Types.get(step.candidates().fields().get(column).type());
        return ArrayValue.of(keys.stream()
                .map(key -> key.get(column))
                .distinct()
                .<@Nullable Object>map(field -> {
                    byte[] bytes = new byte[field.remaining()];
                    field.get(0, bytes);
                    return type.decode(bytes, 0, bytes.length);
                })
                .toList());
    }

    private @Nullable List<ByteBuffer> nextCandidate() {
        List<ByteBuffer> key = putBack;
        putBack = null;
        while (key == null) {
            RowReader rows = candidateRows == null ? readCandidates() : candidateRows;
            if (rows.advance()) {
                readInWindow++;
                List<ByteBuffer> found = IntStream.range(0, step.keys().size())
                        .mapToObj(column -> ByteBuffer.wrap(
                                Objects.requireNonNull(rows.row().copy(column))))
                        .toList();
                boolean isNew = isLimited() ? tried.add(found) : !tried.contains(found);
                key = isNew ? found : null;
            } else if (isLimited() && readInWindow == window) {
                window *= GROWTH;
                candidateRows = null;
            } else {
                return null;
            }
        }
        return key;
    }

    private boolean isLimited() {
        return window <= MAX_WINDOW;
    }

    private RowReader readCandidates() {
        if (candidates != null) {
            candidates.close();
        }
        run.parameters().set(step.window(), Oid.INT8, isLimited() ? window : null);
        readInWindow = 0;
        candidates = candidateReads.get();
        candidateRows = new RowReader(candidates);
        return candidateRows;
    }

    @Override
    public void close() {
        if (batch != null) {
            batch.close();
        }
        if (candidates != null) {
            candidates.close();
        }
    }
}
