package dev.neki.parser.placeholder;

import static java.util.stream.Collectors.joining;

import dev.neki.parser.Location;
import dev.neki.parser.SqlToken;
import dev.neki.parser.Tokenizer;
import dev.neki.parser.ast.Node;
import dev.neki.parser.ast.Position;
import dev.neki.parser.ast.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Parsed SQL that had placeholders. In its trees they are parameters, numbered from 1 in the order in which they first
 * appear, so that whatever takes a tree takes these. It prints trees, changed or not, with placeholders again.
 */
public final class SqlTemplate {
    private final Placeholders style;
    private final NumberedText numbered;
    private final List<Statement> statements;
    private final List<String> names;

    SqlTemplate(Placeholders style, NumberedText numbered, List<Statement> statements) {
        this(style, numbered, statements, numbered.names());
    }

    private SqlTemplate(Placeholders style, NumberedText numbered, List<Statement> statements, List<String> names) {
        this.style = style;
        this.numbered = numbered;
        this.statements = statements;
        this.names = List.copyOf(names);
    }

    /**
     * SQL with placeholders.
     *
     * @param parameters for each placeholder in the text, the number of the parameter that it stands for
     */
    public record Printed(String sql, List<Integer> parameters) {
        public Printed {
            parameters = List.copyOf(parameters);
        }

        /** Takes a value for each parameter, and returns a value for each placeholder. */
        public <T extends @Nullable Object> List<T> arrange(List<T> values) {
            return parameters.stream().map(number -> values.get(number - 1)).toList();
        }
    }

    public List<Statement> statements() {
        return statements;
    }

    /** Returns the statement of a text that has exactly one, and otherwise throws {@link IllegalStateException}. */
    public Statement statement() {
        if (statements.size() != 1) {
            throw new IllegalStateException("the text has " + statements.size() + " statements, not one");
        }
        return statements.getFirst();
    }

    public int parameterCount() {
        return style == Placeholders.NAMED ? names.size() : numbered.parameterCount();
    }

    /** Returns the name of each parameter, as it is written; none for question marks. */
    public List<String> names() {
        return names;
    }

    /**
     * Returns a template that has a parameter of this name too, for a rewrite to use. Its number is 1 more than its index in {@link #names}.
     *
     * @throws IllegalArgumentException if the placeholders are not named, or the name would not be read as one
     */
    public SqlTemplate withName(String name) {
        List<SqlToken> tokens = style.tokens(":" + name);
        if (tokens.getFirst().kind() != SqlToken.Kind.PARAMETER
                || !tokens.getFirst().text().equals(":" + name)) {
            throw new IllegalArgumentException(":" + name + " is no placeholder in this template");
        }
        return new SqlTemplate(
                style,
                numbered,
                statements,
                Stream.concat(names.stream(), Stream.of(name)).distinct().toList());
    }

    /** Returns the text as Postgres takes it, with {@code $n}. The trees' positions are offsets in this. */
    public String numberedSql() {
        return numbered.text();
    }

    /** Returns the place in the original text of a position in a tree. */
    public Location locate(Position position) {
        return numbered.locate(Math.max(position.offset(), 0));
    }

    /** Prints the statements as {@link #toSql(Node)} does. */
    public String toSql() {
        return bindingAlike(printText(statements.stream().map(Node::toSql).collect(joining("; "))));
    }

    /**
     * Prints a tree as SQL that takes the same values as the original.
     *
     * @throws IllegalArgumentException if question marks would have to be moved, repeated or dropped; use {@link #print}
     */
    public String toSql(Node tree) {
        return bindingAlike(print(tree));
    }

    /**
     * Prints a tree, and tells which parameter each placeholder stands for.
     *
     * @throws IllegalArgumentException if placeholders are named, and the tree has a parameter that the text had not
     */
    public Printed print(Node tree) {
        return printText(tree.toSql());
    }

    private String bindingAlike(Printed printed) {
        List<Integer> inOrder =
                IntStream.rangeClosed(1, parameterCount()).boxed().toList();
        if (style == Placeholders.QUESTION_MARKS && !printed.parameters().equals(inOrder)) {
            throw new IllegalArgumentException("the question marks would stand for the parameters "
                    + printed.parameters() + "; call print, and bind the values in the order that it gives");
        }
        return printed.sql();
    }

    private Printed printText(String sql) {
        StringBuilder out = new StringBuilder();
        List<Integer> parameters = new ArrayList<>();
        int copied = 0;
        for (SqlToken token : Tokenizer.tokens(sql)) {
            out.append(sql, copied, token.start());
            copied = token.end();
            if (token.kind() == SqlToken.Kind.PARAMETER) {
                parameters.add(Integer.parseInt(token.text().substring(1)));
                out.append(placeholder(parameters.getLast()));
            } else if (token.kind() == SqlToken.Kind.OPERATOR && !numbered.hasBareQuestionMarks()) {
                out.append(token.text().replace("?", "??"));
            } else if (token.is(":") && style == Placeholders.NAMED && !sql.startsWith(" ", copied)) {
                // The colon of a slice must neither start a placeholder nor make a cast with one.
                out.append(sql.startsWith("]", copied) ? ":" : ": ");
            } else {
                out.append(token.text());
            }
        }
        return new Printed(out.toString(), parameters);
    }

    private String placeholder(int number) {
        if (style == Placeholders.QUESTION_MARKS) {
            return "?";
        }
        if (number < 1 || number > names.size()) {
            throw new IllegalArgumentException("parameter $" + number + " has no name; give it one with withName");
        }
        return ":" + names.get(number - 1);
    }
}
