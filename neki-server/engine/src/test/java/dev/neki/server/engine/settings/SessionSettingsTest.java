package dev.neki.server.engine.settings;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.neki.server.engine.transactionblock.TransactionalState;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** What a commit, a rollback and a savepoint leave of the settings. */
class SessionSettingsTest {
    private final SessionSettings settings = new SessionSettings("ann", Map.of("work_mem", "1MB"), atLogin(), 5432);

    @Test
    void aCommitKeepsTheLastSettingThatWasNotLocal() {
        set("work_mem", "2MB", false);
        set("work_mem", "3MB", true);
        assertThat(settings.current().overrides()).containsEntry("work_mem", "3MB");
        assertThat(settings.committed().overrides()).containsEntry("work_mem", "1MB");
        settings.afterEnd(true);
        assertThat(settings.current().overrides()).containsEntry("work_mem", "2MB");
    }

    @Test
    void aRollbackUndoesSettingsButNotTheirNames() {
        TransactionalState.Mark mark = settings.mark();
        settings.learnCustom("app.tenant", "");
        set("app.tenant", "acme", false);
        mark.rollBack();
        set("work_mem", "2MB", false);
        settings.afterEnd(false);
        assertThat(settings.current().forShards().values())
                .isEqualTo(withDefaults(Map.of("work_mem", "1MB", "app.tenant", "")));
    }

    @Test
    void shardsAreNotToldOfTheRoutersOwnSettings() {
        set("idle_session_timeout", "5min", false);
        set("client_encoding", "LATIN1", false);
        assertThat(settings.current().idleSessionTimeout()).hasMinutes(5);
        assertThat(settings.current().forShards().values())
                .isEqualTo(withDefaults(Map.of("work_mem", "1MB", "idle_session_timeout", "0")));
    }

    @Test
    void plansAreSharedOnlyWhereTextMeansTheSame() {
        long key = settings.current().planningKey();
        set("work_mem", "2MB", false);
        assertThat(settings.current().planningKey()).isEqualTo(key);
        set("role", "bob", false);
        assertThat(settings.current().planningKey()).isNotEqualTo(key);
        assertThat(new SessionSettings("bob", Map.of(), atLogin(), 5432)
                        .current()
                        .planningKey())
                .isNotEqualTo(key);
    }

    @Test
    void aClientCannotChangeSettingsWithoutEnd() {
        Map<String, String> many = IntStream.range(0, SettingValues.MAX_SETTINGS)
                .boxed()
                .collect(Collectors.toMap(number -> "app.n" + number, number -> ""));
        assertThatThrownBy(() -> settings.apply(new SettingChange(many, Set.of(), Map.of()), false))
                .hasMessageContaining("at most 2000 settings");
    }

    private void set(String name, String value, boolean local) {
        Map<String, String> change = Map.of(name, value);
        settings.apply(new SettingChange(change, Set.of(), Watched.ALL.contains(name) ? change : Map.of()), local);
    }

    private static Map<String, String> withDefaults(Map<String, String> own) {
        Map<String, String> all = atLogin();
        all.keySet().retainAll(Watched.SAME_ON_ALL_SHARDS);
        all.putAll(own);
        return all;
    }

    private static Map<String, String> atLogin() {
        Map<String, String> values = new HashMap<>();
        Watched.ALL.forEach(name -> values.put(name, name.endsWith("timeout") ? "0" : ""));
        values.put("client_encoding", "UTF8");
        values.put("default_text_search_config", "pg_catalog.english");
        values.put("default_transaction_isolation", "read committed");
        return values;
    }
}
