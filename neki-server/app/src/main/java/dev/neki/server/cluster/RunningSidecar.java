package dev.neki.server.cluster;

import dev.neki.server.config.HostAndPort;
import dev.neki.server.config.SidecarConfig;
import dev.neki.server.config.SidecarTransport;
import dev.neki.server.coordinator.connection.Futures;
import dev.neki.server.embedded.StartupException;
import dev.neki.server.monitoring.SidecarMetrics;
import dev.neki.sidecar.Fence;
import dev.neki.sidecar.Sidecar;
import dev.neki.sidecar.Transport;
import dev.neki.sidecar.grpc.MutualTls;
import dev.neki.sidecar.grpc.SidecarServer;
import dev.neki.sidecar.tcp.TcpSidecarServer;
import dev.neki.topology.ShardId;
import dev.neki.topology.store.Etcd;
import io.netty.channel.EventLoopGroup;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Locale;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A sidecar that serves routers in other processes. */
public final class RunningSidecar implements Service<SidecarConfig> {
    private static final Logger LOG = LoggerFactory.getLogger(RunningSidecar.class);
    private static final Duration ANSWER_TIME = Duration.ofSeconds(3);

    private final Resources resources;
    private final Path base;
    private final MutualTls tls;
    private final Sidecar sidecar;
    private final HostAndPort address;
    private volatile Duration drainTime;

    private RunningSidecar(Resources resources, SidecarConfig config, Path base) {
        this.resources = resources;
        this.base = base;
        this.drainTime = config.drainTime();
        this.tls = config.tls().mutual(base);
        Ports.requireFree(config.listen());
        EventLoopGroup loops = resources.eventLoops(null);
        this.sidecar = resources.add(Transport.connect(config.postgres().sidecar(config.name(), base), loops));
        Futures.await(sidecar.ready());
        // A fenced server takes no statement, and still needs its sidecar for the fence to be lifted.
        if (Futures.await(sidecar.state()).fence() == Fence.NONE) {
            ServerChecks.checkSettings(config.name(), sidecar, config.postgres(), true, loops);
        }
        try {
            InetSocketAddress listen = config.listen().resolve();
            int port = config.transport() == SidecarTransport.GRPC
                    ? resources
                            .add(SidecarServer.start(sidecar, listen, tls, loops))
                            .port()
                    : resources
                            .add(TcpSidecarServer.start(sidecar, listen, tls, loops))
                            .port();
            this.address = new HostAndPort(config.listen().host(), port);
        } catch (IOException failure) {
            throw Ports.cannotListen(config.listen(), failure);
        }
        if (config.http() != null) {
            Ports.serveHttp(
                    config.http(),
                    resources,
                    this::problem,
                    new SidecarMetrics(
                            new ShardId(config.name()),
                            config.registration(address).label(),
                            sidecar));
        }
        if (config.patroni() != null
                && !config.patroni().equals(config.patroni().withoutLogin())) {
            LOG.warn(
                    "the login in the field patroni is not registered in etcd; give it to the routers as patroni_login");
        }
        if (config.etcd() != null) {
            EtcdRegistry.register(
                    EtcdCopy.open(config.etcd(), base, resources), config.name(), config.registration(address));
        }
    }

    /** Starts a sidecar whose config's paths are relative to a directory. Its Postgres must be up. */
    public static RunningSidecar start(SidecarConfig config, Path base) {
        return Resources.starting(resources -> new RunningSidecar(resources, config, base));
    }

    /** Makes routers forget a sidecar that has stopped for good, and tells whether it was registered. */
    public static boolean deregister(SidecarConfig config, Path base) {
        if (config.etcd() == null) {
            throw new StartupException("the config has no field etcd, so the sidecar is registered nowhere");
        }
        try (Etcd etcd = config.etcd().open(base)) {
            return EtcdRegistry.deregister(etcd, config.name(), config.registration(config.listen()));
        }
    }

    @Override
    public HostAndPort address() {
        return address;
    }

    @Override
    public void reload(SidecarConfig config) {
        tls.replaceWith(config.tls().mutual(base));
        drainTime = config.drainTime();
    }

    @Override
    public void drain() {
        Duration patience = drainTime;
        sidecar.fence(Fence.DRAINING, 0, patience)
                .orTimeout(patience.plus(ANSWER_TIME).toMillis(), TimeUnit.MILLISECONDS)
                .handle((state, down) -> true)
                .join();
    }

    private Optional<String> problem() {
        return sidecar.state()
                .orTimeout(ANSWER_TIME.toMillis(), TimeUnit.MILLISECONDS)
                .handle((state, failure) -> failure != null
                        ? Optional.of("its Postgres does not answer")
                        : Optional.of(state.fence())
                                .filter(fence -> fence != Fence.NONE)
                                .map(fence -> fence.name().toLowerCase(Locale.ROOT)))
                .join();
    }

    @Override
    public void close() {
        resources.close();
    }
}
