package dev.neki.server.engine.context;

import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.planner.plan.Arguments;
import dev.neki.planner.plan.Fanout;
import dev.neki.planner.plan.Plan;
import dev.neki.topology.ShardId;
import dev.neki.topology.Topology;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Where a session lets its statements run.
 *
 * @param shard {@code __neki.shard}: the shard that gets each query and write as it is, or null to plan them
 * @param fanout {@code __neki.fanout}: the widest that a statement may reach
 * @param target {@code __neki.target}: the kind of server that answers reads
 */
public record Routing(@Nullable ShardId shard, Fanout fanout, Target target) {
    public static final String SHARD = "__neki.shard";
    public static final String FANOUT = "__neki.fanout";
    public static final String TARGET = "__neki.target";
    public static final List<String> SETTINGS = List.of(SHARD, FANOUT, TARGET);

    /** One of a shard's servers. */
    public enum Target {
        PRIMARY,
        REPLICA
    }

    /** Reads the three settings, each of which is empty for its default. A wrong value is 22023. */
    public static Routing parse(String shard, String fanout, String target) {
        return new Routing(
                shard.isEmpty() ? null : new ShardId(shard),
                choice(FANOUT, fanout, Fanout.SCATTER),
                choice(TARGET, target, Target.PRIMARY));
    }

    /** Returns the settings as SHOW spells them. */
    public Map<String, String> shown() {
        return Map.of(SHARD, shard == null ? "" : shard.name(), FANOUT, word(fanout), TARGET, word(target));
    }

    /** Returns the routing of a statement that the router has written, which reaches as widely as it must. */
    public Routing withAnyFanout() {
        return new Routing(shard, Fanout.SCATTER, target);
    }

    /** Throws if a shard is chosen that the topology lacks. */
    public static void checkShard(@Nullable ShardId shard, Topology topology) {
        if (shard != null && !topology.shards().contains(shard)) {
            throw invalid(SHARD, shard.name(), topology.shards().stream().map(ShardId::name));
        }
    }

    /** Throws if an execution of the plan would reach wider than allowed. */
    public void checkFanout(Plan plan, Arguments arguments, Topology topology) {
        checkFanout(fanout == Fanout.SCATTER ? fanout : Fanout.of(plan, arguments, topology));
    }

    /** Throws if a statement that reaches so widely is not allowed. */
    public void checkFanout(Fanout needed) {
        if (needed.compareTo(fanout) > 0) {
            throw PostgresException.unsupported(
                    "the statement's fan-out is " + needed.word() + ", and " + FANOUT + " is " + fanout.word(),
                    "Restrict it by the shard key, or SET " + FANOUT + " = " + needed.word() + ".");
        }
    }

    private static <E extends Enum<E>> E choice(String name, String value, E usual) {
        List<E> all = List.of(usual.getDeclaringClass().getEnumConstants());
        return value.isEmpty()
                ? usual
                : all.stream()
                        .filter(each -> each.name().equalsIgnoreCase(value))
                        .findFirst()
                        .orElseThrow(() -> invalid(name, value, all.stream().map(Routing::word)));
    }

    private static String word(Enum<?> constant) {
        return constant.name().toLowerCase(Locale.ROOT);
    }

    private static PostgresException invalid(String name, String value, Stream<String> valid) {
        return Diagnostic.error(
                        SqlState.INVALID_PARAMETER_VALUE,
                        "invalid value for parameter \"" + name + "\": \"" + value + "\"")
                .withHint(valid.collect(Collectors.joining(", ", "Available values: ", ".")))
                .toException();
    }
}
