package dev.neki.eval.operator;

import dev.neki.eval.ByteSink;
import dev.neki.eval.EvalContext;
import dev.neki.eval.expression.Expr;
import dev.neki.eval.memory.Account;
import dev.neki.eval.memory.Partitions;
import dev.neki.eval.memory.Spool;
import dev.neki.eval.row.RowReader;
import dev.neki.eval.row.RowSource;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Cuts the rows of one or more inputs into pieces of bounded size, so that all rows with equal keys are in one piece, in the order in
 * which they came. Inputs that are small enough are one piece, even if they are empty. Any others go to partitions on disk, again if
 * need be.
 */
public final class KeyedPieces implements AutoCloseable {
    private static final int MEMORY_BYTES = 1024 * 1024;

    /** A smaller piece is not worth a request of its own. */
    private static final long MIN_PIECE_BYTES = 256 * 1024;

    /** A partition that keeps more than this share of the rows is mostly one key, which no hashing can split. */
    private static final double INDIVISIBLE = 0.9;

    private final List<RowSource> inputs;
    private final List<KeyWriter> keys;
    private final int workers;
    private final Account account;
    private final Deque<Partition> pending = new ArrayDeque<>();
    private long pieceBytes;
    private boolean started;

    /** The rows of each input that have some of the keys. */
    private record Partition(List<Spool> spools) {
        long bytes() {
            return spools.stream().mapToLong(Spool::bytes).sum();
        }

        long rows() {
            return spools.stream().mapToLong(Spool::rows).sum();
        }
    }

    /**
     * Prepares the cut. It closes its inputs and the account.
     *
     * @param keys those of each input, whose NULLs are equal
     * @param workers how many pieces can be worked on at once, and so how many it is worth making of a middling input
     */
    public KeyedPieces(
            List<RowSource> inputs,
            List<List<Expr>> keys,
            long pieceBytes,
            int workers,
            EvalContext context,
            Account account) {
        this.inputs = inputs;
        this.keys = IntStream.range(0, inputs.size())
                .mapToObj(
                        index -> KeyWriter.of(keys.get(index), inputs.get(index).columns(), context))
                .toList();
        this.pieceBytes = pieceBytes;
        this.workers = workers;
        this.account = account;
    }

    /** Returns each input's rows of the next piece, or null after the last. The first call reads all inputs whole. */
    public @Nullable List<RowSource> next() {
        if (!started) {
            started = true;
            Partition all = new Partition(inputs.stream().map(this::spool).toList());
            pieceBytes = Math.min(pieceBytes, Math.max(MIN_PIECE_BYTES, all.bytes() / workers));
            add(all);
        }
        if (pending.isEmpty()) {
            return null;
        }
        List<Partition> piece = new ArrayList<>(List.of(pending.pop()));
        long bytes = piece.getFirst().bytes();
        while (!pending.isEmpty() && bytes + pending.getFirst().bytes() <= pieceBytes) {
            piece.add(pending.pop());
            bytes += piece.getLast().bytes();
        }
        return IntStream.range(0, inputs.size())
                .<RowSource>mapToObj(input -> new Concat(piece.stream()
                        .map(part -> part.spools().get(input).read())
                        .toList()))
                .toList();
    }

    private Spool spool(RowSource input) {
        Spool all = new Spool(input.columns(), account, MEMORY_BYTES);
        for (RowReader reader = new RowReader(input); reader.advance(); ) {
            all.add(reader.row());
        }
        return all;
    }

    private void add(Partition whole) {
        if (whole.bytes() <= pieceBytes) {
            pending.add(whole);
            return;
        }
        List<List<Spool>> split = new ArrayList<>();
        Partitions placement = new Partitions(List.of(), account);
        for (int input = 0; input < inputs.size(); input++) {
            Partitions partitions = placement.twin(inputs.get(input).columns(), account);
            for (RowReader reader = new RowReader(whole.spools().get(input).read()); reader.advance(); ) {
                ByteSink key = keys.get(input).write(reader.row());
                partitions.add(key, key.length(), reader.row());
            }
            split.add(partitions.finish());
        }
        for (int index = 0; index < Partitions.COUNT; index++) {
            int place = index;
            Partition part = new Partition(
                    split.stream().map(spools -> spools.get(place)).toList());
            if (part.rows() > INDIVISIBLE * whole.rows()) {
                pending.add(part);
            } else if (part.rows() > 0) {
                add(part);
            }
        }
    }

    @Override
    public void close() {
        pending.clear();
        account.close();
        inputs.forEach(RowSource::close);
    }
}
