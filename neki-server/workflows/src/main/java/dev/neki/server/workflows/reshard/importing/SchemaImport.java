package dev.neki.server.workflows.reshard.importing;

import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.SqlState;
import dev.neki.server.engine.context.ExecutionContext;
import dev.neki.server.engine.ddl.SchemaEditor;
import dev.neki.server.engine.role.PoolRefresh;
import dev.neki.server.workflows.reshard.access.AdminDatabase;
import dev.neki.server.workflows.reshard.access.AdminTransaction;
import dev.neki.server.workflows.reshard.access.Cluster;
import dev.neki.server.workflows.reshard.access.Interruptions;
import dev.neki.server.workflows.reshard.schema.ObjectDefinition;
import dev.neki.server.workflows.reshard.state.Goal;
import dev.neki.topology.ShardId;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Creates, in the client's transaction, those of a plain Postgres's roles and objects that the cluster lacks, and gives
 * the database the owner, privileges and settings that the source's has.
 */
public final class SchemaImport {
    private SchemaImport() {}

    public static void run(Cluster cluster, Goal.Import source, ExecutionContext context) {
        List<ObjectDefinition> missing = new ArrayList<>();
        Interruptions none = new Interruptions();
        try (SourceServer server = new SourceServer(cluster, source);
                AdminTransaction theirs = server.connect(none).snapshot(List.of(SourceServer.ID));
                AdminTransaction own =
                        AdminDatabase.of(cluster, source.database(), none).begin()) {
            SourceChecks.requireSameLocale(theirs, own, cluster.authoritative(), source.database());
            SourceChecks.requireSameExtensionVersions(theirs, own, cluster.authoritative());
            missing.addAll(globals(
                    ObjectDefinition.ofGlobalsAs(theirs, SourceServer.ID, source.database()),
                    ObjectDefinition.ofGlobalsAs(own, cluster.authoritative(), source.database())));
            if (!theirs.isSuperuser()) {
                warnOfMissingPasswords(theirs, missing, context);
            }
            Map<String, ObjectDefinition> present = ObjectDefinition.ofSchema(own, cluster.authoritative());
            ObjectDefinition.ofSchema(theirs, SourceServer.ID).values().stream()
                    .filter(object -> isWanted(object, present.get(object.key())))
                    .forEach(missing::add);
        }
        context.shards()
                .hook(
                        PoolRefresh.class,
                        () -> new PoolRefresh(
                                cluster.schemas(), cluster.coordinator().sidecars()));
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

    private static void warnOfMissingPasswords(
            AdminTransaction source, List<ObjectDefinition> made, ExecutionContext context) {
        Set<String> keys = made.stream().map(ObjectDefinition::key).collect(Collectors.toSet());
        List<String> roles = source
                .scripts(SourceServer.ID)
                .values("SELECT oid::regrole FROM pg_roles WHERE rolcanlogin ORDER BY rolname")
                .stream()
                .filter(role -> keys.contains("role " + role))
                .toList();
        if (!roles.isEmpty()) {
            context.client()
                    .notice(Diagnostic.warning(
                                    SqlState.WARNING,
                                    "these roles have no password here, since only a superuser can read the source's: "
                                            + String.join(", ", roles))
                            .withHint("Set each with ALTER ROLE ... PASSWORD before the switch."));
        }
    }

    /** Returns the roles that are missing here, and the database's owner, privileges and settings. */
    private static List<ObjectDefinition> globals(
            Map<String, ObjectDefinition> theirs, Map<String, ObjectDefinition> own) {
        String database = theirs.keySet().stream()
                .filter(key -> key.startsWith("database "))
                .findFirst()
                .orElseThrow();
        String scope = " DATABASE " + database.substring("database ".length());
        return theirs.values().stream()
                .filter(global -> !global.equals(own.get(global.key())))
                .filter(global -> global.key().equals("attributes of " + database)
                        || (global.key().startsWith("setting ") && global.key().endsWith(scope))
                        || (global.subject().startsWith("role ") && !own.containsKey(global.subject())))
                .toList();
    }

    /** Every database starts with a schema {@code public}, so its owner and privileges here are not a user's choice. */
    private static boolean isWanted(ObjectDefinition theirs, @Nullable ObjectDefinition own) {
        if (own == null) {
            return !theirs.key().matches("(\\w+ (of|on) )?publication .*");
        }
        return !theirs.equals(own) && theirs.key().matches("\\w+ (of|on) schema public");
    }
}
