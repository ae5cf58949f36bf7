package dev.neki.server.engine.virtualcatalog;

import dev.neki.parser.ast.Expression;
import dev.neki.parser.ast.FunctionCall;
import dev.neki.parser.ast.Literal;
import dev.neki.parser.ast.Node;
import dev.neki.parser.ast.QualifiedName;
import dev.neki.parser.ast.Statement;
import dev.neki.parser.ast.Trees;
import dev.neki.planner.catalog.Placements;
import dev.neki.planner.footprint.Footprint;
import dev.neki.server.engine.context.Names;
import java.util.ArrayList;
import java.util.List;

/**
 * Keeps a statement that uses tables from setting {@code client_encoding} by a name that planning cannot see. Its shards would then
 * misread the rows and keys that the router sends them.
 *
 * <pre>
 * set_config($1, 'LATIN1', true)    =&gt;    set_config(__neki.unless_encoding($1), 'LATIN1', true)
 * </pre>
 */
final class EncodingGuard {
    private static final QualifiedName GUARD = QualifiedName.of(Placements.INTERNAL_SCHEMA, "unless_encoding");

    private EncodingGuard() {}

    /** Returns a statement with the guards that it needs, given also as it was before any other replacement. */
    static Statement addTo(Statement statement, Statement original, Names names) {
        if (names.schema().topology().shards().size() == 1
                || Trees.findAll(original, FunctionCall.class).stream().noneMatch(EncodingGuard::hidesName)) {
            return statement;
        }
        Footprint code = names.footprints().ofSyntax(original);
        return code.has(Footprint.Trait.UNNAMED_SETTINGS) && code.usesTables()
                ? (Statement) Trees.rewrite(statement, EncodingGuard::guarded)
                : statement;
    }

    private static Node guarded(Node node) {
        if (!(node instanceof FunctionCall call && hidesName(call))) {
            return node;
        }
        List<Expression> arguments = new ArrayList<>(call.arguments());
        arguments.set(0, FunctionCall.of(GUARD, List.of(arguments.getFirst())));
        return call.withArguments(arguments);
    }

    private static boolean hidesName(FunctionCall call) {
        return call.name().name().equals("set_config")
                && call.arguments().size() == 3
                && !(call.arguments().getFirst() instanceof Literal);
    }
}
