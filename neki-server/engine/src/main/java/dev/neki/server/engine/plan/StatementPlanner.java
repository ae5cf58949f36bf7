package dev.neki.server.engine.plan;

import dev.neki.parser.ast.AlterTable;
import dev.neki.parser.ast.Call;
import dev.neki.parser.ast.Copy;
import dev.neki.parser.ast.CreateIndex;
import dev.neki.parser.ast.CreateTable;
import dev.neki.parser.ast.CreateTableAs;
import dev.neki.parser.ast.CurrentOf;
import dev.neki.parser.ast.CursorStatement;
import dev.neki.parser.ast.Delete;
import dev.neki.parser.ast.Do;
import dev.neki.parser.ast.Explain;
import dev.neki.parser.ast.Expression;
import dev.neki.parser.ast.ForeignDataStatement;
import dev.neki.parser.ast.IsTest;
import dev.neki.parser.ast.Literal;
import dev.neki.parser.ast.MaintenanceStatement;
import dev.neki.parser.ast.Modification;
import dev.neki.parser.ast.Node;
import dev.neki.parser.ast.OperatorCall;
import dev.neki.parser.ast.QualifiedName;
import dev.neki.parser.ast.Query;
import dev.neki.parser.ast.Select;
import dev.neki.parser.ast.SessionStatement;
import dev.neki.parser.ast.SetOperation;
import dev.neki.parser.ast.SettingStatement;
import dev.neki.parser.ast.Statement;
import dev.neki.parser.ast.TransactionStatement;
import dev.neki.parser.ast.Trees;
import dev.neki.parser.ast.TypeName;
import dev.neki.parser.ast.TypeStatement;
import dev.neki.parser.ast.Update;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.planner.plan.ConstraintMaintenance;
import dev.neki.planner.plan.Effects;
import dev.neki.planner.plan.Plan;
import dev.neki.planner.plan.PlanOptions;
import dev.neki.planner.plan.RefusalException;
import dev.neki.planner.plan.Requirement;
import dev.neki.server.engine.admin.AdminNames;
import dev.neki.server.engine.context.PlanningContext;
import dev.neki.server.engine.context.Routing;
import dev.neki.server.engine.context.SessionEffects;
import dev.neki.server.engine.context.StatementEffects;
import dev.neki.server.engine.copy.CopyStatementPlan;
import dev.neki.server.engine.copy.CopyStatementPlanner;
import dev.neki.server.engine.ddl.CatalogCopyPlanner;
import dev.neki.server.engine.ddl.DdlPlan;
import dev.neki.server.engine.ddl.DdlPlanner;
import dev.neki.server.engine.foreign.ddl.ForeignDdlPlan;
import dev.neki.server.engine.foreign.ddl.ForeignDdlPlanner;
import dev.neki.server.engine.routine.BlockPlan;
import dev.neki.server.engine.routine.BlockPlanner;
import dev.neki.server.engine.routine.InterpretedPlan;
import dev.neki.server.engine.schema.UnseenCodeRule;
import dev.neki.server.engine.virtualcatalog.Substitution;
import dev.neki.topology.ShardId;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Plans any statement. It does no I/O, and throws a refusal for one whose result the router cannot match. */
public record StatementPlanner(PlanningContext context) {
    /** Whether a statement is a query or a write that needs nothing of the schema {@code __neki}. */
    public static boolean isDml(@Nullable Statement statement, String sql) {
        return statement != null
                && readsOrWrites(statement)
                && !CommandPlan.ExportSnapshot.matches(statement)
                && AdminNames.in(statement, sql).isEmpty();
    }

    /** Returns the cursor that an UPDATE or a DELETE names in WHERE CURRENT OF, or null if there is none. */
    public static @Nullable String cursorOf(@Nullable Statement statement) {
        Expression where = switch (statement) {
            case Update update -> update.where();
            case Delete delete -> delete.where();
            case null, default -> null;
        };
        return where instanceof CurrentOf current ? current.cursor() : null;
    }

    /** Plans a statement, given with the text that the shards get where nothing has to change. */
    public StatementPlan plan(Statement statement, String sql) {
        return switch (statement) {
            case TransactionStatement control -> command(new CommandPlan.TransactionControl(control));
            case SettingStatement setting -> command(new CommandPlan.Setting(setting));
            case CursorStatement cursor -> command(new CommandPlan.CursorCommand(cursor, sql));
            case SessionStatement session ->
                StatementPlan.of(
                        new Operation.Command(new CommandPlan.SessionCommand(session, sql)), effectsOf(session));
            case Query query
            when CommandPlan.ExportSnapshot.matches(query) -> command(new CommandPlan.ExportSnapshot(query));
            case CreateTableAs create
            when create.source() instanceof SessionStatement.Execute execute ->
                command(new CommandPlan.WithPrepared(create, execute));
            case Explain explain -> explain(explain);
            default -> onShardsOrInterpreted(statement, sql);
        };
    }

    /** Shards run code wherever that is proven right, since it saves round trips. The interpreter takes what is left. */
    private StatementPlan onShardsOrInterpreted(Statement statement, String sql) {
        UnseenCodeRule.checkUse(statement, context.schema(), context.role());
        if (context.session().forcesInterpreter()) {
            Optional<StatementPlan> forced = interpreted(statement);
            if (forced.isPresent()) {
                return forced.get();
            }
        }
        StatementPlan plan;
        try {
            plan = isDml(statement, sql) ? queryOrWrite(statement, sql) : utility(statement, sql);
        } catch (RefusalException refusal) {
            return interpreted(statement).orElseThrow(() -> refusal);
        } catch (PostgresException failure) {
            if (!failure.sqlState().equals(SqlState.FEATURE_NOT_SUPPORTED)) {
                throw failure;
            }
            return interpreted(statement).orElseThrow(() -> failure);
        }
        if (plan.operation() instanceof Operation.Block(BlockPlan.OnShardOfKey keyed)) {
            return InterpretedPlan.of(statement, context)
                    .map(otherwise -> new StatementPlan(
                            new Operation.KeyedBlock(keyed, otherwise), plan.effects(), plan.onSession(), null))
                    .orElse(plan);
        }
        return plan;
    }

    private Optional<StatementPlan> interpreted(Statement statement) {
        return InterpretedPlan.of(statement, context)
                .filter(plan -> context.session().chosenShard() == null)
                .map(plan -> StatementPlan.of(new Operation.Interpreted(plan), StatementEffects.NONE));
    }

    private StatementPlan queryOrWrite(Statement statement, String sql) {
        String cursor = cursorOf(statement);
        if (cursor != null && context.session().routerCursors().contains(cursor)) {
            return command(new CommandPlan.WriteAtCursor((Modification) statement, cursor));
        }
        StatementPlan plan = dml(statement, sql);
        ConstantCalls calls =
                ConstantCalls.of(statement, "set_config", context.schema().catalog());
        return calls == null ? plan : StatementPlan.of(new Operation.OnlySetConfig(calls, plan), StatementEffects.NONE);
    }

    /** Does to {@code x = NULL} what Postgres's parser does under {@code transform_null_equals}. */
    private static Node testingForNull(Node node) {
        if (!(node instanceof OperatorCall call)
                || call.left() == null
                || !call.operator().equals(QualifiedName.of("="))) {
            return node;
        }
        return isNull(call.right())
                ? new IsTest(call.left(), IsTest.Kind.NULL, false)
                : isNull(call.left()) ? new IsTest(call.right(), IsTest.Kind.NULL, false) : node;
    }

    private static boolean isNull(Expression value) {
        return value instanceof Literal literal && literal.kind() == Literal.Kind.NULL;
    }

    private StatementPlan dml(Statement written, String sql) {
        Statement statement = context.session().transformsNullEquals()
                ? (Statement) Trees.rewrite(written, StatementPlanner::testingForNull)
                : written;
        Substitution substitution = substitution(statement);
        Statement planned = substitution == null ? statement : substitution.statement();
        String text = substitution == null ? sql : planned.toSql();
        // The virtual catalog's reports are set in the transaction before the statement runs.
        PlanOptions options =
                substitution == null ? context.options() : context.options().withinTransaction();
        ShardId chosen = context.session().chosenShard();
        Routing.checkShard(chosen, context.schema().topology());
        Plan plan = chosen == null
                ? HealthChecks.onAnyShard(planned, context.planner().plan(planned, text, options), context)
                : context.planner().direct(planned, text, options, chosen);
        StatementEffects effects = StatementEffects.of(plan.effects());
        if (chosen != null
                && (plan.effects().writes()
                        || (planned instanceof Query
                                && ChosenShardCode.needsOtherShards(planned, chosen, context.names())))) {
            effects = effects.and(StatementEffects.of(StatementEffects.Flag.BYPASSES_ROUTING));
        }
        return new StatementPlan(
                new Operation.Dml(plan), effects, onSession(plan.effects(), statement, sql), substitution);
    }

    /** Making a cursor or a table adds nothing to the plan of its query, but only that query could be analyzed. */
    private StatementPlan explain(Explain explain) {
        Statement inner = switch (explain.statement()) {
            case CursorStatement.Declare declare -> declare.query();
            case CreateTableAs create when !Operation.Explaining.analyzes(explain) -> create.source();
            default -> explain.statement();
        };
        if (inner instanceof SessionStatement.Execute execute) {
            return command(new CommandPlan.WithPrepared(explain, execute));
        }
        String sql = inner.toSql();
        StatementPlan target = isDml(inner, sql) ? dml(inner, sql) : plan(inner, sql);
        return new StatementPlan(
                new Operation.Explaining(explain, inner, target),
                StatementEffects.NONE,
                SessionEffects.NONE,
                target.substitution());
    }

    /** Plans a statement that may write on any shard in ways of its own, and so may change keys that span shards. */
    private StatementPlan utility(Statement statement, String sql) {
        if (context.session().chosenShard() != null && !(statement instanceof Query)) {
            throw PostgresException.unsupported(
                    "only queries and INSERT, UPDATE, DELETE and MERGE can go to the shard that " + Routing.SHARD
                            + " names",
                    "RESET " + Routing.SHARD + " first.");
        }
        StatementEffects keys = context.isSharded()
                ? StatementEffects.of(Effects.NONE.and(ConstraintMaintenance.AT_ONCE))
                : StatementEffects.NONE;
        if (readsOrWrites(statement)) {
            Substitution substitution = substitution(statement);
            Plan plan = substitution == null
                    ? context.planPart(statement, sql)
                    : context.planPart(substitution.statement());
            Operation admin = new Operation.Admin(statement, sql, AdminNames.in(statement, sql), plan);
            return new StatementPlan(admin, keys, onSession(plan.effects(), statement, sql), substitution);
        }
        StatementPlan own = byKind(statement, sql);
        return new StatementPlan(
                own.operation(),
                mayWriteRows(own.operation()) ? own.effects().and(keys) : own.effects(),
                onSession(own.effects().onData(), statement, sql),
                own.substitution());
    }

    /** Any DDL may, through an event trigger. The query of a COPY TO STDOUT is a statement of its own, with its own effects. */
    private static boolean mayWriteRows(Operation operation) {
        return switch (operation) {
            case Operation.Copying copying ->
                copying.plan() instanceof CopyStatementPlan.Into
                        || copying.plan() instanceof CopyStatementPlan.OutOnServer;
            case Operation.Ddl ddl ->
                !(ddl.plan() instanceof DdlPlan.LockTables || ddl.plan() instanceof DdlPlan.OnEachServer);
            default -> true;
        };
    }

    private StatementPlan byKind(Statement statement, String sql) {
        ForeignDdlPlanner foreign = new ForeignDdlPlanner(context);
        return switch (statement) {
            case Copy copy -> {
                CopyStatementPlan plan = new CopyStatementPlanner(context).plan(copy, sql);
                yield StatementPlan.of(new Operation.Copying(plan), plan.effects());
            }
            case Call call -> block(call, sql);
            case Do code ->
                foreign.inBlock(code, sql).map(StatementPlanner::foreign).orElseGet(() -> block(code, sql));
            case ForeignDataStatement about ->
                foreign.plan(about, sql).map(StatementPlanner::foreign).orElseGet(() -> ddl(about, sql));
            case CreateTable create
            when create.server() != null ->
                foreign(new ForeignDdlPlan.CreateForeignTable(new DdlPlanner(context).plan(create, sql)));
            case MaintenanceStatement.Analyze analyze ->
                foreign.analyze(analyze).map(StatementPlanner::foreign).orElseGet(() -> ddl(analyze, sql));
            default -> ddl(statement, sql);
        };
    }

    private StatementPlan ddl(Statement statement, String sql) {
        DdlPlan plan = new DdlPlanner(context).plan(statement, sql);
        CatalogCopyPlanner copies = new CatalogCopyPlanner(context);
        if (plan instanceof DdlPlan.CreateAndInsert usual && copies.copiesCatalog(usual.create())) {
            Statement query = usual.create().source();
            Substitution substitution = substitution(query);
            Optional<DdlPlan> copy = copies.plan(usual, substitution == null ? query : substitution.statement());
            if (copy.isPresent()) {
                return new StatementPlan(
                        new Operation.Ddl(copy.get()), plan.effects(), SessionEffects.NONE, substitution);
            }
        }
        return StatementPlan.of(new Operation.Ddl(plan), plan.effects().and(effectsOfCodeIn(statement, plan)));
    }

    /** Returns what the expressions that DDL evaluates, as in ALTER TABLE ... USING, may leave on the connections. */
    private StatementEffects effectsOfCodeIn(Statement statement, DdlPlan plan) {
        List<Node> code = new ArrayList<>();
        if (plan instanceof DdlPlan.CreateOnOnlyShard && statement instanceof CreateTableAs create) {
            code.add(create.source());
        } else if (statement instanceof AlterTable
                || statement instanceof TypeStatement.AlterComposite
                || (plan instanceof DdlPlan.Define && statement instanceof CreateIndex)) {
            Trees.findAll(statement, TypeName.class)
                    .forEach(type -> context.names().defaultOf(type).ifPresent(code::add));
            Trees.walk(statement, node -> {
                if (node instanceof Expression) {
                    code.add(node);
                }
                return !(node instanceof Expression);
            });
        }
        Effects effects = code.stream()
                .map(node -> context.names().footprints().ofSyntax(node).onSession())
                .reduce(Effects.NONE, Effects::and);
        List<ShardId> hosts =
                plan instanceof DdlPlan.OnAuthoritative ? List.of(context.authoritative()) : context.shards();
        return effects.changesSession() ? StatementEffects.of(effects).on(hosts) : StatementEffects.NONE;
    }

    private StatementPlan block(Statement statement, String sql) {
        BlockPlan plan = new BlockPlanner(context).plan(statement, sql);
        return StatementPlan.of(new Operation.Block(plan), plan.effects());
    }

    private static StatementPlan foreign(ForeignDdlPlan plan) {
        return StatementPlan.of(new Operation.ForeignDdl(plan), plan.effects());
    }

    private StatementEffects effectsOf(SessionStatement statement) {
        return switch (statement) {
            case SessionStatement.Notify notify ->
                StatementEffects.of(Effects.NONE.needing(Set.of(Requirement.SENDER)));
            case SessionStatement.Discard discard
            when discard.target() == SessionStatement.Discard.Target.TEMP
                    && context.session().temporaryObjects() ->
                StatementEffects.of(StatementEffects.Flag.CHANGES_TEMPORARY_OBJECTS);
            default -> StatementEffects.NONE;
        };
    }

    private SessionEffects onSession(Effects effects, Statement statement, String sql) {
        return effects.changesSession() ? SessionEffects.of(statement, sql, context.names()) : SessionEffects.NONE;
    }

    /** A session that has chosen a shard wants that server's own answers. */
    private @Nullable Substitution substitution(Statement statement) {
        return context.session().chosenShard() == null
                ? Substitution.of(statement, context.names(), context.session().ownSettings())
                : null;
    }

    private static StatementPlan command(CommandPlan plan) {
        return StatementPlan.of(new Operation.Command(plan), StatementEffects.NONE);
    }

    /** SELECT INTO is a query by its syntax, and DDL by its meaning. */
    private static boolean readsOrWrites(Statement statement) {
        Statement first = statement;
        while (first instanceof SetOperation operation) {
            first = operation.operands().getFirst();
        }
        return statement instanceof Modification
                || (statement instanceof Query && !(first instanceof Select select && select.into() != null));
    }
}
