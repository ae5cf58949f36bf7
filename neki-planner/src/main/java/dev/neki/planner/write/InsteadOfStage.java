package dev.neki.planner.write;

import dev.neki.planner.bound.Assignment;
import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Modification;
import dev.neki.planner.bound.Modification.Merge;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.bound.SqlType;
import dev.neki.planner.bound.TableColumn;
import dev.neki.planner.bound.Template;
import dev.neki.planner.bound.Trees;
import dev.neki.planner.catalog.Trigger;
import dev.neki.planner.catalog.Volatility;
import dev.neki.planner.plan.Operator;
import dev.neki.planner.plan.RefusalException;
import dev.neki.planner.plan.write.Stage;
import dev.neki.planner.plan.write.WriteRefusals;
import dev.neki.planner.route.BoundFootprints;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Plans an UPDATE, a DELETE or a MERGE of a view with INSTEAD OF triggers, whose rows no shard can find alone. */
record InsteadOfStage(WriteContext context, WriteTarget target, StageList stages, SharedRows sharedRows) {
    private static final Scalar NO_ROW = Scalar.Constant.of(null, SqlType.TEXT);

    InsteadOfStage(WriteContext context, WriteTarget target, StageList stages) {
        this(context, target, stages, new SharedRows(context));
    }

    static boolean applies(WriteContext context, Modification write) {
        List<Trigger> triggers = context.firing(
                        context.target(write.target()).relation(), BoundFootprints.events(write))
                .filter(trigger -> trigger.timing() == Trigger.Timing.INSTEAD)
                .toList();
        return !(write instanceof Modification.Insert)
                && !triggers.isEmpty()
                && triggers.stream().allMatch(context::diverts);
    }

    Stage plan(Modification write) {
        check(write);
        Set<Column> others = new LinkedHashSet<>();
        write.returning().values().forEach(each -> others.addAll(Trees.freeColumns(each.value())));
        Stream.of(
                        target.scan().columns(),
                        write.returning().before(),
                        write.returning().after())
                .flatMap(List::stream)
                .forEach(each -> others.remove(each.column()));

        Rel view = stages.asOfStart(context.binder().readView(target.scan(), context.ids()));
        Changed changed = switch (write) {
            case Modification.Update update ->
                new Changed(
                        joined(view, write, update.condition()),
                        name("UPDATE"),
                        oldRow(),
                        newRow(update.writes(), false, UnaryOperator.identity()));
            case Modification.Delete delete ->
                new Changed(joined(view, write, delete.condition()), name("DELETE"), oldRow(), NO_ROW);
            case Merge merge -> merged(view, merge);
            case Modification.Insert insert -> throw new IllegalArgumentException("a shard can find a new row");
        };
        List<Assignment> fields = new ArrayList<>(List.of(
                context.ids().assign("old", changed.oldRow()),
                context.ids().assign("new", changed.newRow()),
                context.ids().assign("operation", changed.operation())));
        others.forEach(column -> fields.add(context.ids().assign(column.name(), context.toWire(column))));
        Operator source =
                context.operator(new Rel.Project(sharedRows.addTo(changed.rows()), fields), Assignment.columns(fields));
        new OwnWrites(context, List.of(write)).changed().forEach(table -> stages.wrote(table, true));
        int input = context.ids().next();
        return new Stage.InsteadOf(
                context.ids().next(),
                target.relation(),
                source,
                input,
                write.outputs().isEmpty()
                        ? null
                        : returning(write, StageResult.of(input, Assignment.columns(fields)), others),
                WriteTrees.types(write));
    }

    /** The rows to change, and for each what is done to it, with the texts of OLD and NEW. */
    private record Changed(Rel rows, Scalar operation, Scalar oldRow, Scalar newRow) {}

    private static Rel joined(Rel view, Modification write, Scalar condition) {
        Rel rows = view;
        for (Rel other : write.inputs()) {
            rows = new Rel.Join(Rel.Join.Kind.INNER, rows, other, Scalar.TRUE);
        }
        return new Rel.Filter(rows, condition);
    }

    private Changed merged(Rel view, Merge merge) {
        Assignment hasTarget = context.ids().assign("present", Scalar.TRUE);
        Assignment hasSource = context.ids().assign("present", Scalar.TRUE);
        Set<Merge.Match> matches =
                merge.actions().stream().map(Merge.When::match).collect(Collectors.toSet());
        boolean allSources = matches.contains(Merge.Match.NOT_MATCHED_BY_TARGET);
        boolean allTargets = matches.contains(Merge.Match.NOT_MATCHED_BY_SOURCE);
        Rel pairs = new Rel.Join(
                allSources
                        ? (allTargets ? Rel.Join.Kind.FULL : Rel.Join.Kind.LEFT)
                        : (allTargets ? Rel.Join.Kind.RIGHT : Rel.Join.Kind.INNER),
                Rel.Project.adding(merge.source(), List.of(hasSource)),
                Rel.Project.adding(view, List.of(hasTarget)),
                merge.condition());
        Column clause = context.ids().column("clause", SqlType.INTEGER);
        List<Scalar.Case.When> clauses = new ArrayList<>();
        List<Scalar.Case.When> operations = new ArrayList<>();
        List<Scalar.Case.When> newRows = new ArrayList<>();
        for (Merge.When when : merge.actions()) {
            Scalar applies = Scalars.and(List.of(
                    presence(hasTarget, when.match() != Merge.Match.NOT_MATCHED_BY_TARGET),
                    presence(hasSource, when.match() != Merge.Match.NOT_MATCHED_BY_SOURCE)));
            Scalar number = Scalar.Constant.of(
                    when.action() == Merge.Action.NOTHING ? null : Integer.toString(clauses.size()), SqlType.INTEGER);
            clauses.add(new Scalar.Case.When(choose(List.of(new Scalar.Case.When(applies, when.condition()))), number));
            Scalar chosen = context.expressions().operator("=", clause, number);
            operations.add(new Scalar.Case.When(chosen, name(when.action().name())));
            boolean inserts = when.action() == Merge.Action.INSERT;
            newRows.add(new Scalar.Case.When(
                    chosen,
                    inserts || when.action() == Merge.Action.UPDATE
                            ? newRow(
                                    when.writes(),
                                    inserts,
                                    value -> choose(List.of(new Scalar.Case.When(chosen, value))))
                            : NO_ROW));
        }
        Rel rows = new Rel.Filter(
                Rel.Project.adding(pairs, List.of(new Assignment(clause, choose(clauses)))),
                new Scalar.Is(clause, Scalar.Is.Test.NOT_NULL));
        return new Changed(
                rows,
                choose(operations),
                choose(List.of(new Scalar.Case.When(presence(hasTarget, true), oldRow()))),
                choose(newRows));
    }

    private static Scalar presence(Assignment marker, boolean present) {
        return new Scalar.Is(marker.column(), present ? Scalar.Is.Test.NOT_NULL : Scalar.Is.Test.NULL);
    }

    private static Scalar choose(List<Scalar.Case.When> branches) {
        SqlType type = branches.getFirst().result().type();
        return new Scalar.Case(branches, Scalar.Constant.of(null, type), type);
    }

    private static Scalar name(String operation) {
        return Scalar.Constant.of(operation, SqlType.TEXT);
    }

    private void check(Modification write) {
        OwnWrites own = new OwnWrites(context, List.of(write));
        String view = target.relation().name();
        if (!context.may("SELECT", target.relation())) {
            throw WriteRefusals.lacksRight(view, "SELECT, to find the rows");
        }
        if ((write instanceof Merge merge
                        ? merge.actions().stream().flatMap(when -> when.writes().stream())
                        : write.updates().stream())
                .anyMatch(each -> each.target().path() != null)) {
            throw new RefusalException(
                    "cannot change view \"" + view + "\" across shards by assigning to a part of a column",
                    "Assign the whole value.");
        }
        if (Trees.any(write.withReturning(Modification.Returning.NONE), own::areObservedBy)) {
            throw WriteRefusals.inSteps(
                    "a volatile function would not see what the triggers of view \"" + view + "\" write");
        }
    }

    private Scalar oldRow() {
        return newRow(List.of(), false, UnaryOperator.identity());
    }

    private Scalar newRow(List<Modification.Write> writes, boolean inserted, UnaryOperator<Scalar> guard) {
        return text(target.relation().columns().stream()
                .map(column -> writes.stream()
                        .filter(each -> each.target().number() == column.number())
                        .map(each -> each.value() instanceof Scalar.Default
                                ? context.defaultOf(target, column)
                                : sharedRows.replace(each.value(), guard))
                        .findFirst()
                        .orElseGet(() -> inserted ? context.defaultOf(target, column) : target.column(column)))
                .toList());
    }

    private Operator returning(Modification write, StageResult source, Set<Column> others) {
        Column old = context.ids().column("old", SqlType.TEXT);
        Column returned = context.ids().column("returned", SqlType.TEXT);
        Column operation = context.ids().column("operation", SqlType.TEXT);
        List<Column> given = new ArrayList<>(List.of(old, returned, operation));
        given.addAll(others);
        Scalar newRow = choose(List.of(
                new Scalar.Case.When(context.expressions().operator("<>", operation, name("DELETE")), returned)));
        List<Assignment> columns = Stream.of(
                        fields(target.scan().columns(), returned),
                        fields(write.returning().before(), old),
                        fields(write.returning().after(), newRow))
                .flatMap(List::stream)
                .toList();
        Rel query = new Rel.Project(
                Rel.Project.adding(source.read(context, given), columns),
                write.returning().values());
        Rel named = Trees.rewrite(query, node -> WriteTrees.isMergeAction(node) ? operation : node);
        return context.operator(stages.asOfStart(named), write.outputs());
    }

    /** Returns the columns of one image of the view's row, from that row's text. */
    private List<Assignment> fields(List<TableColumn> image, Scalar text) {
        Scalar row = context.fromWire(text, SqlType.of(target.relation().rowType()));
        return image.stream()
                .map(each -> new Assignment(
                        each.column(),
                        each.number() == 0
                                ? row
                                : new Scalar.Opaque(
                                        Template.fieldOf(row, each.column().name()),
                                        each.column().type(),
                                        Volatility.STABLE)))
                .toList();
    }

    private static Scalar text(List<Scalar> values) {
        Template.Builder row = Template.builder().text("pg_catalog.format('%s', ROW(");
        for (int index = 0; index < values.size(); index++) {
            row.text(index == 0 ? "" : ", ").operand(values.get(index));
        }
        return new Scalar.Opaque(row.text("))").build(), SqlType.TEXT, Volatility.STABLE);
    }
}
