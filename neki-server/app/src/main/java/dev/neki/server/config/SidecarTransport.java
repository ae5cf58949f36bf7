package dev.neki.server.config;

import com.fasterxml.jackson.annotation.JsonProperty;

/** What a router and its sidecars speak. Both use mutual TLS, and both ends must name the same. */
public enum SidecarTransport {
    @JsonProperty("tcp")
    TCP,

    @JsonProperty("grpc")
    GRPC
}
