package dev.neki.parser;

import dev.neki.parser.plpgsql.Body;
import dev.neki.parser.plpgsql.Source;
import java.util.List;

/**
 * Parses PL/pgSQL, with all the SQL in it. It has no catalog and does not resolve
 * variables, so it accepts some code that Postgres refuses, such as an assignment to an unknown variable.
 */
public final class Plpgsql {
    private Plpgsql() {}

    /**
     * Parses the code of a function or of a DO block.
     *
     * @throws SqlSyntaxException with a position in the code
     */
    public static Body parse(String code) {
        return parse(code, true);
    }

    /** Parses code under the given setting of {@code standard_conforming_strings}. */
    public static Body parse(String code, boolean standardConformingStrings) {
        return parseSource(code, standardConformingStrings).body();
    }

    /** Does the same, and tells where each step stands. */
    public static Source parseSource(String code, boolean standardConformingStrings) {
        return Parser.run(code, standardConformingStrings, grammar -> read(code, grammar));
    }

    /** Does for code what {@link Parser#tokens} does for SQL. A label that is repeated after END counts as syntax. */
    public static List<SqlToken> tokens(String code, boolean standardConformingStrings) {
        return WordRoles.tokens(
                code,
                standardConformingStrings,
                grammar -> List.of(read(code, grammar).body()));
    }

    private static Source read(String code, Grammar grammar) {
        PlpgsqlTokens tokens = new PlpgsqlTokens(code, grammar);
        Body body = new PlpgsqlBlocks(tokens).body();
        return new Source(code, body, tokens.spans());
    }
}
