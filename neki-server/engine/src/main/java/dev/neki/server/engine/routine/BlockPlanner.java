package dev.neki.server.engine.routine;

import dev.neki.parser.Plpgsql;
import dev.neki.parser.SqlSyntaxException;
import dev.neki.parser.ast.Call;
import dev.neki.parser.ast.Cast;
import dev.neki.parser.ast.ColumnRef;
import dev.neki.parser.ast.CreateTableAs;
import dev.neki.parser.ast.DistinctFrom;
import dev.neki.parser.ast.Do;
import dev.neki.parser.ast.Expression;
import dev.neki.parser.ast.FunctionCall;
import dev.neki.parser.ast.NamedArgument;
import dev.neki.parser.ast.Position;
import dev.neki.parser.ast.Select;
import dev.neki.parser.ast.Statement;
import dev.neki.parser.ast.Trees;
import dev.neki.parser.plpgsql.Embedded;
import dev.neki.pgwire.PostgresException;
import dev.neki.planner.catalog.PgFunction;
import dev.neki.planner.catalog.Placements;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.clock.StoredClock;
import dev.neki.planner.footprint.Footprint;
import dev.neki.planner.footprint.Footprints;
import dev.neki.planner.plan.Requirement;
import dev.neki.planner.plan.RoutePlan;
import dev.neki.planner.plan.ShardSelector;
import dev.neki.server.engine.clock.TimeUse;
import dev.neki.server.engine.context.CodeWords;
import dev.neki.server.engine.context.Names;
import dev.neki.server.engine.context.PlanningContext;
import dev.neki.server.engine.context.StatementEffects;
import dev.neki.server.engine.ddl.DdlChecks;
import dev.neki.server.engine.ddl.DdlPlan;
import dev.neki.server.engine.ddl.Passwords;
import dev.neki.server.engine.ddl.TemporaryObjects;
import dev.neki.topology.ShardId;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;

/** Finds where a DO block or a CALL can run: on one shard that has all that it touches, or on all if it is only DDL. */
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
        Footprint footprint = footprints.ofSyntax(statement);
        String what = statement instanceof Do ? "this DO block " : "this procedure ";
        if (!context.isSharded() && footprint.connectorTable().isEmpty()) {
            return onOnlyShard(footprint, sql);
        }
        if (footprint.has(Footprint.Trait.UNREADABLE)) {
            checkSyntax(statement);
            throw refusal(what + "runs SQL that is not known beforehand");
        }
        if (footprint.has(Footprint.Trait.DDL) && statement instanceof Do block) {
            return everywhere(block, footprint, sql);
        }
        Statement timed =
                context.wholeTransaction() ? null : StoredClock.adapt(statement).orElse(null);
        String text = timed == null ? sql : timed.toSql();
        StatementEffects effects = effectsOf(timed == null ? footprint : footprints.ofSyntax(timed));
        List<ShardId> hosts = footprint.hosts(placements, context.shards());
        if (!hosts.isEmpty()) {
            return new BlockPlan.OnShard(hosts.getFirst(), text, effects.on(hosts.subList(0, 1)));
        }
        Supplier<PostgresException> refused = () -> refusal(what + footprint.shortfall(placements, context.shards()));
        Optional<ShardSelector> byKey =
                statement instanceof Call call ? shardOfKey(call.procedure()) : Optional.empty();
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

    /** Finds the argument, if there is one, by which alone a procedure uses sharded tables. */
    private Optional<ShardSelector> shardOfKey(FunctionCall call) {
        List<String> schemas = call.name().schema() == null
                ? names.path()
                : List.of(call.name().schema());
        List<PgFunction> meant = placements.catalog().functions(call.name().name()).stream()
                .filter(each -> schemas.contains(each.schema()))
                .toList();
        if (meant.size() != 1
                || !call.arguments().stream().map(footprints::ofSyntax).allMatch(Footprint.NONE::equals)) {
            return Optional.empty();
        }
        PgFunction procedure = meant.getFirst();
        return footprints
                .keyed(procedure)
                .flatMap(keyed -> argument(call, procedure, keyed.input())
                        .flatMap(key -> selector(
                                keyed.table(), key, procedure.argumentTypes().get(keyed.input()))));
    }

    private static Optional<Expression> argument(FunctionCall call, PgFunction procedure, int input) {
        for (int place = 0; place < call.arguments().size(); place++) {
            Expression argument = call.arguments().get(place);
            if (argument instanceof NamedArgument named
                    ? procedure.inputNames().indexOf(named.name()) == input
                    : place == input) {
                return Optional.of(argument instanceof NamedArgument named ? named.value() : argument);
            }
        }
        return Optional.empty();
    }

    /** Has the planner route a query for the table's rows with that key. */
    private Optional<ShardSelector> selector(Relation table, Expression key, int type) {
        Expression column =
                ColumnRef.of(placements.of(table).key().getFirst().column().name());

        Expression matches = new DistinctFrom(
                column, new Cast(key, Names.typeName(placements.catalog().type(type))), true, Position.NONE);
        return context.planPart(Select.of(List.of(), List.of(Names.reference(table)), matches))
                        instanceof RoutePlan plan
                ? Optional.of(plan.route().shards())
                : Optional.empty();
    }

    private BlockPlan everywhere(Do block, Footprint footprint, String sql) {
        List<Embedded.Sql> embedded = Trees.findAll(Plpgsql.parse(block.body()), Embedded.Sql.class);
        List<Statement> definitions = List.copyOf(footprint.definitions());
        TemporaryObjects temporary = new TemporaryObjects(names);
        boolean onlyDdl = footprint.reads().isEmpty()
                && footprint.writes().isEmpty()
                && !footprint.has(Footprint.Trait.SEQUENCES)
                && !footprint.has(Footprint.Trait.NOTIFIES)
                && !footprint.has(Footprint.Trait.ENDS_TRANSACTION)
                && definitions.stream()
                        .noneMatch(each ->
                                temporary.concern(each) || (each instanceof CreateTableAs create && create.withData()));
        if (!onlyDdl) {
            throw refusal("this DO block both changes the schema and uses data or temporary objects");
        }
        if (footprint.has(Footprint.Trait.COMPUTED_DDL)
                && (footprint.has(Footprint.Trait.VOLATILE) || footprint.has(Footprint.Trait.CLOCK))) {
            throw refusal("this DO block builds DDL from values that may differ between shards");
        }
        List<Statement> written = embedded.stream().map(Embedded.Sql::statement).toList();
        if (definitions.stream().anyMatch(each -> Passwords.areIn(each) && !written.contains(each))) {
            throw refusal("this DO block sets a password in SQL that it does not itself spell out");
        }
        definitions.forEach(new DdlChecks(names)::inBlock);
        StatementEffects effects = definitions.stream()
                .map(DdlPlan::effectsOf)
                .reduce(StatementEffects.of(StatementEffects.Flag.CHANGES_SCHEMA), StatementEffects::and)
                .and(StatementEffects.ofCode(footprint.mayChangeSession(), Set.of()));
        return new BlockPlan.DdlOnAllShards(block, sql, embedded, definitions, effects.on(context.shards()));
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

    private static PostgresException refusal(String message) {
        return PostgresException.unsupported(message, "Send its statements to the router one by one.");
    }
}
