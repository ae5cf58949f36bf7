package dev.neki.server.engine.executor;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.neki.eval.Settings;
import dev.neki.eval.type.Oid;
import dev.neki.parser.ast.Call;
import dev.neki.parser.ast.CursorStatement;
import dev.neki.parser.ast.Modification;
import dev.neki.parser.ast.Query;
import dev.neki.parser.ast.Quoting;
import dev.neki.parser.ast.Statement;
import dev.neki.pgwire.ColumnDescription;
import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.PgFunction;
import dev.neki.planner.plan.RecordField;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.coordinator.call.CommandTags;
import dev.neki.server.coordinator.call.ShardCall;
import dev.neki.server.coordinator.call.ShardResult;
import dev.neki.server.coordinator.call.StaleSchemaException;
import dev.neki.server.coordinator.snapshot.HeldSnapshot;
import dev.neki.server.engine.context.Execution;
import dev.neki.server.engine.context.ExecutionContext;
import dev.neki.server.engine.context.Invocation;
import dev.neki.server.engine.context.Names;
import dev.neki.server.engine.context.TriggerCall;
import dev.neki.server.engine.plancache.Executor;
import dev.neki.server.engine.plancache.NamedStatement;
import dev.neki.server.engine.plancache.Prepared;
import dev.neki.server.engine.plancache.Preparer;
import dev.neki.server.engine.plancache.StatementText;
import dev.neki.server.engine.portal.Cursor;
import dev.neki.server.engine.portal.Portal;
import dev.neki.server.engine.query.TextRoundTrip;
import dev.neki.server.engine.routine.RoutineHost;
import dev.neki.server.engine.sessioncommand.RoutineScopes;
import dev.neki.server.engine.settings.SettingValues;
import dev.neki.server.engine.trigger.TriggerStatement;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Gives interpreted code its session.
 *
 * <p>The code's statements have no caller's frame. Each is complete before the next begins, as in a transaction block,
 * so that its keys are checked and what it has set on one shard reaches the others. The frame of the DO or the call
 * therefore does not see their work, and this class tells it when it can no longer be run again.
 */
final class SessionRoutineHost implements RoutineHost {
    private static final Invocation IN_CODE = Invocation.top(false, true);
    private static final Invocation IN_LOOP = Invocation.top(false, false);
    private static final String BLOCK_RESULT = "__neki.block_result";
    private static final String TAKE_BLOCK_RESULT =
            "SELECT pg_catalog.current_setting('%1$s'), pg_catalog.set_config('%1$s', '', true)"
                    .formatted(BLOCK_RESULT);
    private static final String CURRENT_SETTING = "SELECT pg_catalog.current_setting($1, true)";

    private final StatementContext context;
    private final Executor executor;
    private final Preparer preparer;
    private final FramePlanner session;
    private final SettingValues atStart;
    private final Map<String, Optional<String>> knownSettings = new HashMap<>();

    private final RoutineScopes scopes;
    private final HeldTimes times = new HeldTimes();
    private final RecordTypes records = new RecordTypes();
    private HeldObjectNames objectNames = new HeldObjectNames();
    private @Nullable HeldSnapshot snapshot;
    private SettingValues lastSeen;
    private boolean outputHasChanged;
    private @Nullable TriggerCall trigger;
    private @Nullable PostgresException pastCancel;
    private @Nullable PgFunction unconfirmed;

    SessionRoutineHost(
            StatementContext context,
            Executor executor,
            Preparer preparer,
            FramePlanner session,
            RoutineScopes scopes) {
        this.scopes = scopes;
        this.snapshot = context.frame().shards().snapshot().held();
        this.context = context;
        this.executor = executor;
        this.preparer = preparer;
        this.session = session;
        this.atStart = session.settings().current();
        this.lastSeen = atStart;
        this.pastCancel = session.transaction().cancels().lastCancel();
    }

    @Override
    public ExecutionContext context() {
        return context;
    }

    @Override
    public Names names() {
        SettingValues now = session.settings().current();
        return new Names(session.schemas().get(), now.currentUser(), now.searchPath());
    }

    @Override
    public int majorVersion() {
        return atStart.majorVersion();
    }

    @Override
    public Result execute(Statement statement, String sql, Bindings bindings, long rowsToKeep) {
        TriggerStatement adapted = TriggerStatement.of(statement, sql, bindings, trigger, context);
        Execution execution = start(adapted, IN_CODE);
        List<List<@Nullable String>> rows = reading(statement, execution, () -> {
            try (execution) {
                return QueryText.readAll(execution, rowsToKeep);
            }
        });
        // The tags of SHOW and EXPLAIN have no count.
        long count = Math.max(CommandTags.count(execution.tag(execution.rows())), execution.rows());
        return new Result(columns(execution, adapted), rows, count, null);
    }

    @Override
    public Result open(Query query, String sql, Bindings bindings, int firstRows) {
        TriggerStatement adapted = TriggerStatement.of(query, sql, bindings, trigger, context);
        Execution execution = start(adapted, IN_LOOP);
        LoopQueries.Open open = loops().add(execution, read -> reading(query, execution, read));
        try {
            List<List<@Nullable String>> rows = open.fetch(firstRows);
            return new Result(columns(execution, adapted), rows, rows.size(), open);
        } catch (RuntimeException failure) {
            open.close();
            throw failure;
        }
    }

    private @Nullable List<ColumnDescription> columns(Execution execution, TriggerStatement ran) {
        List<ColumnDescription> columns = execution.columns();
        if (columns == null || !RecordTypes.areIn(columns)) {
            return columns;
        }
        Cursor cursor = ran.statement() instanceof CursorStatement.Fetch fetch
                ? scopes.portals().cursor(fetch.cursor())
                : null;
        return cursor == null
                ? records.register(columns, ran.statement(), ran.bindings().types(), names())
                : records.register(
                        columns,
                        requireNonNull(cursor.portal().prepared().text().syntax()),
                        cursor.portal().bindings().types(),
                        names());
    }

    @Override
    public List<RecordField> recordFields(int modifier) {
        return records.fieldsOf(modifier);
    }

    @Override
    public void declareCursor(String name, boolean scrolls, Statement statement, Bindings bindings) {
        TriggerStatement adapted = TriggerStatement.of(statement, statement.toSql(), bindings, trigger, context);
        Portal portal = new Portal(
                executor, new NamedStatement(preparer, prepare(adapted)), adapted.bindings(), IN_LOOP.under(snapshot));
        forbidRepeatOfCallers();
        scopes.portals()
                .declare(
                        name, portal, scrolls ? Cursor.Scrolling.ALWAYS : Cursor.Scrolling.NEVER, false, adapted.sql());
    }

    private Prepared prepare(TriggerStatement adapted) {
        return preparer.prepare(
                new StatementText(adapted.sql(), adapted.statement()),
                adapted.bindings().types());
    }

    private LoopQueries loops() {
        return context.sessionState(LoopQueries.class, LoopQueries::new);
    }

    private Execution start(TriggerStatement adapted, Invocation invocation) {
        Statement statement = adapted.statement();

        Bindings bindings = adapted.bindings();
        checkCanceled();
        for (Bindings.Parameter parameter : bindings.parameters()) {
            byte[] text = parameter.value();
            if (text != null && objectNames.hasChanges()) {
                objectNames.requireCurrent(parameter.type(), new String(text, UTF_8));
            }
        }
        Prepared prepared = prepare(adapted);
        if (prepared.parameterTypes().size() > bindings.count()) {
            throw new PostgresException(
                    "42P02",
                    "there is no parameter $" + prepared.parameterTypes().size());
        }
        // Only a rollback of the whole transaction undoes enough for a second attempt, and only of queries and writes.
        if (!(statement instanceof Query || statement instanceof Modification || statement instanceof Call)) {
            forbidRepeatOfCallers();
        } else if (!context.frame().isWholeTransaction()) {
            context.forbidRepeat();
        }
        return executor.execute(new NamedStatement(preparer, prepared), bindings, invocation.under(snapshot));
    }

    /** Lets a statement run for some rows or to its end, and follows what it has done to the session. */
    private List<List<@Nullable String>> reading(
            Statement statement, Execution execution, Supplier<List<List<@Nullable String>>> read) {
        long before = session.block().unrepeatableWork();
        List<List<@Nullable String>> rows;
        try {
            rows = session.block().inRoutine(read);
        } catch (PostgresException failure) {
            throw failure.sqlState().equals(SqlState.ACTIVE_SQL_TRANSACTION)
                            && mayEndTransaction()
                            && handlers().open == 0
                    ? blamingFunction(failure)
                    : failure;
        } finally {
            if (session.block().unrepeatableWork() != before) {
                context.forbidRepeat();
            }
        }
        followSettings();
        confirmRoutine(statement);
        objectNames.follow(statement, this::names);
        if (!rows.isEmpty()) {
            holdValuesOf(requireNonNull(execution.columns()).stream().mapToInt(ColumnDescription::typeOid));
            requireExactText(requireNonNull(execution.columns()));
        }
        return rows;
    }

    /** The shards run the code's statements in a transaction block, which the client has not begun. */
    private static PostgresException blamingFunction(PostgresException failure) {
        Diagnostic error = failure.diagnostic();
        return error.withMessage(error.message()
                        .replace("cannot run inside a transaction block", "cannot be executed from a function"))
                .toException();
    }

    @Override
    public void holdValuesOf(IntStream types) {
        int[] held = types.toArray();
        Names names = names();
        objectNames.hold(IntStream.of(held), names);
        times.hold(held, lastSeen, names.schema().catalog());
    }

    @Override
    public void requireCurrent(int type, @Nullable String text) {
        objectNames.requireCurrent(type, text);
    }

    /** Interpreted code keeps its values as text. It never has a shard read an anonymous record back. */
    private void requireExactText(List<ColumnDescription> columns) {
        Catalog catalog = session.schemas().get().catalog();
        Settings settings = StatementContext.forEvaluator(lastSeen);
        columns.stream()
                .filter(column -> column.typeOid() != Oid.RECORD)
                .forEach(column -> TextRoundTrip.require(column.typeOid(), settings, catalog));
    }

    @Override
    public @Nullable List<ColumnDescription> describe(Statement statement, String sql, List<Integer> parameterTypes) {
        Bindings unknown = new Bindings(
                parameterTypes.stream()
                        .map(type -> Bindings.Parameter.text(type, null))
                        .toList(),
                List.of());
        return prepare(TriggerStatement.of(statement, sql, unknown, trigger, context))
                .columns();
    }

    @Override
    public <T> T inTrigger(TriggerCall call, Supplier<T> work) {
        trigger = call;
        times.hold(
                new int[] {call.table().rowType()}, lastSeen, context.schema().catalog());
        try {
            return call.role().equals(names().role()) ? work.get() : scopes.asRole(call.role(), work);
        } finally {
            trigger = null;
        }
    }

    @Override
    public void compile(String sql) {
        onAuthoritative(sql, Bindings.NONE);
    }

    @Override
    public @Nullable String setting(String name) {
        followSettings();
        return knownSettings
                .computeIfAbsent(
                        name,
                        absent -> Optional.ofNullable(onAuthoritative(CURRENT_SETTING, Bindings.ofText(name))
                                .text()
                                .getFirst()
                                .getFirst()))
                .orElse(null);
    }

    @Override
    public Optional<String> sessionSetting(String name) {
        return Optional.ofNullable(session.settings().current().overrides().get(name));
    }

    @Override
    public @Nullable String computeInBlock(String declarations, String statements, String result) {
        String body =
                "DECLARE %s BEGIN %s PERFORM pg_catalog.set_config('%s', 'v' OPERATOR(pg_catalog.||) (%s)::pg_catalog.text, true); END"
                        .formatted(declarations, statements, BLOCK_RESULT, result);
        try {
            onAuthoritative("DO " + Quoting.string(body), Bindings.NONE);
        } catch (StaleSchemaException stale) {
            throw stale;
        } catch (PostgresException failure) {
            throw failure.diagnostic()
                    .withPosition(0)
                    .with(Diagnostic.Field.WHERE, null)
                    .with(Diagnostic.Field.INTERNAL_QUERY, null)
                    .with(Diagnostic.Field.INTERNAL_POSITION, null)
                    .toException();
        }
        String marked = onAuthoritative(TAKE_BLOCK_RESULT, Bindings.NONE)
                .text()
                .getFirst()
                .getFirst();
        return marked == null || marked.isEmpty() ? null : marked.substring(1);
    }

    private ShardResult onAuthoritative(String sql, Bindings bindings) {
        ShardCall call = ShardCall.read(context.schema().topology().authoritativeShard(), sql, bindings);
        return context.shards()
                .run(call.with(ShardCall.Trait.DRAINED)
                        .with(ShardCall.Trait.ONCE)
                        .with(ShardCall.Trait.ANY_EPOCH));
    }

    @Override
    public Settings valueSettings() {
        return StatementContext.forEvaluator(session.settings().current());
    }

    @Override
    public boolean outputHasChanged() {
        return outputHasChanged;
    }

    @Override
    public void notice(Diagnostic notice) {
        forbidRepeatOfCallers();
        context.client().notice(notice);
    }

    @Override
    public void checkCanceled() {
        PostgresException latest = session.transaction().cancels().lastCancel();
        if (latest != null && !latest.equals(pastCancel)) {
            throw latest;
        }
        context.checkCanceled();
    }

    @Override
    public void resumeAfterCancel() {
        pastCancel = session.transaction().cancels().lastCancel();
    }

    @Override
    public boolean mayEndTransaction() {
        return !context.frame().inTransactionBlock();
    }

    /** Counts the session's running blocks that have handlers. Postgres takes such a block for a transaction block. */
    private static final class Handlers {
        private int open;
    }

    private Handlers handlers() {
        return context.sessionState(Handlers.class, Handlers::new);
    }

    @Override
    public <T> T inSubtransaction(Supplier<T> steps) {
        Handlers handlers = handlers();
        handlers.open++;
        try {
            return context.inSubtransaction(steps);
        } finally {
            handlers.open--;
        }
    }

    @Override
    public void endTransaction(boolean commit, boolean chain) {
        forbidRepeatOfCallers();
        loops().readToTheirEnds();
        session.block().endInRoutine(commit, chain);
        followSettings();
    }

    @Override
    public <T> T withStatementSnapshot(Supplier<T> work) {
        return under(context.holdSnapshot(), work);
    }

    @Override
    public <T> T asRoutine(PgFunction routine, Supplier<T> work) {
        if (!routine.securityDefiner() && routine.config().isEmpty()) {
            return under(null, work);
        }
        followSettings();
        Names outside = names();
        HeldObjectNames namesOutside = objectNames;
        try {
            return scopes.asRoutine(routine, () -> {
                SettingValues outer = lastSeen;
                followClauses();
                HeldTimes.requireReadable(
                        routine, outer, lastSeen, outside.schema().catalog());
                HeldObjectNames.requireSameMeaning(routine, outside, names());
                objectNames = new HeldObjectNames();
                return under(null, work);
            });
        } finally {
            objectNames = namesOutside;
            followClauses();
        }
    }

    private <T> T under(@Nullable HeldSnapshot held, Supplier<T> work) {
        HeldSnapshot outer = snapshot;
        snapshot = held;
        try {
            return work.get();
        } finally {
            snapshot = outer;
        }
    }

    @Override
    public void dependOn(PgFunction routine) {
        unconfirmed = routine;
    }

    /** Another router may have replaced the routine, and a statement that is rejected as stale plans only itself again. */
    private void confirmRoutine(Statement ran) {
        PgFunction routine = unconfirmed;
        if (routine == null) {
            return;
        }
        // A shard checks the epoch for queries and writes, those of a nested call included, and not for a SET or DDL.
        if (ran instanceof Query
                || ran instanceof Modification
                || (ran instanceof Call && !session.transaction().isEmpty())) {
            unconfirmed = null;
        }
        long epoch = session.schemas().shared().latestEpoch();
        if (epoch != context.epoch()
                && !session.schemas().get().catalog().functions(routine.name()).contains(routine)) {
            throw new StaleSchemaException(epoch);
        }
    }

    private void forbidRepeatOfCallers() {
        context.forbidRepeat();
        session.block().noteUnrepeatableWork();
    }

    private void followSettings() {
        SettingValues now = session.settings().current();
        if (now.equals(lastSeen)) {
            return;
        }
        times.requireReadable(lastSeen, now);
        List<String> lastPath = lastSeen.searchPath();
        lastSeen = now;
        knownSettings.clear();
        forbidRepeatOfCallers();

        outputHasChanged |= printsDifferently(now) || !now.searchPath().equals(lastPath);
    }

    /** Takes note of the settings as a routine's SET clauses have changed or restored them, which may happen again. */
    private void followClauses() {
        SettingValues now = session.settings().current();
        if (!now.equals(lastSeen)) {
            lastSeen = now;
            knownSettings.clear();
            outputHasChanged |= printsDifferently(now);
        }
    }

    private boolean printsDifferently(SettingValues now) {
        return Stream.of("timezone", "bytea_output", "datestyle", "intervalstyle", "extra_float_digits")
                .anyMatch(name -> !now.get(name).equals(atStart.get(name)));
    }
}
