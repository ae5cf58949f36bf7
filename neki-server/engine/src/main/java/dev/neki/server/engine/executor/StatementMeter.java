package dev.neki.server.engine.executor;

import dev.neki.server.engine.activity.Progress;
import dev.neki.server.engine.activity.StatementCounters;
import dev.neki.server.engine.activity.StatementShape;
import dev.neki.server.engine.activity.StatementStatistics;
import dev.neki.server.engine.plancache.Prepared;
import dev.neki.server.engine.plancache.StatementText;
import dev.neki.server.engine.settings.SessionSettings;
import dev.neki.server.engine.settings.SettingValues;

/** Counts one session's statements in the router's statistics, and shows the running one in its activity. */
public record StatementMeter(
        Progress progress, StatementStatistics statistics, SessionSettings settings, String database) {
    /** Takes note of the statement that an error would be counted against. */
    public void running(Prepared statement) {
        progress.running(countersOf(statement));
    }

    /** Takes note of a statement that has run to its end on so many shards. */
    public void completed(Prepared statement, long nanos, long rows, int shards) {
        progress.completed(countersOf(statement), nanos, rows, shards);
    }

    /** The plan cache's key has the database and the role, so a statement can keep its counters. */
    private StatementCounters countersOf(Prepared statement) {
        StatementCounters known = statement.counters();
        if (known == null || known.isDropped()) {
            SettingValues values = settings.current();
            StatementText text = statement.text();
            known = statistics.countersOf(
                    database,
                    values.currentUser(),
                    StatementShape.of(text.syntax(), text.sql()),
                    text.isDml()
                            ? new StatementCounters.Sample(text.sql(), statement.parameterTypes(), values.searchPath())
                            : null);
            statement.setCounters(known);
        }
        return known;
    }
}
