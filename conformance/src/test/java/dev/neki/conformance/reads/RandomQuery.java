package dev.neki.conformance.reads;

import java.util.ArrayList;
import java.util.List;

/**
 * Writes queries whose results Postgres promises: a LIMIT orders by every column, and nothing can fail. Each relation,
 * stored or derived, has the five columns of {@link RandomTables}, so that any can stand in for any other.
 */
final class RandomQuery {

    /** Functions that no shard can run, once the table {@code anywhere} is sharded. The first two return their argument. */
    static final String FUNCTIONS = """
CREATE TABLE anywhere (id int PRIMARY KEY);
CREATE FUNCTION same(n anyelement) RETURNS anyelement LANGUAGE plpgsql STABLE
AS 'BEGIN IF n = -1 THEN PERFORM FROM anywhere; END IF; RETURN n; END';
CREATE FUNCTION anew(n anyelement) RETURNS anyelement LANGUAGE plpgsql VOLATILE
AS 'BEGIN IF n = -1 THEN PERFORM FROM anywhere; END IF; RETURN n; END';
CREATE FUNCTION rows_of(who bigint) RETURNS SETOF %1$s LANGUAGE plpgsql STABLE
AS 'BEGIN IF who = -1 THEN PERFORM FROM anywhere; END IF; RETURN QUERY SELECT * FROM %1$s WHERE customer_id = who; END'
""".formatted(RandomTables.NAMES.getFirst());

    private final Dice dice;
    private final boolean callsFunctions;
    private final List<String> tables = new ArrayList<>(RandomTables.NAMES);
    private int aliases;

    /** Takes whether the queries call the {@link #FUNCTIONS}. */
    RandomQuery(Dice dice, boolean callsFunctions) {
        this.dice = dice;
        this.callsFunctions = callsFunctions;
    }

    String statement() {
        String with = "";
        if (dice.oneIn(6)) {
            with = dice.oneIn(3)
                    ? recursive()
                    : "WITH shared AS " + dice.of("", "MATERIALIZED ") + "(" + query(List.of(), dice.below(2)) + ") ";
            tables.addAll(List.of("shared", "shared", "shared"));
        }
        int depth = dice.oneIn(3) ? 2 : 1;
        return with + (dice.oneIn(3) ? page(depth) : query(List.of(), depth));
    }

    /** Follows a column from row to row for a few levels, which {@code order_id} counts. */
    private String recursive() {
        // Only the default collation gives way to any other. A conflict is an error only under plans that reach it.
        String row = columns(
                "%1$s.id::bigint",
                "%1$s.customer_id::bigint", "%2$s", "%1$s.tenant::text COLLATE \"default\"", "%1$s.amount");
        String search =
                dice.of("", "", " SEARCH DEPTH FIRST BY id, tenant SET place", " SEARCH BREADTH FIRST BY id SET place");
        String cycle = dice.of(
                "",
                " CYCLE id SET looped USING path",
                " CYCLE tenant, customer_id SET looped TO 1 DEFAULT 0 USING path");
        // The last columns show what SEARCH and CYCLE have added.
        String shown = columns(
                "id",
                "customer_id" + (cycle.isEmpty() ? "" : " + looped::int"),
                "order_id",
                search.isEmpty() ? "tenant" : "(tenant || place::text)",
                "amount" + (cycle.isEmpty() || dice.oneIn(2) ? "" : " + length(path::text)"));
        return ("WITH RECURSIVE walk AS (SELECT %s FROM %s a WHERE %s %s SELECT %s FROM walk s %s %s b ON %s WHERE s.order_id < 2)"
                        + search + cycle + ", shared AS (SELECT " + shown + " FROM walk) ")
                .formatted(
                        row.formatted("a", "0"),
                        dice.among(tables),
                        condition(List.of("a"), 0),
                        dice.of("UNION", "UNION ALL"),
                        row.formatted("b", "s.order_id + 1"),
                        dice.of("JOIN", "JOIN", "LEFT JOIN"),
                        dice.among(tables),
                        dice.oneIn(6)
                                ? "b.id = s.id + 1 OR b.id = s.customer_id"
                                : equality(List.of("s"), List.of("b")));
    }

    /** Takes the first rows of a join, of its groups or of its ranks, as an application that shows a page does. */
    private String page(int depth) {
        List<String> own = new ArrayList<>();
        String from =
                from(own, List.of(), depth + 1, depth - 1) + (dice.oneIn(2) ? " WHERE " + condition(own, depth) : "");
        List<String> first = dice.oneIn(4) ? own : own.subList(0, 1);
        String key = dice.oneIn(5) ? value(first) : number(first);
        String direction = dice.of("", " DESC", " NULLS FIRST");
        String bounds = dice.of(" LIMIT 1", " LIMIT 2", " LIMIT 3 OFFSET 1", " LIMIT 1 + 1 OFFSET 2");
        String other = number(own);
        return switch (dice.below(26)) {
            case 15 ->
                "SELECT json_agg(%s ORDER BY %1$s)::text, percentile_disc(0.5) WITHIN GROUP (ORDER BY %s COLLATE \"C\")%s"
                        .formatted(other, word(own), from);
            case 16 ->
                "SELECT key FROM (SELECT %s AS key%s) keys, (SELECT id AS last FROM %s WHERE id = %d) page WHERE key >= last ORDER BY 1%s%s"
                        .formatted(key, from, dice.among(tables), dice.below(5), direction, bounds);
            case 17, 18 -> "SELECT %s, %s%s".formatted(key, tiedBySubquery(own), from);
            case 19 ->
                ("SELECT %s, ARRAY(WITH RECURSIVE up (id, level) AS (SELECT %s::bigint, 0 UNION %s SELECT b.customer_id, level + 1"
                                + " FROM up JOIN %s b ON b.id = up.id WHERE level < 2) SELECT id FROM up ORDER BY 1)%s")
                        .formatted(key, other, dice.of("", "ALL"), dice.among(tables), from);
            case 20 -> "SELECT count(*) FROM (SELECT DISTINCT %s%s%s) found".formatted(number(first), from, bounds);
            case 21 -> "SELECT %s, generate_series(1, 2) * 0%s ORDER BY 1%s%s".formatted(key, from, direction, bounds);
            case 22 ->
                "SELECT key, b.id FROM (SELECT %s AS id, %s AS key%s) a LEFT JOIN %s b ON b.id = a.id AND %s"
                        .formatted(key, other, from, dice.among(tables), subqueryTest(List.of("b"), 0));
            case 10, 11 ->
                windows(key, other, from, direction) + dice.of("", " ORDER BY key" + direction + ", other" + bounds);
            case 12 ->
                "SELECT %s(%s)%s%s".formatted(dice.of("min", "max"), key, dice.of("", ", max(" + other + ")"), from);
            case 13 ->
                "SELECT %s, json_agg(%s ORDER BY %2$s)::text, percentile_disc(0.5) WITHIN GROUP (ORDER BY %2$s)%s GROUP BY 1"
                        .formatted(number(first), other, from);
            case 14 ->
                "SELECT %s%s %s SELECT %s FROM (%s) other ORDER BY 1%s%s"
                        .formatted(
                                key,
                                from,
                                dice.of("UNION", "INTERSECT", "EXCEPT"),
                                dice.among(RandomTables.NUMBERS),
                                query(List.of(), 1),
                                direction,
                                bounds);
            case 0 ->
                "SELECT %s + 0, %s%s GROUP BY %1$s + 0 ORDER BY 1%s%s"
                        .formatted(key, aggregate(own), from, direction, bounds);
            case 1 ->
                "SELECT %s, %s%s GROUP BY 1, %2$s%s ORDER BY 1%s, 2%s"
                        .formatted(number(first), other, from, dice.of("", " HAVING count(*) > 1"), direction, bounds);
            case 9 ->
                "SELECT * FROM (SELECT %s, %s, %s OVER (PARTITION BY %1$s ORDER BY %2$s) AS place%s) ranked WHERE place > 0.6 ORDER BY 1%s, 2%s"
                        .formatted(key, other, dice.of("rank()", "cume_dist()"), from, direction, bounds);
            case 2 -> "SELECT DISTINCT %s, %s%s ORDER BY 1%s, 2%s".formatted(key, other, from, direction, bounds);
            case 3 ->
                "SELECT * FROM (SELECT %s, %s() OVER (ORDER BY %1$s%s) AS place%s) ranked WHERE place %s 3 ORDER BY 2, 1"
                        .formatted(
                                key,
                                dice.of("row_number", "rank", "dense_rank"),
                                direction,
                                from,
                                dice.of("<=", "<", "="));
            case 5 ->
                "SELECT * FROM (SELECT %s, %s, %s() OVER (PARTITION BY %2$s ORDER BY %1$s%s) AS place%s) ranked WHERE place <= 2"
                        .formatted(key, other, dice.of("row_number", "rank", "dense_rank"), direction, from);
            case 7 ->
                "SELECT %s%s ORDER BY 1%s%s".formatted(word(first) + " COLLATE \"en-x-icu\"", from, direction, bounds);
            case 8 ->
                "SELECT key, lag(key) OVER (ORDER BY key%s) FROM (SELECT %s AS key%s) keys"
                        .formatted(direction, key, from);
            case 6 ->
                "SELECT %s, %s%s ORDER BY 1%s%s"
                        .formatted(
                                key,
                                dice.of(
                                        "count(*) OVER ()",
                                        "sum(%s) OVER (ORDER BY %s%s)".formatted(other, key, direction)),
                                from,
                                direction,
                                bounds);
            case 4 -> "SELECT %s%s ORDER BY 1%s%s".formatted(key, from, direction, bounds);
            default ->
                "SELECT %s, %s, %s%s ORDER BY 1%s, 2, 3%s"
                        .formatted(
                                key,
                                other,
                                dice.oneIn(2) ? scalar(own, depth - 1) : word(own),
                                from,
                                direction,
                                bounds);
        };
    }

    /** Returns a correlated subquery in which only a further subquery reads the outer row. */
    private String tiedBySubquery(List<String> outer) {
        List<String> tied = List.of("tied");
        String rows = " FROM " + dice.among(tables) + " link WHERE " + equality(List.of("link"), outer);
        String link = number(List.of("link"));
        String test = switch (dice.below(3)) {
            case 0 -> number(tied) + " IN (SELECT " + link + rows + ")";
            case 1 -> number(tied) + " = (SELECT min(" + link + ")" + rows + ")";
            default -> "EXISTS (SELECT" + rows + " AND " + equality(List.of("link"), tied) + ")";
        };
        return "(SELECT %s FROM %s tied WHERE %s%s)"
                .formatted(
                        aggregate(tied), dice.among(tables), test, dice.oneIn(3) ? " AND " + condition(tied, 1) : "");
    }

    /** Calls window functions over distinct pairs of values. Those that could tell tied rows apart are ordered by both. */
    private String windows(String key, String other, String from, String direction) {
        List<String> calls = new ArrayList<>();
        String partition = dice.of("", "", "PARTITION BY key ", "PARTITION BY other % 2 ");
        String total = partition + "ORDER BY key" + direction + ", other";
        for (int count = 1 + dice.below(3); count > 0; count--) {
            String framed =
                    dice.of("sum(other)", "count(*)", "avg(key)", "min(other)", "count(key) FILTER (WHERE other > 2)");
            calls.add(
                    switch (dice.below(4)) {
                        case 0 ->
                            dice.of(
                                            "lead(other)",
                                            "lag(key, 2)",
                                            "lead(other, 2, other + 1)",
                                            "lag(other, -1)",
                                            "ntile(3)")
                                    + " OVER (" + total + ")";
                        case 1 ->
                            dice.of("percent_rank()", "cume_dist()", framed, framed) + " OVER (" + partition
                                    + "ORDER BY key" + direction
                                    + dice.of(
                                            "",
                                            " RANGE CURRENT ROW",
                                            " RANGE BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING",
                                            " GROUPS 1 PRECEDING")
                                    + ")";
                        default ->
                            dice.of(framed, framed, "first_value(other)", "last_value(key)", "nth_value(other, 2)")
                                    + " OVER (" + total + rows() + ")";
                    });
        }
        return "SELECT key, other, %s FROM (SELECT DISTINCT %s AS key, %s AS other%s) pairs"
                .formatted(String.join(", ", calls), key, other, from);
    }

    private String rows() {
        List<String> bounds = List.of(
                "UNBOUNDED PRECEDING",
                "2 PRECEDING",
                "1 PRECEDING",
                "CURRENT ROW",
                "1 FOLLOWING",
                "3 FOLLOWING",
                "UNBOUNDED FOLLOWING");
        int start = dice.below(bounds.size() - 1);
        int end = Math.max(1, start + dice.below(bounds.size() - start));
        return " ROWS BETWEEN " + bounds.get(start) + " AND " + bounds.get(end);
    }

    private String query(List<String> outer, int depth) {
        String body = select(outer, depth);
        if (depth > 0 && dice.oneIn(9)) {
            body += dice.of(" UNION ", " UNION ALL ", " UNION ALL ", " INTERSECT ", " EXCEPT ", " EXCEPT ALL ")
                    + select(outer, depth - 1);
        }
        return dice.oneIn(4)
                ? body + ordering() + dice.of("", " LIMIT 1", " LIMIT 3", " LIMIT 4 OFFSET 2", " LIMIT 1 + 1")
                : body;
    }

    private String ordering() {
        return " ORDER BY %s, 1, 2, 3, 4, 5"
                .formatted((1 + dice.below(5)) + dice.of("", " DESC", " NULLS FIRST", " DESC NULLS LAST"));
    }

    private String select(List<String> outer, int depth) {
        List<String> own = new ArrayList<>();
        String from = from(own, outer, depth, depth);
        List<String> all = new ArrayList<>(own);
        all.addAll(outer);
        List<String> conditions = new ArrayList<>();
        if (!outer.isEmpty()) {
            conditions.add(dice.oneIn(8) ? condition(all, 0) : equality(own, outer));
        }
        while (dice.below(5) < 2) {
            conditions.add(condition(dice.oneIn(4) ? all : own, depth));
        }
        from += conditions.isEmpty() ? "" : " WHERE " + String.join(" AND ", conditions);
        return dice.oneIn(3) ? grouped(own, from) : plain(own, from, depth);
    }

    private String plain(List<String> own, String from, int depth) {
        String third = switch (dice.below(10)) {
            case 0 ->
                dice.of(
                                "rank()",
                                "dense_rank()",
                                "count(*)",
                                "max(" + number(own) + ")",
                                "first_value(7)",
                                "count(*) FILTER (WHERE " + number(own) + " > 2)")
                        + " OVER (PARTITION BY " + number(own) + " ORDER BY " + number(own) + ")";
            case 1, 2 -> depth > 0 ? scalar(own, depth - 1) : number(own);
            case 3 -> depth > 0 ? "(" + condition(own, depth) + ")::int" : number(own);
            default -> value(own);
        };
        String alias = dice.among(own);
        String first = dice.oneIn(3) ? value(own) : alias + ".id";
        String second = dice.oneIn(3) ? value(own) : alias + ".customer_id";
        return (dice.oneIn(7) ? "SELECT DISTINCT " : "SELECT ")
                + columns(first, second, third, word(own), dice.among(own) + ".amount")
                + from;
    }

    private String grouped(List<String> own, String from) {
        List<String> keys = new ArrayList<>();
        String first = dice.oneIn(4) ? aggregate(own) : key(keys, number(own));
        String second = dice.oneIn(4) ? key(keys, number(own)) : aggregate(own);
        String word = dice.oneIn(4) ? key(keys, word(own)) : "min(" + word(own) + ")";
        String amount = dice.of("sum", "avg", "max") + "(" + dice.among(own) + ".amount)::numeric(8,2)";
        String groups = String.join(", ", keys);
        String third = !keys.isEmpty() && dice.oneIn(8) ? "grouping(" + groups + ")::bigint" : aggregate(own);
        String sets = dice.oneIn(4)
                ? dice.of("ROLLUP (%s)", "CUBE (%s)", "GROUPING SETS ((%s), (), ())")
                        .formatted(groups)
                : groups;
        return "SELECT " + columns(first, second, third, word, amount) + from
                + (keys.isEmpty() ? "" : " GROUP BY " + sets)
                + (dice.oneIn(5) ? " HAVING " + aggregate(own) + " > " + dice.below(3) : "");
    }

    private static String key(List<String> keys, String column) {
        keys.add(column);
        return column;
    }

    private String aggregate(List<String> own) {
        String call = dice.oneIn(4)
                ? "count(*)"
                : dice.of("count(", "count(", "min(", "max(", "sum(", "avg(", "var_pop(", dice.of("total(", "negated("))
                        + (dice.oneIn(5) ? "DISTINCT " : "") + number(own) + ")";
        return "(" + call + (dice.oneIn(8) ? " FILTER (WHERE " + condition(own, 0) + ")" : "") + ")::bigint";
    }

    private static String columns(String id, String customer, String order, String tenant, String amount) {
        return "%s AS id, %s AS customer_id, %s AS order_id, %s AS tenant, %s AS amount"
                .formatted(id, customer, order, tenant, amount);
    }

    private String from(List<String> own, List<String> outer, int width, int depth) {
        StringBuilder from = new StringBuilder(" FROM ").append(item(own, List.of(), depth));
        for (int joins = dice.below(width + (outer.isEmpty() ? 2 : 1)); joins > 0; joins--) {
            List<String> left = List.copyOf(own);
            if (width > 0 && dice.oneIn(5)) {
                from.append(dice.of(" JOIN LATERAL ", " LEFT JOIN LATERAL "))
                        .append(item(own, left, Math.max(1, depth)))
                        .append(" ON ")
                        .append(dice.oneIn(5) ? condition(own, 0) : "true");
                continue;
            }
            String kind =
                    dice.of(" JOIN ", " JOIN ", " JOIN ", " LEFT JOIN ", " LEFT JOIN ", " RIGHT JOIN ", " FULL JOIN ");
            from.append(kind).append(item(own, List.of(), depth)).append(" ON ");
            boolean loose = !kind.contains("FULL") && dice.oneIn(10);
            if (depth > 0 && !kind.contains("FULL") && dice.oneIn(10)) {
                from.append("%s.id = (SELECT max(id) FROM %s latest WHERE %s)"
                        .formatted(own.getLast(), dice.among(tables), equality(List.of("latest"), left)));
                continue;
            }
            from.append(loose ? condition(own, 0) : equality(left, List.of(own.getLast())));
            from.append(dice.oneIn(4) ? " AND " + condition(own, dice.oneIn(5) ? depth : 0) : "");
            // The router has no regular expressions, so Postgres runs this join.
            from.append(dice.oneIn(15) ? " AND " + word(left) + " COLLATE \"C\" ~ " + own.getLast() + ".tenant" : "");
        }
        return from.toString();
    }

    private String item(List<String> own, List<String> lateral, int depth) {
        String source = callsFunctions && dice.oneIn(lateral.isEmpty() ? 12 : 3)
                ? "rows_of(" + (lateral.isEmpty() ? dice.below(8) : number(lateral)) + ")"
                : !lateral.isEmpty() || (depth > 0 && dice.oneIn(5))
                        ? "(" + query(lateral, depth - 1) + ")"
                        : dice.among(tables);
        own.add("t" + ++aliases);
        return source + " " + own.getLast();
    }

    private String equality(List<String> left, List<String> right) {
        return dice.oneIn(8) ? word(left) + " = " + word(right) : number(left) + " = " + number(right);
    }

    private String condition(List<String> scope, int depth) {
        if (depth > 0 && dice.oneIn(2)) {
            return subqueryTest(scope, depth - 1);
        }
        return switch (dice.below(12)) {
            case 0, 1, 2 -> number(scope) + " = " + dice.below(8);
            case 3 ->
                number(scope) + dice.of(" IN (", " NOT IN (") + dice.below(8) + ", " + dice.of("1", "6", "NULL") + ")";
            case 4 -> number(scope) + dice.of(" IS NULL", " IS NOT NULL");
            case 5 -> word(scope) + dice.of(" = ", " < ") + dice.among(RandomTables.WORDS);
            case 6 -> "(" + condition(scope, depth) + dice.of(" OR ", " OR NOT ") + condition(scope, 0) + ")";
            case 7 -> number(scope) + " IS NOT DISTINCT FROM " + dice.of(number(scope), "2", "NULL");
            case 8 -> equality(scope, scope);
            default -> value(scope) + dice.of(" < ", " >= ", " <> ") + value(scope);
        };
    }

    private String subqueryTest(List<String> scope, int depth) {
        List<String> outer = dice.oneIn(2) ? scope : List.of();
        return switch (dice.below(4)) {
            case 0 -> dice.of("", "NOT ") + "EXISTS (" + column(scope, depth) + ")";
            case 1 -> number(scope) + dice.of(" = ", " > ") + scalar(outer, depth);
            default -> number(scope) + dice.of(" IN (", " IN (", " NOT IN (", " >= ALL (") + column(outer, depth) + ")";
        };
    }

    private String column(List<String> outer, int depth) {
        return "SELECT " + dice.among(RandomTables.NUMBERS) + " FROM (" + query(outer, depth) + ") s";
    }

    private String scalar(List<String> outer, int depth) {
        String rows = column(outer, depth);
        return switch (dice.below(5)) {
            case 0 -> "(" + rows + " ORDER BY 1 LIMIT 1)";
            case 1 -> "(ARRAY(" + rows + " ORDER BY 1 DESC))[2]";
            case 2 -> "(SELECT (array_agg(x))[2] FROM (" + rows + " ORDER BY 1 LIMIT 3) s (x))";
            default ->
                "(SELECT " + dice.of("count(*)", "max(x)", "coalesce(min(x), 1)") + " FROM (" + rows + ") s (x))";
        };
    }

    private String value(List<String> scope) {
        return switch (dice.below(10)) {
            case 0 -> "coalesce(" + number(scope) + ", 3)";
            case 1 -> number(scope) + " + 1";
            case 2 -> dice.of("length(md5(", "length(initcap(", "ascii(reverse(") + word(scope) + "))";
            case 3 -> "(" + dice.below(8) + " + 0)";
            default -> number(scope);
        };
    }

    private String number(List<String> scope) {
        String column = dice.among(scope) + "." + (dice.oneIn(3) ? "id" : dice.among(RandomTables.NUMBERS));
        return callsFunctions && dice.oneIn(5) ? (dice.oneIn(6) ? "anew(" : "same(") + column + ")" : column;
    }

    private String word(List<String> scope) {
        return dice.among(scope) + ".tenant";
    }
}
