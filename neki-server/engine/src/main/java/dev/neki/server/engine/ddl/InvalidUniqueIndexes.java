package dev.neki.server.engine.ddl;

import static java.util.Objects.requireNonNull;

import dev.neki.parser.ast.MaintenanceStatement.Reindex;
import dev.neki.parser.ast.QualifiedName;
import dev.neki.server.coordinator.call.ShardResult;
import dev.neki.server.engine.context.ExecutionContext;
import dev.neki.server.engine.context.Names;
import dev.neki.server.engine.context.ReportSettings;
import dev.neki.server.engine.context.Schema;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The unique indexes that a failed CREATE INDEX CONCURRENTLY has left. A REINDEX makes them valid, and so begins to enforce their keys.
 * The authoritative shard is asked for them, since a statement that fails starts no new epoch.
 */
final class InvalidUniqueIndexes {
    private static final String LIST = """
            SELECT nspname, i.relname, t.relname
            FROM pg_catalog.pg_index
            JOIN pg_catalog.pg_class i ON i.oid OPERATOR(pg_catalog.=) indexrelid
            JOIN pg_catalog.pg_class t ON t.oid OPERATOR(pg_catalog.=) indrelid
            JOIN pg_catalog.pg_namespace n ON n.oid OPERATOR(pg_catalog.=) t.relnamespace
            WHERE indisunique AND NOT indisvalid AND t.relkind OPERATOR(pg_catalog.=) 'r'""";

    private final ExecutionContext context;
    private final List<List<@Nullable String>> found;

    /** Takes whether the statement runs outside a transaction, so that it must not open one on the client's connection. */
    InvalidUniqueIndexes(ExecutionContext context, boolean outsideTransaction) {
        Schema schema = context.schema();
        ShardResult result = outsideTransaction
                ? context.internalSql().script(schema.topology().authoritativeShard(), schema.database(), LIST)
                : ReportSettings.ask(context, LIST);
        this.context = context;
        this.found = result.text();
    }

    /** Whether a statement may make one valid. With CONCURRENTLY it passes over those that it does not name. */
    boolean mayBeValidatedBy(Reindex reindex) {
        return areNamedBy(reindex) || (!found.isEmpty() && !reindex.concurrently());
    }

    /** Whether it does so for an index or a table that it names, which lets it run inside a transaction. */
    boolean areNamedBy(Reindex reindex) {
        QualifiedName name = reindex.name();
        boolean ofIndex = reindex.scope() == Reindex.Scope.INDEX;
        if (name == null || !(ofIndex || (reindex.scope() == Reindex.Scope.TABLE && !reindex.concurrently()))) {
            return false;
        }
        String schema = name.schema();
        List<String> path = schema == null ? Names.of(context).path() : List.of(schema);
        return found.stream()
                .anyMatch(row -> path.contains(requireNonNull(row.getFirst()))
                        && name.name().equals(row.get(ofIndex ? 1 : 2)));
    }
}
