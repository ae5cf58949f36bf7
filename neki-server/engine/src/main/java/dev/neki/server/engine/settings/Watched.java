package dev.neki.server.engine.settings;

import dev.neki.server.engine.context.Routing;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/** The settings whose values the router must know, even when the client has not set them. */
public final class Watched {
    public static final String CLIENT_ENCODING = "client_encoding";
    public static final String IDLE_IN_TRANSACTION_TIMEOUT = "idle_in_transaction_session_timeout";
    public static final String IDLE_SESSION_TIMEOUT = "idle_session_timeout";

    public static final String TRANSACTION_TIMEOUT = "transaction_timeout";

    /** A shard's connection sees only a part of the client's work, so only the router can count these. */
    public static final List<String> OWN_TIMEOUTS =
            List.of(IDLE_IN_TRANSACTION_TIMEOUT, IDLE_SESSION_TIMEOUT, TRANSACTION_TIMEOUT);

    /** Those that ParameterStatus reports, as it spells them and in its order. */
    public static final List<String> REPORTED = List.of(
            "application_name",
            CLIENT_ENCODING,
            "DateStyle",
            "default_transaction_read_only",
            "in_hot_standby",
            "integer_datetimes",
            "IntervalStyle",
            "is_superuser",
            "scram_iterations",
            "search_path",
            "server_encoding",
            "server_version",
            "session_authorization",
            "standard_conforming_strings",
            "TimeZone");

    /** Those that change what a statement's text means. */
    static final List<String> PLANNING = List.of(
            "array_nulls",
            "backslash_quote",
            "datestyle",
            "intervalstyle",
            "lc_monetary",
            "role",
            "row_security",
            "search_path",
            "session_authorization",
            "standard_conforming_strings",
            "timezone",
            "timezone_abbreviations",
            "transform_null_equals",
            "xmloption");

    /**
     * Those that change a statement's outcome, and whose defaults may differ from server to server. A session takes its
     * values from one shard at login, and gives them to all. Shards that differ in a setting which cannot travel so are
     * refused; see {@code traits.sql}.
     */
    public static final List<String> SAME_ON_ALL_SHARDS = List.of(
            "array_nulls",
            "backslash_quote",
            "bytea_output",
            "check_function_bodies",
            "createrole_self_grant",
            "datestyle",
            "default_text_search_config",
            "default_transaction_deferrable",
            "default_transaction_isolation",
            "default_transaction_read_only",
            "extra_float_digits",
            "gin_fuzzy_search_limit",
            "intervalstyle",
            "lc_monetary",
            "lc_numeric",
            "lc_time",
            "lock_timeout",
            "quote_all_identifiers",
            "row_security",
            "search_path",
            "standard_conforming_strings",
            "statement_timeout",
            "timezone",
            "transform_null_equals",
            "xmlbinary",
            "xmloption");

    /** All of them, in lower case. An older server lacks a few. */
    public static final List<String> ALL = Stream.of(
                    REPORTED, PLANNING, SAME_ON_ALL_SHARDS, OWN_TIMEOUTS, Routing.SETTINGS, List.of("deadlock_timeout"))
            .flatMap(List::stream)
            .map(name -> name.toLowerCase(Locale.ROOT))
            .distinct()
            .toList();

    private Watched() {}

    /** Whether the router keeps a setting to itself, so that a shard's value is not the client's. */
    public static boolean isRoutersOwn(String name) {
        return name.equals(CLIENT_ENCODING) || OWN_TIMEOUTS.contains(name);
    }

    /** Returns the value that one of the router's own settings has on a shard's connection. */
    public static String onShards(String name) {
        return name.equals(CLIENT_ENCODING) ? "UTF8" : "0";
    }
}
