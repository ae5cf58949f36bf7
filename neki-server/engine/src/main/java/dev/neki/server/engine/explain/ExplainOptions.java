package dev.neki.server.engine.explain;

import dev.neki.parser.ast.Option;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The options of an EXPLAIN: the router's two, and the rest, which are Postgres's to check. */
record ExplainOptions(List<Option> all) {
    private static final Set<String> OWN = Set.of("neki_plan", "neki_pg_plan");
    private static final Set<String> BOOLEANS = Set.of("true", "false", "on", "off", "1", "0");

    /** The options that change how a shard prints a plan without running it. */
    private static final Set<String> FOR_SHARDS = Set.of("verbose", "costs", "settings");

    ExplainOptions {
        for (Option option : all) {
            String value = option.text();
            if (OWN.contains(option.name()) && value != null && !BOOLEANS.contains(value.toLowerCase(Locale.ROOT))) {
                throw new PostgresException(SqlState.SYNTAX_ERROR, option.name() + " requires a Boolean value");
            }
        }
    }

    boolean isOn(String name, boolean byDefault) {
        return Option.find(all, name).map(Option::isOn).orElse(byDefault);
    }

    boolean analyze() {
        return isOn("analyze", false);
    }

    boolean shardPlans() {
        return isOn("neki_pg_plan", false);
    }

    boolean routerPlan() {
        return isOn("neki_plan", false) || shardPlans();
    }

    String format() {
        return Option.find(all, "format").map(Option::text).orElse("text");
    }

    /** Returns an EXPLAIN of some SQL with all of Postgres's options. */
    String inFull(String sql) {
        return explain(
                all.stream().filter(option -> !OWN.contains(option.name())).map(Option::toSql), sql);
    }

    /** Returns an EXPLAIN that gives text and runs nothing. A generic plan needs no values for its parameters. */
    String planOnly(String sql, boolean generic) {
        Stream<String> kept = all.stream()
                .filter(option -> FOR_SHARDS.contains(option.name()))
                .map(Option::toSql);
        return explain(generic ? Stream.concat(kept, Stream.of("generic_plan")) : kept, sql);
    }

    /** Returns an EXPLAIN that runs nothing, and gives what {@link ShardEstimates} reads. */
    String estimatesOnly(String sql) {
        return explain(isOn("generic_plan", false) ? Stream.of("summary", "generic_plan") : Stream.of("summary"), sql);
    }

    private static String explain(Stream<String> options, String sql) {
        String list = options.collect(Collectors.joining(", "));
        return "EXPLAIN " + (list.isEmpty() ? "" : "(" + list + ") ") + sql;
    }
}
