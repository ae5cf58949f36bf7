package dev.neki.server.workflows.reshard.importing;

import dev.neki.parser.ast.Quoting;
import dev.neki.server.engine.catalog.SqlRunner;
import java.util.List;

/**
 * Makes a database's tables refuse writes with 25006, once its clients are to use another database.
 *
 * <p>Locking all tables at once would seldom succeed while clients lock them in another order. So each table gets a trigger
 * that does nothing, in a transaction of its own. Replacing the triggers' one function then stops all new writes at once.
 *
 * @param body the statements of that function
 */
record WriteFence(SqlRunner database, String body) {
    /** The role that imports may be unable to own an extension's tables. {@link SourceChecks} compares those instead. */
    private static final String TABLES = """
            SELECT format('%I.%I', nspname, relname) FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
            WHERE relkind IN ('r', 'p') AND nspname !~ '^(pg_|(information_schema|__neki|neki_back)$)' AND pg_has_role(relowner, 'USAGE')
            ORDER BY 1""";

    /** The database's owner may have made a function of that name first, and must not keep it. */
    private static final String OWN_BODY = """
            SELECT prosrc FROM pg_proc
            WHERE oid = to_regprocedure('neki_moved.refuse()') AND proowner = (SELECT oid FROM pg_roles WHERE rolname = current_user)""";

    /** Clients queue behind a lock that is waited for. */
    private static final String BRIEFLY = "SET LOCAL lock_timeout = '500ms'; ";

    private static final String REFUSAL = "RAISE read_only_sql_transaction";

    /** The {@link ReverseSubscription} still writes there, and its TRUNCATE and its copies of tables fire the trigger. */
    static WriteFence ofSource(SqlRunner source) {
        return new WriteFence(source, """
                IF EXISTS (SELECT FROM pg_catalog.pg_stat_subscription WHERE pid OPERATOR(pg_catalog.=) pg_catalog.pg_backend_pid()
                        AND subname OPERATOR(pg_catalog.=) 'neki_back') THEN
                    RETURN NULL;
                END IF;
                %s USING MESSAGE = 'this database has moved to another cluster';""".formatted(REFUSAL));
    }

    static WriteFence ofCluster(SqlRunner router) {
        return new WriteFence(
                router, REFUSAL + " USING MESSAGE = 'this database has moved back to its former server';");
    }

    /** Returns when no write can commit any more. If a lock takes too long it throws 55P03, and may be called again. */
    void raise() {
        // A fence that is up stays up, since an earlier attempt may have gone on to switch.
        if (database.rows(OWN_BODY).isEmpty()) {
            define("RETURN NULL;");
        }
        List<String> tables = database.values(TABLES);
        tables.forEach(table -> database.rows(BRIEFLY + """
            CREATE OR REPLACE TRIGGER neki_moved BEFORE INSERT OR UPDATE OR DELETE OR TRUNCATE ON %1$s EXECUTE FUNCTION neki_moved.refuse();
            ALTER TABLE %1$s ENABLE ALWAYS TRIGGER neki_moved""".formatted(table)));
        define(body);
        // A transaction that has already locked a table may still have the former function.
        tables.forEach(table -> database.rows(BRIEFLY + "LOCK TABLE ONLY " + table + " IN SHARE MODE"));
    }

    boolean isUp() {
        return database.values("SELECT prosrc FROM pg_proc WHERE oid = to_regprocedure('neki_moved.refuse()')").stream()
                .anyMatch(source -> source.contains(REFUSAL));
    }

    /** Lets writes through again at once, and then drops the triggers, each in a transaction of its own. */
    void lift() {
        if (database.rows("SELECT FROM pg_namespace WHERE nspname = 'neki_moved'")
                .isEmpty()) {
            return;
        }
        define("RETURN NULL;");
        database.values("SELECT tgrelid::regclass FROM pg_trigger WHERE tgname = 'neki_moved'")
                .forEach(table -> database.rows(BRIEFLY + "DROP TRIGGER neki_moved ON " + table));
        database.rows("DROP SCHEMA neki_moved CASCADE");
    }

    private void define(String statements) {
        database.rows("""
            CREATE SCHEMA IF NOT EXISTS neki_moved;
            CREATE OR REPLACE FUNCTION neki_moved.refuse() RETURNS trigger LANGUAGE plpgsql AS %s;
            ALTER SCHEMA neki_moved OWNER TO CURRENT_USER;
            ALTER FUNCTION neki_moved.refuse() OWNER TO CURRENT_USER""".formatted(Quoting.string("BEGIN " + statements + " END")));
    }
}
