/** Postgres's functions and views that speak of a session or a server, where a pooled connection or one shard would give the wrong answer. A statement that names one is given its replacement in {@code __neki}, which reads what the router reports. */
@NullMarked
package dev.neki.server.engine.virtualcatalog;

import org.jspecify.annotations.NullMarked;
