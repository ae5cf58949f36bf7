package dev.neki.server.engine.context;

import dev.neki.pgwire.Diagnostic;
import java.nio.charset.Charset;

/** The client's connection, as a running statement sees it. */
public interface ClientChannel {
    /** Sends a notice before the next row or tag. Any thread may call it. */
    void notice(Diagnostic notice);

    /** Returns the client's end of a COPY. A statement that has asked for it is never run a second time. */
    ClientCopy copy();

    /** Returns the client's encoding. */
    Charset charset();
}
