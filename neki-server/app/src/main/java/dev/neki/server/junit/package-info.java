/** A JUnit 5 extension that gives tests a sharded cluster. JUnit itself is the user's to add. */
@NullMarked
package dev.neki.server.junit;

import org.jspecify.annotations.NullMarked;
