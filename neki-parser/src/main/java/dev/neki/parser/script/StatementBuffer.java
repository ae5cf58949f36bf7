package dev.neki.parser.script;

import dev.neki.parser.SqlToken;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * Follows the tokens of one statement, like psql's query buffer, to tell which semicolon ends it.
 *
 * <p>A semicolon can be part of a statement only among a rule's actions and in a BEGIN ATOMIC body. psql reads on inside
 * any parentheses, so that one missing parenthesis swallows the rest of the file; here it spoils only its statement.
 */
final class StatementBuffer {
    private final List<String> firstWords = new ArrayList<>();
    private final List<int[]> gaps = new ArrayList<>();
    private @Nullable SqlToken last;
    private int start;
    private int semicolonEnd;
    private int parentheses;
    private int atomicBodies;
    private boolean readsStandardInput;

    boolean isEmpty() {
        return last == null;
    }

    int start() {
        return start;
    }

    /** Tells whether this is COPY FROM STDIN, even one with a mistake. */
    boolean readsStandardInput() {
        return readsStandardInput;
    }

    boolean endsAtSemicolon() {
        return atomicBodies == 0 && (parentheses <= 0 || !creates("rule"));
    }

    void add(SqlToken token) {
        if (last == null) {
            start = token.start();
        }
        if (firstWords.size() < 4) {
            firstWords.add(token.isWord() ? token.text().toLowerCase(Locale.ROOT) : "");
        }
        if (token.is("(")) {
            parentheses++;
        } else if (token.is(")")) {
            parentheses--;
        } else if (token.is("end") && atomicBodies > 0 && (follows(";") || follows("atomic"))) {
            atomicBodies--;
        } else if (parentheses == 0 && token.is("atomic") && follows("begin")) {
            atomicBodies += creates("function") || creates("procedure") ? 1 : 0;
        } else if (parentheses == 0 && (token.is("stdin") || token.is("stdout")) && follows("from")) {
            // Postgres takes either word for the client.
            readsStandardInput = firstWords.getFirst().equals("copy");
        }
        last = token;
    }

    /** Leaves out a part of the script that interrupts the statement. */
    void skip(int from, int to) {
        if (last != null) {
            gaps.add(new int[] {Math.max(from, last.end()), to});
        }
    }

    void terminate(SqlToken semicolon) {
        semicolonEnd = isEmpty() ? 0 : semicolon.end();
    }

    /** Returns the statement from its first token to its last. */
    String text(String script) {
        return textUpTo(script, last == null ? start : last.end());
    }

    /** Returns what psql would send: the statement with its semicolon, which an error may point at. */
    String request(String script) {
        return semicolonEnd == 0 ? text(script) : textUpTo(script, semicolonEnd);
    }

    /** Spaces stand for what was left out, so that offsets stay right. */
    private String textUpTo(String script, int end) {
        if (gaps.isEmpty()) {
            return script.substring(start, end);
        }
        StringBuilder text = new StringBuilder().append(script, start, end);
        for (int[] gap : gaps) {
            for (int index = gap[0]; index < Math.min(gap[1], end); index++) {
                text.setCharAt(index - start, ' ');
            }
        }
        return text.toString();
    }

    private boolean follows(String word) {
        return last != null && last.is(word);
    }

    private boolean creates(String kind) {
        int index = firstWords.indexOf(kind);
        return (index == 1 || (index == 3 && firstWords.get(2).equals("replace")))
                && firstWords.getFirst().equals("create");
    }
}
