package dev.neki.server.engine.copy;

import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.Diagnostic.Field;
import dev.neki.server.engine.context.ExecutionContext;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Passes the shards' notices on in the order of the client's lines, and counts the rows that ON_ERROR has skipped. */
final class CopyNotices {
    private static final int MAX_WAITING = 10_000;
    private static final Pattern NUMBER = Pattern.compile("\\d+");
    private static final String INVALID_TEXT_REPRESENTATION = "22P02";

    /** A notice of one skipped row comes from the first in Postgres 17, and from the second in 18. */
    private static final Set<String> SKIPPING_ROUTINES = Set.of("NextCopyFrom", "CopyFromTextLikeOneRow");

    private static final String TOTALLING_ROUTINE = "CopyFrom";

    private final ExecutionContext context;
    private final CopyOptions options;
    private final CopyErrorContext errorContext;
    private final boolean clientWantsNotices;
    private final List<LineDiagnostic> waiting = new ArrayList<>();
    private long skipped;
    private long passedSkips;

    /** Under REJECT_LIMIT the shards report each skipped row, even if the client does not want notices. */
    CopyNotices(
            ExecutionContext context, CopyOptions options, CopyErrorContext errorContext, boolean clientWantsNotices) {
        this.context = context;
        this.options = options;
        this.errorContext = errorContext;
        this.clientWantsNotices = clientWantsNotices;
    }

    static boolean countsEachSkip(CopyOptions options) {
        return options.skipsErrors() && options.rejectLimit() > 0;
    }

    void add(Diagnostic notice, LineMap lines) {
        Matcher number = NUMBER.matcher(notice.message());
        if (TOTALLING_ROUTINE.equals(notice.field(Field.ROUTINE)) && number.find()) {
            skipped += countsEachSkip(options) ? 0 : Long.parseLong(number.group());
        } else if (isSkip(notice) && number.find()) {
            long line = lines.toClient(Long.parseLong(number.group()));
            skipped += countsEachSkip(options) ? 1 : 0;
            waiting.add(new LineDiagnostic(notice.withMessage(number.replaceFirst(Long.toString(line))), line));
        } else {
            waiting.add(errorContext.translate(notice, lines));
        }
        if (waiting.size() >= MAX_WAITING && !isOverLimit()) {
            passOn(LineDiagnostic.AT_END);
        }
    }

    boolean isOverLimit() {
        return countsEachSkip(options) && skipped > options.rejectLimit();
    }

    /** Returns the error at the first skipped row past the limit. */
    LineDiagnostic overLimit() {
        LineDiagnostic row = waiting.stream()
                .filter(report -> isSkip(report.diagnostic()))
                .sorted(Comparator.comparingLong(LineDiagnostic::line))
                .skip(options.rejectLimit() - passedSkips)
                .findFirst()
                .orElseThrow();
        String message =
                "skipped more than REJECT_LIMIT (" + options.rejectLimit() + ") rows due to data type incompatibility";
        return errorContext.at(Diagnostic.error(INVALID_TEXT_REPRESENTATION, message), row.line());
    }

    /** Sends the waiting notices up to a line, and drops the rest. */
    void passOn(long lastLine) {
        waiting.sort(Comparator.comparingLong(LineDiagnostic::line));
        for (LineDiagnostic report : waiting) {
            Diagnostic notice = report.diagnostic();
            passedSkips += isSkip(notice) ? 1 : 0;
            if (report.line() <= lastLine
                    && (!isSkip(notice) || options.verbosity().equals("verbose"))) {
                send(notice);
            }
        }
        waiting.clear();
    }

    void finish() {
        passOn(LineDiagnostic.AT_END);
        if (skipped > 0 && !options.verbosity().equals("silent")) {
            send(Diagnostic.notice(skipped + (skipped == 1 ? " row was" : " rows were")
                    + " skipped due to data type incompatibility"));
        }
    }

    private void send(Diagnostic notice) {
        if (clientWantsNotices || notice.severity() != Diagnostic.Severity.NOTICE) {
            context.client().notice(notice);
        }
    }

    private static boolean isSkip(Diagnostic notice) {
        return SKIPPING_ROUTINES.contains(Objects.requireNonNullElse(notice.field(Field.ROUTINE), ""));
    }
}
