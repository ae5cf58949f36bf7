package dev.neki.server.plpgsql;

import java.util.stream.Stream;

/** One run of a body in any language, as the {@link CallStack} has it. */
interface RunningBody {
    /** Returns its lines of an error's CONTEXT, innermost first. */
    Stream<String> contextLines();

    TransactionControl transaction();
}
