package dev.neki.server.engine.settings;

import static java.util.Objects.requireNonNull;

import dev.neki.pgwire.Encodings;
import dev.neki.server.coordinator.participant.Characteristics;
import dev.neki.server.engine.context.Routing;
import java.lang.ref.WeakReference;
import java.nio.charset.Charset;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The values of the {@linkplain Watched watched} settings as SHOW spells them, and as the router reads them. */
final class WatchedValues {
    private static final Pattern DURATION = Pattern.compile("(\\d+)(ms|s|min|h|d|)");

    final Map<String, String> shown;
    final Characteristics defaults;
    final Routing routing;
    final Duration statementTimeout;
    final Duration idleSessionTimeout;
    final Duration idleInTransactionTimeout;
    final Duration transactionTimeout;
    final Duration lockTimeout;
    final Charset charset;
    final List<String> searchPath;
    final boolean standardStrings;

    /**
     * Applications make the same change in every transaction, and routines in every call. It is weak, or a session's first
     * values would keep all that it has had since.
     */
    private volatile WeakReference<Successor> latest = new WeakReference<>(null);

    private record Successor(Map<String, String> changes, WatchedValues values) {}

    WatchedValues(Map<String, String> shown) {
        this.shown = shown;
        this.defaults = new Characteristics(
                Characteristics.Isolation.of(get("default_transaction_isolation")),
                isOn("default_transaction_read_only"),
                isOn("default_transaction_deferrable"));
        this.routing = Routing.parse(get(Routing.SHARD), get(Routing.FANOUT), get(Routing.TARGET));
        this.statementTimeout = duration("statement_timeout");
        this.idleSessionTimeout = duration(Watched.IDLE_SESSION_TIMEOUT);
        this.idleInTransactionTimeout = duration(Watched.IDLE_IN_TRANSACTION_TIMEOUT);
        this.transactionTimeout = duration(Watched.TRANSACTION_TIMEOUT);
        this.lockTimeout = duration("lock_timeout");
        this.charset = Encodings.charset(get(Watched.CLIENT_ENCODING)).orElseThrow();
        this.searchPath = List.copyOf(SettingSql.elements(get("search_path")));
        this.standardStrings = isOn("standard_conforming_strings");
    }

    String get(String name) {
        return requireNonNull(shown.get(name), name);
    }

    WatchedValues with(Map<String, String> changes) {
        if (shown.entrySet().containsAll(changes.entrySet())) {
            return this;
        }
        Successor known = latest.get();
        if (known != null && known.changes().equals(changes)) {
            return known.values();
        }
        Map<String, String> changed = new HashMap<>(shown);
        changed.putAll(changes);
        WatchedValues values = new WatchedValues(changed);
        latest = new WeakReference<>(new Successor(Map.copyOf(changes), values));
        return values;
    }

    Duration duration(String name) {
        Matcher parts = DURATION.matcher(shown.getOrDefault(name, "0"));
        if (!parts.matches()) {
            throw new IllegalStateException(name + " is not a duration: " + get(name));
        }
        long amount = Long.parseLong(parts.group(1));
        return switch (parts.group(2)) {
            case "s" -> Duration.ofSeconds(amount);
            case "min" -> Duration.ofMinutes(amount);
            case "h" -> Duration.ofHours(amount);
            case "d" -> Duration.ofDays(amount);
            default -> Duration.ofMillis(amount);
        };
    }

    private boolean isOn(String name) {
        return get(name).equals("on");
    }
}
