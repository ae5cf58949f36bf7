package dev.neki.server.engine.admin;

import dev.neki.parser.ast.Cast;
import dev.neki.parser.ast.Expression;
import dev.neki.parser.ast.FunctionCall;
import dev.neki.parser.ast.Literal;
import dev.neki.parser.ast.NamedArgument;
import dev.neki.parser.ast.Parameter;
import dev.neki.parser.ast.Statement;
import dev.neki.parser.ast.Trees;
import dev.neki.planner.catalog.Placements;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * Keeps the URL of an import, which has a password, from the shards. A shard describes and runs the statement that starts
 * an import, and shows and logs its text. So a URL that is a constant is encrypted first, with a key that only this
 * process has. A parameter is covered by {@link AdminRunner}, which mutes the shard's log.
 * Any other expression is refused.
 */
public final class ImportUrls {
    /** The functions of {@code __neki} that take such a URL. */
    static final Set<String> FUNCTIONS = Set.of("import_schema", "import_rows");

    private static final String PREFIX = "sealed:";
    private static final Seal SEAL = new Seal(Seal.randomKey());

    private ImportUrls() {}

    /** Returns the statement with its URLs encrypted, if it has any. */
    public static Optional<Statement> seal(Statement statement, String sql) {
        if (AdminNames.in(statement, sql).stream().noneMatch(FUNCTIONS::contains)) {
            return Optional.empty();
        }
        Statement sealed = (Statement) Trees.rewrite(
                statement,
                node -> node instanceof FunctionCall call
                                && Placements.INTERNAL_SCHEMA.equals(call.name().schema())
                                && FUNCTIONS.contains(call.name().name())
                        ? withSealedUrl(call)
                        : node);
        return sealed.equals(statement) ? Optional.empty() : Optional.of(sealed);
    }

    /** Returns the URL that the client has written. */
    public static String open(String url) {
        return url.startsWith(PREFIX) ? SEAL.open(url.substring(PREFIX.length())) : url;
    }

    private static FunctionCall withSealedUrl(FunctionCall call) {
        List<Expression> arguments = new ArrayList<>(call.arguments());
        for (int index = 0; index < arguments.size(); index++) {
            if (arguments.get(index) instanceof NamedArgument named) {
                if (named.name().equals("url")) {
                    arguments.set(index, new NamedArgument(named.name(), seal(named.value()), named.position()));
                }
            } else if (index == 0) {
                arguments.set(index, seal(arguments.get(index)));
            }
        }
        return call.withArguments(arguments);
    }

    private static Expression seal(Expression url) {
        return switch (url) {
            case Literal text
            when text.kind() == Literal.Kind.STRING && !text.value().startsWith(PREFIX) ->
                Literal.of(PREFIX + SEAL.close(text.value()));
            case Literal other -> url;
            case Parameter parameter -> url;
            case Cast cast when cast.operand() instanceof Parameter -> url;
            case Cast cast -> seal(cast.operand());
            default ->
                throw AdminErrors.invalidArgument(
                        "the URL of an import cannot be computed, since a shard could log its password",
                        "Give it as one constant or one parameter.");
        };
    }
}
