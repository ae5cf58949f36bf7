package dev.neki.server.engine.admin;

import dev.neki.server.engine.context.ExecutionContext;
import java.util.List;

/** The rows behind a view or a function of {@code __neki}, whose SQL reads them with {@code __neki.report(name)}. */
@FunctionalInterface
public interface Report {
    /** Returns the rows, as values that Jackson writes: maps or records, with the names of the SQL's columns. */
    List<?> rows(ExecutionContext context);
}
