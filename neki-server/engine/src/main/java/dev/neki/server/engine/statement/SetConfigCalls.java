package dev.neki.server.engine.statement;

import static java.util.Objects.requireNonNull;

import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.engine.execution.ExecutionContext;
import dev.neki.server.engine.execution.ReportSettings;
import dev.neki.server.engine.execution.Routing;
import dev.neki.server.engine.execution.StatementRun;
import dev.neki.server.engine.execution.StatementRuns;
import dev.neki.server.engine.settings.SessionSettings;
import dev.neki.server.engine.settings.SettingChange;
import dev.neki.server.engine.settings.SettingSql;
import dev.neki.server.engine.settings.Watched;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/**
 * Runs a SELECT that only calls {@code set_config} as it would run SET: the shard is told that the change is local, so
 * nothing has to be read back or wiped.
 */
final class SetConfigCalls {
    /** Each call takes up to two columns, of which Postgres allows 1,664. */
    private static final int MAX_CALLS = 500;

    private final List<List<String>> calls;

    private SetConfigCalls(List<List<String>> calls) {
        this.calls = calls;
    }

    /** Returns the calls with these parameters, or null if they must run as any other statement does. */
    static @Nullable SetConfigCalls of(@Nullable ConstantCalls statement, Bindings bindings) {
        List<List<String>> calls = statement == null ? null : statement.arguments(bindings);
        return calls != null
                        && calls.size() <= MAX_CALLS
                        && calls.stream()
                                .allMatch(call -> Set.of("true", "false").contains(call.get(2))
                                        && !name(call).equals("seed"))
                ? new SetConfigCalls(calls)
                : null;
    }

    StatementRun run(Session session, ExecutionContext context) {
        List<String> shown = new ArrayList<>();
        if (calls.stream().anyMatch(call -> needsTheRouter(name(call)))) {
            SettingStatements statements = new SettingStatements(session, context);
            for (List<String> call : calls) {
                if (needsTheRouter(name(call))) {
                    statements.setTo(name(call), call.get(1), isLocal(call));
                    shown.add(statements.valueOf(name(call)));
                } else {
                    shown.addAll(together(List.of(call), session, context));
                }
            }
        } else {
            shown.addAll(together(calls, session, context));
        }
        return StatementRuns.ofRows(List.of(shown), "SELECT 1");
    }

    private static List<String> together(List<List<String>> calls, Session session, ExecutionContext context) {
        SessionSettings settings = session.sessionSettings();
        StringJoiner select = new StringJoiner(", ", "SELECT ", "");
        List<String> values = new ArrayList<>();
        for (List<String> call : calls) {
            values.addAll(call.subList(0, 2));
            int name = values.size() - 1;
            select.add(settings.isNewCustom(name(call)) ? "pg_catalog.set_config($" + name + ", NULL, true)" : "NULL");
            select.add("pg_catalog.set_config($" + name + ", $" + (name + 1) + ", true)");
        }
        select.add("pg_catalog.current_setting('is_superuser')");
        List<@Nullable String> row = ReportSettings.ask(context, select.toString(), values.toArray(String[]::new))
                .text()
                .getFirst();
        List<String> shown = new ArrayList<>();
        for (List<String> call : calls) {
            String name = name(call);
            String initial = row.get(2 * shown.size());
            String value = requireNonNull(row.get(2 * shown.size() + 1));
            Map<String, String> watched = new HashMap<>(Watched.ALL.contains(name) ? Map.of(name, value) : Map.of());
            if (name.equals("role")) {
                watched.put("is_superuser", requireNonNull(row.getLast()));
            }
            if (initial != null) {
                settings.learnCustom(name, initial);
            }
            settings.apply(new SettingChange(Map.of(name, value), Set.of(), watched), isLocal(call));
            session.transaction().replay(SettingSql.setLocal(name, value), session.authoritative());
            shown.add(value);
        }
        return shown;
    }

    private static boolean needsTheRouter(String name) {
        return Watched.isRoutersOwn(name)
                || Routing.SETTINGS.contains(name)
                || name.startsWith("transaction_")
                || name.equals("session_authorization");
    }

    private static String name(List<String> call) {
        return call.getFirst().toLowerCase(Locale.ROOT);
    }

    private static boolean isLocal(List<String> call) {
        return call.get(2).equals("true");
    }
}
