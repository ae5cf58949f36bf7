package dev.neki.server.check;

import com.google.common.html.HtmlEscapers;
import java.util.Arrays;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A piece of a page. Text gets into one only through {@link #text}, which escapes it. */
final class Html {
    static final Html NONE = new Html("");

    private final String markup;

    private Html(String markup) {
        this.markup = markup;
    }

    static Html text(String text) {
        return new Html(HtmlEscapers.htmlEscaper().escape(Wording.visible(text)));
    }

    /** Makes an element. The tag is one of this package's constants, and may have attributes: {@code p class=note}. */
    static Html element(String tag, Html... children) {
        return element(tag, Arrays.stream(children));
    }

    static Html element(String tag, String text) {
        return element(tag, text(text));
    }

    static Html element(String tag, Stream<Html> children) {
        return new Html("<" + tag + ">" + all(children) + "</" + tag.split(" ", 2)[0] + ">");
    }

    static Html all(Stream<Html> pieces) {
        return new Html(pieces.map(Html::toString).collect(Collectors.joining()));
    }

    @Override
    public String toString() {
        return markup;
    }
}
