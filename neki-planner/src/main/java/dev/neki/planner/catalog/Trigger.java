package dev.neki.planner.catalog;

import com.fasterxml.jackson.annotation.JsonProperty;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A trigger that a user has made; those behind foreign keys are left out.
 *
 * @param columns the columns of {@code UPDATE OF}
 * @param definitionSql the whole CREATE TRIGGER statement, if it has a WHEN condition
 */
public record Trigger(
        String name,
        int function,
        Timing timing,
        boolean forEachRow,
        boolean onInsert,
        boolean onUpdate,
        boolean onDelete,
        boolean onTruncate,
        List<String> columns,
        List<String> arguments,
        Firing firing,
        boolean transitionTables,
        boolean deferrable,
        @Nullable String definitionSql) {
    public Trigger {
        columns = List.copyOf(columns);
        arguments = List.copyOf(arguments);
    }

    /** When the function runs, relative to the change. */
    public enum Timing {
        BEFORE,
        AFTER,
        INSTEAD
    }

    /** Under which {@code session_replication_role} it fires. */
    public enum Firing {
        @JsonProperty("O")
        ORIGIN,
        @JsonProperty("R")
        REPLICA,
        @JsonProperty("A")
        ALWAYS,
        @JsonProperty("D")
        DISABLED
    }

    /** Whether it runs for each row before the row is written, or in place of that. */
    public boolean precedesRow() {
        return forEachRow && timing != Timing.AFTER;
    }

    public boolean isEnabled() {
        return firing != Firing.DISABLED;
    }

    /** Whether it is for INSERT, UPDATE, DELETE or TRUNCATE, by that name. */
    public boolean isFor(String command) {
        return switch (command) {
            case "INSERT" -> onInsert;
            case "UPDATE" -> onUpdate;
            case "DELETE" -> onDelete;
            default -> onTruncate;
        };
    }
}
