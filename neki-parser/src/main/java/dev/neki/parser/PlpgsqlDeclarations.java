package dev.neki.parser;

import dev.neki.parser.ast.QualifiedName;
import dev.neki.parser.plpgsql.Declaration;
import dev.neki.parser.plpgsql.Embedded;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Parses the DECLARE sections of PL/pgSQL, and remembers which names are cursors with a query. */
final class PlpgsqlDeclarations {
    private final PlpgsqlTokens in;
    private final Set<String> cursors = new HashSet<>();

    PlpgsqlDeclarations(PlpgsqlTokens in) {
        this.in = in;
    }

    boolean isCursor(String name) {
        return cursors.contains(name);
    }

    /** Reads up to BEGIN. */
    List<Declaration> section() {
        List<Declaration> declarations = new ArrayList<>();
        if (in.accept("declare")) {
            while (!in.at("begin")) {
                if (!in.accept("declare")) {
                    declarations.add(in.readFrom(in.peek(1).start, declaration()));
                    in.expect(";");
                }
            }
        }
        return declarations;
    }

    private Declaration declaration() {
        String name = in.name();
        if (in.accept("alias")) {
            in.expect("for");
            List<String> variable = in.dottedName();
            if (isCursor(variable.getLast())) {
                cursors.add(name);
            }
            return new Declaration.Alias(name, variable);
        }
        return in.at("no", "scroll", "cursor") ? cursor(name) : variable(name);
    }

    private Declaration variable(String name) {
        boolean constant = in.accept("constant");
        Declaration.DataType type = type();
        QualifiedName collation = in.accept("collate") ? new QualifiedName(in.dottedName()) : null;
        boolean notNull = in.accept("not");
        if (notNull) {
            in.expect("null");
        }
        Embedded.Value value = in.accept(":=", "=", "default") ? in.value() : null;
        return new Declaration.Variable(name, constant, type, collation, notNull, value);
    }

    private Declaration cursor(String name) {
        Declaration.Scroll scroll = scroll();
        in.expect("cursor");
        List<Declaration.Variable> parameters = List.of();
        if (in.accept("(")) {
            parameters = in.list(() -> new Declaration.Variable(in.name(), false, type(), null, false, null));
            in.expect(")");
        }
        in.expect("for", "is");
        cursors.add(name);
        return new Declaration.Cursor(name, scroll, parameters, in.sql());
    }

    Declaration.@Nullable Scroll scroll() {
        if (in.accept("no")) {
            in.expect("scroll");
            return Declaration.Scroll.NO_SCROLL;
        }
        return in.accept("scroll") ? Declaration.Scroll.SCROLL : null;
    }

    private Declaration.DataType type() {
        if (!atCopiedType()) {
            return new Declaration.NamedType(
                    in.parse(in.until("collate", "not", "=", ":=", "default", ",", ")"), Grammar::TypeName));
        }
        List<String> source = in.dottedName();
        in.expect("%");
        boolean row = in.at("rowtype");
        in.expect("type", "rowtype");
        boolean array = in.accept("array");
        while (in.accept("[")) {
            in.grammar().accept(GrammarConstants.ICONST);
            in.expect("]");
            array = true;
        }
        return new Declaration.CopiedType(source, row, array);
    }

    /** The source of a type has at most three parts. */
    private boolean atCopiedType() {
        int distance = 2;
        while (distance < 6 && in.is(in.peek(distance), ".")) {
            distance += 2;
        }
        return in.is(in.peek(distance), "%");
    }
}
