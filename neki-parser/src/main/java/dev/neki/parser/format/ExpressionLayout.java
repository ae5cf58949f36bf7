package dev.neki.parser.format;

import dev.neki.parser.SqlToken.Kind;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Function;

/** Lays out lists, expressions and any other run of words, breaking at the operators that bind least first. */
final class ExpressionLayout {
    private static final List<Set<String>> ARITHMETIC = List.of(Set.of("||"), Set.of("+", "-"), Set.of("*", "/", "%"));

    /** These bind less tightly than arithmetic. A line breaks at one only if its right side cannot begin there. */
    private static final Set<String> COMPARISONS =
            Set.of("=", ":=", "=>", "<", ">", "<=", ">=", "<>", "!=", "in", "is", "like", "ilike", "between", "and");

    /** Keywords at which a long definition or call goes on to another line. */
    private static final Set<String> PHRASES = Set.of(
            "constraint",
            "references",
            "check",
            "default",
            "generated",
            "unique",
            "primary",
            "foreign",
            "exclude",
            "on",
            "deferrable",
            "using",
            "with",
            "where",
            "order",
            "filter",
            "within",
            "from",
            "for",
            "to",
            "partition",
            "inherits",
            "tablespace",
            "options",
            "passing",
            "returning",
            "columns",
            "include",
            "server");

    /** More constants than this in a list fill their lines, and do not take one each. */
    private static final int LONGEST_UNFILLED = 10;

    private ExpressionLayout() {}

    /** Lays out items that are separated by commas, or else by AND or OR, each after a line of so many levels in the caller's group. */
    static Doc items(Parts parts, int levels) {
        List<Parts> items = parts.cutAfter(",");
        if (items.size() == 1) {
            return logic(parts, levels);
        }
        boolean fills = items.size() > LONGEST_UNFILLED && items.stream().allMatch(ExpressionLayout::isConstant);
        List<Doc> docs = new ArrayList<>();
        for (Parts item : items) {
            docs.add(
                    docs.isEmpty()
                            ? Doc.EMPTY
                            : new Doc.Line(fills ? Doc.When.NEEDED : Doc.When.WITH_GROUP, true, levels));
            docs.add(expression(item));
        }
        return Doc.concat(docs);
    }

    /** Lays out one item, whose later lines are indented. */
    static Doc expression(Parts parts) {
        return parts.size() == 1 ? BracketLayout.part(parts.get(0)) : Doc.group(logic(parts, 1));
    }

    /** Puts the outermost AND or OR after lines of so many levels in the caller's group. */
    private static Doc logic(Parts parts, int levels) {
        List<Parts> alternatives = parts.cutBefore(index -> parts.is(index, "or") && !isEventOrReplace(parts, index));
        if (alternatives.size() > 1) {
            return chain(alternatives, levels, ExpressionLayout::expression);
        }
        List<Parts> conjuncts = conjuncts(parts);
        return conjuncts.size() > 1 ? chain(conjuncts, levels, ExpressionLayout::comparison) : comparison(parts);
    }

    /** Tells whether parts are joined by AND or OR. */
    static boolean isChain(Parts parts) {
        return parts.has("or") || conjuncts(parts).size() > 1;
    }

    /** Cuts before each AND that is not BETWEEN's. */
    static List<Parts> conjuncts(Parts parts) {
        int[] openBetweens = {0};
        return parts.cutBefore(index -> {
            openBetweens[0] += parts.is(index - 1, "between") ? 1 : 0;
            if (parts.is(index, "and") && openBetweens[0] > 0) {
                openBetweens[0]--;
                return false;
            }
            return parts.is(index, "and");
        });
    }

    private static boolean isEventOrReplace(Parts parts, int or) {
        return parts.is(or + 1, "replace", "insert", "update", "delete", "truncate");
    }

    private static boolean isConstant(Parts item) {
        return item.size() <= 3
                && item.list().stream()
                        .allMatch(part -> part instanceof Word word
                                && (word.kind() == Kind.NUMBER
                                        || word.kind() == Kind.STRING
                                        || word.kind() == Kind.PARAMETER
                                        || Set.of(",", "-", "null", "true", "false")
                                                .contains(word.key().isEmpty() ? word.text() : word.key())));
    }

    private static Doc chain(List<Parts> operands, int levels, Function<Parts, Doc> layout) {
        List<Doc> docs = new ArrayList<>(List.of(layout.apply(operands.getFirst())));
        for (Parts operand : operands.subList(1, operands.size())) {
            docs.add(operand.get(0).first().glued() ? Doc.softLine(levels) : Doc.line(levels));
            docs.add(BracketLayout.part(operand.get(0)));
            if (operand.size() > 1) {
                docs.add(operand.get(1).first().glued() ? Doc.EMPTY : Doc.SPACE);
                docs.add(layout.apply(operand.from(1)));
            }
        }
        return Doc.concat(docs);
    }

    /** Cuts a run into phrases and the sides of comparisons, which take a new line only if they need one. */
    private static Doc comparison(Parts parts) {
        List<Doc> docs = new ArrayList<>();
        for (Parts phrase : parts.cutBefore(index -> startsPhrase(parts, index))) {
            if (!docs.isEmpty()) {
                boolean constraint = phrase.is(0, "check", "generated", "default", "references", "foreign", "exclude");
                docs.add(new Doc.Line(constraint ? Doc.When.UNLESS_WHOLE : Doc.When.NEEDED, true, 1));
            }
            docs.add(arithmetic(phrase, 0));
        }
        return docs.size() == 1 ? docs.getFirst() : Doc.group(docs, false);
    }

    private static boolean startsPhrase(Parts parts, int index) {
        if (parts.get(index).first().glued() || parts.is(index, "null", "not")) {
            return false;
        }
        return parts.is(index - 1, ",")
                || parts.is(index, "and")
                || (COMPARISONS.contains(parts.key(index - 1))
                        && parts.get(index - 1).first().kind() != Kind.KEYWORD
                        && parts.get(index) instanceof Word)
                || (PHRASES.contains(parts.key(index)) && !parts.is(index - 1, "by", "set", "distinct", "not"));
    }

    private static Doc arithmetic(Parts parts, int level) {
        if (level == ARITHMETIC.size() || parts.size() < 3) {
            return words(parts);
        }
        List<Parts> operands = parts.cutBefore(index -> ARITHMETIC.get(level).contains(parts.key(index))
                && !parts.get(index).first().glued());
        return operands.size() == 1
                ? arithmetic(parts, level + 1)
                : Doc.group(chain(operands, 1, operand -> arithmetic(operand, level + 1)));
    }

    /** Lays out a few words that always stay on one line. */
    static Doc unbroken(Parts parts) {
        List<Doc> docs = new ArrayList<>();
        for (Part part : parts.list()) {
            docs.add(docs.isEmpty() || part.first().glued() ? Doc.EMPTY : Doc.SPACE);
            docs.add(BracketLayout.part(part));
        }
        return Doc.concat(docs);
    }

    /** Lays out words that stay on one line unless that is too long. */
    static Doc words(Parts parts) {
        List<Doc> docs = new ArrayList<>();
        for (int index = 0; index < parts.size(); index++) {
            Part part = parts.get(index);
            if (index > 0 && !part.first().glued()) {
                boolean operator = part.first().kind() == Kind.OPERATOR;
                docs.add(
                        part instanceof Part.Bracketed
                                        || (COMPARISONS.contains(part.key())
                                                && !part.first().isKeyword())
                                        || parts.get(index - 1).last().kind() == Kind.OPERATOR
                                ? Doc.SPACE
                                : new Doc.Line(operator ? Doc.When.NEEDED : Doc.When.LAST_RESORT, true, 1));
            }
            docs.add(BracketLayout.part(part));
        }
        return docs.size() == 1 ? docs.getFirst() : Doc.group(docs, false);
    }
}
