package dev.neki.server.engine.statement;

import dev.neki.server.coordinator.call.InternalSql;
import dev.neki.server.coordinator.transaction.Coordinator;
import dev.neki.server.engine.activity.ClusterActivity;
import dev.neki.server.engine.activity.StatementStatistics;
import dev.neki.server.engine.notification.SharedListeners;
import dev.neki.server.engine.schema.Schemas;

/** What all of a router's sessions share. */
public record Services(
        Coordinator coordinator,
        InternalSql internalSql,
        Schemas schemas,
        PlanCache plans,
        StatementStatistics statistics,
        ClusterActivity clusterActivity,
        RoleKeys keys,
        SharedListeners listeners,
        Runners runners) {}
