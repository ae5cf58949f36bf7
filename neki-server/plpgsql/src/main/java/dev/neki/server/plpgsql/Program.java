package dev.neki.server.plpgsql;

import dev.neki.parser.Plpgsql;
import dev.neki.parser.ast.Copy;
import dev.neki.parser.ast.Statement;
import dev.neki.parser.plpgsql.Body;
import dev.neki.parser.plpgsql.Source;
import dev.neki.pgwire.SqlState;
import java.util.Optional;

/** The code of a routine or a DO block, with what earlier runs have learned of it. All sessions may share one. */
final class Program {
    private final Source source;
    private final ColumnConflicts conflicts = new ColumnConflicts();
    private final SubstitutionCache substitutions = new SubstitutionCache();
    private final SimpleExpressions simpleExpressions = new SimpleExpressions();

    Program(String code, boolean standardConformingStrings) {
        source = Plpgsql.parseSource(code, standardConformingStrings);
    }

    /** Throws for a COPY that would talk to the client, as Postgres does. */
    static void requireRunnable(Statement statement, String language) {
        if (statement instanceof Copy copy && copy.file() == null) {
            throw Errors.of(SqlState.FEATURE_NOT_SUPPORTED, "cannot COPY to/from client in " + language);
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

    SimpleExpressions simpleExpressions() {
        return simpleExpressions;
    }

    SubstitutionCache substitutions() {
        return substitutions;
    }

    ColumnConflicts conflicts() {
        return conflicts;
    }
}
