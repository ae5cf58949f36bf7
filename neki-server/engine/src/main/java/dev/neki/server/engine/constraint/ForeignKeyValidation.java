package dev.neki.server.engine.constraint;

import static java.util.Objects.requireNonNull;

import dev.neki.parser.Parser;
import dev.neki.parser.ast.AlterTable;
import dev.neki.parser.ast.ColumnChange;
import dev.neki.parser.ast.Constraint;
import dev.neki.parser.ast.ConstraintBody;
import dev.neki.parser.ast.QualifiedName;
import dev.neki.parser.ast.Quoting;
import dev.neki.parser.ast.TableAction;
import dev.neki.parser.ast.TableColumn;
import dev.neki.parser.ast.TableRef;
import dev.neki.parser.ast.Trees;
import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.planner.catalog.ForeignKey;
import dev.neki.planner.catalog.Placements;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.keys.GlobalKeys;
import dev.neki.server.engine.context.ExecutionContext;
import dev.neki.server.engine.context.Schema;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Validates cross-shard foreign keys in the router, since a shard would look for the referenced rows only among its
 * own. Statements are rewritten so that the shards skip validation. Afterwards the router checks the rows, or lets the
 * shards do it if the key turns out to be local.
 *
 * <pre>
 * ADD FOREIGN KEY …           =>  ADD FOREIGN KEY … NOT VALID
 * VALIDATE CONSTRAINT         =>  an action that only takes the lock
 * ALTER TYPE                      runs while the key is marked as not valid
 * ATTACH PARTITION                finds the {@link AttachedKeys} on the partition
 * </pre>
 */
final class ForeignKeyValidation {
    private static final TableAction ONLY_LOCK = ((AlterTable)
                    Parser.parse("ALTER TABLE t RESET (neki_validate)").getFirst())
            .actions()
            .getFirst();

    private final KeyCalls calls;
    private final Schema before;
    private final List<String> path;
    private final List<Addition> additions = new ArrayList<>();
    private final Set<Named> wanted = new LinkedHashSet<>();
    private final Set<Named> suspended = new LinkedHashSet<>();

    private final AttachedKeys attached;
    private boolean leftToShards;

    private record Named(int table, String name) {}

    private record Addition(int table, @Nullable String name, List<String> columns, boolean validated) {
        boolean made(ForeignKey key) {
            return key.relation() == table
                    && (name == null
                            ? key.columns().equals(columns)
                            : key.name().equals(name));
        }
    }

    ForeignKeyValidation(ExecutionContext context) {
        this.calls = new KeyCalls(context);
        this.attached = new AttachedKeys(calls);
        this.before = context.schema();
        this.path = before.catalog()
                .searchPath(context.frame().searchPath(), context.frame().role());
    }

    /** Returns a statement as the shards should get it. It is given an edit's statements in order. */
    AlterTable adapt(AlterTable alter) {
        Relation table = table(alter.table()).orElse(null);
        if (table == null) {
            // An earlier statement of a block may have given it this name.
            leftToShards |=
                    !Trees.findAll(alter, ConstraintBody.ForeignKey.class).isEmpty();
            return alter;
        }
        List<TableAction> actions = new ArrayList<>();
        List<TableAction> last = new ArrayList<>();
        for (TableAction action : alter.actions()) {
            actions.add(
                    switch (action) {
                        case TableAction.AddConstraint add ->
                            new TableAction.AddConstraint(unvalidated(table, add.constraint()));
                        case TableAction.AddColumn add
                        when table.column(add.column().name()).isEmpty() ->
                            new TableAction.AddColumn(add.ifNotExists(), withoutReferences(table, add.column(), last));
                        case TableAction.ValidateConstraint validate
                        when isRouters(table, validate.name()) -> {
                            wanted.add(new Named(table.oid(), validate.name()));
                            yield ONLY_LOCK;
                        }
                        case TableAction.AttachPartition attach -> {
                            table(attach.partition())
                                    .ifPresent(partition -> leftToShards |= !attached.add(table, partition));
                            yield attach;
                        }
                        default -> {
                            leftToShards |= action instanceof TableAction.AlterConstraint change
                                    && change.attributes().contains(Constraint.Attribute.ENFORCED);
                            suspendFor(table, action);
                            yield action;
                        }
                    });
        }
        actions.addAll(last);
        return new AlterTable(alter.kind(), alter.ifExists(), alter.table(), actions);
    }

    /** Marks keys so that the shards do not validate them. Call it before the adapted statements run. */
    void suspend() {
        attached.create();
        attached.unchecked().forEach(key -> mark(key.partition(), key.name(), true));
        suspended.forEach(key -> mark(before.catalog().relation(key.table()), key.name(), false));
    }

    /**
     * Turns a shard's violation into a refusal if the shard had to validate a cross-shard key by itself, since the key
     * may hold.
     */
    PostgresException explain(PostgresException failure) {
        return leftToShards && failure.sqlState().equals(SqlState.FOREIGN_KEY_VIOLATION)
                ? PostgresException.unsupported(
                        "this statement has each shard validate foreign key \""
                                + failure.diagnostic().field(Diagnostic.Field.CONSTRAINT)
                                + "\" against its own rows, and one has not found a referenced row",
                        "Drop the key and add it again. Before Postgres 18, add a partitioned table's key to each partition first.")
                : failure;
    }

    /**
     * Validates the keys. Call it after their helpers are installed.
     *
     * @param formerKeys those that the affected tables had
     */
    void finish(Keys formerKeys, List<Relation> affected) {
        Schema after = calls.context().schema();
        formerKeys.foreignKeys().values().forEach(key -> checkIfDetached(Keys.of(after), key));
        // The shards have only locked a table whose key is to be validated.
        Stream<Relation> locked = Stream.concat(wanted.stream(), suspended.stream())
                .flatMap(named -> after.catalog().findRelation(named.table()).stream());
        List<ForeignKey> candidates = Stream.concat(affected.stream(), locked)
                .distinct()
                .flatMap(table -> table.foreignKeys().stream())
                .toList();
        for (ForeignKey key : candidates) {
            Named named = new Named(key.relation(), key.name());
            boolean added = formerKeys.foreignKey(CrossShardKey.id(key.oid())).isEmpty()
                    && key.parent() == 0
                    && additions.stream().anyMatch(addition -> addition.validated() && addition.made(key));
            if (!key.validated() && (added || wanted.contains(named) || suspended.contains(named))) {
                validate(after, key);
                calls.context().changeSchema();
            } else if (key.parent() == 0 && OnlineKeys.isNewlyColocated(key, before, after)) {
                checkRows(Keys.of(after), CrossShardKey.of(after.placements(), key));
            }
        }
        attached.unchecked().forEach(key -> validateAttached(after, key));
    }

    /** Postgres checks a new partition's rows even against a key that is NOT VALID, and leaves it so. */
    private void validateAttached(Schema schema, AttachedKeys.Unchecked adopted) {
        Relation partition = schema.catalog().relation(adopted.partition().oid());
        mark(partition, adopted.name(), false);
        partition.foreignKeys().stream()
                .filter(key -> key.name().equals(adopted.name()))
                .forEach(key -> validate(schema, key));
        if (!adopted.inherited().validated()) {
            mark(partition, adopted.name(), false);
            calls.context().changeSchema();
        }
    }

    /** Each shard has checked only its own rows against a partition that has left the referenced table. */
    private void checkIfDetached(Keys now, CrossShardKey former) {
        CrossShardKey whole =
                now.foreignKeys().get(CrossShardKey.id(former.definition().parent()));
        if (whole == null
                || now.foreignKeys().containsKey(former.id())
                || whole.referenced().table().equals(former.referenced().table())) {
            return;
        }
        while (whole.definition().parent() != 0) {
            whole = requireNonNull(
                    now.foreignKeys().get(CrossShardKey.id(whole.definition().parent())));
        }
        ForeignKeyChecks checks = new ForeignKeyChecks(calls, whole);
        checks.scan(referred -> checks.broken(referred, false).stream()
                .findFirst()
                .ifPresent(orphan -> {
                    throw Violations.partitionReferenced(calls.context(), former, orphan);
                }));
    }

    private void validate(Schema schema, ForeignKey key) {
        Relation table = schema.catalog().relation(key.relation());
        if (!isCrossShard(schema, key)) {
            calls.alter(table, "VALIDATE CONSTRAINT " + Quoting.identifier(key.name()));
            return;
        }
        checkRows(Keys.of(schema), CrossShardKey.of(schema.placements(), key));
        mark(table, key.name(), true);
    }

    private void checkRows(Keys keys, CrossShardKey key) {
        if (key.referrer().table().kind() == Relation.Kind.PARTITIONED_TABLE) {
            keys.foreignKeys().values().stream()
                    .filter(part -> part.definition().parent()
                                    == key.definition().oid()
                            && part.referenced().table().equals(key.referenced().table()))
                    .forEach(part -> checkRows(keys, part));
            return;
        }
        new UnseenCommits(calls)
                .requireCurrent(key.referrer().table(), key.referrer().distinctShards());
        ForeignKeyChecks checks = new ForeignKeyChecks(calls, key);
        checks.scan(referred -> checks.requireReferenced(referred, false));
    }

    private void mark(Relation table, String name, boolean valid) {
        calls.install(
                calls.allShards(),
                "SELECT pg_neki.mark_valid(" + ForeignKeyScript.constraint(table, name) + ", " + valid + ")");
    }

    private Constraint unvalidated(Relation table, Constraint constraint) {
        if (!(constraint.body() instanceof ConstraintBody.ForeignKey key) || !mayBeInvalid(table)) {
            return constraint;
        }
        List<Constraint.Attribute> attributes = new ArrayList<>(constraint.attributes());
        boolean validated = !attributes.contains(Constraint.Attribute.NOT_VALID)
                && !attributes.contains(Constraint.Attribute.NOT_ENFORCED);
        additions.add(new Addition(table.oid(), constraint.name(), key.columns().names(), validated));
        if (validated) {
            attributes.add(Constraint.Attribute.NOT_VALID);
        }
        return new Constraint(constraint.name(), key, attributes, constraint.position());
    }

    /** A column's own REFERENCES cannot be NOT VALID. Postgres checks it only if the column starts with values. */
    private TableColumn withoutReferences(Relation table, TableColumn column, List<TableAction> last) {
        if (column.constraints().stream()
                .noneMatch(own -> own.body() instanceof ConstraintBody.Default
                        || own.body() instanceof ConstraintBody.Generated)) {
            return column;
        }
        List<Constraint> kept = new ArrayList<>();
        for (Constraint own : column.constraints()) {
            if (own.body() instanceof ConstraintBody.ForeignKey key) {
                ConstraintBody onTable = new ConstraintBody.ForeignKey(
                        new ConstraintBody.KeyColumns(List.of(column.name()), null),
                        key.table(),
                        key.referenced(),
                        key.matchFull(),
                        key.onUpdate(),
                        key.onDelete());
                last.add(new TableAction.AddConstraint(
                        unvalidated(table, new Constraint(own.name(), onTable, own.attributes(), own.position()))));
            } else {
                kept.add(own);
            }
        }
        return column.withConstraints(kept);
    }

    private void suspendFor(Relation table, TableAction action) {
        if (!(action instanceof TableAction.AlterColumn column)
                || !(column.change() instanceof ColumnChange.SetType
                        || column.change() instanceof ColumnChange.SetExpression)) {
            return;
        }
        // Until its rows have moved to the shards of their new keys, a table's co-located keys span shards too.
        Placements placements = before.placements();
        boolean moves = column.change() instanceof ColumnChange.SetType type
                && type.using() != null
                && placements.of(table).isKeyColumn(column.name());
        Collection<CrossShardKey> keys = moves
                ? keysOf(before).map(key -> CrossShardKey.of(placements, key)).toList()
                : Keys.of(before).foreignKeys().values();
        for (CrossShardKey key : keys) {
            boolean rechecks = Stream.of(key.referrer(), key.referenced())
                    .anyMatch(side -> before.catalog().withDescendants(table).contains(side.table())
                            && side.names().contains(column.name()));
            if (rechecks
                    && key.definition().parent() == 0
                    && key.definition().validated()
                    && mayBeInvalid(key.referrer().table())) {
                suspended.add(new Named(key.definition().relation(), key.name()));
            }
        }
    }

    private boolean isRouters(Relation table, String name) {
        return table.foreignKeys().stream().anyMatch(key -> key.name().equals(name) && isCrossShard(before, key))
                || additions.stream()
                        .anyMatch(addition -> addition.table() == table.oid() && name.equals(addition.name()));
    }

    /**
     * Whether a key of this table can be NOT VALID until the router has validated it. If not, validation is left to the
     * shards.
     */
    private boolean mayBeInvalid(Relation table) {
        boolean may = table.kind() == Relation.Kind.TABLE
                || before.catalog().database().serverVersion() >= 180_000;
        leftToShards |= !may;
        return may;
    }

    Optional<Relation> table(TableRef reference) {
        QualifiedName name = reference.name();
        String schema = name.schema();
        return (schema == null
                        ? before.catalog().relation(path, name.name())
                        : before.catalog().relation(schema, name.name()))
                .filter(table -> table.isTable() && !table.isTemporary());
    }

    private static boolean isCrossShard(Schema schema, ForeignKey key) {
        return !new GlobalKeys(schema.placements()).isLocal(key);
    }

    private static Stream<ForeignKey> keysOf(Schema schema) {
        return schema.catalog().userObjects().relations().stream().flatMap(table -> table.foreignKeys().stream());
    }
}
