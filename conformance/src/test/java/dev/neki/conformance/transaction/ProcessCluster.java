package dev.neki.conformance.transaction;

import dev.neki.conformance.fixture.SharedPostgres;
import dev.neki.pgwire.scram.ScramVerifier;
import dev.neki.pgwire.tls.Identity;
import dev.neki.server.cli.Main;
import dev.neki.server.embedded.ChildProcess;
import dev.neki.server.embedded.EmbeddedPostgres;
import dev.neki.server.embedded.Endpoint;
import dev.neki.topology.Topology;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;
import java.util.function.BiConsumer;

/** Two routers and three shards with their sidecars, each a process that can be killed and started again. */
final class ProcessCluster implements AutoCloseable {
    static final int SHARDS = 3;

    final List<EmbeddedPostgres> servers = new ArrayList<>();
    final List<Member> sidecars = new ArrayList<>();
    final List<Member> routers = new ArrayList<>();

    private final Path directory;
    private final List<Tripwire> tripwires = new ArrayList<>();

    /** A router or a sidecar, which keeps its port. */
    final class Member {
        private final String command;
        private final String name;
        private final int port = EmbeddedPostgres.freePort();
        private ChildProcess process;

        private Member(String command, int number, String fields) throws IOException {
            this.command = command;
            this.name = command + number;
            Files.writeString(config(), "{\"listen\": \"127.0.0.1:%d\", %s}".formatted(port, fields));
            launch();
        }

        Endpoint endpoint() {
            return new Endpoint("127.0.0.1", port, "postgres", SharedPostgres.PASSWORD, "postgres");
        }

        void kill() {
            process.kill();
        }

        /** Stops its process for a while, as a long garbage collection or a frozen machine would. */
        void pause(Duration time) throws IOException, InterruptedException {
            signal("STOP");
            try {
                Thread.sleep(time);
            } finally {
                signal("CONT");
            }
        }

        private void signal(String signal) throws IOException, InterruptedException {
            ProcessHandle java = ProcessHandle.current()
                    .descendants()
                    .filter(each -> each.info().command().orElse("").endsWith("/java") && process.hasPid(each.pid()))
                    .findFirst()
                    .orElseThrow();
            new ProcessBuilder("sh", "-c", "kill -s " + signal + " " + java.pid())
                    .start()
                    .waitFor();
        }

        void restart() {
            launch();
            awaitReady();
        }

        private void awaitReady() {
            process.awaitReady(() -> process.output().lines().anyMatch("ready"::equals));
        }

        private Path config() {
            return directory.resolve(name + ".json");
        }

        private void launch() {
            List<String> line = List.of(
                    Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                    "-XX:TieredStopAtLevel=1",
                    "-XX:+UseSerialGC",
                    "-cp",
                    System.getProperty("java.class.path"),
                    Main.class.getName(),
                    command,
                    "--config",
                    config().toString());
            process = ChildProcess.start(name, line, ChildProcess.StopSignal.TERM, directory.resolve(name + ".log"));
        }
    }

    /** Starts it. The watcher hears of each step of each commit, with the shard's index, and may hold the step up. */
    ProcessCluster(Path directory, BiConsumer<Tripwire.Step, Integer> watcher) throws IOException {
        this.directory = directory;
        Identity.generate(List.of("127.0.0.1")).write(directory.resolve("all.crt"), directory.resolve("all.key"));
        Files.writeString(
                directory.resolve("topology.json"), Topology.ofShards(SHARDS).toJson());
        String tls = "{\"certificate\": \"all.crt\", \"key\": \"all.key\", \"trusted\": [\"all.crt\"]}";
        String verifier = ScramVerifier.compute(SharedPostgres.PASSWORD).format();
        StringJoiner shards = new StringJoiner(",");
        for (int index = 0; index < SHARDS; index++) {
            int shard = index;
            EmbeddedPostgres server = EmbeddedPostgres.builder(
                            directory.resolve("data" + index), SharedPostgres.PASSWORD)
                    .verifier(verifier)
                    .disposable()
                    .start();
            servers.add(server);
            tripwires.add(new Tripwire(server.port(), step -> watcher.accept(step, shard)));
            String url = "postgresql://postgres:%s@127.0.0.1:%d/postgres"
                    .formatted(SharedPostgres.PASSWORD, tripwires.getLast().port());
            sidecars.add(new Member(
                    "sidecar",
                    index,
                    "\"name\": \"shard%d\", \"tls\": %s, \"postgres\": {\"url\": \"%s\"}"
                            .formatted(index + 1, tls, url)));
            shards.add("\"shard%d\": {\"sidecar\": \"127.0.0.1:%d\"}".formatted(index + 1, sidecars.getLast().port));
        }
        sidecars.forEach(Member::awaitReady);
        for (int index = 0; index < 2; index++) {
            routers.add(new Member(
                    "router",
                    index,
                    "\"topology\": \"topology.json\", \"sidecar_tls\": %s, \"shards\": {%s}".formatted(tls, shards)));
        }
        routers.forEach(Member::awaitReady);
    }

    @Override
    public void close() throws IOException {
        routers.forEach(Member::kill);
        sidecars.forEach(Member::kill);
        servers.forEach(EmbeddedPostgres::close);
        for (Tripwire tripwire : tripwires) {
            tripwire.close();
        }
    }
}
