package dev.neki.server.engine.session;

import dev.neki.server.coordinator.scripted.Response;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** Gives each test an engine of its own, and one client. */
abstract class OnScriptedShards {
    static final String POINT = "SELECT name FROM members WHERE id = 7";
    static final String SCATTER = "SELECT name FROM members";

    ScriptedEngine engine;
    TestClient client;

    @BeforeEach
    void connect(@TempDir Path directory) {
        engine = new ScriptedEngine(directory);
        client = engine.connect();
    }

    @AfterEach
    void disconnect() {
        engine.close();
    }

    /** Has each shard answer a query of the members' names with one row, which is the shard's name. */
    void scriptNames() {
        engine.shards()
                .forEach(shard ->
                        shard.on(SCATTER).returns(Response.ofValue(shard.id().name())));
    }

    /** Returns the names of the shards that have executed a statement with this text in it, in order. */
    List<String> shardsThatRan(String part) {
        return engine.events(part).stream()
                .filter(event -> !event.contains(": bind "))
                .map(event -> event.substring(0, event.indexOf(':')))
                .toList();
    }

    List<String> committed(String part) {
        engine.events(part);
        return engine.shards().stream()
                .flatMap(shard -> shard.committed().stream())
                .filter(sql -> sql.contains(part))
                .toList();
    }
}
