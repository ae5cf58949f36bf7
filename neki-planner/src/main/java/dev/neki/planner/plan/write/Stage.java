package dev.neki.planner.plan.write;

import dev.neki.planner.plan.Field;
import dev.neki.planner.plan.Operator;
import dev.neki.planner.plan.Route;
import dev.neki.planner.plan.RouteParameter;
import dev.neki.planner.plan.Step;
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

    /** Lets each selected shard write its own rows. Its rows are those of RETURNING. */
    record Pushed(int id, Route route, List<Integer> types) implements Stage {}

    /**
     * Reads all rows of the source, and then sends each to the shards as an element of the arrays that a change's
     * statement takes as {@link RouteParameter.InputColumn}s. Its rows are those of RETURNING.
     *
     * @param existing null if it only inserts
     * @param ownKeys the names of the table's self-referencing foreign keys
     * @param conflict for ON CONFLICT DO UPDATE, the fields that no two rows may share
     * @param choice the integer field that says which of the changes a row is for, from 0; -1 if there is only one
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
            List<Integer> types)
            implements Stage {
        public Keyed {
            changes = List.copyOf(changes);
        }
    }
}
