package dev.neki.conformance.protocol;

import static org.assertj.core.api.Assertions.assertThat;

import dev.neki.conformance.fixture.SharedCluster;
import dev.neki.conformance.fixture.SharedPostgres;
import dev.neki.conformance.fixture.Shop;
import dev.neki.server.embedded.Endpoint;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;

/** The router's replies match those of Postgres, message for message. */
class ProtocolTest {
    @TestFactory
    Stream<DynamicTest> onOneShard() {
        return compare(SharedCluster.ONE_SHARD);
    }

    @TestFactory
    Stream<DynamicTest> onFourShards() {
        return compare(SharedCluster.BY_ID);
    }

    @TestFactory
    Stream<DynamicTest> overGrpc() {
        return compare(SharedCluster.COLOCATED_GRPC);
    }

    private static Stream<DynamicTest> compare(SharedCluster cluster) {
        Endpoint postgres = Shop.load(SharedPostgres.freshDatabase());
        Endpoint router = cluster.freshShop();
        return Stream.of(
                        Scenarios.statements(),
                        PipelineScenarios.all(),
                        Scenarios.copies(),
                        Scenarios.cursors(),
                        Scenarios.sessions())
                .flatMap(List::stream)
                .map(scenario -> DynamicTest.dynamicTest(
                        scenario.name(),
                        () -> assertThat(scenario.trace(router)).containsExactlyElementsOf(scenario.trace(postgres))));
    }
}
