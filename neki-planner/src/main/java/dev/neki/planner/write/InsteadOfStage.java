package dev.neki.planner.write;

import dev.neki.planner.bound.Assignment;
import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Modification;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.SqlType;
import dev.neki.planner.bound.TableColumn;
import dev.neki.planner.bound.Template;
import dev.neki.planner.bound.Trees;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.catalog.Trigger;
import dev.neki.planner.catalog.Volatility;
import dev.neki.planner.plan.Operator;
import dev.neki.planner.plan.RefusalException;
import dev.neki.planner.plan.write.Stage;
import dev.neki.planner.route.BoundFootprints;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** Plans an UPDATE or a DELETE of a view with INSTEAD OF triggers, whose rows no shard can find alone. */
record InsteadOfStage(WriteContext context, WriteTarget target, StageList stages) {
    static boolean applies(WriteContext context, Modification write) {
        List<Trigger> triggers = context.firing(
                        context.target(write.target()).relation(), BoundFootprints.events(write))
                .filter(trigger -> trigger.timing() == Trigger.Timing.INSTEAD)
                .toList();
        return (write instanceof Modification.Update || write instanceof Modification.Delete)
                && !triggers.isEmpty()
                && triggers.stream().allMatch(context::diverts);
    }

    Stage plan(Modification write) {
        check(write);
        Relation view = target.relation();
        List<Column> own = view.columns().stream().map(target::column).toList();
        Set<Column> others = new LinkedHashSet<>();
        write.returning().values().forEach(each -> others.addAll(Trees.freeColumns(each.value())));
        Stream.of(
                        target.scan().columns(),
                        write.returning().before(),
                        write.returning().after())
                .flatMap(List::stream)
                .forEach(each -> others.remove(each.column()));
        List<Assignment> fields = new ArrayList<>(List.of(
                context.ids().assign("old", text(List.copyOf(own))),
                context.ids()
                        .assign(
                                "new",
                                write instanceof Modification.Update
                                        ? text(newValues(write))
                                        : Scalar.Constant.of(null, SqlType.TEXT))));
        others.forEach(column -> fields.add(context.ids().assign(column.name(), context.toWire(column))));
        Rel rows = stages.asOfStart(context.binder().readView(target.scan(), context.ids()));
        for (Rel joined : write.inputs()) {
            rows = new Rel.Join(Rel.Join.Kind.INNER, rows, joined, Scalar.TRUE);
        }
        Scalar condition = write instanceof Modification.Update update
                ? update.condition()
                : ((Modification.Delete) write).condition();
        Operator source =
                context.operator(new Rel.Project(new Rel.Filter(rows, condition), fields), Assignment.columns(fields));
        new OwnWrites(context, List.of(write)).changed().forEach(table -> stages.wrote(table, true));
        int input = context.ids().next();
        return new Stage.InsteadOf(
                context.ids().next(),
                view,
                write instanceof Modification.Update ? "UPDATE" : "DELETE",
                source,
                input,
                write.outputs().isEmpty()
                        ? null
                        : returning(write, StageResult.of(input, Assignment.columns(fields)), others),
                WriteTrees.types(write));
    }

    private void check(Modification write) {
        OwnWrites own = new OwnWrites(context, List.of(write));
        String cause = null;
        if (!context.may("SELECT", target.relation())) {
            cause = "as a role that may not read it";
        } else if (write.updates().stream().anyMatch(each -> each.target().path() != null)) {
            cause = "by assigning to a part of a column";
        } else if (Trees.any(write.withReturning(Modification.Returning.NONE), own::areObservedBy)) {
            cause = "with a volatile function that uses what its triggers write";
        }
        if (cause != null) {
            throw new RefusalException(
                    "cannot change view \"" + target.relation().name() + "\" across shards " + cause,
                    "Write to the tables beneath it.");
        }
    }

    private List<Scalar> newValues(Modification write) {
        return target.relation().columns().stream()
                .map(column -> write.updates().stream()
                        .filter(each -> each.target().number() == column.number())
                        .map(each -> each.value() instanceof Scalar.Default
                                ? context.defaultOf(target, column)
                                : each.value())
                        .findFirst()
                        .orElse(target.column(column)))
                .toList();
    }

    private Operator returning(Modification write, StageResult source, Set<Column> others) {
        Column old = context.ids().column("old", SqlType.TEXT);
        Column returned = context.ids().column("returned", SqlType.TEXT);
        List<Column> given = new ArrayList<>(List.of(old, returned));
        given.addAll(others);
        Scalar newRow = write instanceof Modification.Update ? returned : Scalar.Constant.of(null, SqlType.TEXT);
        List<Assignment> columns = Stream.of(
                        fields(target.scan().columns(), returned),
                        fields(write.returning().before(), old),
                        fields(write.returning().after(), newRow))
                .flatMap(List::stream)
                .toList();
        Rel query = new Rel.Project(
                Rel.Project.adding(source.read(context, given), columns),
                write.returning().values());
        return context.operator(stages.asOfStart(query), write.outputs());
    }

    /** Returns the columns of one image of the view's row, from that row's text. */
    private List<Assignment> fields(List<TableColumn> image, Scalar text) {
        Scalar row =
                context.expressions().cast(text, SqlType.of(target.relation().rowType()));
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
