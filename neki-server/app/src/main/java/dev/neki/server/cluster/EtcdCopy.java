package dev.neki.server.cluster;

import dev.neki.server.config.EtcdConfig;
import dev.neki.server.config.JsonFile;
import dev.neki.server.embedded.StartupException;
import dev.neki.topology.store.Etcd;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps etcd's keys in a file. A process that starts from it knows what one would that had run through the outage. */
final class EtcdCopy {
    private static final Logger LOG = LoggerFactory.getLogger(EtcdCopy.class);
    private static final int VERSION = 1;

    private final Path file;
    private @Nullable Map<String, String> kept;

    private record Content(int version, Map<String, String> keys) {
        Content {
            JsonFile.requireVersion(version, VERSION);
            JsonFile.require(keys, "keys");
        }
    }

    private EtcdCopy(Path file) {
        this.file = file;
    }

    /** Opens etcd, or the copy if it is down, and keeps the copy current from then on. */
    static Etcd open(EtcdConfig config, Path base, Resources resources) {
        EtcdCopy copy = new EtcdCopy(config.copyFile(base));
        Etcd etcd = resources.add(config.open(base, copy.read()));
        resources.add(etcd.listen(() -> copy.write(etcd.values())));
        return etcd;
    }

    private @Nullable Map<String, String> read() {
        try {
            return Files.exists(file) ? JsonFile.read(file, Content.class).keys() : null;
        } catch (StartupException unreadable) {
            LOG.warn("ignoring the copy of etcd's keys: {}", unreadable.getMessage());
            return null;
        }
    }

    private void write(Map<String, String> keys) {
        if (keys.equals(kept)) {
            return;
        }
        kept = keys;
        try {
            JsonFile.write(file, new Content(VERSION, keys));
        } catch (StartupException failure) {
            LOG.warn("set etcd.copy_directory, or the next start needs etcd: {}", failure.getMessage());
        }
    }
}
