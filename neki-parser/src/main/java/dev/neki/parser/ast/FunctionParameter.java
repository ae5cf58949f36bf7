package dev.neki.parser.ast;

import org.jspecify.annotations.Nullable;

/** A parameter of a function, procedure or aggregate, or a column of RETURNS TABLE. A null mode was not written. */
public record FunctionParameter(
        @Nullable Mode mode,
        @Nullable String name,
        TypeName type,
        @Nullable Expression defaultValue,
        Position position) implements Node {

    /** The direction of a parameter. */
    public enum Mode {
        IN,
        OUT,
        INOUT,
        VARIADIC
    }

    /** Tells whether the routine returns a value through this parameter. */
    public boolean isOutput() {
        return mode == Mode.OUT || mode == Mode.INOUT;
    }

    public FunctionParameter withMode(@Nullable Mode replacement) {
        return new FunctionParameter(replacement, name, type, defaultValue, position);
    }

    public FunctionParameter withName(@Nullable String replacement) {
        return new FunctionParameter(mode, replacement, type, defaultValue, position);
    }

    public FunctionParameter withType(TypeName replacement) {
        return new FunctionParameter(mode, name, replacement, defaultValue, position);
    }

    public FunctionParameter withDefaultValue(@Nullable Expression replacement) {
        return new FunctionParameter(mode, name, type, replacement, position);
    }

    @Override
    public void print(SqlWriter out) {
        out.keyword(mode).identifier(name).node(type).node("DEFAULT", defaultValue);
    }
}
