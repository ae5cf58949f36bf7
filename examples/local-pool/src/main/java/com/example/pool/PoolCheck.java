package com.example.pool;

import dev.neki.sidecar.Limits;
import dev.neki.sidecar.PostgresAddress;
import dev.neki.sidecar.Sidecar;
import dev.neki.sidecar.Sockets;
import dev.neki.sidecar.Transport;
import dev.neki.sidecar.local.LocalAddress;
import io.netty.channel.EventLoopGroup;

/** Starts a sidecar in this process, and tells whether it can serve: {@code PGPASSWORD=… PoolCheck HOST PORT}. */
public final class PoolCheck {
    private PoolCheck() {}

    public static void main(String[] arguments) {
        String password = System.getenv().getOrDefault("PGPASSWORD", "");
        int port = Integer.parseInt(arguments[1]);
        System.out.println(check(new PostgresAddress(arguments[0], port, "postgres", password, "postgres")));
    }

    /** Returns {@code ready}, or why the sidecar is not. */
    static String check(PostgresAddress server) {
        EventLoopGroup loops = Sockets.newLoops(1);
        try (Sidecar sidecar = Transport.connect(new LocalAddress("shard1", server, Limits.DEFAULT), loops)) {
            return sidecar.ready()
                    .handle((none, failure) -> failure == null ? "ready" : failure.getMessage())
                    .join();
        } finally {
            loops.shutdownGracefully();
        }
    }
}
