package dev.neki.conformance.replay;

import dev.neki.server.cluster.LocalCluster;
import dev.neki.server.cluster.LocalClusterOptions;
import dev.neki.server.embedded.Directories;
import dev.neki.server.embedded.EmbeddedPostgres;
import dev.neki.server.embedded.Endpoint;
import dev.neki.topology.Topology;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.regex.Pattern;

/** Servers of its own for replaying a corpus, whose scripts change roles and databases at will. */
public final class Replay implements AutoCloseable {
    private static final String PASSWORD = "secret";
    private static final String TEMPLATE = "regression_setup";
    private static final String DATABASE = "regression";
    private static final String ROLES = "SELECT quote_ident(rolname) FROM pg_roles WHERE rolname ~ '^regress'";

    private final Path directory = Directories.temporary();
    private final boolean interprets;
    private final Topology topology;
    private final LocalCluster cluster;
    private final EmbeddedPostgres reference;
    private final EmbeddedPostgres shadow;

    /** Starts the servers. With more than one shard, each table is sharded as soon as it is created. */
    public Replay(int shards) {
        this(shards, false);
    }

    /** Does the same, and can have the router interpret all the stored code that it can, even what a shard could run. */
    public Replay(int shards, boolean interprets) {
        this.interprets = interprets;
        topology = Topology.ofShards(shards);
        cluster = LocalCluster.start(LocalClusterOptions.disposable(
                directory.resolve("cluster"), topology, LocalClusterOptions.Transport.LOCAL, PASSWORD));
        reference = EmbeddedPostgres.builder(directory.resolve("reference"), PASSWORD)
                .disposable()
                .start();
        shadow = EmbeddedPostgres.builder(directory.resolve("shadow"), PASSWORD)
                .disposable()
                .start();
        try (Line line = new Line(shadow.endpoint())) {
            // The two plain servers then differ in OIDs, as any two may.
            line.query("CREATE TEMP TABLE uses_oids (note text)").orThrow();
        }
    }

    /** Plays the setup script, and then each script whose name matches in a copy of its database. */
    public Tally play(Corpus corpus, Pattern files, Consumer<List<Finding>> afterEachFile) {
        List<Finding> all = new ArrayList<>();
        Consumer<List<Finding>> keep = afterEachFile.andThen(all::addAll);
        keep.accept(play(Corpus.SETUP, corpus.files().getOrDefault(Corpus.SETUP, List.of()), TEMPLATE, "template1"));
        corpus.files().forEach((file, statements) -> {
            if (!file.equals(Corpus.SETUP) && files.matcher(file).matches()) {
                keep.accept(play(file, statements, DATABASE, TEMPLATE));
                cleanUp();
            }
        });
        return new Tally(all);
    }

    private List<Finding> play(String file, List<String> statements, String database, String template) {
        onEach(line -> line.query("CREATE DATABASE " + database + " STRATEGY file_copy TEMPLATE " + template)
                .orThrow());
        try (FileReplay replay = new FileReplay(
                file,
                cluster.router().withDatabase(database),
                reference.endpoint().withDatabase(database),
                shadow.endpoint().withDatabase(database),
                topology.shards(),
                interprets)) {
            return replay.play(statements);
        }
    }

    private void cleanUp() {
        onEach(line -> {
            line.query("DROP DATABASE " + DATABASE + " (FORCE)").orThrow();
            List<String> roles = line.column(ROLES);
            if (!roles.isEmpty()) {
                line.query("DROP OWNED BY %1$s; DROP ROLE %1$s".formatted(String.join(", ", roles)));
            }
        });
    }

    private void onEach(Consumer<Line> work) {
        for (Endpoint server : List.of(cluster.router(), reference.endpoint(), shadow.endpoint())) {
            try (Line line = new Line(server)) {
                work.accept(line);
            }
        }
    }

    @Override
    public void close() {
        cluster.close();
        reference.close();
        shadow.close();
        Directories.delete(directory);
    }
}
