package dev.neki.conformance.scripts;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import dev.neki.conformance.fixture.SharedCluster;
import dev.neki.conformance.fixture.Shop;
import dev.neki.conformance.fixture.ShopPlayer;
import dev.neki.conformance.runner.Case;
import dev.neki.conformance.runner.Outcome;
import dev.neki.conformance.runner.Outcome.Verdict;
import dev.neki.conformance.runner.Player;
import dev.neki.conformance.runner.Script;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;

/**
 * Every case of the shop's scripts goes on the router as on Postgres, or is refused and listed as such. With {@code
 * -Dneki.record-refusals=true}, the list is brought up to date.
 */
class ShopScriptsTest {
    private static final Path REFUSED = Path.of("src/test/resources/scripts/shop/refused.txt");
    private static final boolean RECORD = Boolean.getBoolean("neki.record-refusals");
    private static final Set<String> refused = new TreeSet<>();

    /** Each layout once, with both transports among them. The profile {@code long} has every pair of the two. */
    private static final SharedCluster[] EVERY_LAYOUT = Boolean.getBoolean("neki.long")
            ? SharedCluster.values()
            : new SharedCluster[] {SharedCluster.ONE_SHARD, SharedCluster.BY_ID_TCP, SharedCluster.COLOCATED};

    @BeforeAll
    static void readRefusals() throws IOException {
        refused.addAll(Files.readAllLines(REFUSED));
    }

    @AfterAll
    static void writeRefusals() throws IOException {
        if (RECORD) {
            Files.write(REFUSED, refused);
        }
    }

    @TestFactory
    Stream<DynamicTest> reads() {
        return play("reads.sql", EVERY_LAYOUT);
    }

    @TestFactory
    Stream<DynamicTest> planning() {
        return play("planning.sql", SharedCluster.BY_ID, SharedCluster.COLOCATED);
    }

    @TestFactory
    Stream<DynamicTest> shapes() {
        return play("shapes.sql", EVERY_LAYOUT);
    }

    @TestFactory
    Stream<DynamicTest> types() {
        return play("types.sql", SharedCluster.BY_ID);
    }

    @TestFactory
    Stream<DynamicTest> lateValues() {
        return play("late-values.sql", SharedCluster.BY_ID);
    }

    @TestFactory
    Stream<DynamicTest> writes() {
        return play("writes.sql", EVERY_LAYOUT);
    }

    @TestFactory
    Stream<DynamicTest> session() {
        return play("session.sql", EVERY_LAYOUT);
    }

    private static Stream<DynamicTest> play(String file, SharedCluster... clusters) {
        Script script = Script.read(Shop.file(file));
        ShopPlayer postgres = ShopPlayer.onPostgres(script);
        List<ShopPlayer> routers = Stream.of(clusters)
                .map(cluster -> ShopPlayer.on(cluster, script))
                .toList();
        return script.cases().stream()
                .filter(each -> each.name().matches("(?s).*(" + System.getProperty("only", "") + ").*"))
                .map(each -> dynamicTest(each.name(), () -> {
                    Player.Recording recording = postgres.record(each);
                    List<String> surprises = new ArrayList<>();
                    for (int index = 0; index < clusters.length; index++) {
                        Outcome outcome = routers.get(index).check(recording);
                        if (outcome.verdict() != expected(clusters[index], each, outcome)) {
                            surprises.add(clusters[index] + " " + outcome.verdict() + " " + outcome.detail());
                        }
                    }
                    assertThat(surprises)
                            .as("outcomes that refused.txt does not lead one to expect")
                            .isEmpty();
                }))
                .onClose(postgres::close)
                .onClose(() -> routers.forEach(ShopPlayer::close));
    }

    /** A refusal depends on the layout, and not on the transport. */
    private static Verdict expected(SharedCluster cluster, Case each, Outcome outcome) {
        String entry = cluster.name().replaceFirst("_(TCP|GRPC)$", "") + " " + each.name();
        if (RECORD) {
            refused.remove(entry);
            if (outcome.verdict() == Verdict.REFUSED) {
                refused.add(entry);
            }
        }
        return refused.contains(entry) ? Verdict.REFUSED : Verdict.SAME;
    }
}
