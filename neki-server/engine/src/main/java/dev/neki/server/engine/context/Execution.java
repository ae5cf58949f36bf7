package dev.neki.server.engine.context;

import dev.neki.pgwire.ColumnDescription;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A prepared statement with its parameters. It starts at {@link #open} or at the first call of {@link #next}. */
public interface Execution extends StatementRun {
    /** Returns the columns, or null if there are no rows. From then on, a change of them is an error. */
    @Nullable
    List<ColumnDescription> columns();

    /** Does what the protocol's Bind does: plans, and has a query take its snapshot. */
    void open();

    /** Whether closing it has work to do. */
    boolean isOpen();

    /** Returns how many rows it has given. */
    long rows();

    /** Returns the epoch in which it was last planned, once it has started. */
    long epoch();

    /** Runs it to its end, drops its rows, closes it, and returns its command tag. */
    default String complete() {
        try {
            while (next() != null) {}
            return tag(rows());
        } finally {
            close();
        }
    }
}
