package dev.neki.server.engine.sessioncommand;

import dev.neki.server.engine.context.ExecutionContext;
import dev.neki.server.engine.settings.SettingValues;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * What a shard has told one session about settings that applications change in every transaction, so that it need not be asked
 * again. The shards still run each change, before the first statement that they get.
 */
final class CheckedSettings {
    private static final int MAX_ENTRIES = 1000;

    private final Set<Placeholder> placeholders = new HashSet<>();
    private final Map<RoleSwitch, List<String>> roles = new HashMap<>();

    /** Whether a role may be taken depends on the catalog and on the session's user. */
    private record RoleSwitch(long schema, @Nullable String sessionUser, String statement) {}

    /** The right to call {@code set_config} depends on the catalog and on the role. */
    private record Placeholder(long schema, String role, String name) {
        Placeholder(ExecutionContext context, String name) {
            this(context.schema().identity(), context.frame().role(), name);
        }
    }

    static CheckedSettings of(ExecutionContext context) {
        return context.sessionState(CheckedSettings.class, CheckedSettings::new);
    }

    /** Returns SQL that tells whether a setting belongs to no library. It takes SQL for the name of one that has been set. */
    static String testForPlaceholder(String name) {
        return "'NO_SHOW_ALL' OPERATOR(pg_catalog.=) ANY (pg_catalog.pg_settings_get_flags(" + name + "))";
    }

    /** Whether any role may give a custom setting any text, which then reads back unchanged. */
    boolean isPlaceholder(String name, ExecutionContext context) {
        return placeholders.contains(new Placeholder(context, name));
    }

    void addPlaceholder(String name, ExecutionContext context) {
        if (placeholders.size() == MAX_ENTRIES) {
            placeholders.clear();
        }
        placeholders.add(new Placeholder(context, name));
    }

    /** Returns the answers of a shard to a statement that sets the role, and asks only the first time. */
    List<String> afterRoleSwitch(String statement, long schema, SettingValues settings, Supplier<List<String>> ask) {
        RoleSwitch key = new RoleSwitch(schema, settings.find("session_authorization"), statement);
        List<String> known = roles.get(key);
        if (known == null) {
            known = ask.get();
            if (roles.size() == MAX_ENTRIES) {
                roles.clear();
            }
            roles.put(key, known);
        }
        return known;
    }
}
