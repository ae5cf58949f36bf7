package dev.neki.planner.footprint;

import dev.neki.parser.ast.Alias;
import dev.neki.parser.ast.ColumnDefinition;
import dev.neki.parser.ast.CommonTable;
import dev.neki.parser.ast.DerivedTable;
import dev.neki.parser.ast.Expression;
import dev.neki.parser.ast.FunctionCall;
import dev.neki.parser.ast.FunctionTable;
import dev.neki.parser.ast.JsonTable;
import dev.neki.parser.ast.Node;
import dev.neki.parser.ast.SelectItem;
import dev.neki.parser.ast.Selector;
import dev.neki.parser.ast.TableRef;
import dev.neki.parser.ast.Trees;
import dev.neki.parser.ast.XmlTable;
import dev.neki.planner.catalog.PgFunction;
import dev.neki.planner.catalog.PgType;
import dev.neki.planner.typing.OutputNames;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Tells whether code may have a column of some name. In a SQL function, a column hides the parameter of its name. */
record ColumnNames(Reach reach, String name) {
    private static final Pattern GIVEN_BY_POSTGRES = Pattern.compile("ordinality|column\\d+");

    /** Whether this part of the code may bring such a column in. It errs towards yes. */
    boolean mayComeFrom(Node node) {
        return switch (node) {
            case TableRef used ->
                reach.relations(used.name()).stream()
                        .anyMatch(table -> table.column(name).isPresent());
            case Alias alias -> alias.columns().contains(name);
            case SelectItem item -> name.equals(item.alias());
            case ColumnDefinition column -> true;
            case DerivedTable derived -> isImpliedIn(derived.query());
            case CommonTable common -> common.columns().contains(name) || isImpliedIn(common.body());
            case CommonTable.Search search -> search.sequenceColumn().equals(name);
            case CommonTable.Cycle cycle ->
                List.of(cycle.markColumn(), cycle.pathColumn()).contains(name);
            case FunctionTable table ->
                (table.alias() != null && table.alias().name().equals(name))
                        || GIVEN_BY_POSTGRES.matcher(name).matches();
            case FunctionTable.Call call -> mayBeReturnedBy(call.function());
            case XmlTable.Column column -> column.name().equals(name);
            case JsonTable.PathColumn column -> column.name().equals(name);
            case JsonTable.Ordinality column -> column.name().equals(name);
            default -> false;
        };
    }

    private boolean isImpliedIn(Node query) {
        return GIVEN_BY_POSTGRES.matcher(name).matches()
                || !Trees.findAll(query, Selector.AllFields.class).isEmpty()
                || Trees.findAll(query, SelectItem.class).stream()
                        .anyMatch(item -> item.alias() == null
                                && OutputNames.of(item.expression()).equals(name));
    }

    private boolean mayBeReturnedBy(Expression function) {
        return OutputNames.of(function).equals(name)
                || (function instanceof FunctionCall call
                        ? reach.catalog().functions(call.name().name()).stream().anyMatch(this::mayReturn)
                        : isInSomeRowType());
    }

    private boolean mayReturn(PgFunction function) {
        PgType.Kind result = reach.catalog().baseType(function.result()).kind();
        return function.outputs().stream().anyMatch(output -> output.name().equals(name))
                || (function.outputs().size() < 2
                        && (result == PgType.Kind.COMPOSITE || result == PgType.Kind.PSEUDO)
                        && isInSomeRowType());
    }

    private boolean isInSomeRowType() {
        return Stream.of(reach.catalog().userObjects(), reach.catalog().builtInObjects())
                .flatMap(objects -> objects.relations().stream())
                .anyMatch(relation -> relation.column(name).isPresent());
    }
}
