package dev.neki.server.engine.plancache;

import static java.util.Objects.requireNonNull;

import dev.neki.parser.QueryShape;
import dev.neki.parser.SqlSyntaxException;
import dev.neki.planner.Planner;
import dev.neki.planner.template.StatementTemplate;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.engine.context.Schema;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Lets simple queries that differ only in their literals share one prepared statement. */
public final class Templates {
    /** Longer texts are seldom repeated, and would hold up the event loop that scans them. */
    private static final int MAX_LENGTH = 8192;

    private Templates() {}

    /** A shared statement, and one query's literals as its parameters. */
    public record Match(Prepared prepared, Bindings bindings) {}

    /**
     * What is known of a shape.
     *
     * @param sample a query of that shape
     * @param tried whether a template has been looked for, which is put off until the shape comes a second time
     */
    record Entry(
            Prepared sample,
            boolean tried,
            @Nullable StatementTemplate template,
            @Nullable Prepared shared) {}

    /** Returns the shared statement for a query, if there is one. It never blocks. */
    public static @Nullable Match match(Preparer preparer, String sql) {
        QueryShape shape = shape(preparer, sql);
        Entry entry = shape == null ? null : current(preparer, shape);
        if (shape == null || entry == null || entry.template() == null || entry.shared() == null) {
            return null;
        }
        List<String> values = entry.template().arguments(shape);
        if (values == null) {
            return null;
        }
        List<Bindings.Parameter> parameters = new ArrayList<>(values.size());
        for (String value : values) {
            parameters.add(
                    Bindings.Parameter.text(entry.shared().parameterTypes().get(parameters.size()), value));
        }
        return new Match(entry.shared(), new Bindings(parameters, List.of()));
    }

    /** Takes note of a query that had to be prepared by itself. */
    public static void learn(Preparer preparer, Prepared query) {
        QueryShape shape = query.text().isDml() ? shape(preparer, query.text().sql()) : null;
        if (shape == null
                || query.schema().uncommitted()
                || SettingsUpdate.query(query) != null
                || !query.parameterTypes().isEmpty()) {
            return;
        }
        Entry known = current(preparer, shape);
        if (known == null) {
            put(preparer, shape, new Entry(query, false, null, null));
        } else if (!known.tried()) {
            Schema schema = query.schema();
            StatementTemplate template = Planner.of(schema.catalog(), schema.topology())
                    .template(requireNonNull(query.text().syntax()), shape, query.options())
                    .orElse(null);
            Prepared shared = template == null ? null : preparer.prepare(template.sql(), template.parameterTypes());
            put(preparer, shape, new Entry(query, true, template, shared));
        }
    }

    private static @Nullable QueryShape shape(Preparer preparer, String sql) {
        if (sql.length() > MAX_LENGTH) {
            return null;
        }
        try {
            QueryShape shape = QueryShape.of(sql, preparer.settings().standardConformingStrings());
            return shape.literals().isEmpty() ? null : shape;
        } catch (SqlSyntaxException reportedByTheParser) {
            return null;
        }
    }

    private static @Nullable Entry current(Preparer preparer, QueryShape shape) {
        Entry entry = preparer.cache().template(preparer.key(shape.key(), List.of()));
        return entry != null && preparer.isCurrent(entry.sample()) ? entry : null;
    }

    private static void put(Preparer preparer, QueryShape shape, Entry entry) {
        preparer.cache().put(preparer.key(shape.key(), List.of()), entry);
    }
}
