package dev.neki.server.frontend.access;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;

/** The fields of one line, taken from left to right. A field is a list of words, joined by commas. */
final class Fields {
    /** A word of a field. Quotes take away a keyword's meaning. */
    record Word(String text, boolean quoted) {
        boolean is(String keyword) {
            return !quoted && text.equals(keyword);
        }
    }

    private final Deque<List<Word>> fields = new ArrayDeque<>();
    private final String line;
    private int position;

    private Fields(String line) {
        this.line = line;
    }

    static Fields of(String line) {
        Fields result = new Fields(line);
        List<Word> field = new ArrayList<>();
        while (result.skipToWord()) {
            field.add(result.word());
            if (!line.startsWith(",", result.position)) {
                result.fields.add(field);
                field = new ArrayList<>();
            }
        }
        if (!field.isEmpty()) {
            result.fields.add(field);
        }
        return result;
    }

    boolean hasNext() {
        return !fields.isEmpty();
    }

    List<Word> list(String what) {
        if (fields.isEmpty()) {
            throw new InvalidRuleException("the line ends before the " + what);
        }
        return fields.remove();
    }

    Word single(String what) {
        List<Word> words = list(what);
        if (words.size() > 1) {
            throw new InvalidRuleException("a rule has only one " + what);
        }
        return words.getFirst();
    }

    private boolean skipToWord() {
        while (position < line.length() && isSeparator(line.charAt(position))) {
            position++;
        }
        return position < line.length() && line.charAt(position) != '#';
    }

    private Word word() {
        StringBuilder text = new StringBuilder();
        boolean quoted = line.charAt(position) == '"';
        boolean inQuotes = false;
        for (; position < line.length(); position++) {
            char next = line.charAt(position);
            if (inQuotes && line.startsWith("\"\"", position)) {
                text.append(next);
                position++;
            } else if (next == '"') {
                inQuotes = !inQuotes;
            } else if (!inQuotes && (isSeparator(next) || next == '#')) {
                break;
            } else {
                text.append(next);
            }
        }
        if (inQuotes) {
            throw new InvalidRuleException("a quote is not closed");
        }
        return new Word(text.toString(), quoted);
    }

    private static boolean isSeparator(char character) {
        return character == ' ' || character == '\t' || character == ',';
    }
}
