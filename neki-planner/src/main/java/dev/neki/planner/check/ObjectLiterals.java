package dev.neki.planner.check;

import static dev.neki.planner.check.Rejections.rejectIf;
import static dev.neki.planner.plan.BindException.UNDEFINED_FUNCTION;
import static dev.neki.planner.plan.BindException.UNDEFINED_OBJECT;

import dev.neki.parser.Parser;
import dev.neki.parser.SqlSyntaxException;
import dev.neki.parser.ast.ColumnRef;
import dev.neki.parser.ast.QualifiedName;
import dev.neki.parser.ast.TypeName;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Checks that the object exists which a literal of {@code regclass} or a type like it names. */
record ObjectLiterals(CatalogNames names) {
    static final Set<String> TYPES = Set.of(
            "regclass",
            "regtype",
            "regproc",
            "regprocedure",
            "regoper",
            "regoperator",
            "regnamespace",
            "regrole",
            "regcollation");

    private static final Pattern OPERATOR = Pattern.compile("(?s)\\s*(?:\\w+\\.)?([-+*/<>=~!@#%^&|`?]+)\\s*(?:\\(.*)?");

    /** The server has its own roles and collations, so of those only the name's form and its schema are checked. */
    void check(String type, String text) {
        switch (type) {
            case "regtype" -> typeName(text).ifPresent(found -> names.requireType(found.name()));
            case "regclass" -> name(text).ifPresent(names::requireRelationOrIndex);
            case "regproc", "regprocedure" ->
                name(text.replaceFirst("(?s)\\(.*", "")).ifPresent(names::requireFunction);
            case "regoper", "regoperator" -> requireOperator(text);
            case "regcollation" ->
                name(text)
                        .map(QualifiedName::schema)
                        .ifPresent(schema -> rejectIf(
                                !names.hasSchema(schema), UNDEFINED_OBJECT, "collation %s does not exist", text));
            default ->
                name(text).ifPresent(name -> {
                    rejectIf(name.schema() != null, "42602", "invalid name syntax");
                    if (type.equals("regnamespace")) {
                        names.requireSchema(name.name());
                    }
                });
        }
    }

    private void requireOperator(String text) {
        Matcher operator = OPERATOR.matcher(text);
        rejectIf(
                operator.matches()
                        && names.catalog().operators(operator.group(1)).isEmpty(),
                UNDEFINED_FUNCTION,
                "operator does not exist: %s",
                text);
    }

    /** Returns the name in a literal. It gives none for an OID, and for a name that SQL would have to quote. */
    private static Optional<QualifiedName> name(String text) {
        try {
            return Parser.parseExpression(text) instanceof ColumnRef column && !column.star()
                    ? Optional.of(new QualifiedName(column.names()))
                    : Optional.empty();
        } catch (SqlSyntaxException noPlainName) {
            return Optional.empty();
        }
    }

    private static Optional<TypeName> typeName(String text) {
        try {
            return Optional.of(Parser.parseTypeName(text));
        } catch (SqlSyntaxException oidOrDash) {
            return Optional.empty();
        }
    }
}
