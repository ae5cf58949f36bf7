package dev.neki.parser.format;

import dev.neki.parser.SqlToken.Kind;
import java.util.ArrayList;
import java.util.List;

/**
 * A token as it will be written, with the comments around it.
 *
 * @param key a keyword in lower case, or a symbol; empty for a name, a type, a constant or a prefix operator
 * @param glued whether no space goes between it and the word before
 */
record Word(Kind kind, String text, String key, boolean glued, Comments comments) implements Part {
    Word withText(String replacement) {
        return new Word(kind, replacement, key, glued, comments);
    }

    @Override
    public Word first() {
        return this;
    }

    @Override
    public Word last() {
        return this;
    }

    boolean isKeyword() {
        return kind == Kind.KEYWORD;
    }

    Doc doc() {
        List<Doc> docs = new ArrayList<>();
        comments.before().forEach(comment -> docs.add(Doc.text(comment + " ")));
        docs.add(Doc.text(text));
        comments.after().forEach(comment -> docs.add(new Doc.Text(" " + comment, !comment.startsWith("--"))));
        Doc line = docs.size() == 1 ? docs.getFirst() : Doc.concat(docs);
        return comments.fresh() ? new Doc.Fresh(comments.headings(), line) : line;
    }
}
