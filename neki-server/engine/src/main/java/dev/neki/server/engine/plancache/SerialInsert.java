package dev.neki.server.engine.plancache;

import dev.neki.eval.type.Oid;
import dev.neki.parser.ast.ColumnTarget;
import dev.neki.parser.ast.DefaultValue;
import dev.neki.parser.ast.Expression;
import dev.neki.parser.ast.Insert;
import dev.neki.parser.ast.Overriding;
import dev.neki.parser.ast.Parameter;
import dev.neki.parser.ast.Quoting;
import dev.neki.parser.ast.ResultClauses;
import dev.neki.parser.ast.Statement;
import dev.neki.parser.ast.Values;
import dev.neki.planner.catalog.Attribute;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.Relation;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.engine.context.Names;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * An INSERT of one row with the value of its serial or identity column as one more parameter. The event loop can take that value
 * from the router's block of the sequence, and then send the statement to its shard like any other.
 *
 * <pre>
 * INSERT INTO clicks (page) VALUES ($1)   =>   INSERT INTO clicks (page, id) VALUES ($1, $2)
 * </pre>
 *
 * It is valid only if the role may both call {@code nextval} and name the column, and no rule could use the value twice.
 *
 * @param type that of the column
 */
public record SerialInsert(Insert statement, int sequence, int type) {
    /** Takes a statement that has so many parameters. */
    static Optional<SerialInsert> of(Statement statement, int parameters, Names names) {
        if (!(statement instanceof Insert insert)
                || insert.overriding() != null
                || insert.with() != null
                || parameters >= Bindings.MAX_PARAMETERS) {
            return Optional.empty();
        }
        List<Expression> row = onlyRow(insert);
        Relation table = names.relation(insert.table().name()).orElse(null);
        if (row == null || table == null || !table.isTable() || !table.rules().isEmpty()) {
            return Optional.empty();
        }
        List<ColumnTarget> targets = new ArrayList<>(
                insert.columns().isEmpty()
                        ? table.columns().stream()
                                .limit(row.size())
                                .map(column -> ColumnTarget.of(column.name()))
                                .toList()
                        : insert.columns());
        List<Attribute> serial = table.columns().stream()
                .filter(column -> column.sequence() != 0)
                .toList();
        if (serial.size() != 1 || targets.size() != row.size() || !mayBeGiven(serial.getFirst(), table, names)) {
            return Optional.empty();
        }
        Attribute column = serial.getFirst();
        int position = targets.stream().map(ColumnTarget::name).toList().indexOf(column.name());
        List<Expression> values = new ArrayList<>(row);
        if (position < 0) {
            targets.add(ColumnTarget.of(column.name()));
            values.add(new Parameter(parameters + 1));
        } else if (!(values.set(position, new Parameter(parameters + 1)) instanceof DefaultValue)) {
            return Optional.empty();
        }
        Insert given = insert.withColumns(targets)
                .withSource(Values.of(List.of(values)))
                .withOverriding(column.identity() == Attribute.Identity.ALWAYS ? Overriding.SYSTEM_VALUE : null);
        return Optional.of(new SerialInsert(given, column.sequence(), column.type()));
    }

    /** Returns the client's values and the sequence's, or null if that is too large for the column. */
    public @Nullable Bindings bind(Bindings client, long value) {
        if ((type == Oid.INT4 && value != (int) value) || (type == Oid.INT2 && value != (short) value)) {
            return null;
        }
        List<Bindings.Parameter> all = new ArrayList<>(client.count() + 1);
        all.addAll(client.parameters());
        all.add(Bindings.Parameter.text(type, Long.toString(value)));
        return new Bindings(all, client.resultFormats());
    }

    private static @Nullable List<Expression> onlyRow(Insert insert) {
        if (insert.source() == null) {
            return List.of();
        }
        return insert.source() instanceof Values values
                        && values.rows().size() == 1
                        && values.with() == null
                        && values.clauses().equals(ResultClauses.NONE)
                ? values.rows().getFirst()
                : null;
    }

    private static boolean mayBeGiven(Attribute column, Relation table, Names names) {
        Catalog catalog = names.schema().catalog();
        Relation sequence = catalog.relation(column.sequence());
        String nextval = "nextval(" + Quoting.string(Names.sql(sequence)) + "::regclass)";
        return Set.of(Oid.INT2, Oid.INT4, Oid.INT8).contains(column.type())
                && catalog.hasPrivilege(names.role(), table, "INSERT", column.name())
                && (column.isIdentity()
                        || (nextval.equals(column.defaultSql())
                                && catalog.hasPrivilege(names.role(), sequence, "USAGE")));
    }
}
