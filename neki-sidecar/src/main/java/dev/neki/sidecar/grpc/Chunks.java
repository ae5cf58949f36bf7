package dev.neki.sidecar.grpc;

import com.google.protobuf.UnsafeByteOperations;
import dev.neki.sidecar.remote.v1.Chunk;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;

/** Puts a pipe's bytes into gRPC's messages, and takes them out. */
final class Chunks {
    /** HTTP/2's window. Both ends always read on, so it only has to fill the network. */
    static final int WINDOW_BYTES = 8 * 1024 * 1024;

    private Chunks() {}

    /** Releases the bytes. */
    static Chunk wrap(ByteBuf bytes) {
        try {
            return Chunk.newBuilder()
                    .setFrames(UnsafeByteOperations.unsafeWrap(ByteBufUtil.getBytes(bytes)))
                    .build();
        } finally {
            bytes.release();
        }
    }

    static ByteBuf unwrap(Chunk chunk) {
        return Unpooled.wrappedBuffer(chunk.getFrames().toByteArray());
    }
}
