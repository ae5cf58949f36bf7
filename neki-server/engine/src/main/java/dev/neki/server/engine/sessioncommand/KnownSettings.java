package dev.neki.server.engine.sessioncommand;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.neki.parser.ast.Literal;
import dev.neki.parser.ast.SettingStatement;
import dev.neki.pgwire.TransactionStatus;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.coordinator.call.ShardResult;
import dev.neki.server.coordinator.transaction.Transaction;
import dev.neki.server.engine.context.Schema;
import dev.neki.server.engine.context.SessionLocals;
import dev.neki.server.engine.context.StatementRuns;
import dev.neki.server.engine.plan.CommandPlan;
import dev.neki.server.engine.plan.Operation;
import dev.neki.server.engine.plan.SetConfigCalls;
import dev.neki.server.engine.plan.StatementPlan;
import dev.neki.server.engine.plancache.Prepared;
import dev.neki.server.engine.schema.SessionSchema;
import dev.neki.server.engine.settings.SessionSettings;
import dev.neki.server.engine.settings.SettingChange;
import dev.neki.server.engine.settings.SettingSql;
import dev.neki.server.engine.settings.SettingValues;
import dev.neki.server.engine.transactionblock.TransactionBlock;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Changes the settings that applications change in every transaction, the role and custom ones such as {@code app.tenant},
 * once a shard has checked such a change for the session. The shards still run each change, before the first statement that
 * they get. Nothing here blocks.
 */
public record KnownSettings(
        Transaction transaction,
        SessionSettings settings,
        TransactionBlock block,
        SessionSchema schemas,
        SessionLocals locals) {
    private static final int MAX_ENTRIES = 1000;

    /** Whether a role may be taken depends on the catalog and on the session's user. */
    private record RoleSwitch(long schema, @Nullable String sessionUser, String role) {}

    /** The right to call {@code set_config} depends on the catalog and on the role. */
    private record Placeholder(long schema, String role, String name) {}

    private static final class Checked {
        final Cache<Placeholder, Boolean> placeholders = newCache();
        final Cache<RoleSwitch, SettingChange> roles = newCache();

        private static <K, V> Cache<K, V> newCache() {
            return Caffeine.newBuilder()
                    .maximumSize(MAX_ENTRIES)
                    .executor(Runnable::run)
                    .build();
        }
    }

    /** Returns SQL that tells whether a setting belongs to no library. It takes SQL for the name of one that has been set. */
    static String testForPlaceholder(String name) {
        return "'NO_SHOW_ALL' OPERATOR(pg_catalog.=) ANY (pg_catalog.pg_settings_get_flags(" + name + "))";
    }

    /** Runs a client's statement inside a transaction block if it makes only known changes, and otherwise returns null. */
    public @Nullable ShardResult tryRun(Prepared statement, Bindings bindings) {
        if (block.status() != TransactionStatus.IN_TRANSACTION) {
            return null;
        }
        if (statement.text().syntax() instanceof SettingStatement.SetParameter set) {
            Schema schema = schemas.cached();
            return schema != null && trySet(set, schema) ? new ShardResult(List.of(), "SET") : null;
        }
        StatementPlan plan = statement.cachedPlan(false);
        return plan != null
                        && plan.operation() instanceof Operation.OnlySetConfig
                        && plan.forArguments(bindings).operation() instanceof Operation.Command command
                        && command.plan() instanceof CommandPlan.SetConfig config
                ? tryCalls(config.calls(), statement.schema())
                : null;
    }

    /** Runs a SET if its change is known, and tells whether it has. */
    boolean trySet(SettingStatement.SetParameter set, Schema schema) {
        String name = set.name().toLowerCase(Locale.ROOT);
        String value = onlyString(set);
        SettingChange change = value == null ? null : known(name, value, set.local(), schema);
        if (value != null && change != null) {
            apply(change, name, value, set.local());
        }
        return change != null;
    }

    /** Runs calls of {@code set_config} if all of their changes are known, and otherwise returns null. */
    @Nullable
    ShardResult tryCalls(List<SetConfigCalls.Call> calls, Schema schema) {
        if (transaction.characteristics().isolation().hasTransactionSnapshot()
                || !calls.stream().allMatch(call -> isPlaceholder(call.name(), schema))) {
            return null;
        }
        transaction.noteQuery();
        for (SetConfigCalls.Call call : calls) {
            apply(ofPlaceholder(call.name(), call.value()), call.name(), call.value(), call.local());
        }
        return StatementRuns.resultOf(
                List.of(calls.stream().map(SetConfigCalls.Call::value).toList()), "SELECT 1");
    }

    /** Takes note that the current role may give a custom setting any text, which then reads back unchanged. */
    void addPlaceholder(String name, Schema schema) {
        checked().placeholders.put(placeholder(name, schema), true);
    }

    /** Takes note of what a shard has made of a SET LOCAL ROLE that it has just accepted. */
    void addRoleSwitch(SettingStatement.SetParameter set, Schema schema) {
        String role = onlyString(set);
        if (role != null && !schemas.isChanging()) {
            SettingValues now = settings.current();
            Map<String, String> watched = Map.of("role", now.get("role"), "is_superuser", now.get("is_superuser"));
            checked()
                    .roles
                    .put(
                            roleSwitch(role, schema),
                            new SettingChange(Map.of("role", now.get("role")), Set.of(), watched));
        }
    }

    private @Nullable SettingChange known(String name, String value, boolean local, Schema schema) {
        if (!name.equals("role")) {
            return isPlaceholder(name, schema) ? ofPlaceholder(name, value) : null;
        }
        return local
                        && block.inBlock()
                        && !schemas.isChanging()
                        && !settings.current().isInDefiner()
                ? checked().roles.getIfPresent(roleSwitch(value, schema))
                : null;
    }

    private boolean isPlaceholder(String name, Schema schema) {
        return !settings.current().isInDefiner()
                && checked().placeholders.getIfPresent(placeholder(name, schema)) != null;
    }

    private void apply(SettingChange change, String name, String value, boolean local) {
        settings.apply(change, local);
        transaction.replay(SettingSql.setLocal(name, value));
    }

    private static SettingChange ofPlaceholder(String name, String value) {
        return new SettingChange(Map.of(name, value), Set.of(), Map.of());
    }

    private static @Nullable String onlyString(SettingStatement.SetParameter set) {
        return set.values().size() == 1
                        && set.values().getFirst() instanceof Literal text
                        && text.kind() == Literal.Kind.STRING
                ? text.value()
                : null;
    }

    private Placeholder placeholder(String name, Schema schema) {
        return new Placeholder(schema.identity(), settings.current().currentUser(), name);
    }

    private RoleSwitch roleSwitch(String role, Schema schema) {
        return new RoleSwitch(schema.identity(), settings.current().find("session_authorization"), role);
    }

    private Checked checked() {
        return locals.get(Checked.class, Checked::new);
    }
}
