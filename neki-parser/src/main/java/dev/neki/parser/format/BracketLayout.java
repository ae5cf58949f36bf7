package dev.neki.parser.format;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/** Lays out what stands in a pair of brackets: on one line if it fits, and otherwise indented on lines of its own. */
final class BracketLayout {
    /** Parentheses around no more characters than this, such as those of {@code numeric(10, 2)}, never break. */
    private static final int LONGEST_UNBROKEN = 12;

    private BracketLayout() {}

    static Doc part(Part part) {
        return switch (part) {
            case Word word -> word.doc();
            case Part.Bracketed bracketed -> bracketed(bracketed, false);
        };
    }

    /** Lays out brackets; if {@code broken}, on several lines even where they would fit on one. */
    static Doc bracketed(Part.Bracketed part, boolean broken) {
        Parts contents = part.contents();
        if (part.key().equals("case")) {
            return caseExpression(part);
        }
        if (part.key().equals("atomic")) {
            return around(
                    part,
                    contents.isEmpty() ? Doc.EMPTY : Doc.concat(Doc.hardLine(1), statements(contents)),
                    Doc.hardLine(0),
                    true);
        }
        if (!broken && isShort(part)) {
            return Doc.concat(
                    part.first().doc(),
                    ExpressionLayout.unbroken(contents),
                    part.last().doc());
        }
        Doc inside = contents.isEmpty() ? Doc.EMPTY : contents(contents);
        return around(part, Doc.concat(Doc.softLine(1), inside), Doc.softLine(0), broken);
    }

    private static Doc around(Part.Bracketed part, Doc inside, Doc lastLine, boolean broken) {
        return Doc.group(
                List.of(
                        part.first().doc(),
                        inside,
                        Doc.closing(1, lastLine, part.last().doc())),
                broken);
    }

    private static Doc contents(Parts contents) {
        if (contents.has(";")) {
            return statements(contents);
        }
        return QueryLayout.hasClauses(contents) ? QueryLayout.query(contents) : ExpressionLayout.items(contents, 1);
    }

    private static Doc statements(Parts contents) {
        List<Doc> docs = new ArrayList<>();
        for (Parts statement : contents.cutAfter(";")) {
            docs.add(docs.isEmpty() ? Doc.EMPTY : Doc.hardLine(1));
            docs.add(StatementLayout.statement(statement));
        }
        return Doc.concat(docs);
    }

    private static boolean isShort(Part.Bracketed part) {
        int length = 0;
        for (Part each : part.contents().list()) {
            if (!(each instanceof Word word) || word.comments().fresh()) {
                return false;
            }
            length += word.text().length();
        }
        return length <= LONGEST_UNBROKEN && !part.last().comments().fresh();
    }

    /** A CASE with several WHENs always has a line for each. */
    private static Doc caseExpression(Part.Bracketed part) {
        Parts contents = part.contents();
        int firstWhen = contents.find(0, Set.of("when"));
        List<Doc> docs = new ArrayList<>();
        if (firstWhen > 0) {
            docs.add(Doc.concat(Doc.SPACE, ExpressionLayout.expression(contents.upTo(firstWhen))));
        }
        Parts branches = contents.from(firstWhen);
        int whens = 0;
        for (Parts branch : branches.cutBefore(index -> branches.is(index, "when", "else"))) {
            int then = branch.find(0, Set.of("then"));
            docs.add(Doc.line(1));
            docs.add(
                    then == branch.size()
                            ? led(branch)
                            : Doc.group(led(branch.upTo(then)), Doc.line(1), led(branch.from(then))));
            whens += then == branch.size() ? 0 : 1;
        }
        return around(part, Doc.concat(docs), Doc.line(0), whens > 1);
    }

    /** Lays out a keyword and the expression after it. */
    static Doc led(Parts parts) {
        Doc keyword = part(parts.get(0));
        return parts.size() == 1
                ? keyword
                : Doc.concat(
                        keyword,
                        parts.get(1).first().glued() ? Doc.EMPTY : Doc.SPACE,
                        ExpressionLayout.expression(parts.from(1)));
    }
}
