package dev.neki.server.config;

import dev.neki.sidecar.grpc.MutualTls;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a router's foreign tables may reach.
 *
 * @param directories those under which files may be read
 * @param tls the certificate that connector processes see, and theirs
 */
public record FederationConfig(
        @Nullable List<String> directories, @Nullable TlsConfig tls) {
    /** No files, and no connector processes. */
    public static final FederationConfig NONE = new FederationConfig(null, null);

    public FederationConfig {
        if (tls != null) {
            tls.requireTrusted("tls");
        }
    }

    /** Returns the directories, whose paths are relative to another. */
    public List<Path> directories(Path base) {
        return directories == null
                ? List.of()
                : directories.stream().map(base::resolve).toList();
    }

    /** Reads the certificates, if there are any. */
    public @Nullable MutualTls mutualTls(Path base) {
        return tls == null ? null : tls.mutual(base);
    }
}
