package dev.neki.planner.write;

import dev.neki.planner.bound.Assignment;
import dev.neki.planner.bound.BoundStatement;
import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Cte;
import dev.neki.planner.bound.Modification;
import dev.neki.planner.bound.Modification.Returning;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.SqlType;
import dev.neki.planner.bound.Trees;
import dev.neki.planner.catalog.ForeignKey;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.footprint.Footprint;
import dev.neki.planner.keys.GlobalKeys;
import dev.neki.planner.plan.Effects;
import dev.neki.planner.plan.RefusalException;
import dev.neki.planner.plan.write.Stage;
import dev.neki.planner.plan.write.StagedWrite;
import dev.neki.planner.plan.write.WriteRefusals;
import dev.neki.planner.route.BoundFootprints;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Turns a statement into stages: one or two for each part of its WITH clause, and then for its body. */
final class StagePlanner {
    private final WriteContext context;
    private final WithParts parts;
    private final StageList stages;
    private final Map<Integer, Rel.CteScan> scanned = new HashMap<>();
    private final Map<Integer, StageResult> ctes = new HashMap<>();
    private final Map<Integer, Relation> targets = new LinkedHashMap<>();
    private final Map<Integer, Set<String>> splitKeys = new HashMap<>();
    private final Map<Integer, Cte> undefined = new LinkedHashMap<>();

    private final Set<Relation> changedByActions = new HashSet<>();

    private int lastWrite;
    private boolean repeatsTable;

    StagePlanner(WriteContext context, WithParts parts) {
        this.parts = parts;
        this.context = context;
        this.stages = new StageList(context);
    }

    StagedWrite plan(BoundStatement statement, Effects effects) {
        Rel root = parts.root();
        WriteTrees.find(root, Rel.CteScan.class).forEach(scan -> scanned.put(scan.cte(), scan));

        int result = stage(root, statement.outputs(), false).stage();
        int counted = lastWrite;

        Rel body = root instanceof Rel.With with ? with.body() : root;
        String command = switch (body) {
            case Modification.Insert insert -> "INSERT 0";
            case Modification.Update update -> "UPDATE";
            case Modification.Delete delete -> "DELETE";
            case Modification.Merge merge -> "MERGE";
            default -> "SELECT";
        };
        return new StagedWrite(
                stages.all(),
                result,
                body instanceof Modification ? counted : result,
                command,
                statement.parameters().stream().map(SqlType::oid).toList(),
                splitKeys,
                repeatsTable,
                context.sentAsText(),
                context.effectsOfStages(root, effects));
    }

    /**
     * Adds the stages that produce these columns of one part of the statement.
     *
     * @param kept whether the router keeps the rows for a later stage, rather than sending them to the client
     */
    private StageResult stage(Rel part, List<Column> outputs, boolean kept) {
        if (part instanceof Rel.With with
                && !WriteTrees.find(with, Modification.class).isEmpty()) {
            return stage(with, outputs, kept);
        }
        List<Integer> read = undefined.isEmpty() ? List.of() : WriteOrder.readBy(part);
        read.stream().filter(id -> !parts.streamed().contains(id)).forEach(this::define);
        Optional<Integer> feeding =
                read.stream().filter(parts.streamed()::contains).findFirst();
        feeding.ifPresent(this::define);
        int position = stages.size() - 1;
        Rel resolved = WriteTrees.replace(
                part,
                rel -> rel instanceof Rel.CteScan scan
                        ? Optional.ofNullable(ctes.get(scan.cte())).map(stored -> stored.read(context, scan.outputs()))
                        : Optional.empty());
        StageResult result =
                resolved instanceof Modification write ? write(write, outputs, kept) : read(resolved, outputs, kept);
        if (feeding.isPresent()) {
            stages.runForEachRowOf(position);
        }
        return result;
    }

    /** Adds the stages in the {@link WriteOrder}. */
    private StageResult stage(Rel.With with, List<Column> outputs, boolean kept) {
        with.ctes().forEach(cte -> undefined.put(cte.id(), cte));
        StageResult result = stage(with.body(), outputs, kept);
        int own = lastWrite;
        with.ctes().reversed().stream().filter(WriteOrder::writes).forEach(cte -> define(cte.id()));
        lastWrite = own;
        return result;
    }

    private void define(int id) {
        Cte cte = undefined.remove(id);
        if (cte == null) {
            return;
        }
        Rel.CteScan scan = scanned.get(cte.id());
        // What is computed in one of its rows' turns comes after its readers have written for the rows before.
        new OwnWrites(context, parts.writesFedBy(cte)).changed().forEach(table -> stages.wrote(table, false));
        if (WriteOrder.writes(cte)) {
            ctes.put(cte.id(), stage(cte.query(), cte.columns(), true));
        } else if (scan != null) {
            List<Column> outputs = scan.outputs().stream()
                    .map(column -> context.ids().column(column.name(), column.type()))
                    .toList();
            Rel recursion = new Rel.With(List.of(cte), new Rel.CteScan(cte.id(), cte.name(), outputs));
            ctes.put(
                    cte.id(),
                    cte.recursive() ? stage(recursion, outputs, true) : stage(cte.query(), cte.columns(), true));
        }
        StageResult rows = ctes.get(id);
        if (rows != null && parts.oneRowOnly().contains(id)) {
            RefusalException refusal = WithParts.refusal(cte);
            stages.add(new Stage.OneRowOnly(
                    context.ids().next(), rows.stage(), String.valueOf(refusal.getMessage()), refusal.hint()));
        }
    }

    private StageResult read(Rel query, List<Column> outputs, boolean kept) {
        Rel rows = stages.asOfStart(query);
        Rel root = kept ? context.toWire(rows, outputs) : rows;
        List<Column> fields = kept ? root.outputs() : outputs;
        Stage stage = new Stage.Read(context.ids().next(), context.operator(root, fields));
        stages.add(stage);
        return StageResult.of(stage.id(), fields);
    }

    private StageResult write(Modification write, List<Column> outputs, boolean kept) {
        Returning returning = write.returning();
        Map<Column, Scalar> values = new HashMap<>();
        returning.values().forEach(each -> values.put(each.column(), each.value()));
        WriteTarget target = context.target(write.target());
        Modification.ViewRules view = returning.view();
        List<Modification.ViewCheck> checks = view == null || view.onlyByName() ? List.of() : view.checks();
        if (checks.isEmpty() && values.values().stream().allMatch(value -> isReturnedByShards(write, target, value))) {
            return write(
                    write,
                    outputs.stream()
                            .<Scalar>map(column -> values.getOrDefault(column, column))
                            .toList(),
                    kept,
                    outputs);
        }
        // RETURNING reads other rows or has a check, so the write returns only its own columns and a later stage
        // computes the rest.
        Column action = context.ids().column("action", SqlType.TEXT);
        Map<Column, Scalar> needed = new LinkedHashMap<>();
        List<Assignment> computed = new ArrayList<>();
        TranslateTableOids oids = new TranslateTableOids(context, write);
        for (Assignment each : returning.values()) {
            Scalar value = Trees.rewrite(each.value(), node -> {
                if (node instanceof Column own && oids.needsTranslation(own)) {
                    Column known = context.ids().column("table", own.type());
                    needed.put(known, oids.translated(own));
                    return known;
                }
                if (!WriteTrees.isMergeAction(node)) {
                    return node;
                }
                needed.put(action, node);
                return action;
            });
            Trees.freeColumns(value).forEach(column -> needed.putIfAbsent(column, column));
            computed.add(new Assignment(each.column(), value));
        }
        for (Modification.ViewCheck check : checks) {
            Trees.freeColumns(check.condition()).forEach(column -> needed.putIfAbsent(column, column));
        }
        List<Assignment> shown = new ArrayList<>();
        for (Scalar value : view == null ? List.<Scalar>of() : view.shownRow()) {
            Trees.freeColumns(value).forEach(column -> needed.putIfAbsent(column, column));
            shown.add(context.ids().assign("shown", value));
        }
        if (needed.isEmpty()) {
            needed.put(action, Scalar.Constant.of("", SqlType.TEXT));
        }
        List<Column> columns = List.copyOf(needed.keySet());
        StageResult returned = write(write, List.copyOf(needed.values()), true, columns);
        int position = stages.size() - 1;
        for (Modification.ViewCheck check : checks) {
            Rel failing = new Rel.Filter(
                    returned.read(context, columns), new Scalar.Is(check.condition(), Scalar.Is.Test.NOT_TRUE));
            Rel rows = stages.asOfStart(shown.isEmpty() ? failing : new Rel.Project(failing, shown));
            stages.add(new Stage.CheckView(
                    context.ids().next(), context.operator(rows, Assignment.columns(shown)), check.view()));
        }
        StageResult result = outputs.isEmpty()
                ? read(new Rel.Values(List.of(), List.of()), outputs, kept)
                : read(new Rel.Project(returned.read(context, columns), computed), outputs, kept);
        if (context.isRowByRow() && !InsteadOfStage.applies(context, write)) {
            stages.runForEachRowOf(position);
        }
        return result;
    }

    /** Row by row, a function that uses tables may see more on the shard than its snapshot, or its policies, allow. */
    private boolean isReturnedByShards(Modification write, WriteTarget target, Scalar value) {
        Footprint code = context.boundFootprints().of(value);
        if (InsteadOfStage.applies(context, write)) {
            return true;
        }
        if (new WritePolicies(context, write).areCheckedInRouter()) {
            return value instanceof Column;
        }
        return context.isLocalTo(target, value)
                && !(context.isRowByRow() && (code.mayWrite() || !code.reads().isEmpty()));
    }

    private StageResult write(Modification original, List<Scalar> values, boolean kept, List<Column> names) {
        List<Assignment> returned = IntStream.range(0, values.size())
                .mapToObj(index -> context.ids()
                        .assign(names.get(index).name(), kept ? context.toWire(values.get(index)) : values.get(index)))
                .toList();
        Returning returning = new Returning(
                returned, original.returning().before(), original.returning().after());
        Modification write = (Modification) stages.asOfStart(original.withReturning(returning));
        WriteTarget target = context.target(write.target());
        boolean inserts = write instanceof Modification.Insert insert
                && (insert.onConflict() == null || insert.onConflict().writes().isEmpty());
        refuseEarlyEffects(write, target, inserts);
        Optional<Pushdown.Reach> reach = context.isRowByRow()
                        || WriteTrees.readsStage(write)
                        || context.needsSnapshotOfStart(write)
                        || (!(write instanceof Modification.Insert) && stages.hasWritten(target.relation()))
                ? Optional.empty()
                : new Pushdown(context, target, List.of()).of(write).filter(shards -> !shards.onlyIfOne());
        Stage stage = reach.isPresent()
                ? new Stage.Pushed(
                        context.ids().next(),
                        context.route(write, write.outputs(), reach.get().shards()),
                        WriteTrees.types(write))
                : new KeyedStages(context, target, stages, new WritePolicies(context, original)).plan(write);
        stages.add(stage);
        stages.wrote(target.relation(), !inserts);
        new Triggers(context, write).writesOnShards().forEach(table -> stages.wrote(table, true));
        targets.forEach((earlier, table) -> Stream.concat(
                        keysBetween(table, target.relation()), keysBetween(target.relation(), table))
                .forEach(key -> splitKeys
                        .computeIfAbsent(earlier, absent -> new HashSet<>())
                        .add(key)));
        repeatsTable |= targets.values().stream()
                .map(context.catalog()::root)
                .anyMatch(context.catalog().root(target.relation())::equals);
        targets.put(stage.id(), target.relation());
        lastWrite = stage.id();
        return StageResult.of(stage.id(), write.outputs());
    }

    /** Refuses a write that would meet what Postgres does only when the statement ends, or hides from the statement. */
    private void refuseEarlyEffects(Modification write, WriteTarget target, boolean onlyInserts) {
        Relation table = target.relation();
        if (!onlyInserts && changedByActions.contains(context.catalog().root(table))) {
            throw WriteRefusals.inSteps(
                    "a foreign key's action for another part would have changed \"" + table.name() + "\" already");
        }
        if (!new WritePolicies(context, write).areCheckedInRouter()
                && context.seesWrites(context.footprints().ofPolicies(table, BoundFootprints.events(write)))) {
            throw WriteRefusals.inSteps(
                    "the policies of \"" + table.name() + "\" would see what another part has written");
        }
        changedByActions.addAll(new Triggers(context, write).changedAtOnce());
    }

    /** Returns the names of the keys that a shard checks after each stage. */
    private Stream<String> keysBetween(Relation referrer, Relation referenced) {
        GlobalKeys keys = new GlobalKeys(context.placements());
        return referrer.foreignKeys().stream()
                .filter(key -> key.referenced() == referenced.oid() && keys.isLocal(key) && !context.postpones(key))
                .map(ForeignKey::name);
    }
}
