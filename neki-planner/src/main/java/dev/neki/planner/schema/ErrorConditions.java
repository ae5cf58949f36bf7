package dev.neki.planner.schema;

import dev.neki.parser.plpgsql.Step;
import dev.neki.planner.plan.BindException;
import java.util.Map;

/** Matches the conditions of an EXCEPTION clause with the errors that arise from the schema. */
final class ErrorConditions {
    static final String RAISED = "P0001";

    private static final Map<String, String> SQL_STATES = Map.ofEntries(
            Map.entry("duplicate_object", BindException.DUPLICATE_OBJECT),
            Map.entry("duplicate_table", "42P07"),
            Map.entry("duplicate_column", "42701"),
            Map.entry("duplicate_schema", "42P06"),
            Map.entry("duplicate_function", "42723"),
            Map.entry("undefined_object", BindException.UNDEFINED_OBJECT),
            Map.entry("undefined_table", BindException.UNDEFINED_TABLE),
            Map.entry("undefined_column", BindException.UNDEFINED_COLUMN),
            Map.entry("undefined_function", BindException.UNDEFINED_FUNCTION),
            Map.entry("invalid_schema_name", BindException.UNDEFINED_SCHEMA),
            Map.entry("invalid_table_definition", "42P16"),
            Map.entry("dependent_objects_still_exist", "2BP01"),
            Map.entry("raise_exception", RAISED));

    private ErrorConditions() {}

    /** A refusal is no error of Postgres's, and so nothing handles it. */
    static boolean handles(Step.Handler handler, BindException error) {
        return error.hint() == null
                && handler.conditions().stream()
                        .anyMatch(condition -> condition.name().equals("others")
                                || sqlState(condition).equals(error.sqlState()));
    }

    /** Whether a handler takes only errors that following the DDL would have shown. */
    static boolean isAboutSchema(Step.Handler handler) {
        return handler.conditions().stream()
                .map(ErrorConditions::sqlState)
                .allMatch(state -> SQL_STATES.containsValue(state) && !state.equals(RAISED));
    }

    static String sqlState(Step.Condition condition) {
        return condition.isSqlState() ? condition.name() : SQL_STATES.getOrDefault(condition.name(), condition.name());
    }
}
