package dev.neki.server.engine.admin;

import dev.neki.parser.ast.Cast;
import dev.neki.parser.ast.Expression;
import dev.neki.parser.ast.FunctionCall;
import dev.neki.parser.ast.Literal;
import dev.neki.parser.ast.NamedArgument;
import dev.neki.parser.ast.Statement;
import dev.neki.parser.ast.Trees;
import dev.neki.planner.catalog.Placements;
import java.util.Optional;
import java.util.Set;

/**
 * Keeps the URL of an import, which has a password, from the shards. A shard describes and runs the statement that starts
 * an import, and shows and logs its text. So a URL that is a constant is encrypted first, with a key that only this
 * process has. A parameter is covered by {@link AdminRunner}, which mutes the shard's log.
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
                        ? call.withArguments(
                                call.arguments().stream().map(ImportUrls::seal).toList())
                        : node);
        return sealed.equals(statement) ? Optional.empty() : Optional.of(sealed);
    }

    /** Returns the URL that the client has written. */
    public static String open(String url) {
        return url.startsWith(PREFIX) ? SEAL.open(url.substring(PREFIX.length())) : url;
    }

    private static Expression seal(Expression argument) {
        return switch (argument) {
            case Literal url
            when url.kind() == Literal.Kind.STRING && url.value().contains("://") ->
                Literal.of(PREFIX + SEAL.close(url.value()));
            case NamedArgument named -> new NamedArgument(named.name(), seal(named.value()), named.position());
            case Cast cast
            when cast.operand() instanceof Literal url && url.value().contains("://") -> seal(url);
            default -> argument;
        };
    }
}
