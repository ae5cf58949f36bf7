package dev.neki.server.engine.pinning;

import dev.neki.pgwire.Encodings;
import dev.neki.pgwire.PostgresException;
import dev.neki.server.coordinator.transaction.PrivilegedSetting;
import dev.neki.server.coordinator.transaction.Transaction;
import dev.neki.server.engine.settings.SessionSettings;
import dev.neki.server.engine.settings.SettingChange;
import dev.neki.server.engine.settings.SettingSql;
import dev.neki.server.engine.settings.SettingValues;
import dev.neki.server.engine.settings.Watched;
import dev.neki.topology.ShardId;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;

/**
 * Makes the settings that code has changed on a connection the session's. They are read back once after the statement,
 * and once after the commit, which shows which of them were local.
 */
final class SettingsReadback {

    private final SessionSettings settings;
    private final Transaction transaction;
    private final Set<String> changed = new HashSet<>();

    SettingsReadback(SessionSettings settings, Transaction transaction) {
        this.settings = settings;
        this.transaction = transaction;
    }

    /** Returns the names to read after a statement that may have set these custom settings. */
    Set<String> namesToRead(Set<String> custom) {
        Set<String> names = new HashSet<>(Watched.ALL);
        names.addAll(settings.current().overrides().keySet());
        names.addAll(custom);
        return names;
    }

    /** Returns those of the router's own settings that code has changed, which the connection must not keep. */
    static Map<String, String> routersOwnIn(Map<String, String> values) {
        Map<String, String> own = new HashMap<>(values);
        own.entrySet().removeIf(setting -> !isOwnAndChanged(setting.getKey(), setting.getValue()));
        return own;
    }

    /** Takes over how a shard's values differ from those before the statement, and tells whether any do. */
    boolean afterStatement(SettingValues before, ShardId shard, Map<String, String> values) {
        SettingChange change = difference(before, values);
        settings.apply(change, true);
        change.set().forEach((name, value) -> {
            if (!Watched.isRoutersOwn(name)) {
                transaction.replay(SettingSql.setLocal(name, value), shard);
            }
        });
        changed.addAll(change.set().keySet());
        return !change.set().isEmpty();
    }

    /** Returns the names to read after the commit. */
    Set<String> changed() {
        return changed;
    }

    /** Keeps the changes that have outlived the commit. */
    void afterCommit(Map<String, String> read) {

        Map<String, String> values = new HashMap<>(read);
        if (changed.contains("role") || changed.contains("session_authorization")) {
            values.putIfAbsent("is_superuser", settings.current().get("is_superuser"));
            changed.add("is_superuser");
        }
        values.keySet().retainAll(changed);
        settings.apply(difference(settings.committed(), values), false);
    }

    void endTransaction() {
        changed.clear();
    }

    private static boolean isOwnAndChanged(String name, String value) {
        if (name.equals(Watched.CLIENT_ENCODING) && Encodings.charset(value).isEmpty()) {
            throw PostgresException.unsupported("the client encoding " + value + " is not supported", "Use UTF8.");
        }
        return Watched.isRoutersOwn(name) && !value.equals(Watched.onShards(name));
    }

    private static SettingChange difference(SettingValues known, Map<String, String> values) {
        Map<String, String> set = new LinkedHashMap<>();
        Map<String, String> watched = new HashMap<>();
        values.forEach((name, value) -> {
            boolean isWatched = Watched.ALL.contains(name);
            // A custom setting that has once been set on a connection reads as empty ever after.
            String old =
                    isWatched ? known.get(name) : known.overrides().getOrDefault(name, name.contains(".") ? "" : null);
            if (Watched.isRoutersOwn(name)
                    ? isOwnAndChanged(name, value)
                    : !value.equals(old)
                            && !name.startsWith("transaction_")
                            && !(name.equals(PrivilegedSetting.NAME) && value.startsWith(PrivilegedSetting.PREFIX))) {
                if (isWatched) {
                    watched.put(name, value);
                }
                if (!name.equals("is_superuser")) {
                    set.put(name, value);
                }
            }
        });
        return new SettingChange(set, Set.of(), watched);
    }
}
