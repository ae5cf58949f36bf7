package dev.neki.server.workflows.reshard.importing;

import dev.neki.server.engine.ddl.SchemaEditor;
import dev.neki.server.engine.execution.ExecutionContext;
import dev.neki.server.workflows.reshard.access.AdminDatabase;
import dev.neki.server.workflows.reshard.access.AdminTransaction;
import dev.neki.server.workflows.reshard.access.Cluster;
import dev.neki.server.workflows.reshard.access.Interruptions;
import dev.neki.server.workflows.reshard.schema.ObjectDefinition;
import dev.neki.server.workflows.reshard.state.Goal;
import dev.neki.topology.ShardId;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** Creates, in the client's transaction, those of a plain Postgres's roles and objects that the cluster lacks. */
public final class SchemaImport {
    private SchemaImport() {}

    public static void run(Cluster cluster, Goal.Import source, ExecutionContext context) {
        List<ObjectDefinition> missing = new ArrayList<>();
        Interruptions none = new Interruptions();
        try (SourceServer server = new SourceServer(cluster, source);
                AdminTransaction theirs = server.connect(none).snapshot(List.of(SourceServer.ID));
                AdminTransaction own =
                        AdminDatabase.of(cluster, source.database(), none).begin()) {
            Set<String> known = new HashSet<>(
                    ObjectDefinition.ofGlobals(own, cluster.authoritative()).keySet());
            ObjectDefinition.ofGlobals(theirs, SourceServer.ID).values().stream()
                    .filter(global -> global.subject().startsWith("role ") && !known.contains(global.subject()))
                    .filter(global -> !global.sql().contains(" IN DATABASE "))
                    .forEach(missing::add);
            Set<String> present =
                    ObjectDefinition.ofSchema(own, cluster.authoritative()).keySet();
            ObjectDefinition.ofSchema(theirs, SourceServer.ID).values().stream()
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
            ObjectDefinition.run(context.shards(), shards, statements);
            return statements;
        });
    }
}
