package dev.neki.planner.sql;

import dev.neki.eval.type.Oid;
import dev.neki.parser.ast.Quoting;
import dev.neki.planner.bound.Arguments;
import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.FunctionRef;
import dev.neki.planner.bound.OperatorRef;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.SortKey;
import dev.neki.planner.bound.SqlType;
import dev.neki.planner.bound.Subquery;
import dev.neki.planner.bound.Template;
import dev.neki.planner.bound.WindowSpec;
import dev.neki.planner.catalog.PgFunction;
import dev.neki.planner.catalog.PgSchema;
import dev.neki.planner.catalog.TypeNames;
import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/**
 * Prints expressions. Every cast is written out, so Postgres finds each function and operator by an exact match. A
 * built-in one is named without its schema where no other schema has one of that name.
 */
record ScalarPrinter(Draft draft, Scope scope) {
    String print(Scalar scalar) {
        return switch (scalar) {
            case Column column -> column(column);
            case Scalar.Constant constant -> literals().constant(constant);
            case Scalar.Parameter parameter -> literals().parameter(parameter);
            case Scalar.Call call -> name(call.function()) + "(" + arguments(call.arguments(), call.notation()) + ")";
            case Scalar.Operation operation -> operation(operation);
            case Scalar.Cast cast -> cast(cast);
            case Scalar.Collate collate ->
                operand(collate.value()) + " COLLATE "
                        + draft.types().collation(collate.type().collation());
            case Scalar.And and -> terms(and.terms(), " AND ", "true");
            case Scalar.Or or -> terms(or.terms(), " OR ", "false");
            case Scalar.Not not -> "NOT " + operand(not.value());
            case Scalar.Is is -> operand(is.value()) + " IS " + is.test().name().replace('_', ' ');
            case Scalar.DistinctFrom test -> compared(test.left()) + " IS DISTINCT FROM " + compared(test.right());
            case Scalar.Case choice -> searched(choice);
            case Scalar.Choice choice -> choice.kind() + "(" + list(choice.values()) + ")";
            case Scalar.NullIf nullIf -> "NULLIF(" + list(nullIf.children()) + ")";
            case Scalar.ArrayComparison comparison -> arrayComparison(comparison);
            case Scalar.ArrayOf array ->
                array.elements().isEmpty()
                        ? "ARRAY[]::" + draft.typeName(array.type())
                        : "ARRAY[" + list(array.elements()) + "]";
            case Scalar.Row row -> row(row);
            case Scalar.AggregateCall call -> aggregate(call);
            case Scalar.Grouping grouping -> "GROUPING(" + list(grouping.keys()) + ")";
            case Scalar.WindowCall call -> window(call);
            case Scalar.Default keyword -> "DEFAULT";
            case Scalar.Opaque opaque -> template(opaque.template());
            case Subquery subquery -> subquery(subquery);
        };
    }

    String list(List<Scalar> scalars) {
        StringJoiner list = new StringJoiner(", ");
        for (Scalar scalar : scalars) {
            list.add(print(scalar));
        }
        return list.toString();
    }

    String selectList(List<Scalar> items, List<String> names) {
        StringJoiner list = new StringJoiner(", ");
        for (int index = 0; index < items.size(); index++) {
            String item = print(items.get(index));
            String name = names.isEmpty() ? "" : Quoting.identifier(names.get(index));
            boolean implied = name.isEmpty() || (items.get(index) instanceof Column && isColumnNamed(item, name));
            list.add(implied ? item : item + " AS " + name);
        }
        return list.toString();
    }

    /** Returns the keyword and the condition, or nothing if that is TRUE. */
    String clause(String keyword, @Nullable Scalar condition) {
        return condition == null || condition.equals(Scalar.TRUE) ? "" : keyword + print(condition);
    }

    String template(Template template) {
        StringBuilder text = new StringBuilder(template.fragments().getFirst());
        for (int index = 0; index < template.operands().size(); index++) {
            Scalar value = template.operands().get(index);
            String operand = print(value);
            // Some places in the grammar take no operator or cast outside parentheses.
            boolean bare = (value instanceof Column || value instanceof Scalar.Constant)
                    && !operand.contains("::")
                    && !operand.startsWith("-");
            text.append(bare ? operand : "(" + operand + ")")
                    .append(template.fragments().get(index + 1));
        }
        return text.toString();
    }

    String typed(Scalar.Constant constant) {
        return literals().typed(constant);
    }

    String direction(SortKey key) {
        String direction = key.using() != null ? " USING " + name(key.using()) : key.descending() ? " DESC" : "";
        if (key.using() == null && key.nullsFirst() == key.descending()) {
            return direction;
        }
        return direction + (key.nullsFirst() ? " NULLS FIRST" : " NULLS LAST");
    }

    /** Strips the casts that Postgres adds by itself where a value is stored. */
    static Scalar withoutAssignmentCasts(Scalar value) {
        return value instanceof Scalar.Cast cast && !cast.explicit() ? withoutAssignmentCasts(cast.value()) : value;
    }

    private static boolean isColumnNamed(String reference, String name) {
        return reference.endsWith("." + name) && !reference.contains("::");
    }

    private String column(Column column) {
        String reference = scope.find(column);
        return reference != null ? reference : literals().outer(column);
    }

    private String operand(Scalar scalar) {
        String text = print(scalar);
        boolean delimited = switch (scalar) {
            case Scalar.Constant constant -> !text.startsWith("-");
            case Scalar.Operation operation -> false;
            case Scalar.Collate collate -> false;
            case Scalar.And and -> false;
            case Scalar.Or or -> false;
            case Scalar.Not not -> false;
            case Scalar.Is is -> false;
            case Scalar.DistinctFrom test -> false;
            case Scalar.ArrayComparison comparison -> false;
            case Scalar.Opaque opaque -> false;
            case Subquery.Quantified quantified -> false;
            default -> true;
        };
        return delimited ? text : "(" + text + ")";
    }

    /** Next to an operator a bare ROW compares field by field, which treats nulls otherwise than a record does. */
    private String compared(Scalar scalar) {
        boolean isRow = scalar instanceof Scalar.Row && scalar.type().oid() == Oid.RECORD;
        return isRow ? operand(scalar) + "::pg_catalog.record" : operand(scalar);
    }

    private String terms(List<Scalar> terms, String separator, String identity) {
        StringJoiner text = new StringJoiner(separator).setEmptyValue(identity);
        for (Scalar term : terms) {
            text.add(term instanceof Scalar.And || term instanceof Scalar.Or ? "(" + print(term) + ")" : print(term));
        }
        return text.toString();
    }

    private String operation(Scalar.Operation operation) {
        Scalar right = operation.operands().getLast();
        if (operation.operands().size() == 1) {
            // A sign before a bare number would become part of it.
            String value = right instanceof Scalar.Constant constant ? typed(constant) : operand(right);
            return name(operation.operator()) + " " + value;
        }
        Scalar left = operation.operands().getFirst();
        boolean sameType = right.type().equals(left.type().withModifier(-1)) && left instanceof Column;
        boolean evident = sameType && isExact(operation.operator(), right.type());
        String value = evident && right instanceof Scalar.Constant constant
                ? literals().untyped(constant)
                : compared(right);
        return compared(left) + " " + name(operation.operator()) + " " + value;
    }

    private boolean isExact(OperatorRef operator, SqlType type) {
        return operator.oid() != 0
                && draft.catalog().operator(operator.oid()).left() == type.oid()
                && draft.catalog().operator(operator.oid()).right() == type.oid();
    }

    private String cast(Scalar.Cast cast) {
        String value = operand(cast.value());
        int type = cast.type().oid();
        boolean hasLength = type == Oid.VARCHAR || type == Oid.BPCHAR || type == Oid.BIT || type == Oid.VARBIT;
        if (cast.method() == Scalar.Cast.Method.MODIFIER && !cast.explicit() && hasLength) {
            String check = TypeNames.qualified(
                    PgSchema.CATALOG, draft.catalog().type(type).name());
            value = check + "(" + value + ", " + cast.type().modifier() + ", false)";
        }
        // A cast would cut an array's strings that are too long, where storing the array must fail.
        boolean defersLength = !cast.explicit() && isArrayOfStrings(type);
        return value + "::" + draft.typeName(defersLength ? cast.type().withModifier(-1) : cast.type());
    }

    private boolean isArrayOfStrings(int type) {
        int element = draft.catalog().type(type).element();
        return element == Oid.VARCHAR || element == Oid.BPCHAR || element == Oid.BIT || element == Oid.VARBIT;
    }

    private String searched(Scalar.Case choice) {
        StringBuilder text = new StringBuilder("CASE");
        for (Scalar.Case.When when : choice.branches()) {
            text.append(" WHEN ")
                    .append(print(when.condition()))
                    .append(" THEN ")
                    .append(print(when.result()));
        }
        return text.append(" ELSE ")
                .append(print(choice.otherwise()))
                .append(" END")
                .toString();
    }

    private String arrayComparison(Scalar.ArrayComparison comparison) {
        String array = print(comparison.array());
        // Alone in these parentheses, a subquery would be read as a set of rows.
        return compared(comparison.value()) + " " + name(comparison.operator())
                + (comparison.all() ? " ALL (" : " ANY (") + (array.startsWith("(") ? "COALESCE(" + array + ")" : array)
                + ")";
    }

    private String row(Scalar.Row row) {
        if (row.names().isEmpty()) {
            String cast = row.type().oid() == Oid.RECORD ? "" : "::" + draft.typeName(row.type());
            return "ROW(" + list(row.fields()) + ")" + cast;
        }
        String alias = draft.alias("fields");
        String fields = selectList(row.fields(), row.names());
        return "(SELECT COALESCE(" + alias + ".*) FROM (SELECT " + fields + ") AS " + alias + ")";
    }

    private String subquery(Subquery subquery) {
        QueryPrinter queries = new QueryPrinter(draft);
        return switch (subquery) {
            case Subquery.Single single ->
                "(" + queries.subquery(single.query(), List.of(single.column()), scope) + ")";
            case Subquery.Exists exists -> "EXISTS (" + queries.subquery(exists.query(), List.of(), scope) + ")";
            case Subquery.Collect array ->
                "ARRAY(" + queries.subquery(array.query(), List.of(array.column()), scope) + ")";
            case Subquery.Quantified test ->
                (test.values().size() == 1 ? compared(test.values().getFirst()) : "(" + list(test.values()) + ")")
                        + " " + name(test.operators().getFirst()) + (test.all() ? " ALL (" : " ANY (")
                        + queries.subquery(test.query(), test.columns(), scope) + ")";
        };
    }

    private String aggregate(Scalar.AggregateCall call) {
        String arguments = arguments(call.arguments(), call.notation());
        String text = call.withinGroup()
                ? arguments + ") WITHIN GROUP (" + orderBy(call.order()).strip()
                : (call.distinct() ? "DISTINCT " : "")
                        + (arguments.isEmpty() ? "*" : arguments)
                        + orderBy(call.order());
        return name(call.function()) + "(" + text + ")" + filter(call.filter());
    }

    private String window(Scalar.WindowCall call) {
        boolean star = call.arguments().isEmpty()
                && draft.catalog().function(call.function().oid()).kind() == PgFunction.Kind.AGGREGATE;
        WindowSpec window = call.window();
        String over = (window.partition().isEmpty() ? "" : "PARTITION BY " + list(window.partition()))
                + orderBy(window.order())
                + (window.frame() == null ? "" : " " + template(window.frame().clause()));
        return name(call.function()) + "(" + (star ? "*" : arguments(call.arguments(), call.notation())) + ")"
                + filter(call.filter()) + " OVER (" + over.strip() + ")";
    }

    private String filter(@Nullable Scalar condition) {
        return condition == null ? "" : " FILTER (WHERE " + print(condition) + ")";
    }

    private String orderBy(List<SortKey> keys) {
        StringJoiner text = new StringJoiner(", ", " ORDER BY ", "").setEmptyValue("");
        keys.forEach(key -> text.add(print(key.value()) + direction(key)));
        return text.toString();
    }

    private String arguments(List<Scalar> arguments, Arguments notation) {
        List<String> texts = new ArrayList<>();
        int positional = arguments.size() - notation.names().size();
        for (int index = 0; index < arguments.size(); index++) {
            String marker = notation.variadic() && index == arguments.size() - 1 ? "VARIADIC " : "";
            String name = index < positional
                    ? ""
                    : Quoting.identifier(notation.names().get(index - positional)) + " => ";
            texts.add(marker + name + print(arguments.get(index)));
        }
        return String.join(", ", texts);
    }

    private String name(FunctionRef function) {
        boolean unrivalled = function.isBuiltIn()
                && draft.catalog().functions(function.name()).stream()
                        .allMatch(other -> other.schema().equals(PgSchema.CATALOG));
        return unrivalled || function.schema().isEmpty()
                ? Quoting.identifier(function.name())
                : TypeNames.qualified(function.schema(), function.name());
    }

    private String name(OperatorRef operator) {
        boolean unrivalled = operator.schema().equals(PgSchema.CATALOG)
                && draft.catalog().operators(operator.symbol()).stream()
                        .allMatch(other -> other.schema().equals(PgSchema.CATALOG));
        return unrivalled || operator.schema().isEmpty()
                ? operator.symbol()
                : "OPERATOR(" + Quoting.identifier(operator.schema()) + "." + operator.symbol() + ")";
    }

    private LiteralPrinter literals() {
        return new LiteralPrinter(draft);
    }
}
