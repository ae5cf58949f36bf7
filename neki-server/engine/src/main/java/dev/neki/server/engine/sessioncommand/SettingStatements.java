package dev.neki.server.engine.sessioncommand;

import static java.util.Objects.requireNonNull;

import dev.neki.parser.ast.Literal;
import dev.neki.parser.ast.SettingStatement;
import dev.neki.parser.ast.TransactionMode;
import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.server.coordinator.call.ShardCall;
import dev.neki.server.coordinator.call.ShardCall.Trait;
import dev.neki.server.coordinator.call.ShardResult;
import dev.neki.server.coordinator.participant.Characteristics.Isolation;
import dev.neki.server.engine.context.ClientEncoding;
import dev.neki.server.engine.context.ExecutionContext;
import dev.neki.server.engine.context.Routing;
import dev.neki.server.engine.context.StatementRun;
import dev.neki.server.engine.context.StatementRuns;
import dev.neki.server.engine.pinning.PinnedConnections;
import dev.neki.server.engine.schema.SessionSchema;
import dev.neki.server.engine.settings.SessionSettings;
import dev.neki.server.engine.settings.SettingChange;
import dev.neki.server.engine.settings.SettingSql;
import dev.neki.server.engine.settings.SettingValues;
import dev.neki.server.engine.settings.Watched;
import dev.neki.server.engine.transactionblock.SessionShards;
import dev.neki.server.engine.transactionblock.TransactionBlock;
import dev.neki.topology.ShardId;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Runs SET, RESET and SHOW.
 *
 * <p>A shard is only ever told SET LOCAL, so its connection is clean after the transaction. One shard checks the value
 * and spells it; the others hear of it with their next request; the session keeps it for later transactions.
 */
record SettingStatements(
        SessionShards session,
        SessionSettings settings,
        TransactionBlock block,
        SessionSchema schema,
        PinnedConnections pins,
        KnownSettings known,
        ExecutionContext context) {
    private static final Set<String> IDENTITY = Set.of("role", "session_authorization");

    StatementRun run(SettingStatement statement) {
        switch (statement) {
            case SettingStatement.SetParameter set -> set(set);
            case SettingStatement.SetFromCurrent set ->
                setTo(lower(set.name()), valueOf(lower(set.name())), set.local());
            case SettingStatement.SetTransaction set -> setTransaction(set);
            case SettingStatement.Reset reset -> reset(lower(reset.name()), false);
            case SettingStatement.ResetAll all -> resetAll();
            case SettingStatement.SetSnapshot snapshot ->
                SharedSnapshots.adopt(snapshot.id(), session.transaction(), context);
        }
        boolean resets = statement instanceof SettingStatement.Reset || statement instanceof SettingStatement.ResetAll;
        return StatementRuns.done(resets ? "RESET" : "SET");
    }

    StatementRun show(String name, String sql) {
        String own = settings.routersOwn().get(lower(name));
        if (own != null) {
            return StatementRuns.ofLines(List.of(own), "SHOW");
        }
        ShardCall call = ShardCall.read(shard(), sql, context.bindings())
                .with(Trait.DRAINED)
                .with(Trait.NO_SNAPSHOT);
        ShardResult shown = context.shards().run(call);
        if (!lower(name).equals("all")) {
            return StatementRuns.of(shown);
        }
        Map<String, String> routers = settings.routersOwn();
        return StatementRuns.ofRows(
                shown.text().stream()
                        .map(row -> Arrays.asList(row.get(0), routers.getOrDefault(row.get(0), row.get(1)), row.get(2)))
                        .toList(),
                "SHOW");
    }

    private void set(SettingStatement.SetParameter set) {
        String name = lower(set.name());
        if (set.local()) {
            warnOutsideBlock("SET LOCAL");
        }
        String first =
                !set.values().isEmpty() && set.values().getFirst() instanceof Literal literal ? literal.value() : null;
        if (set.values().isEmpty()) {
            reset(name, set.local());
        } else if (first != null && (name.equals(Watched.CLIENT_ENCODING) || name.startsWith("transaction_"))) {
            setTo(name, first, set.local());
        } else if (!known.trySet(set, context.schema())) {
            apply(name, new SettingStatement.SetParameter(true, set.name(), set.values()).toSql(), set.local(), false);
            if (name.equals("role")) {
                known.addRoleSwitch(set, context.schema());
            }
        }
    }

    /** Returns a setting as SHOW spells it. */
    String valueOf(String name) {
        String own = settings.routersOwn().get(name);
        return own != null ? own : onShard("SHOW " + SettingSql.name(name)).getFirst();
    }

    void setTo(String name, String value, boolean local) {
        TransactionMode mode = mode(name, lower(value));
        if (mode != null) {
            block.setModes(List.of(mode));
        } else if (name.equals(Watched.CLIENT_ENCODING)) {
            String encoding = ClientEncoding.canonicalName(
                    session.internalSql(), session.authoritative(), session.database(), value);
            settings.apply(new SettingChange(Map.of(), Set.of(), Map.of(name, encoding)), local);
        } else {
            apply(name, SettingSql.setLocal(name, value), local, false);
        }
    }

    private static @Nullable TransactionMode mode(String name, String value) {
        boolean on = Set.of("on", "true", "t", "yes", "y", "1").contains(value);
        boolean off = Set.of("off", "false", "f", "no", "n", "0").contains(value);
        if (name.equals("transaction_read_only") && (on || off)) {
            return on ? TransactionMode.READ_ONLY : TransactionMode.READ_WRITE;
        }
        if (name.equals("transaction_deferrable") && (on || off)) {
            return on ? TransactionMode.DEFERRABLE : TransactionMode.NOT_DEFERRABLE;
        }
        for (Isolation level : Isolation.values()) {
            if (name.equals("transaction_isolation") && value.equals(words(level.name()))) {
                return TransactionMode.valueOf("ISOLATION_LEVEL_" + level);
            }
        }
        return null;
    }

    private void reset(String name, boolean local) {
        // TO DEFAULT would give each shard its own default.
        String atLogin = name.equals(Watched.CLIENT_ENCODING) || Watched.SAME_ON_ALL_SHARDS.contains(name)
                ? settings.atLogin().find(name)
                : settings.atLogin().overrides().get(name);
        if (atLogin != null) {
            setTo(name, atLogin, local);
        } else {
            apply(name, "SET LOCAL " + SettingSql.name(name) + " TO DEFAULT", local, true);
        }
    }

    private void resetAll() {
        for (String name : settings.overriddenNames()) {
            if (!IDENTITY.contains(name)) {
                reset(name, false);
            }
        }
        reset(Watched.CLIENT_ENCODING, false);
    }

    private void setTransaction(SettingStatement.SetTransaction set) {
        if (!set.session()) {
            warnOutsideBlock("SET TRANSACTION");
            block.setModes(set.modes());
            return;
        }
        for (TransactionMode mode : set.modes()) {
            String words = words(mode.name());
            if (words.startsWith("isolation level ")) {
                setTo("default_transaction_isolation", words.substring("isolation level ".length()), set.local());
            } else if (words.startsWith("read ")) {
                setTo("default_transaction_read_only", String.valueOf(words.endsWith("only")), set.local());
            } else {
                setTo("default_transaction_deferrable", String.valueOf(!words.startsWith("not")), set.local());
            }
        }
    }

    /** Applies a routine's SET clause. Unless it is the role's, the shards that run nothing meanwhile never hear of it. */
    void setForRoutine(String name, String value) {
        String setLocal = SettingSql.setLocal(name, value);
        if (name.equals("search_path")) {
            // Postgres stores this one as SHOW spells it, and takes any value from any role.
            settings.apply(new SettingChange(Map.of(name, value), Set.of(), Map.of(name, value)), true);
        } else if (!check(name, setLocal, true, false)) {
            return;
        }
        replayValue(name, settings.current());
    }

    /** Gives a setting the value that it had before a routine's SET clause. It sends nothing, and cannot fail. */
    void restore(String name, SettingValues before) {
        Map<String, String> watched = new HashMap<>();
        for (String shown : IDENTITY.contains(name) ? List.of(name, "is_superuser") : List.of(name)) {
            if (before.find(shown) != null) {
                watched.put(shown, before.get(shown));
            }
        }
        String value = before.overrides().get(name);
        settings.apply(
                value == null
                        ? new SettingChange(Map.of(), Set.of(name), watched)
                        : new SettingChange(Map.of(name, value), Set.of(), watched),
                true);
        if (!Watched.OWN_TIMEOUTS.contains(name)) {
            replayValue(name, before);
        }
    }

    private void replayValue(String name, SettingValues values) {
        String value = values.forShards().values().get(name);
        String sql =
                value == null ? "SET LOCAL " + SettingSql.name(name) + " TO DEFAULT" : SettingSql.setLocal(name, value);
        if (IDENTITY.contains(name)) {
            session.transaction().replay(sql);
        } else {
            session.transaction().replaySetting(name, sql);
        }
    }

    private void apply(String name, String setLocal, boolean local, boolean resets) {
        if (check(name, setLocal, local, resets)) {
            session.transaction().replay(setLocal);
        }
    }

    /**
     * In a SECURITY DEFINER routine, throws unless its owner may change a setting. The session's role must be allowed too, since
     * that is how the shards are told.
     */
    private void checkOwner(String name, String setLocal) {
        if (settings.current().isInDefiner() && IDENTITY.contains(name)) {
            throw RoutineScopes.cannotSet(name);
        }
        String owner = settings.current().roleOfHelpers();
        if (owner == null || Watched.SAME_ON_ALL_SHARDS.contains(name)) {
            return;
        }
        settings.mayDefine(Set.of(name));
        session.callsAs(owner).run(ShardCall.script(shard(), setLocal).with(Trait.ANY_EPOCH));
        try {
            onShard(setLocal);
        } catch (PostgresException failure) {
            throw failure.sqlState().equals(SqlState.INSUFFICIENT_PRIVILEGE)
                    ? PostgresException.unsupported(
                            "a SECURITY DEFINER routine that the router runs cannot set " + name
                                    + " for a caller who may not",
                            "GRANT SET ON PARAMETER " + name + " to the caller.")
                    : failure;
        }
    }

    /** Runs a SET LOCAL on one shard, takes over what it has done, and tells whether the other shards need it. */
    private boolean check(String name, String setLocal, boolean local, boolean resets) {
        checkOwner(name, setLocal);
        if (name.equals("seed")) {
            onShard(session.authoritative(), setLocal);
            pins.keepToTheEnd(List.of(session.authoritative()));
            return false;
        }
        List<String> names = new ArrayList<>(List.of(name));
        if (IDENTITY.contains(name)) {
            names.addAll(List.of("role", "session_authorization", "is_superuser"));
        }
        StringBuilder script = new StringBuilder(setLocal);
        names.forEach(shown -> script.append("; SHOW ").append(SettingSql.name(shown)));
        boolean ownTimeout = Watched.OWN_TIMEOUTS.contains(name);
        if (ownTimeout) {
            script.append("; ").append(SettingSql.setLocal(name, "0"));
        }
        boolean learns = settings.isNewCustom(name);
        if (learns) {
            settings.mayDefine(Set.of(name));
            script.insert(0, "SET LOCAL %1$s TO DEFAULT; SHOW %1$s; ".formatted(SettingSql.name(name)));
        }
        List<String> values = new ArrayList<>(inPlaceOf(name, script.toString()));
        if (learns) {
            settings.learnCustom(name, values.removeFirst());
        }
        Map<String, String> watched = new HashMap<>();
        for (int index = 0; index < names.size(); index++) {
            if (Watched.ALL.contains(names.get(index))) {
                watched.put(names.get(index), values.get(index));
            }
        }
        // A new session user has no role set.
        Set<String> cleared = name.equals("session_authorization") ? Set.of("role") : Set.of();
        settings.apply(
                resets
                        ? new SettingChange(Map.of(), cleared.isEmpty() ? Set.of(name) : IDENTITY, watched)
                        : new SettingChange(Map.of(name, values.getFirst()), cleared, watched),
                local);
        if (name.equals(Routing.SHARD)) {
            Routing.checkShard(
                    settings.current().routing().shard(), context.schema().topology());
        }
        return !ownTimeout;
    }

    /**
     * Runs a script that replaces a setting. Each connection is first given the session's old value, which fails if that is
     * no longer valid, as a dropped role is not. The script is then tried again without it.
     */
    private List<String> inPlaceOf(String name, String script) {
        boolean first = session.transaction().isPristine() && !block.inBlock();
        try {
            return onShard(script);
        } catch (PostgresException failure) {
            if (!first
                    || !settings.committed().overrides().containsKey(name)
                    || failure.sqlState().equals(SqlState.QUERY_CANCELED)) {
                throw failure;
            }
            session.transaction().rollBack();
            return settings.without(name, () -> onShard(script));
        }
    }

    private List<String> onShard(String script) {
        return onShard(shard(), script);
    }

    private ShardId shard() {
        return session.coordinator().serving(schema.shardsThatKnowAllNames());
    }

    private List<String> onShard(ShardId shard, String script) {
        ShardCall call = ShardCall.script(shard, script).with(Trait.NO_SNAPSHOT).with(Trait.ANY_EPOCH);
        return session.ownCalls().run(call).text().stream()
                .map(row -> requireNonNull(row.getFirst()))
                .toList();
    }

    private void warnOutsideBlock(String command) {
        if (!block.inBlock()) {
            context.client()
                    .notice(Diagnostic.warning(
                            SqlState.NO_ACTIVE_SQL_TRANSACTION, command + " can only be used in transaction blocks"));
        }
    }

    private static String words(String constant) {
        return lower(constant).replace('_', ' ');
    }

    private static String lower(String name) {
        return name.toLowerCase(Locale.ROOT);
    }
}
