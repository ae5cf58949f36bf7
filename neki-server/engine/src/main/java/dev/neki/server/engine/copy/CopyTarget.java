package dev.neki.server.engine.copy;

import static java.util.Objects.requireNonNull;

import dev.neki.parser.ast.ColumnRef;
import dev.neki.parser.ast.Copy;
import dev.neki.parser.ast.Delete;
import dev.neki.parser.ast.QualifiedName;
import dev.neki.parser.ast.Select;
import dev.neki.parser.ast.SelectItem;
import dev.neki.parser.ast.Statement;
import dev.neki.parser.ast.TableRef;
import dev.neki.pgwire.PostgresException;
import dev.neki.planner.catalog.Attribute;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.Placements;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.catalog.TablePlacement;
import dev.neki.server.engine.context.ExecutionContext;
import dev.neki.server.engine.context.Names;
import dev.neki.server.engine.context.Schema;
import dev.neki.topology.Placement;
import java.util.List;
import java.util.Optional;

/** The relation that a COPY names, with the columns that it copies. */
public record CopyTarget(Relation table, List<Attribute> columns, TablePlacement placement) {
    private static final String UNDEFINED_COLUMN = "42703";
    private static final String INVALID_COLUMN_REFERENCE = "42P10";

    /**
     * Resolves the table and its columns. It returns nothing if a name is wrong, and Postgres then reports the error.
     */
    static Optional<CopyTarget> of(Copy copy, Names names) {
        Schema schema = names.schema();
        Catalog catalog = schema.catalog();
        QualifiedName name = requireNonNull(copy.table()).name();
        Optional<Relation> found = names.relation(name);
        if (found.isEmpty()
                || (name.parts().size() > 2 && !name.parts().getFirst().equals(schema.database()))) {
            return Optional.empty();
        }
        Relation table = found.get();
        List<Attribute> stored =
                table.columns().stream().filter(column -> !column.isGenerated()).toList();
        List<Attribute> listed = copy.columns().stream()
                .distinct()
                .flatMap(column -> table.column(column).stream())
                .filter(column -> !column.isGenerated())
                .toList();
        return listed.size() < copy.columns().size()
                ? Optional.empty()
                : Optional.of(new CopyTarget(
                        table,
                        listed.isEmpty() ? stored : listed,
                        new Placements(catalog, schema.topology()).of(table)));
    }

    boolean isSharded() {
        return placement.placement() instanceof Placement.Sharded;
    }

    String sql() {
        return QualifiedName.of(table.schema(), table.name()).toSql();
    }

    /** Returns the query that gives what COPY TO of the table gives. */
    Statement asQuery() {
        List<SelectItem> items = columns.stream()
                .map(column -> new SelectItem(ColumnRef.of(column.name()), null))
                .toList();
        return Select.of(items, List.of(only()), null);
    }

    private TableRef only() {
        return new TableRef(QualifiedName.of(table.schema(), table.name()), true, null, null);
    }

    /** Raises the errors of FORCE_QUOTE that name the table, which {@link #asQuery} would hide. */
    void checkForceQuote(CopyOptions options) {
        for (String name : options.isCsv() ? options.names("force_quote") : List.<String>of()) {
            Attribute column = table.column(name)
                    .orElseThrow(() -> new PostgresException(
                            UNDEFINED_COLUMN,
                            "column \"" + name + "\" of relation \"" + table.name() + "\" does not exist"));
            if (!columns.contains(column)) {
                throw new PostgresException(
                        INVALID_COLUMN_REFERENCE, "FORCE_QUOTE column \"" + name + "\" not referenced by COPY");
            }
        }
    }

    /** Takes the table's lock on its shards, and makes sure that the schema has not changed before that. */
    void lock(ExecutionContext context, boolean forWriting) {
        context.shards().connect(placement.shards());
        if (table.isTable()) {
            Statement locking = forWriting
                    ? new Delete(null, only(), List.of(), null, null)
                    : Select.of(List.of(), List.of(only()), null);
            String statement = locking.toSql();
            placement.shards().forEach(shard -> context.shards().lockFor(shard, statement));
        }
    }
}
