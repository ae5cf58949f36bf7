package dev.neki.conformance.write;

import static org.assertj.core.api.Assertions.assertThat;

import dev.neki.conformance.fixture.SharedCluster;
import dev.neki.conformance.fixture.Shop;
import dev.neki.conformance.fixture.ShopPlayer;
import dev.neki.conformance.runner.Outcome;
import dev.neki.conformance.runner.Script;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;

/** Plays the script of writes that take the router's own steps, and expects each to go as on Postgres. */
class StagedWritesTest {
    @TestFactory
    Stream<DynamicTest> byId() {
        return play(SharedCluster.BY_ID);
    }

    @TestFactory
    Stream<DynamicTest> colocated() {
        return play(SharedCluster.COLOCATED_GRPC);
    }

    private static Stream<DynamicTest> play(SharedCluster cluster) {
        Script script = Script.read(Shop.file("staged-writes.sql"));
        ShopPlayer postgres = ShopPlayer.onPostgres(script);
        ShopPlayer router = ShopPlayer.on(cluster, script);
        return script.cases().stream()
                .map(each -> DynamicTest.dynamicTest(
                        each.name(),
                        () -> assertThat(router.check(postgres.record(each))).isEqualTo(Outcome.SAME)))
                .onClose(postgres::close)
                .onClose(router::close);
    }
}
