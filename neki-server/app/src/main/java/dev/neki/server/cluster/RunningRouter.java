package dev.neki.server.cluster;

import dev.neki.server.Router;
import dev.neki.server.RouterOptions;
import dev.neki.server.config.FederationConfig;
import dev.neki.server.config.HostAndPort;
import dev.neki.server.config.RouterConfig;
import dev.neki.server.coordinator.primary.Shard;
import dev.neki.server.embedded.Directories;
import dev.neki.server.engine.foreign.Connectors;
import dev.neki.server.frontend.login.FrontendOptions;
import dev.neki.server.frontend.login.Listener;
import dev.neki.server.monitoring.RouterMetrics;
import dev.neki.server.monitoring.SlowStatementLog;
import dev.neki.server.workflows.admission.DirectSql;
import dev.neki.server.workflows.admission.ServerAdmission;
import dev.neki.sidecar.Sockets;
import io.netty.channel.EventLoopGroup;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Objects;
import java.util.Optional;

/** A router with its listener, its event loops and its links to the sidecars. */
public final class RunningRouter implements Service<RouterConfig> {
    private final Resources resources;
    private final Path base;
    private final ShardLinks links;
    private final Router router;
    private final SlowStatementLog slowStatements = new SlowStatementLog();
    private final Listener listener;
    private final HostAndPort address;
    private volatile Duration drainTime;
    private volatile boolean draining;

    private RunningRouter(Resources resources, RouterConfig config, Path base) {
        this.resources = resources;
        FrontendOptions frontend = config.frontend(base);
        this.base = base;
        this.drainTime = config.drainTime();
        Ports.requireFree(config.listen());
        SharedState shared = SharedState.open(config, base, resources);

        EventLoopGroup loops = resources.eventLoops(config.threads());
        this.links = resources.add(new ShardLinks(shared, loops, base, config.patroniLogin()));
        String database = Objects.requireNonNullElse(config.maintenanceDatabase(), "postgres");
        ServerAdmission admission = resources.add(new ServerAdmission(
                links.directory(), shared.lineages(), shared::topology, new DirectSql(loops, database)));
        links.configure(config);
        ServerChecks.checkAll(links, shared.topology(), loops);
        admission.start();
        if (shared.etcd() != null) {
            resources.add(shared.etcd().listen(links::followRegistrations));
        }

        FederationConfig federation = Objects.requireNonNullElse(config.federation(), FederationConfig.NONE);
        Connectors connectors = resources.add(new Connectors(federation.directories(base), federation.mutualTls(base)));
        this.router = resources.add(Router.start(new RouterOptions(
                shared.store(),
                links.directory(),
                loops,
                database,
                spillDirectory(config, base, resources),
                connectors)));
        slowStatements.setThreshold(config.slowStatementMillis());
        router.statistics().observe(slowStatements);
        router.restorePoints().setInterval(config.restorePointInterval());

        try {
            this.listener = resources.add(
                    Listener.open(frontend, loops, Sockets.serverChannel(loops), router.accounts(), router.sessions()));
            this.address =
                    new HostAndPort(config.listen().host(), listener.address().getPort());
        } catch (IOException failure) {
            throw Ports.cannotListen(config.listen(), failure);
        }
        if (config.http() != null) {
            Ports.serveHttp(
                    config.http(),
                    resources,
                    this::problem,
                    new RouterMetrics(
                            router.statistics(),
                            router.sessions(),
                            links.directory(),
                            router.metrics(),
                            shared.etcd()));
        }
    }

    /** Starts a router whose config's paths are relative to a directory.  The authoritative shard must be up. */
    public static RunningRouter start(RouterConfig config, Path base) {
        return Resources.starting(resources -> new RunningRouter(resources, config, base));
    }

    @Override
    public HostAndPort address() {
        return address;
    }

    @Override
    public void reload(RouterConfig config) {
        FrontendOptions frontend = config.frontend(base);
        links.configure(config);
        listener.reload(frontend);
        router.restorePoints().setInterval(config.restorePointInterval());
        slowStatements.setThreshold(config.slowStatementMillis());
        drainTime = config.drainTime();
    }

    @Override
    public void drain() {
        draining = true;
        listener.close();
        router.sessions().drain(drainTime);
    }

    /** A shard that is down fails only the statements that need it. */
    private Optional<String> problem() {
        if (draining) {
            return Optional.of("draining");
        }
        return links.directory().shards().stream().anyMatch(Shard::isServing)
                ? Optional.empty()
                : Optional.of("no shard has a primary");
    }

    @Override
    public void close() {
        resources.close();
    }

    private static Path spillDirectory(RouterConfig config, Path base, Resources resources) {
        if (config.spillDirectory() != null) {
            return base.resolve(config.spillDirectory());
        }
        Path temporary = Directories.temporary();
        resources.onClose(() -> Directories.delete(temporary));
        return temporary;
    }
}
