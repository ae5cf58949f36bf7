package dev.neki.conformance.analysis;

import static org.assertj.core.api.Assertions.assertThat;

import dev.neki.conformance.fixture.SharedPostgres;
import dev.neki.planner.analysis.Analyzer;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.plan.BindException;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The planner rejects no generated date or time that Postgres reads under some {@code DateStyle}, and nearly all others. */
class DateTimeRejectionTest {
    private static final List<String> PIECES =
            List.of(("1 2 08 12 13 29 30 31 32 99 0 008 366 1999 2000 2023 0000 990108 19990108 20230229"
                            + " 0405 040506 040506.789 1999.008 2451187 294277 4714 .5 12.5 1999-01-08 2023-02-29 2024-02-29 1/8/1999 18/1/1999 01-02-03"
                            + " 8.1.99 1999-Jan-08 08-Jan-99 Jan-08-1999 99-08-Jan 4714-11-24 04:05 04:05:06 13:05:06.789 24:00:00 23:59:60 24:00:01"
                            + " 04:60 05:06.7 4: 040506-08 +08 -0800 +05:30 -16 +1559 Z UTC PST MET America/New_York Etc/GMT+3 UTC+3 DST"
                            + " Jan February sept Mon Saturday AM PM AD BC J T at on now today allballs epoch -infinity y mm")
                    .split(" "));
    private static final List<String> DATES = List.of("", "", "2024-02-29 ", "Jan 8 1999 ", "19990108T", "04:05:06 ");
    private static final List<String> SEPARATORS = List.of(" ", " ", " ", " ", " ", " ", ", ", "", "-", "/", ".", ":");

    private static final String READS = """
            CREATE FUNCTION reads(literal text, type text) RETURNS boolean LANGUAGE sql SET DateStyle = ISO AS $$
                SELECT bool_or(set_config('DateStyle', style, true) <> '' AND pg_input_is_valid(literal, type))
                FROM unnest('{MDY,DMY,YMD}'::text[]) style $$""";

    @ParameterizedTest
    @ValueSource(strings = {"date", "timestamp", "timestamptz", "time", "timetz"})
    void agreesWithPostgres(String type) throws SQLException {
        Random random = new Random(Long.getLong("neki.seed", 1) + type.hashCode());
        Object[] texts = Stream.generate(() -> text(random))
                .limit(Integer.getInteger("neki.literals", 600))
                .toArray();
        Analyzer analyzer = Analyzer.of(Catalog.builtIn());
        List<String> wronglyRejected = new ArrayList<>();
        List<String> missed = new ArrayList<>();
        try (Connection postgres = SharedPostgres.freshDatabase(READS).connect();
                PreparedStatement ask =
                        postgres.prepareStatement("SELECT literal, reads(literal, ?) FROM unnest(?) literal")) {
            ask.setString(1, type);
            ask.setArray(2, postgres.createArrayOf("text", texts));
            try (ResultSet answers = ask.executeQuery()) {
                while (answers.next()) {
                    String text = answers.getString(1);
                    if (accepts(analyzer, type, text) != answers.getBoolean(2)) {
                        (answers.getBoolean(2) ? wronglyRejected : missed).add(text);
                    }
                }
            }
        }
        assertThat(wronglyRejected).isEmpty();
        // An unknown word may be a zone that the server has.
        assertThat(missed).hasSizeLessThan(texts.length / 10);
    }

    private static String text(Random random) {
        StringBuilder text = new StringBuilder(pick(random, DATES)).append(pick(random, PIECES));
        for (int more = random.nextInt(4); more > 0; more--) {
            text.append(pick(random, SEPARATORS)).append(pick(random, PIECES));
        }
        return text.toString();
    }

    private static String pick(Random random, List<String> choices) {
        return choices.get(random.nextInt(choices.size()));
    }

    private static boolean accepts(Analyzer analyzer, String type, String text) {
        try {
            analyzer.analyze("SELECT '" + text + "'::" + type);
            return true;
        } catch (BindException rejected) {
            return false;
        }
    }
}
