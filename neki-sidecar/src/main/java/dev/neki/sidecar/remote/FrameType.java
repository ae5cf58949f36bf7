package dev.neki.sidecar.remote;

/**
 * The frames of a {@link Link}. They have the layout of Postgres's messages, with types that Postgres does not use, so a server's
 * replies travel among them unchanged. The messages named here are in {@code sidecar.proto}.
 */
final class FrameType {
    /** From either end: int32, the stream that the following frames belong to. */
    static final byte SWITCH_STREAM = 1;

    /** From either end, to show that it lives. */
    static final byte HEARTBEAT = 2;

    /** The sidecar's first frame: int32, its version of the protocol. This frame is the same in every version. */
    static final byte GREETING = 3;

    /** Starts a conversation's stream: int64, its owner. The stream ends with the first request that leaves nothing held. */
    static final byte OPEN = 4;

    /** A request, as {@link RequestCodec} writes it. Postgres's messages answer it, and then READY, STALE or FAILED. */
    static final byte REQUEST = 5;

    /** Bytes for a COPY, answered by TAKEN. */
    static final byte COPY_DATA = 6;

    /** One byte: whether the COPY has succeeded. */
    static final byte END_COPY = 7;

    static final byte CANCEL = 8;

    /** Ends a stream early, which closes its conversation or abandons its lease. */
    static final byte CLOSE = 9;

    /** From either end: int32, how many bytes of replies or of COPY data it has passed on. */
    static final byte TAKEN = 10;

    /** Starts a lease's stream: an {@code Acquire}. GRANTED or FAILED answers it. */
    static final byte ACQUIRE = 11;

    static final byte RELEASE = 12;

    /** Starts the stream of one {@code Call}. ANSWER or FAILED ends it. */
    static final byte CALL = 13;

    /** One byte: the transaction status. */
    static final byte READY = 14;

    /** The transaction status, and int64, the database's epoch. */
    static final byte STALE = 15;

    /** One byte, whether Postgres may have received the work, and a whole ErrorResponse. */
    static final byte FAILED = 16;

    /** Like FAILED. The conversation is broken, and no later request has been sent to Postgres. */
    static final byte LOST = 17;

    static final byte GRANTED = 18;

    /** One byte: whether the lease was held without a break. */
    static final byte RELEASED = 19;

    /** An {@code Answer}. */
    static final byte ANSWER = 20;

    private FrameType() {}
}
