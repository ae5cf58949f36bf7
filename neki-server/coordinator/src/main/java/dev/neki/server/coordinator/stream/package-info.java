/**
 * The rows of a running call and the data of a COPY, passed between the event loop and the statement's thread with
 * backpressure.
 */
@NullMarked
package dev.neki.server.coordinator.stream;

import org.jspecify.annotations.NullMarked;
