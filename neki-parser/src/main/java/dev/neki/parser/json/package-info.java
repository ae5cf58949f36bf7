/** Trees as JSON, and back. Start at {@link dev.neki.parser.json.TreeJson}. */
@NullMarked
package dev.neki.parser.json;

import org.jspecify.annotations.NullMarked;
