/** What a router or a sidecar tells those who run it: health, readiness, metrics and slow statements. */
@NullMarked
package dev.neki.server.monitoring;

import org.jspecify.annotations.NullMarked;
