package dev.neki.planner.footprint;

import dev.neki.parser.Plpgsql;
import dev.neki.parser.SqlSyntaxException;
import dev.neki.parser.ast.Trees;
import dev.neki.parser.plpgsql.Step;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;

/** Compares the cursor variables that PL/pgSQL code uses with those that it opens. */
final class CursorUses {
    /** Code without these words need not be parsed. */
    private static final Pattern WORDS = Pattern.compile("fetch|move|close", Pattern.CASE_INSENSITIVE);

    private CursorUses() {}

    /** Whether the code has a FETCH, MOVE or CLOSE of a variable for which it has no OPEN. */
    static boolean reachOutside(String source) {
        if (!WORDS.matcher(source).find()) {
            return false;
        }
        Set<List<String>> opened = new HashSet<>();
        Set<List<String>> used = new HashSet<>();
        try {
            Trees.walk(Plpgsql.parse(source), node -> {
                switch (node) {
                    case Step.Open open -> opened.add(open.cursor().cursor());
                    case Step.OpenFor open -> opened.add(open.cursor());
                    case Step.Fetch fetch -> used.add(fetch.cursor());
                    case Step.Close close -> used.add(close.cursor());
                    default -> {}
                }
                return true;
            });
        } catch (SqlSyntaxException malformed) {
            // Such code counts as unreadable anyway.
            return false;
        }
        return !opened.containsAll(used);
    }
}
