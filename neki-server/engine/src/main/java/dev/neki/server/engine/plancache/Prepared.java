package dev.neki.server.engine.plancache;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.google.common.base.CharMatcher;
import com.google.common.base.Splitter;
import dev.neki.parser.ast.Literal;
import dev.neki.parser.ast.Statement;
import dev.neki.parser.ast.Trees;
import dev.neki.pgwire.BackendMessage;
import dev.neki.pgwire.ColumnDescription;
import dev.neki.planner.catalog.PgType;
import dev.neki.planner.plan.PlanOptions;
import dev.neki.planner.plan.RefusalException;
import dev.neki.server.coordinator.call.Description;
import dev.neki.server.coordinator.call.TypeOids;
import dev.neki.server.coordinator.snapshot.TableLocks;
import dev.neki.server.engine.activity.StatementCounters;
import dev.neki.server.engine.context.Names;
import dev.neki.server.engine.context.PlanningContext;
import dev.neki.server.engine.context.Schema;
import dev.neki.server.engine.plan.StatementPlan;
import dev.neki.server.engine.plan.StatementPlanner;
import dev.neki.server.engine.settings.SettingValues;
import dev.neki.sidecar.ShardStatement;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A statement that has been parsed and described for one schema and one set of settings. Sessions share it. */
public final class Prepared {

    private static final List<String> RELATIVE_TIMES = List.of("now", "today", "tomorrow", "yesterday");

    /** Cuts a constant into the values that it would hold as an array, a range or a record. */
    private static final Splitter ELEMENTS =
            Splitter.on(CharMatcher.anyOf("{[(,\"")).trimResults();

    private final StatementText text;
    private final List<Integer> declaredTypes;
    private final Description description;
    private final @Nullable Basis basis;
    private final boolean readsClock;
    private final boolean brief;

    /** By whether the statement is all of its transaction. */
    private final Map<Boolean, StatementPlan> interpreted = new ConcurrentHashMap<>(2);

    private final boolean hasShardLocalTypes;

    @SuppressWarnings("VolatileArrayField") // Replaced whole, never changed.
    private volatile byte @Nullable [] textDescription;

    private volatile @Nullable CachedPlan alone;
    private volatile @Nullable CachedPlan inTransaction;
    private volatile @Nullable StatementCounters counters;
    private volatile boolean connectsFirst;
    private volatile @Nullable TableLocks locks;

    /**
     * What the description and the plans depend on.
     *
     * @param names the schema, the role and the search path
     * @param planningKey stands for all settings that bear on a plan
     * @param parameterTypes those to plan with
     */
    record Basis(Names names, long planningKey, List<Integer> parameterTypes) {
        Schema schema() {
            return names.schema();
        }
    }

    private record CachedPlan(StatementPlan plan, @Nullable RelayPlan relay) {}

    /** Makes one; a statement that means the same in any schema has no basis. */
    Prepared(StatementText text, List<Integer> declaredTypes, Description description, @Nullable Basis basis) {
        this.text = text;
        this.declaredTypes = declaredTypes;
        this.description = description;
        this.basis = basis;
        this.brief = basis != null
                && BriefStatements.include(text.syntax(), basis.schema().catalog());
        this.readsClock = text.isDml() && hasRelativeTime(requireNonNull(text.syntax()));
        List<ColumnDescription> columns = description.columns();
        this.hasShardLocalTypes = description.parameterTypes().stream().anyMatch(this::isShardLocal)
                || (columns != null && columns.stream().anyMatch(column -> isShardLocal(column.typeOid())));
    }

    /** Whether it waits for none of the users' locks. */
    public boolean isBrief() {
        return brief;
    }

    public StatementText text() {
        return text;
    }

    public List<Integer> parameterTypes() {
        return description.parameterTypes();
    }

    /** Returns the result's columns, or null if the statement returns no rows. */
    public @Nullable List<ColumnDescription> columns() {
        return description.columns();
    }

    /** Returns the RowDescription message of a result in text format and UTF-8, which nobody may change. */
    public byte[] textDescription() {
        byte[] known = textDescription;
        if (known == null) {
            ByteBuf message = Unpooled.buffer();
            BackendMessage.write(message, new BackendMessage.RowDescription(requireNonNull(columns())), UTF_8);
            known = ByteBufUtil.getBytes(message);
            textDescription = known;
        }
        return known;
    }

    /** Whether a parameter or a column may hold, in binary format, OIDs that differ between shards. */
    public boolean hasShardLocalTypes() {
        return hasShardLocalTypes;
    }

    /** Returns the schema that a query or a write was described in. */
    public Schema schema() {
        return requireNonNull(basis).schema();
    }

    /**
     * Whether it takes a connection to every shard, in shard order, before it starts. A statement that learns its shards as
     * it runs takes connections in any order, and does this once it has met a deadlock over full pools.
     */
    public boolean connectsFirst() {
        return connectsFirst;
    }

    public void connectFirstFromNowOn() {
        connectsFirst = true;
    }

    /** Returns the names with which a query or a write was described. */
    Names names() {
        return requireNonNull(basis).names();
    }

    List<Integer> declaredTypes() {
        return declaredTypes;
    }

    /** Returns how a query or a write that was described with these names is planned outside a transaction block. */
    PlanOptions options() {
        Basis on = requireNonNull(basis);
        return PlanOptions.of(on.names().searchPath(), on.names().role(), on.parameterTypes(), false);
    }

    /** Returns the plan, if the statement has been planned. */
    public @Nullable StatementPlan cachedPlan(boolean wholeTransaction) {
        CachedPlan known = wholeTransaction ? alone : inTransaction;
        return known == null ? null : known.plan();
    }

    /** Returns the plan for the event loop, if the statement has been planned and needs no more than one shard's reply. */
    public @Nullable RelayPlan relayPlan(boolean wholeTransaction) {
        CachedPlan known = wholeTransaction ? alone : inTransaction;
        return known == null ? null : known.relay();
    }

    /**
     * Returns the plan. It is kept for all sessions if the statement was described in this schema and with these settings. DDL
     * is not described, and is planned each time, since its schema never comes again.
     */
    public StatementPlan plan(
            Schema schema,
            SettingValues settings,
            boolean wholeTransaction,
            Supplier<PlanningContext.SessionFacts> facts) {
        boolean keeps = basis != null && holdsFor(schema, settings.planningKey());
        CachedPlan known = wholeTransaction ? alone : inTransaction;
        if (keeps && known != null) {
            return known.plan();
        }
        List<Integer> types = basis == null ? parameterTypes() : basis.parameterTypes();
        PlanningContext context = new PlanningContext(
                schema, settings.currentUser(), settings.searchPath(), types, wholeTransaction, facts.get());
        StatementPlan plan = new StatementPlanner(context).plan(requireNonNull(text.syntax()), text.sql());
        if (keeps) {
            CachedPlan made =
                    new CachedPlan(plan, RelayPlan.of(text.syntax(), plan, context, fixedTypes(), preparedScope()));
            if (wholeTransaction) {
                alone = made;
            } else {
                inTransaction = made;
            }
        }
        return plan;
    }

    /**
     * Returns the plan in which the router runs all the stored code that it can, unless that is refused. It is for when the code
     * on a shard would not see the session's values.
     */
    public Optional<StatementPlan> interpretedPlan(
            Schema schema,
            SettingValues settings,
            boolean wholeTransaction,
            Supplier<PlanningContext.SessionFacts> facts) {
        boolean keeps = basis != null && holdsFor(schema, settings.planningKey());
        StatementPlan known = keeps ? interpreted.get(wholeTransaction) : null;
        if (known != null) {
            return Optional.of(known);
        }
        List<Integer> types = basis == null ? parameterTypes() : basis.parameterTypes();
        PlanningContext context = new PlanningContext(
                schema,
                settings.currentUser(),
                settings.searchPath(),
                types,
                wholeTransaction,
                facts.get().interpreting());
        try {
            StatementPlan plan = new StatementPlanner(context).plan(requireNonNull(text.syntax()), text.sql());
            if (keeps) {
                interpreted.put(wholeTransaction, plan);
            }
            return Optional.of(plan);
        } catch (RefusalException onlyOnShards) {
            return Optional.empty();
        }
    }

    /** Returns the scope in which the shards keep a query's or a write's routes prepared. */
    public long preparedScope() {
        Basis on = requireNonNull(basis);
        return readsClock ? ShardStatement.ONCE : on.schema().identity() ^ on.planningKey();
    }

    /** Returns the tables that a query or a write locks before it holds a snapshot. They are found once, as its plan is. */
    public TableLocks locks(Schema schema, SettingValues settings, Supplier<TableLocks> find) {
        if (basis == null || !holdsFor(schema, settings.planningKey())) {
            return find.get();
        }
        TableLocks known = locks;
        if (known == null) {
            known = find.get();
            locks = known;
        }
        return known;
    }

    /** Returns what counts its executions, once it has run. */
    public @Nullable StatementCounters counters() {
        return counters;
    }

    public void setCounters(StatementCounters own) {
        counters = own;
    }

    /** Returns the types that keep the parameters as they are when the text is parsed again, on any shard. */
    List<Integer> fixedTypes() {
        List<Integer> types = new ArrayList<>(parameterTypes());
        for (int index = 0; index < types.size(); index++) {
            if (TypeOids.isUserDefined(types.get(index))) {
                types.set(index, index < declaredTypes.size() ? declaredTypes.get(index) : 0);
            }
        }
        return types;
    }

    boolean dependsOnSchema() {
        return basis != null;
    }

    boolean holdsFor(@Nullable Schema schema, long planningKey) {
        if (text.refersToSession()) {
            return false;
        }
        return basis == null
                || (schema != null
                        && basis.schema().identity() == schema.identity()
                        && basis.planningKey() == planningKey);
    }

    /** Postgres reads a literal such as {@code 'now'} when it parses, so a statement that has one must not stay prepared. */
    private static boolean hasRelativeTime(Statement statement) {
        return Trees.findAll(statement, Literal.class).stream()
                .anyMatch(literal -> literal.kind() == Literal.Kind.STRING
                        && ELEMENTS.splitToStream(literal.value()).anyMatch(Prepared::isRelativeTime));
    }

    private static boolean isRelativeTime(String value) {
        return RELATIVE_TIMES.stream()
                .anyMatch(word -> value.regionMatches(true, 0, word, 0, word.length())
                        && (value.length() == word.length()
                                || !Character.isLetterOrDigit(value.charAt(word.length()))));
    }

    private boolean isShardLocal(int type) {
        int anonymousRecord = 2249;
        int anonymousRecords = 2287;
        return TypeOids.isUserDefined(type)
                || type == anonymousRecord
                || type == anonymousRecords
                || (basis != null
                        && schema().catalog()
                                .findType(type)
                                .filter(PgType::holdsObjectNames)
                                .isPresent());
    }
}
