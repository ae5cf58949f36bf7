package dev.neki.server.coordinator.commit;

import static org.assertj.core.api.Assertions.assertThat;

import dev.neki.topology.ShardId;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The names of prepared transactions, which routers of different versions must read alike. */
class TransactionNameTest {
    /** The SHA-256 of "abc", from FIPS 180-2. */
    private static final String KEY = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";

    @Test
    void itHoldsTheOwnerTheHashOfTheTokenAndTheDecidingShard() {
        assertThat(TransactionName.of(255, "abc", new ShardId("east")))
                .hasToString("neki:1:00000000000000ff:" + KEY + ":east");
    }

    @ParameterizedTest
    @ValueSource(longs = {1, -1, Long.MAX_VALUE})
    void itIsReadBack(long owner) {
        TransactionName name = TransactionName.of(owner, "abc", new ShardId("east"));
        assertThat(TransactionName.parse(name.toString())).contains(name);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "payments-42",
                "neki:1:",
                "neki:2:00000000000000ff:" + KEY + ":east",
                "neki:1:ff:" + KEY + ":east",
                "neki:1:00000000000000ff:" + KEY + ":"
            })
    void otherNamesAreNotOurs(String name) {
        assertThat(TransactionName.parse(name)).isEmpty();
    }

    @Test
    void itsLiteralEscapesQuotesAndBackslashes() {
        assertThat(new TransactionName(1, "a'b\\c", new ShardId("east")).literal())
                .isEqualTo("E'neki:1:0000000000000001:a''b\\\\c:east'");
    }
}
