package dev.neki.sidecar;

/**
 * A server's gates at one moment, and their totals since the sidecar started.
 *
 * @param waiting the snapshot takers, committers and requests that wait now
 * @param waits how many have had to wait
 * @param waitMicros how long those have waited whose wait is over
 * @param timeouts how many of them have given up
 */
public record GateStatistics(int waiting, long waits, long waitMicros, long timeouts) {
    public static final GateStatistics NONE = new GateStatistics(0, 0, 0, 0);

    public GateStatistics plus(GateStatistics other) {
        return new GateStatistics(
                waiting + other.waiting, waits + other.waits, waitMicros + other.waitMicros, timeouts + other.timeouts);
    }
}
