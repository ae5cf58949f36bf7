/**
 * Formats SQL and PL/pgSQL. Start at {@link dev.neki.parser.format.SqlFormatter}.
 *
 * <p>The formatter works on tokens, so it can change only white space and the case of words; the tree tells it what each
 * word is. Tokens become {@code Word}s with their comments, those nest in {@code Part}s, the layouts turn parts into a
 * {@code Doc} of possible line breaks, and {@code DocPrinter} takes the breaks that the width calls for.
 */
@NullMarked
package dev.neki.parser.format;

import org.jspecify.annotations.NullMarked;
