package dev.neki.server.engine.plancache;

import dev.neki.parser.Parser;
import dev.neki.parser.ast.Assignment;
import dev.neki.parser.ast.Cast;
import dev.neki.parser.ast.ColumnRef;
import dev.neki.parser.ast.DefaultValue;
import dev.neki.parser.ast.Expression;
import dev.neki.parser.ast.FromItem;
import dev.neki.parser.ast.FunctionCall;
import dev.neki.parser.ast.Literal;
import dev.neki.parser.ast.QualifiedName;
import dev.neki.parser.ast.Select;
import dev.neki.parser.ast.SelectItem;
import dev.neki.parser.ast.Update;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.PgSchema;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.plan.PlanOptions;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Postgres's rules turn UPDATE of {@code pg_settings} into calls of {@code set_config}, whose rows a simple query gets. */
public final class SettingsUpdate {
    /** The tag that follows those rows. */
    public static final String TAG = "UPDATE 0";

    private static final String VIEW = "pg_settings";

    private SettingsUpdate() {}

    /** Returns the query that such a statement stands for, or null for any other statement. */
    public static @Nullable String query(Prepared statement) {
        if (!(statement.text().syntax() instanceof Update update)
                || !update.table().name().name().equals(VIEW)
                || !statement.text().isDml()
                || update.with() != null
                || update.returning() != null
                || !namesTheView(update, statement)) {
            return null;
        }
        String row =
                update.table().alias() == null ? VIEW : update.table().alias().name();
        Expression value = ColumnRef.of(row, "setting");
        for (Assignment assignment : update.assignments()) {
            String column = assignment.targets().getFirst().name();
            if (assignment.multiple() || assignment.value() instanceof DefaultValue || column.equals("name")) {
                return null;
            }
            value = column.equals("setting") ? assignment.value() : value;
        }
        Expression call = FunctionCall.of(
                QualifiedName.of(PgSchema.CATALOG, "set_config"),
                List.of(
                        ColumnRef.of(row, "name"),
                        new Cast(value, Parser.parseTypeName("pg_catalog.text")),
                        Literal.FALSE));
        List<FromItem> from = new ArrayList<>(update.from());
        from.addFirst(update.table());
        return Select.of(List.of(new SelectItem(call, null)), from, update.where())
                .toSql();
    }

    private static boolean namesTheView(Update update, Prepared statement) {
        Catalog catalog = statement.schema().catalog();
        PlanOptions options = statement.options();
        return update.table().name().schema() == null
                ? catalog.relation(catalog.searchPath(options.searchPath(), options.role()), VIEW)
                        .filter(Relation::isSystem)
                        .isPresent()
                : update.table().name().isSystem();
    }
}
