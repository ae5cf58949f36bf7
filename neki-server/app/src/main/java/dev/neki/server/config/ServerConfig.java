package dev.neki.server.config;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A shard's server as a router reaches it: through a sidecar process, or with a sidecar inside the router.
 *
 * @param name with Patroni, that of the member; by default its address
 * @param replicas the shard's other servers. Which of them all is the primary is found out, and may change
 */
public record ServerConfig(
        @Nullable HostAndPort sidecar,
        @Nullable PostgresConfig postgres,
        @Nullable String name,
        @Nullable PatroniUrl patroni,
        @Nullable List<ServerConfig> replicas) {
    public ServerConfig {
        if ((sidecar == null) == (postgres == null)) {
            throw new IllegalArgumentException("give either sidecar or postgres");
        }
        if (replicas != null && replicas.stream().anyMatch(replica -> replica.replicas() != null)) {
            throw new IllegalArgumentException("list all replicas at one level");
        }
    }

    /** Returns this server and its replicas, each on its own. */
    public List<ServerConfig> servers() {
        return Stream.concat(
                        Stream.of(withReplicas(List.of())),
                        requireNonNullElse(replicas, List.<ServerConfig>of()).stream())
                .toList();
    }

    public ServerConfig withReplicas(List<ServerConfig> others) {
        return new ServerConfig(sidecar, postgres, name, patroni, others.isEmpty() ? null : others);
    }

    /** Returns the address of its sidecar or its Postgres. */
    public String location() {
        return sidecar != null ? sidecar.toString() : requireNonNull(postgres).location();
    }

    /** Returns its name, or else its address. */
    public String label() {
        return name == null ? location() : name;
    }
}
