package dev.neki.server.coordinator.helper;

import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.Diagnostic.Field;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Makes the errors and notices of a statement that a helper runs look like those of the statement alone. */
public final class HelperDiagnostics {
    /** Starts the text of each statement that a helper runs. */
    private static final String MARK = "/*neki ";

    /** The first line of a context that is the helper's, or shows its parameters, and all that follows. */
    private static final Pattern OWN_CONTEXT = Pattern.compile(
            "(?ms)\\n?^(?:[^\\n]*?(?:/\\*neki |\\bcall_(?:open|open_in_snapshot|fetch|execute|prepare|describe|parameter|step)\\()"
                    + "|[^\\n]*?\\b(?:__neki\\.call|pg_neki\\.call_\\w+)\\(|unnamed portal ).*");

    private HelperDiagnostics() {}

    /** Returns an error or a notice without the helper's context and text. */
    public static Diagnostic withoutHelper(Diagnostic given) {
        String context = given.field(Field.WHERE);
        Diagnostic shorter = context == null
                ? given
                : given.with(
                        Field.WHERE, emptyToNull(OWN_CONTEXT.matcher(context).replaceFirst("")));
        return isAboutText(given)
                ? shorter.with(Field.INTERNAL_QUERY, null).with(Field.INTERNAL_POSITION, null)
                : shorter;
    }

    /** Does the same, and keeps the position if the helper has run the statement's text as it is, after a prefix. */
    public static Diagnostic withPositionIn(String sql, Diagnostic given) {
        String text = given.field(Field.INTERNAL_QUERY);
        String position = given.field(Field.INTERNAL_POSITION);
        return text == null || position == null || !isAboutText(given) || !text.endsWith(sql)
                ? withoutHelper(given).withPosition(0)
                : withoutHelper(given)
                        .withPosition(
                                Integer.parseInt(position) - text.codePointCount(0, text.length() - sql.length()));
    }

    /**
     * Whether the client may have a notice. Postgres's own below the level of INFO can print a helper's plan with its
     * parameters, and one about the statement's text would repeat what describing it has said.
     */
    public static boolean isForClient(Diagnostic notice) {
        return !notice.sqlState().equals(HelperSteps.REPORT)
                && !isAboutText(notice)
                && (notice.severity().compareTo(Diagnostic.Severity.INFO) >= 0 || isRaised(notice));
    }

    /** Whether it comes from PL/pgSQL's RAISE, by the name of that function in Postgres's source. */
    public static boolean isRaised(Diagnostic diagnostic) {
        return "exec_stmt_raise".equals(diagnostic.field(Field.ROUTINE));
    }

    private static boolean isAboutText(Diagnostic diagnostic) {
        String text = diagnostic.field(Field.INTERNAL_QUERY);
        return text != null && text.startsWith(MARK);
    }

    static @Nullable String emptyToNull(@Nullable String text) {
        return text == null || text.isEmpty() ? null : text;
    }
}
