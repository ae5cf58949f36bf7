/**
 * Walking and rewriting that know what a name refers to, with no catalog. Start at {@link dev.neki.parser.scope.Tables}.
 */
@NullMarked
package dev.neki.parser.scope;

import org.jspecify.annotations.NullMarked;
