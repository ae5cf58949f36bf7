/** The connector {@code neki_file}: CSV, JSON Lines and Parquet files under the configured directories, a split for each. */
@NullMarked
package dev.neki.server.connectors.file;

import org.jspecify.annotations.NullMarked;
