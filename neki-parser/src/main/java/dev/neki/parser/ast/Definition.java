package dev.neki.parser.ast;

import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** {@code [namespace.]name [= value]}: a storage parameter, or an attribute of a type, operator or the like. */
public record Definition(
        @Nullable String namespace, String name, @Nullable OptionValue value, Position position) implements Node {

    /** Returns the value as a word. One that is left out is {@code true}. */
    public String text() {
        return switch (value) {
            case null -> "true";
            case OptionValue.Text text -> text.text();
            case OptionValue.Type type -> type.type().name().name();
            case OptionValue other -> other.toSql();
        };
    }

    /** Whether the value is one of Postgres's spellings of true. */
    public boolean isOn() {
        return text().toLowerCase(Locale.ROOT).matches("[ty1].*|on");
    }

    @Override
    public void print(SqlWriter out) {
        if (namespace != null) {
            out.identifier(namespace).dot();
        }
        out.identifier(name).node("=", value);
    }
}
