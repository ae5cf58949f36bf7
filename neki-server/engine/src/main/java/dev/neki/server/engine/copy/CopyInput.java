package dev.neki.server.engine.copy;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.neki.eval.ByteSink;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.pgwire.Text;
import dev.neki.server.engine.context.ClientCopy;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.Charset;
import java.nio.charset.CharsetDecoder;
import java.nio.charset.CoderResult;
import java.time.Duration;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** The client's data that is not yet cut into rows, with text converted to UTF-8. */
final class CopyInput {
    /** How long to wait for the client's data before checking the shards for errors and notices. */
    static final Duration POLL_INTERVAL = Duration.ofMillis(50);

    /** A row is held whole, and copied a few times. */
    private static final int MAX_ROW_BYTES =
            (int) Math.min(1 << 29, Runtime.getRuntime().maxMemory() / 16);

    private final ClientCopy client;
    private final @Nullable CharsetDecoder decoder;
    private final ByteSink buffer = new ByteSink();
    private byte[] undecoded = {};
    private int position;
    private boolean ended;
    private @Nullable PostgresException failure;

    CopyInput(ClientCopy client, Charset charset) {
        this.client = client;
        this.decoder = charset.equals(UTF_8) ? null : charset.newDecoder();
    }

    /**
     * Reads until {@code wanted} bytes are buffered, or the data ends or fails.
     *
     * @return false if the client paused first
     */
    boolean fill(int wanted) {
        if (available() < wanted) {
            int waiting = available();
            System.arraycopy(buffer.array(), position, buffer.array(), 0, waiting);
            buffer.truncate(waiting);
            position = 0;
        }
        try {
            while (available() < wanted && !ended && failure == null) {
                byte[] data = client.read(POLL_INTERVAL);
                if (data != null && data.length == 0) {
                    return false;
                }
                append(data);
                ended = data == null;
            }
        } catch (PostgresException broken) {
            failure = broken;
        }
        return true;
    }

    /** Returns how many bytes to buffer when those buffered do not make a whole row. */
    int enoughForMore() {
        if (available() > MAX_ROW_BYTES) {
            throw new PostgresException(
                    SqlState.PROGRAM_LIMIT_EXCEEDED,
                    "a row of COPY data is longer than the router's limit of " + MAX_ROW_BYTES + " bytes");
        }
        return Math.min(2 * available(), MAX_ROW_BYTES + 1);
    }

    /** Drops what follows the data's end marker. */
    void drain() {
        while (!ended) {
            throwIfBroken();
            ended = client.read(POLL_INTERVAL) == null;
        }
    }

    /** Throws the error that ended the data: CopyFail, a cancel request, or bytes that are invalid in the encoding. */
    void throwIfBroken() {
        if (failure != null) {
            throw failure;
        }
    }

    /** Whether the buffered bytes are the last. */
    boolean isEnded() {
        return ended;
    }

    byte[] bytes() {
        return buffer.array();
    }

    int position() {
        return position;
    }

    int limit() {
        return buffer.length();
    }

    int available() {
        return buffer.length() - position;
    }

    void advanceTo(int offset) {
        position = offset;
    }

    private void append(byte @Nullable [] data) {
        if (decoder == null) {
            if (data != null) {
                buffer.put(data);
            }
            return;
        }
        ByteBuffer in = ByteBuffer.allocate(undecoded.length + (data == null ? 0 : data.length));
        in.put(undecoded).put(data == null ? new byte[0] : data).flip();
        CharBuffer out = CharBuffer.allocate((int) Math.ceil(in.remaining() * (double) decoder.maxCharsPerByte()));
        CoderResult result = decoder.decode(in, out, data == null);
        buffer.putUtf8(out.flip().toString());
        undecoded = Arrays.copyOfRange(in.array(), in.position(), in.limit());
        if (result.isError()) {
            // Decoding it again raises Postgres's error.
            Text.decode(undecoded, 0, undecoded.length, decoder.charset());
        }
    }
}
