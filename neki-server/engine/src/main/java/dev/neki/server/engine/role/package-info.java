/** What must follow a change of roles or passwords: other databases' catalogs, pooled connections and login keys. */
@NullMarked
package dev.neki.server.engine.role;

import org.jspecify.annotations.NullMarked;
