package dev.neki.server.engine.sequence;

import dev.neki.parser.ast.Quoting;
import dev.neki.pgwire.PostgresException;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.Relation;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.coordinator.call.ShardCall;
import dev.neki.server.engine.context.ExecutionContext;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads a sequence's name as {@code regclass} does. */
final class SequenceNames {
    private static final String PART = "([a-z_][a-z0-9_$]*+|\"[^\"]++\")";
    private static final Pattern PLAIN = Pattern.compile("(?:" + PART + "\\.)?" + PART);

    private SequenceNames() {}

    /** Finds the usual spellings in the catalog, and leaves the others, and the errors, to Postgres. */
    static Relation resolve(String name, ExecutionContext context) {
        Relation relation =
                inCatalog(name, context).or(() -> onShard(name, context)).orElse(null);
        if (relation == null || relation.kind() != Relation.Kind.SEQUENCE) {
            // Postgres fails at this, and says what kind of relation it is.
            context.shards()
                    .run(ShardCall.script(
                            context.schema().topology().authoritativeShard(),
                            "SELECT pg_catalog.currval(" + Quoting.string(name) + ")"));
            throw new PostgresException(
                    "42809", "cannot open relation \"" + (relation == null ? name : relation.name()) + "\"");
        }
        return relation;
    }

    private static Optional<Relation> inCatalog(String name, ExecutionContext context) {
        Catalog catalog = context.schema().catalog();
        Matcher parts = PLAIN.matcher(name);
        if (!parts.matches()) {
            return Optional.empty();
        }
        String schema = parts.group(1);
        List<String> path = schema == null
                ? catalog.searchPath(
                        context.frame().searchPath(), context.frame().role())
                : List.of(unquoted(schema));
        return catalog.relation(path, unquoted(parts.group(2)));
    }

    private static Optional<Relation> onShard(String name, ExecutionContext context) {
        ShardCall call = ShardCall.read(
                context.schema().topology().authoritativeShard(),
                "SELECT $1::pg_catalog.regclass::pg_catalog.oid",
                Bindings.ofText(name));
        return context.schema()
                .catalog()
                .findRelation(
                        Integer.parseUnsignedInt(context.shards().run(call).value()));
    }

    private static String unquoted(String part) {
        return part.replace("\"", "");
    }
}
