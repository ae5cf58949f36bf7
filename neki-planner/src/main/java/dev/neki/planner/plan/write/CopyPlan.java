package dev.neki.planner.plan.write;

import dev.neki.parser.ast.Expression;
import dev.neki.planner.catalog.Attribute;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.catalog.TablePlacement;
import dev.neki.planner.plan.Effects;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * How the rows of a COPY FROM get into a table.
 *
 * @param given the columns of the client's data, in order
 * @param added the defaults of other columns that the router puts in front of each row
 * @param marked the defaults of given columns that the router puts in place of the DEFAULT option's marker
 * @param timed the given columns in which the value {@code now} must become the router's time
 * @param where the condition as the shards get it
 *
 * @param effects what the code that the shards run may do to the session
 * @param divisible whether a shard may take its rows in several COPY statements, with the same effect as in one
 */
public record CopyPlan(
        Relation table,
        TablePlacement placement,
        List<Attribute> given,
        List<Fill> added,
        List<Fill> marked,
        List<Attribute> timed,
        @Nullable Expression where,

        boolean divisible,
        Effects effects) {
    public CopyPlan {
        given = List.copyOf(given);
        added = List.copyOf(added);
        marked = List.copyOf(marked);
        timed = List.copyOf(timed);
    }

    /** Returns the columns of the rows that the shards get. */
    public List<Attribute> sent() {
        return Stream.concat(added.stream().map(Fill::column), given.stream()).toList();
    }

    /** Returns all the defaults that the router supplies. */
    public List<Fill> fills() {
        return Stream.concat(added.stream(), marked.stream()).toList();
    }

    /** A default that the router supplies. */
    public sealed interface Fill {
        Attribute column();

        /** An expression with one value for the whole statement. */
        record Once(Attribute column, String sql) implements Fill {}

        /** An expression to evaluate for each row. */
        record EachRow(Attribute column, String sql) implements Fill {}

        /** The next value of a sequence, for an integer column. */
        record NextValue(Attribute column, String sequence) implements Fill {}
    }
}
