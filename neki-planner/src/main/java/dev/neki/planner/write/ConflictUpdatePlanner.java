package dev.neki.planner.write;

import static java.util.Objects.requireNonNull;

import dev.neki.planner.bind.Binder;
import dev.neki.planner.bound.Assignment;
import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Modification;
import dev.neki.planner.bound.Modification.OnConflict;
import dev.neki.planner.bound.Modification.Write;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.bound.SqlType;
import dev.neki.planner.bound.Subquery;
import dev.neki.planner.bound.TableColumn;
import dev.neki.planner.bound.Template;
import dev.neki.planner.bound.Trees;
import dev.neki.planner.catalog.Attribute;
import dev.neki.planner.catalog.Index;
import dev.neki.planner.catalog.Policy;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.catalog.Trigger;
import dev.neki.planner.footprint.Footprints;
import dev.neki.planner.plan.Route;
import dev.neki.planner.plan.write.ConflictUpdate;
import dev.neki.planner.plan.write.Stage;
import dev.neki.planner.typing.Leakproof;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.UnaryOperator;

/**
 * Plans a {@link ConflictUpdate}. The clause that the shard gets holds only values.
 *
 * <pre>
 * DO UPDATE SET n = f(t.n) WHERE g(excluded.n)    =&gt;    DO UPDATE SET n = $1 WHERE $2
 * </pre>
 *
 * Valid row by row, where the router knows the proposed row as its triggers have left it, and no trigger fires twice for it.
 */
final class ConflictUpdatePlanner {
    private final WriteContext context;
    private final WriteTarget target;
    private final BatchValues batch;
    private final WritePolicies policies;
    private final OnConflict clause;
    private final List<Scalar> keys;
    private final List<Assignment> computed = new ArrayList<>();
    private final List<Integer> valueFields = new ArrayList<>();
    private final Map<Column, Integer> existingFields = new LinkedHashMap<>();
    private final Map<Column, Scalar> updated = new HashMap<>();
    private final OnConflict onShard;
    private final Rel query;

    /** Adds its fields to the batch. */
    ConflictUpdatePlanner(
            WriteContext context, WriteTarget target, BatchValues batch, WritePolicies policies, OnConflict clause) {
        this.context = context;
        this.target = target;
        this.batch = batch;
        this.policies = policies;
        this.clause = clause;
        this.keys = clause.constraint() == null
                ? clause.arbiter().stream().map(Modification.IndexKey::value).toList()
                : ConflictClause.columns(target, clause).stream()
                        .<Scalar>map(name ->
                                target.column(target.relation().column(name).orElseThrow()))
                        .toList();
        List<Write> writes = clause.writes().stream().map(this::sent).toList();
        this.onShard = new OnConflict(
                clause.constraint(),
                clause.arbiter(),
                clause.arbiterCondition(),
                clause.excluded(),
                writes,
                received(compute(Scalar.TRUE)));
        this.query = query();
        for (Column column : Trees.freeColumns(query)) {
            if (target.scan().outputs().contains(column)) {
                existingFields.put(column, placeholder(column));
            }
        }
        check();
    }

    OnConflict onShard() {
        return onShard;
    }

    /** Returns the columns of the proposed row that the router must know. */
    List<Attribute> proposedColumns() {
        Set<Integer> numbers = new HashSet<>();
        Set<Column> read = Trees.freeColumns(query);
        clause.excluded().stream()
                .filter(each -> read.contains(each.column()))
                .forEach(each -> numbers.add(each.number()));
        List<String> inKey = ConflictClause.columns(target, clause);
        return target.relation().columns().stream()
                .filter(column ->
                        numbers.contains(column.number()) || numbers.contains(0) || inKey.contains(column.name()))
                .toList();
    }

    /** Takes the stage that has the clause of {@link #onShard}, and the {@link #proposedColumns} among those that place a row. */
    ConflictUpdate plan(Stage.Keyed stage, StageList stages) {
        Map<String, Integer> placedBy = stage.changes().getFirst().placedBy();
        if (!proposedColumns().stream().allMatch(column -> placedBy.containsKey(column.name()))) {
            throw ConflictUpdate.refusal(target.relation());
        }
        List<Column> given = stage.source().fields().stream()
                .map(field -> context.ids().column(field.name(), SqlType.of(field.type())))
                .toList();
        Map<Column, Scalar> values = new LinkedHashMap<>();
        existingFields.forEach(
                (column, field) -> values.put(column, context.fromWire(given.get(field), column.type())));
        Function<Attribute, Scalar> proposed = column ->
                context.fromWire(given.get(requireNonNull(placedBy.get(column.name()))), Binder.typeOf(column));
        for (TableColumn each : clause.excluded()) {
            if (Trees.freeColumns(query).contains(each.column())) {
                values.put(
                        each.column(),
                        each.number() == 0
                                ? new Scalar.Row(
                                        target.relation().columns().stream()
                                                .map(proposed)
                                                .toList(),
                                        List.of(),
                                        each.column().type())
                                : proposed.apply(target.attribute(each.number())));
            }
        }
        int input = context.ids().next();
        Rel row = new Rel.Project(
                new Rel.Input(input, given),
                values.entrySet().stream()
                        .map(each -> new Assignment(each.getKey(), each.getValue()))
                        .toList());
        Rel.Project result = context.toWire(stages.asOfStart(over(row, query)), Assignment.columns(computed));
        return new ConflictUpdate(
                existing(placedBy),
                List.copyOf(existingFields.values()),
                input,
                context.operator(result, result.outputs()),
                valueFields,
                context.catalog().isBoundByPolicies(context.binder().role(), target.relation())
                        && clause.arbiterCondition().equals(Scalar.TRUE));
    }

    /** In Postgres's order: the policies on the existing row, the condition, the assignments, and the policies on the new row. */
    private Rel query() {
        Scalar condition = clause.condition();
        if (context.catalog().isBoundByPolicies(context.binder().role(), target.relation())) {
            Scalar.Case.When allowed =
                    new Scalar.Case.When(policies.requireChangeable(Policy.Command.UPDATE), condition);
            condition = new Scalar.Case(List.of(allowed), Scalar.FALSE, SqlType.BOOLEAN);
        }
        Rel rows = Rel.Project.adding(passing(Rel.Values.ONE_ROW, condition), computed);
        if (policies.areCheckedInRouter()) {
            policies.checkedColumns(Policy.Command.UPDATE);
            rows = passing(Rel.Limit.barrier(rows), Trees.substitute(policies.requireUpdated(), updated));
        }
        return rows;
    }

    private static Rel passing(Rel rows, Scalar condition) {
        return condition.equals(Scalar.TRUE) ? rows : Rel.Limit.barrier(new Rel.Filter(rows, condition));
    }

    /** Puts a row that has the columns of the target and of EXCLUDED beneath {@link #query}, in place of its empty one. */
    private Rel over(Rel row, Rel rel) {
        return switch (rel) {
            case Rel.Project project -> Rel.Project.adding(over(row, project.input()), computed);
            case Rel.Unary other -> other.map(input -> over(row, input), UnaryOperator.identity());
            default -> row;
        };
    }

    private Write sent(Write write) {
        Modification.Target column = write.target();
        Attribute attribute = target.attribute(column.number());
        Scalar value = write.value() instanceof Scalar.Default && !attribute.isGenerated()
                ? context.defaultOf(target, attribute)
                : write.value();
        Template path = column.path();
        Modification.Target place = path == null
                ? column
                : new Modification.Target(
                        column.number(),
                        column.name(),
                        new Template(
                                path.fragments(),
                                path.operands().stream()
                                        .map(operand -> received(compute(operand)))
                                        .toList()));
        if (value instanceof Column || value instanceof Scalar.Constant || value instanceof Scalar.Default) {
            updated.put(target.column(attribute), value);
            return new Write(place, value);
        }
        int field = compute(value);
        updated.put(target.column(attribute), computed.getLast().column());
        return new Write(place, received(field));
    }

    private int compute(Scalar value) {
        computed.add(context.ids().assign("value", context.withoutDomain(value)));
        valueFields.add(placeholder(value));
        return valueFields.getLast();
    }

    private int placeholder(Scalar value) {
        return batch.reserve(context.withoutDomain(value).type());
    }

    /** The clause cannot name the batch's current row, which is its only one. */
    private Scalar received(int field) {
        return new Subquery.Single(batch.input(), batch.received(field));
    }

    private Route existing(Map<String, Integer> placedBy) {
        Map<Column, Scalar> proposed = new HashMap<>();
        for (String name : ConflictClause.columns(target, clause)) {
            proposed.put(
                    target.column(target.relation().column(name).orElseThrow()),
                    batch.received(requireNonNull(placedBy.get(name))));
        }
        boolean nullsConflict = target.relation().uniqueIndexes().stream().anyMatch(Index::nullsNotDistinct);
        List<Scalar> terms = new ArrayList<>(List.of(clause.arbiterCondition()));
        for (Scalar key : keys) {
            Scalar own = context.withoutDomain(key);
            Scalar other = context.withoutDomain(Trees.substitute(key, proposed));
            terms.add(
                    nullsConflict
                            ? context.expressions().notDistinct(own, other)
                            : context.expressions().operator("=", own, other));
        }
        Rel.Scan all = target.scan();
        Rel.Scan scan = new Rel.Scan(
                all.id(),
                all.table(),
                all.alias(),
                all.columns(),
                target.relation().kind() == Relation.Kind.TABLE,
                null);
        List<Assignment> columns = existingFields.keySet().stream()
                .map(column -> context.ids().assign(column.name(), context.toWire(context.withoutDomain(column))))
                .toList();
        Rel found = new Rel.Join(Rel.Join.Kind.INNER, scan, batch.input(), Scalars.and(terms));
        return context.route(new Rel.Project(found, columns), Assignment.columns(columns), target.allShards());
    }

    private void check() {
        if (!context.isRowByRow()
                || !target.relation().isTable()
                || target.scan().table().through() != null
                || !context.may("SELECT", target.relation())
                || keys.isEmpty()
                || clause.arbiter().stream().anyMatch(key -> !key.options().isEmpty())
                || !new Leakproof(context.catalog()).test(clause.arbiterCondition())
                || context.firingOnShards(target.relation(), Set.of(Footprints.Event.INSERT))
                        .anyMatch(Trigger::precedesRow)
                || proposedColumns().stream().anyMatch(Attribute::isGenerated)) {
            throw ConflictUpdate.refusal(target.relation());
        }
    }
}
