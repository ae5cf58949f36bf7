package dev.neki.server.engine.pinning;

import static java.util.Objects.requireNonNull;

import dev.neki.parser.ast.Quoting;
import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.PostgresException;
import dev.neki.server.coordinator.call.ShardCall;
import dev.neki.server.coordinator.call.ShardCall.Trait;
import dev.neki.server.coordinator.call.ShardResult;
import dev.neki.server.coordinator.connection.Futures;
import dev.neki.server.engine.context.SessionChanges;
import dev.neki.server.engine.schema.SessionSchema;
import dev.neki.server.engine.settings.SessionSettings;
import dev.neki.server.engine.settings.SettingSql;
import dev.neki.server.engine.settings.SettingValues;
import dev.neki.server.engine.settings.Watched;
import dev.neki.server.engine.transactionblock.SessionShards;
import dev.neki.server.engine.transactionblock.TransactionalState;
import dev.neki.sidecar.Settings;
import dev.neki.topology.ShardId;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Follows what a session's functions and statements leave on a pooled connection.
 *
 * <p>Settings are read back and become the session's. Advisory locks and temporary objects cannot move, so they pin the
 * connection to the session. That needs a permit to pin from the sidecar, which gives one only while enough connections
 * are left for everybody else.
 */
public final class PinnedConnections implements TransactionalState {
    private static final Logger LOG = LoggerFactory.getLogger(PinnedConnections.class);
    private static final String UNLOCK_ALL = "SELECT pg_catalog.pg_advisory_unlock_all()";

    private final SessionShards session;
    private final SessionSchema schema;
    private final SessionSettings sessionSettings;
    private final Consumer<Diagnostic> terminate;
    private final SettingsReadback settings;
    private final Set<ShardId> keptToTheEnd = new HashSet<>();
    private boolean hasPermit;
    private boolean unchecked;
    private boolean inDoubt;
    private boolean listens;
    private volatile int backend;

    /** Takes what ends the session, for when it has state that it may not keep. */
    public PinnedConnections(
            SessionShards session, SessionSchema schema, SessionSettings settings, Consumer<Diagnostic> terminate) {
        this.session = session;
        this.schema = schema;
        this.sessionSettings = settings;
        this.terminate = terminate;
        this.settings = new SettingsReadback(settings, session.transaction());
    }

    /** Keeps connections for the rest of the session, for state that cannot be read back: a library, or a seed. */
    public void keepToTheEnd(Collection<ShardId> shards) {
        shards.forEach(this::askPermit);
        keptToTheEnd.addAll(shards);
        shards.forEach(shard -> session.transaction().pin(shard, true));
    }

    /** Comes before code that may leave state in a backend which nothing can read back or wipe, even if it then fails. */
    public void keepBackend(ShardId shard) {
        if (!keptToTheEnd.contains(shard)) {
            // A permit to pin is for the connection that the session holds when it asks.
            run(shard, "SHOW role");
            keepToTheEnd(List.of(shard));
        }
    }

    /** Comes before code that may set these custom settings. */
    public void beforeCodeSets(Set<String> names) {
        sessionSettings.mayDefine(names);
    }

    /** Comes before code that may leave state of which not even the name is known. No other session gets its connections. */
    public void beforeUnknownChange() {
        sessionSettings.mayDefine(Set.of(Settings.ANYTHING));
    }

    /** After a change, the transaction's end must ask whether the connection is still needed. */
    @Override
    public boolean endsAtOnce() {
        return !unchecked;
    }

    /** Whether code has left the connection listening. */
    public boolean listens() {
        return listens;
    }

    /** Returns the process id of the authoritative shard's connection on which code has last run. For any thread. */
    public int backend() {
        return backend;
    }

    /** Lets the connection go when the transaction commits, if it then holds nothing. */
    public void recheckAtCommit() {
        readAtCommit(session.authoritative());
    }

    /** Pins the connection before code runs. An advisory lock that it takes stays held even if the statement then fails. */
    public void beforeChange() {
        unchecked = true;
        session.transaction().pin(session.authoritative(), true);
    }

    /** Takes over what a statement's code has left on the connections that it has used. */
    public void afterChange(SessionChanges changes) {
        Set<ShardId> shards = changes.shards();
        if (changes.seeds()) {
            keepToTheEnd(shards.contains(session.authoritative()) ? List.of(session.authoritative()) : shards);
        }
        SettingValues before = sessionSettings.current();
        Set<String> names = settings.namesToRead(changes.settingNames());
        // A shard is told of the others' changes, so all are read first.
        Map<ShardId, ConnectionState> found = new TreeMap<>();
        shards.forEach(shard -> found.put(shard, readAfterStatement(shard, names)));
        Set<String> computed = found.values().stream()
                .flatMap(state -> state.computedNames().stream())
                .collect(Collectors.toSet());
        if (names.addAll(computed)) {
            beforeCodeSets(computed);
            found.replaceAll((shard, first) -> {
                read(shard, computed).settings().forEach(first.settings()::putIfAbsent);
                return first;
            });
        }
        ConnectionState home = found.get(session.authoritative());
        if (home != null) {
            pinIfNeeded(home);
        }
        found.forEach((shard, readback) -> {
            learnCustom(before, shard, readback.settings());
            if (settings.afterStatement(before, shard, readback.settings()) || shards.size() == 1) {
                readAtCommit(shard);
            }
        });
        recheckAtCommit();
    }

    /** Has the session know the custom settings that its code has been the first to set, whatever becomes of their values. */
    private void learnCustom(SettingValues before, ShardId shard, Map<String, String> values) {
        String rows = values.entrySet().stream()
                .filter(setting -> sessionSettings.isNewCustom(setting.getKey())
                        && !before.overrides().containsKey(setting.getKey()))
                .map(setting ->
                        "(" + Quoting.string(setting.getKey()) + ", " + Quoting.string(setting.getValue()) + ")")
                .collect(Collectors.joining(", "));
        if (!rows.isEmpty()) {
            // Reads what each is when it is not set, and puts its value back. Those of libraries are left out.
            String query = """
            SELECT given.name, pg_catalog.set_config(given.name, NULL, true), pg_catalog.set_config(given.name, value, true)
            FROM (VALUES %s) AS given (name, value)
            WHERE NOT EXISTS (SELECT FROM pg_catalog.pg_settings known
                              WHERE pg_catalog.lower(known.name) OPERATOR(pg_catalog.=) given.name)""".formatted(rows);
            run(shard, query)
                    .text()
                    .forEach(
                            row -> sessionSettings.learnCustom(requireNonNull(row.get(0)), requireNonNull(row.get(1))));
        }
    }

    private ConnectionState readAfterStatement(ShardId shard, Set<String> names) {
        ConnectionState first = read(shard, names);
        Map<String, String> own = SettingsReadback.routersOwnIn(first.settings());
        if (own.isEmpty()) {
            return first;
        }
        own.keySet().forEach(name -> run(shard, SettingSql.setLocal(name, Watched.onShards(name))));
        ConnectionState second = read(shard, names);
        second.settings().putAll(own);
        return second;
    }

    private void pinIfNeeded(ConnectionState home) {
        backend = home.backend();
        if (home.temporary()) {
            schema.beginTemporaryChange();
        }
        if (home.holds()) {
            try {
                requirePermit();
            } catch (PostgresException refused) {
                // A session without a permit has no lock from before, and a rollback would not release the new one.
                run(session.authoritative(), UNLOCK_ALL);
                throw refused;
            }
        }
    }

    private void readAtCommit(ShardId shard) {
        session.transaction().queryAfterCommit(shard, ConnectionState.query(settings.changed()), result -> {
            ConnectionState readback = ConnectionState.of(result);
            if (shard.equals(session.authoritative())) {
                keepIfNeeded(readback);
            }
            settings.afterCommit(readback.settings());
        });
    }

    /** Fails a commit that would leave temporary objects on a connection which the session may not keep. */
    @Override
    public void beforeCommit() {
        if (unchecked && schema.hasTemporary()) {
            try {
                requirePermit();
            } catch (PostgresException refused) {
                if (read(session.authoritative(), Set.of()).temporary()) {
                    throw refused;
                }
            }
        }
    }

    /** After a rollback nothing has been read back, so this asks the connection what it still holds, and unpins it if nothing. */
    @Override
    public void afterEnd(boolean committed) {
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

    /** If reading the connection back has failed, the connection stays pinned, and each later statement's end tries again. */
    @Override
    public void onStatement() {
        unchecked |= inDoubt;
        inDoubt = false;
    }

    /** Gives the connection back, to be wiped. */
    public void discard() {
        schema.dropTemporary();
        unchecked = false;
        if (keptToTheEnd.contains(session.authoritative())) {
            run(session.authoritative(), "DISCARD TEMP; " + UNLOCK_ALL);
        } else {
            hasPermit = false;
            session.transaction().pin(session.authoritative(), false);
        }
    }

    private void keepIfNeeded(ConnectionState home) {
        unchecked = false;
        listens = home.listens();
        if (!home.temporary()) {
            schema.dropTemporary();
        }
        boolean needed = home.temporary() || home.holds() || keptToTheEnd.contains(session.authoritative());
        hasPermit &= needed;
        if (needed) {
            try {
                requirePermit();
            } catch (PostgresException refused) {
                terminate.accept(refused.diagnostic());
            }
        }
        session.transaction().pin(session.authoritative(), needed || listens);
    }

    private void requirePermit() {
        if (!hasPermit) {
            askPermit(session.authoritative());
            hasPermit = true;
        }
    }

    private void askPermit(ShardId shard) {
        Futures.await(session.coordinator()
                .sidecars()
                .of(shard)
                .pin(session.transaction().owner()));
    }

    private ConnectionState read(ShardId shard, Set<String> names) {
        return ConnectionState.of(run(shard, ConnectionState.query(names)));
    }

    private ShardResult run(ShardId shard, String script) {
        return session.ownCalls().run(ShardCall.script(shard, script).with(Trait.NO_SNAPSHOT));
    }
}
