package dev.neki.planner.bind;

import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Scalar;
import java.util.List;
import java.util.Optional;

/** The names that stored code has in scope around one of its statements or expressions. */
public interface Variables {
    /** What a name means if it fits both a column and a variable, as in {@code plpgsql.variable_conflict}. */
    enum Conflict {
        ERROR,
        USE_COLUMN,
        USE_VARIABLE
    }

    Conflict conflict();

    /** Finds a variable, or a field of one, by a name such as {@code [new, id]} or {@code [$1]}. */
    Optional<Scalar> find(List<String> name);

    /** Finds the fields of a row variable, in order, if they are known. */
    Optional<List<Column>> fields(List<String> name);

    /** Returns what stands for a call of {@code now()} or its kin that is wrapped to read the router's time. */
    Scalar routerTime(Scalar clock);
}
