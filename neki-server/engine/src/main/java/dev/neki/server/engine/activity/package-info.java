/** What a router's clients are doing, and what their statements have cost. */
@NullMarked
package dev.neki.server.engine.activity;

import org.jspecify.annotations.NullMarked;
