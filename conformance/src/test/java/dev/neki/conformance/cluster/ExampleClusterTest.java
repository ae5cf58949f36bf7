package dev.neki.conformance.cluster;

import static dev.neki.conformance.fixture.Sql.await;
import static dev.neki.conformance.fixture.Sql.value;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.neki.conformance.fixture.Eventually;
import dev.neki.conformance.fixture.Program;
import dev.neki.conformance.transaction.Bank;
import dev.neki.server.cli.Main;
import dev.neki.server.embedded.ChildProcess;
import dev.neki.server.embedded.Endpoint;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Runs {@code examples/cluster}: etcd, Patroni, four sidecars and two routers, each a process. */
class ExampleClusterTest {
    private static final int PORTS = 55;
    private static final String HEALTHY =
            "SELECT count(*) FILTER (WHERE synchronous) || ' ' || count(*) FILTER (WHERE role = 'replica') FROM __neki.servers";
    private static final String PRIMARY = "SELECT server FROM __neki.servers WHERE role = 'primary' AND shard_uid = ";

    @TempDir
    private Path directory;

    @Test
    void theBankOutlastsAFailoverASwitchoverAndARouter() throws Exception {
        assumeTrue(Program.exists("etcd") && Program.exists("patroni"), "etcd and Patroni are not installed");
        // A build that runs under nohup would pass an ignored SIGHUP on to the routers.
        Path neki = Files.writeString(
                directory.resolve("neki"),
                "#!/bin/sh\nexec env --default-signal=HUP '%s' -XX:TieredStopAtLevel=1 -XX:+UseSerialGC -cp '%s' %s \"$@\"\n"
                        .formatted(
                                Path.of(System.getProperty("java.home"), "bin", "java"),
                                System.getProperty("java.class.path"),
                                Main.class.getName()));
        assertThat(neki.toFile().setExecutable(true)).isTrue();
        int base = freePorts();
        List<String> command = List.of(
                "env",
                "NEKI=" + neki,
                Path.of("../examples/cluster/run").toAbsolutePath().toString(),
                directory.toString(),
                Integer.toString(base));
        try (ChildProcess example = ChildProcess.start(
                "the example", command, ChildProcess.StopSignal.TERM, directory.resolve("example.log"))) {
            example.awaitReady(() -> example.output().lines().anyMatch("ready"::equals));
            List<Endpoint> routers = example.output()
                    .lines()
                    .filter(line -> line.startsWith("router"))
                    .map(line -> Endpoint.parse(line.split(": ", 2)[1]))
                    .toList();
            Endpoint router = routers.getFirst();
            Bank.createSharded(router);
            awaitSynchronous(router, base);
            try (Bank bank = Bank.open(Duration.ofMillis(20), router, routers.getLast())) {
                bank.awaitProgress(20);

                String victim = value(router, PRIMARY + "'shard2'");
                ProcessHandle postmaster = process(victim + "/postmaster.pid");
                Stream.concat(Stream.of(postmaster), postmaster.descendants())
                        .toList()
                        .forEach(ProcessHandle::destroyForcibly);
                await(router, PRIMARY + "'shard2'", victim.equals("shard2a") ? "shard2b" : "shard2a");
                bank.awaitProgress(20);

                String heir = value(router, PRIMARY + "'shard1'").equals("shard1a") ? "shard1b" : "shard1a";
                assertThat(Program.run(neki.toString(), "switchover", "shard1", "--url", router.url())
                                .output())
                        .contains(heir + " is now the primary of shard1");
                bank.awaitProgress(20);

                ProcessHandle second = process("router2.pid");
                Program.run("sh", "-c", "kill -HUP " + second.pid());
                Eventually.until(
                        () -> Program.run(
                                        "cat", directory.resolve("router2.log").toString())
                                .output()
                                .contains("reloaded"),
                        () -> "the reload");
                second.destroy();
                second.onExit().join();
                bank.audit(router);
            }
            assertThat(Program.run(neki.toString(), "status", "--url", router.url())
                            .output())
                    .containsSubsequence("shard1", "primary", "shard2", "primary", "skew", "public.accounts");
        }
    }

    /** Patroni promotes only a standby that it has noted as synchronous. */
    private static void awaitSynchronous(Endpoint router, int base) {
        await(router, HEALTHY, "2 2");
        for (int port : List.of(base + 51, base + 53)) {
            Eventually.until(() -> Http.get(port, "/cluster").contains("sync_standby"), () -> "a synchronous standby");
        }
    }

    private ProcessHandle process(String pidFile) throws IOException {
        return ProcessHandle.of(Long.parseLong(
                        Files.readAllLines(directory.resolve(pidFile)).getFirst()))
                .orElseThrow();
    }

    /** The range lies below the ports that the kernel hands out, so it stays free. */
    private static int freePorts() {
        return IntStream.iterate(17_000, base -> base + PORTS)
                .filter(base -> IntStream.range(base, base + PORTS).allMatch(ExampleClusterTest::isFree))
                .findFirst()
                .orElseThrow();
    }

    private static boolean isFree(int port) {
        try (ServerSocket probe = new ServerSocket(port, 1, InetAddress.getLoopbackAddress())) {
            return probe.isBound();
        } catch (IOException taken) {
            return false;
        }
    }
}
