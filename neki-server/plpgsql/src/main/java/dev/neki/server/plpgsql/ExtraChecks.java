package dev.neki.server.plpgsql;

import com.google.common.base.CharMatcher;
import com.google.common.base.Splitter;
import dev.neki.pgwire.Diagnostic;
import java.util.Optional;
import java.util.stream.Stream;

/** The checks that {@code plpgsql.extra_errors} and {@code plpgsql.extra_warnings} turn on while code runs. */
record ExtraChecks(Activation run) {
    private static final String TOO_MANY_ROWS = "too_many_rows";
    private static final String MULTI_ASSIGNMENT = "strict_multi_assignment";

    /** Whether INTO must look for a second row. */
    boolean countsRows() {
        return settingWith(TOO_MANY_ROWS).isPresent();
    }

    /** Reports that INTO has found a second row, if that is asked for. */
    void tooManyRows(Diagnostic error) {
        settingWith(TOO_MANY_ROWS).ifPresent(setting -> report(setting, error));
    }

    /** Reports each target that a row has no field for, and once that it has fields to spare. */
    void compareWidths(int targets, int fields) {
        if (targets == fields) {
            return;
        }
        settingWith(MULTI_ASSIGNMENT).ifPresent(setting -> {
            Diagnostic error = Errors.diagnostic(
                            "42804", "number of source and target fields in assignment does not match")
                    .withDetail(MULTI_ASSIGNMENT + " check of " + setting + " is active.")
                    .withHint("Make sure the query returns the exact list of columns.");
            for (int count = Math.max(1, targets - fields); count > 0; count--) {
                report(setting, error);
            }
        });
    }

    private void report(String setting, Diagnostic error) {
        if (setting.equals("extra_errors")) {
            throw error.toException();
        }
        Messages.send(run, error.withSeverity(Diagnostic.Severity.WARNING));
    }

    private Optional<String> settingWith(String check) {
        return Stream.of("extra_errors", "extra_warnings")
                .filter(setting -> run.host().sessionSetting("plpgsql." + setting).stream()
                        .flatMap(Splitter.on(',').trimResults(CharMatcher.anyOf(" \""))::splitToStream)
                        .anyMatch(each -> each.equalsIgnoreCase(check) || each.equalsIgnoreCase("all")))
                .findFirst();
    }
}
