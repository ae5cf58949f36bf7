package dev.neki.planner.bind;

import dev.neki.eval.type.Oid;
import dev.neki.parser.Parser;
import dev.neki.planner.bind.Source.Field;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.SqlType;
import dev.neki.planner.catalog.Attribute;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.catalog.TypeNames;
import dev.neki.planner.typing.Expressions;
import java.util.List;
import java.util.Objects;

/** Binds the expressions that the catalog holds as text. */
record StoredExpressions(Binding statement) {
    Scalar defaultOf(Relation table, Attribute column) {
        SqlType type = Binder.typeOf(column);
        if (column.isGenerated()) {
            return new Scalar.Default(type);
        }
        String sql = column.defaultSql() != null
                ? column.defaultSql()
                : statement.catalog().type(column.type()).defaultSql();
        Scalar value;
        if (column.isIdentity()) {
            Relation sequence = statement.catalog().identitySequence(table, column);
            Scalar name = Scalar.Constant.of(
                    TypeNames.qualified(sequence.schema(), sequence.name()), SqlType.of(Oid.REGCLASS));
            Scalar.Call call = (Scalar.Call) new Expressions(statement.catalog()).call("nextval", name);
            value = new Scalar.Call(call.function().forIdentity(), call.arguments(), call.type());
        } else {
            value = sql == null
                    ? Scalar.Constant.of(null, SqlType.LITERAL)
                    : new ExpressionBinder(scope()).bind(Parser.parseExpression(sql));
        }
        return statement.conversions().assign(value, type, "the default of " + table.name() + "." + column.name());
    }

    /** Returns the value of a generated column, over the other columns of a scan. */
    Scalar generated(Relation table, Attribute column, Rel.Scan scan) {
        return statement
                .conversions()
                .assign(
                        over(Objects.requireNonNull(column.defaultSql()), scan),
                        Binder.typeOf(column),
                        table.name() + "." + column.name());
    }

    Scalar over(String sql, Rel.Scan scan) {
        List<Field> fields = scan.columns().stream()
                .filter(each -> each.number() > 0)
                .map(each -> new Field(each.column().name(), each.column()))
                .toList();
        SqlType rowType =
                SqlType.of(statement.catalog().relation(scan.table().oid()).rowType());
        Source source = new ComputedSource(statement.ids(), fields, rowType)
                .source(scan.table().name(), List.of(), List.of());
        return new ExpressionBinder(scope().withSources(List.of(source))).bind(Parser.parseExpression(sql));
    }

    private Scope scope() {
        return Scope.root(statement.forStoredText(Binding.STORED_PATH));
    }
}
