/** The transport {@code tcp}: a router reaches a sidecar in another process over a plain connection with mutual TLS. */
@NullMarked
package dev.neki.sidecar.tcp;

import org.jspecify.annotations.NullMarked;
