package dev.neki.server.engine.session;

import static java.util.Objects.requireNonNull;

import dev.neki.parser.ast.Quoting;
import dev.neki.server.coordinator.call.ShardResult;
import dev.neki.server.coordinator.connection.InternalConnections;
import dev.neki.server.engine.context.ClientEncoding;
import dev.neki.server.engine.context.Routing;
import dev.neki.server.engine.settings.SessionSettings;
import dev.neki.server.engine.settings.SettingSql;
import dev.neki.server.engine.settings.Watched;
import dev.neki.sidecar.Command;
import dev.neki.sidecar.Login;
import dev.neki.sidecar.Settings;
import dev.neki.topology.ShardId;
import io.netty.channel.EventLoop;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Opens a session. Postgres checks the client's startup options, and adds the role's and the database's defaults. */
public final class SessionStart {
    private static final String WATCHED = Watched.ALL.stream()
            .map(Quoting::string)
            .collect(Collectors.joining(
                    ", ", "SELECT n, pg_catalog.current_setting(n, true) FROM pg_catalog.unnest(ARRAY[", "]) AS n"));

    /** A pooled connection must not keep the timeouts, and may have taken a role that has been revoked since. */
    private static final List<String> CHECKED_EACH_TIME = Stream.concat(
                    Watched.OWN_TIMEOUTS.stream(), Stream.of("session_authorization", "role"))
            .toList();

    private SessionStart() {}

    /** Blocks, and throws what Postgres would fail the login with. */
    public static Session open(
            Engine engine,
            Login.Client login,
            String roleOid,
            Map<String, String> startup,
            EventLoop loop,
            long owner,
            ClientLink client) {
        Map<String, String> options = new LinkedHashMap<>();
        startup.forEach((name, value) -> options.put(name.toLowerCase(Locale.ROOT), value));
        String encoding = options.remove(Watched.CLIENT_ENCODING);
        List<ShardId> shards =
                engine.schemas.of(login.database()).get().topology().shards();
        Map<String, String> lasting = new LinkedHashMap<>(options);
        StringBuilder first = new StringBuilder();
        for (String name : CHECKED_EACH_TIME) {
            String value = lasting.remove(name);
            if (value != null) {
                first.append(SettingSql.setLocal(name, value)).append("; ");
            }
        }
        ShardResult shown = engine.coordinator.onServing(
                shards,
                shard -> InternalConnections.runOnce(
                        engine.coordinator.sidecars().of(shard),
                        loop,
                        login,
                        new Settings(lasting),
                        List.of(new Command.Query(first + WATCHED))));
        Map<String, String> watched = new HashMap<>();
        Routing.SETTINGS.forEach(name -> watched.put(name, ""));
        for (List<@Nullable String> row : shown.text()) {
            String value = row.get(1);
            if (value != null) {
                watched.put(requireNonNull(row.get(0)), value);
            }
        }
        if (encoding != null) {
            watched.put(
                    Watched.CLIENT_ENCODING,
                    ClientEncoding.canonicalName(
                            engine.internalSql, engine.coordinator.authoritative(), login.database(), encoding));
        }
        return new Session(
                engine,
                login,
                engine.keys.learn(roleOid, login.clientKey()),
                new SessionSettings(
                        login.role(), options, watched, client.link().server().getPort()),
                loop,
                owner,
                client);
    }
}
