package dev.neki.conformance.replay;

import dev.neki.conformance.runner.Reply;
import dev.neki.parser.ast.Expression;
import dev.neki.parser.ast.Literal;
import dev.neki.parser.ast.Query;
import dev.neki.parser.ast.ResultClauses;
import java.util.ArrayList;
import java.util.List;
import java.util.NavigableMap;
import java.util.Objects;

/**
 * A query's rows before LIMIT and OFFSET, in groups that its ORDER BY does not tell apart. Postgres may return each
 * group in any order, so a result is valid if each of its places holds a row of that place's group, and no row is used
 * twice. Without ORDER BY, all rows are one group.
 *
 * <p>Postgres itself says where a group ends: {@code FETCH FIRST n ROWS WITH TIES} stops at the end of the group of row n.
 */
final class TieGroups {
    /** Rows past these are not read, and so are never valid. */
    private static final int MAX_ROWS = 100_000;

    private final Line postgres;
    private final Query query;
    private final List<String> rows;
    private final int offset;
    private final int size;

    /** Reads the query's rows as they are now. */
    TieGroups(Line postgres, Query query) {
        this.postgres = postgres;
        this.query = query;
        this.rows = readRows();
        Expression skipped = Objects.requireNonNullElse(query.clauses().offset(), Literal.NULL);
        this.offset = number("SELECT coalesce((" + skipped.toSql() + ")::int8, 0)");
        this.size = count(query);
    }

    /** Returns the number of rows in the query's result. */
    int size() {
        return size;
    }

    /** Whether the result could have these rows at these places, which count from 0. */
    boolean admit(NavigableMap<Integer, String> chosen) {
        boolean ordered = !query.clauses().orderBy().isEmpty();
        if (ordered && !sorted(rows).equals(sorted(readRows()))) {
            // The tables have changed under a cursor, so Postgres can no longer say where its groups end.
            return false;
        }
        int start = 0;
        while (chosen.ceilingKey(start - offset) != null) {
            int end = ordered ? Math.min(count(first(start + 1, true)), rows.size()) : rows.size();
            if (end <= start) {
                return false;
            }
            List<String> unused = new ArrayList<>(rows.subList(start, end));
            for (String row : chosen.subMap(start - offset, end - offset).values()) {
                if (!unused.remove(row)) {
                    return false;
                }
            }
            start = end;
        }
        return true;
    }

    private List<String> readRows() {
        return Unpromised.rowsWithoutPlaces(ask(first(MAX_ROWS, false).toSql()));
    }

    private Query first(int count, boolean withTies) {
        return query.withClauses(
                new ResultClauses(query.clauses().orderBy(), Literal.of(count), null, withTies, List.of()));
    }

    private int count(Query counted) {
        return number("SELECT count(*) FROM (" + counted.toSql() + ") counted");
    }

    private int number(String sql) {
        Reply reply = ask(sql);
        return reply.rows().isEmpty()
                ? 0
                : Math.clamp(
                        Long.parseLong(
                                Objects.requireNonNull(reply.rows().getFirst().text(0))),
                        0,
                        MAX_ROWS);
    }

    private Reply ask(String sql) {
        return postgres.undoing(() -> postgres.query(sql));
    }

    private static List<String> sorted(List<String> rows) {
        return rows.stream().sorted().toList();
    }
}
