package dev.neki.conformance.cluster;

import dev.neki.conformance.fixture.SharedPostgres;
import dev.neki.pgwire.scram.ScramVerifier;
import dev.neki.pgwire.tls.Identity;
import dev.neki.server.cluster.RunningRouter;
import dev.neki.server.cluster.RunningSidecar;
import dev.neki.server.config.JsonFile;
import dev.neki.server.config.RouterConfig;
import dev.neki.server.config.SidecarConfig;
import dev.neki.server.embedded.EmbeddedPostgres;
import dev.neki.server.embedded.Endpoint;
import dev.neki.topology.Topology;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;

/** Sidecars and routers in this JVM that know of each other only from etcd. It starts with two shards and no router. */
final class EtcdCluster implements AutoCloseable {
    private static final String TLS =
            "{\"certificate\": \"all.crt\", \"key\": \"all.key\", \"trusted\": [\"all.crt\"]}";
    private static final String VERIFIER =
            ScramVerifier.compute(SharedPostgres.PASSWORD).format();

    final EtcdServer etcd;
    final List<EmbeddedPostgres> servers = new ArrayList<>();

    private final Path directory;
    private final Deque<AutoCloseable> started = new ArrayDeque<>();

    EtcdCluster(Path directory) throws Exception {
        this.directory = directory;
        this.etcd = keep(new EtcdServer(directory));
        Identity.generate(List.of("127.0.0.1")).write(directory.resolve("all.crt"), directory.resolve("all.key"));
        Files.writeString(
                directory.resolve("topology.json"), Topology.ofShards(2).toJson());
        start(server("shard1", "a"));
        start(server("shard2", "a"));
    }

    /** Starts a server, from the data in {@code SHARD-NAME} if there is any, and returns the config of its sidecar. */
    SidecarConfig server(String shard, String name) {
        EmbeddedPostgres server =
                keep(EmbeddedPostgres.builder(directory.resolve(shard + "-" + name), SharedPostgres.PASSWORD)
                        .verifier(VERIFIER)
                        .disposable()
                        .start());
        servers.add(server);
        String json = """
                {"name": "%s", "server": "%s", "listen": "127.0.0.1:0", "tls": %s, "etcd": %s, "postgres": {"url": "%s"}}""".formatted(
                        shard,
                        name,
                        TLS,
                        JsonFile.format(etcd.config("/neki")),
                        server.endpoint().url());
        return JsonFile.parse("sidecar", json, SidecarConfig.class);
    }

    void start(SidecarConfig config) {
        keep(RunningSidecar.start(config, directory));
    }

    /** Starts a router whose config has these fields too, each followed by a comma. */
    RunningRouter router(String fields) {
        String json = "{%s \"listen\": \"127.0.0.1:0\", \"sidecar_tls\": %s, \"etcd\": %s}"
                .formatted(fields, TLS, JsonFile.format(etcd.config("/neki")));
        return keep(RunningRouter.start(JsonFile.parse("router", json, RouterConfig.class), directory));
    }

    /** Starts the router that gives etcd its topology. */
    Endpoint firstRouter() {
        return login(router("\"topology\": \"topology.json\","));
    }

    static Endpoint login(RunningRouter router) {
        return new Endpoint("127.0.0.1", router.address().port(), "postgres", SharedPostgres.PASSWORD, "postgres");
    }

    private <T extends AutoCloseable> T keep(T resource) {
        started.push(resource);
        return resource;
    }

    @Override
    public void close() throws Exception {
        while (!started.isEmpty()) {
            started.pop().close();
        }
    }
}
