package dev.neki.server.coordinator.call;

import dev.neki.eval.Format;
import dev.neki.pgwire.Diagnostic;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * A running {@code COPY … FROM STDIN} on one shard. Its error and its notices wait here for the caller, who must raise
 * that error. If the statement fails, the session ends it.
 */
public interface ShardCopy {
    /** Returns the format that the shard expects. */
    Format format();

    /** Returns how many columns the shard expects. */
    int columns();

    /** Sends data, and blocks while the shard is behind. It takes over the array. After an error the data is dropped. */
    void write(byte[] data, int length);

    /** Ends the data, if that has not been done. Unless it is complete, the shard reads it and then fails with 57014. */
    void end(boolean complete);

    /** Blocks at most so long for the shard to finish or fail, and tells whether it has. */
    boolean awaitEnd(Duration timeout);

    @Nullable
    Diagnostic error();

    @Nullable
    Diagnostic nextNotice();

    /** Returns the command tag, once the shard has finished. */
    String tag();
}
