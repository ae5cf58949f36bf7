/** The JSON files from which a router and a sidecar start. */
@NullMarked
package dev.neki.server.config;

import org.jspecify.annotations.NullMarked;
