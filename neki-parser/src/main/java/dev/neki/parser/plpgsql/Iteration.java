package dev.neki.parser.plpgsql;

import dev.neki.parser.ast.Node;
import dev.neki.parser.ast.SqlWriter;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What drives a loop. */
public sealed interface Iteration extends Node {
    /** {@code WHILE condition}. */
    record While(Embedded.Value condition) implements Iteration {

        @Override
        public void print(SqlWriter out) {
            out.node("WHILE", condition);
        }
    }

    /** {@code FOR variable IN [REVERSE] from .. to BY step}, which declares its variable. */
    record Range(
            String variable, boolean reverse, Embedded.Value from, Embedded.Value to, Embedded.@Nullable Value step)
            implements Iteration {

        public Range withVariable(String replacement) {
            return new Range(replacement, reverse, from, to, step);
        }

        public Range withReverse(boolean replacement) {
            return new Range(variable, replacement, from, to, step);
        }

        public Range withFrom(Embedded.Value replacement) {
            return new Range(variable, reverse, replacement, to, step);
        }

        public Range withTo(Embedded.Value replacement) {
            return new Range(variable, reverse, from, replacement, step);
        }

        public Range withStep(Embedded.@Nullable Value replacement) {
            return new Range(variable, reverse, from, to, replacement);
        }

        @Override
        public void print(SqlWriter out) {
            Names.print(out.keyword("FOR"), variable)
                    .keyword("IN")
                    .keywordIf(reverse, "REVERSE")
                    .node(from)
                    .node("..", to)
                    .node("BY", step);
        }
    }

    /** {@code FOR targets IN rows}. */
    record OverRows(List<Target> targets, Embedded.Rows rows) implements Iteration {
        public OverRows {
            targets = List.copyOf(targets);
        }

        @Override
        public void print(SqlWriter out) {
            out.list("FOR", targets).node("IN", rows);
        }
    }

    /** {@code FOR variable IN cursor (arguments)}, which declares its variable. */
    record OverCursor(String variable, CursorCall cursor) implements Iteration {

        @Override
        public void print(SqlWriter out) {
            Names.print(out.keyword("FOR"), variable).node("IN", cursor);
        }
    }

    /** {@code FOREACH targets SLICE slice IN ARRAY array}. */
    record OverArray(List<Target> targets, int slice, Embedded.Value array) implements Iteration {
        public OverArray {
            targets = List.copyOf(targets);
        }

        @Override
        public void print(SqlWriter out) {
            out.list("FOREACH", targets);
            if (slice > 0) {
                out.keyword("SLICE").number(slice);
            }
            out.node("IN ARRAY", array);
        }
    }
}
