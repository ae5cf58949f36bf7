package dev.neki.server.engine.context;

import com.google.common.collect.Sets;
import dev.neki.planner.plan.ConstraintMaintenance;
import dev.neki.planner.plan.Effects;
import dev.neki.planner.plan.Explanation;
import dev.neki.planner.plan.Requirement;
import dev.neki.topology.ShardId;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Stream;

/**
 * All that a statement may do besides its own work on the shards, known from its plan before it runs. The executor
 * prepares for these effects and follows them up, in one place.
 *
 * @param onData what its queries, writes and stored code do and need
 * @param shards where its stored code runs; empty for a query or a write, whose plan selects shards by its parameters
 */
public record StatementEffects(Effects onData, Set<Flag> flags, List<ShardId> shards) {
    /** The effects of a statement that needs nothing of the executor. */
    public static final StatementEffects NONE = of(Effects.NONE);

    /** An effect on something other than rows. */
    public enum Flag {
        /** It changes objects that all sessions see, so its commit starts a new epoch. */
        CHANGES_SCHEMA,
        /** It does so outside any transaction, as CREATE INDEX CONCURRENTLY does. The epoch starts after it. */
        CHANGES_SCHEMA_CONCURRENTLY,
        /** It changes the session's temporary objects, which pins the connection to the authoritative shard. */
        CHANGES_TEMPORARY_OBJECTS,
        /** It changes roles, which are in the catalogs of all databases. */
        CHANGES_ROLES,
        /** It changes the defaults or the rights that pooled connections were given when they were opened. */
        CHANGES_CONNECTION_DEFAULTS,
        /** It may commit, so it runs outside the router's transaction. */
        COMMITS,
        /** It writes on the shard that {@code __neki.shard} names, and could leave rows where no query finds them; or it
         * reads there through a view, a policy or a function that needs other shards. */
        BYPASSES_ROUTING
    }

    public StatementEffects {
        flags = Set.copyOf(flags);
        shards = List.copyOf(shards);
    }

    /** Returns the effects of a query or a write. */
    public static StatementEffects of(Effects onData) {
        return new StatementEffects(onData, Set.of(), List.of());
    }

    /** Returns the effects of a statement that runs no stored code. */
    public static StatementEffects of(Flag... flags) {
        return new StatementEffects(Effects.NONE, Set.of(flags), List.of());
    }

    /** Returns the effects of stored code, whose shards {@link #on} adds. */
    public static StatementEffects ofCode(boolean changesSession, Set<Requirement> needs) {
        return of(new Effects(true, false, changesSession, Set.of()).needing(needs));
    }

    /** Returns these effects for code that runs on the given shards. */
    public StatementEffects on(List<ShardId> hosts) {
        return new StatementEffects(onData, flags, hosts);
    }

    public boolean has(Flag flag) {
        return flags.contains(flag);
    }

    /** Returns the effects of doing both. */
    public StatementEffects and(StatementEffects other) {
        return new StatementEffects(
                onData.and(other.onData),
                Sets.union(flags, other.flags),
                Stream.concat(shards.stream(), other.shards.stream()).distinct().toList());
    }

    /** Returns a plan's explanation with a line for these effects, if there are any. */
    public Explanation addTo(Explanation plan) {
        List<String> words = new ArrayList<>();
        flags.stream().sorted().map(StatementEffects::words).forEach(words::add);
        if (onData.changesSession()) {
            words.add("changes session");
        }
        if (onData.maintenance() != ConstraintMaintenance.NONE) {
            words.add("checks keys across shards");
        }
        onData.needs().stream().sorted().map(need -> "needs " + words(need)).forEach(words::add);
        return words.isEmpty() ? plan : plan.with("Effects", String.join(", ", words));
    }

    private static String words(Enum<?> constant) {
        return constant.name().toLowerCase(Locale.ROOT).replace('_', ' ');
    }
}
