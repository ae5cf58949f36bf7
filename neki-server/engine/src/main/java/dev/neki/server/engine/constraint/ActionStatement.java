package dev.neki.server.engine.constraint;

import dev.neki.parser.Parser;
import dev.neki.parser.ast.Alias;
import dev.neki.parser.ast.And;
import dev.neki.parser.ast.Assignment;
import dev.neki.parser.ast.Cast;
import dev.neki.parser.ast.ColumnRef;
import dev.neki.parser.ast.DefaultValue;
import dev.neki.parser.ast.Delete;
import dev.neki.parser.ast.Expression;
import dev.neki.parser.ast.FromItem;
import dev.neki.parser.ast.FunctionCall;
import dev.neki.parser.ast.FunctionTable;
import dev.neki.parser.ast.Literal;
import dev.neki.parser.ast.OperatorCall;
import dev.neki.parser.ast.Parameter;
import dev.neki.parser.ast.Position;
import dev.neki.parser.ast.QualifiedName;
import dev.neki.parser.ast.Statement;
import dev.neki.parser.ast.TableRef;
import dev.neki.parser.ast.TypeName;
import dev.neki.parser.ast.Update;
import dev.neki.planner.catalog.Attribute;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.ForeignKey;
import dev.neki.planner.catalog.PgOperator;
import dev.neki.planner.catalog.PgType;
import dev.neki.planner.catalog.Relation;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Builds the UPDATE or DELETE for a foreign key action that the router must plan, because rows may move or triggers need it. It means the same as the helper function that {@link ForeignKeyScript} writes for other
 * actions. Its parameter is a JSON array with, for each key, the old values and then the new ones.
 *
 * <pre>
 * UPDATE ONLY child AS found SET parent_id = (given.key::jsonb -&gt;&gt; 1)::int4
 * FROM jsonb_array_elements_text($1) AS given (key)
 * WHERE found.parent_id::int4 = (given.key::jsonb -&gt;&gt; 0)::int4
 * </pre>
 */
record ActionStatement(CrossShardKey key, Catalog catalog) {
    Statement build(ForeignKey.Action action, boolean onDelete) {
        Relation table = key.referrer().table();
        TableRef target = new TableRef(
                QualifiedName.of(table.schema(), table.name()),
                table.kind() != Relation.Kind.PARTITIONED_TABLE,
                Alias.of("found"),
                null);
        int width = key.definition().columns().size();
        List<String> columns = ForeignKeyScript.assigned(key.definition(), onDelete);
        List<Assignment> assignments = IntStream.range(0, columns.size())
                .mapToObj(part -> Assignment.of(
                        columns.get(part),
                        switch (action) {
                            case CASCADE -> given(width + part, part);
                            case SET_DEFAULT -> new DefaultValue(Position.NONE);
                            case SET_NULL, NO_ACTION, RESTRICT -> Literal.NULL;
                        }))
                .toList();
        FunctionCall elements =
                FunctionCall.of(QualifiedName.system("jsonb_array_elements_text"), List.of(new Parameter(1)));
        FromItem keys = new FunctionTable(
                false,
                List.of(new FunctionTable.Call(elements, List.of())),
                false,
                false,
                new Alias("given", List.of("key")),
                List.of());
        Expression where =
                And.of(IntStream.range(0, width).mapToObj(this::matches).toList());
        return onDelete && action == ForeignKey.Action.CASCADE
                ? new Delete(null, target, List.of(keys), where, null)
                : new Update(null, target, assignments, List.of(keys), where, null);
    }

    /** Compares one column with its old value, by the foreign key's own equality operator. */
    private Expression matches(int part) {
        PgOperator operator = catalog.operator(key.definition().equalities().get(part));
        boolean oneType = operator.left() == operator.right()
                && catalog.type(operator.left()).kind() != PgType.Kind.PSEUDO;
        Attribute column = key.referrer().columns().get(part);
        TypeName type = baseType(oneType ? operator.left() : column.type());
        Expression old = given(part, part);
        return new OperatorCall(
                QualifiedName.of(operator.schema(), operator.name()),
                new Cast(ColumnRef.of("found", column.name()), type),
                oneType ? new Cast(old, type) : old,
                Position.NONE);
    }

    /** Returns an element of the given key, as the type of one of the referenced columns. */
    private Expression given(int element, int part) {
        int type = key.referenced().columns().get(part).type();
        Expression json = new Cast(ColumnRef.of("given", "key"), TypeName.system("jsonb"));
        Expression text = new OperatorCall(QualifiedName.system("->>"), json, Literal.of(element), Position.NONE);
        return Parser.parseExpression(new KeySql(catalog).fromText(text.toSql(), type));
    }

    private TypeName baseType(int oid) {
        PgType type = catalog.baseType(oid);
        return TypeName.of(QualifiedName.of(type.schema(), type.name()));
    }
}
