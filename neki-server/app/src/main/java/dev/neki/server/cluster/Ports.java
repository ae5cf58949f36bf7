package dev.neki.server.cluster;

import dev.neki.server.config.HostAndPort;
import dev.neki.server.embedded.StartupException;
import dev.neki.server.monitoring.HttpEndpoints;
import dev.neki.server.monitoring.Metrics;
import java.io.IOException;
import java.net.ServerSocket;
import java.util.Optional;
import java.util.function.Supplier;

/** Finds out early that an address cannot be listened on, before anything slow has been started. */
final class Ports {
    private Ports() {}

    static void requireFree(HostAndPort address) {
        try (ServerSocket probe = new ServerSocket()) {
            probe.setReuseAddress(true);
            probe.bind(address.resolve());
        } catch (IOException failure) {
            throw cannotListen(address, failure);
        }
    }

    static void serveHttp(
            HostAndPort address, Resources resources, Supplier<Optional<String>> problem, Metrics metrics) {
        try {
            resources.add(HttpEndpoints.open(address.resolve(), problem, metrics));
        } catch (IOException failure) {
            throw cannotListen(address, failure);
        }
    }

    static StartupException cannotListen(HostAndPort address, IOException failure) {
        String reason = String.valueOf(failure.getMessage());
        return new StartupException(
                reason.contains("in use")
                        ? "port " + address.port() + " on " + address.host() + " is already in use; choose another port"
                        : "cannot listen on " + address + ": " + reason,
                failure);
    }
}
