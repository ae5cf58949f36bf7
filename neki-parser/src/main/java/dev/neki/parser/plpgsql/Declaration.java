package dev.neki.parser.plpgsql;

import dev.neki.parser.ast.Node;
import dev.neki.parser.ast.QualifiedName;
import dev.neki.parser.ast.SqlWriter;
import dev.neki.parser.ast.TypeName;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** An entry of a DECLARE section. */
public sealed interface Declaration extends Node {
    String name();

    /** {@code name [CONSTANT] type [COLLATE collation] [NOT NULL] [:= value]}. */
    record Variable(
            String name,
            boolean constant,
            DataType type,
            @Nullable QualifiedName collation,
            boolean notNull,
            Embedded.@Nullable Value value)
            implements Declaration {

        public Variable withName(String replacement) {
            return new Variable(replacement, constant, type, collation, notNull, value);
        }

        public Variable withConstant(boolean replacement) {
            return new Variable(name, replacement, type, collation, notNull, value);
        }

        public Variable withType(DataType replacement) {
            return new Variable(name, constant, replacement, collation, notNull, value);
        }

        public Variable withCollation(@Nullable QualifiedName replacement) {
            return new Variable(name, constant, type, replacement, notNull, value);
        }

        public Variable withNotNull(boolean replacement) {
            return new Variable(name, constant, type, collation, replacement, value);
        }

        public Variable withValue(Embedded.@Nullable Value replacement) {
            return new Variable(name, constant, type, collation, notNull, replacement);
        }

        @Override
        public void print(SqlWriter out) {
            Names.print(out, name).keywordIf(constant, "CONSTANT").node(type);
            if (collation != null) {
                out.keyword("COLLATE").name(collation);
            }
            out.keywordIf(notNull, "NOT NULL").node(":=", value);
        }
    }

    /** {@code name ALIAS FOR variable}. */
    record Alias(String name, List<String> variable) implements Declaration {
        public Alias {
            variable = List.copyOf(variable);
        }

        @Override
        public void print(SqlWriter out) {
            Names.print(Names.print(out, name).keyword("ALIAS FOR"), variable);
        }
    }

    /** {@code name [[NO] SCROLL] CURSOR (parameters) FOR query}. */
    record Cursor(String name, @Nullable Scroll scroll, List<Variable> parameters, Embedded.Sql query)
            implements Declaration {
        public Cursor {
            parameters = List.copyOf(parameters);
        }

        public Cursor withName(String replacement) {
            return new Cursor(replacement, scroll, parameters, query);
        }

        public Cursor withScroll(@Nullable Scroll replacement) {
            return new Cursor(name, replacement, parameters, query);
        }

        public Cursor withParameters(List<Variable> replacement) {
            return new Cursor(name, scroll, replacement, query);
        }

        public Cursor withQuery(Embedded.Sql replacement) {
            return new Cursor(name, scroll, parameters, replacement);
        }

        @Override
        public void print(SqlWriter out) {
            Names.print(out, name).keyword(scroll).keyword("CURSOR");
            if (!parameters.isEmpty()) {
                out.group(parameters);
            }
            out.node("FOR", query);
        }
    }

    /** Whether a cursor can move back. */
    enum Scroll {
        SCROLL,
        NO_SCROLL
    }

    /** The type of a variable. */
    sealed interface DataType extends Node {}

    /** A type by its name. */
    record NamedType(TypeName type) implements DataType {

        @Override
        public void print(SqlWriter out) {
            out.node(type);
        }
    }

    /** {@code source%TYPE} or {@code source%ROWTYPE}, or the array of that. */
    record CopiedType(List<String> source, boolean row, boolean array) implements DataType {
        public CopiedType {
            source = List.copyOf(source);
        }

        @Override
        public void print(SqlWriter out) {
            Names.print(out, source).glue().keyword(row ? "%ROWTYPE" : "%TYPE").keywordIf(array, "ARRAY");
        }
    }
}
