package dev.neki.parser.format;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/**
 * Lays out a query or a write. A simple one that fits stays on one line, and any other has a line for each clause. A clause
 * that is too long has its keyword alone, and a line for each item or condition.
 */
final class QueryLayout {
    /** The keywords that a query or a write can begin with. */
    static final Set<String> STARTS =
            Set.of("select", "with", "values", "insert", "update", "delete", "merge", "table");

    private static final Set<String> SET_OPERATORS = Set.of("union", "intersect", "except");
    private static final Set<String> JOIN_WORDS =
            Set.of("natural", "cross", "inner", "left", "right", "full", "outer", "join");

    /** Keywords that belong to the one that begins a clause. */
    private static final Set<String> HEAD_WORDS = Set.of("by", "all", "distinct", "recursive", "strict");

    private final Parts parts;

    /** The keyword that began the clause which is being read. */
    private String clause;

    private QueryLayout(Parts parts) {
        this.parts = parts;
        this.clause = parts.key(0);
    }

    /** Tells whether what stands in parentheses is a query, a join, a window or a filter. */
    static boolean hasClauses(Parts parts) {
        return STARTS.contains(parts.key(0))
                || parts.is(0, "where", "partition", "order")
                || parts.has("join")
                || parts.find(0, SET_OPERATORS) < parts.size();
    }

    static Doc query(Parts parts) {
        List<Parts> clauses = parts.cutBefore(new QueryLayout(parts)::startsClause);
        List<Doc> docs = new ArrayList<>();
        boolean simple = true;
        for (Parts clause : clauses) {
            docs.add(docs.isEmpty() ? Doc.EMPTY : Doc.line(0));
            docs.add(clause(clause));
            String key = clause.key(0);
            simple &= !SET_OPERATORS.contains(key)
                    && !(JOIN_WORDS.contains(key) && STARTS.contains(parts.key(0)))
                    && !key.equals("merge")
                    && !(key.equals("with") && docs.size() == 2);
        }
        return Doc.group(docs, !simple);
    }

    private boolean startsClause(int index) {
        String key = parts.key(index);
        boolean starts = clause.equals("when")
                ? parts.is(index, "when", "returning")
                : switch (key) {
                    case "select",
                            "perform",
                            "where",
                            "having",
                            "window",
                            "order",
                            "limit",
                            "offset",
                            "fetch",
                            "returning",
                            "union",
                            "intersect",
                            "except",
                            "insert",
                            "delete",
                            "merge",
                            "when" -> true;
                    case "from" -> !parts.is(index - 1, "delete", "rows") && !isDistinctFrom(index);
                    case "group" -> !parts.is(index - 1, "within");
                    case "for" -> parts.is(index + 1, "update", "no", "share", "key", "read");
                    case "values" -> !parts.is(index - 1, "default");
                    case "update", "table" -> clause.equals("with") || clause.equals("insert");
                    case "into" -> !parts.is(index - 1, "insert", "merge");
                    case "set" -> !clause.equals("with");
                    case "using" -> clause.equals("delete") || clause.equals("merge");
                    case "on" -> parts.is(index + 1, "conflict");
                    case "with" ->
                        clause.equals("insert") || parts.is(index + 1, "data", "no", "check", "local", "cascaded");
                    case "rows", "range", "groups" -> parts.is(0, "partition", "order");
                    default -> JOIN_WORDS.contains(key) && !JOIN_WORDS.contains(parts.key(index - 1));
                };
        starts |= SET_OPERATORS.contains(clause) && !HEAD_WORDS.contains(key);
        clause = starts ? key : clause;
        return starts;
    }

    private boolean isDistinctFrom(int from) {
        return parts.is(from - 1, "distinct") && parts.is(from - 2, "is", "not");
    }

    private static Doc clause(Parts clause) {
        String key = clause.key(0);
        if (JOIN_WORDS.contains(key) || key.equals("using")) {
            return join(clause);
        }
        return switch (key) {
            case "with" -> commonTables(clause);
            case "when" -> mergeAction(clause);
            case "select", "perform" -> headed(clause, true);
            case "from",
                    "where",
                    "group",
                    "having",
                    "window",
                    "order",
                    "partition",
                    "returning",
                    "values",
                    "set",
                    "into" -> headed(clause, false);
            default -> ExpressionLayout.expression(clause);
        };
    }

    /** Lays out a keyword and its items. A single item begins on the keyword's line, unless it {@code standsApart}. */
    static Doc headed(Parts clause, boolean standsApart) {
        int length = 1;
        while (HEAD_WORDS.contains(clause.key(length))) {
            length += clause.is(length + 1, "on") ? 3 : 1;
        }
        Doc head = ExpressionLayout.unbroken(clause.upTo(length));
        Parts body = clause.from(length);
        if (body.isEmpty() || body.is(0, ";")) {
            return ExpressionLayout.unbroken(clause);
        }
        boolean apart = standsApart || body.has(",") || ExpressionLayout.isChain(body);
        boolean rows = clause.is(0, "values") && body.cutAfter(",").size() > 3;
        return Doc.group(List.of(head, apart ? Doc.line(1) : Doc.SPACE, ExpressionLayout.items(body, 1)), rows);
    }

    /** The condition stays on the join's line if it fits. Otherwise ON and each AND have a line. */
    private static Doc join(Parts clause) {
        int on = clause.find(0, Set.of("on"));
        if (on == clause.size() || clause.has(",")) {
            return clause.is(0, "using") ? headed(clause, false) : ExpressionLayout.expression(clause);
        }
        Doc table = ExpressionLayout.expression(clause.upTo(on));
        Parts condition = clause.from(on);
        List<Parts> conjuncts = condition.has("or") ? List.of(condition) : ExpressionLayout.conjuncts(condition);
        List<Doc> docs = new ArrayList<>();
        conjuncts.forEach(conjunct -> docs.add(Doc.concat(Doc.line(1), BracketLayout.led(conjunct))));
        return Doc.concat(table, Doc.group(docs, false));
    }

    private static Doc commonTables(Parts clause) {
        List<Doc> docs = new ArrayList<>();
        // The commas of SEARCH and CYCLE are among columns, and those between tables come before a name and AS.
        for (Parts table : clause.cutBefore(index -> clause.is(index - 1, ",") && clause.is(index + 1, "as", "("))) {
            docs.add(docs.isEmpty() ? Doc.EMPTY : Doc.hardLine(0));
            docs.add(ExpressionLayout.expression(table));
        }
        return Doc.group(docs, false);
    }

    private static Doc mergeAction(Parts clause) {
        int then = clause.find(0, Set.of("then"));
        return Doc.group(ExpressionLayout.expression(clause.upTo(then + 1)), Doc.line(1), query(clause.from(then + 1)));
    }
}
