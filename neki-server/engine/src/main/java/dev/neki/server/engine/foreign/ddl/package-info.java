/** The statements that define foreign servers, user mappings and foreign tables, and that estimate their sizes. */
@NullMarked
package dev.neki.server.engine.foreign.ddl;

import org.jspecify.annotations.NullMarked;
