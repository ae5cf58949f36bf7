package dev.neki.parser.ast;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** One WHEN clause of MERGE. */
public record MergeWhen(Match match, @Nullable Expression condition, Action action) implements Node {
    /** The rows that the clause applies to. */
    public enum Match {
        MATCHED,
        NOT_MATCHED_BY_SOURCE,
        NOT_MATCHED_BY_TARGET
    }

    /** What follows THEN. */
    public sealed interface Action extends Node {}

    /** {@code UPDATE SET assignments}. */
    public record UpdateRow(List<Assignment> assignments) implements Action {
        public UpdateRow {
            assignments = List.copyOf(assignments);
        }

        @Override
        public void print(SqlWriter out) {
            out.list("UPDATE SET", assignments);
        }
    }

    /** {@code INSERT (columns) VALUES (values)}; with no values, DEFAULT VALUES. */
    public record InsertRow(
            List<ColumnTarget> columns, @Nullable Overriding overriding, List<Expression> values) implements Action {
        public InsertRow {
            columns = List.copyOf(columns);
            values = List.copyOf(values);
        }

        @Override
        public void print(SqlWriter out) {
            out.keyword("INSERT");
            if (!columns.isEmpty()) {
                out.group(columns);
            }
            out.keywordIf(overriding != null, "OVERRIDING").keyword(overriding);
            if (values.isEmpty()) {
                out.keyword("DEFAULT VALUES");
            } else {
                out.keyword("VALUES").group(values);
            }
        }
    }

    /** {@code DELETE}. */
    public record DeleteRow() implements Action {

        @Override
        public void print(SqlWriter out) {
            out.keyword("DELETE");
        }
    }

    /** {@code DO NOTHING}. */
    public record DoNothing() implements Action {

        @Override
        public void print(SqlWriter out) {
            out.keyword("DO NOTHING");
        }
    }

    @Override
    public void print(SqlWriter out) {
        // Postgres 15 and 16 do not know BY TARGET.
        SqlWriter when = out.clause("WHEN");
        (match == Match.NOT_MATCHED_BY_TARGET ? when.keyword("NOT MATCHED") : when.keyword(match))
                .node("AND", condition)
                .node("THEN", action);
    }
}
