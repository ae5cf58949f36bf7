package dev.neki.planner.bound;

import dev.neki.parser.ast.Values;
import java.util.List;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A statement that writes a table, and yields the rows of its RETURNING. Each value is already cast to its column's
 * type and modifier. A write to a simple view is bound as one to the view's table.
 */
public sealed interface Modification extends Rel {
    /** Returns the table and the columns of the row at hand. It is not one of the inputs. */
    Scan target();

    Returning returning();

    @Override
    default List<Column> outputs() {
        return Assignment.columns(returning().values());
    }

    /**
     * A column that is written.
     *
     * @param number Postgres's attnum
     * @param path the subscripts and fields that follow the name, where only a part of the column is written
     * @param implied whether the statement's text leaves it out. Its value is then the column's default, which the plan has
     *     only to place the row
     */
    record Target(int number, String name, @Nullable Template path, boolean implied) {
        public Target(int number, String name, @Nullable Template path) {
            this(number, name, path, false);
        }

        Target map(UnaryOperator<Scalar> rewrite) {
            return new Target(number, name, Lists.optional(path, steps -> steps.map(rewrite)), implied);
        }
    }

    /** A column and its new value, which may be {@link Scalar.Default}. */
    record Write(Target target, Scalar value) {
        static List<Write> map(List<Write> writes, UnaryOperator<Scalar> rewrite) {
            return Lists.map(writes, write -> new Write(write.target.map(rewrite), rewrite.apply(write.value)));
        }
    }

    /** A view's WITH CHECK OPTION: a condition that each written row must pass. */
    record ViewCheck(String view, Scalar condition) {}

    /**
     * What a write through a view does that the same write to its table would not.
     *
     * @param checks the innermost view's first
     * @param shownRow the written row as a failed check shows it; empty if the role may not read it
     * @param cascaded whether the conditions of any views beneath are to be checked too
     * @param onlyByName whether the owner's rights apply, so that a shard must get the view's name
     */
    record ViewRules(String view, List<ViewCheck> checks, List<Scalar> shownRow, boolean cascaded, boolean onlyByName) {
        ViewRules map(UnaryOperator<Scalar> rewrite) {
            return new ViewRules(
                    view,
                    Lists.map(checks, old -> new ViewCheck(old.view, rewrite.apply(old.condition))),
                    Lists.map(shownRow, rewrite),
                    cascaded,
                    onlyByName);
        }
    }

    /**
     * What is computed from each written row: the RETURNING list, with the columns of OLD and NEW that it uses, and the
     * rules of the view that the statement names.
     */
    record Returning(
            List<Assignment> values,
            List<TableColumn> before,
            List<TableColumn> after,
            @Nullable ViewRules view) {
        public static final Returning NONE = new Returning(List.of(), List.of(), List.of());

        public Returning(List<Assignment> values, List<TableColumn> before, List<TableColumn> after) {
            this(values, before, after, null);
        }

        Returning map(UnaryOperator<Scalar> rewrite) {
            return new Returning(
                    Assignment.map(values, rewrite), before, after, Lists.optional(view, old -> old.map(rewrite)));
        }
    }

    /** The OVERRIDING clause. */
    enum Overriding {
        NONE,
        SYSTEM_VALUE,
        USER_VALUE
    }

    /**
     * ON CONFLICT.
     *
     * @param arbiter the columns and expressions, over the target's columns, that pick a unique index
     * @param writes empty for DO NOTHING
     */
    record OnConflict(
            @Nullable String constraint,
            List<IndexKey> arbiter,
            Scalar arbiterCondition,
            List<TableColumn> excluded,
            List<Write> writes,
            Scalar condition) {
        OnConflict map(UnaryOperator<Scalar> rewrite) {
            return new OnConflict(
                    constraint,
                    Lists.map(arbiter, key -> new IndexKey(rewrite.apply(key.value), key.options)),
                    rewrite.apply(arbiterCondition),
                    excluded,
                    Write.map(writes, rewrite),
                    rewrite.apply(condition));
        }
    }

    /** One key of a conflict target. {@code options} is the SQL of its collation and operator class, or empty. */
    record IndexKey(Scalar value, String options) {}

    /**
     * INSERT. The source of a VALUES list is a {@link Rel.Values}, and that of DEFAULT VALUES is one with no columns.
     *
     * @param values the source's columns, one for each of {@code columns}
     */
    record Insert(
            Scan target,
            List<Target> columns,
            Rel source,
            List<Column> values,
            Overriding overriding,
            @Nullable OnConflict onConflict,
            Returning returning)
            implements Modification {
        /** Returns it without the columns that are {@linkplain Target#implied implied}. */
        public Insert withoutImplied() {
            List<Integer> kept = IntStream.range(0, columns.size())
                    .filter(index -> !columns.get(index).implied())
                    .boxed()
                    .toList();
            if (kept.size() == columns.size()) {
                return this;
            }
            List<Column> given = Lists.of(kept, values::get);
            Rel rows = source instanceof Values list && list.outputs().equals(values)
                    ? new Values(given, Lists.of(list.rows(), row -> Lists.of(kept, row::get)))
                    : source;
            return new Insert(target, Lists.of(kept, columns::get), rows, given, overriding, onConflict, returning);
        }

        /** Returns it with another source of the same columns. */
        public Insert withSource(Rel other) {
            return new Insert(target, columns, other, values, overriding, onConflict, returning);
        }

        @Override
        public List<Rel> inputs() {
            return List.of(source);
        }

        @Override
        public Rel map(UnaryOperator<Rel> inputs, UnaryOperator<Scalar> scalars) {
            return new Insert(
                    target,
                    Lists.map(columns, column -> column.map(scalars)),
                    inputs.apply(source),
                    values,
                    overriding,
                    Lists.optional(onConflict, clause -> clause.map(scalars)),
                    returning.map(scalars));
        }
    }

    /** UPDATE. */
    record Update(Scan target, List<Write> writes, @Nullable Rel from, Scalar condition, Returning returning)
            implements Modification {
        @Override
        public Rel map(UnaryOperator<Rel> inputs, UnaryOperator<Scalar> scalars) {
            return new Update(
                    target,
                    Write.map(writes, scalars),
                    Lists.optional(from, inputs),
                    scalars.apply(condition),
                    returning.map(scalars));
        }
    }

    /** DELETE. */
    record Delete(Scan target, @Nullable Rel using, Scalar condition, Returning returning) implements Modification {
        @Override
        public Rel map(UnaryOperator<Rel> inputs, UnaryOperator<Scalar> scalars) {
            return new Delete(target, Lists.optional(using, inputs), scalars.apply(condition), returning.map(scalars));
        }
    }

    /** MERGE. */
    record Merge(Scan target, Rel source, Scalar condition, List<When> actions, Returning returning)
            implements Modification {
        /** Which rows a clause is for. */
        public enum Match {
            MATCHED,
            NOT_MATCHED_BY_TARGET,
            NOT_MATCHED_BY_SOURCE
        }

        /** What a clause does. */
        public enum Action {
            INSERT,
            UPDATE,
            DELETE,
            NOTHING
        }

        /** One WHEN clause. */
        public record When(Match match, Scalar condition, Action action, List<Write> writes, Overriding overriding) {
            When map(UnaryOperator<Scalar> rewrite) {
                return new When(match, rewrite.apply(condition), action, Write.map(writes, rewrite), overriding);
            }
        }

        @Override
        public Rel map(UnaryOperator<Rel> inputs, UnaryOperator<Scalar> scalars) {
            return new Merge(
                    target,
                    inputs.apply(source),
                    scalars.apply(condition),
                    Lists.map(actions, when -> when.map(scalars)),
                    returning.map(scalars));
        }
    }

    /** Returns the kinds of change that it may make, by the names of their privileges. The statement's own comes first. */
    default List<String> commands() {
        return switch (this) {
            case Insert insert -> updates().isEmpty() ? List.of("INSERT") : List.of("INSERT", "UPDATE");
            case Update update -> List.of("UPDATE");
            case Delete delete -> List.of("DELETE");
            case Merge merge ->
                merge.actions().stream()
                        .filter(when -> when.action() != Merge.Action.NOTHING)
                        .map(when -> when.action().name())
                        .distinct()
                        .toList();
        };
    }

    default Modification withTarget(Scan other) {
        return switch (this) {
            case Insert insert ->
                new Insert(
                        other,
                        insert.columns(),
                        insert.source(),
                        insert.values(),
                        insert.overriding(),
                        insert.onConflict(),
                        returning());
            case Update update -> new Update(other, update.writes(), update.from(), update.condition(), returning());
            case Delete delete -> new Delete(other, delete.using(), delete.condition(), returning());
            case Merge merge -> new Merge(other, merge.source(), merge.condition(), merge.actions(), returning());
        };
    }

    default Modification withReturning(Returning other) {
        return switch (this) {
            case Insert insert ->
                new Insert(
                        insert.target(),
                        insert.columns(),
                        insert.source(),
                        insert.values(),
                        insert.overriding(),
                        insert.onConflict(),
                        other);
            case Update update ->
                new Update(update.target(), update.writes(), update.from(), update.condition(), other);
            case Delete delete -> new Delete(delete.target(), delete.using(), delete.condition(), other);
            case Merge merge -> new Merge(merge.target(), merge.source(), merge.condition(), merge.actions(), other);
        };
    }

    /** Whether it names a column of its table, for which it needs SELECT and obeys the policies for that. */
    default boolean readsRow() {
        Set<Column> own = Stream.of(
                        target().columns(), returning().before(), returning().after())
                .flatMap(List::stream)
                .map(TableColumn::column)
                .collect(Collectors.toSet());
        return (this instanceof Insert insert
                        && insert.onConflict() != null
                        && insert.onConflict().constraint() != null)
                || scalars().stream()
                        .flatMap(value -> Trees.freeColumns(value).stream())
                        .anyMatch(own::contains);
    }

    /** Returns what it assigns to existing rows. */
    default List<Write> updates() {
        return switch (this) {
            case Insert insert ->
                insert.onConflict() == null ? List.of() : insert.onConflict().writes();
            case Update update -> update.writes();
            case Delete delete -> List.of();
            case Merge merge ->
                merge.actions().stream()
                        .filter(when -> when.action() == Merge.Action.UPDATE)
                        .flatMap(when -> when.writes().stream())
                        .toList();
        };
    }
}
