package dev.neki.parser.ast;

import org.jspecify.annotations.Nullable;

/** An option of a sequence, with the number, type or name that its kind takes. */
public record SequenceOption(
        Kind kind,
        @Nullable Literal number,
        @Nullable TypeName type,
        @Nullable QualifiedName name,
        Position position) implements Node {

    /** The option's keywords. */
    public enum Kind {
        AS,
        CACHE,
        CYCLE,
        NO_CYCLE,
        INCREMENT,
        LOGGED,
        UNLOGGED,
        MAXVALUE,
        NO_MAXVALUE,
        MINVALUE,
        NO_MINVALUE,
        OWNED_BY,
        SEQUENCE_NAME,
        START,
        RESTART
    }

    public SequenceOption withKind(Kind replacement) {
        return new SequenceOption(replacement, number, type, name, position);
    }

    public SequenceOption withNumber(@Nullable Literal replacement) {
        return new SequenceOption(kind, replacement, type, name, position);
    }

    public SequenceOption withType(@Nullable TypeName replacement) {
        return new SequenceOption(kind, number, replacement, name, position);
    }

    public SequenceOption withName(@Nullable QualifiedName replacement) {
        return new SequenceOption(kind, number, type, replacement, position);
    }

    @Override
    public void print(SqlWriter out) {
        out.keyword(kind).node(number).node(type);
        if (name != null) {
            out.name(name);
        }
    }
}
