package dev.neki.server.engine.sequence;

import dev.neki.parser.Parser;
import dev.neki.parser.ast.Modification;
import dev.neki.parser.ast.Trees;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.planner.catalog.Attribute;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.Placements;
import dev.neki.planner.catalog.Relation;
import dev.neki.server.engine.context.ExecutionContext;
import dev.neki.server.engine.context.Names;
import dev.neki.server.engine.context.Schema;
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
    private static final int MAX_FETCH = 65_536;

    private final ExecutionContext context;
    private final Function<Relation, SequenceCache> caches;
    private final SessionValues session;
    private final Map<String, Source> sources = new HashMap<>();
    private final Map<String, Source> identities = new HashMap<>();

    SequenceFunctions(ExecutionContext context, Function<Relation, SequenceCache> caches) {
        this.context = context;
        this.caches = caches;
        this.session = context.sessionState(SessionValues.class, SessionValues::new);
    }

    /**
     * Returns the next value.
     *
     * @param fillsIdentity whether it is the default of an identity column, and not a call that a user has written
     * @param expected how many values the statement is sure to take now, this one included, so that they are fetched
     *     together
     */
    public long nextval(String name, boolean fillsIdentity, int expected) {
        Source source = fillsIdentity
                ? identities.computeIfAbsent(name, this::openIdentity)
                : sources.computeIfAbsent(name, this::open);
        int oid = source.sequence.relation().oid();
        long value = session.takeUnused(oid).orElseGet(() -> source.next(expected));
        session.recordNextval(oid, value);
        return value;
    }

    /** Whether {@code nextval} of this sequence makes calls on the client's own connection. */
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
                context.schema().catalog().findRelation(session.lastSequence()).orElseThrow(() -> undefined("lastval"));
        require(sequence, "SELECT", "USAGE");
        return session.current(sequence.oid()).orElseThrow();
    }

    public long setval(String name, long value, boolean called) {
        Relation sequence = SequenceNames.resolve(name, context);
        require(sequence, "UPDATE");
        requireWritable(sequence, "setval");
        stored(sequence).set(value, called);
        caches.apply(sequence).invalidate();
        sources.clear();
        identities.clear();
        if (!sequence.isTemporary() && !isCalledOnShard(sequence)) {
            // A new schema epoch makes the other routers validate their cached blocks.
            context.changeSchema();
        }
        if (called) {
            session.set(sequence.oid(), value);
        }
        return value;
    }

    private Source open(String name) {
        Relation sequence = SequenceNames.resolve(name, context);
        require(sequence, "USAGE", "UPDATE");
        requireWritable(sequence, "nextval");
        return new Source(sequence, false);
    }

    /** A role that may also call the sequence takes both kinds of values from one source, so that they come in order. */
    private Source openIdentity(String name) {
        Relation sequence = SequenceNames.resolve(name, context);
        if (holds(sequence, "USAGE", "UPDATE") || !fillsOwnIdentity(sequence)) {
            return sources.computeIfAbsent(name, this::open);
        }
        requireWritable(sequence, "nextval");
        // On the client's own connection, only the owner could call nextval for such an identity.
        return new Source(sequence, isPrivate(sequence));
    }

    /** Where one statement gets one sequence's values. */
    private final class Source {
        private final StoredSequence sequence;
        private final SequenceCache cache;
        private final boolean shared;
        private final boolean asOwner;
        private ValueBlock own;

        Source(Relation relation, boolean asOwner) {
            this.asOwner = asOwner;
            sequence = stored(relation);
            cache = caches.apply(relation);
            shared = !isPrivate(relation)
                    && !cache.isCalledOnShard(context.schema().identity(), () -> isCalledOnShard(relation));
            own = shared ? ValueBlock.EMPTY : cache.remainder(sequence);
        }

        long next(int expected) {
            if (shared) {
                long schema = context.schema().identity();
                OptionalLong reserved = cache.blockFor(schema).take();
                return reserved.isPresent()
                        ? reserved.getAsLong()
                        : context.cancelably(() -> cache.next(sequence, schema, expected));
            }
            OptionalLong value = own.take();
            if (value.isEmpty()) {
                int count = Math.clamp(expected, 1, MAX_FETCH);
                own = asOwner ? sequence.fetchAsOwner(count, context) : sequence.fetch(count);
                value = own.take();
            }
            return value.orElseThrow();
        }
    }

    private StoredSequence stored(Relation sequence) {
        return isPrivate(sequence)
                ? StoredSequence.inTransaction(sequence, context)
                : StoredSequence.outsideTransaction(sequence, context);
    }

    private boolean isPrivate(Relation sequence) {
        return sequence.isTemporary() || context.schema().uncommitted();
    }

    /**
     * Whether the authoritative shard may call {@code nextval} itself, in which case a cached block would leave a gap.
     * It does so for the defaults of its own tables, and for any code while no table is sharded.
     */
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
        return owners(sequence, Attribute::isIdentity)
                .anyMatch(table -> holds(table, "INSERT", "UPDATE")
                        || targets()
                                .anyMatch(
                                        target -> insertsThrough(context.frame().role(), target, table)));
    }

    private Stream<Relation> targets() {
        return Stream.ofNullable(context.frame().statement())
                .flatMap(statement -> Trees.findAll(statement, Modification.class).stream())
                .flatMap(write -> Names.of(context).relation(write.table().name()).stream());
    }

    /** Whether a role may insert into some columns of a relation that is the table, or a view of it whose owner may. */
    private boolean insertsThrough(String role, Relation target, Relation table) {
        Catalog catalog = context.schema().catalog();
        return catalog.hasPrivilegeOnSomeColumn(role, target, "INSERT")
                && (target.equals(table)
                        || (target.kind() == Relation.Kind.VIEW
                                && !target.hasOption("security_invoker")
                                && reads(target, table)
                                && catalog.hasPrivilegeOnSomeColumn(target.owner(), table, "INSERT")));
    }

    private boolean reads(Relation view, Relation table) {
        return Names.of(context)
                .footprints()
                .ofSyntax(Parser.parse("TABLE " + Names.sql(view)).getFirst())
                .reads()
                .contains(table);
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
