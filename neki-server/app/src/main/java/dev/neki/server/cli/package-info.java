/** The commands of the {@code neki} launcher. */
@NullMarked
package dev.neki.server.cli;

import org.jspecify.annotations.NullMarked;
