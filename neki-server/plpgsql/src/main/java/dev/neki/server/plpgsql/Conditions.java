package dev.neki.server.plpgsql;

import dev.neki.parser.plpgsql.Step;
import dev.neki.pgwire.SqlState;
import dev.neki.server.engine.context.SqlFiles;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** The names of errors, as RAISE and exception handlers use them. */
final class Conditions {
    static final String ASSERT_FAILURE = "P0004";

    /** A few names stand for two codes. */
    private static final Map<String, List<String>> CODES = SqlFiles.read(Conditions.class, "conditions.txt")
            .lines()
            .filter(line -> !line.startsWith("#"))
            .collect(Collectors.groupingBy(
                    line -> line.substring(0, line.indexOf(' ')),
                    Collectors.mapping(line -> line.substring(line.indexOf(' ') + 1), Collectors.toList())));

    private Conditions() {}

    /** Returns the SQLSTATE that a name or a code raises. */
    static String code(String nameOrCode) {
        return codes(nameOrCode).getFirst();
    }

    static boolean matches(Step.Condition condition, String sqlState) {
        if (condition.name().equals("others")) {
            return !sqlState.equals(SqlState.QUERY_CANCELED) && !sqlState.equals(ASSERT_FAILURE);
        }
        return codes(condition.name()).stream()
                .anyMatch(code -> code.equals(sqlState) || code.equals(sqlState.substring(0, 2) + "000"));
    }

    private static List<String> codes(String nameOrCode) {
        List<String> codes = nameOrCode.matches("[0-9A-Z]{5}") ? List.of(nameOrCode) : CODES.get(nameOrCode);
        if (codes == null) {
            throw Errors.of("42704", "unrecognized exception condition \"" + nameOrCode + "\"");
        }
        return codes;
    }
}
