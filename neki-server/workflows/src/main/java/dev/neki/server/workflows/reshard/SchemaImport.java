package dev.neki.server.workflows.reshard;

import dev.neki.server.engine.ddl.SchemaEditor;
import dev.neki.server.engine.execution.ExecutionContext;
import dev.neki.topology.ShardId;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** Creates, in the client's transaction, those of a plain Postgres's roles and objects that the cluster lacks. */
final class SchemaImport {
    private SchemaImport() {}

    static void run(Cluster cluster, Goal.Import source, ExecutionContext context) {
        List<Definition> missing = new ArrayList<>();
        Interruptions none = new Interruptions();
        try (PlainServer server = new PlainServer(cluster, source);
                Work theirs = server.site(none).snapshot(List.of(PlainServer.ID));
                Work own = Site.of(cluster, source.database(), none).begin()) {
            Set<String> known = new HashSet<>(
                    Definition.ofGlobals(own, cluster.authoritative()).keySet());
            Definition.ofGlobals(theirs, PlainServer.ID).values().stream()
                    .filter(global -> global.subject().startsWith("role ") && !known.contains(global.subject()))
                    .filter(global -> !global.sql().contains(" IN DATABASE "))
                    .forEach(missing::add);
            Set<String> present =
                    Definition.ofSchema(own, cluster.authoritative()).keySet();
            Definition.ofSchema(theirs, PlainServer.ID).values().stream()
                    .filter(object ->
                            !present.contains(object.key()) && !object.key().matches("(\\w+ (of|on) )?publication .*"))
                    .forEach(missing::add);
        }
        List<ShardId> shards = context.schema().topology().shards();
        List<String> statements = missing.stream()
                .map(definition -> definition
                        .forSeveralShards()
                        .filter(adapted -> shards.size() > 1)
                        .orElseGet(definition::statement))
                .toList();
        new SchemaEditor(context).edit(List.of(), keys -> {
            Definition.run(context.shards(), shards, statements);
            return statements;
        });
    }
}
