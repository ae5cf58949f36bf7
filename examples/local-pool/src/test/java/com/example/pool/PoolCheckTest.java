package com.example.pool;

import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.neki.sidecar.PostgresAddress;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PoolCheckTest {
    @Test
    void namesAServerThatIsDown() throws IOException {
        try (Socket notListening = new Socket()) {
            notListening.bind(new InetSocketAddress("127.0.0.1", 0));
            int port = notListening.getLocalPort();

            String reason = PoolCheck.check(new PostgresAddress("127.0.0.1", port, "postgres", "", "postgres"));

            assertTrue(reason.contains(":" + port), reason);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"io.grpc.Status", "com.google.protobuf.Message"})
    void hasNeitherGrpcNorProtobuf(String name) {
        assertThrows(ClassNotFoundException.class, () -> Class.forName(name));
    }
}
