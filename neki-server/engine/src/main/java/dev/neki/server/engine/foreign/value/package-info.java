/** Turns a connector's Arrow batches into rows of the declared types. A value that would have to change is an error. */
@NullMarked
package dev.neki.server.engine.foreign.value;

import org.jspecify.annotations.NullMarked;
