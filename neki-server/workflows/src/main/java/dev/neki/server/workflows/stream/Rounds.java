package dev.neki.server.workflows.stream;

import com.google.common.base.Stopwatch;
import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.SqlState;
import dev.neki.server.workflows.reshard.access.AdminDatabase;
import dev.neki.server.workflows.reshard.access.Cluster;
import dev.neki.server.workflows.stream.merge.MessageOutput;
import dev.neki.server.workflows.stream.merge.Round;
import dev.neki.server.workflows.stream.merge.RoundReader;
import dev.neki.server.workflows.stream.merge.RoundWriter;
import dev.neki.server.workflows.stream.merge.StreamOptions;
import dev.neki.server.workflows.stream.slot.Cut;
import dev.neki.server.workflows.stream.slot.Cuts;
import dev.neki.server.workflows.stream.slot.Positions;
import dev.neki.server.workflows.stream.slot.Slot;
import dev.neki.server.workflows.stream.slot.SlotLease;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;

/**
 * Takes a stream from cut to cut. It follows the stored cuts, and adds one when it has reached the last. A cut is stored before
 * any of its positions is sent, so whichever router the consumer turns to next can number the same changes again.
 */
final class Rounds {
    private static final Duration SHORTEST_ROUND = Duration.ofMillis(100);
    private static final Duration LONGEST_PAUSE = Duration.ofMillis(500);
    /** A transaction has at least 64 bytes of WAL, so reading several cuts together never makes a round too large. */
    private static final long ROUND_BYTES = Math.min(16 << 20, Round.MAX_PARTS * 64);

    /** Where the consumer has nothing to get, a cut is stored only after so much WAL or so long, to let the shards free theirs. */
    private static final long IDLE_BYTES = 1 << 20;

    private static final Duration IDLE_TIME = Duration.ofSeconds(10);
    private static final int MAX_CHECKPOINTS = 1000;

    private final SlotLease lease;
    private final Cuts cuts;
    private final RoundReader reader;
    private final RoundWriter writer;
    private final MessageOutput output;
    private final Slot.Publications publications;

    /** Those that the consumer has not passed, by their positions. */
    private final NavigableMap<Long, Slot.Checkpoint> checkpoints = new ConcurrentSkipListMap<>();

    private final Stopwatch sinceCut = Stopwatch.createStarted();
    private Cut cut;
    private Cut lastDraft;
    private boolean idle;
    private volatile long sent;

    /** The highest position that the consumer can have. */
    private volatile long reached;

    /** Throws unless the slot can give every transaction from the later of a position and the confirmed one. */
    Rounds(
            Cluster cluster,
            AdminDatabase admin,
            SlotLease lease,
            RoundReader reader,
            StreamOptions options,
            MessageOutput output,
            long requested) {
        Slot slot = lease.slot();
        long start = Long.compareUnsigned(requested, slot.confirmed()) > 0 ? requested : slot.confirmed();
        this.lease = lease;
        this.cuts = new Cuts(cluster, admin);
        this.reader = reader;
        this.writer = new RoundWriter(cluster, admin, options, output, slot.checkpoint(), start);
        this.output = output;
        this.cut = cuts.find(slot.checkpoint().cut()).orElseThrow(() -> slot.lost("Its last cut is not stored."));
        this.lastDraft = cut;
        this.sent = start;
        this.reached = start;
        if (start != slot.confirmed() && cuts.find(Positions.cutOf(start)).isEmpty()) {
            throw Diagnostic.error(
                            SqlState.OBJECT_NOT_IN_PREREQUISITE_STATE,
                            "position " + Positions.format(start) + " is not in the change stream of this database")
                    .withHint("It is another server's, or a failover or a restore has lost it. Create the slot again.")
                    .toException();
        }
        reader.open(cut, cut.members());
        Slot.Publications earlier = slot.publications();
        this.publications = earlier == null
                ? new Slot.Publications(options.publications(), options.publications(), 0)
                : earlier.startingAt(start, options.publications());
        lease.use(publications);
    }

    /** Returns the position before which the consumer has been sent all. */
    long sent() {
        return sent;
    }

    /** Stores that the consumer has all before a position. Another thread than the sender's calls it. */
    void confirm(long flushed) {
        long position = Math.min(flushed, reached);
        long confirmed = lease.slot().confirmed();
        Map.Entry<Long, Slot.Checkpoint> passed = checkpoints.floorEntry(position);
        if (passed != null) {
            lease.confirm(Math.max(position, confirmed), passed.getValue());
            checkpoints.headMap(passed.getKey(), true).clear();
        } else if (position > confirmed) {
            lease.confirm(position);
        }
    }

    /** Ends only by an exception. */
    void sendForEver() {
        output.keepalive(sent, false);
        while (true) {
            long start = System.nanoTime();
            List<Cut> stored = cuts.after(cut);
            if (stored.isEmpty()) {
                cutIfWorthwhile();
            } else {
                send(firstRound(stored));
            }
            if (stored.size() <= 1) {
                // Each read decodes some WAL again, so a shard is left alone for about as long as the last one took.
                long took = System.nanoTime() - start;
                LockSupport.parkNanos(
                        Math.max(SHORTEST_ROUND.toNanos() - took, Math.min(took, LONGEST_PAUSE.toNanos())));
            }
        }
    }

    /** Returns the first of some cuts, and those that can be read together with it. */
    private List<Cut> firstRound(List<Cut> stored) {
        Cut first = stored.getFirst();
        return Stream.concat(
                        Stream.of(first),
                        stored.stream()
                                .skip(1)
                                .takeWhile(next -> next.moves() == cut.moves()
                                        && next.bytesSince(cut) < ROUND_BYTES
                                        && publications.upTo(next.number()).equals(publications.upTo(first.number()))))
                .toList();
    }

    /** After a round that had nothing for the consumer, it looks first, so that an idle stream writes next to nothing. */
    private void cutIfWorthwhile() {
        Cut draft = cuts.draft(cut);
        boolean worthwhile = !idle
                || draft.moves() != cut.moves()
                || draft.bytesSince(cut) > IDLE_BYTES
                || sinceCut.elapsed().compareTo(IDLE_TIME) > 0
                || (!draft.showsTheSameAs(lastDraft) && hasChanges(draft));
        lastDraft = draft;
        if (worthwhile) {
            cuts.append(cut, draft).map(List::of).ifPresent(this::send);
        }
    }

    private boolean hasChanges(Cut draft) {
        try (Round round = reader.read(cut, List.of(draft), publications.names())) {
            return !round.isEmpty();
        }
    }

    private void send(List<Cut> upTo) {
        Cut next = upTo.getLast();
        long position = Positions.ofCut(next.number());
        try (Round round = reader.read(cut, upTo, publications.upTo(next.number()))) {
            reached = Math.max(reached, position);
            Map<String, Set<Long>> copies = writer.write(round);
            long through = Math.max(sent, position);
            output.keepalive(through, false);
            sent = through;
            idle = round.isEmpty();
            if (checkpoints.size() > MAX_CHECKPOINTS) {
                checkpoints.pollLastEntry();
            }
            checkpoints.put(position, new Slot.Checkpoint(next.number(), reader.pass(round), copies));
        }
        cut = next;
        sinceCut.reset().start();
    }
}
