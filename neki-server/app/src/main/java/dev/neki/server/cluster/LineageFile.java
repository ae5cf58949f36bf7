package dev.neki.server.cluster;

import dev.neki.server.config.JsonFile;
import dev.neki.server.coordinator.primary.Lineage;
import dev.neki.server.coordinator.primary.Lineages;
import dev.neki.server.embedded.StartupException;
import dev.neki.topology.ShardId;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps the shards' lineages beside the file of the topology store. Only shards with replicas have one. */
final class LineageFile implements Lineages, AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(LineageFile.class);
    private static final int VERSION = 2;

    private final Path file;
    private final Map<String, Lineage> lineages = new ConcurrentHashMap<>();
    private final ExecutorService writer =
            Executors.newSingleThreadExecutor(Thread.ofVirtual().factory());

    private record Content(int version, Map<String, Lineage> shards) {
        Content {
            JsonFile.requireVersionUpTo(version, VERSION);
            JsonFile.require(shards, "shards");
        }
    }

    LineageFile(Path topology) {
        this.file = topology.resolveSibling(topology.getFileName() + ".lineages");
        lineages.putAll(read());
    }

    @Override
    public @Nullable Lineage of(ShardId shard) {
        return lineages.get(shard.name());
    }

    @Override
    public void record(ShardId shard, Lineage lineage) {
        lineages.put(shard.name(), lineage);
        writer.execute(() -> {
            try {
                Map<String, Lineage> kept = new TreeMap<>(read());
                lineages.forEach(
                        (name, own) -> kept.merge(name, own, (old, fresh) -> fresh.supersedes(old) ? fresh : old));
                JsonFile.write(file, new Content(VERSION, kept));
            } catch (StartupException failure) {
                LOG.warn("cannot keep the timeline of {}: {}", shard, failure.getMessage());
            }
        });
    }

    @Override
    public void close() {
        writer.close();
    }

    private Map<String, Lineage> read() {
        return Files.exists(file) ? JsonFile.read(file, Content.class).shards() : Map.of();
    }
}
