package dev.neki.server.config;

import static java.util.Objects.requireNonNullElse;

import dev.neki.pgwire.tls.Identity;
import dev.neki.pgwire.tls.Pem;
import dev.neki.server.embedded.StartupException;
import dev.neki.sidecar.grpc.MutualTls;
import java.io.IOException;
import java.nio.file.Path;
import java.security.cert.X509Certificate;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The PEM files of one end of a TLS connection.
 *
 * @param trusted the certificates of the other ends, or of their issuers
 */
public record TlsConfig(
        String certificate, String key, @Nullable List<String> trusted) {
    public TlsConfig {
        JsonFile.require(certificate, "certificate");
        JsonFile.require(key, "key");
    }

    /** Reads this end's certificate and key, whose paths are relative to a directory. */
    public Identity identity(Path base) {
        try {
            return Identity.read(base.resolve(certificate), base.resolve(key));
        } catch (IOException failure) {
            throw new StartupException(
                    "cannot read " + base.resolve(certificate) + " and " + base.resolve(key) + ": "
                            + JsonFile.reason(failure),
                    failure);
        }
    }

    /** Reads all the files, for a link between a router and a sidecar. */
    public MutualTls mutual(Path base) {
        return new MutualTls(identity(base), readCertificates(base, Objects.requireNonNull(trusted)));
    }

    /** Returns the paths of all the files. */
    List<String> files() {
        return Stream.concat(Stream.of(certificate, key), requireNonNullElse(trusted, List.<String>of()).stream())
                .toList();
    }

    /** Throws, from a record's constructor, unless some certificate is trusted. */
    void requireTrusted(String field) {
        if (trusted == null || trusted.isEmpty()) {
            throw new IllegalArgumentException(field + ".trusted must name at least one certificate file");
        }
    }

    static List<X509Certificate> readCertificates(Path base, List<String> files) {
        return files.stream()
                .map(base::resolve)
                .flatMap(file -> {
                    try {
                        return Pem.readCertificates(file).stream();
                    } catch (IOException failure) {
                        throw JsonFile.unreadable(file, failure);
                    }
                })
                .toList();
    }
}
