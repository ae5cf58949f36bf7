package dev.neki.server.engine.role;

import dev.neki.parser.ast.DatabaseStatement;
import dev.neki.parser.ast.ObjectKind;
import dev.neki.parser.ast.ObjectStatement;
import dev.neki.parser.ast.PrivilegeStatement;
import dev.neki.parser.ast.RoleOption;
import dev.neki.parser.ast.RoleStatement;
import dev.neki.parser.ast.Statement;
import dev.neki.server.coordinator.call.TransactionHook;
import dev.neki.server.coordinator.connection.Sidecars;
import dev.neki.server.engine.schema.DatabaseSchema;
import dev.neki.server.engine.schema.Schemas;
import dev.neki.topology.ShardId;

/** Closes the pooled connections once defaults or roles have changed, since they keep what they were given before. */
public record PoolRefresh(Schemas schemas, Sidecars sidecars) implements TransactionHook {
    /** Whether a statement makes such a change. */
    public static boolean follows(Statement statement) {
        return statement instanceof RoleStatement.AlterRoleSetting
                || statement instanceof DatabaseStatement.AlterDatabaseSetting
                || (statement instanceof RoleStatement.AlterRole alter
                        && !alter.options().stream().allMatch(PoolRefresh::concernsOnlyLogins))
                || statement instanceof RoleStatement.AlterGroup
                || statement instanceof RoleStatement.DropRole
                || statement instanceof PrivilegeStatement.RevokeRole
                || (statement instanceof ObjectStatement.Rename rename && rename.kind() == ObjectKind.ROLE);
    }

    /** The sessions from before such a change can open no connection, and so need those that they have. */
    private static boolean concernsOnlyLogins(RoleOption option) {
        return option instanceof RoleOption.Password || option instanceof RoleOption.ValidUntil;
    }

    @Override
    public void afterEnd(boolean committed) {
        if (committed) {
            for (DatabaseSchema database : schemas.inUse()) {
                for (ShardId shard : sidecars.shards()) {
                    sidecars.of(shard)
                            .closeIdle(database.name())
                            .exceptionally(unreachable -> null)
                            .join();
                }
            }
        }
    }
}
