/** Reads files of SQL as psql does: dumps, migrations and scripts. Start at {@link dev.neki.parser.script.Script}. */
@NullMarked
package dev.neki.parser.script;

import org.jspecify.annotations.NullMarked;
