package dev.neki.sidecar.remote;

import static org.assertj.core.api.Assertions.assertThat;

import dev.neki.sidecar.Command;
import dev.neki.sidecar.Login;
import dev.neki.sidecar.Request;
import dev.neki.sidecar.Settings;
import dev.neki.sidecar.ShardStatement;
import dev.neki.sidecar.TableSet;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import org.junit.jupiter.api.Test;

class RequestCodecTest {
    private final RequestCodec router = new RequestCodec();
    private final RequestCodec sidecar = new RequestCodec();

    /** There are more statements than slots, and some are too long to keep. */
    @Test
    void everyRequestArrivesAsItWasSent() {
        Random random = new Random(1);
        for (int round = 0; round < 20_000; round++) {
            int number = random.nextInt(6000);
            Request sent = request("SELECT 'å\0" + "x".repeat(number % 500 == 0 ? 9000 : 0) + number + "'", random);
            ByteBuf bytes = Unpooled.buffer();
            router.write(sent, bytes);

            assertThat(sidecar.read(bytes)).isEqualTo(sent);
            assertThat(bytes.readableBytes()).isZero();
        }
    }

    @Test
    void aStatementsTextIsSentOnce() {
        Request request = request("SELECT '" + "x".repeat(5000) + "'", new Random(1));
        ByteBuf first = Unpooled.buffer();
        ByteBuf second = Unpooled.buffer();

        router.write(request, first);
        router.write(request, second);

        assertThat(first.readableBytes()).isGreaterThan(5000);
        assertThat(second.readableBytes()).isLessThan(150);
    }

    private static Request request(String sql, Random random) {
        return new Request(
                List.of(new Login.Client("shop", "app", "key"), new Login.Internal("shop"), new Login.Listening("shop"))
                        .get(random.nextInt(3)),
                new Settings(Map.of("app.tenant", "t" + random.nextInt(5000)), Set.of("app.user")),
                random.nextLong(),
                List.of("BEGIN", ""),
                List.of(
                        new Command.DescribeStatement(new ShardStatement(sql, List.of(23, -1), random.nextInt(3))),
                        new Command.DescribePortal("é"),
                        new Command.Execute("", random.nextInt(10)),
                        new Command.ClosePortal("c"),
                        new Command.Query("COMMIT")),
                random.nextBoolean(),
                List.of(Request.Wait.values()).get(random.nextInt(4)),
                random.nextBoolean(),
                random.nextBoolean(),
                Duration.ofMillis(random.nextInt(1000)),
                List.of(Request.Admission.values()).get(random.nextInt(3)),
                new TableSet(random.nextLong()));
    }
}
