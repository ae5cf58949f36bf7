package dev.neki.server.engine.placement;

import dev.neki.parser.ast.Alias;
import dev.neki.parser.ast.ArrayComparison;
import dev.neki.parser.ast.Cast;
import dev.neki.parser.ast.ColumnRef;
import dev.neki.parser.ast.ColumnTarget;
import dev.neki.parser.ast.Delete;
import dev.neki.parser.ast.DerivedTable;
import dev.neki.parser.ast.Expression;
import dev.neki.parser.ast.FromItem;
import dev.neki.parser.ast.FunctionCall;
import dev.neki.parser.ast.FunctionTable;
import dev.neki.parser.ast.Indirection;
import dev.neki.parser.ast.Insert;
import dev.neki.parser.ast.Literal;
import dev.neki.parser.ast.Overriding;
import dev.neki.parser.ast.Parameter;
import dev.neki.parser.ast.Position;
import dev.neki.parser.ast.QualifiedName;
import dev.neki.parser.ast.Quantifier;
import dev.neki.parser.ast.Query;
import dev.neki.parser.ast.ResultClauses;
import dev.neki.parser.ast.Select;
import dev.neki.parser.ast.SelectItem;
import dev.neki.parser.ast.Selector;
import dev.neki.parser.ast.TableRef;
import dev.neki.parser.ast.TypeName;
import dev.neki.planner.catalog.Attribute;
import dev.neki.planner.catalog.Relation;
import java.util.List;

/** The statements with which {@link RowPlacement} moves a table's rows. Each takes one {@code text[]} parameter. */
final class MoveStatements {
    private MoveStatements() {}

    /**
     * Returns the statement that inserts rows given as record literals. OFFSET 0 keeps Postgres from parsing each
     * literal once for every column.
     *
     * <pre>
     * INSERT INTO t (a, b) OVERRIDING SYSTEM VALUE
     * SELECT (r).a, (r).b FROM (SELECT literal::t AS r FROM unnest($1) AS literal OFFSET 0) AS moved
     * </pre>
     */
    static Insert insert(Relation table) {
        List<String> columns = table.columns().stream()
                .filter(column -> !column.isGenerated())
                .map(Attribute::name)
                .toList();
        FunctionCall unnest = FunctionCall.of(QualifiedName.system("unnest"), List.of(new Parameter(1)));
        FromItem literals = new FunctionTable(
                false,
                List.of(new FunctionTable.Call(unnest, List.of())),
                false,
                false,
                Alias.of("literal"),
                List.of());
        SelectItem record = new SelectItem(new Cast(ColumnRef.of("literal"), TypeName.of(name(table))), "r");
        Query records = Select.of(List.of(record), List.of(literals), null)
                .withClauses(new ResultClauses(List.of(), null, Literal.of(0), false, List.of()));
        List<SelectItem> fields = columns.stream()
                .map(column -> new SelectItem(
                        new Indirection(ColumnRef.of("r"), List.of(new Selector.Field(column)), Position.NONE), null))
                .toList();
        return new Insert(
                null,
                TableRef.of(name(table)),
                columns.stream().map(ColumnTarget::of).toList(),
                Overriding.SYSTEM_VALUE,
                Select.of(fields, List.of(new DerivedTable(false, records, Alias.of("moved"))), null),
                null,
                null);
    }

    /** Returns {@code DELETE FROM ONLY t WHERE ctid = ANY ($1::tid[])}. */
    static Delete delete(Relation table) {
        Expression addresses = new Cast(new Parameter(1), TypeName.system("tid").array());
        Expression listed = new ArrayComparison(
                ColumnRef.of("ctid"), QualifiedName.system("="), Quantifier.ANY, addresses, Position.NONE);
        return new Delete(null, new TableRef(name(table), true, null, null), List.of(), listed, null);
    }

    private static QualifiedName name(Relation table) {
        return QualifiedName.of(table.schema(), table.name());
    }
}
