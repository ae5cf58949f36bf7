package dev.neki.planner.plan.write;

import dev.neki.planner.catalog.Relation;
import dev.neki.planner.plan.Field;
import dev.neki.planner.plan.Operator;
import dev.neki.planner.plan.Route;
import dev.neki.planner.plan.RouteParameter;
import dev.neki.planner.plan.Step;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** One part of a {@link StagedWrite}. Later stages read its rows as the {@link Step.Supplied} with its id. */
public sealed interface Stage {
    int id();

    /** Returns the type of each field of its rows, or 0 where only Postgres knows it. */
    List<Integer> types();

    /** Keeps the rows of a query. */
    record Read(int id, Operator source) implements Stage {
        @Override
        public List<Integer> types() {
            return source.fields().stream().map(Field::type).toList();
        }
    }

    /**
     * Fails if the source has a row: one that was written through the view, and that the view does not show. Its fields
     * are for the error's detail.
     */
    record CheckView(int id, Operator source, String view) implements Stage {
        @Override
        public List<Integer> types() {
            return source.fields().stream().map(Field::type).toList();
        }
    }

    /** Refuses the statement, for the parameters with which it would need several shards. */
    record Refused(int id, String message, String hint) implements Stage {
        @Override
        public List<Integer> types() {
            return List.of();
        }
    }

    /** Refuses the statement if the stage with the id {@code of} has given more than one row. */
    record OneRowOnly(int id, int of, String message, String hint) implements Stage {
        @Override
        public List<Integer> types() {
            return List.of();
        }
    }

    /** Lets each selected shard write its own rows. Its rows are those of RETURNING. */
    record Pushed(int id, Route route, List<Integer> types) implements Stage {}

    /**
     * Reads all rows of the source, and then sends each to the shards as an element of the arrays that a change's
     * statement takes as {@link RouteParameter.InputColumn}s. Its rows are those of RETURNING.
     *
     * @param existing null if it only inserts
     * @param ownKeys the names of the table's self-referencing foreign keys, and of its deferrable unique keys
     * @param conflict for ON CONFLICT DO UPDATE, the fields that no two rows may share
     * @param choice the integer field that says which of the changes a row is for, from 0; -1 if there is only one
     * @param withoutRows runs in place of the one change's statement if the source is empty; null if that statement will do
     */
    record Keyed(
            int id,
            String table,
            Set<String> ownKeys,
            List<Integer> conflict,
            Operator source,
            @Nullable ExistingRows existing,
            int choice,
            List<Change> changes,
            @Nullable Route withoutRows,
            List<Integer> types)
            implements Stage {
        public Keyed {
            changes = List.copyOf(changes);
        }
    }

    /**
     * Reads all rows of the source, and then runs a view's INSTEAD OF triggers for each. Its rows are those of RETURNING.
     *
     * @param source gives the texts of the old row and of the new one where there are such, TG_OP, and what else RETURNING reads
     * @param returning reads a source's row as the {@link Step.Supplied} with the id {@code input}, where the second field
     *     is now the row that the triggers have returned; null if there is no RETURNING
     */
    record InsteadOf(
            int id,
            Relation view,
            Operator source,
            int input,
            @Nullable Operator returning,
            List<Integer> types) implements Stage {}

    /**
     * Does what a {@link Keyed} does, one row at a time, so that the code which runs for a row sees the rows before it.
     *
     * @param verb what an error says is to be done to an existing row
     * @param late null if the source gives all fields
     * @param policies null if the shards apply them
     * @param recheck finds the existing row of a source's row, if it is still as it was read; null where nothing but
     *     another part of the statement can have changed it
     * @param followsOtherPart whether an earlier part of the statement has written the table
     * @param onConflict null unless the router runs the clause DO UPDATE
     * @param afterEachRow the stages that run as soon as a row is written, each on what the one before has given for that row
     * @param oneRowOnly why a second row must be refused, if it must
     */
    record RowByRow(
            Keyed write,
            Relation table,
            String verb,
            @Nullable LateFields late,
            @Nullable PolicyCheck policies,
            @Nullable Route recheck,
            boolean followsOtherPart,
            @Nullable ConflictUpdate onConflict,
            List<Stage> afterEachRow,
            @Nullable String oneRowOnly)
            implements Stage {
        public RowByRow {
            afterEachRow = List.copyOf(afterEachRow);
        }

        @Override
        public int id() {
            return write.id();
        }

        @Override
        public List<Integer> types() {
            return write.types();
        }

        /** Returns the stage whose rows are kept when this one has ended. */
        public Stage last() {
            return afterEachRow.isEmpty()
                    ? this
                    : afterEachRow.getLast() instanceof RowByRow inner ? inner.last() : afterEachRow.getLast();
        }

        /** Returns it with more stages that run after each row, for the rows of its {@link #last} one. */
        public RowByRow followedBy(List<Stage> more) {
            List<Stage> stages = new ArrayList<>(afterEachRow);
            if (!stages.isEmpty() && stages.getLast() instanceof RowByRow inner) {
                stages.set(stages.size() - 1, inner.followedBy(more));
            } else {
                stages.addAll(more);
            }
            return new RowByRow(
                    write, table, verb, late, policies, recheck, followsOtherPart, onConflict, stages, oneRowOnly);
        }
    }
}
