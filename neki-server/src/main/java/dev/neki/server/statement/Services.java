package dev.neki.server.statement;

import dev.neki.server.activity.Census;
import dev.neki.server.activity.StatementStatistics;
import dev.neki.server.execution.InternalSql;
import dev.neki.server.listen.SharedListeners;
import dev.neki.server.schema.Schemas;
import dev.neki.server.transaction.Coordinator;

/** What all of a router's sessions share. */
public record Services(
        Coordinator coordinator,
        InternalSql internalSql,
        Schemas schemas,
        PlanCache plans,
        StatementStatistics statistics,
        Census census,
        RoleKeys keys,
        SharedListeners listeners,
        Runners runners) {}
