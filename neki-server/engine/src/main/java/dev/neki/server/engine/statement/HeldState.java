package dev.neki.server.engine.statement;

import dev.neki.pgwire.PostgresException;
import dev.neki.server.coordinator.call.ShardCall;
import dev.neki.server.coordinator.call.ShardCall.Trait;
import dev.neki.server.coordinator.call.ShardResult;
import dev.neki.server.coordinator.connection.Futures;
import dev.neki.server.engine.settings.SettingSql;
import dev.neki.server.engine.settings.SettingValues;
import dev.neki.server.engine.settings.Watched;
import dev.neki.topology.ShardId;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Pattern;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Follows what a session's functions and statements leave on a connection.
 *
 * <p>Settings and channels become the session's. Advisory locks and temporary objects cannot move, and keep the
 * connection. That needs the sidecar's leave, which it gives only while enough are left for everybody else.
 */
final class HeldState {
    private static final Logger LOG = LoggerFactory.getLogger(HeldState.class);
    private static final Pattern SEEDS = Pattern.compile("(?i)\\bsetseed\\b|'seed'");
    private static final String UNLOCK_ALL = "SELECT pg_catalog.pg_advisory_unlock_all()";

    private final Session session;
    private final SettingsTakeover settings;
    private final Set<ShardId> keptToTheEnd = new HashSet<>();
    private boolean hasLeave;
    private boolean unchecked;
    private boolean inDoubt;
    private boolean listens;
    private volatile int backend;

    HeldState(Session session) {
        this.session = session;
        this.settings = new SettingsTakeover(session);
    }

    /** Keeps connections for the rest of the session, for state that cannot be read back: a library, or a seed. */
    void keepToTheEnd(Collection<ShardId> shards) {
        shards.forEach(this::askLeave);
        keptToTheEnd.addAll(shards);
        shards.forEach(shard -> session.transaction().pin(shard, true));
    }

    /** Whether the transaction's end must ask if the connection is still needed. */
    boolean isUnchecked() {
        return unchecked;
    }

    /** Whether code has left the connection listening. */
    boolean listens() {
        return listens;
    }

    /** Returns the process id of the authoritative shard's connection on which code has last run. For any thread. */
    int backend() {
        return backend;
    }

    /** Lets the connection go when the transaction commits, if it then holds nothing. */
    void recheckAtCommit() {
        readAtCommit(session.authoritative());
    }

    /** Comes before a statement that may take a lock which outlives even its failure. */
    void beforeChange() {
        unchecked = true;
        session.transaction().pin(session.authoritative(), true);
    }

    /**
     * Takes over what a statement has left on the shards that it has used.
     *
     * @param sources its text, and then the others that may name a custom setting which it has set
     */
    void afterChange(Collection<ShardId> shards, List<String> sources) {
        if (SEEDS.matcher(sources.getFirst()).find()) {
            keepToTheEnd(shards.contains(session.authoritative()) ? List.of(session.authoritative()) : shards);
        }
        SettingValues before = session.sessionSettings().current();
        Set<String> names = settings.candidates(sources);
        // A shard is told of the others' changes, so all are read first.
        Map<ShardId, Readback> found = new TreeMap<>();
        shards.forEach(shard -> found.put(shard, readAfterStatement(shard, names)));
        Readback home = found.get(session.authoritative());
        if (home != null) {
            takeOverHoldings(home);
        }
        found.forEach((shard, readback) -> {
            if (settings.afterStatement(before, shard, readback.settings()) || shards.size() == 1) {
                readAtCommit(shard);
            }
        });
        recheckAtCommit();
    }

    private Readback readAfterStatement(ShardId shard, Set<String> names) {
        Readback first = read(shard, names);
        Map<String, String> own = SettingsTakeover.routersOwnIn(first.settings());
        if (own.isEmpty()) {
            return first;
        }
        own.keySet().forEach(name -> run(shard, SettingSql.setLocal(name, Watched.onShards(name))));
        Readback second = read(shard, names);
        second.settings().putAll(own);
        return second;
    }

    private void takeOverHoldings(Readback home) {
        backend = home.backend();
        if (home.temporary()) {
            session.schema().beginTemporaryChange();
        }
        if (home.holds()) {
            try {
                requireLeave();
            } catch (PostgresException refused) {
                // A session without leave has no lock from before, and a rollback would not release the new one.
                run(session.authoritative(), UNLOCK_ALL);
                throw refused;
            }
        }
    }

    private void readAtCommit(ShardId shard) {
        session.transaction().queryAfterCommit(shard, Readback.query(settings.changed()), result -> {
            Readback readback = Readback.of(result);
            if (shard.equals(session.authoritative())) {
                keepIfNeeded(readback);
            }
            settings.afterCommit(readback.settings());
        });
    }

    /** Fails a commit that would leave temporary objects on a connection which the session may not keep. */
    void beforeCommit() {
        if (unchecked && session.schema().hasTemporary()) {
            try {
                requireLeave();
            } catch (PostgresException refused) {
                if (read(session.authoritative(), Set.of()).temporary()) {
                    throw refused;
                }
            }
        }
    }

    /** Lets the connection go if a transaction that was not read back has left nothing on it. It then blocks. */
    void endTransaction() {
        settings.endTransaction();
        if (unchecked) {
            try {
                keepIfNeeded(read(session.authoritative(), Set.of()));
            } catch (PostgresException failure) {
                unchecked = false;
                inDoubt = true;
                LOG.debug("cannot tell what a connection holds, so it is kept: {}", failure.getMessage());
            } finally {
                session.transaction().rollBack();
            }
        }
    }

    /** Has a check that has failed tried again, once for each statement. */
    void startStatement() {
        unchecked |= inDoubt;
        inDoubt = false;
    }

    /** Gives the connection back, to be wiped. */
    void discard() {
        session.schema().dropTemporary();
        unchecked = false;
        if (keptToTheEnd.contains(session.authoritative())) {
            run(session.authoritative(), "DISCARD TEMP; " + UNLOCK_ALL);
        } else {
            hasLeave = false;
            session.transaction().pin(session.authoritative(), false);
        }
    }

    private void keepIfNeeded(Readback home) {
        unchecked = false;
        listens = home.listens();
        if (!home.temporary()) {
            session.schema().dropTemporary();
        }
        boolean needed = home.temporary() || home.holds() || keptToTheEnd.contains(session.authoritative());
        hasLeave &= needed;
        if (needed) {
            try {
                requireLeave();
            } catch (PostgresException refused) {
                session.stateLost(refused.diagnostic());
            }
        }
        session.transaction().pin(session.authoritative(), needed || listens);
    }

    private void requireLeave() {
        if (!hasLeave) {
            askLeave(session.authoritative());
            hasLeave = true;
        }
    }

    private void askLeave(ShardId shard) {
        Futures.await(session.services()
                .coordinator()
                .sidecars()
                .of(shard)
                .pin(session.transaction().owner()));
    }

    private Readback read(ShardId shard, Set<String> names) {
        return Readback.of(run(shard, Readback.query(names)));
    }

    private ShardResult run(ShardId shard, String script) {
        return session.ownCalls().run(ShardCall.script(shard, script).with(Trait.NO_SNAPSHOT));
    }
}
