package dev.neki.server.engine.virtualcatalog;

import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.Diagnostic.Field;
import dev.neki.planner.clock.StoredClock;

/** Takes the wrappers of {@link StoredClock} out of the code that an error or a notice quotes. */
public final class QuotedCode {
    private QuotedCode() {}

    /** Returns the diagnostic with its context and its internal query as their author wrote them. */
    public static Diagnostic asWritten(Diagnostic stored) {
        Diagnostic written = stored;
        String context = stored.field(Field.WHERE);
        if (context != null) {
            written = written.with(Field.WHERE, StoredClock.asWritten(context));
        }
        String query = stored.field(Field.INTERNAL_QUERY);
        if (query == null) {
            return written;
        }
        String original = StoredClock.asWritten(query);
        String position = stored.field(Field.INTERNAL_POSITION);
        if (position != null && !original.equals(query)) {
            // Positions count characters from 1.
            int before = Math.clamp(Integer.parseInt(position) - 1L, 0, query.codePointCount(0, query.length()));
            int index = StoredClock.indexAsWritten(query, query.offsetByCodePoints(0, before));
            written = written.with(Field.INTERNAL_POSITION, Integer.toString(original.codePointCount(0, index) + 1));
        }
        return written.with(Field.INTERNAL_QUERY, original);
    }
}
