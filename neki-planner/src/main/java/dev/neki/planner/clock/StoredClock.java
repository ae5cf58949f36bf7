package dev.neki.planner.clock;

import dev.neki.parser.Parser;
import dev.neki.parser.Plpgsql;
import dev.neki.parser.SqlSyntaxException;
import dev.neki.parser.ast.Call;
import dev.neki.parser.ast.CreateFunction;
import dev.neki.parser.ast.DdlStatement;
import dev.neki.parser.ast.Do;
import dev.neki.parser.ast.FunctionOption;
import dev.neki.parser.ast.FunctionParameter;
import dev.neki.parser.ast.FunctionTable;
import dev.neki.parser.ast.Node;
import dev.neki.parser.ast.RoutineBody;
import dev.neki.parser.ast.RuleStatement;
import dev.neki.parser.ast.SelectItem;
import dev.neki.parser.ast.Statement;
import dev.neki.parser.ast.Trees;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Lets functions, policies and blocks see the router's time. Each shard's transaction begins at its own moment, and
 * nothing can set a shard's {@code now()}. So their code reads a setting first, and each statement that runs them sets
 * that. The code stays plain Postgres, and does what it did wherever the setting is absent.
 *
 * <pre>
 * now()    =>    COALESCE(NULLIF(current_setting('__neki.transaction_time', true), '')::timestamptz, now())
 * </pre>
 */
public final class StoredClock {
    /** Stands before each call that has been dealt with, so that a dumped function can be restored. */
    private static final String MARK = "/*neki*/";

    private static final Pattern TOKENS = Pattern.compile(
            """
            /\\*neki\\*/[\\w.]++ | --[^\\n]*+ | /\\*.*?\\*/ | "[^"]*+" | '[^']*+' | \\bE'(?:[^'\\\\]++|\\\\.|'')*+'
            | (?<![\\w$])(?<tag>\\$(?:[a-z_]\\w*+)?\\$).*?\\k<tag> | \\bAS\\s++(?:current_\\w++|localtime\\w*+)
            | (?<![\\w.$])(?:pg_catalog\\.)?(?<function>now|transaction_timestamp|statement_timestamp)\\s*+\\(\\s*+\\)
            | (?<![\\w.$])(?<keyword>current_timestamp|localtimestamp|current_date|current_time|localtime)(?![\\w$])
              (?<precision>\\s*+\\(\\s*+\\d++\\s*+\\))?
            """, Pattern.COMMENTS | Pattern.DOTALL | Pattern.CASE_INSENSITIVE | Pattern.UNICODE_CHARACTER_CLASS);

    private StoredClock() {}

    /** Returns what to run in place of a statement that stores or runs code which reads the time. */
    public static Optional<Statement> adapt(Statement statement) {
        Node adapted = switch (statement) {
            case CreateFunction function ->
                Trees.rewrite(function, function::equals, part -> adaptPart(part, function.language()));
            case RuleStatement.CreatePolicy policy -> adaptTree(policy);
            case RuleStatement.AlterPolicy policy -> adaptTree(policy);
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

    private static Node adaptPart(Node part, String language) {
        if (part instanceof FunctionOption.Source source && source.symbol() == null) {
            return new FunctionOption.Source(adaptText(source.definition(), language), null);
        }
        return part instanceof FunctionParameter || part instanceof RoutineBody ? adaptTree(part) : part;
    }

    /** Postgres keeps such code as a tree, so its layout does not matter. */
    public static Node adaptTree(Node code) {
        boolean named = givesColumnsNames(code);
        return Trees.rewrite(
                code,
                node -> ClockCalls.settingOf(node).isEmpty(),
                node -> ClockCalls.isClock(node) ? Parser.parseExpression(adaptCalls(node.toSql(), named)) : node);
    }

    /** A body that is a string keeps its layout and comments. It stays as it is where the change might harm it. */
    private static String adaptText(String body, String language) {
        if (adaptCalls(body, false).equals(body) || !List.of("sql", "plpgsql").contains(language)) {
            return body;
        }
        Function<String, List<? extends Node>> parse =
                language.equals("sql") ? Parser::parse : text -> List.of(Plpgsql.parse(text));
        try {
            List<? extends Node> code = parse.apply(body);
            boolean named = code.stream().anyMatch(StoredClock::givesColumnsNames);
            boolean harmed = code.stream()
                    .flatMap(root -> Trees.findAll(root, Node.class).stream())
                    .anyMatch(node -> node instanceof DdlStatement
                            || (node instanceof FunctionTable.Call table && ClockCalls.isClock(table.function()))
                            || (named && node instanceof Call));
            String adapted = adaptCalls(body, named);
            return harmed || parse.apply(adapted).isEmpty() ? body : adapted;
        } catch (SqlSyntaxException unusual) {
            return body;
        }
    }

    /** Whether a column may be named after a call, which a subquery then does in its place. */
    private static boolean givesColumnsNames(Node code) {
        return Trees.findAll(code, SelectItem.class).stream()
                .anyMatch(item -> item.alias() == null
                        && Trees.findAll(item, Node.class).stream().anyMatch(ClockCalls::isClock));
    }

    private static String adaptCalls(String code, boolean named) {
        return TOKENS.matcher(code).replaceAll(token -> Matcher.quoteReplacement(adaptCall(token, named)));
    }

    private static String adaptCall(MatchResult token, boolean named) {
        String word = token.group("function") != null ? token.group("function") : token.group("keyword");
        if (word == null) {
            return token.group();
        }
        String name = word.toLowerCase(Locale.ROOT);
        String type = switch (name) {
            case "localtimestamp" -> "::timestamp";
            case "current_date" -> "::date";
            case "current_time" -> "::timetz";
            case "localtime" -> "::time";
            default -> "";
        };
        String value = "COALESCE(NULLIF(pg_catalog.current_setting('%s', true), '')::timestamptz%s%s, %s%s)"
                .formatted(
                        name.equals("statement_timestamp") ? ClockCalls.STATEMENT_TIME : ClockCalls.TRANSACTION_TIME,
                        type,
                        Objects.requireNonNullElse(token.group("precision"), ""),
                        MARK,
                        token.group());
        return named ? "(SELECT " + value + " AS \"" + name + "\")" : value;
    }
}
