package dev.neki.parser.ast;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** A statement about a cursor. */
public sealed interface CursorStatement extends UtilityStatement {
    /** {@code DECLARE name traits CURSOR [WITH HOLD] FOR query}. */
    record Declare(String name, List<Trait> traits, boolean hold, Query query) implements CursorStatement {
        public Declare {
            traits = List.copyOf(traits);
        }

        /** A word before CURSOR. The grammar admits contradictions. */
        public enum Trait {
            BINARY,
            SCROLL,
            NO_SCROLL,
            INSENSITIVE,
            ASENSITIVE
        }

        public Declare withName(String replacement) {
            return new Declare(replacement, traits, hold, query);
        }

        public Declare withTraits(List<Trait> replacement) {
            return new Declare(name, replacement, hold, query);
        }

        public Declare withHold(boolean replacement) {
            return new Declare(name, traits, replacement, query);
        }

        public Declare withQuery(Query replacement) {
            return new Declare(name, traits, hold, replacement);
        }

        @Override
        public void print(SqlWriter out) {
            out.identifier("DECLARE", name);
            traits.forEach(out::keyword);
            out.keyword("CURSOR").keywordIf(hold, "WITH HOLD").keyword("FOR").node(query);
        }
    }

    /** FETCH or MOVE. NEXT is FORWARD 1, PRIOR is BACKWARD 1, FIRST is ABSOLUTE 1 and LAST is ABSOLUTE -1. */
    record Fetch(boolean move, Direction direction, long count, String cursor) implements CursorStatement {

        /** The count that stands for ALL. */
        public static final long ALL = Long.MAX_VALUE;

        /** How the count is read. */
        public enum Direction {
            FORWARD,
            BACKWARD,
            ABSOLUTE,
            RELATIVE
        }

        public Fetch withMove(boolean replacement) {
            return new Fetch(replacement, direction, count, cursor);
        }

        public Fetch withDirection(Direction replacement) {
            return new Fetch(move, replacement, count, cursor);
        }

        public Fetch withCount(long replacement) {
            return new Fetch(move, direction, replacement, cursor);
        }

        public Fetch withCursor(String replacement) {
            return new Fetch(move, direction, count, replacement);
        }

        @Override
        public void print(SqlWriter out) {
            out.keyword(move ? "MOVE" : "FETCH")
                    .keyword(direction)
                    .keyword(count == ALL ? "ALL" : Long.toString(count))
                    .identifier("FROM", cursor);
        }
    }

    /** CLOSE; no cursor stands for ALL. */
    record Close(@Nullable String cursor) implements CursorStatement {

        @Override
        public void print(SqlWriter out) {
            Clauses.nameOr(out.keyword("CLOSE"), cursor, "ALL");
        }
    }
}
