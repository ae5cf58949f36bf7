package dev.neki.server.engine.sequence;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.footprint.Footprint;
import dev.neki.planner.plan.Requirement;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.coordinator.call.ShardCall;
import dev.neki.server.coordinator.call.ShardCall.Trait;
import dev.neki.server.coordinator.call.TransactionHook;
import dev.neki.server.engine.context.CodeWords;
import dev.neki.server.engine.context.ExecutionContext;
import dev.neki.server.engine.context.Names;
import dev.neki.server.engine.context.RunWatch;
import dev.neki.server.engine.context.Schema;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Keeps {@code currval} and {@code lastval} correct around a statement in which the authoritative shard calls sequence
 * functions itself.
 *
 * <p>After the statement, the router reads the values that the shard's {@code nextval} calls returned. There is no way
 * to pass the router's values to a connection, so before the statement the connection discards values that may be out
 * of date, and code that then asks for one is refused.
 */
public final class ShardSequenceCalls implements RunWatch {
    /** Whether any stored code of each catalog may call {@code currval} or {@code lastval}. */
    private static final Cache<Catalog, Boolean> ASKED =
            Caffeine.newBuilder().weakKeys().build();

    private final ExecutionContext context;
    private final Set<Requirement> needs;
    private final SessionValues session;

    /** The sequence state of the transaction's connection to the authoritative shard. */
    private static final class OnConnection implements TransactionHook {
        /**
         * The values already seen. The shard reports them again each time, and they must not replace the router's newer
         * ones.
         */
        final Map<Integer, Long> reported = new HashMap<>();

        /**
         * The last {@link SessionValues#version} at which the connection had no value that differs from the session's.
         */
        long agreesWith = -1;
    }

    private ShardSequenceCalls(ExecutionContext context, Set<Requirement> needs) {
        this.context = context;
        this.needs = needs;
        this.session = context.sessionState(SessionValues.class, SessionValues::new);
    }

    /** Returns the watch for a statement. */
    public static RunWatch of(Set<Requirement> needs, ExecutionContext context) {
        return needs.contains(Requirement.SEQUENCE_CALLS_ON_SHARD)
                ? new ShardSequenceCalls(context, needs)
                : RunWatch.NONE;
    }

    /**
     * DISCARD SEQUENCES also drops a sequence's cached values, so it is sent only if some code may call currval or
     * lastval.
     */
    @Override
    public void begin() {
        OnConnection connection = connection();
        boolean mayAskLater =
                connection.agreesWith < 0 && ASKED.get(context.schema().catalog(), this::hasCodeThatAsks);
        if ((needs.contains(Requirement.CURRVAL_ON_SHARD) || mayAskLater)
                && connection.agreesWith != session.version()) {
            ShardCall forget = ShardCall.script(context.schema().topology().authoritativeShard(), "DISCARD SEQUENCES");
            context.shards().run(forget.with(Trait.NO_SNAPSHOT).with(Trait.ANY_EPOCH));
            connection.reported.clear();
            connection.agreesWith = session.version();
        }
    }

    @Override
    public void check() {
        Schema schema = context.schema();
        ShardCall call = ShardCall.read(
                schema.topology().authoritativeShard(), "SELECT * FROM __neki.drawn($1)", Bindings.withPermit());
        List<List<@Nullable String>> rows = context.shards()
                .run(call.with(Trait.SECRET).with(Trait.DRAINED).with(Trait.ANY_EPOCH))
                .text();
        OnConnection connection = connection();
        boolean agreed = connection.agreesWith == session.version();
        for (List<@Nullable String> row : rows) {
            int sequence = Integer.parseUnsignedInt(Objects.requireNonNull(row.get(0)));
            Long value = row.get(1) == null ? null : Long.valueOf(row.get(1));
            if (value != null && !value.equals(connection.reported.put(sequence, value))) {
                if ("t".equals(row.get(2))) {
                    session.recordNextval(sequence, value);
                } else {
                    session.set(sequence, value);
                }
            }
        }
        connection.agreesWith = agreed ? session.version() : connection.agreesWith;
        if (!rows.isEmpty() && schema.topology().shards().size() > 1 && needs.contains(Requirement.SETVAL_ON_SHARD)) {
            // A new schema epoch makes all routers validate their cached blocks.
            context.changeSchema();
        }
    }

    @Override
    public PostgresException explain(PostgresException failure) {
        if (!failure.sqlState().equals(SqlState.OBJECT_NOT_IN_PREREQUISITE_STATE)) {
            return failure;
        }
        Catalog catalog = context.schema().catalog();
        boolean sessionHasIt = switch (String.valueOf(failure.diagnostic().field(Diagnostic.Field.ROUTINE))) {
            case "lastval" -> catalog.findRelation(session.lastSequence()).isPresent();
            case "currval_oid" ->
                session.sequences().stream()
                        .flatMap(oid -> catalog.findRelation(oid).stream())
                        .anyMatch(sequence -> failure.diagnostic().message().contains('"' + sequence.name() + '"'));
            default -> false;
        };
        return sessionHasIt
                ? PostgresException.unsupported(
                        "currval and lastval in a function or a block know only what its transaction has taken from sequences on the shard",
                        "Pass the value as an argument, or take it from RETURNING.")
                : failure;
    }

    private OnConnection connection() {
        return context.shards().hook(OnConnection.class, OnConnection::new);
    }

    private boolean hasCodeThatAsks(Catalog catalog) {
        Footprint code = Names.of(context).footprints().ofStoredCode().reduce(Footprint.NONE, Footprint::and);
        return code.has(Footprint.Trait.CURRVAL)
                || (code.has(Footprint.Trait.UNREADABLE)
                        && CodeWords.bodies(catalog).anyMatch(body -> CodeWords.hasAny(body, "currval", "lastval")));
    }
}
