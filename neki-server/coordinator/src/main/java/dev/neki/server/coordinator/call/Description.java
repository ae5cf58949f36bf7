package dev.neki.server.coordinator.call;

import dev.neki.pgwire.ColumnDescription;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What Postgres says of a statement before it runs.
 *
 * @param columns null if the statement returns no rows
 */
public record Description(
        List<Integer> parameterTypes, @Nullable List<ColumnDescription> columns) {}
