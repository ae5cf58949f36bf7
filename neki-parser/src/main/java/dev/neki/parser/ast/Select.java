package dev.neki.parser.ast;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A SELECT. {@code TABLE t} is held as {@code SELECT * FROM t}.
 *
 * @param distinct true for DISTINCT, with or without ON
 */
public record Select(
        @Nullable With with,
        boolean distinct,
        List<Expression> distinctOn,
        List<SelectItem> items,
        @Nullable IntoClause into,
        List<FromItem> from,
        @Nullable Expression where,
        List<Expression> groupBy,
        boolean groupDistinct,
        @Nullable Expression having,
        List<NamedWindow> windows,
        ResultClauses clauses)
        implements Query {
    public Select {
        distinctOn = List.copyOf(distinctOn);
        items = List.copyOf(items);
        from = List.copyOf(from);
        groupBy = List.copyOf(groupBy);
        windows = List.copyOf(windows);
    }

    public static Select of(List<SelectItem> items, List<FromItem> from, @Nullable Expression where) {
        return new Select(
                null,
                false,
                List.of(),
                items,
                null,
                from,
                where,
                List.of(),
                false,
                null,
                List.of(),
                ResultClauses.NONE);
    }

    @Override
    public Select withCommonTables(@Nullable With replacement) {
        return new Select(
                replacement,
                distinct,
                distinctOn,
                items,
                into,
                from,
                where,
                groupBy,
                groupDistinct,
                having,
                windows,
                clauses);
    }

    public Select withItems(List<SelectItem> replacement) {
        return new Select(
                with,
                distinct,
                distinctOn,
                replacement,
                into,
                from,
                where,
                groupBy,
                groupDistinct,
                having,
                windows,
                clauses);
    }

    public Select withInto(@Nullable IntoClause replacement) {
        return new Select(
                with,
                distinct,
                distinctOn,
                items,
                replacement,
                from,
                where,
                groupBy,
                groupDistinct,
                having,
                windows,
                clauses);
    }

    public Select withFrom(List<FromItem> replacement) {
        return new Select(
                with,
                distinct,
                distinctOn,
                items,
                into,
                replacement,
                where,
                groupBy,
                groupDistinct,
                having,
                windows,
                clauses);
    }

    public Select withWhere(@Nullable Expression replacement) {
        return new Select(
                with,
                distinct,
                distinctOn,
                items,
                into,
                from,
                replacement,
                groupBy,
                groupDistinct,
                having,
                windows,
                clauses);
    }

    public Select withGroupBy(List<Expression> replacement) {
        return new Select(
                with,
                distinct,
                distinctOn,
                items,
                into,
                from,
                where,
                replacement,
                groupDistinct,
                having,
                windows,
                clauses);
    }

    public Select withHaving(@Nullable Expression replacement) {
        return new Select(
                with,
                distinct,
                distinctOn,
                items,
                into,
                from,
                where,
                groupBy,
                groupDistinct,
                replacement,
                windows,
                clauses);
    }

    @Override
    public Select withClauses(ResultClauses replacement) {
        return new Select(
                with,
                distinct,
                distinctOn,
                items,
                into,
                from,
                where,
                groupBy,
                groupDistinct,
                having,
                windows,
                replacement);
    }

    public Select withDistinct(boolean replacement) {
        return new Select(
                with,
                replacement,
                distinctOn,
                items,
                into,
                from,
                where,
                groupBy,
                groupDistinct,
                having,
                windows,
                clauses);
    }

    public Select withDistinctOn(List<Expression> replacement) {
        return new Select(
                with,
                distinct,
                replacement,
                items,
                into,
                from,
                where,
                groupBy,
                groupDistinct,
                having,
                windows,
                clauses);
    }

    public Select withGroupDistinct(boolean replacement) {
        return new Select(
                with, distinct, distinctOn, items, into, from, where, groupBy, replacement, having, windows, clauses);
    }

    public Select withWindows(List<NamedWindow> replacement) {
        return new Select(
                with,
                distinct,
                distinctOn,
                items,
                into,
                from,
                where,
                groupBy,
                groupDistinct,
                having,
                replacement,
                clauses);
    }

    @Override
    public void print(SqlWriter out) {
        out.node(with).clause("SELECT").keywordIf(distinct, "DISTINCT");
        if (!distinctOn.isEmpty()) {
            out.keyword("ON").group(distinctOn);
        }
        out.list(items).node(into).clause("FROM", from).clause("WHERE", where);
        out.clause(groupDistinct ? "GROUP BY DISTINCT" : "GROUP BY", groupBy).clause("HAVING", having);
        out.clause("WINDOW", windows).node(clauses);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return Structure.equal(this, other);
    }

    @Override
    public int hashCode() {
        return Structure.hash(this);
    }

    @Override
    public String toString() {
        return Structure.describe(this);
    }
}
