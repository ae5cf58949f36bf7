package dev.neki.planner.footprint;

import dev.neki.planner.catalog.PgFunction;
import dev.neki.planner.catalog.Volatility;
import dev.neki.planner.footprint.Footprint.Trait;
import java.util.EnumSet;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;

/** What the functions whose source is not SQL do: those of Postgres, and those in C of its contributed extensions. */
final class BuiltInTraits {
    private static final Set<String> RUNS_QUERIES = Set.of(
            "query_to_xml",
            "query_to_xml_and_xmlschema",
            "table_to_xml",
            "table_to_xml_and_xmlschema",
            "cursor_to_xml",
            "schema_to_xml",
            "schema_to_xml_and_xmlschema",
            "database_to_xml",
            "database_to_xml_and_xmlschema",
            "ts_stat",
            "ts_rewrite",
            "crosstab",
            "crosstab2",
            "crosstab3",
            "crosstab4",
            "connectby",
            "currtid2",
            "xpath_table");

    /** Volatile functions that change nothing stored, so that a replica can run them. */
    private static final Set<String> ONLY_READS = Set.of(
            "random",
            "random_normal",
            "gen_random_uuid",
            "gen_random_bytes",
            "uuidv4",
            "uuidv7",
            "gen_salt",
            "clock_timestamp",
            "timeofday",
            "array_shuffle",
            "array_sample",
            "pg_sleep",
            "pg_sleep_for",
            "pg_sleep_until",
            "pg_is_in_recovery",
            "current_query",
            "set_config",
            "setseed");

    private static final Set<String> SESSION_STATE = Set.of(
            "setseed",
            "pg_advisory_lock",
            "pg_advisory_lock_shared",
            "pg_try_advisory_lock",
            "pg_try_advisory_lock_shared",
            "pg_advisory_unlock",
            "pg_advisory_unlock_shared",
            "pg_advisory_unlock_all");

    private static final Map<Trait, Predicate<String>> BY_NAME = Map.of(
            Trait.SEQUENCES, Set.of("nextval", "currval", "lastval", "setval")::contains,
            Trait.CURRVAL, Set.of("currval", "lastval")::contains,
            Trait.CLOCK, Set.of("now", "transaction_timestamp", "statement_timestamp")::contains,
            Trait.SESSION_STATE, SESSION_STATE::contains,
            Trait.ADVISORY_LOCKS, BuiltInTraits::isAdvisory,
            Trait.LARGE_OBJECTS, name -> name.startsWith("lo_") || name.equals("loread") || name.equals("lowrite"),
            Trait.NOTIFIES, "pg_notify"::equals);

    private BuiltInTraits() {}

    /** Tells whether some function of this name runs SQL, or reads tables, that its arguments name. */
    static boolean runsQueries(String name) {
        return RUNS_QUERIES.contains(name);
    }

    static Set<Trait> of(PgFunction function) {
        String name = function.name();
        int count = function.argumentTypes().size();
        Set<Trait> traits = EnumSet.noneOf(Trait.class);
        BY_NAME.forEach((trait, names) -> {
            if (names.test(name)) {
                traits.add(trait);
            }
        });
        if (name.equals("setval")) {
            traits.add(Trait.SETVAL);
        }
        if (name.equals("setseed")) {
            traits.add(Trait.SEEDS);
        }
        if (name.equals("age") && count == 1) {
            traits.add(Trait.CLOCK);
        }
        if (name.equals("ts_rewrite") ? count == 2 : runsQueries(name)) {
            traits.add(Trait.UNREADABLE);
        }
        if (function.volatility() == Volatility.VOLATILE) {
            traits.add(Trait.VOLATILE);
            if (!onlyReads(name)) {
                traits.add(Trait.OTHER_WRITES);
            }
        }
        return traits;
    }

    private static boolean onlyReads(String name) {
        return ONLY_READS.contains(name)
                || isAdvisory(name)
                || name.startsWith("uuid_generate_")
                || name.startsWith("pg_stat_get_")
                || (name.startsWith("pg_") && name.endsWith("_size"));
    }

    private static boolean isAdvisory(String name) {
        return name.startsWith("pg_advisory_") || name.startsWith("pg_try_advisory_");
    }
}
