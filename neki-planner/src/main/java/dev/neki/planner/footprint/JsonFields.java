package dev.neki.planner.footprint;

import dev.neki.eval.type.Oid;
import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.FunctionRef;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.SqlType;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.typing.Expressions;
import java.util.Optional;
import java.util.Set;

/**
 * Restates a column of {@code json_to_record} or {@code json_populate_record} as an expression over the document.
 *
 * <pre>
 * json_to_record(payload) AS x(id int)    =&gt;    (payload -&gt;&gt; 'id')::int
 * </pre>
 *
 * Valid for the types that read a field by their input function alone, and if the record has no values of its own.
 */
final class JsonFields {
    private static final Set<Integer> PLAIN_TYPES =
            Set.of(Oid.INT2, Oid.INT4, Oid.INT8, Oid.TEXT, Oid.VARCHAR, Oid.UUID);

    private JsonFields() {}

    static Optional<Scalar> of(Catalog catalog, Scalar.Call call, Column column) {
        FunctionRef function = call.function();
        boolean populates = (function.is("json_populate_record") || function.is("jsonb_populate_record"))
                && call.arguments().size() == 2
                && call.arguments().getFirst() instanceof Scalar.Constant base
                && base.text() == null;
        if (!(populates || function.is("json_to_record") || function.is("jsonb_to_record"))
                || function.oid() == 0
                || !call.notation().names().isEmpty()
                || !PLAIN_TYPES.contains(column.type().oid())
                || column.type().modifier() >= 0) {
            return Optional.empty();
        }
        Expressions expressions = new Expressions(catalog);
        Scalar field = expressions.operator(
                "->>", call.arguments().getLast(), Scalar.Constant.of(column.name(), SqlType.TEXT));
        return Optional.of(expressions.cast(field, column.type()));
    }
}
