/** SQL with JDBC's {@code ?} or with {@code :name}. Start at {@link dev.neki.parser.placeholder.Placeholders}. */
@NullMarked
package dev.neki.parser.placeholder;

import org.jspecify.annotations.NullMarked;
