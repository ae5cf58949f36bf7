package dev.neki.sidecar.remote;

import com.google.protobuf.MessageLite;
import com.google.protobuf.Parser;
import io.netty.buffer.ByteBuf;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Lets a value that has gone over a link be sent again as a number. Each end keeps the same table, in which a value replaces the
 * one in its slot.
 *
 * <pre>
 * | slot: 2 | length: 4, or -1 for the value that is in the slot | protobuf message: length |
 * </pre>
 */
final class SentValues<T, M extends MessageLite> {
    private static final int SLOTS = 4096;
    private static final int LONGEST_KEPT = 8 * 1024;
    private static final int AS_BEFORE = -1;

    private final List<@Nullable T> slots = new ArrayList<>(Collections.nCopies(SLOTS, null));
    private final Function<T, M> toMessage;
    private final Parser<M> parser;
    private final Function<M, T> fromMessage;

    SentValues(Function<T, M> toMessage, Parser<M> parser, Function<M, T> fromMessage) {
        this.toMessage = toMessage;
        this.parser = parser;
        this.fromMessage = fromMessage;
    }

    /** Writes a value in the slot that a hash picks. Values that are not worth keeping can all give the same hash. */
    void write(T value, int hash, ByteBuf out) {
        int slot = (hash ^ (hash >>> 16)) & (SLOTS - 1);
        out.writeShort(slot);
        if (value.equals(slots.get(slot))) {
            out.writeInt(AS_BEFORE);
            return;
        }
        byte[] message = toMessage.apply(value).toByteArray();
        out.writeInt(message.length).writeBytes(message);
        keep(slot, value, message.length);
    }

    T read(ByteBuf in) {
        int slot = in.readShort();
        int length = in.readInt();
        if (length == AS_BEFORE) {
            return Objects.requireNonNull(slots.get(slot));
        }
        T value = fromMessage.apply(Link.parse(parser, in, in.readerIndex(), length));
        in.skipBytes(length);
        keep(slot, value, length);
        return value;
    }

    private void keep(int slot, T value, int length) {
        if (length <= LONGEST_KEPT) {
            slots.set(slot, value);
        }
    }
}
