package dev.neki.server.plpgsql;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.neki.parser.ast.ColumnRef;
import dev.neki.parser.ast.CurrentOf;
import dev.neki.parser.ast.Expression;
import dev.neki.parser.ast.Node;
import dev.neki.parser.ast.Parameter;
import dev.neki.parser.ast.Trees;
import dev.neki.pgwire.PostgresException;
import dev.neki.planner.catalog.Catalog;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.engine.context.Names;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the statements of one body as {@link Substitution} has rewritten them, so that a loop only has to read its variables. A
 * rewritten statement serves again while each name in it means a variable of the same type, or still means none. All sessions may
 * share one.
 */
final class SubstitutionCache {
    private static final int MAX_STATEMENTS = 4096;

    private final Cache<Node, Kept> known =
            Caffeine.newBuilder().weakKeys().maximumSize(MAX_STATEMENTS).build();

    /**
     * A rewritten statement, and what it depends on.
     *
     * @param references the names and parameters in the code as it is written
     * @param sources for each of the rewritten statement's parameters, the index of a reference that gives its value
     */
    private record Kept(
            Node written,
            long schema,
            List<String> searchPath,
            String role,
            List<Expression> references,
            List<Meaning> meanings,
            List<Integer> sources,
            Substitution.Bound bound) {}

    /**
     * What a reference stands for.
     *
     * @param type null if it is no variable
     * @param first the index of the first reference to the same variable or field
     */
    private record Meaning(@Nullable SqlType type, int first) {}

    /** The references of a statement, as one scope has them now. */
    private record Reading(List<Meaning> meanings, Map<Scope.Match, Integer> firsts, List<@Nullable Value> values) {}

    /** Returns the statement that was kept under a node of the code, with the variables' present values, if it still holds. */
    Substitution.@Nullable Bound find(Node key, Node written, Scope scope, Names names) {
        Kept kept = known.getIfPresent(key);
        if (kept == null
                || kept.schema() != names.schema().identity()
                || !kept.searchPath().equals(names.searchPath())
                || !kept.role().equals(names.role())
                || !Objects.equals(kept.written(), written)) {
            return null;
        }
        Reading now = read(kept.references(), scope, names.schema().catalog());
        if (now == null || !now.meanings().equals(kept.meanings())) {
            return null;
        }
        List<Bindings.Parameter> parameters = new ArrayList<>(kept.sources().size());
        for (int source : kept.sources()) {
            parameters.add(Objects.requireNonNull(now.values().get(source)).parameter());
        }
        return kept.bound().with(new Bindings(parameters, List.of()));
    }

    /** Keeps a statement, unless its text depends on values, as with {@code r.*} or a cursor's name. */
    void keep(Node key, Node written, Scope scope, Names names, Substitution.Bound bound) {
        List<Expression> references = Trees.findAll(written, Expression.class).stream()
                .filter(node -> node instanceof ColumnRef || node instanceof Parameter)
                .toList();
        Reading now = read(references, scope, names.schema().catalog());
        if (now != null && Trees.findAll(written, CurrentOf.class).isEmpty()) {
            List<Integer> sources = bound.sources().stream()
                    .map(source -> Objects.requireNonNull(now.firsts().get(source)))
                    .toList();
            // Without the values and the variables, which belong to one call.
            Substitution.Bound bare = bound.with(Bindings.NONE);
            known.put(
                    key,
                    new Kept(
                            written,
                            names.schema().identity(),
                            names.searchPath(),
                            names.role(),
                            references,
                            now.meanings(),
                            sources,
                            bare));
        }
    }

    /** Returns null if a reference is not a single value that a parameter can carry. */
    private static @Nullable Reading read(List<Expression> references, Scope scope, Catalog catalog) {
        Reading reading = new Reading(new ArrayList<>(), new HashMap<>(), new ArrayList<>());
        for (Expression reference : references) {
            int index = reading.values().size();
            Scope.Match match = Substitution.find(reference, scope, catalog).orElse(null);
            if (match == null) {
                reading.meanings().add(new Meaning(null, index));
                reading.values().add(null);
                continue;
            }
            Value value;
            try {
                value = Substitution.valueOf(match, catalog);
            } catch (PostgresException reportedBySubstitution) {
                return null;
            }
            if (value.type().isAnonymousRecord() || (reference instanceof ColumnRef column && column.star())) {
                return null;
            }
            reading.meanings().add(new Meaning(value.type(), reading.firsts().computeIfAbsent(match, absent -> index)));
            reading.values().add(value);
        }
        return reading;
    }
}
