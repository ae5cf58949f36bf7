package dev.neki.planner.clock;

import static org.assertj.core.api.Assertions.assertThat;

import dev.neki.parser.Parser;
import dev.neki.parser.ast.Do;
import dev.neki.parser.ast.Quoting;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What {@link StoredClock} makes of a body that is a string. */
class WrappedCallsTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            x := NOW ( /* ) */ )          | x := __neki.now/*neki*/(NOW ( /* ) */ )/*neki*/)
            PERFORM pg_catalog . "now"()  | PERFORM __neki.now/*neki*/(pg_catalog . "now"()/*neki*/)
            SELECT '😀' INTO x FROM now() | SELECT '😀' INTO x FROM __neki.now/*neki*/(now()/*neki*/)
            RAISE '%', current_date       | RAISE '%', __neki."current_date"/*neki*/(current_date/*neki*/)
            CALL p(localtime (2))         | CALL p(CAST/*neki*/(__neki."localtime"(localtime (2)/*neki*/, 2) AS pg_catalog."time"(2)))
            """)
    void addsTextAroundEachCallOnce(String written, String stored) {
        assertThat(adapted(block(written))).isEqualTo(block(stored));
        assertThat(adapted(block(stored))).isEqualTo(block(stored));
        assertThat(StoredClock.asWritten(stored)).isEqualTo(written);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "PERFORM 'now()', E'\\' now()', $x$ now() $x$ /* /* */ now() */",
                "PERFORM other.now(), now(1), t.current_date, 1 AS localtime, 2 current_time FROM t",
                "CREATE TABLE t (at timestamptz DEFAULT now())",
                "not valid now()"
            })
    void leavesAloneWhatIsNoCall(String written) {
        assertThat(adapted(block(written))).isEqualTo(block(written));
    }

    private static String block(String statement) {
        return "BEGIN " + statement + "; END";
    }

    private static String adapted(String body) {
        return StoredClock.adapt(Parser.parse("DO " + Quoting.string(body)).getFirst())
                .map(block -> ((Do) block).body())
                .orElse(body);
    }
}
