-- Creates the disabled subscription neki_back from the one row of pg_temp.neki_back. Its connection string has a password,
-- so the statement is made here, where neither log_statement nor pg_stat_activity sees it.
DO $$
BEGIN
    PERFORM set_config(name, value, true)
    FROM (VALUES ('debug_print_parse', 'off'), ('debug_print_rewritten', 'off'), ('debug_print_plan', 'off'),
        ('log_error_verbosity', 'terse'), ('pg_stat_statements.track', 'none')) AS quiet (name, value)
    WHERE name IN (SELECT s.name FROM pg_settings s WHERE context = 'user' OR has_parameter_privilege(s.name, 'SET'));
    IF current_setting('pg_stat_statements.track', true) = 'all' AND current_setting('pg_stat_statements.track_utility', true) = 'on'
        OR current_setting('pgaudit.log', true) ~* '(^|[ ,])(ddl|all)'
    THEN
        RAISE object_not_in_prerequisite_state USING MESSAGE = 'the source would record the password of its subscription',
            HINT = 'For this role, set pg_stat_statements.track to top, and leave ddl out of pgaudit.log.';
    END IF;
    BEGIN
        EXECUTE (
            SELECT format('CREATE SUBSCRIPTION neki_back CONNECTION %L PUBLICATION neki_back'
                ' WITH (slot_name = %I, create_slot = false, copy_data = false, enabled = false)', connection, slot)
            FROM pg_temp.neki_back);
    EXCEPTION WHEN OTHERS OR query_canceled THEN
        -- The error's context would quote the statement.
        RAISE USING ERRCODE = SQLSTATE, MESSAGE = SQLERRM;
    END;
    DROP TABLE pg_temp.neki_back;
END $$
