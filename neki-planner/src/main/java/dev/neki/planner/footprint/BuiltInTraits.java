package dev.neki.planner.footprint;

import dev.neki.planner.catalog.PgFunction;
import dev.neki.planner.catalog.Volatility;
import dev.neki.planner.footprint.Footprint.Trait;
import java.util.EnumSet;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;

/** What the functions whose source is not SQL do: those of Postgres, and those in C of its contributed extensions. */
final class BuiltInTraits {
    private static final Pattern RUNS_QUERIES = Pattern.compile(
            "(query|table|cursor|schema|database)_to_xml(_and_xmlschema)?|ts_stat|crosstab[234]?|connectby|currtid2|xpath_table");
    private static final Pattern ONLY_READS = Pattern.compile(
            "random(_normal)?|gen_random_(uuid|bytes)|uuidv[47]|uuid_generate_.*|gen_salt|clock_timestamp|timeofday"
                    + "|array_(shuffle|sample)|pg_sleep(_for|_until)?|pg_.*_size|pg_is_in_recovery|pg_stat_get_.*"
                    + "|current_query|set_config|setseed|pg_(try_)?advisory_.*");
    private static final Map<Trait, Pattern> BY_NAME = Map.of(
            Trait.SEQUENCES,
            Pattern.compile("nextval|currval|lastval|setval"),
            Trait.CURRVAL,
            Pattern.compile("currval|lastval"),
            Trait.CLOCK,
            Pattern.compile("now|(transaction|statement)_timestamp"),
            Trait.SESSION_STATE,
            Pattern.compile("setseed|pg_(try_)?advisory_(lock|unlock)(_shared|_all)?"),
            Trait.ADVISORY_LOCKS,
            Pattern.compile("pg_(try_)?advisory_.*"),
            Trait.LARGE_OBJECTS,
            Pattern.compile("lo_.*|loread|lowrite"),
            Trait.NOTIFIES,
            Pattern.compile("pg_notify"));

    private BuiltInTraits() {}

    /** Tells whether some function of this name runs SQL, or reads tables, that its arguments name. */
    static boolean runsQueries(String name) {
        return name.equals("ts_rewrite") || RUNS_QUERIES.matcher(name).matches();
    }

    static Set<Trait> of(PgFunction function) {
        String name = function.name();
        int count = function.argumentTypes().size();
        Set<Trait> traits = EnumSet.noneOf(Trait.class);
        BY_NAME.forEach((trait, names) -> {
            if (names.matcher(name).matches()) {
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
            if (!ONLY_READS.matcher(name).matches()) {
                traits.add(Trait.OTHER_WRITES);
            }
        }
        return traits;
    }
}
