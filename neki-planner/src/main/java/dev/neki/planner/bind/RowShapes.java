package dev.neki.planner.bind;

import dev.neki.eval.type.Oid;
import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.SqlType;
import dev.neki.planner.bound.Subquery;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.PgFunction;
import dev.neki.planner.plan.RecordField;
import dev.neki.planner.typing.Polymorphism;
import dev.neki.planner.typing.TypeRules;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/** Finds the fields of a row value, from its type or, for a {@code record}, from where it comes. */
record RowShapes(Binding binding) {
    /**
     * One field of a row.
     *
     * @param fields its own, if it is a {@code record} whose fields are known
     * @param ofWholeRow whether the row is that of a subquery. SQL that is written from the bound tree does not let Postgres see its fields
     */
    record Field(String name, SqlType type, List<Field> fields, boolean ofWholeRow) {
        Field(String name, SqlType type) {
            this(name, type, List.of(), false);
        }
    }

    /** Returns the fields of a {@code record}, or none if this is no record or not all of their types are known. */
    List<RecordField> ofRecord(Scalar value) {
        return described(inRecord(value));
    }

    private List<Field> inRecord(Scalar value) {
        if (value instanceof Subquery.Single(Rel.Project project, Column column, var shared)) {
            return inRecord(project.values().getOrDefault(column, column));
        }
        return value.type().oid() == Oid.RECORD ? of(value).orElse(List.of()) : List.of();
    }

    private static List<RecordField> described(List<Field> fields) {
        return fields.stream().allMatch(field -> field.type().isInferred())
                ? fields.stream()
                        .map(field -> new RecordField(
                                field.name(),
                                field.type().oid(),
                                field.type().modifier(),
                                field.type().collation(),
                                described(field.fields())))
                        .toList()
                : List.of();
    }

    Optional<List<Field>> of(Scalar value) {
        if (value.type().oid() != Oid.RECORD) {
            return of(value.type());
        }
        return switch (value) {
            case Scalar.Row row -> Optional.of(ofRow(row));
            case Scalar.Call call when call.function().oid() != 0 -> ofOutputs(call);
            case Column column -> Optional.ofNullable(binding.recordShapes().get(column));
            default -> Optional.empty();
        };
    }

    Optional<List<Field>> of(SqlType type) {
        Catalog catalog = binding.catalog();
        if (!binding.rules().isComposite(type.oid())) {
            return Optional.empty();
        }
        return Optional.of(catalog.relation(catalog.baseType(type.oid()).relation()).columns().stream()
                .map(column -> new Field(column.name(), Binder.typeOf(column)))
                .toList());
    }

    /** Remembers the fields of a {@code record} that a query hands on as a column. */
    void remember(Column column, Scalar value) {
        if (column.type().oid() == Oid.RECORD) {
            of(value instanceof Subquery.Single subquery ? subquery.column() : value)
                    .ifPresent(shape -> binding.recordShapes().put(column, shape));
        }
    }

    private List<Field> ofRow(Scalar.Row row) {
        return IntStream.range(0, row.fields().size())
                .mapToObj(index -> new Field(
                        row.names().isEmpty() ? "f" + (index + 1) : row.names().get(index),
                        row.fields().get(index).type(),
                        inRecord(row.fields().get(index)),
                        !row.names().isEmpty()))
                .toList();
    }

    private Optional<List<Field>> ofOutputs(Scalar.Call call) {
        PgFunction function = binding.catalog().function(call.function().oid());
        List<Field> fields = new ArrayList<>();
        for (PgFunction.Parameter output : function.outputs()) {
            String name = output.name().isEmpty() ? "column" + (fields.size() + 1) : output.name();
            fields.add(new Field(name, outputType(call, function, output.type())));
        }
        return fields.size() < 2 ? Optional.empty() : Optional.of(fields);
    }

    private SqlType outputType(Scalar.Call call, PgFunction function, int declared) {
        TypeRules rules = binding.rules();
        if (!Polymorphism.isGeneric(declared)) {
            return rules.plain(declared);
        }
        boolean positional = call.notation().names().isEmpty()
                && function.variadic() == 0
                && call.arguments().size() == function.argumentTypes().size();
        List<Integer> actual =
                call.arguments().stream().map(each -> each.type().oid()).toList();
        return (positional
                        ? Polymorphism.match(rules, actual, function.argumentTypes())
                        : Optional.<Polymorphism>empty())
                .map(generics -> rules.derived(generics.resolve(declared), call.arguments()))
                .orElse(SqlType.UNINFERRED);
    }
}
