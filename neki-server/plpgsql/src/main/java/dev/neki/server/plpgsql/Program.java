package dev.neki.server.plpgsql;

import dev.neki.parser.Plpgsql;
import dev.neki.parser.ast.Copy;
import dev.neki.parser.ast.Selector;
import dev.neki.parser.ast.Statement;
import dev.neki.parser.ast.Trees;
import dev.neki.parser.plpgsql.Body;
import dev.neki.parser.plpgsql.Embedded;
import dev.neki.parser.plpgsql.Source;
import dev.neki.parser.plpgsql.Target;
import dev.neki.pgwire.PostgresException;
import java.util.Optional;

/** The code of a routine or a DO block, with what earlier runs have learned of it. All sessions may share one. */
final class Program {
    private final Source source;
    private final ColumnConflicts conflicts = new ColumnConflicts();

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

    ColumnConflicts conflicts() {
        return conflicts;
    }

    private static PostgresException refusal(String feature) {
        return PostgresException.unsupported(
                "code that the router runs cannot have " + feature,
                "Write it in another way, or keep it to one shard's tables.");
    }
}
