package dev.neki.server.engine.ddl;

import dev.neki.parser.Plpgsql;
import dev.neki.parser.SqlSyntaxException;
import dev.neki.parser.ast.Call;
import dev.neki.parser.ast.CreateFunction;
import dev.neki.parser.ast.CreateTableAs;
import dev.neki.parser.ast.Do;
import dev.neki.parser.ast.Expression;
import dev.neki.parser.ast.FunctionCall;
import dev.neki.parser.ast.NamedArgument;
import dev.neki.parser.ast.Quoting;
import dev.neki.parser.ast.RuleStatement;
import dev.neki.parser.ast.Statement;
import dev.neki.parser.ast.Trees;
import dev.neki.parser.plpgsql.Embedded;
import dev.neki.pgwire.PostgresException;
import dev.neki.planner.catalog.PgFunction;
import dev.neki.planner.catalog.Placements;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.catalog.TypeNames;
import dev.neki.planner.clock.StoredClock;
import dev.neki.planner.footprint.Footprint;
import dev.neki.planner.footprint.Footprints;
import dev.neki.planner.plan.Requirement;
import dev.neki.planner.plan.RoutePlan;
import dev.neki.server.coordinator.call.ShardCall;
import dev.neki.server.coordinator.call.ShardCall.Trait;
import dev.neki.server.coordinator.call.ShardResult;
import dev.neki.server.engine.constraint.KeyEdit;
import dev.neki.server.engine.execution.BoundArguments;
import dev.neki.server.engine.execution.ExecutionContext;
import dev.neki.server.engine.sequence.ShardSequenceCalls;
import dev.neki.topology.ShardId;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;

/** Runs DO and CALL: on one shard that has all that the code touches, or on every shard if it is only DDL. */
final class Blocks {
    private final ExecutionContext context;
    private final Broadcast shards;
    private final Placements placements;

    Blocks(ExecutionContext context) {
        this.context = context;
        this.shards = new Broadcast(context);
        this.placements = context.schema().placements();
    }

    ShardResult run(Statement statement, String sql) {
        Footprint footprint = Names.footprints(context).ofSyntax(statement);
        String what = statement instanceof Do ? "this DO block " : "this procedure ";
        if (shards.others().isEmpty() && footprint.connectorTable().isEmpty()) {
            return onOnlyShard(footprint, sql);
        }
        if (footprint.has(Footprint.Trait.UNREADABLE)) {
            checkSyntax(statement);
            throw refusal(what + "runs SQL that is not known beforehand");
        }
        if (footprint.has(Footprint.Trait.DDL) && statement instanceof Do block) {
            return everywhere(block, footprint, sql);
        }
        List<ShardId> hosts = footprint.hosts(placements, shards.all());
        if (hosts.isEmpty() && statement instanceof Call call) {
            hosts = shardOfKey(call.procedure()).stream().toList();
        }
        if (hosts.isEmpty()) {
            throw refusal(what + footprint.shortfall(placements, shards.all()));
        }
        Statement timed = context.isWholeTransaction()
                ? null
                : StoredClock.adapt(statement).orElse(null);
        return timed == null
                ? on(hosts.getFirst(), footprint, sql, Trait.WRITES)
                : on(hosts.getFirst(), Names.footprints(context).ofSyntax(timed), timed.toSql(), Trait.WRITES);
    }

    /** Finds the shard of a procedure that uses sharded tables only for the shard key in one of its arguments. */
    private Optional<ShardId> shardOfKey(FunctionCall call) {
        List<String> schemas = call.name().schema() == null
                ? Names.path(context)
                : List.of(call.name().schema());
        List<PgFunction> meant = placements.catalog().functions(call.name().name()).stream()
                .filter(each -> schemas.contains(each.schema()))
                .toList();
        Footprints footprints = Names.footprints(context);
        if (meant.size() != 1
                || !call.arguments().stream().map(footprints::ofSyntax).allMatch(Footprint.NONE::equals)) {
            return Optional.empty();
        }
        PgFunction procedure = meant.getFirst();
        return footprints
                .keyed(procedure)
                .flatMap(keyed -> IntStream.range(0, call.arguments().size())
                        .mapToObj(place -> call.arguments().get(place) instanceof NamedArgument named
                                ? (procedure.inputNames().indexOf(named.name()) == keyed.input() ? named.value() : null)
                                : (place == keyed.input() ? call.arguments().get(place) : null))
                        .filter(Objects::nonNull)
                        .findFirst()
                        .flatMap(key -> shardOf(
                                keyed.table(), key, procedure.argumentTypes().get(keyed.input()))));
    }

    private Optional<ShardId> shardOf(Relation table, Expression key, int type) {
        String lookup = "SELECT FROM %s WHERE %s IS NOT DISTINCT FROM CAST(%s AS %s)"
                .formatted(
                        Names.sql(table),
                        Quoting.identifier(
                                placements.of(table).key().getFirst().column().name()),
                        key.toSql(),
                        new TypeNames(placements.catalog()).name(type));
        List<ShardId> selected = context.plan(lookup, context.bindings().types()) instanceof RoutePlan plan
                ? plan.route().shards().select(BoundArguments.of(context.bindings()))
                : List.of();
        return selected.size() == 1 ? Optional.of(selected.getFirst()) : Optional.empty();
    }

    /** Code that may commit cannot run inside the router's transaction, and DDL there must start an epoch. */
    private ShardResult onOnlyShard(Footprint footprint, String sql) {
        boolean unreadable = footprint.has(Footprint.Trait.UNREADABLE);
        if (unreadable || footprint.has(Footprint.Trait.DDL)) {
            context.changeTemporarySchema();
            context.changeSchema();
        }
        boolean commits = footprint.has(Footprint.Trait.ENDS_TRANSACTION) && context.isWholeTransaction();
        return on(shards.authoritative(), footprint, sql, commits ? Trait.STANDALONE : Trait.WRITES);
    }

    private ShardResult on(ShardId shard, Footprint footprint, String sql, Trait trait) {
        if (footprint.mayChangeSession()) {
            context.changeSession(shard);
        }
        if (trait != Trait.STANDALONE && footprint.mayChangeSession()) {
            context.mayListen();
        }
        if (trait != Trait.STANDALONE && footprint.has(Footprint.Trait.NOTIFIES)) {
            context.mayNotify();
        }
        Set<Requirement> needs = footprint.requirements(placements);
        if (!context.isWholeTransaction() && !shards.others().isEmpty()) {
            context.readyClock(needs, List.of(shard));
        }
        ShardCall call = ShardCall.read(shard, sql, context.bindings())
                .with(trait)
                .with(Trait.DRAINED)
                .with(Trait.VERBATIM)
                .with(Trait.ONCE);
        return ShardSequenceCalls.of(trait == Trait.WRITES ? needs : Set.of(), sql, context)
                .during(() -> context.shards().run(call));
    }

    private ShardResult everywhere(Do block, Footprint footprint, String sql) {
        List<Embedded.Sql> inner = Trees.findAll(Plpgsql.parse(block.body()), Embedded.Sql.class);
        List<Statement> statements = List.copyOf(footprint.definitions());
        TemporaryObjects temporary = new TemporaryObjects(context);
        boolean onlyDdl = footprint.reads().isEmpty()
                && footprint.writes().isEmpty()
                && !footprint.has(Footprint.Trait.SEQUENCES)
                && !footprint.has(Footprint.Trait.NOTIFIES)
                && !footprint.has(Footprint.Trait.ENDS_TRANSACTION)
                && statements.stream()
                        .noneMatch(each ->
                                temporary.concern(each) || (each instanceof CreateTableAs create && create.withData()));
        if (!onlyDdl) {
            throw refusal("this DO block both changes the schema and uses data or temporary objects");
        }
        if (footprint.has(Footprint.Trait.COMPUTED_DDL)
                && (footprint.has(Footprint.Trait.VOLATILE) || footprint.has(Footprint.Trait.CLOCK))) {
            throw refusal("this DO block builds DDL from values that may differ between shards");
        }
        List<Statement> written = inner.stream().map(Embedded.Sql::statement).toList();
        if (statements.stream().anyMatch(each -> Passwords.areIn(each) && !written.contains(each))) {
            throw refusal("this DO block sets a password in SQL that it does not itself spell out");
        }
        statements.forEach(each -> DdlChecks.inBlock(each, context));
        if (footprint.mayChangeSession()) {
            shards.all().forEach(context::changeSession);
        }
        return new SchemaEditor(context)
                .edit(statements, keys -> shards.everywhere(adapted(block, inner, sql, keys), Trait.WRITES));
    }

    /** Makes the changes to the block's statements that they would get on their own. */
    private String adapted(Do block, List<Embedded.Sql> inner, String sql, KeyEdit keys) {
        StringBuilder body = new StringBuilder(block.body());
        for (Embedded.Sql embedded : inner.reversed()) {
            Statement statement = embedded.statement();
            String replacement = statement instanceof CreateFunction || statement instanceof RuleStatement
                    ? StoredClock.adapt(statement).map(Statement::toSql).orElse(null)
                    : Passwords.areIn(statement)
                            ? Passwords.salted(statement, shards).toSql()
                            : keys.adapt(statement).orElse(null);
            if (replacement != null) {
                body.replace(embedded.position().offset(), embedded.end().offset(), replacement);
            }
        }
        return block.body().contentEquals(body) ? sql : "DO " + Quoting.string(body.toString());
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
