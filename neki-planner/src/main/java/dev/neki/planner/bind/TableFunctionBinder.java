package dev.neki.planner.bind;

import dev.neki.eval.type.Oid;
import dev.neki.parser.ast.Alias;
import dev.neki.parser.ast.ColumnDefinition;
import dev.neki.parser.ast.Expression;
import dev.neki.parser.ast.FunctionCall;
import dev.neki.parser.ast.FunctionTable;
import dev.neki.parser.ast.JsonTable;
import dev.neki.parser.ast.Node;
import dev.neki.parser.ast.QualifiedName;
import dev.neki.parser.ast.XmlTable;
import dev.neki.planner.bind.RowShapes.Field;
import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Rel.FunctionScan.Form;
import dev.neki.planner.bound.Rel.FunctionScan.Item;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.SqlType;
import dev.neki.planner.catalog.PgFunction;
import dev.neki.planner.naming.ExpressionNames;
import dev.neki.planner.plan.BindException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Binds functions in FROM, XMLTABLE and JSON_TABLE, all of which are lateral. */
record TableFunctionBinder(Scope scope) {
    FromClause functions(FunctionTable table) {
        List<FunctionTable.Call> calls = calls(table);
        String name = FromBinder.name(
                table.alias(), ExpressionNames.of(calls.getFirst().function()));
        List<Item> items = new ArrayList<>();
        List<Field> fields = new ArrayList<>();
        boolean scalar = false;
        for (FunctionTable.Call call : calls) {
            Scalar value = scope.binding().conversions().settle(new ExpressionBinder(scope).bind(call.function()));
            List<ColumnDefinition> declared = call.columns().isEmpty() ? table.columns() : call.columns();
            if (!declared.isEmpty() && hasOwnColumns(value)) {
                throw new BindException(
                        BindException.SYNTAX_ERROR,
                        "a column definition list is only allowed for functions returning \"record\" that have no OUT parameters");
            }
            Optional<List<Field>> shape = declared.isEmpty()
                    ? new RowShapes(scope.binding()).of(value)
                    : Optional.of(declared.stream().map(this::declared).toList());
            String fallback = calls.size() == 1 ? name : ExpressionNames.of(call.function());
            List<Field> own = shape.orElseGet(() -> List.of(onlyField(value, fallback)));
            scalar = shape.isEmpty();
            items.add(new Item(value, own.size(), declared.isEmpty() ? Form.CALL : Form.DECLARED_RECORD));
            fields.addAll(own);
        }
        if (table.ordinality()) {
            fields.add(new Field("ordinality", SqlType.BIGINT));
        }
        boolean alone = items.size() == 1 && !table.ordinality();
        SqlType rowType = alone && !scalar ? items.getFirst().call().type() : SqlType.RECORD;
        FromClause clause = scan(name, table.alias(), items, table.ordinality(), fields, rowType);
        if (!alone || !scalar) {
            return clause;
        }
        // The whole row of a function that returns one value is that value.
        List<Source.Field> only = clause.sources().getFirst().fields();
        Source source = new Source(name, only, List.of(), () -> only.getFirst().value(), null, List.of(), true);
        return new FromClause(clause.rows(), List.of(source), clause.pad());
    }

    FromClause xml(XmlTable table) {
        List<Field> fields = table.columns().stream()
                .map(column ->
                        new Field(column.name(), column.type() == null ? SqlType.INTEGER : types().type(column.type())))
                .toList();
        Node bare = new XmlTable(false, table.namespaces(), table.rowPath(), table.document(), table.columns(), null);
        return construct(bare, FromBinder.name(table.alias(), "xmltable"), table.alias(), fields);
    }

    FromClause json(JsonTable table) {
        Node bare = new JsonTable(
                false,
                table.context(),
                table.path(),
                table.pathName(),
                table.passing(),
                table.columns(),
                table.onError(),
                null);
        return construct(
                bare, FromBinder.name(table.alias(), "json_table"), table.alias(), jsonFields(table.columns()));
    }

    /** {@code unnest(a, b)} stands for {@code ROWS FROM (unnest(a), unnest(b))}. */
    private static List<FunctionTable.Call> calls(FunctionTable table) {
        List<FunctionTable.Call> calls = new ArrayList<>();
        for (FunctionTable.Call call : table.calls()) {
            if (call.function() instanceof FunctionCall function
                    && function.name().equals(QualifiedName.of("unnest"))
                    && function.form() == FunctionCall.Form.PLAIN
                    && function.arguments().size() > 1) {
                for (Expression array : function.arguments()) {
                    calls.add(new FunctionTable.Call(
                            FunctionCall.of(QualifiedName.system("unnest"), List.of(array)), List.of()));
                }
            } else {
                calls.add(call);
            }
        }
        return calls;
    }

    private Field onlyField(Scalar value, String fallback) {
        if (!value.type().isInferred()) {
            throw BindException.refusal(
                    "cannot tell which columns the function \"" + fallback + "\" returns", "Cast its arguments.");
        }
        if (value.type().oid() == Oid.RECORD) {
            throw new BindException(
                    BindException.SYNTAX_ERROR,
                    "a column definition list is required for functions returning \"record\"");
        }
        List<PgFunction.Parameter> outputs = outputsOf(value);
        boolean named = outputs.size() == 1 && !outputs.getFirst().name().isEmpty();
        return new Field(named ? outputs.getFirst().name() : fallback, value.type());
    }

    private boolean hasOwnColumns(Scalar value) {
        return value.type().isInferred()
                && (value.type().oid() != Oid.RECORD || outputsOf(value).size() > 1);
    }

    private List<PgFunction.Parameter> outputsOf(Scalar value) {
        return value instanceof Scalar.Call call && call.function().oid() != 0
                ? scope.binding().catalog().function(call.function().oid()).outputs()
                : List.of();
    }

    private Field declared(ColumnDefinition column) {
        SqlType type = types().type(column.type());
        return new Field(
                column.name(),
                column.collation() == null ? type : type.withCollation(types().collation(column.collation())));
    }

    /** The columns of a nested path follow all those of its parent. */
    private List<Field> jsonFields(List<JsonTable.Column> columns) {
        List<Field> own = new ArrayList<>();
        List<Field> nested = new ArrayList<>();
        for (JsonTable.Column column : columns) {
            switch (column) {
                case JsonTable.Ordinality ordinality -> own.add(new Field(ordinality.name(), SqlType.INTEGER));
                case JsonTable.PathColumn path -> own.add(new Field(path.name(), types().type(path.type())));
                case JsonTable.Nested inner -> nested.addAll(jsonFields(inner.columns()));
            }
        }
        own.addAll(nested);
        return own;
    }

    private FromClause construct(Node syntax, String name, @Nullable Alias alias, List<Field> fields) {
        Scalar call = new DocumentBinder(new ExpressionBinder(scope)).opaque(syntax, SqlType.RECORD);
        return scan(
                name, alias, List.of(new Item(call, fields.size(), Form.TABLE_SYNTAX)), false, fields, SqlType.RECORD);
    }

    private FromClause scan(
            String name,
            @Nullable Alias alias,
            List<Item> items,
            boolean ordinality,
            List<Field> fields,
            SqlType rowType) {
        List<Column> columns = fields.stream()
                .map(field -> scope.binding().ids().column(field.name(), field.type()))
                .toList();
        List<String> names = fields.stream().map(Field::name).toList();
        Rel scan = new Rel.FunctionScan(name, List.copyOf(items), ordinality, columns);
        return new ComputedSource(
                        scope.binding().ids(),
                        Source.Field.list(name, columns, names, FromBinder.columnAliases(alias)),
                        rowType)
                .clause(() -> scan, name, List.of(), List.of());
    }

    private TypeBinder types() {
        return new TypeBinder(scope.binding());
    }
}
