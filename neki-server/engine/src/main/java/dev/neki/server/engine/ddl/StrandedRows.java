package dev.neki.server.engine.ddl;

import dev.neki.parser.ast.ColumnChange;
import dev.neki.parser.ast.TableAction;
import dev.neki.parser.ast.Trees;
import dev.neki.parser.ast.TypeStatement;
import dev.neki.pgwire.PostgresException;
import dev.neki.planner.catalog.Attribute;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.Index;
import dev.neki.planner.catalog.PgType;
import dev.neki.planner.catalog.Placements;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.catalog.TablePlacement;
import dev.neki.server.coordinator.call.ShardCall.Trait;
import dev.neki.server.coordinator.call.TransactionHook;
import dev.neki.server.engine.context.Names;
import dev.neki.server.engine.placement.RowPlacement;
import dev.neki.topology.Placement;
import dev.neki.topology.TableName;
import dev.neki.topology.Topology;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** Finds the tables whose rows a change may have left on the wrong shard. Only their rows can tell whether it has. */
final class StrandedRows {
    private static final int MAX_ROWS_TO_REPLACE = 10_000;

    private StrandedRows() {}

    /**
     * Returns the topology in which each table that has lost its shard key, and has rows, is sharded as {@code shard_table} would do
     * it: by its primary key, or else at random. A large one is refused, since moving it would keep it locked, and leaving it
     * would have each statement ask every shard.
     */
    static Topology withoutLostKeys(SchemaEdit edit) {
        Topology topology = edit.after().topology();
        Catalog catalog = edit.after().catalog();
        Map<Relation, Long> rows = new HashMap<>();
        for (Relation table : suspects(edit)) {
            TablePlacement now = edit.placementsAfter().of(table);
            if (now.problem() == null || isAdopted(edit, table)) {
                continue;
            }
            Relation root = catalog.root(table);
            long own =
                    new RowPlacement(edit.context(), table, earlier(edit, table), now).count(MAX_ROWS_TO_REPLACE + 1);
            if (rows.merge(root, own, Long::sum) > MAX_ROWS_TO_REPLACE) {
                throw misplaced(table, now);
            }
            if (own > 0) {
                TableName name = Names.declared(root, edit.after());
                Topology byKey = topology.withSharded(
                        name, root.primaryKey().map(Index::columns).orElse(List.of()));
                topology = new Placements(catalog, byKey).of(root).problem() == null
                        ? byKey
                        : topology.withSharded(name, List.of());
            }
        }
        return topology;
    }

    private static PostgresException misplaced(Relation table, TablePlacement placement) {
        return PostgresException.unsupported(
                "this change would leave rows of table \"" + table.name() + "\" on the wrong shard"
                        + (placement.problem() == null ? "" : ": " + placement.problem()),
                "Move the rows first, with __neki.shard_table, __neki.reference_table or __neki.move_to_topology.");
    }

    /** Moves the rows of the tables that ALTER TABLE has locked and placed anew, and refuses to leave any others misplaced. */
    static void moveOrRefuse(SchemaEdit edit) {
        SeveralParents.check(edit);
        for (Relation table : suspects(edit)) {
            TablePlacement now = edit.placementsAfter().of(table);
            RowPlacement rows = new RowPlacement(edit.context(), table, earlier(edit, table), now);
            if (isAdopted(edit, table) && now.problem() == null) {
                IndexBuildErrors.asInBuild(table, rows::move);
            } else if (rows.misplaced() > 0) {
                if (now.problem() != null || !hasChangedKey(edit, table)) {
                    throw misplaced(table, now);
                }
                noteMove(edit);
                IndexBuildErrors.asInBuild(table, rows::move);
            }
        }
    }

    /** A table that has become a partition or an inheritance child is placed as its parent is. */
    private static boolean isAdopted(SchemaEdit edit, Relation table) {
        return !edit.before()
                .catalog()
                .root(edit.earlier(table).orElseThrow())
                .equals(edit.after().catalog().root(table));
    }

    /** Whether DDL has dropped or rewritten a column of the table's former key, for which it holds the exclusive lock. */
    private static boolean hasChangedKey(SchemaEdit edit, Relation table) {
        return edit.placementsBefore().of(edit.earlier(table).orElseThrow()).key().stream()
                .map(TablePlacement.KeyColumn::column)
                .anyMatch(old -> table.columns().stream()
                        .filter(column -> column.number() == old.number())
                        .allMatch(column -> column.type() != old.type()
                                || column.typmod() != old.typmod()
                                || isRewritten(edit, column)));
    }

    private static void noteMove(SchemaEdit edit) {
        edit.context().shards().hook(MoveNote.class, () -> new MoveNote(new Broadcast(edit.context())));
    }

    static void move(SchemaEdit edit) {
        SeveralParents.check(edit);
        for (Relation table : suspects(edit)) {
            noteMove(edit);
            new RowPlacement(
                            edit.context(),
                            table,
                            earlier(edit, table),
                            edit.placementsAfter().of(table))
                    .move();
        }
    }

    /** Keeps out all statements that are planned with the old placement, until they are rejected as stale in the new epoch. */
    static void lockReplaced(SchemaEdit edit, Broadcast shards) {
        String tables = edit.tables().stream()
                .filter(table -> isSuspect(edit, table))
                .map(Names::sql)
                .collect(Collectors.joining(", "));
        if (!tables.isEmpty()) {
            shards.everywhere("LOCK TABLE " + tables, Trait.WRITES);
        }
    }

    private static List<Relation> suspects(SchemaEdit edit) {
        return edit.tables().stream()
                .filter(table -> table.kind() == Relation.Kind.TABLE && isSuspect(edit, table))
                .toList();
    }

    private static Placement earlier(SchemaEdit edit, Relation table) {
        return edit.placementsBefore().of(edit.earlier(table).orElseThrow()).placement();
    }

    private static boolean isSuspect(SchemaEdit edit, Relation table) {
        Relation old = edit.earlier(table).orElse(null);
        if (old == null) {
            return false;
        }
        TablePlacement was = edit.placementsBefore().of(old);
        TablePlacement now = edit.placementsAfter().of(table);
        if (!(was.placement() instanceof Placement.Sharded before
                && now.placement() instanceof Placement.Sharded after)) {
            return !was.placement().equals(now.placement());
        }
        boolean sameRule = before.equals(after) || before.colocatedWith(after);
        return !sameRule
                || !identities(was).equals(identities(now))
                || now.key().stream().anyMatch(part -> mayHaveNewValues(edit, part.column()));
    }

    private static List<List<Integer>> identities(TablePlacement placement) {
        return placement.key().stream()
                .map(TablePlacement.KeyColumn::column)
                .map(column -> List.of(column.number(), column.type(), column.typmod()))
                .toList();
    }

    private static boolean mayHaveNewValues(SchemaEdit edit, Attribute column) {
        boolean isEnum = edit.after().catalog().baseType(column.type()).kind() == PgType.Kind.ENUM;
        return (isEnum && edit.statements().stream().anyMatch(TypeStatement.RenameEnumLabel.class::isInstance))
                || isRewritten(edit, column);
    }

    private static boolean isRewritten(SchemaEdit edit, Attribute column) {
        return edit.statements().stream()
                .flatMap(statement -> Trees.findAll(statement, TableAction.AlterColumn.class).stream())
                .anyMatch(action -> action.name().equals(column.name())
                        && (action.change() instanceof ColumnChange.SetExpression
                                || (action.change() instanceof ColumnChange.SetType type && type.using() != null)));
    }

    /** Makes the commit count as a move, which snapshots from before it cannot follow. */
    private record MoveNote(Broadcast shards) implements TransactionHook {
        @Override
        public void beforeCommit() {
            shards.helper(shards.all(), "note_move");
        }
    }
}
