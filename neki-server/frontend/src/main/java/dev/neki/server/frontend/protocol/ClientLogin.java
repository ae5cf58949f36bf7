package dev.neki.server.frontend.protocol;

import dev.neki.pgwire.ProtocolVersion;
import dev.neki.sidecar.Login;
import java.util.Map;

/**
 * A client that has proved who it is.
 *
 * @param settings those of its startup packet, with the ones in {@code options}
 * @param replicates whether it has asked for logical replication
 */
public record ClientLogin(
        Login.Client login,
        String roleOid,
        Map<String, String> settings,
        boolean replicates,
        ProtocolVersion version) {}
