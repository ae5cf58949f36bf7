package dev.neki.server.coordinator.stream;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import dev.neki.eval.Format;
import dev.neki.pgwire.ColumnDescription;
import dev.neki.pgwire.Diagnostic;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.coordinator.call.Description;
import dev.neki.server.coordinator.call.ShardCall;
import dev.neki.server.coordinator.call.ShardCall.Trait;
import dev.neki.server.coordinator.call.ShardCopy;
import dev.neki.server.coordinator.call.ShardRows;
import dev.neki.server.coordinator.scripted.Response;
import dev.neki.server.coordinator.transaction.StatementShards;
import dev.neki.server.coordinator.transaction.TransactionFixture;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** How rows, errors, notices and COPY data pass between a shard and its statement. */
class ShardStreamTest extends TransactionFixture {

    @Test
    void aCursorFetchesInBatchesAndKeepsTheOrder() {
        shard(1).on(READ).returns(numbers(1000));
        List<List<String>> rows = statement().run(readCall(1)).text();
        assertThat(rows).isEqualTo(numbers(1000).rows());
        assertThat(events("fetch")).isNotEmpty();
    }

    @Test
    void aReaderThatMayStopGetsEachFetchWholeAndNoneAhead() {
        shard(1).on(READ).returns(numbers(5000));
        List<ShardRows> streams = statement().openTogether(List.of(readCall(1), readCall(2)));
        ShardRows rows = streams.getFirst();
        rows.expect(5);
        for (int size : List.of(6, 18, 54, 162, 486, 1458)) {
            assertThat(requireNonNull(rows.next()).count()).isEqualTo(size);
            assertThat(rows.needsFetch()).isTrue();
        }
    }

    @Test
    void aDrainedCallNeedsOneRequest() {
        shard(1).on(READ).returns(numbers(1000));
        assertThat(statement().run(readCall(1).with(Trait.DRAINED)).count()).isEqualTo(1000);
        assertThat(shard(1).requests()).hasSize(1);
    }

    @Test
    void aPortalThatIsClosedEarlyIsClosedWithTheNextRequest() {
        shard(1).on(READ).returns(numbers(1000));
        statement().start(readCall(1)).close();
        write(1);
        cluster.awaitQuiet();
        assertThat(events("fetch", "close portal")).containsExactly("shard1: close portal");
    }

    @Test
    void anyReadyStreamIsReadWhileAnotherIsBlocked() {
        shard(1).on(READ).hangs();
        StatementShards statement = statement();
        List<ShardRows> streams = statement.openTogether(List.of(readCall(1), readCall(2)));
        assertThat(statement.awaitAny(streams).shard()).isEqualTo(id(2));
    }

    @ParameterizedTest
    @CsvSource({"true, 8", "false, 0"})
    void anErrorKeepsItsPositionOnlyInTheClientsOwnText(boolean verbatim, int position) {
        shard(1).on(READ).fails(Diagnostic.error("42703", "no such column").withPosition(8));
        Diagnostic error =
                assertFails("42703", () -> statement().run(readCall(1).withIf(verbatim, Trait.VERBATIM)));
        assertThat(error.position()).isEqualTo(position);
    }

    @Test
    void aFatalErrorOnAShardDoesNotEndTheSession() {
        shard(1).on(READ).fails(Diagnostic.fatal("57P01", "terminating connection"));
        assertThat(assertFails("57P01", () -> read(1)).isFatal()).isFalse();
    }

    @Test
    void aCallWithASecretLosesTheContextOfItsError() {
        shard(1).on(READ).fails(Diagnostic.error("22P02", "bad input").with(Diagnostic.Field.WHERE, "$1 = 'secret'"));
        Diagnostic error =
                assertFails("22P02", () -> statement().run(readCall(1).with(Trait.SECRET)));
        assertThat(error.field(Diagnostic.Field.WHERE)).isNull();
    }

    @ParameterizedTest
    @CsvSource({"DRAINED, 1", "QUIET, 0", "SECRET, 0"})
    void noticesReachTheClientUnlessTheCallHidesThem(Trait trait, int notices) {
        shard(1).on(READ).returns(numbers(1).withNotice(Diagnostic.notice("hello")));
        statement().run(readCall(1).with(trait));
        assertThat(client.notices()).hasSize(notices);
    }

    @Test
    void aDescribeGivesParameterTypesAndColumns() {
        shard(1).on(READ).returns(numbers(0).withParameterTypes(20));
        Description description = statement().describe(id(1), READ, List.of(0), false, true);
        assertThat(description.parameterTypes()).containsExactly(20);
        assertThat(description.columns()).extracting(ColumnDescription::name).containsExactly("balance");
        assertNothingIsHeld();
    }

    @Test
    void binaryRowsArePassedOnAsTheyAre() {
        shard(1).on(READ).returns(Response.ofColumn("balance", 23).row(0x61626364));
        ShardCall call = ShardCall.read(id(1), READ, Bindings.NONE.withResultFormats(List.of(Format.BINARY)));
        assertThat(statement().run(call).value()).isEqualTo("abcd");
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aCopyCommitsOnlyIfItsDataIsComplete(boolean complete) {
        ShardCopy copy = statement().copyIn(ShardCall.script(id(1), "COPY accounts FROM STDIN"));
        copy.write("7,8".getBytes(UTF_8), 3);
        copy.end(complete);
        assertThat(copy.awaitEnd(Duration.ofMinutes(1))).isTrue();
        assertThat(events("copy data")).containsExactly("shard1: copy data 7,8");
        if (complete) {
            transaction.commit();
        } else {
            assertThat(copy.error().sqlState()).isEqualTo("57014");
            assertFails("40000", transaction::commit);
        }
        assertThat(shard(1).committed()).hasSize(complete ? 1 : 0);
    }

    private static Response numbers(int count) {
        Response all = Response.ofColumn("balance", 23);
        for (int number = 0; number < count; number++) {
            all = all.row(number);
        }
        return all;
    }
}
