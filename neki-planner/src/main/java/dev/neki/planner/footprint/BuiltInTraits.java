package dev.neki.planner.footprint;

import static java.util.Objects.requireNonNull;

import dev.neki.eval.type.Oid;
import dev.neki.planner.catalog.PgFunction;
import dev.neki.planner.catalog.Volatility;
import dev.neki.planner.footprint.Footprint.Trait;
import dev.neki.planner.plan.RouteParameter;
import java.util.EnumSet;
import java.util.Locale;
import java.util.Map;
import java.util.Set;

/**
 * What the functions do whose source cannot be read: those of Postgres, and those in C of extensions.
 *
 * <p>A volatile one that is not listed as harmless is taken for the worst of its kind. One of Postgres's speaks for a
 * single server, as the WAL functions do. One of an extension's keeps state in the backend that nothing can read back.
 */
final class BuiltInTraits {

    private static final int TRIGGER = 2279;
    private static final int INTERNAL = 2281;

    private static final FunctionNames RUNS_QUERIES = FunctionNames.of("""
            query_to_xml query_to_xmlschema query_to_xml_and_xmlschema table_to_xml table_to_xml_and_xmlschema cursor_to_xml
            schema_to_xml schema_to_xml_and_xmlschema database_to_xml database_to_xml_and_xmlschema
            ts_stat ts_rewrite currtid2 crosstab* connectby xpath_table check_primary_key check_foreign_key""");

    /** Volatile functions that change nothing stored, so that a replica can run them. */
    private static final FunctionNames ONLY_READS = FunctionNames.of("""
            random random_normal gen_random_uuid gen_random_bytes uuidv4 uuidv7 uuid_generate_* gen_salt
            array_shuffle array_sample clock_timestamp timeofday pg_sleep pg_sleep_for pg_sleep_until
            pg_relation_size pg_table_size pg_indexes_size pg_total_relation_size pg_database_size pg_tablespace_size
            pg_is_in_recovery pg_stat_get_* current_query set_config set_limit setseed pg_advisory_* pg_try_advisory_*""");

    /**
     * The other volatile functions of Postgres for which the authoritative shard's answer is the cluster's. They concern
     * what only that shard has, what is the same on every server, or the statistics, files and processes that clients see.
     */
    private static final FunctionNames HOLDS_FOR_THE_CLUSTER = FunctionNames.of("""
            nextval currval lastval setval pg_sequence_last_value pg_get_sequence_data lo_* loread lowrite
            pg_notify pg_notification_queue_usage txid_status pg_xact_* pg_last_committed_xact pg_logical_emit_message

            amvalidate plpgsql_validator pg_partition_tree pg_partition_ancestors cursor_to_xmlschema
            pg_collation_actual_version pg_database_collation_actual_version pg_jit_available pg_get_wait_events
            pg_get_wal_resource_managers pg_control_system pg_control_init

            pg_stat_* pg_restore_relation_stats pg_restore_attribute_stats pg_clear_relation_stats pg_clear_attribute_stats
            pg_read_file pg_read_binary_file pg_ls_dir pg_cancel_backend pg_terminate_backend pg_lock_status
            pg_blocking_pids pg_safe_snapshot_blocking_pids pg_isolation_test_session_is_blocked
            pg_get_backend_memory_contexts pg_log_backend_memory_contexts""");

    /**
     * The volatile C functions of contributed extensions that keep no state of their own in the backend, and yet are not
     * declared PARALLEL SAFE, which promises as much.
     */
    private static final FunctionNames STATELESS = FunctionNames.of("""
            set_limit normal_rand gen_random_uuid ssl_* dblink dblink_exec dblink_get_pkey dblink_build_sql_*
            moddatetime insert_username autoinc lo_manage triggered_change_notification""");

    /** The extensions that look into a relation's files, and have functions that take its name as text. */
    private static final Set<String> STORAGE_EXTENSIONS = Set.of("pageinspect", "pgrowlocks", "pgstattuple");

    /** The functions of other extensions that take a table's name as text, and read its statistics or its index. */
    private static final FunctionNames READS_STORAGE_BY_NAME = FunctionNames.of("st_estimatedextent");

    /** The counters behind {@code pg_stat_user_tables} and its kind, which the router adds up only in those views. */
    private static final FunctionNames COUNTS_FOR_ONE_OBJECT = FunctionNames.of("""
            pg_stat_get_xact_* pg_stat_get_tuples_* pg_stat_get_blocks_* pg_stat_get_function_* pg_stat_get_numscans
            pg_stat_get_lastscan pg_stat_get_live_tuples pg_stat_get_dead_tuples pg_stat_get_mod_since_analyze
            pg_stat_get_ins_since_vacuum""");

    private static final Set<String> SERVER_EXTENSIONS =
            Set.of("pg_buffercache", "pg_logicalinspect", "pg_prewarm", "pg_walinspect");

    private static final FunctionNames ABOUT_THE_CLIENT = FunctionNames.of("""
            system_user pg_client_encoding pg_listening_channels pg_blocking_pids pg_cancel_backend pg_terminate_backend
            pg_isolation_test_session_is_blocked pg_lock_status pg_stat_get_activity pg_cursor""");

    private static final FunctionNames SIZES = FunctionNames.of("""
            pg_relation_size pg_table_size pg_indexes_size pg_total_relation_size pg_database_size pg_tablespace_size""");

    private static final FunctionNames AUTHORITATIVE = FunctionNames.of("""
            txid_* pg_current_* pg_xact_status pg_postmaster_start_time pg_conf_load_time pg_my_temp_schema
            pg_logical_emit_message""");

    /** The settings of Postgres that are the session's, or on which all shards must agree. Any other may be a server's own. */
    private static final FunctionNames SHARED_SETTINGS = FunctionNames.of("""
            application_name role session_authorization is_superuser search_path row_security session_replication_role
            transaction_* default_transaction_* statement_timeout lock_timeout idle_* client_* server_encoding server_version*
            timezone datestyle intervalstyle extra_float_digits bytea_output lc_* xmlbinary xmloption array_nulls
            standard_conforming_strings default_text_search_config max_identifier_length block_size""");

    /** The settings that sessions tune for all shards, and whose defaults each server may have of its own. */
    private static final FunctionNames TUNING = FunctionNames.of("""
            work_mem maintenance_work_mem enable_* jit* max_parallel_* plan_cache_mode random_page_cost synchronous_commit""");

    private static final Map<Trait, FunctionNames> BY_NAME = Map.ofEntries(
            named(Trait.SEQUENCES, "nextval currval lastval setval"),
            named(Trait.CURRVAL, "currval lastval"),
            named(Trait.CLOCK, "now transaction_timestamp statement_timestamp"),
            named(Trait.SETVAL, "setval"),
            named(Trait.SEEDS, "setseed"),
            named(Trait.SERVER_VALUES, "version pg_show_all_settings pg_stat_get_* pg_relation_file* to_reg*"),
            named(Trait.SETTINGS, "set_limit"),
            named(Trait.SESSION_STATE, """
                    setseed pg_advisory_lock* pg_try_advisory_lock* pg_advisory_unlock*
                    pg_prepared_statement pg_get_backend_memory_contexts"""),
            named(Trait.LEAVES_HIDDEN_STATE, """
                    pg_backup_start pg_replication_origin_session_setup
                    pg_create_logical_* pg_create_physical_* pg_copy_logical_* pg_copy_physical_*"""),
            named(Trait.USES_HIDDEN_STATE, "dblink dblink_exec"),
            named(Trait.ADVISORY_LOCKS, "pg_advisory_* pg_try_advisory_*"),
            named(Trait.LARGE_OBJECTS, "lo_* loread lowrite"),
            named(Trait.NOTIFIES, "pg_notify"));

    private BuiltInTraits() {}

    /** Tells whether some function of this name runs SQL, or reads tables, that its arguments name. */
    static boolean runsQueries(String name) {
        return RUNS_QUERIES.contains(name);
    }

    /** Tells whether the planner has no rule of its own for a built-in, and must go by its traits. */
    static boolean needsTraits(String name, Volatility volatility) {
        return runsQueries(name)
                || isAnsweredByRouter(name)
                || COUNTS_FOR_ONE_OBJECT.contains(name)
                || name.equals("pg_prepared_statement")
                || (volatility == Volatility.VOLATILE && !holdsForTheCluster(name));
    }

    /** SQL cannot call a function that takes {@code internal}. */
    static boolean isCallable(PgFunction function) {
        return !function.argumentTypes().contains(INTERNAL);
    }

    static boolean isAnsweredByRouter(String name) {
        return ABOUT_THE_CLIENT.contains(name) || SIZES.contains(name);
    }

    /** Tells whether this is {@code to_regclass} or one of its kin. */
    static boolean looksUpName(String name) {
        return name.startsWith("to_reg");
    }

    static boolean usesSequence(String name) {
        return requireNonNull(BY_NAME.get(Trait.SEQUENCES)).contains(name);
    }

    /** Tells whether the client takes this built-in's answer from the authoritative shard. */
    static boolean isAuthoritative(String name) {
        return AUTHORITATIVE.contains(name);
    }

    /** Tells whether stored code takes the setting of this name from the authoritative shard, as it does {@code port}. */
    static boolean isAuthoritativeSetting(String name) {
        return !isSharedSetting(name) && !TUNING.contains(name.toLowerCase(Locale.ROOT));
    }

    /** Tells whether the setting of this name has one value on all shards. */
    static boolean isSharedSetting(String name) {
        return name.contains(".") || SHARED_SETTINGS.contains(name.toLowerCase(Locale.ROOT));
    }

    /** Returns the traits that say whose answer a user's code must get. The router's own code wants each shard's. */
    static Set<Trait> forClient(PgFunction function) {
        String name = function.name();
        if (name.equals("pg_stat_statements") && name.equals(function.extension())) {
            return Set.of(Trait.CLIENT_VALUES);
        }
        if (!function.isBuiltIn() || function.volatility() == Volatility.IMMUTABLE) {
            return Set.of();
        }
        if (ABOUT_THE_CLIENT.contains(name) || RouteParameter.SessionValue.FUNCTIONS.contains(name)) {
            return Set.of(Trait.CLIENT_VALUES);
        }
        if (name.equals("pg_event_trigger_ddl_commands") || name.equals("pg_event_trigger_dropped_objects")) {
            return Set.of(Trait.EVENT_OBJECTS);
        }
        if (SIZES.contains(name)) {
            return Set.of(Trait.SIZES);
        }
        if (COUNTS_FOR_ONE_OBJECT.contains(name)) {
            return Set.of(Trait.RELATION_FILES);
        }
        return isAuthoritative(name) ? Set.of(Trait.AUTHORITATIVE_VALUES) : Set.of();
    }

    static Set<Trait> of(PgFunction function) {
        String name = function.name();
        int count = function.argumentTypes().size();
        Set<Trait> traits = EnumSet.noneOf(Trait.class);
        BY_NAME.forEach((trait, names) -> {
            if (names.contains(name)) {
                traits.add(trait);
            }
        });

        if (name.equals("age") && count == 1) {
            traits.add(Trait.CLOCK);
        }
        if (name.equals("ts_rewrite") ? count == 2 : runsQueries(name)) {
            traits.add(Trait.UNREADABLE);
        }
        if (function.volatility() == Volatility.VOLATILE) {
            traits.add(Trait.VOLATILE);
            if (!ONLY_READS.contains(name)) {
                traits.add(Trait.OTHER_WRITES);
            }
        }
        // What runs queries has been dealt with.
        if (isCallable(function) && !runsQueries(name)) {
            traits.addAll(function.isBuiltIn() ? ofUnlistedBuiltIn(function) : ofExtension(function));
        }
        return traits;
    }

    private static Set<Trait> ofUnlistedBuiltIn(PgFunction function) {
        if (function.volatility() != Volatility.VOLATILE
                || function.result() == TRIGGER
                || holdsForTheCluster(function.name())) {
            return Set.of();
        }
        return Set.of(function.argumentTypes().contains(Oid.REGCLASS) ? Trait.RELATION_FILES : Trait.ONE_SERVER);
    }

    private static Set<Trait> ofExtension(PgFunction function) {
        String extension = function.extension() == null ? "" : function.extension();
        if (function.argumentTypes().contains(Oid.REGCLASS)
                || STORAGE_EXTENSIONS.contains(extension)
                || READS_STORAGE_BY_NAME.contains(function.name())) {
            return Set.of(Trait.RELATION_FILES);
        }
        if (SERVER_EXTENSIONS.contains(extension)) {
            return Set.of(Trait.ONE_SERVER);
        }
        // Before Postgres 18, isn_weak(boolean) sets a variable in the backend although it is declared immutable.
        boolean mayKeepState = function.name().equals("isn_weak")
                || (function.volatility() == Volatility.VOLATILE
                        && !function.parallelSafe()
                        && !STATELESS.contains(function.name()));
        return mayKeepState ? Set.of(Trait.LEAVES_HIDDEN_STATE) : Set.of();
    }

    private static boolean holdsForTheCluster(String name) {
        return RUNS_QUERIES.contains(name) || ONLY_READS.contains(name) || HOLDS_FOR_THE_CLUSTER.contains(name);
    }

    private static Map.Entry<Trait, FunctionNames> named(Trait trait, String names) {
        return Map.entry(trait, FunctionNames.of(names));
    }
}
