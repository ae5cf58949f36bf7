package dev.neki.planner.bind;

import dev.neki.parser.ast.ColumnRef;
import dev.neki.parser.ast.Delete;
import dev.neki.parser.ast.IndexElement;
import dev.neki.parser.ast.Insert;
import dev.neki.parser.ast.Merge;
import dev.neki.parser.ast.MergeWhen;
import dev.neki.parser.ast.OnConflict;
import dev.neki.parser.ast.Overriding;
import dev.neki.parser.ast.Returning;
import dev.neki.parser.ast.Select;
import dev.neki.parser.ast.Statement;
import dev.neki.parser.ast.Update;
import dev.neki.parser.ast.Values;
import dev.neki.planner.bind.AssignmentBinder.Place;
import dev.neki.planner.bound.Assignment;
import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Modification;
import dev.neki.planner.bound.Modification.Merge.Action;
import dev.neki.planner.bound.Modification.Write;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Trees;
import dev.neki.planner.plan.BindException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Binds INSERT, UPDATE, DELETE and MERGE.
 *
 * @param first what precedes the statement's own FROM items: in the action of a rule, the rows that fire it
 */
record ModificationBinder(Scope scope, FromClause first) {
    /** Binds a write, and takes it through the views that it names. */
    BoundQuery bind(Statement write) {
        BoundQuery named = named(write);
        return named.withRel(new UpdatableViews(scope.binding()).resolve((Modification) named.rel()));
    }

    /** Binds a write to the very relation that it names. */
    BoundQuery named(Statement write) {
        return switch (write) {
            case Insert insert -> insert(insert);
            case Update update -> update(update);
            case Delete delete -> delete(delete);
            case Merge merge -> merge(merge);
            default ->
                throw new IllegalArgumentException(
                        "not a write: " + write.getClass().getSimpleName());
        };
    }

    private BoundQuery insert(Insert insert) {
        WriteTarget target = new WriteTarget(scope.binding(), insert.table());
        AssignmentBinder assignments = new AssignmentBinder(new ExpressionBinder(scope), target);
        List<Place> places;
        BoundQuery source;
        if (insert.source() == null) {
            places = List.of();
            source = new BoundQuery(Rel.Values.ONE_ROW, List.of(), List.of());
        } else if (insert.source() instanceof Values values
                && values.with() == null
                && values.clauses().isEmpty()) {
            List<List<Scalar>> rows =
                    values.rows().stream().map(assignments::row).toList();
            places = assignments.places(insert.columns(), rows.getFirst().size());
            source = values(
                    rows.stream().map(row -> assignments.convert(row, places)).toList(), places);
        } else {
            BoundQuery query = insert.source() instanceof Select select
                    ? new QueryBinder(scope).untyped(select, first)
                    : new QueryBinder(scope).untyped(insert.source());
            places = assignments.places(insert.columns(), query.columns().size());
            List<Scalar> selected =
                    IntStream.range(0, places.size()).mapToObj(query::value).toList();
            source = QueryBinder.converted(scope.binding(), query, assignments.convert(selected, places));
        }
        Scope row = scope.withSources(FromBinder.together(List.of(target.source()), first.sources()));
        Modification.OnConflict conflict =
                insert.onConflict() == null ? null : onConflict(insert.onConflict(), target, row);
        return returning(
                insert.returning(),
                target,
                row,
                returning -> new Modification.Insert(
                        target.scan(),
                        places.stream().map(Place::target).toList(),
                        source.rel(),
                        source.columns(),
                        overriding(insert.overriding()),
                        conflict,
                        returning));
    }

    private BoundQuery values(List<List<Scalar>> rows, List<Place> places) {
        List<Column> columns = places.stream()
                .map(place -> scope.binding().ids().column(place.target().name(), place.type()))
                .toList();
        return new BoundQuery(new Rel.Values(columns, rows), columns, List.of());
    }

    private Modification.OnConflict onConflict(OnConflict conflict, WriteTarget target, Scope row) {
        ExpressionBinder existing = new ExpressionBinder(row);
        List<Modification.IndexKey> arbiter =
                conflict.target().stream().map(key -> indexKey(key, existing)).toList();
        Scalar predicate = existing.condition(conflict.targetWhere(), "WHERE");
        ScannedTable excluded = target.image("excluded");
        ExpressionBinder both = new ExpressionBinder(row.adding(List.of(excluded.source(List.of()))));
        List<Write> writes = new AssignmentBinder(both, target).set(conflict.assignments());
        Scalar condition = both.condition(conflict.where(), "WHERE");
        return new Modification.OnConflict(
                conflict.constraint(), arbiter, predicate, excluded.columns(), writes, condition);
    }

    private static Modification.IndexKey indexKey(IndexElement key, ExpressionBinder expressions) {
        Scalar value = expressions.bind(
                key.column() != null ? ColumnRef.of(key.column()) : Objects.requireNonNull(key.expression()));
        String collation =
                key.collation() == null ? "" : "COLLATE " + key.collation().toSql();
        String operatorClass =
                key.operatorClass() == null ? "" : key.operatorClass().toSql();
        return new Modification.IndexKey(value, (collation + " " + operatorClass).strip());
    }

    private BoundQuery update(Update update) {
        WriteTarget target = new WriteTarget(scope.binding(), update.table());
        FromClause from = new FromBinder(scope).list(first, update.from());
        Scope row = scope.withSources(FromBinder.together(List.of(target.source()), from.sources()));
        ExpressionBinder expressions = new ExpressionBinder(row);
        Scalar condition = expressions.condition(update.where(), "WHERE");
        List<Write> writes = new AssignmentBinder(expressions, target).set(update.assignments());
        return returning(
                update.returning(),
                target,
                row,
                returning -> new Modification.Update(target.scan(), writes, rows(from), condition, returning));
    }

    private BoundQuery delete(Delete delete) {
        WriteTarget target = new WriteTarget(scope.binding(), delete.table());
        FromClause using = new FromBinder(scope).list(first, delete.using());
        Scope row = scope.withSources(FromBinder.together(List.of(target.source()), using.sources()));
        Scalar condition = new ExpressionBinder(row).condition(delete.where(), "WHERE");
        return returning(
                delete.returning(),
                target,
                row,
                returning -> new Modification.Delete(target.scan(), rows(using), condition, returning));
    }

    private BoundQuery merge(Merge merge) {
        WriteTarget target = new WriteTarget(scope.binding(), merge.table());
        FromClause source = new FromBinder(scope).item(merge.source());
        List<Source> written = List.of(target.source());
        Scope both = scope.withSources(FromBinder.together(source.sources(), written));
        Scalar condition = new ExpressionBinder(both).condition(merge.on(), "JOIN/ON");
        List<Modification.Merge.When> actions = new ArrayList<>();
        for (MergeWhen when : merge.whens()) {
            Scope visible = switch (when.match()) {
                case MATCHED -> both;
                case NOT_MATCHED_BY_TARGET -> scope.withSources(source.sources());
                case NOT_MATCHED_BY_SOURCE -> scope.withSources(written);
            };
            actions.add(action(when, new AssignmentBinder(new ExpressionBinder(visible), target)));
        }
        if (merge.whens().stream().anyMatch(when -> when.match() == MergeWhen.Match.NOT_MATCHED_BY_SOURCE)) {
            source.pad().run();
        }
        return returning(
                merge.returning(),
                target,
                both,
                returning -> new Modification.Merge(
                        target.scan(), source.rows().get(), condition, List.copyOf(actions), returning));
    }

    private static Modification.Merge.When action(MergeWhen when, AssignmentBinder assignments) {
        Modification.Merge.Match match =
                Modification.Merge.Match.valueOf(when.match().name());
        Scalar condition = assignments.expressions().condition(when.condition(), "WHEN");
        Modification.Overriding none = Modification.Overriding.NONE;
        return switch (when.action()) {
            case MergeWhen.DoNothing nothing ->
                new Modification.Merge.When(match, condition, Action.NOTHING, List.of(), none);
            case MergeWhen.DeleteRow delete ->
                new Modification.Merge.When(match, condition, Action.DELETE, List.of(), none);
            case MergeWhen.UpdateRow update ->
                new Modification.Merge.When(
                        match, condition, Action.UPDATE, assignments.set(update.assignments()), none);
            case MergeWhen.InsertRow insert -> {
                List<Scalar> values = assignments.row(insert.values());
                List<Write> writes = assignments.writes(values, assignments.places(insert.columns(), values.size()));
                yield new Modification.Merge.When(
                        match, condition, Action.INSERT, writes, overriding(insert.overriding()));
            }
        };
    }

    private BoundQuery returning(
            @Nullable Returning syntax,
            WriteTarget target,
            Scope row,
            Function<Modification.Returning, Rel> statement) {
        if (syntax == null) {
            return new BoundQuery(statement.apply(Modification.Returning.NONE), List.of(), List.of());
        }
        ScannedTable before = target.image(imageName(syntax, true));
        ScannedTable after = target.image(imageName(syntax, false));
        List<Source> images = Stream.of(before.source(List.of()), after.source(List.of()))
                .filter(image ->
                        row.sources().stream().noneMatch(other -> other.name().equals(image.name())))
                .map(Source::qualifiedOnly)
                .toList();
        SelectList outputs = new SelectList(new ExpressionBinder(row.adding(images)));
        syntax.items().forEach(outputs::add);
        if (outputs.values().isEmpty()) {
            throw new BindException(BindException.SYNTAX_ERROR, "RETURNING must have at least one column");
        }
        List<Assignment> values = new ArrayList<>();
        Set<Column> used = new HashSet<>();
        for (Scalar value : outputs.values()) {
            Scalar settled = scope.binding().conversions().settle(value);
            values.add(scope.binding().ids().assign(outputs.names().get(values.size()), settled));
            used.addAll(Trees.freeColumns(value));
        }
        Rel rel =
                statement.apply(new Modification.Returning(List.copyOf(values), before.among(used), after.among(used)));
        return new BoundQuery(rel, rel.outputs(), List.copyOf(outputs.names()));
    }

    private static String imageName(Returning syntax, boolean old) {
        return syntax.aliases().stream()
                .filter(alias -> alias.old() == old)
                .map(Returning.RowAlias::name)
                .findFirst()
                .orElse(old ? "old" : "new");
    }

    private static @Nullable Rel rows(FromClause from) {
        Rel rows = from.rows().get();
        return rows.equals(Rel.Values.ONE_ROW) ? null : rows;
    }

    private static Modification.Overriding overriding(@Nullable Overriding syntax) {
        return syntax == null ? Modification.Overriding.NONE : Modification.Overriding.valueOf(syntax.name());
    }
}
