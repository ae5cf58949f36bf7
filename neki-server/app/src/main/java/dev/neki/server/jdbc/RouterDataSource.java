package dev.neki.server.jdbc;

import dev.neki.server.cluster.RunningRouter;
import dev.neki.server.config.JsonFile;
import dev.neki.server.config.RouterConfig;
import java.net.InetAddress;
import java.nio.file.Path;
import java.util.concurrent.atomic.AtomicBoolean;
import org.postgresql.ds.PGSimpleDataSource;

/**
 * A {@link javax.sql.DataSource} whose router runs in this process, and stops when it is closed. It is pgjdbc's own, aimed at the router's
 * listener, so all of the driver's settings apply and a pool can wrap it.
 *
 * <pre>{@code
 * try (RouterDataSource shop = RouterDataSource.start(Path.of("router.json"))) {
 *     shop.setUser("app");
 *     shop.setPassword(password);
 *     shop.getConnection();
 * }
 * }</pre>
 */
public final class RouterDataSource extends PGSimpleDataSource implements AutoCloseable {
    private static final long serialVersionUID = 1L;

    private final transient RunningRouter router;
    private final AtomicBoolean closed = new AtomicBoolean();

    private RouterDataSource(RunningRouter router, RouterConfig config) {
        this.router = router;
        setServerNames(new String[] {reachable(config.listen().resolve().getAddress())});
        setPortNumbers(new int[] {router.address().port()});
    }

    /** Starts a router from the file that {@code neki router} takes. It throws {@code StartupException} if it cannot. */
    public static RouterDataSource start(Path configFile) {
        return start(
                JsonFile.read(configFile, RouterConfig.class),
                configFile.toAbsolutePath().resolveSibling(""));
    }

    /** Starts a router whose config's paths are relative to a directory. */
    public static RouterDataSource start(RouterConfig config, Path base) {
        return new RouterDataSource(RunningRouter.start(config, base), config);
    }

    @Override
    public String getDescription() {
        return "Neki's router in this process, at " + router.address();
    }

    /** Lets open transactions finish for up to {@code drain_seconds}, and then stops the router. */
    @Override
    public void close() {
        if (closed.compareAndSet(false, true)) {
            try {
                router.drain();
            } finally {
                router.close();
            }
        }
    }

    private static String reachable(InetAddress listening) {
        InetAddress address = listening.isAnyLocalAddress() ? InetAddress.getLoopbackAddress() : listening;
        return address.getHostAddress().contains(":") ? "[" + address.getHostAddress() + "]" : address.getHostAddress();
    }
}
