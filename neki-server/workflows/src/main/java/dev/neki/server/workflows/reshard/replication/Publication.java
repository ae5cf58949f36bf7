package dev.neki.server.workflows.reshard.replication;

import dev.neki.parser.ast.Quoting;
import dev.neki.server.workflows.reshard.access.AdminDatabase;
import dev.neki.server.workflows.reshard.access.Prerequisites;
import dev.neki.server.workflows.reshard.rows.MovePlan;
import dev.neki.server.workflows.reshard.rows.Transfer;
import dev.neki.server.workflows.reshard.state.WorkflowProgress;
import dev.neki.topology.ShardId;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.LockSupport;

/**
 * Makes a source log whole old and new rows of the moving tables, which therefore need no key.
 *
 * <p>A table gets REPLICA IDENTITY FULL, and the publication's comment keeps the identity that it had. Where Postgres
 * would then refuse its updates, a trigger writes the rows to a published table instead.
 *
 * <p>A superuser changes the identity in the catalog, which holds up no client. Any other role needs ALTER TABLE, and its
 * exclusive lock. That forgets which index was the identity, so the index's OID follows the letter in the comment.
 */
public record Publication(AdminDatabase origin, String name) {
    private static final Duration POLL = Duration.ofMillis(20);
    private static final String OBSTACLES = """
            SELECT 'wal_level is not logical', 'Set it, and restart the server.' WHERE current_setting('wal_level') <> 'logical'
            UNION ALL SELECT format('table %s is unlogged', oid::regclass), 'Use ALTER TABLE ... SET LOGGED first.'
            FROM pg_class WHERE oid = ANY ($1::regclass[]) AND relpersistence = 'u'""";
    private static final String NEEDS_TRIGGER = """
            SELECT format('table %s has a virtual generated column', attrelid::regclass), 'Make it a stored one.'
            FROM pg_attribute WHERE attrelid = ANY ($1::regclass[]) AND attgenerated = 'v' AND NOT attisdropped
            UNION ALL SELECT format('table %s is published without its generated columns', attrelid::regclass), 'Publish them.'
            FROM pg_publication p, pg_get_publication_tables(pubname) t JOIN pg_attribute ON attgenerated = 's' AND NOT attisdropped
            AND t.relid IN (SELECT attrelid UNION SELECT pg_partition_ancestors(attrelid))
            WHERE attrelid = ANY ($1::regclass[]) AND to_json(p) ->> 'pubgencols' = 'n' AND (pubupdate OR pubdelete)
            UNION ALL SELECT format('table %s is published with a column list', prrelid::regclass), 'Publish all of its columns.'
            FROM pg_publication_rel WHERE prattrs IS NOT NULL
            AND prrelid IN (SELECT t FROM unnest($1::regclass[]) t UNION SELECT pg_partition_ancestors(t) FROM unnest($1::regclass[]) t)""";
    private static final String WRITERS = """
            SELECT virtualtransaction, coalesce('process ' || pid, 'a prepared transaction') FROM pg_locks
            WHERE relation = $1::regclass AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
            AND mode = 'RowExclusiveLock' AND granted""";
    private static final String RUNNING_WRITES = """
            SELECT pid FROM pg_stat_activity JOIN pg_locks USING (pid)
            WHERE datname = current_database() AND backend_type = 'client backend' AND state = 'active'
            AND query_start < $1::timestamptz AND mode = 'RowExclusiveLock'
            AND coalesce(wait_event_type, 'IO') IN ('IO', 'LWLock')""";

    /** Clients queue behind a lock that is waited for. */
    private static final String BRIEFLY = "SET LOCAL lock_timeout = '300ms'";

    private static final String RESTORATIONS = """
            SELECT format('ALTER TABLE ONLY %s REPLICA IDENTITY %s', c.oid::regclass, coalesce('USING INDEX ' || quote_ident(i.relname),
                CASE left(value, 1) WHEN 'd' THEN 'DEFAULT' ELSE 'NOTHING' END))
            FROM pg_publication p, jsonb_each_text(obj_description(p.oid, 'pg_publication')::jsonb)
            JOIN pg_class c ON c.oid = key::oid AND c.relreplident = 'f' LEFT JOIN pg_class i ON i.oid = nullif(substr(value, 2), '')::oid
            WHERE pubname = $1""";

    /** Throws if any of these tables cannot be followed. */
    public void check(List<Transfer> transfers) {
        List<String> tables = transfers.stream().map(Transfer::source).toList();
        String query = isShard() ? OBSTACLES : OBSTACLES + " UNION ALL " + NEEDS_TRIGGER;
        origin.each(MovePlan.sourcesOf(transfers), query, tables).forEach((server, rows) -> {
            if (!rows.isEmpty()) {
                throw Prerequisites.unmet(
                        "cannot follow the changes on " + server + ": "
                                + rows.getFirst().getFirst(),
                        rows.getFirst().get(1));
            }
        });
    }

    void create(ShardId server) {
        // From version 18 on, a table with whole old rows takes no update unless its generated columns are published.
        boolean hasOption = Integer.parseInt(
                        origin.column(server, "SHOW server_version_num").getFirst())
                >= 180_000;
        String create =
                "CREATE PUBLICATION %1$s %2$s WITH (publish = 'insert, update, delete'%3$s); COMMENT ON PUBLICATION %1$s IS '{}'"
                        .formatted(
                                name,
                                isShard() ? "FOR TABLE __neki.logged_rows" : "",
                                hasOption ? ", publish_generated_columns = stored" : "");
        origin.commit(transaction -> transaction.script(List.of(server), create));
    }

    /**
     * Starts to log a table's changes, and waits for the transactions that were already writing to it. Every
     * transaction is then either visible in a later snapshot or decoded in full from the slot.
     */
    public void add(Transfer transfer, WorkflowProgress progress) {
        for (ShardId server : transfer.sources()) {
            if (origin.rows(server, NEEDS_TRIGGER, List.of(transfer.source())).isEmpty()) {
                origin.commit(transaction -> transaction.script(
                        List.of(server),
                        "LOCK TABLE ONLY " + transfer.source() + " IN SHARE UPDATE EXCLUSIVE MODE; DO "
                                + Quoting.string(publishing(transfer.source()))));
            } else {
                origin.rows(server, "SELECT __neki.log_by_trigger($1, $2)", transfer.source(), name);
            }
            List<List<String>> earlier = new ArrayList<>(origin.rows(server, WRITERS, transfer.source()));
            while (!earlier.isEmpty()) {
                LockSupport.parkNanos(POLL.toNanos());
                List<String> still = origin.column(server, WRITERS, transfer.source());
                earlier.removeIf(writer -> !still.contains(writer.getFirst()));
                progress.waitingFor(
                        earlier.isEmpty()
                                ? ""
                                : earlier.getFirst().get(1) + " on " + server + ", which writes to "
                                        + transfer.source());
            }
        }
    }

    /**
     * Drops the publication. It is emptied first, and running writes are awaited, because a write that has looked its
     * table up in a publication fails if that publication is dropped a moment later.
     */
    void drop(ShardId server) {
        origin.commit(transaction -> transaction.script(List.of(server), "DO " + Quoting.string(emptying())));
        String emptied = origin.column(server, "SELECT clock_timestamp()").getFirst();
        while (!origin.rows(server, RUNNING_WRITES, emptied).isEmpty()) {
            LockSupport.parkNanos(POLL.toNanos());
        }
        if (!origin.superuser()) {
            origin.column(server, RESTORATIONS, name)
                    .forEach(alter -> origin.scripts(server).rows(BRIEFLY + "; " + alter));
        }
        origin.commit(transaction -> transaction.script(List.of(server), "DO " + Quoting.string(withdrawing())));
        if (isShard()) {
            origin.rows(server, "SELECT __neki.drop_log_triggers()");
            forgetLoggedRows(List.of(server));
        }
    }

    /** Deletes the rows that logging triggers have written. The slots read them from the WAL, not from the table. */
    void forgetLoggedRows(List<ShardId> servers) {
        if (isShard()) {
            origin.each(servers, "DELETE FROM __neki.logged_rows");
        }
    }

    private boolean isShard() {
        return !origin.isImportSource();
    }

    /** Returns a block that adds a table to the publication. */
    private String publishing(String table) {
        return """
            DECLARE
                wanted regclass := %2$s;
                own oid := (SELECT oid FROM pg_publication WHERE pubname = '%1$s');
                identity "char" := (SELECT relreplident FROM pg_class WHERE oid = wanted);
            BEGIN
                IF EXISTS (SELECT FROM pg_trigger WHERE tgrelid = wanted AND tgname = 'neki_move' AND tgisinternal) THEN
                    EXECUTE format('DROP TRIGGER neki_move ON %%s', wanted);
                END IF;
                IF identity <> 'f' THEN
                    EXECUTE format('COMMENT ON PUBLICATION %1$s IS %%L',
                        obj_description(own, 'pg_publication')::jsonb || jsonb_build_object(wanted::oid,
                                concat(identity, (SELECT indexrelid FROM pg_index WHERE indrelid = wanted AND indisreplident))));
                        %3$s;
                END IF;
                IF NOT EXISTS (SELECT FROM pg_publication_rel WHERE prpubid = own AND prrelid = wanted) THEN
                    EXECUTE format('ALTER PUBLICATION %1$s ADD TABLE ONLY %%s', wanted);
                END IF;
            END""".formatted(
                        name,
                        Quoting.string(table),
                        origin.superuser()
                                ? "UPDATE pg_class SET relreplident = 'f' WHERE oid = wanted"
                                : BRIEFLY + "; ALTER TABLE ONLY " + table + " REPLICA IDENTITY FULL");
    }

    /** Returns a block that takes every table out of the publication. */
    private String emptying() {
        return """
            DECLARE
                member regclass;
            BEGIN
                FOR member IN SELECT prrelid FROM pg_publication_rel JOIN pg_publication p ON p.oid = prpubid WHERE pubname = '%1$s'
                LOOP
                    EXECUTE format('ALTER PUBLICATION %1$s DROP TABLE ONLY %%s', member);
                END LOOP;
            END""".formatted(name);
    }

    /** Returns a block that restores the replica identities and drops the publication. */
    private String withdrawing() {
        return """
            DECLARE
                former record;
            BEGIN
                FOR former IN
                    SELECT c.oid::regclass AS name, value FROM pg_publication p, jsonb_each_text(obj_description(p.oid, 'pg_publication')::jsonb)
                    JOIN pg_class c ON c.oid = key::oid WHERE pubname = '%1$s' AND relreplident = 'f'
                LOOP
                    EXECUTE format('LOCK TABLE ONLY %%s IN SHARE UPDATE EXCLUSIVE MODE', former.name);
                    UPDATE pg_class SET relreplident = left(former.value, 1)::"char" WHERE oid = former.name AND relreplident = 'f';
                END LOOP;
                DROP PUBLICATION IF EXISTS %1$s;
            END""".formatted(name);
    }
}
