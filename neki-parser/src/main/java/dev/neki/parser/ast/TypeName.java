package dev.neki.parser.ast;

import java.util.List;

/**
 * A type. Those that SQL spells with keywords are held as Postgres holds them: {@code integer} is {@code pg_catalog.int4},
 * {@code char} is {@code pg_catalog.bpchar(1)}, and an interval's modifiers are its field mask and its precision.
 *
 * @param arrayBounds one for each pair of brackets, -1 where it is empty
 * @param columnType whether the name is a column's, followed by {@code %TYPE}
 */
public record TypeName(
        QualifiedName name,
        List<Expression> modifiers,
        List<Integer> arrayBounds,
        boolean setOf,
        boolean columnType,
        Position position)
        implements Node {
    public TypeName {
        modifiers = List.copyOf(modifiers);
        arrayBounds = List.copyOf(arrayBounds);
    }

    public TypeName(
            QualifiedName name,
            List<Expression> modifiers,
            List<Integer> arrayBounds,
            boolean setOf,
            boolean columnType) {
        this(name, modifiers, arrayBounds, setOf, columnType, Position.NONE);
    }

    public TypeName(QualifiedName name, List<Expression> modifiers, Position position) {
        this(name, modifiers, List.of(), false, false, position);
    }

    public static TypeName of(QualifiedName name) {
        return new TypeName(name, List.of(), Position.NONE);
    }

    /** Returns a built-in type by its name in the catalog, such as {@code int8}. */
    public static TypeName system(String name) {
        return of(QualifiedName.system(name));
    }

    /** Returns the array of this type. */
    public TypeName array() {
        return withArrayBounds(List.of(-1));
    }

    public TypeName withModifiers(List<Expression> replacement) {
        return new TypeName(name, replacement, arrayBounds, setOf, columnType, position);
    }

    public TypeName withArrayBounds(List<Integer> replacement) {
        return new TypeName(name, modifiers, replacement, setOf, columnType, position);
    }

    public TypeName withName(QualifiedName replacement) {
        return new TypeName(replacement, modifiers, arrayBounds, setOf, columnType, position);
    }

    public TypeName withSetOf(boolean replacement) {
        return new TypeName(name, modifiers, arrayBounds, replacement, columnType, position);
    }

    public TypeName withColumnType(boolean replacement) {
        return new TypeName(name, modifiers, arrayBounds, setOf, replacement, position);
    }

    @Override
    public void print(SqlWriter out) {
        out.keywordIf(setOf, "SETOF");
        if (columnType || !SqlSyntaxTypes.print(this, out)) {
            out.name(name);
            if (!modifiers.isEmpty()) {
                out.glue().group(modifiers);
            }
        }
        for (int bound : arrayBounds) {
            out.glue().keyword(bound < 0 ? "[]" : "[" + bound + "]");
        }
        if (columnType) {
            out.glue().keyword("%TYPE");
        }
    }
}
