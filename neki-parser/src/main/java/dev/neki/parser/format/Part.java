package dev.neki.parser.format;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;

/** A word, or words in a pair of brackets. */
sealed interface Part permits Word, Part.Bracketed {
    Word first();

    Word last();

    /** Returns the key of the first word. */
    default String key() {
        return first().key();
    }

    /** Parts between parentheses, square brackets, CASE and END, or ATOMIC and END. */
    record Bracketed(Word first, Parts contents, Word last) implements Part {}

    /** Nests words, whose brackets must pair up. */
    static Parts nest(List<Word> words) {
        Deque<List<Part>> outer = new ArrayDeque<>();
        List<Part> parts = new ArrayList<>();
        for (Word word : words) {
            int change = depthChange(word);
            if (change < 0 && !outer.isEmpty()) {
                Parts contents = new Parts(parts);
                parts = outer.pop();
                parts.add(new Bracketed(parts.removeLast().first(), contents, word));
            } else {
                parts.add(word);
                if (change > 0) {
                    outer.push(parts);
                    parts = new ArrayList<>();
                }
            }
        }
        return new Parts(parts);
    }

    static int depthChange(Word word) {
        return switch (word.key()) {
            case "(", "[", "case", "atomic" -> 1;
            case ")", "]", "end" -> -1;
            default -> 0;
        };
    }

    /** Returns at least the depth to which words nest. */
    static int depth(List<Word> words) {
        int depth = 0;
        int deepest = 0;
        for (Word word : words) {
            depth = Math.max(0, depth + depthChange(word));
            deepest = Math.max(deepest, depth);
        }
        return deepest;
    }
}
