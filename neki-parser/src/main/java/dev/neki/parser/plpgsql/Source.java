package dev.neki.parser.plpgsql;

import dev.neki.parser.ast.Node;
import java.util.IdentityHashMap;
import java.util.Objects;

/** Parsed code with the places of its parts, for an interpreter's error messages. Nodes are known by identity. */
public final class Source {
    private final String code;
    private final Body body;
    private final IdentityHashMap<Node, Span> spans;

    /** A part of the code, from one index up to another. */
    public record Span(int start, int end) {}

    /**
     * Takes the span of each step and each declaration. That of a step leaves out its label, and a block's begins at
     * BEGIN. The body's is that of its whole block. An {@link Embedded.Sql} maps to its INTO clause, if it has one.
     * The map must not change afterwards.
     */
    public Source(String code, Body body, IdentityHashMap<Node, Span> spans) {
        this.code = code;
        this.body = body;
        this.spans = spans;
    }

    public String code() {
        return code;
    }

    public Body body() {
        return body;
    }

    /** Returns the span of the body, or of one of its steps or declarations. */
    public Span span(Node node) {
        return Objects.requireNonNull(spans.get(node));
    }

    /** Returns the line, from 1, on which a step or a declaration begins. */
    public int line(Node node) {
        int start = span(node).start();
        return 1 + (int) code.chars().limit(start).filter(each -> each == '\n').count();
    }

    /** Returns a statement's text as Postgres quotes it, with blanks in place of its INTO clause. */
    public String text(Embedded.Sql sql) {
        int start = sql.position().offset();
        int end = sql.end().offset();
        Span into = spans.get(sql);
        if (into == null || into.start() >= end || into.start() < start) {
            return code.substring(start, end);
        }
        return code.substring(start, into.start())
                + " ".repeat(into.end() - into.start())
                + code.substring(into.end(), end);
    }
}
