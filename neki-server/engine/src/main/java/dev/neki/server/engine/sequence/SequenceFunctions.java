package dev.neki.server.engine.sequence;

import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.planner.catalog.Attribute;
import dev.neki.planner.catalog.Placements;
import dev.neki.planner.catalog.Relation;
import dev.neki.server.engine.execution.ExecutionContext;
import dev.neki.server.engine.execution.Schema;
import dev.neki.topology.Placement;
import java.util.HashMap;
import java.util.Map;
import java.util.OptionalLong;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * The sequence functions, for one execution of one statement. A sequence is named by text that {@code regclass} would
 * read. The methods may block, and fail as Postgres's functions do.
 */
public final class SequenceFunctions {
    private static final int MAX_DRAW = 65_536;

    private final ExecutionContext context;
    private final Function<Relation, Reserve> reserves;
    private final SessionValues session;
    private final Map<String, Source> sources = new HashMap<>();

    SequenceFunctions(ExecutionContext context, Function<Relation, Reserve> reserves) {
        this.context = context;
        this.reserves = reserves;
        this.session = context.sessionState(SessionValues.class, SessionValues::new);
    }

    /**
     * Returns the next value.
     *
     * @param expected how many values the statement is sure to take now, this one included, so that they are drawn at once
     */
    public long nextval(String name, int expected) {
        Source source = sources.computeIfAbsent(name, this::open);
        long value = source.next(expected);
        session.drew(source.sequence.relation().oid(), value);
        return value;
    }

    /** Whether drawing from a sequence makes calls on the client's own connection. */
    public boolean usesClientConnection(String name) {
        return isPrivate(SequenceNames.resolve(name, context));
    }

    public long currval(String name) {
        Relation sequence = SequenceNames.resolve(name, context);
        require(sequence, "SELECT", "USAGE");
        return session.current(sequence.oid())
                .orElseThrow(() -> undefined("currval of sequence \"" + sequence.name() + "\""));
    }

    public long lastval() {
        Relation sequence =
                context.schema().catalog().findRelation(session.lastDrawn()).orElseThrow(() -> undefined("lastval"));
        require(sequence, "SELECT", "USAGE");
        return session.current(sequence.oid()).orElseThrow();
    }

    public long setval(String name, long value, boolean called) {
        Relation sequence = SequenceNames.resolve(name, context);
        require(sequence, "UPDATE");
        requireWritable(sequence, "setval");
        stored(sequence).set(value, called);
        reserves.apply(sequence).revoke();
        sources.clear();
        if (!sequence.isTemporary() && !isCalledOnShard(sequence)) {
            // Other routers check their blocks again in a new epoch.
            context.changeSchema();
        }
        if (called) {
            session.set(sequence.oid(), value);
        }
        return value;
    }

    private Source open(String name) {
        Relation sequence = SequenceNames.resolve(name, context);
        if (!holds(sequence, "USAGE", "UPDATE") && !fillsOwnIdentity(sequence)) {
            throw denied(sequence);
        }
        requireWritable(sequence, "nextval");
        return new Source(sequence);
    }

    /** Where one statement gets one sequence's values. */
    private final class Source {
        private final StoredSequence sequence;
        private final Reserve reserve;
        private final boolean shared;
        private Block own;

        Source(Relation relation) {
            sequence = stored(relation);
            reserve = reserves.apply(relation);
            shared = !isPrivate(relation)
                    && !reserve.isCalledOnShard(context.schema().identity(), () -> isCalledOnShard(relation));
            own = shared ? Block.EMPTY : reserve.remainder(sequence);
        }

        long next(int expected) {
            if (shared) {
                return reserve.next(sequence, context.schema().identity(), expected);
            }
            OptionalLong value = own.take();
            if (value.isEmpty()) {
                own = sequence.draw(Math.clamp(expected, 1, MAX_DRAW));
                value = own.take();
            }
            return value.orElseThrow();
        }
    }

    private StoredSequence stored(Relation sequence) {
        return isPrivate(sequence)
                ? StoredSequence.inTransaction(sequence, context)
                : StoredSequence.apart(sequence, context);
    }

    private boolean isPrivate(Relation sequence) {
        return sequence.isTemporary() || context.schema().uncommitted();
    }

    /** The authoritative shard calls the defaults of its own tables itself, and runs any code at all while it has every table. A reserved block would then leave a gap. */
    private boolean isCalledOnShard(Relation sequence) {
        Schema schema = context.schema();
        Placements placements = schema.placements();
        return owners(sequence, column -> true)
                        .anyMatch(table -> placements.of(table).placement() instanceof Placement.Single)
                || schema.catalog().userObjects().relations().stream()
                        .allMatch(table -> placements.of(table).shards().size() == 1);
    }

    /** An identity column needs no privilege on its sequence. */
    private boolean fillsOwnIdentity(Relation sequence) {
        return owners(sequence, Attribute::isIdentity).anyMatch(table -> holds(table, "INSERT", "UPDATE"));
    }

    private Stream<Relation> owners(Relation sequence, Predicate<Attribute> test) {
        return context.schema().catalog().userObjects().relations().stream()
                .filter(table -> table.columns().stream()
                        .anyMatch(column -> column.sequence() == sequence.oid() && test.test(column)));
    }

    private boolean holds(Relation relation, String... anyOf) {
        return Stream.of(anyOf)
                .anyMatch(privilege ->
                        context.schema().catalog().hasPrivilege(context.frame().role(), relation, privilege));
    }

    private void require(Relation sequence, String... anyOf) {
        if (!holds(sequence, anyOf)) {
            throw denied(sequence);
        }
    }

    private void requireWritable(Relation sequence, String function) {
        if (context.shards().isReadOnly() && !sequence.isTemporary()) {
            throw new PostgresException(
                    SqlState.READ_ONLY_SQL_TRANSACTION, "cannot execute " + function + "() in a read-only transaction");
        }
    }

    private static PostgresException denied(Relation sequence) {
        return new PostgresException(
                SqlState.INSUFFICIENT_PRIVILEGE, "permission denied for sequence " + sequence.name());
    }

    private static PostgresException undefined(String what) {
        return new PostgresException(
                SqlState.OBJECT_NOT_IN_PREREQUISITE_STATE, what + " is not yet defined in this session");
    }
}
