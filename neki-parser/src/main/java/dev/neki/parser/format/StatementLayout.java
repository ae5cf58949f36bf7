package dev.neki.parser.format;

import static java.util.stream.Collectors.joining;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Pattern;

/** Chooses a statement's layout by the keywords that it begins with. */
final class StatementLayout {
    private static final String CREATE = "create (or replace )?((global|local|temp|temporary|unlogged|unique|constraint"
            + "|foreign|materialized|recursive|event) )*";

    /** A keyword after one of these goes on with its clause. */
    private static final Set<String> CONTINUED =
            Set.of("no", "not", "on", "external", "null", "by", "with", "option", "initially", "begin", "as", "start");

    private static final List<Form> FORMS = List.of(
            new Form("(select|perform|with|values|insert|update|delete|merge|table|\\()", QueryLayout::query),
            new Form(CREATE + "(function|procedure)", StatementLayout::routine),
            new Form(CREATE + "table", StatementLayout::createTable),
            new Form(CREATE + "view|prepare", parts -> withQuery(parts, after(parts, "as"), 0)),
            new Form(CREATE + "rule", StatementLayout::rule),
            new Form(CREATE + "index", clauses("on", "include", "with", "tablespace", "where")),
            new Form(
                    CREATE + "trigger",
                    clauses("before", "after", "instead", "referencing", "for", "when", "execute", "deferrable")),
            new Form("(create|alter) policy", clauses("as", "for", "to", "using", "with")),
            new Form(
                    CREATE + "sequence|alter sequence",
                    clauses(
                            "as",
                            "start",
                            "restart",
                            "increment",
                            "minvalue",
                            "maxvalue",
                            "no",
                            "cache",
                            "cycle",
                            "owned")),
            new Form("create domain", clauses("default", "constraint", "check")),
            new Form("create schema", StatementLayout::schema),
            new Form("create type", StatementLayout::createTable),
            new Form("alter (foreign )?table|alter (materialized )?view", StatementLayout::alterTable),
            new Form("grant|revoke|alter default", clauses("grant", "revoke", "on", "to", "from")),
            new Form("comment|security", clauses("is")),
            new Form("explain", parts -> withQuery(parts, explained(parts), 0)),
            new Form("declare", parts -> withQuery(parts, after(parts, "for"), 0)),
            // The rest are PL/pgSQL's.
            new Form("return query", parts -> withQuery(parts, 2, 1)),
            new Form("open|_ (no )?(scroll )?cursor", parts -> withQuery(parts, after(parts, "for", "is"), 1)),
            new Form("execute|raise", StatementLayout::withArguments));

    /** A layout, for the statements whose first keys match a pattern; a name's is an underscore there. */
    private record Form(Pattern start, Function<Parts, Doc> layout) {
        Form(String start, Function<Parts, Doc> layout) {
            this(Pattern.compile("(" + start + ") "), layout);
        }
    }

    private StatementLayout() {}

    /** Lays out a statement, with its semicolon if it has one. */
    static Doc statement(Parts parts) {
        if (parts.size() > 1 && parts.is(parts.size() - 1, ";")) {
            return Doc.concat(statement(parts.upTo(parts.size() - 1)), BracketLayout.part(parts.get(parts.size() - 1)));
        }
        String start = parts.upTo(8).list().stream()
                .map(part -> part.key().isEmpty() ? "_ " : part.key() + " ")
                .collect(joining());
        return FORMS.stream()
                .filter(form -> form.start().matcher(start).lookingAt())
                .findFirst()
                .map(form -> form.layout().apply(parts))
                .orElseGet(() -> ExpressionLayout.expression(parts));
    }

    private static int after(Parts parts, String... keys) {
        return parts.find(0, Set.of(keys)) + 1;
    }

    private static int explained(Parts parts) {
        int index = 1;
        while (parts.is(index, "analyze", "analyse", "verbose")
                || (index == 1
                        && parts.get(1) instanceof Part.Bracketed options
                        && parts.size() > 2
                        && !QueryLayout.hasClauses(options.contents()))) {
            index++;
        }
        return index;
    }

    /** Lays out a heading and the statement that begins at an index, if any does. */
    private static Doc withQuery(Parts parts, int start, int levels) {
        if (start >= parts.size()) {
            return ExpressionLayout.expression(parts);
        }
        return Doc.group(
                ExpressionLayout.expression(parts.upTo(start)), Doc.line(levels), statement(parts.from(start)));
    }

    /** Returns the layout that gives a long statement an indented line for each clause. */
    private static Function<Parts, Doc> clauses(String... keys) {
        return parts -> lines(cutAt(parts, keys), 1, ExpressionLayout::expression, false);
    }

    private static List<Parts> cutAt(Parts parts, String... keys) {
        return parts.cutBefore(index -> parts.is(index, keys)
                && !CONTINUED.contains(parts.key(index - 1))
                && !(parts.is(index, "check") && parts.is(index - 2, "constraint")));
    }

    private static Doc lines(List<Parts> clauses, int levels, Function<Parts, Doc> layout, boolean broken) {
        List<Doc> docs = new ArrayList<>();
        for (Parts clause : clauses) {
            docs.add(docs.isEmpty() ? Doc.EMPTY : Doc.line(levels));
            docs.add(layout.apply(clause));
        }
        return Doc.group(docs, broken);
    }

    /** A table or a composite type with several columns has a line for each. */
    private static Doc createTable(Parts parts) {
        int as = parts.find(0, Set.of("as"));
        if (as < parts.size() && !parts.is(1, "type")) {
            return withQuery(parts, as + 1, 0);
        }
        int open = parts.find(0, Set.of("("));
        if (open == parts.size()
                || parts.is(open - 1, "in", "from", "with", "enum")
                || !(parts.get(open) instanceof Part.Bracketed columns)) {
            return clauses("partition", "for", "default").apply(parts);
        }
        Doc rest = open + 1 == parts.size()
                ? Doc.EMPTY
                : Doc.concat(new Doc.Line(Doc.When.NEEDED, true, 0), ExpressionLayout.expression(parts.from(open + 1)));
        return Doc.group(
                ExpressionLayout.expression(parts.upTo(open)),
                Doc.SPACE,
                BracketLayout.bracketed(
                        columns,
                        columns.contents().has(",") && !parts.upTo(open).has("partition")),
                rest);
    }

    /** Several actions have a line each. */
    private static Doc alterTable(Parts parts) {
        int name = 0;
        while (name < parts.size() && parts.get(name).first().isKeyword()) {
            name++;
        }
        int actions = name;
        while (actions < parts.size() && !parts.get(actions).first().isKeyword()) {
            actions++;
        }
        if (actions == parts.size()) {
            return ExpressionLayout.expression(parts);
        }
        return Doc.group(
                List.of(
                        ExpressionLayout.words(parts.upTo(actions)),
                        Doc.line(1),
                        ExpressionLayout.items(parts.from(actions), 1)),
                parts.has(","));
    }

    /** What follows a body of several lines stays on the line of its closing quote. */
    private static Doc routine(Parts parts) {
        int body = 0;
        while (body < parts.size() && !parts.get(body).first().text().contains("\n")) {
            body++;
        }
        List<Parts> clauses = cutAt(
                parts.upTo(body + 1),
                "returns",
                "language",
                "immutable",
                "stable",
                "volatile",
                "strict",
                "called",
                "external",
                "security",
                "parallel",
                "cost",
                "rows",
                "set",
                "support",
                "as",
                "begin",
                "return");
        Doc head = lines(clauses, 0, StatementLayout::routineClause, body < parts.size());
        return body + 1 >= parts.size()
                ? head
                : Doc.concat(head, Doc.SPACE, ExpressionLayout.expression(parts.from(body + 1)));
    }

    private static Doc routineClause(Parts clause) {
        return clause.is(0, "as") ? BracketLayout.led(clause) : ExpressionLayout.expression(clause);
    }

    private static Doc withArguments(Parts parts) {
        return lines(
                parts.cutBefore(index -> parts.is(index, "into", "using")),
                1,
                clause -> clause.is(0, "into", "using")
                        ? QueryLayout.headed(clause, false)
                        : ExpressionLayout.expression(clause),
                false);
    }

    private static Doc rule(Parts parts) {
        int action = after(parts, "do");
        action += parts.is(action, "also", "instead") ? 1 : 0;
        Doc head = lines(
                parts.upTo(action).cutBefore(index -> parts.is(index, "on", "where", "do")),
                1,
                ExpressionLayout::expression,
                false);
        return Doc.group(
                head, parts.is(action, "(", "nothing") ? Doc.SPACE : Doc.line(1), statement(parts.from(action)));
    }

    private static Doc schema(Parts parts) {
        List<Parts> elements = parts.cutBefore(
                index -> parts.is(index, "create", "grant") && !parts.is(index - 1, "grant", ",", "with"));
        return lines(
                elements,
                1,
                element -> element.is(1, "schema") ? ExpressionLayout.words(element) : statement(element),
                elements.size() > 1);
    }
}
