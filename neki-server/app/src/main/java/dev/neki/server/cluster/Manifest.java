package dev.neki.server.cluster;

import dev.neki.pgwire.scram.ScramVerifier;
import dev.neki.server.config.JsonFile;
import dev.neki.server.config.TopologyFile;
import dev.neki.server.embedded.StartupException;
import dev.neki.topology.ShardId;
import dev.neki.topology.Topology;
import java.nio.file.Files;
import java.security.SecureRandom;
import java.util.HexFormat;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * What a local cluster was made with, kept in its directory.
 *
 * @param verifier the password's, which all shards share so that the key from one login opens each of them
 * @param firstTopology the document that it started from, so that the same command starts it again after changes
 */
record Manifest(int version, int shards, String password, String verifier, String firstTopology) {
    static final int DEFAULT_SHARDS = 4;

    private static final int VERSION = 1;
    private static final int PASSWORD_BYTES = 16;

    Manifest {
        JsonFile.requireVersion(version, VERSION);
        JsonFile.require(password, "password");
        JsonFile.require(verifier, "verifier");
        JsonFile.require(firstTopology, "first_topology");
    }

    /** Reads the manifest and checks the options against it, or makes one from them. */
    static Manifest settle(ClusterDirectory directory, LocalClusterOptions options) {
        Optional<Topology> published = TopologyFile.readPublished(directory.publishedTopology());
        Manifest kept = Files.exists(directory.manifest()) || published.isPresent()
                ? JsonFile.read(directory.manifest(), Manifest.class)
                : null;
        Manifest manifest;
        if (kept != null && published.isPresent()) {
            kept.check(directory, options, published.get());
            manifest = kept;
        } else {
            // A first start that did not finish binds the next to nothing.
            manifest = create(options);
        }
        manifest = manifest.withPassword(options.password());
        if (!manifest.equals(kept)) {
            JsonFile.write(directory.manifest(), manifest);
        }
        return manifest;
    }

    static List<ShardId> shardIds(int count) {
        return IntStream.rangeClosed(1, count)
                .mapToObj(number -> new ShardId("shard" + number))
                .toList();
    }

    private static Manifest create(LocalClusterOptions options) {
        Topology topology = options.topology() != null
                ? options.topology()
                : Topology.ofShards(Objects.requireNonNullElse(options.shards(), DEFAULT_SHARDS));
        byte[] random = new byte[PASSWORD_BYTES];
        new SecureRandom().nextBytes(random);
        String password =
                Objects.requireNonNullElse(options.password(), HexFormat.of().formatHex(random));
        return new Manifest(
                VERSION,
                Objects.requireNonNullElse(options.shards(), topology.shards().size()),
                password,
                ScramVerifier.compute(password).format(),
                topology.toJson());
    }

    private Manifest withPassword(@Nullable String wanted) {
        return wanted == null || wanted.equals(password)
                ? this
                : new Manifest(
                        VERSION, shards, wanted, ScramVerifier.compute(wanted).format(), firstTopology);
    }

    /** Counts spare shards in, once they have their data directories. */
    void growTo(int count, ClusterDirectory directory) {
        if (count > shards) {
            JsonFile.write(directory.manifest(), new Manifest(VERSION, count, password, verifier, firstTopology));
        }
    }

    private void check(ClusterDirectory directory, LocalClusterOptions options, Topology published) {
        if (options.shards() != null && options.shards() < shards) {
            throw new StartupException("the cluster in " + directory.root() + " has " + shards + " shards, not "
                    + options.shards() + "; leave out --shards, or choose another --dir");
        }
        Topology wanted = options.topology();
        if (wanted != null && !wanted.equals(published) && !wanted.equals(Topology.fromJson(firstTopology))) {
            throw new StartupException("the cluster in " + directory.root()
                    + " has another topology; leave out --topology and call __neki.set_data_topology, or choose another"
                    + " --dir");
        }
        for (ShardId shard : shardIds(shards)) {
            if (Files.notExists(directory.data(shard).resolve("PG_VERSION"))) {
                throw new StartupException(
                        "the data of " + shard + " is missing from " + directory.root() + "; restore it");
            }
        }
    }

    @Override
    public String toString() {
        return shards + " shards";
    }
}
