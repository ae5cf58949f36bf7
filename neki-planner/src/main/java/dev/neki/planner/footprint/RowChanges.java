package dev.neki.planner.footprint;

import dev.neki.parser.Plpgsql;
import dev.neki.parser.SqlSyntaxException;
import dev.neki.parser.ast.Call;
import dev.neki.parser.ast.ColumnRef;
import dev.neki.parser.ast.Expression;
import dev.neki.parser.ast.KeywordCall;
import dev.neki.parser.ast.Literal;
import dev.neki.parser.ast.Node;
import dev.neki.parser.ast.Trees;
import dev.neki.parser.plpgsql.Declaration;
import dev.neki.parser.plpgsql.Step;
import dev.neki.parser.plpgsql.Target;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.PgFunction;
import dev.neki.planner.catalog.Placements;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.catalog.Trigger;
import java.util.List;
import java.util.Set;

/** Finds whether a trigger's function may store a row in which some column is not what the statement gave. */
final class RowChanges {
    /** Triggers in C that set only a text search vector, or nothing. */
    private static final Set<String> HARMLESS =
            Set.of("suppress_redundant_updates_trigger", "tsvector_update_trigger", "tsvector_update_trigger_column");

    private RowChanges() {}

    /** Tells whether no trigger of the table changes the column. */
    static boolean keeps(Catalog catalog, Relation table, String column) {
        return table.triggers().stream()
                .filter(trigger ->
                        trigger.forEachRow() && trigger.isEnabled() && trigger.timing() == Trigger.Timing.BEFORE)
                .noneMatch(trigger -> mayAssign(catalog, trigger, column));
    }

    /** Tells whether all that a function can return is NEW. Of those in C, none would skip a row whose key changes. */
    static boolean returnsNew(PgFunction function) {
        try {
            return !function.language().equals("plpgsql")
                    || function.schema().equals(Placements.INTERNAL_SCHEMA)
                    || Trees.findAll(Plpgsql.parse(function.body()), Step.Return.class).stream()
                            .allMatch(step -> step.value() != null
                                    && step.value().expression() instanceof ColumnRef row
                                    && row.names().equals(List.of("new")));
        } catch (SqlSyntaxException unreadable) {
            return false;
        }
    }

    static boolean mayAssign(Catalog catalog, Trigger trigger, String column) {
        PgFunction function = catalog.function(trigger.function());
        if (function.schema().equals(Placements.INTERNAL_SCHEMA)
                && function.name().equals("moddatetime")) {
            return trigger.arguments().contains(column);
        }
        if (!function.language().equals("plpgsql")) {
            return !(function.isBuiltIn() && HARMLESS.contains(function.name()));
        }
        try {
            return Trees.findAll(Plpgsql.parse(function.body()), Node.class).stream()
                    .anyMatch(node -> assigns(node, column));
        } catch (SqlSyntaxException unreadable) {
            return true;
        }
    }

    /** OLD may be returned, so changing it counts. Returning it unchanged does not: the row then keeps its values. */
    private static boolean assigns(Node node, String column) {
        return switch (node) {
            case Target target -> names(target.name(), column);
            case Declaration.Alias alias -> names(alias.variable(), column);
            case Declaration declaration -> isRow(declaration.name());
            case Call call ->
                Trees.findAll(call, ColumnRef.class).stream().anyMatch(argument -> names(argument.names(), column));
            case Step.Return step ->
                step.value() != null && !isGivenRow(step.value().expression());
            default -> false;
        };
    }

    /** A name may start with the label of a block. */
    private static boolean names(List<String> name, String column) {
        for (int index = 0; index < Math.min(2, name.size()); index++) {
            if (isRow(name.get(index))
                    && (index + 1 == name.size() || name.get(index + 1).equals(column))) {
                return true;
            }
        }
        return false;
    }

    private static boolean isGivenRow(Expression value) {
        return switch (value) {
            case ColumnRef row -> row.names().size() == 1 && isRow(row.names().getFirst());
            case KeywordCall call
            when call.kind() == KeywordCall.Kind.COALESCE ->
                call.arguments().stream().allMatch(RowChanges::isGivenRow);
            default -> value.equals(Literal.NULL);
        };
    }

    private static boolean isRow(String name) {
        return name.equals("new") || name.equals("old");
    }
}
