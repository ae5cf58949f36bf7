/**
 * The protocol between a router and a sidecar in another process. All conversations, leases and calls of one event loop share
 * a {@link dev.neki.sidecar.remote.Pipe}, which the transports {@code tcp} and {@code grpc} provide.
 */
@NullMarked
package dev.neki.sidecar.remote;

import org.jspecify.annotations.NullMarked;
