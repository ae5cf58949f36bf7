package dev.neki.server.plpgsql;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.neki.parser.ast.Node;
import dev.neki.server.engine.context.Names;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;

/** Remembers, for the statements of one body, which names of variables are columns too. All sessions may share one. */
final class ColumnConflicts {
    private final Cache<Node, Found> known = Caffeine.newBuilder().weakKeys().build();

    /** One statement's, as found in one schema. */
    private record Found(long schema, List<String> path, Set<Node> references) {}

    /** Returns a statement's conflicts, and finds them only if the schema has changed since the last time. */
    Set<Node> in(Node statement, Names names, Supplier<Set<Node>> find) {
        Found found = known.getIfPresent(statement);
        List<String> path = names.path();
        if (found == null
                || found.schema() != names.schema().identity()
                || !found.path().equals(path)) {
            found = new Found(names.schema().identity(), path, find.get());
            known.put(statement, found);
        }
        return found.references();
    }
}
