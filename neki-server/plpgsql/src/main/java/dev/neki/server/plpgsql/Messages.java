package dev.neki.server.plpgsql;

import static java.util.Objects.requireNonNullElse;

import dev.neki.eval.type.Oid;
import dev.neki.parser.plpgsql.Embedded;
import dev.neki.parser.plpgsql.Step;
import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.planner.catalog.PgFunction;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;

/** Runs RAISE, ASSERT and GET DIAGNOSTICS. */
record Messages(Activation run, Scope scope) {
    /** The values of {@code client_min_messages}, lowest first, and among them the levels of RAISE. */
    private static final List<String> LEVELS = List.of(
            "debug5", "debug4", "debug3", "debug2", "debug1", "debug", "log", "info", "notice", "warning", "error");

    private static final Map<String, Diagnostic.Field> OPTIONS = Map.of(
            "detail",
            Diagnostic.Field.DETAIL,
            "hint",
            Diagnostic.Field.HINT,
            "column",
            Diagnostic.Field.COLUMN,
            "constraint",
            Diagnostic.Field.CONSTRAINT,
            "datatype",
            Diagnostic.Field.DATA_TYPE,
            "table",
            Diagnostic.Field.TABLE,
            "schema",
            Diagnostic.Field.SCHEMA);

    private static final Map<String, Diagnostic.Field> STACKED_ITEMS = Map.of(
            "pg_exception_detail",
            Diagnostic.Field.DETAIL,
            "pg_exception_hint",
            Diagnostic.Field.HINT,
            "pg_exception_context",
            Diagnostic.Field.WHERE,
            "column_name",
            Diagnostic.Field.COLUMN,
            "constraint_name",
            Diagnostic.Field.CONSTRAINT,
            "pg_datatype_name",
            Diagnostic.Field.DATA_TYPE,
            "table_name",
            Diagnostic.Field.TABLE,
            "schema_name",
            Diagnostic.Field.SCHEMA);

    void raise(Step.Raise step) {
        if (step.condition() == null && step.format() == null && step.options().isEmpty()) {
            throw new Errors.Located(handled("RAISE without parameters"));
        }
        Step.Raise.Level level = requireNonNullElse(step.level(), Step.Raise.Level.EXCEPTION);
        Diagnostic message = compose(step, level);
        if (level == Step.Raise.Level.EXCEPTION) {
            throw message.toException();
        }
        send(run, message);
    }

    /** Sends a message to the client, if {@code client_min_messages} lets it pass. */
    static void send(Activation run, Diagnostic message) {
        if (message.severity() == Diagnostic.Severity.INFO
                || LEVELS.indexOf(message.severity().name().toLowerCase(Locale.ROOT))
                        >= LEVELS.indexOf(String.valueOf(run.host().setting("client_min_messages")))) {
            run.host().notice(message.with(Diagnostic.Field.WHERE, run.stack().context()));
        }
    }

    private Diagnostic compose(Step.Raise step, Step.Raise.Level level) {
        Map<String, String> options = new HashMap<>();
        if (step.condition() != null) {
            options.put("errcode", step.condition().name());
        }
        if (step.format() != null) {
            options.put("message", format(step.format(), step.arguments().iterator()));
        }
        Map<Diagnostic.Field, String> fields = new EnumMap<>(Map.of(Diagnostic.Field.ROUTINE, "exec_stmt_raise"));
        for (Step.RaiseOption option : step.options()) {
            String value = new Expressions(run, scope).text(option.value());
            if (value == null) {
                throw Errors.of("22004", "RAISE statement option cannot be null");
            }
            if (options.put(option.name(), value) != null) {
                throw Errors.of(
                        SqlState.SYNTAX_ERROR,
                        "RAISE option already specified: " + option.name().toUpperCase(Locale.ROOT));
            }
            Optional.ofNullable(OPTIONS.get(option.name())).ifPresent(field -> fields.put(field, value));
        }
        String condition = options.get("errcode");
        String given = condition == null ? SqlState.SUCCESSFUL_COMPLETION : Conditions.code(condition);
        boolean hasCode = !given.equals(SqlState.SUCCESSFUL_COMPLETION);
        String code = hasCode || level != Step.Raise.Level.EXCEPTION ? given : "P0001";
        return new Diagnostic(
                level == Step.Raise.Level.EXCEPTION
                        ? Diagnostic.Severity.ERROR
                        : Diagnostic.Severity.valueOf(level.name()),
                !hasCode && level == Step.Raise.Level.WARNING ? "01000" : code,
                options.getOrDefault("message", requireNonNullElse(condition, code)),
                fields);
    }

    private String format(String format, Iterator<Embedded.Value> arguments) {
        StringBuilder message = new StringBuilder();
        for (int index = 0; index < format.length(); index++) {
            if (format.charAt(index) != '%') {
                message.append(format.charAt(index));
            } else if (format.startsWith("%%", index)) {
                message.append(format.charAt(++index));
            } else if (arguments.hasNext()) {
                message.append(requireNonNullElse(new Expressions(run, scope).text(arguments.next()), "<NULL>"));
            } else {
                throw Errors.of(SqlState.SYNTAX_ERROR, "too few parameters specified for RAISE");
            }
        }
        return message.toString();
    }

    void check(Step.Assert step) {
        Expressions expressions = new Expressions(run, scope);
        if (!"off".equals(run.host().setting("plpgsql.check_asserts")) && !expressions.isTrue(step.condition())) {
            String message = step.message() == null ? null : expressions.text(step.message());
            throw Errors.of(Conditions.ASSERT_FAILURE, requireNonNullElse(message, "assertion failed"));
        }
    }

    void get(Step.GetDiagnostics step) {
        for (Step.Diagnostic item : step.items()) {
            new Targets(run, scope)
                    .assign(
                            item.target(),
                            step.stacked() ? Value.of(SqlType.TEXT, stacked(item.item())) : current(item.item()));
        }
    }

    private Value current(String item) {
        PgFunction routine = run.routine();
        return switch (item) {
            case "row_count" -> Value.of(SqlType.BIGINT, Long.toString(run.rowCount()));
            case "pg_context" -> Value.of(SqlType.TEXT, run.stack().context());
            case "pg_routine_oid" ->
                Value.of(SqlType.of(Oid.OID), Integer.toUnsignedString(routine == null ? 0 : routine.oid()));
            default -> throw unknownItem();
        };
    }

    private String stacked(String item) {
        Diagnostic error = handled("GET STACKED DIAGNOSTICS");
        return switch (item) {
            case "returned_sqlstate" -> error.sqlState();
            case "message_text" -> error.message();
            default ->
                requireNonNullElse(
                        error.field(Optional.ofNullable(STACKED_ITEMS.get(item)).orElseThrow(Messages::unknownItem)),
                        "");
        };
    }

    private Diagnostic handled(String statement) {
        Diagnostic error = run.handled();
        if (error == null) {
            throw Errors.of("0Z002", statement + " cannot be used outside an exception handler");
        }
        return error;
    }

    private static PostgresException unknownItem() {
        return Errors.of(SqlState.SYNTAX_ERROR, "unrecognized GET DIAGNOSTICS item");
    }
}
