package dev.neki.server.engine.settings;

import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.Interner;
import com.github.benmanes.caffeine.cache.LoadingCache;
import com.google.common.base.CharMatcher;
import com.google.common.base.Strings;
import com.google.common.base.Suppliers;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.server.coordinator.participant.Characteristics;
import dev.neki.server.engine.context.Routing;
import dev.neki.sidecar.Settings;
import java.nio.charset.Charset;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** All of a session's settings at one moment. Immutable; names are in lower case. */
public final class SettingValues {
    static final int MAX_SETTINGS = 2000;

    private static final LoadingCache<List<String>, Long> PLANNING_KEYS = Caffeine.newBuilder()
            .maximumSize(10_000)
            .build(values -> ThreadLocalRandom.current().nextLong());

    /** The pool compares settings for each statement, which is quickest if equal ones are the same. */
    private static final Interner<Settings> SHARED = Interner.newWeakInterner();

    private final String login;
    private final @Nullable String definer;
    private final Map<String, String> overrides;
    private final WatchedValues watched;
    private final long planningKey;

    /** Most values last for part of a transaction, and no connection is ever given them. */
    private final Supplier<Settings> forShards = Suppliers.memoize(this::settingsOfConnections);

    /**
     * Makes a set of values.
     *
     * @param overrides what the client has set
     * @param watched the value of each {@linkplain Watched watched} setting, whoever has set it
     */
    SettingValues(String login, Map<String, String> overrides, Map<String, String> watched) {
        this(login, overrides, new WatchedValues(watched), null);
    }

    private SettingValues(
            String login, Map<String, String> overrides, WatchedValues watched, @Nullable String definer) {
        this.definer = definer;
        this.login = login;
        this.overrides = overrides;
        this.watched = watched;
        List<String> planning = new ArrayList<>(List.of(login, get(Routing.SHARD)));
        Watched.PLANNING.forEach(name -> planning.add(get(name)));
        planning.add(forcedPlan());
        planning.add(Strings.nullToEmpty(roleOfHelpers()));
        this.planningKey = PLANNING_KEYS.get(planning);
    }

    private Settings settingsOfConnections() {
        Map<String, String> sent = new LinkedHashMap<>();
        Watched.SAME_ON_ALL_SHARDS.stream().filter(watched()::containsKey).forEach(name -> sent.put(name, get(name)));
        // A user's configuration may be dropped, and no connection would then take these settings. Servers must agree
        // on one.
        sent.computeIfPresent(
                "default_text_search_config", (name, value) -> value.startsWith("pg_catalog.") ? value : null);
        sent.putAll(overrides);
        sent.remove(Watched.CLIENT_ENCODING);
        for (String timeout : Watched.OWN_TIMEOUTS) {
            if (!watched.duration(timeout).isZero()) {
                sent.put(timeout, "0");
            }
        }
        return SHARED.intern(new Settings(sent));
    }

    /** Returns a watched setting as SHOW spells it. */
    public String get(String name) {
        return watched.get(name);
    }

    /** Returns a watched setting, or null if the servers are too old to have it. */
    public @Nullable String find(String name) {
        return watched.shown.get(name);
    }

    /** Returns what the client has set. */
    public Map<String, String> overrides() {
        return overrides;
    }

    Map<String, String> watched() {
        return watched.shown;
    }

    /** Returns what shard connections must have. Encodings and idle timeouts are the router's business. */
    public Settings forShards() {
        return forShards.get();
    }

    public Routing routing() {
        return watched.routing;
    }

    Map<String, String> routersOwn(int port) {
        Map<String, String> own = new HashMap<>(routing().shown());
        watched.shown.keySet().stream().filter(Watched::isRoutersOwn).forEach(name -> own.put(name, get(name)));
        if (routing().shard() == null) {
            own.put("port", Integer.toString(port));
        }
        return own;
    }

    /** Returns these values for a statement that the router has written, which is planned whatever shard the client has chosen. */
    public SettingValues withoutChosenShard() {
        return routing().shard() == null
                ? this
                : with(new SettingChange(Map.of(), Set.of(Routing.SHARD), Map.of(Routing.SHARD, "")));
    }

    /** Returns these values with writes planned row by row. */
    public SettingValues forcingRows() {
        return with(new SettingChange(Map.of("__neki.force_plan", "rows"), Set.of(), Map.of()));
    }

    /** Returns the major version of the shards' Postgres. */
    public int majorVersion() {
        return Integer.parseInt(CharMatcher.inRange('0', '9')
                .negate()
                .replaceFrom(get("server_version"), ' ')
                .split(" ", 2)[0]);
    }

    public Characteristics transactionDefaults() {
        return watched.defaults;
    }

    /** Returns a number that two sessions share only if a statement's text means the same to both. */
    public long planningKey() {
        return planningKey;
    }

    /** Returns the value of {@code __neki.force_plan}, which is empty unless the session has set it. */
    public String forcedPlan() {
        return overrides.getOrDefault("__neki.force_plan", "");
    }

    public Duration statementTimeout() {
        return watched.statementTimeout;
    }

    public Duration deadlockTimeout() {
        return watched.duration("deadlock_timeout");
    }

    public boolean standardConformingStrings() {
        return watched.standardStrings;
    }

    public Charset charset() {
        return watched.charset;
    }

    public Duration idleSessionTimeout() {
        return watched.idleSessionTimeout;
    }

    public Duration idleInTransactionTimeout() {
        return watched.idleInTransactionTimeout;
    }

    public Duration lockTimeout() {
        return watched.lockTimeout;
    }

    public Duration transactionTimeout() {
        return watched.transactionTimeout;
    }

    /** Returns the timeouts that the router keeps to itself, in milliseconds. */
    public Map<String, Long> ownTimeouts() {
        return Watched.OWN_TIMEOUTS.stream()
                .collect(Collectors.toMap(
                        name -> name, name -> watched.duration(name).toMillis()));
    }

    public String currentUser() {
        return definer == null ? roleOfConnections() : definer;
    }

    /** Whether a SECURITY DEFINER routine is running. */
    public boolean isInDefiner() {
        return definer != null;
    }

    /** Returns {@code current_user} if the shards' connections have another, so that statements must go through its helpers. */
    public @Nullable String roleOfHelpers() {
        return roleOfConnections().equals(definer) ? null : definer;
    }

    /** Returns these values inside a SECURITY DEFINER routine of a role's, or outside any if that is null. */
    SettingValues withDefiner(@Nullable String owner) {
        return new SettingValues(login, overrides, watched, owner);
    }

    @Nullable
    String definer() {
        return definer;
    }

    /** Returns the role that SET ROLE or the login has given the session. */
    public String roleOfConnections() {
        return get("role").equals("none") ? get("session_authorization") : get("role");
    }

    /** Returns the elements of {@code search_path}, unquoted. */
    public List<String> searchPath() {
        return watched.searchPath;
    }

    SettingValues with(SettingChange change) {
        Map<String, String> newOverrides = new LinkedHashMap<>(overrides);
        newOverrides.keySet().removeAll(change.reset());
        newOverrides.putAll(change.set());
        if (newOverrides.size() > MAX_SETTINGS && newOverrides.size() > overrides.size()) {
            throw new PostgresException(
                    SqlState.PROGRAM_LIMIT_EXCEEDED, "a client may change at most " + MAX_SETTINGS + " settings");
        }
        return new SettingValues(login, newOverrides, watched.with(change.watched()), definer);
    }
}
