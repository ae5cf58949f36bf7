package dev.neki.server.cluster;

import dev.neki.server.embedded.EmbeddedPostgres;
import dev.neki.server.embedded.Standbys;
import dev.neki.server.embedded.StartupException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A shard of a local cluster: a primary and its replicas, in the directories {@code shardN}, {@code shardN-2} and so on. */
public final class LocalShard {
    private static final Logger LOG = LoggerFactory.getLogger(LocalShard.class);

    /** A replica that falls this far behind must be copied again. A slot would let it fill the disk. */
    private static final String KEPT_WAL = "1GB";

    private final Map<String, EmbeddedPostgres> servers = new TreeMap<>();
    private volatile EmbeddedPostgres primary;

    /**
     * Starts the servers, and copies those that are new or that a promotion has left behind.
     *
     * @param onPrimary runs before any replica connects
     */
    LocalShard(
            Path first,
            @Nullable Integer replicas,
            Function<Path, EmbeddedPostgres.Builder> builders,
            Resources resources,
            Consumer<EmbeddedPostgres> onPrimary) {
        List<Path> directories = directories(first, replicas);
        List<Path> writable = directories.stream()
                .filter(data -> Files.exists(data) && !Standbys.isStandby(data))
                .toList();
        Path leading = writable.stream()
                .max(Comparator.comparingLong(Standbys::timeline))
                .orElse(first);
        Function<Path, EmbeddedPostgres> start = data -> {
            EmbeddedPostgres.Builder builder = builders.apply(data);
            if (directories.size() > 1) {
                // Any replica may be promoted by hand, so a commit waits for all of them.
                builder.defaultSetting("synchronous_standby_names", (directories.size() - 1) + " (*)")
                        .defaultSetting("wal_keep_size", KEPT_WAL)
                        .defaultSetting("hot_standby_feedback", "on");
            }
            EmbeddedPostgres server = resources.add(builder.start());
            servers.put(data.getFileName().toString(), server);
            return server;
        };
        this.primary = start.apply(leading);
        onPrimary.accept(primary);
        for (Path data : directories) {
            if (!data.equals(leading)) {
                makeStandby(data);
                var unused = start.apply(data);
            }
        }
    }

    /** Returns the server that was the primary at the start, or whose promotion was last followed. */
    public EmbeddedPostgres primary() {
        return primary;
    }

    /** Returns the other servers. */
    public List<EmbeddedPostgres> replicas() {
        EmbeddedPostgres leading = primary;
        return servers.values().stream()
                .filter(server -> !server.equals(leading))
                .toList();
    }

    /** If a replica has been promoted, makes the other servers its replicas, and tells whether it did. */
    public synchronized boolean followPromotion() {
        Optional<EmbeddedPostgres> promoted = replicas().stream()
                .filter(server -> !Standbys.isStandby(server.data())
                        && Standbys.timeline(server.data()) > Standbys.timeline(primary.data()))
                .findFirst();
        if (promoted.isEmpty() || isInRecovery(promoted.get())) {
            return false;
        }
        primary = promoted.get();
        replicas().forEach(EmbeddedPostgres::stop);
        restartReplicas();
        return true;
    }

    /** Starts the other servers that have ended, as replicas of the primary. */
    synchronized void restartReplicas() {
        for (EmbeddedPostgres replica : replicas()) {
            if (!replica.isRunning() && (primary.isRunning() || Standbys.isStandby(replica.data()))) {
                LOG.info(
                        "starting {} as a replica of {}",
                        replica.data().getFileName(),
                        primary.data().getFileName());
                makeStandby(replica.data());
                replica.restart();
            }
        }
    }

    /** Copies a server that is new, or that a promotion has left behind. One that has been promoted since is kept. */
    private void makeStandby(Path data) {
        long timeline = Standbys.timeline(primary.data());
        if (Files.exists(data) && !Standbys.isStandby(data) && Standbys.timeline(data) > timeline) {
            return;
        }
        if (!Standbys.isStandby(data) || Standbys.timeline(data) != timeline) {
            Standbys.copy(primary, data);
        }
        Standbys.follow(primary, data);
    }

    Map<String, EmbeddedPostgres> servers() {
        return servers;
    }

    private static boolean isInRecovery(EmbeddedPostgres server) {
        try (Connection connection = server.endpoint().connect();
                ResultSet answer = connection.createStatement().executeQuery("SELECT pg_catalog.pg_is_in_recovery()")) {
            return answer.next() && answer.getBoolean(1);
        } catch (SQLException down) {
            return true;
        }
    }

    private static List<Path> directories(Path first, @Nullable Integer replicas) {
        List<Path> all = new ArrayList<>(List.of(first));
        for (int number = 2; ; number++) {
            Path next = first.resolveSibling(first.getFileName() + "-" + number);
            boolean wanted = replicas != null && number <= replicas + 1;
            if (!wanted && Files.notExists(next)) {
                return all;
            }
            if (!wanted && replicas != null) {
                throw new StartupException("the cluster in " + first.getParent() + " has more replicas than " + replicas
                        + "; leave out --replicas, or choose another --dir");
            }
            all.add(next);
        }
    }
}
