package dev.neki.parser;

import dev.neki.parser.ast.ColumnRef;
import dev.neki.parser.ast.Expression;
import dev.neki.parser.ast.Node;
import dev.neki.parser.ast.Position;
import dev.neki.parser.ast.Query;
import dev.neki.parser.ast.Select;
import dev.neki.parser.ast.Selector;
import dev.neki.parser.ast.Subquery;
import dev.neki.parser.plpgsql.Embedded;
import dev.neki.parser.plpgsql.Source;
import dev.neki.parser.plpgsql.Target;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Objects;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Reads the tokens of PL/pgSQL. They are SQL's, but the keywords are others, so words are known by their spelling. As in
 * Postgres, embedded SQL reaches up to a terminator outside all parentheses, and is then parsed alone.
 */
final class PlpgsqlTokens {
    private final String code;
    private final Grammar grammar;
    private final IdentityHashMap<Node, Source.Span> spans = new IdentityHashMap<>();

    PlpgsqlTokens(String code, Grammar grammar) {
        this.code = code;
        this.grammar = grammar;
    }

    Grammar grammar() {
        return grammar;
    }

    IdentityHashMap<Node, Source.Span> spans() {
        return spans;
    }

    /** Takes note that a node reaches from an offset to the end of the last token read. */
    <T extends Node> T readFrom(int start, T node) {
        spans.putIfAbsent(node, new Source.Span(start, grammar.token.end));
        return node;
    }

    Token peek(int distance) {
        return grammar.getToken(distance);
    }

    /** Tells whether a token is written as one of these words or symbols, in any case and without quotes. */
    boolean is(Token token, String... spellings) {
        for (String spelling : spellings) {
            if (token.end - token.start == spelling.length()
                    && code.regionMatches(true, token.start, spelling, 0, spelling.length())) {
                return true;
            }
        }
        return false;
    }

    boolean at(String... spellings) {
        return is(peek(1), spellings);
    }

    boolean accept(String... spellings) {
        if (!at(spellings)) {
            return false;
        }
        grammar.advance();
        return true;
    }

    void expect(String... spellings) {
        if (!accept(spellings)) {
            throw grammar.syntaxError();
        }
    }

    /** Reads the name of one of an enum's constants, if that is next. */
    <E extends Enum<E>> @Nullable E acceptConstant(Class<E> type) {
        for (E constant : type.getEnumConstants()) {
            if (accept(constant.name())) {
                return constant;
            }
        }
        return null;
    }

    boolean atName() {
        int kind = grammar.peek();
        return Grammar.isColLabel(kind)
                || kind == GrammarConstants.PARAM
                || kind == GrammarConstants.NULLS_LA
                || kind == GrammarConstants.FORMAT_LA;
    }

    String name() {
        if (!atName()) {
            throw grammar.syntaxError();
        }
        Token token = grammar.advance();
        return token.kind == GrammarConstants.PARAM ? code.substring(token.start, token.end) : token.image;
    }

    List<String> dottedName() {
        List<String> parts = new ArrayList<>();
        do {
            parts.add(name());
        } while (accept("."));
        return parts;
    }

    String string() {
        return grammar.word(grammar.at(GrammarConstants.SCONST));
    }

    /** Reads one item or more, with commas between. */
    <T> List<T> list(Supplier<T> item) {
        List<T> items = new ArrayList<>();
        do {
            items.add(item.get());
        } while (accept(","));
        return items;
    }

    List<Target> targets() {
        return list(this::target);
    }

    Target target() {
        Position start = grammar.here();
        List<String> name = dottedName();
        List<Selector> selectors = at("[") ? parse(until(":=", "="), Grammar::UncheckedSelectors) : List.of();
        return new Target(name, selectors, start);
    }

    /** Takes the tokens before the first terminator; a semicolon is always one. */
    List<Token> until(String... terminators) {
        List<Token> tokens = new ArrayList<>();
        int depth = 0;
        while (!at(";") && !(depth == 0 && at(terminators) && !is(grammar.token, "."))) {
            depth += at("(", "[") ? 1 : at(")", "]") ? -1 : 0;
            tokens.add(take());
        }
        return tokens;
    }

    /** Takes the next token, whatever it is. */
    Token take() {
        if (grammar.at(GrammarConstants.EOF) || grammar.at(GrammarConstants.INVALID)) {
            throw grammar.syntaxError();
        }
        return grammar.advance();
    }

    Embedded.Value value(String... terminators) {
        return value(until(terminators));
    }

    Embedded.Value value(List<Token> tokens) {
        if (tokens.isEmpty()) {
            throw grammar.errorNear("missing expression", peek(1));
        }
        return valueOrNothing(tokens);
    }

    /** Parses an expression, which to Postgres is a SELECT without its first word. An assignment's can be empty. */
    Embedded.Value valueOrNothing(List<Token> tokens) {
        Position start = tokens.isEmpty() ? grammar.here() : grammar.position(tokens.getFirst());
        List<Token> selected = afterSelect(tokens, start.offset());
        Query query = parse(selected, Grammar::Query);
        Expression expression = query instanceof Select select && isOneExpression(select)
                ? select.items().getFirst().expression()
                : new Subquery(Subquery.Kind.SCALAR, query, start);
        return new Embedded.Value(expression, start, Position.at(selected.getLast().end));
    }

    private static boolean isOneExpression(Select select) {
        return select.items().size() == 1
                && select.items().getFirst().alias() == null
                && !(select.items().getFirst().expression() instanceof ColumnRef column && column.star())
                && select.equals(Select.of(select.items(), List.of(), null));
    }

    static List<Token> afterSelect(List<Token> tokens, int offset) {
        List<Token> query = new ArrayList<>();
        query.add(new Token(GrammarConstants.SELECT, "select", offset, offset));
        query.addAll(tokens);
        return query;
    }

    Embedded.Sql sql(String... terminators) {
        return sql(until(terminators));
    }

    Embedded.Sql sql(List<Token> tokens) {
        if (tokens.isEmpty()) {
            throw grammar.errorNear("missing SQL statement", peek(1));
        }
        return new Embedded.Sql(
                parse(tokens, Grammar::TopLevelStatement),
                grammar.position(tokens.getFirst()),
                Position.at(tokens.getLast().end));
    }

    /** Reads a query, or EXECUTE with its USING, up to a terminator. */
    Embedded.Rows rows(String terminator) {
        if (!accept("execute")) {
            return sql(terminator);
        }
        Embedded.Value command = value("using", terminator);
        return new Embedded.Dynamic(command, accept("using") ? list(() -> value(",", terminator)) : List.of());
    }

    /** Parses tokens that have been taken, by chaining them before an end of text and setting the grammar back to them. */
    <T> T parse(List<Token> tokens, Parser.Production<T> production) {
        Token last = grammar.token;
        Token next = peek(1);
        Token head = new Token();
        Token tail = head;
        for (Token token : tokens) {
            tail.next = token;
            tail = token;
        }
        Token end = new Token(GrammarConstants.EOF, "", next.start, next.end);
        tail.next = end;
        end.next = end;
        moveAfter(head);
        try {
            T result = production.parse(grammar);
            grammar.EndOfText();
            last.next = next;
            moveAfter(last);
            return result;
        } catch (ParseException mismatch) {
            throw grammar.syntaxError();
        }
    }

    private void moveAfter(Token token) {
        grammar.token = token;
        grammar.jj_nt = Objects.requireNonNull(token.next);
    }
}
