package dev.neki.server.engine.routine;

import dev.neki.parser.Plpgsql;
import dev.neki.parser.SqlSyntaxException;
import dev.neki.parser.ast.Do;
import dev.neki.parser.ast.Statement;
import dev.neki.pgwire.PostgresException;
import dev.neki.planner.catalog.Placements;
import dev.neki.planner.clock.StoredClock;
import dev.neki.planner.footprint.Footprint;
import dev.neki.planner.footprint.Footprints;
import dev.neki.planner.plan.Requirement;
import dev.neki.planner.plan.ShardSelector;
import dev.neki.server.engine.clock.TimeUse;
import dev.neki.server.engine.context.CodeWords;
import dev.neki.server.engine.context.Names;
import dev.neki.server.engine.context.PlanningContext;
import dev.neki.server.engine.context.StatementEffects;
import dev.neki.topology.ShardId;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;

/** Finds where a DO block or a CALL can run: on one shard that has all that it touches. DDL can change what the
 * rest of a block means, so with several shards the interpreter takes such a block. */
public final class BlockPlanner {
    private final PlanningContext context;
    private final Placements placements;
    private final Names names;
    private final Footprints footprints;

    public BlockPlanner(PlanningContext context) {
        this.context = context;
        this.placements = context.schema().placements();
        this.names = context.names();
        this.footprints = names.footprints();
    }

    /** Plans a DO or a CALL, or refuses it. */
    public BlockPlan plan(Statement statement, String sql) {
        Footprint footprint = footprints.ofSyntax(statement, context.parameterTypes());

        if (!context.isSharded()
                && !footprint.mayUseConnectorTable(placements.catalog())
                && !footprint.has(Footprint.Trait.CLIENT_VALUES)) {
            return onOnlyShard(footprint, sql);
        }
        if (footprint.has(Footprint.Trait.UNREADABLE)) {
            checkSyntax(statement);
            throw refusal(footprint);
        }
        Statement timed =
                context.wholeTransaction() ? null : StoredClock.adapt(statement).orElse(null);
        String text = timed == null ? sql : timed.toSql();
        StatementEffects effects =
                effectsOf(timed == null ? footprint : footprints.ofSyntax(timed, context.parameterTypes()));
        List<ShardId> hosts = footprint.hosts(placements, context.shards());
        if (!hosts.isEmpty()) {
            return new BlockPlan.OnShard(hosts.getFirst(), text, effects.on(hosts.subList(0, 1)));
        }
        Supplier<PostgresException> refused = () -> refusal(footprint);
        Optional<ShardSelector> byKey = context.planner().shardOf(statement, context.options());
        return new BlockPlan.OnShardOfKey(byKey.orElseThrow(refused), text, effects, refused);
    }

    /** Code that may commit cannot run inside the router's transaction, and DDL there must start an epoch. */
    private BlockPlan onOnlyShard(Footprint footprint, String sql) {
        StatementEffects effects = footprint.has(Footprint.Trait.ENDS_TRANSACTION) && context.wholeTransaction()
                ? StatementEffects.ofCode(footprint.mayChangeSession(), Set.of())
                        .and(StatementEffects.of(StatementEffects.Flag.COMMITS))
                : effectsOf(footprint);
        if (footprint.has(Footprint.Trait.UNREADABLE)
                && !effects.has(StatementEffects.Flag.COMMITS)
                && CodeWords.hasAny(sql, "currval", "lastval")) {
            effects = effects.and(StatementEffects.ofCode(false, Set.of(Requirement.CURRVAL_ON_SHARD)));
        }
        if (footprint.has(Footprint.Trait.UNREADABLE) || footprint.has(Footprint.Trait.DDL)) {
            effects = effects.and(StatementEffects.of(
                    StatementEffects.Flag.CHANGES_TEMPORARY_OBJECTS, StatementEffects.Flag.CHANGES_SCHEMA));
        }
        return new BlockPlan.OnShard(context.authoritative(), sql, effects.on(context.shards()));
    }

    /** Code that is all of its transaction, or that runs on the only shard, meets no clock but that shard's. */
    private StatementEffects effectsOf(Footprint footprint) {
        Set<Requirement> needs = new HashSet<>(footprint.requirements(placements));
        if (context.wholeTransaction() || !context.isSharded()) {
            needs.removeIf(need -> TimeUse.isIn(Set.of(need)));
        }
        return StatementEffects.ofCode(footprint.mayChangeSession(), needs);
    }

    private static void checkSyntax(Statement statement) {
        if (statement instanceof Do block && block.language().equals("plpgsql")) {
            try {
                Plpgsql.parse(block.body());
            } catch (SqlSyntaxException invalid) {
                throw new PostgresException(invalid.sqlState(), invalid.getMessage());
            }
        }
    }

    /** It reaches the client only if the interpreter lacks the code's language. */
    private PostgresException refusal(Footprint code) {
        return PostgresException.unsupported(
                "the code of this DO block or procedure " + code.shortfall(placements, context.shards()),
                "Write it in PL/pgSQL, or send its statements to the router one by one.");
    }
}
