package dev.neki.server.engine.context;

import dev.neki.eval.Format;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** The client's end of a COPY. Data passes as it is, in the client's encoding. */
public interface ClientCopy {
    /** Sends CopyInResponse. */
    void beginIn(Format format, int columns);

    /**
     * Blocks for the next CopyData's bytes, and gives none if the client is silent for so long. It returns null at
     * CopyDone, and throws at CopyFail.
     */
    byte @Nullable [] read(Duration patience);

    /** Sends CopyOutResponse. */
    void beginOut(Format format, int columns);

    /** Sends whole CopyData messages, and blocks while the client is behind. */
    void write(byte[] messages, int offset, int length);

    /** Sends CopyDone. */
    void endOut();
}
