package dev.neki.planner.schema;

import static dev.neki.planner.schema.Value.Bool.FALSE;
import static dev.neki.planner.schema.Value.Bool.TRUE;
import static dev.neki.planner.schema.Value.Null.NULL;
import static dev.neki.planner.schema.Value.Unknown.UNKNOWN;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * The value of an expression in a script's code, as far as the schema tells it. Besides SQL's NULL there is {@link Unknown}, which
 * spreads through the logic in the same way: {@code false AND unknown} is false, and {@code true AND unknown} is unknown.
 */
sealed interface Value {
    /** Postgres cuts a literal to this length when it compares it with a name. */
    int LONGEST_NAME = 63;

    record Null() implements Value {
        static final Value NULL = new Null();
    }

    record Bool(boolean value) implements Value {
        static final Value TRUE = new Bool(true);
        static final Value FALSE = new Bool(false);
    }

    record Text(String value) implements Value {}

    /** An integer or an OID. */
    record Int(long value) implements Value {}

    /** A {@code regclass} or the like. */
    record ObjectId(int oid, String name) implements Value {}

    record Array(List<Value> elements) implements Value {}

    /** The value of a record variable. */
    record Fields(Map<String, Value> byName) implements Value {}

    /**
     * What depends on data, on the server, or on SQL that is not evaluated here.
     *
     * @param outline its text, with a word in place of each part that is not known
     * @param mayEqual false for the values that it is known to differ from
     */
    record Unknown(String outline, Predicate<Value> mayEqual) implements Value {
        static final Value UNKNOWN = new Unknown("unknown", other -> true);

        /** The name of the present database, which is known to equal itself. */
        static final Value DATABASE = new Unknown("unknown_database", other -> true);
    }

    static Value of(boolean value) {
        return value ? TRUE : FALSE;
    }

    static Value of(long value) {
        return new Int(value);
    }

    static Value of(String value) {
        return new Text(value);
    }

    /** Returns a text of which only this much is known. */
    static Value textThat(Predicate<String> mayBe) {
        return new Unknown("unknown", other -> !(other instanceof Text text) || mayBe.test(text.value()));
    }

    /** Whether a WHERE or an IF is sure not to take this condition. */
    default boolean fails() {
        return equals(FALSE) || equals(NULL);
    }

    default Value not() {
        return this instanceof Bool(boolean value) ? of(!value) : nullOrUnknown();
    }

    /** Returns what a strict function gives for an argument that it cannot use here. */
    default Value nullOrUnknown() {
        return equals(NULL) ? NULL : UNKNOWN;
    }

    /** AND. It takes every operand, as Postgres reports a wrong name in any of them. */
    static Value all(Stream<Value> operands) {
        List<Value> open = operands.filter(operand -> !operand.equals(TRUE)).toList();
        if (open.isEmpty() || open.contains(FALSE)) {
            return of(open.isEmpty());
        }
        return open.stream().allMatch(NULL::equals) ? NULL : UNKNOWN;
    }

    /** OR. */
    static Value any(Stream<Value> operands) {
        return all(operands.map(Value::not)).not();
    }

    /** SQL's {@code =}. */
    default Value equalTo(Value other) {
        if (equals(NULL) || other.equals(NULL)) {
            return NULL;
        }
        if (equals(Unknown.DATABASE) && other.equals(Unknown.DATABASE)) {
            return TRUE;
        }
        if (other instanceof Unknown && !(this instanceof Unknown)) {
            return other.equalTo(this);
        }
        Value right = other instanceof ObjectId id ? of(id.oid()) : other;
        return switch (this) {
            case Unknown unknown -> unknown.mayEqual().test(right) ? UNKNOWN : FALSE;
            case ObjectId id -> of(id.oid()).equalTo(right);
            case Text(String left)
            when right instanceof Text(String text) ->
                mayBeCutTo(left, text) || mayBeCutTo(text, left) ? UNKNOWN : of(left.equals(text));
            case Int number when right instanceof Int -> of(equals(right));
            case Bool bool when right instanceof Bool -> of(equals(right));
            default -> UNKNOWN;
        };
    }

    private static boolean mayBeCutTo(String text, String name) {
        return text.length() > name.length() && text.startsWith(name) && text.getBytes(UTF_8).length > LONGEST_NAME;
    }
}
