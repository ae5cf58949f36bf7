package dev.neki.planner.clock;

import dev.neki.parser.Parser;
import dev.neki.parser.Plpgsql;
import dev.neki.parser.SqlSyntaxException;
import dev.neki.parser.ast.Call;
import dev.neki.parser.ast.ConstraintBody;
import dev.neki.parser.ast.CreateFunction;
import dev.neki.parser.ast.DdlStatement;
import dev.neki.parser.ast.Do;
import dev.neki.parser.ast.Expression;
import dev.neki.parser.ast.FunctionCall;
import dev.neki.parser.ast.FunctionOption;
import dev.neki.parser.ast.FunctionParameter;
import dev.neki.parser.ast.Literal;
import dev.neki.parser.ast.Node;
import dev.neki.parser.ast.QualifiedName;
import dev.neki.parser.ast.Quoting;
import dev.neki.parser.ast.RoutineBody;
import dev.neki.parser.ast.RuleStatement;
import dev.neki.parser.ast.Statement;
import dev.neki.parser.ast.Trees;
import dev.neki.parser.ast.ValueFunction;
import java.util.List;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Pattern;

/**
 * Lets functions, policies, checks and blocks see the router's time, by wrapping each call that reads the clock.
 *
 * <pre>
 * now()                   =>    __neki.now(now())
 * CURRENT_TIMESTAMP(3)    =>    __neki."current_timestamp"(CURRENT_TIMESTAMP(3), 3)
 * </pre>
 *
 * Each shard's transaction begins at its own moment, and nothing can set a backend's {@code now()} or take the place of
 * the keywords. So the stored code has to change. The wrapper returns the router's time if the shard has been told it,
 * and otherwise its argument. It has the call's name, so a column that is named after the call keeps its name.
 *
 * <p>Text is only ever added, and every name in it is qualified. So the search path has no say in it, and taking it out
 * again gives what the client wrote. The script {@code clock.sql} has the wrappers, and does that for the catalog.
 */
public final class StoredClock {
    /** Stands in each piece of text that is added to a string. PL/pgSQL would cut it from the start of an expression. */
    private static final String MARK = "/*neki*/";

    private static final Pattern ADDED_TEXT = Pattern.compile("""
            __neki\\."?\\w+"? /\\*neki\\*/ \\(
            | CAST /\\*neki\\*/ \\(__neki\\."\\w+"\\(
            | /\\*neki\\*/ (,\\ \\d+\\)\\ AS\\ pg_catalog\\."\\w+"\\(\\d+\\))? \\)""", Pattern.COMMENTS);

    private StoredClock() {}

    /** Returns what to run in place of a statement that stores or runs code which reads the time. */
    public static Optional<Statement> adapt(Statement statement) {
        Node adapted = switch (statement) {
            case CreateFunction function ->
                Trees.rewrite(function, function::equals, part -> adaptPart(part, function.language()));
            case RuleStatement.CreatePolicy policy -> adaptCondition(policy);
            case RuleStatement.AlterPolicy policy -> adaptCondition(policy);
            case Call call -> adaptTree(call);
            case Do block ->
                new Do(
                        block.bodies().stream()
                                .map(body -> adaptText(body, block.language()))
                                .toList(),
                        block.languages());
            default -> statement;
        };
        return adapted.equals(statement) ? Optional.empty() : Optional.of((Statement) adapted);
    }

    /** Wraps the calls in the CHECK constraints that a statement gives a table or a domain. */
    public static Statement adaptChecks(Statement statement) {
        return (Statement) Trees.rewrite(
                statement, node -> node instanceof ConstraintBody.Check check ? adaptCondition(check) : node);
    }

    /** Also wraps the {@link TimeCasts}, since every shard must be able to run a policy or a check. */
    public static Node adaptCondition(Node code) {
        return TimeCasts.adapt(adaptTree(code));
    }

    /** Wraps the calls in code that Postgres keeps as a tree, so that its layout does not matter. */
    public static Node adaptTree(Node code) {
        return Trees.rewrite(
                code,
                node -> ClockCalls.unwrap(node).isEmpty(),
                node -> ClockCalls.isClock(node) ? wrap((Expression) node) : node);
    }

    /** Returns a body, or a message that quotes one, without the text that has been added to it. */
    public static String asWritten(String text) {
        return text.contains(MARK) ? ADDED_TEXT.matcher(text).replaceAll("") : text;
    }

    /** Returns where the character at an index of such a text stands in the text as it was written. */
    public static int indexAsWritten(String text, int index) {
        return index
                - ADDED_TEXT
                        .matcher(text)
                        .results()
                        .mapToInt(added -> Math.max(0, Math.min(index, added.end()) - added.start()))
                        .sum();
    }

    static FunctionCall wrap(Expression clock) {
        return FunctionCall.of(
                QualifiedName.of(ClockCalls.WRAPPER_SCHEMA, ClockCalls.nameOf(clock)),
                clock instanceof ValueFunction keyword && keyword.precision() != null
                        ? List.of(clock, Literal.of(keyword.precision()))
                        : List.of(clock));
    }

    private static Node adaptPart(Node part, String language) {
        if (part instanceof FunctionOption.Source source && source.symbol() == null) {
            return new FunctionOption.Source(adaptText(source.definition(), language), null);
        }
        return part instanceof FunctionParameter || part instanceof RoutineBody ? adaptTree(part) : part;
    }

    /** Wraps the calls in a body that is a string, which keeps its layout, its comments and its line numbers. */
    public static String adaptText(String body, String language) {
        List<? extends Node> code;
        try {
            code = switch (language) {
                case "sql" -> Parser.parse(body);
                case "plpgsql" -> List.of(Plpgsql.parse(body));
                default -> List.of();
            };
        } catch (SqlSyntaxException leftForPostgresToReport) {
            return body;
        }
        StringBuilder adapted = new StringBuilder(body);
        bareCalls(code).descendingMap().forEach((start, call) -> {
            if (start > 0 && Character.isUnicodeIdentifierPart(body.charAt(start - 1))) {
                // In RETURN"now"() the wrapper's name would run into the keyword. The call reads its shard's clock.
                return;
            }
            int end = Parser.endOfTokens(body, start, tokensOf(call));
            String wrapper = ClockCalls.WRAPPER_SCHEMA + "." + Quoting.identifier(ClockCalls.nameOf(call));
            if (call instanceof ValueFunction keyword && keyword.precision() != null) {
                // A function's result has no precision, and RETURN QUERY fails where a column's differs.
                adapted.insert(
                                end,
                                "%s, %d) AS pg_catalog.\"%s\"(%2$d))"
                                        .formatted(MARK, keyword.precision(), typeOf(keyword)))
                        .insert(start, "CAST" + MARK + "(" + wrapper + "(");
            } else {
                adapted.insert(end, MARK + ")").insert(start, wrapper + MARK + "(");
            }
        });
        return adapted.toString();
    }

    /** Returns the calls that are not wrapped yet, by where they start. Those in DDL belong to the object that it makes. */
    private static NavigableMap<Integer, Node> bareCalls(List<? extends Node> code) {
        NavigableMap<Integer, Node> calls = new TreeMap<>();
        for (Node root : code) {
            Trees.walk(root, node -> {
                if (node instanceof ValueFunction keyword && ClockCalls.isClock(keyword)) {
                    calls.put(keyword.position().offset(), keyword);
                } else if (node instanceof FunctionCall call && ClockCalls.isClock(call)) {
                    calls.put(call.position().offset(), call);
                }
                return !(node instanceof DdlStatement)
                        && !(node instanceof Call call && ClockCalls.isClock(call.procedure()))
                        && ClockCalls.unwrap(node).isEmpty();
            });
        }
        return calls;
    }

    private static int tokensOf(Node clock) {
        if (clock instanceof ValueFunction keyword) {
            return keyword.precision() == null ? 1 : 4;
        }
        return 2 * ((FunctionCall) clock).name().parts().size() + 1;
    }

    private static String typeOf(ValueFunction keyword) {
        return switch (keyword.kind()) {
            case CURRENT_TIME -> "timetz";
            case LOCALTIME -> "time";
            case LOCALTIMESTAMP -> "timestamp";
            default -> "timestamptz";
        };
    }
}
