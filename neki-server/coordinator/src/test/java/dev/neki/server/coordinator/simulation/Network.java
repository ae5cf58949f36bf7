package dev.neki.server.coordinator.simulation;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.Random;

/**
 * The streams between routers and sidecars. A message stays on its stream until {@link #deliverOne} picks it. As in TCP, a
 * stream keeps the order of each direction, and loses messages only by breaking. It is used on the event loop alone.
 */
final class Network {
    private static final int SLOW_EVERY = 25;
    private static final int SLOWDOWN = 60;

    private final Random random;
    private final List<Stream> streams = new ArrayList<>();
    private double time;

    Network(Random random) {
        this.random = random;
    }

    /** Opens a stream. Each end has its callback run if the stream breaks. */
    Stream open(Link link, Runnable onBreakAtRouter, Runnable onBreakAtSidecar) {
        Stream stream = new Stream(link, onBreakAtRouter, onBreakAtSidecar);
        streams.add(stream);
        return stream;
    }

    /** Delivers the message that is due first, and tells whether there was any. */
    boolean deliverOne() {
        streams.removeIf(stream -> stream.ended && stream.up.isEmpty() && stream.down.isEmpty());
        Optional<Message> next = streams.stream()
                .flatMap(stream -> List.of(stream.up, stream.down).stream())
                .filter(direction -> !direction.isEmpty())
                .min(Comparator.comparingDouble(
                        direction -> direction.getFirst().due()))
                .map(Deque::removeFirst);
        next.ifPresent(message -> {
            time = Math.max(time, message.due());
            message.arrival().run();
        });
        return next.isPresent();
    }

    /** Most messages are quick. A few take long enough for whole transactions to overtake them. */
    private Message delayed(Runnable arrival) {
        return new Message(time + random.nextDouble(random.nextInt(SLOW_EVERY) == 0 ? SLOWDOWN : 1), arrival);
    }

    void breakOne() {
        if (!streams.isEmpty()) {
            streams.get(random.nextInt(streams.size())).sever();
        }
    }

    void breakAll(Link link) {
        streams.stream().filter(stream -> stream.link == link).forEach(Stream::sever);
    }

    private record Message(double due, Runnable arrival) {}

    /** One conversation's or one lease's messages. */
    final class Stream {
        private final Link link;
        private final Runnable onBreakAtRouter;
        private final Runnable onBreakAtSidecar;
        private final Deque<Message> up = new ArrayDeque<>();
        private final Deque<Message> down = new ArrayDeque<>();
        private boolean ended;

        private Stream(Link link, Runnable onBreakAtRouter, Runnable onBreakAtSidecar) {
            this.link = link;
            this.onBreakAtRouter = onBreakAtRouter;
            this.onBreakAtSidecar = onBreakAtSidecar;
        }

        void toSidecar(Runnable message) {
            if (!ended) {
                up.add(delayed(message));
            }
        }

        void toRouter(Runnable message) {
            if (!ended) {
                down.add(delayed(message));
            }
        }

        /** Takes no more messages. */
        void end() {
            ended = true;
        }

        /** What the router has sent is lost, or else may still arrive after the router has heard of the break. */
        private void sever() {
            if (ended) {
                return;
            }
            if (random.nextBoolean()) {
                up.clear();
            }
            down.clear();
            toSidecar(onBreakAtSidecar);
            toRouter(onBreakAtRouter);
            end();
        }
    }
}
