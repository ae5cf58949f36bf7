package dev.neki.sidecar;

import dev.neki.pgwire.Diagnostic;
import io.netty.buffer.ByteBuf;

/**
 * Takes the server's reply to one request, undecoded.
 *
 * <p>Buffers are borrowed for the length of the call: copy what you need, and leave their indexes alone. A range holds
 * whole messages, each with its type byte and length. Exactly one of {@link #ready}, {@link #turnedBack} and {@link
 * #failed} comes last.
 */
public interface Reply {
    /** Takes a run of {@code count} DataRow messages, or of CopyData messages. */
    void rows(ByteBuf buffer, int offset, int length, int count);

    /**
     * Takes any other message, an ErrorResponse too. ParseComplete, CloseComplete and ParameterStatus never come, nor
     * does anything from the sidecar's own statements, apart from an error that fails the request.
     */
    void message(byte type, ByteBuf buffer, int offset, int length);

    /** The request is over, with or without an error. The status is ReadyForQuery's: {@code I}, {@code T} or {@code E}. */
    void ready(byte status);

    /**
     * The request was rejected as stale, because it names an epoch older than the database's. Its {@link
     * Request#prelude} has run, so a transaction that this opened is open; nothing else has had any effect, and no
     * message was delivered.
     */
    void turnedBack(long epoch, byte status);

    /**
     * There was no connection to be had, or it was lost.
     *
     * @param sent whether the server may have received the request
     */
    void failed(Diagnostic cause, boolean sent);
}
