package dev.neki.server.engine.plancache;

import dev.neki.eval.type.Oid;
import dev.neki.parser.ast.Copy;
import dev.neki.parser.ast.CursorStatement;
import dev.neki.parser.ast.Explain;
import dev.neki.parser.ast.Option;
import dev.neki.parser.ast.SessionStatement;
import dev.neki.parser.ast.Statement;
import dev.neki.pgwire.ColumnDescription;
import dev.neki.pgwire.PostgresException;
import dev.neki.server.coordinator.call.Description;
import dev.neki.server.coordinator.call.StaleSchemaException;
import dev.neki.server.engine.context.Names;
import dev.neki.server.engine.context.Schema;
import dev.neki.server.engine.schema.SessionSchema;
import dev.neki.server.engine.schema.UnseenCodeRule;
import dev.neki.server.engine.settings.SettingValues;
import dev.neki.server.engine.transactionblock.SessionShards;
import dev.neki.server.engine.transactionblock.TransactionBlock;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Prepares a session's statements. Types, columns and errors are Postgres's own: it describes the client's text. */
public final class Preparer {
    private static final Map<String, Integer> EXPLAIN_TYPES = Map.of("json", 114, "xml", 142);

    private final PlanCache cache;
    private final SessionShards shards;
    private final SessionSchema schema;
    private final Supplier<SettingValues> settings;
    private final TransactionBlock block;
    private final SessionObjects objects;

    /** Takes what gives the settings in force at each moment. */
    public Preparer(
            PlanCache cache,
            SessionShards shards,
            SessionSchema schema,
            Supplier<SettingValues> settings,
            TransactionBlock block,
            SessionObjects objects) {
        this.cache = cache;
        this.shards = shards;
        this.schema = schema;
        this.settings = settings;
        this.block = block;
        this.objects = objects;
    }

    /** Returns the preparer of statements that the router writes, which are planned whatever {@code __neki.shard} says. */
    public Preparer ofInternalStatements(UnaryOperator<SettingValues> adapt) {
        return new Preparer(cache, shards, schema, () -> adapt.apply(settings.get()), block, objects);
    }

    /** Returns the statement if the plan cache has it. It never blocks. */
    public @Nullable Prepared cached(String sql, List<Integer> declaredTypes) {
        Prepared known = cache.get(key(sql, declaredTypes));
        return known != null && isCurrent(known) ? known : null;
    }

    /** Whether a statement holds for the session's present schema and settings. */
    public boolean isCurrent(Prepared prepared) {
        return prepared.holdsFor(schema.cached(), settings.get().planningKey());
    }

    /** Throws if the transaction has failed, unless the statement is one that ends it or goes back to a savepoint. */
    public void requireAllowed(StatementText text) {
        if (!text.endsFailure()) {
            block.requireNotFailed();
        }
    }

    /** Parses and prepares the text of one statement. */
    public Prepared prepare(String sql, List<Integer> declaredTypes) {
        return prepare(StatementText.parse(sql, settings.get().standardConformingStrings()), declaredTypes);
    }

    /** Prepares a statement, from the cache if it can. */
    public Prepared prepare(StatementText given, List<Integer> declaredTypes) {
        StatementText text = given.withoutSecrets();
        requireAllowed(text);
        Prepared prepared = cached(text.sql(), declaredTypes);
        if (prepared != null) {
            return prepared;
        }
        // A statement whose parsing sends a notice must be parsed each time.
        long notices = block.unrepeatableWork();
        prepared = switch (text.syntax()) {
            case CursorStatement.Fetch fetch when !fetch.move() -> fetch(text, fetch, declaredTypes);
            case SessionStatement.Execute execute ->
                local(text, declaredTypes, objects.statement(execute.name()).columns());
            case Explain explain -> explain(text, explain, declaredTypes);
            case Copy copy
            when copy.query() != null && copy.file() != null -> {
                // Its plan looks into the query, in which Postgres must find any error first.
                prepareInner(copy.query(), List.of());
                yield new Prepared(
                        text, declaredTypes, new Description(declaredTypes, null), basis(schema.get(), declaredTypes));
            }
            case null, default ->
                text.isDescribedByShard() ? describe(text, declaredTypes) : local(text, declaredTypes, null);
        };
        if (block.unrepeatableWork() == notices
                && !text.refersToSession()
                && !(prepared.dependsOnSchema() && prepared.schema().uncommitted())) {
            cache.put(key(text.sql(), declaredTypes), prepared);
        }
        return prepared;
    }

    /** Prepares a statement that stands inside the client's, where the positions in its errors would be wrong. */
    public NamedStatement prepareInner(Statement inner, List<Integer> declaredTypes) {
        try {
            // The cache keeps only trees whose positions are those of their text, so a new statement is parsed from its
            // own.
            String sql = inner.toSql();
            Prepared known = cached(sql, declaredTypes);
            return new NamedStatement(this, known == null ? prepare(sql, declaredTypes) : known);
        } catch (PostgresException failure) {
            throw failure.diagnostic().position() == 0
                    ? failure
                    : failure.diagnostic().withPosition(0).toException();
        }
    }

    /** Plans a cursor's query, and returns what one shard would need to run it with no help from the executor, if one can. */
    public @Nullable RelayPlan relayPlan(Prepared query) {
        if (!query.text().isDml()) {
            return null;
        }
        query.plan(query.schema(), settings.get(), false, () -> objects.facts(query, settings.get()));
        return query.relayPlan(false);
    }

    /** Whether other routers use the same sidecars, and so may change the schema without this one hearing of it. */
    boolean hasOtherRouters() {
        return shards.coordinator().sidecars().of(shards.authoritative()).isShared();
    }

    /** Asks a shard for the latest epoch. */
    void catchUp() {
        String epoch = shards.coordinator()
                .onServing(
                        schema.shardsThatKnowAllNames(),
                        shard -> shards.internalSql()
                                .script(shard, shards.database(), "SELECT __neki.epoch()")
                                .value());
        schema.heardOf(Long.parseLong(epoch));
    }

    /** Returns the settings that statements are prepared under now. */
    SettingValues settings() {
        return settings.get();
    }

    /** Returns what names mean now. It blocks. */
    Names names() {
        return basis(schema.get(), List.of()).names();
    }

    PlanCache cache() {
        return cache;
    }

    PlanCache.Key key(String sql, List<Integer> declaredTypes) {
        return new PlanCache.Key(shards.database(), settings.get().planningKey(), sql, declaredTypes);
    }

    private static Prepared local(StatementText text, List<Integer> types, @Nullable List<ColumnDescription> columns) {
        return new Prepared(text, types, new Description(types, columns), null);
    }

    private Prepared fetch(StatementText text, CursorStatement.Fetch fetch, List<Integer> types) {
        Prepared query = objects.queryOfCursor(fetch.cursor());
        return query == null ? describe(text, types) : local(text, types, query.columns());
    }

    /** Postgres does not know the router's options, so it describes only the statement that is explained. */
    private Prepared explain(StatementText text, Explain explain, List<Integer> declaredTypes) {
        List<Integer> innerTypes =
                prepareInner(explain.statement(), declaredTypes).last().parameterTypes();
        String format =
                Option.find(explain.options(), "format").map(Option::text).orElse("text");
        int type = EXPLAIN_TYPES.getOrDefault(format, Oid.TEXT);
        // A generic plan's parameters are never bound.
        boolean generic = Option.find(explain.options(), "generic_plan")
                .filter(Option::isOn)
                .isPresent();
        Description description = new Description(
                generic ? declaredTypes : innerTypes, List.of(ColumnDescription.of("QUERY PLAN", type, -1)));
        return new Prepared(text, declaredTypes, description, basis(schema.get(), innerTypes));
    }

    private Prepared describe(StatementText text, List<Integer> declaredTypes) {
        while (true) {
            Schema current = schema.get();
            UnseenCodeRule.checkUse(text.syntax(), current, settings.get().currentUser());
            try {
                Description description = new Describer(
                                shards,
                                schema.shardsThatKnowAllNames(),
                                current,
                                settings.get().roleOfHelpers())
                        .describe(text, declaredTypes);
                return new Prepared(text, declaredTypes, description, basis(current, description.parameterTypes()));
            } catch (StaleSchemaException stale) {
                schema.heardOf(stale.epoch());
                if (schema.get().epoch() == current.epoch()) {
                    throw stale;
                }
            }
        }
    }

    private Prepared.Basis basis(Schema described, List<Integer> parameterTypes) {
        SettingValues values = settings.get();
        return new Prepared.Basis(
                new Names(described, values.currentUser(), values.searchPath()), values.planningKey(), parameterTypes);
    }
}
