package dev.neki.eval.operator;

import dev.neki.eval.memory.Tape;

/** The current row of a window, with its partition and its peers, which are the rows that tie with it. Positions are the tape's. */
final class WindowPosition {
    private final Runs partition;
    private final Runs peers;
    private long current = -1;
    private long denseRank;

    /** Takes the keys of the partition, and those followed by the keys of the order. */
    WindowPosition(Tape tape, KeyWriter partitionKeys, KeyWriter peerKeys) {
        this.partition = new Runs(tape, partitionKeys);
        this.peers = new Runs(tape, peerKeys);
    }

    long current() {
        return current;
    }

    /** Goes to the next row, which the tape must have. */
    void advance() {
        current++;
        if (partition.stepTo(current)) {
            denseRank = 0;
        }
        if (peers.stepTo(current)) {
            denseRank++;
        }
    }

    Object rank(WindowFunction.Ranking ranking) {
        long before = peers.start() - partition.start();
        return switch (ranking) {
            case ROW_NUMBER -> current - partition.start() + 1;
            case RANK -> before + 1;
            case DENSE_RANK -> denseRank;
            case PERCENT_RANK -> before == 0 ? 0.0 : (double) before / (partitionRows() - 1);
            case CUME_DIST -> (double) (peers.end() - partition.start()) / partitionRows();
        };
    }

    /** Returns the row's bucket. The first buckets have one row more than the others if the rows do not divide evenly. */
    long bucket(long buckets) {
        long small = partitionRows() / buckets;
        long larger = partitionRows() % buckets;
        long index = current - partition.start();
        return 1 + (index < larger * (small + 1) ? index / (small + 1) : (index - larger) / small);
    }

    private long partitionRows() {
        return partition.end() - partition.start();
    }

    /** Returns the position of the frame's first row. */
    long start(Frame frame) {
        if (frame.first() == Frame.PARTITION_START) {
            return partition.start();
        }
        return frame.withPeers() ? peers.start() : Math.max(partition.start(), current + frame.first());
    }

    /** Returns the position past the frame's last row, or the limit if that is less. The frame is empty unless that is past its start. */
    long end(Frame frame, long limit) {
        if (frame.last() == Frame.PARTITION_END) {
            return partition.endAtMost(limit);
        }
        return frame.withPeers()
                ? peers.endAtMost(limit)
                : partition.endAtMost(Math.min(limit, current + frame.last() + 1));
    }
}
