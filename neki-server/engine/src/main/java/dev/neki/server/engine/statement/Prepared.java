package dev.neki.server.engine.statement;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.neki.parser.ast.Statement;
import dev.neki.pgwire.BackendMessage;
import dev.neki.pgwire.ColumnDescription;
import dev.neki.planner.Planner;
import dev.neki.planner.plan.Plan;
import dev.neki.planner.plan.PlanOptions;
import dev.neki.server.coordinator.call.Description;
import dev.neki.server.coordinator.call.TypeOids;
import dev.neki.server.engine.activity.StatementCounters;
import dev.neki.server.engine.activity.StatementShape;
import dev.neki.server.engine.execution.Routing;
import dev.neki.server.engine.execution.Schema;
import dev.neki.server.engine.settings.SettingValues;
import dev.neki.server.engine.virtualcatalog.Substitution;
import dev.neki.sidecar.ShardStatement;
import dev.neki.topology.ShardId;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A statement that has been parsed and described for one schema and one set of settings. Sessions share it. */
public final class Prepared {
    /** Postgres reads such a literal when it parses, so a statement that has one must not stay prepared. */
    private static final Pattern CLOCK_LITERAL =
            Pattern.compile("(?i)['$\"{\\[(,]\\s*(now|today|tomorrow|yesterday)\\b(?!\\s*\\()");

    private final StatementText text;
    private final List<Integer> declaredTypes;
    private final Description description;
    private final @Nullable Basis basis;
    private final boolean readsClock;
    private final boolean hasShardLocalTypes;

    @SuppressWarnings("VolatileArrayField") // Replaced whole, never changed.
    private volatile byte @Nullable [] textDescription;

    private volatile @Nullable Planned alone;
    private volatile @Nullable Planned inTransaction;
    private volatile @Nullable StatementCounters counters;
    private volatile boolean connectsFirst;

    /**
     * What the description and the plans depend on.
     *
     * @param planningKey stands for the settings
     * @param routing of which only the shard counts
     */
    record Basis(Schema schema, long planningKey, PlanOptions options, Routing routing, SessionCalls calls) {
        long preparedScope() {
            return schema.identity() ^ planningKey;
        }
    }

    /** Makes one; a statement that means the same in any schema has no basis. */
    Prepared(StatementText text, List<Integer> declaredTypes, Description description, @Nullable Basis basis) {
        this.text = text;
        this.declaredTypes = declaredTypes;
        this.description = description;
        this.basis = basis;
        this.readsClock = CLOCK_LITERAL.matcher(text.sql()).find();
        List<ColumnDescription> columns = description.columns();
        this.hasShardLocalTypes = description.parameterTypes().stream().anyMatch(Prepared::isShardLocal)
                || (columns != null && columns.stream().anyMatch(column -> isShardLocal(column.typeOid())));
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

    /** Returns the schema of a statement that the planner takes. */
    public Schema schema() {
        return requireNonNull(basis).schema();
    }

    /** Whether it has met a deadlock by learning late which shards it needs, and so borrows from all, in order. */
    boolean connectsFirst() {
        return connectsFirst;
    }

    void connectFirstFromNowOn() {
        connectsFirst = true;
    }

    List<Integer> declaredTypes() {
        return declaredTypes;
    }

    SessionCalls sessionCalls() {
        return basis == null ? SessionCalls.NONE : basis.calls();
    }

    PlanOptions options() {
        return requireNonNull(basis).options();
    }

    /** Returns the plan if it has been made. */
    public @Nullable Planned cachedPlan(boolean isAlone) {
        return isAlone ? alone : inTransaction;
    }

    /** Returns the plan for a statement that is a whole transaction, or a part of one. */
    Planned plan(boolean isAlone) {
        Planned known = cachedPlan(isAlone);
        if (known != null) {
            return known;
        }
        Basis on = requireNonNull(basis);
        Planner planner = Planner.of(on.schema().catalog(), on.schema().topology());
        Substitution substitution = on.calls().substitution();
        Statement syntax = substitution == null ? requireNonNull(text.syntax()) : substitution.statement();
        String sql = substitution == null ? text.sql() : syntax.toSql();
        PlanOptions options =
                isAlone && substitution == null ? on.options() : on.options().withinTransaction();
        ShardId chosen = on.routing().shard();
        on.routing().checkShard(on.schema().topology());
        Plan plan = chosen == null ? planner.plan(syntax, sql, options) : planner.direct(syntax, sql, options, chosen);
        Planned made = new Planned(
                plan,
                isAlone,
                readsClock ? ShardStatement.ONCE : on.preparedScope(),
                fixedTypes(),
                chosen != null && plan.effects().writes(),
                !on.calls().equals(SessionCalls.NONE));
        if (isAlone) {
            alone = made;
        } else {
            inTransaction = made;
        }
        return made;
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

    /** Returns what counts its executions. The plan cache's key has the database and the role, so they never differ. */
    StatementCounters counters(Session session) {
        StatementCounters known = counters;
        if (known == null || known.isDropped()) {
            SettingValues settings = session.sessionSettings().current();
            known = session.services()
                    .statistics()
                    .countersOf(
                            session.login().database(),
                            settings.currentUser(),
                            StatementShape.of(text.syntax(), text.sql()),
                            text.isPlanned()
                                    ? new StatementCounters.Sample(text.sql(), parameterTypes(), settings.searchPath())
                                    : null);
            counters = known;
        }
        return known;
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

    private static boolean isShardLocal(int type) {
        int anonymousRecord = 2249;
        int anonymousRecords = 2287;
        return TypeOids.isUserDefined(type) || type == anonymousRecord || type == anonymousRecords;
    }
}
