package dev.neki.sidecar;

import java.time.Duration;
import java.util.List;

/**
 * Work for one server, which the sidecar sends in one write and ends with Sync.
 *
 * @param settings the session's settings. The sidecar makes the connection match them whenever it is outside a
 *     transaction, in a way that no failure or rollback of this request undoes
 * @param epoch the epoch in which the work was planned, or {@link #ANY_EPOCH}
 * @param prelude statements without parameters to run first, such as BEGIN, SET LOCAL and SAVEPOINT. Their replies are
 *     dropped; an error in one is delivered and skips the rest of the request. If a request that starts outside a
 *     transaction is rejected as stale, they may be rolled back and run again
 * @param commands extended-protocol commands, or a single {@link Command.Query}. With no commands and no prelude, the
 *     request only borrows or gives back a connection, and Postgres is not asked
 * @param keep keeps the connection afterwards, even outside a transaction
 * @param waitsFor holds the request back until those of that kind who are inside the gate have left
 * @param dirties the request may leave state on the connection (settings, a role, temporary objects, locks, LISTEN,
 *     prepared statements), or look for it. So it finds no statement that an earlier request has prepared, and the
 *     connection is wiped before anyone else borrows it
 * @param holdsOthers the session holds a connection to another server, so it goes first and may use the pool's reserve.
 *     A request that waits for no lock and keeps no connection may claim that too
 * @param lockTimeout how long it waits for committers before it fails with 55P03, or zero for as long as the gate lets it
 * @param admission whether it may queue
 * @param tables it waits only for the committers that have written one of these
 */
public record Request(
        Login login,
        Settings settings,
        long epoch,
        List<String> prelude,
        List<Command> commands,
        boolean keep,
        Wait waitsFor,
        boolean dirties,
        boolean holdsOthers,
        Duration lockTimeout,
        Admission admission,
        TableSet tables) {
    /** Skips the check of the epoch. */
    public static final long ANY_EPOCH = -1;

    /** Makes a request that queues. */
    public Request(
            Login login,
            Settings settings,
            long epoch,
            List<String> prelude,
            List<Command> commands,
            boolean keep,
            Wait waitsFor,
            boolean dirties,
            boolean holdsOthers,
            Duration lockTimeout) {
        this(
                login,
                settings,
                epoch,
                prelude,
                commands,
                keep,
                waitsFor,
                dirties,
                holdsOthers,
                lockTimeout,
                Admission.QUEUED,
                TableSet.ALL);
    }

    /** Makes a request that queues, without a lock timeout. */
    public Request(
            Login login,
            Settings settings,
            long epoch,
            List<String> prelude,
            List<Command> commands,
            boolean keep,
            Wait waitsFor,
            boolean dirties,
            boolean holdsOthers) {
        this(login, settings, epoch, prelude, commands, keep, waitsFor, dirties, holdsOthers, Duration.ZERO);
    }

    public Request withPrelude(List<String> other) {
        return new Request(
                login,
                settings,
                epoch,
                other,
                commands,
                keep,
                waitsFor,
                dirties,
                holdsOthers,
                lockTimeout,
                admission,
                tables);
    }

    public Request withCommands(List<Command> other) {
        return new Request(
                login,
                settings,
                epoch,
                prelude,
                other,
                keep,
                waitsFor,
                dirties,
                holdsOthers,
                lockTimeout,
                admission,
                tables);
    }

    public Request withEpoch(long other) {
        return new Request(
                login,
                settings,
                other,
                prelude,
                commands,
                keep,
                waitsFor,
                dirties,
                holdsOthers,
                lockTimeout,
                admission,
                tables);
    }

    /** Whether it only borrows or gives back a connection. */
    public boolean isEmpty() {
        return commands.isEmpty() && prelude.isEmpty();
    }

    /**
     * How a request gets its turn. Requests that never queue can go to several servers at once, and cannot deadlock over their
     * pools and gates. Only a sidecar that {@link Sidecar#admitsAtOnce} may be sent one.
     */
    public enum Admission {
        QUEUED,

        /** It fails unsent with {@link Failures#BUSY} where it would have to queue. */
        AT_ONCE,

        /**
         * The same, for a sender who is in the gate and relies on {@link Sidecar#ASSURED_STAY}. It is also turned away by a
         * sidecar that has served for less than that time, since another may have granted the lease. The replies to its leading
         * Binds are sent before the rest runs.
         */
        IN_GATE;

        public boolean atOnce() {
            return this != QUEUED;
        }
    }

    /** Whom a request that does not enter the gate lets finish first. */
    public enum Wait {
        NOBODY,
        /** For a request that reads, so that it misses no commit that its client has seen on another shard. */
        COMMITTERS,
        /** For a request that commits, so that no snapshot shows it without its client's earlier commits. */
        SNAPSHOT_TAKERS,
        /** For a request that reads and commits. */
        ANYBODY;

        public boolean includesCommitters() {
            return this == COMMITTERS || this == ANYBODY;
        }

        public boolean includesTakers() {
            return this == SNAPSHOT_TAKERS || this == ANYBODY;
        }
    }
}
