package dev.neki.server.plpgsql;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.neki.parser.Plpgsql;
import dev.neki.parser.ast.Copy;
import dev.neki.parser.ast.Node;
import dev.neki.parser.ast.Selector;
import dev.neki.parser.ast.Statement;
import dev.neki.parser.ast.Trees;
import dev.neki.parser.plpgsql.Body;
import dev.neki.parser.plpgsql.Embedded;
import dev.neki.parser.plpgsql.Source;
import dev.neki.parser.plpgsql.Target;
import dev.neki.pgwire.PostgresException;
import dev.neki.server.engine.context.Names;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;

/** The code of a routine or a DO block, with what earlier runs have learned of it. All sessions may share one. */
final class Program {
    private final Source source;
    private final Cache<Node, Conflicts> conflicts =
            Caffeine.newBuilder().weakKeys().build();

    /** The names of variables that are columns too, in one statement, as found in one schema. */
    private record Conflicts(long schema, List<String> path, Set<Node> references) {}

    /** Parses code, and refuses it if any part of it is beyond the interpreter. */
    Program(String code, boolean standardConformingStrings) {
        source = Plpgsql.parseSource(code, standardConformingStrings);
        if (directive("print_strict_params").filter("on"::equals).isPresent()) {
            throw refusal("#print_strict_params");
        }
        Trees.walk(source.body(), node -> {
            if (node instanceof Target target
                    && target.selectors().stream().anyMatch(Selector.Slice.class::isInstance)) {
                throw refusal("an assignment to a slice");
            }
            if (node instanceof Embedded.Sql sql) {
                requireRunnable(sql.statement());
            }
            return !(node instanceof Embedded);
        });
    }

    /** Refuses the statements that PL/pgSQL cannot hand to the executor. */
    static void requireRunnable(Statement statement) {
        if (statement instanceof Copy) {
            throw refusal("COPY");
        }
    }

    Source source() {
        return source;
    }

    Optional<String> directive(String name) {
        return source.body().directives().reversed().stream()
                .filter(directive -> directive.name().equals(name))
                .map(Body.Directive::value)
                .findFirst();
    }

    /** Returns a statement's conflicts, and finds them only if the schema has changed since the last time. */
    Set<Node> conflictsIn(Node statement, Names names, Supplier<Set<Node>> find) {
        Conflicts known = conflicts.getIfPresent(statement);
        List<String> path = names.path();
        if (known == null
                || known.schema() != names.schema().identity()
                || !known.path().equals(path)) {
            known = new Conflicts(names.schema().identity(), path, find.get());
            conflicts.put(statement, known);
        }
        return known.references();
    }

    private static PostgresException refusal(String feature) {
        return PostgresException.unsupported(
                "code that the router runs cannot have " + feature,
                "Write it in another way, or keep it to one shard's tables.");
    }
}
