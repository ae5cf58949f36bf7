package dev.neki.server.engine.sessioncommand;

import static java.util.Objects.requireNonNull;

import dev.neki.server.coordinator.call.ShardResult;
import dev.neki.server.engine.context.ExecutionContext;
import dev.neki.server.engine.context.ReportSettings;
import dev.neki.server.engine.context.Routing;
import dev.neki.server.engine.context.StatementRun;
import dev.neki.server.engine.context.StatementRuns;
import dev.neki.server.engine.plan.SetConfigCalls;
import dev.neki.server.engine.settings.SessionSettings;
import dev.neki.server.engine.settings.SettingChange;
import dev.neki.server.engine.settings.SettingSql;
import dev.neki.server.engine.settings.Watched;
import dev.neki.server.engine.transactionblock.SessionShards;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Runs a SELECT that only calls {@code set_config} as it would run SET: the shard is told that the change is local, so
 * nothing has to be read back or wiped.
 */
record SetConfigRun(
        SessionShards shards, SessionSettings settings, SettingStatements statements, ExecutionContext context) {
    private static final int COLUMNS_PER_CALL = 3;

    StatementRun run(List<SetConfigCalls.Call> calls) {
        ShardResult known = statements.known().tryCalls(calls, context.schema());
        if (known != null) {
            return StatementRuns.of(known);
        }
        List<String> shown = new ArrayList<>();
        if (calls.stream().noneMatch(call -> needsTheRouter(call.name()))) {
            shown.addAll(together(calls));
        } else {
            for (SetConfigCalls.Call call : calls) {
                if (needsTheRouter(call.name())) {
                    statements.setTo(call.name(), call.value(), call.local());
                    shown.add(statements.valueOf(call.name()));
                } else {
                    shown.addAll(together(List.of(call)));
                }
            }
        }
        return StatementRuns.ofRows(List.of(shown), "SELECT 1");
    }

    private List<String> together(List<SetConfigCalls.Call> calls) {
        StringJoiner select = new StringJoiner(", ", "SELECT ", "");
        List<String> values = new ArrayList<>();
        for (SetConfigCalls.Call call : calls) {
            values.add(call.written());
            values.add(call.value());
            int name = values.size() - 1;
            settings.mayDefine(Set.of(call.name()));
            select.add(settings.isNewCustom(call.name()) ? "pg_catalog.set_config($" + name + ", NULL, true)" : "NULL");
            select.add("pg_catalog.set_config($" + name + ", $" + (name + 1) + ", true)");
            select.add(KnownSettings.testForPlaceholder("$" + name));
        }
        select.add("pg_catalog.current_setting('is_superuser')");
        List<@Nullable String> row = ReportSettings.ask(context, select.toString(), values.toArray(String[]::new))
                .text()
                .getFirst();

        IntStream.range(0, calls.size())
                .filter(index -> "t".equals(row.get(COLUMNS_PER_CALL * index + 2)))
                .mapToObj(index -> calls.get(index).name())
                .filter(name -> name.contains("."))
                .forEach(name -> statements.known().addPlaceholder(name, context.schema()));

        List<String> shown = new ArrayList<>();
        for (SetConfigCalls.Call call : calls) {
            String name = call.name();
            String initial = row.get(COLUMNS_PER_CALL * shown.size());
            String value = requireNonNull(row.get(COLUMNS_PER_CALL * shown.size() + 1));

            Map<String, String> watched = new HashMap<>(Watched.ALL.contains(name) ? Map.of(name, value) : Map.of());
            if (name.equals("role")) {
                watched.put("is_superuser", requireNonNull(row.getLast()));
            }
            if (initial != null) {
                settings.learnCustom(name, initial);
            }
            settings.apply(new SettingChange(Map.of(name, value), Set.of(), watched), call.local());
            shards.transaction().replay(SettingSql.setLocal(name, value), shards.authoritative());
            shown.add(value);
        }
        return shown;
    }

    private boolean needsTheRouter(String name) {
        return settings.current().isInDefiner()
                || Watched.isRoutersOwn(name)
                || Routing.SETTINGS.contains(name)
                || name.startsWith("transaction_")
                || name.equals("session_authorization");
    }
}
