package dev.neki.planner.write;

import dev.neki.parser.Parser;
import dev.neki.planner.bound.Assignment;
import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Modification;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.bound.SqlType;
import dev.neki.planner.bound.Trees;
import dev.neki.planner.catalog.Attribute;
import dev.neki.planner.catalog.Policy;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.footprint.Footprint;
import dev.neki.planner.plan.RefusalException;
import dev.neki.planner.plan.write.PolicyCheck;
import dev.neki.planner.route.BoundFootprints;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The row security policies of one write, for the router to apply where a shard would see only its own part of what they
 * read. The shards then pass every row of the router's statements, in which nothing of the client's may run.
 */
record WritePolicies(WriteContext context, Modification write) {
    /** Whether the router applies them at the context's level. */
    boolean areCheckedInRouter() {
        return context.isRowByRow() && canBeCheckedInRouter();
    }

    boolean canBeCheckedInRouter() {
        Relation table = table();
        boolean plain = !(write instanceof Modification.Merge)
                && !(write instanceof Modification.Insert && !write.updates().isEmpty());
        if (!plain || !context.catalog().isBoundByPolicies(context.binder().role(), table)) {
            return false;
        }
        List<Policy> policies = binding().toList();
        return policies.stream().anyMatch(policy -> policy.usingYields() || policy.checkYields())
                && (runOnShards()
                        || policies.stream()
                                .allMatch(policy -> (policy.usingYields() || runsOnShards(policy.usingSql()))
                                        && (policy.checkYields() || runsOnShards(policy.checkSql()))));
    }

    /** Returns what they do. */
    Footprint footprint() {
        return context.footprints().ofPolicies(table(), BoundFootprints.events(write));
    }

    /** Whether each shard can apply them to its own rows. */
    boolean runOnShards() {
        return context.runsOnEach(
                footprint(), context.target(write.target()).placement().shards());
    }

    /** Returns those of the rows that a query sees which the write may change. No condition of the client's sees others. */
    Rel changeable(Rel.Scan scan) {
        if (binding().allMatch(policy -> policy.command() == Policy.Command.ALL)) {
            return scan;
        }
        Scalar condition = Scalars.and(conditions(command(), Policy::usingSql, scan).stream()
                .map(Check::condition)
                .toList());
        return Rel.Limit.barrier(new Rel.Filter(scan, condition));
    }

    /** Returns the columns of a new row that its checks read. */
    List<Attribute> checkedColumns() {
        WriteTarget target = context.target(write.target());
        Set<Column> read = new HashSet<>();
        checks().forEach(check -> read.addAll(Trees.freeColumns(check.condition())));
        List<Attribute> columns = table().columns().stream()
                .filter(column -> read.contains(target.column(column)))
                .toList();
        for (Attribute column : columns) {
            if (column.isGenerated()
                    || context.firingOnShards(table(), BoundFootprints.events(write))
                            .anyMatch(trigger -> context.footprints().mayAssign(trigger, column.name()))) {
                throw unknownValue(column.name());
            }
        }
        return columns;
    }

    /**
     * Plans the check of a new row.
     *
     * @param fields those of the source's rows
     * @param placedBy where each of {@link #checkedColumns} is among them
     */
    PolicyCheck plan(List<Column> fields, Map<String, Integer> placedBy, StageList stages) {
        int input = context.ids().next();
        List<Check> checks = checks();
        if (checks.isEmpty()) {
            return new PolicyCheck(input, null);
        }
        List<Column> given = fields.stream()
                .map(field -> context.ids().column(field.name(), field.type()))
                .toList();
        Map<Column, Scalar> row = new HashMap<>();
        for (Attribute attribute : checkedColumns()) {
            Integer field = placedBy.get(attribute.name());
            if (field == null) {
                throw unknownValue(attribute.name());
            }
            Column column = context.target(write.target()).column(attribute);
            row.put(column, context.fromWire(given.get(field), column.type()));
        }
        List<Scalar.Case.When> branches = checks.stream()
                .map(check -> new Scalar.Case.When(
                        new Scalar.Is(Trees.substitute(check.condition(), row), Scalar.Is.Test.NOT_TRUE),
                        Scalar.Constant.of(check.restrictivePolicy(), SqlType.TEXT)))
                .toList();
        Assignment violated = context.ids()
                .assign("violated", new Scalar.Case(branches, Scalar.Constant.of(null, SqlType.TEXT), SqlType.TEXT));
        Rel query = stages.asOfStart(new Rel.Project(new Rel.Input(input, given), List.of(violated)));
        return new PolicyCheck(input, context.operator(query, List.of(violated.column())));
    }

    /** A condition, and the name of its policy; empty for the one that stands for all permissive policies. */
    private record Check(String restrictivePolicy, Scalar condition) {}

    private List<Check> checks() {
        if (write instanceof Modification.Delete) {
            return List.of();
        }
        List<Check> checks = new ArrayList<>(conditions(
                command(),
                policy -> policy.checkSql() != null ? policy.checkSql() : policy.usingSql(),
                write.target()));
        if (write.readsRow()
                && !binding().allMatch(policy -> policy.command() == Policy.Command.ALL && policy.checkSql() == null)) {
            checks.addAll(conditions(Policy.Command.SELECT, Policy::usingSql, write.target()));
        }
        return checks;
    }

    private List<Check> conditions(Policy.Command command, Function<Policy, @Nullable String> side, Rel.Scan scan) {
        List<Scalar> permissive = new ArrayList<>();
        List<Check> checks = new ArrayList<>();
        for (Policy policy : binding().toList()) {
            String sql = side.apply(policy);
            if (sql != null && (policy.command() == Policy.Command.ALL || policy.command() == command)) {
                Scalar condition = context.binder().stored(sql, scan, context.ids());
                if (policy.permissive()) {
                    permissive.add(condition);
                } else {
                    checks.add(new Check(policy.name(), condition));
                }
            }
        }
        checks.addFirst(new Check("", Scalars.or(permissive)));
        return checks;
    }

    private Stream<Policy> binding() {
        String role = context.binder().role();
        return table().policies().stream()
                .filter(policy -> policy.roles().isEmpty()
                        || policy.roles().stream()
                                .anyMatch(named -> context.catalog().hasPrivilegesOf(role, named)));
    }

    private Policy.Command command() {
        return Policy.Command.valueOf(
                BoundFootprints.events(write).iterator().next().name());
    }

    private boolean runsOnShards(@Nullable String condition) {
        return condition == null
                || context.runsOnEach(
                        context.footprints().ofSyntax(Parser.parseExpression(condition)),
                        context.target(write.target()).placement().shards());
    }

    private Relation table() {
        return context.target(write.target()).relation();
    }

    private RefusalException unknownValue(String column) {
        return new RefusalException(
                "the router checks the policies of \"" + table().name()
                        + "\", and cannot know the new value of column \"" + column + "\"",
                "Give that column its whole value in the statement or in a PL/pgSQL trigger.");
    }
}
