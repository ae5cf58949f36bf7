/** DO and CALL: where their code can run, and running it there. */
@NullMarked
package dev.neki.server.engine.routine;

import org.jspecify.annotations.NullMarked;
