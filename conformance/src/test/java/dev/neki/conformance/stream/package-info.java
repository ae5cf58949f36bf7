/** The change stream, against what one Postgres sends and with a real subscriber. */
@NullMarked
package dev.neki.conformance.stream;

import org.jspecify.annotations.NullMarked;
