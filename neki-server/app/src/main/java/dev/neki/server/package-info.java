/** The router: sessions, execution, transactions and the command line. */
@NullMarked
package dev.neki.server;

import org.jspecify.annotations.NullMarked;
