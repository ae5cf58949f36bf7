package dev.neki.sidecar;

import io.netty.channel.SelectStrategy;
import io.netty.util.IntSupplier;

/**
 * Has an event loop poll for a moment before it sleeps, for as long as that pays.
 *
 * <p>Waking a thread costs more than routing a query, and a server on the same machine answers within microseconds. The
 * loop yields between polls, so it takes only time that nobody wants. When input mostly comes later than that, it
 * sleeps at once, and polls ever more seldom to see whether this has changed.
 */
final class BriefPolling implements SelectStrategy {
    private static final long POLL_NANOS = 60_000;
    private static final int MAX_CREDIT = 16;
    private static final int COST_OF_A_MISS = 3;
    private static final int FEWEST_SLEEPS = 16;
    private static final int MOST_SLEEPS = 4096;

    /** Grows with each poll that finds input. Below zero it counts the sleeps that are left before the next trial. */
    private int credit;

    private int sleeps = FEWEST_SLEEPS;
    private boolean polling;
    private long pollingSince;

    @Override
    @SuppressWarnings("ThreadPriorityCheck") // Only speed depends on the yield.
    public int calculateStrategy(IntSupplier poll, boolean hasTasks) throws Exception {
        if (!hasTasks && credit < 0) {
            credit++;
            return SELECT;
        }
        int ready = poll.get();
        boolean found = hasTasks || ready > 0;
        if (!polling && !found) {
            polling = true;
            pollingSince = System.nanoTime();
        } else if (polling && System.nanoTime() - pollingSince > POLL_NANOS) {
            // On a busy machine a yield lasts long, and a sleeping thread would have been woken sooner.
            polling = false;
            missed();
            return found ? ready : SELECT;
        } else if (found) {
            if (polling && credit < MAX_CREDIT && ++credit == MAX_CREDIT) {
                sleeps = FEWEST_SLEEPS;
            }
            polling = false;
            return ready;
        }
        Thread.yield();
        return CONTINUE;
    }

    private void missed() {
        credit -= COST_OF_A_MISS;
        if (credit < 0) {
            credit = -sleeps;
            sleeps = Math.min(2 * sleeps, MOST_SLEEPS);
        }
    }
}
