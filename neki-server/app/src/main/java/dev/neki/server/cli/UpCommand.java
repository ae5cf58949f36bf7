package dev.neki.server.cli;

import dev.neki.server.cluster.LocalCluster;
import dev.neki.server.cluster.LocalClusterOptions;
import dev.neki.server.config.TopologyFile;
import dev.neki.server.embedded.EmbeddedPostgres;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** Runs a local cluster in the foreground. */
@Command(
        name = "up",
        sortOptions = false,
        description = "Runs a router and its shards on this machine until it is stopped.",
        footer = "%nThe password of the user postgres is NEKI_PASSWORD, or is generated and kept in DIR.")
final class UpCommand implements Callable<Integer> {
    @Option(names = "--dir", paramLabel = "DIR", description = "Where the data is kept (default: ${DEFAULT-VALUE}).")
    Path directory = Path.of(".neki");

    @Option(
            names = "--port",
            paramLabel = "PORT",
            description = "The router's port, or 0 for any (default: ${DEFAULT-VALUE}).")
    int port = 6432;

    @Option(
            names = "--shards",
            paramLabel = "N",
            description = "How many shards (default: 4, or as the topology or DIR has). Any more are spares.")
    @Nullable
    Integer shards;

    @Option(
            names = "--replicas",
            paramLabel = "N",
            description = "How many synchronous replicas each shard has (default: 0, or as DIR has).")
    @Nullable
    Integer replicas;

    @Option(names = "--topology", paramLabel = "FILE", description = "Where tables go (default: all on shard1).")
    @Nullable
    Path topology;

    @Option(
            names = "--transport",
            paramLabel = "local|tcp|grpc",
            description = "With tcp or grpc, the router and each sidecar is a process (default: local).")
    LocalClusterOptions.Transport transport = LocalClusterOptions.Transport.LOCAL;

    @Option(
            names = "--postgres-bin",
            paramLabel = "DIR",
            description = "An installed Postgres to use (default: the bundled 18).")
    @Nullable
    Path postgresBin;

    @Option(
            names = "--pool-size",
            paramLabel = "N",
            description = "Connections that each shard lends to clients (default: 64).")
    @Nullable
    Integer poolSize;

    @Option(
            names = "--set",
            paramLabel = "NAME=VALUE",
            description = "A Postgres parameter for every shard; may be repeated.")
    Map<String, String> shardSettings = new LinkedHashMap<>();

    @Override
    public Integer call() throws Exception {
        LocalClusterOptions options = new LocalClusterOptions(
                directory,
                port,
                shards,
                replicas,
                topology == null ? null : TopologyFile.read(topology),
                transport,
                postgresBin,
                poolSize,
                shardSettings,
                System.getenv("NEKI_PASSWORD"),
                false);
        Foreground.run(() -> LocalCluster.start(options), cluster -> {
            System.out.println("router: " + cluster.router().url());
            cluster.shards()
                    .forEach((name, shard) ->
                            System.out.println(name + ": " + shard.endpoint().url()));
            cluster.shards().keySet().forEach(name -> {
                List<EmbeddedPostgres> standbys = cluster.shard(name).replicas();
                for (int index = 0; index < standbys.size(); index++) {
                    System.out.println(name + "-replica" + (index + 1) + ": "
                            + standbys.get(index).endpoint().url());
                }
            });
            cluster.superviseReplicas();
        });
        return 0;
    }
}
