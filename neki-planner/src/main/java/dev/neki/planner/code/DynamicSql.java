package dev.neki.planner.code;

import dev.neki.parser.ast.AlterTable;
import dev.neki.parser.ast.CreateFunction;
import dev.neki.parser.ast.CreateTableAs;
import dev.neki.parser.ast.DdlStatement;
import dev.neki.parser.ast.Do;
import dev.neki.parser.ast.Expression;
import dev.neki.parser.ast.FunctionCall;
import dev.neki.parser.ast.Literal;
import dev.neki.parser.ast.OperatorCall;
import dev.neki.parser.ast.RelationStatement;
import dev.neki.parser.ast.RoleOption;
import dev.neki.parser.ast.Statement;
import dev.neki.parser.ast.TableAction;
import dev.neki.parser.ast.Trees;
import dev.neki.planner.catalog.Catalog;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The command of an EXECUTE, with a stand-in for each name or value that is quoted into it as the code runs.
 *
 * <pre>
 * format('GRANT SELECT ON %I TO ', name) || quote_ident(who)    =>    GRANT SELECT ON "?" TO "?"
 * </pre>
 *
 * @param values where the stand-ins for values start in the text
 */
public record DynamicSql(String text, boolean hasNames, List<Integer> values) {
    private static final DynamicSql NAME = new DynamicSql("\"?\"", true, List.of());
    private static final DynamicSql VALUE = new DynamicSql("'?'", false, List.of(0));
    private static final Set<String> QUOTING = Set.of("format", "quote_ident", "quote_literal", "quote_nullable");
    private static final Pattern SPECIFIER = Pattern.compile("%(?:\\d+\\$)?[IL]|%.?|[^%]+", Pattern.DOTALL);

    private static final Pattern QUOTED = Pattern.compile("(?:'[^']*')+|\"[^\"]*\"");

    /** Comments, dollar quotes and escapes, which change what a quote means. */
    private static final Pattern HIDES_QUOTES = Pattern.compile("--|/\\*|\\$(?!\\d)|\\\\");

    /** Returns nothing if any other text is computed, or if a user's function or operator could stand in for one of Postgres's. */
    public static Optional<DynamicSql> of(Expression command, Catalog catalog) {
        return of(command)
                .filter(sql ->
                        Trees.findAll(command, Expression.class).stream().noneMatch(part -> mayBeUsers(part, catalog)));
    }

    /** An extension's operator for its own type does not count. */
    private static boolean mayBeUsers(Expression part, Catalog catalog) {
        return switch (part) {
            case FunctionCall call
            when QUOTING.contains(call.name().name()) ->
                catalog.functions(call.name().name()).stream().anyMatch(function -> !function.isBuiltIn());
            case OperatorCall call
            when call.operator().name().equals("||") ->
                catalog.userObjects().operators().stream()
                        .filter(operator -> operator.name().equals("||"))
                        .anyMatch(operator -> Catalog.isBuiltInOid(operator.result())
                                || catalog.function(operator.function()).extension() == null);
            default -> false;
        };
    }

    private static Optional<DynamicSql> of(Expression command) {
        return switch (command) {
            case Literal literal when literal.kind() == Literal.Kind.STRING -> Optional.of(fixed(literal.value()));
            case OperatorCall call
            when call.operator().name().equals("||") && call.left() != null ->
                of(call.left()).flatMap(left -> of(call.right()).map(left::then));
            case FunctionCall call
            when !call.arguments().isEmpty() ->
                switch (call.name().name()) {
                    case "quote_ident" -> Optional.of(NAME);
                    case "quote_literal", "quote_nullable" -> Optional.of(VALUE);
                    case "format" ->
                        of(call.arguments().getFirst())
                                .filter(template -> !template.isComputed())
                                .flatMap(template -> format(template.text));
                    default -> Optional.empty();
                };
            default -> Optional.empty();
        };
    }

    public boolean isComputed() {
        return hasNames || !values.isEmpty();
    }

    /** Whether what is true of one of the text's statements is true whatever the stand-ins stand for. */
    public boolean standsFor(Statement statement) {
        if (!isComputed()) {
            return true;
        }
        return switch (statement) {
            case CreateTableAs create -> false;
            case CreateFunction create -> false;
            case Do block -> false;
            case RelationStatement.AlterSequence alter -> false;
            // What these do to rows and sequences depends on where the table is.
            case AlterTable alter ->
                alter.actions().stream()
                        .noneMatch(action ->
                                action instanceof TableAction.AlterColumn || action instanceof TableAction.AddColumn);
            case DdlStatement other ->
                Trees.findAll(other, RoleOption.Password.class).isEmpty();
            default ->
                !hasNames
                        && valuesAreLiterals()
                        && Trees.findAll(statement, FunctionCall.class).stream()
                                .noneMatch(call -> call.name().name().equals("set_config"));
        };
    }

    /** Inside a string or a comment, a value's own quotes would turn its contents into SQL. */
    private boolean valuesAreLiterals() {
        Set<Integer> literals = QUOTED.matcher(text)
                .results()
                .filter(quoted -> quoted.group().equals(VALUE.text))
                .map(MatchResult::start)
                .collect(Collectors.toSet());
        return !HIDES_QUOTES.matcher(text).find() && literals.containsAll(values);
    }

    private static Optional<DynamicSql> format(String template) {
        DynamicSql sql = fixed("");
        for (String part :
                SPECIFIER.matcher(template).results().map(MatchResult::group).toList()) {
            if (!part.startsWith("%") || part.equals("%%")) {
                sql = sql.then(fixed(part.equals("%%") ? "%" : part));
            } else if (part.endsWith("I") || part.endsWith("L")) {
                sql = sql.then(part.endsWith("I") ? NAME : VALUE);
            } else {
                return Optional.empty();
            }
        }
        return Optional.of(sql);
    }

    private static DynamicSql fixed(String text) {
        return new DynamicSql(text, false, List.of());
    }

    private DynamicSql then(DynamicSql next) {
        Stream<Integer> later = next.values.stream().map(start -> text.length() + start);
        return new DynamicSql(
                text + next.text,
                hasNames || next.hasNames,
                Stream.concat(values.stream(), later).toList());
    }
}
