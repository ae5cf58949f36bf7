package dev.neki.server.engine.context;

import dev.neki.planner.catalog.Relation;
import dev.neki.planner.catalog.Trigger;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One call of a trigger's function. Rows are the text of the table's row type.
 *
 * @param table the table that has the trigger, which for a row may be a partition
 * @param operation the value of {@code TG_OP}
 * @param role the role that the function is called as
 * @param transitionTables the rows of each, by the name that the trigger gives it
 */
public record TriggerCall(
        Relation table,
        Trigger trigger,
        String operation,

        String role,
        @Nullable String oldRow,
        @Nullable String newRow,
        Map<String, List<String>> transitionTables) {}
