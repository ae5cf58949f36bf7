package dev.neki.server.plpgsql;

import dev.neki.parser.plpgsql.Declaration;
import dev.neki.pgwire.PostgresException;
import org.jspecify.annotations.Nullable;

/** A variable or a parameter, in one run of its block. */
final class Variable {
    private final String name;
    private final SqlType type;
    private final boolean constant;
    private final boolean notNull;
    private @Nullable BoundCursor cursor;
    private Value value;

    /** The query that a cursor was declared with, and the scope in which its names are looked up. */
    record BoundCursor(Declaration.Cursor declaration, Scope scope) {}

    Variable(String name, SqlType type) {
        this(name, type, false, false);
    }

    Variable(String name, SqlType type, boolean constant, boolean notNull) {
        this.name = name;
        this.type = type;
        this.constant = constant;
        this.notNull = notNull;
        this.value = Value.nullOf(type);
    }

    String name() {
        return name;
    }

    SqlType type() {
        return type;
    }

    Value value() {
        return value;
    }

    @Nullable
    BoundCursor cursor() {
        return cursor;
    }

    void bind(BoundCursor query) {
        cursor = query;
    }

    void requireAssignable() {
        if (constant) {
            throw Errors.of("22005", "variable \"" + name + "\" is declared CONSTANT");
        }
    }

    /** Stores a value that already has the variable's type. A record takes the type of any row. */
    void set(Value replacement) {
        if (notNull && replacement.isNull()) {
            throw Errors.of("22004", "null value cannot be assigned to variable \"" + name + "\" declared NOT NULL");
        }
        value = replacement;
    }

    /** Returns the value of a row variable whose fields are wanted. */
    Value row() {
        if (value.type().isAnonymousRecord() && value.isNull()) {
            throw Errors.diagnostic("55000", "record \"" + name + "\" is not assigned yet")
                    .withDetail("The tuple structure of a not-yet-assigned record is indeterminate.")
                    .toException();
        }
        return value;
    }

    PostgresException noField(String field) {
        return Errors.of("42703", "record \"" + name + "\" has no field \"" + field + "\"");
    }
}
