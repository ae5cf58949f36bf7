package dev.neki.server.engine.ddl;

import dev.neki.parser.ast.ColumnChange;
import dev.neki.parser.ast.TableAction;
import dev.neki.parser.ast.Trees;
import dev.neki.parser.ast.TypeStatement;
import dev.neki.pgwire.PostgresException;
import dev.neki.planner.catalog.Attribute;
import dev.neki.planner.catalog.PgType;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.catalog.TablePlacement;
import dev.neki.server.coordinator.call.ShardCall.Trait;
import dev.neki.server.coordinator.call.TransactionHook;
import dev.neki.server.engine.context.Names;
import dev.neki.server.engine.placement.RowPlacement;
import dev.neki.topology.Placement;
import dev.neki.topology.Topology;
import java.util.List;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Finds the tables whose rows a change may have left on the wrong shard. Only their rows can tell whether it has. */
final class StrandedRows {
    private static final Logger LOG = LoggerFactory.getLogger(StrandedRows.class);

    private StrandedRows() {}

    /** Returns the topology in which each table that has lost its shard key, and has rows, is sharded at random. */
    static Topology withoutLostKeys(SchemaEdit edit) {
        Topology topology = edit.after().topology();
        for (Relation table : suspects(edit)) {
            TablePlacement now = edit.placementsAfter().of(table);
            if (now.problem() != null
                    && !isAdopted(edit, table)
                    && new RowPlacement(edit.context(), table, earlier(edit, table), now).misplaced() > 0) {
                LOG.warn(
                        "Table {} is now sharded at random, so each statement on it asks every shard: {}. Give it a key with __neki.shard_table.",
                        table,
                        now.problem());
                topology = topology.withSharded(
                        Names.declared(edit.after().catalog().root(table), edit.after()), List.of());
            }
        }
        return topology;
    }

    /** Moves the rows of the tables that ALTER TABLE has locked and placed anew, and refuses to leave any others misplaced. */
    static void moveOrRefuse(SchemaEdit edit) {
        for (Relation table : suspects(edit)) {
            TablePlacement now = edit.placementsAfter().of(table);
            RowPlacement rows = new RowPlacement(edit.context(), table, earlier(edit, table), now);
            if (isAdopted(edit, table) && now.problem() == null) {
                rows.move();
            } else if (rows.misplaced() > 0) {
                if (now.problem() != null || !hasChangedKey(edit, table)) {
                    throw PostgresException.unsupported(
                            "this change would leave rows of table \"" + table.name() + "\" on the wrong shard"
                                    + (now.problem() == null ? "" : ": " + now.problem()),
                            "Move the rows first, with __neki.shard_table, __neki.reference_table or __neki.move_to_topology.");
                }
                noteMove(edit);
                rows.move();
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
