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
import dev.neki.planner.plan.write.Stage;
import dev.neki.planner.route.BoundFootprints;
import dev.neki.planner.route.Denial;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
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
        if (!context.catalog().isBoundByPolicies(context.binder().role(), table)
                || write.target().table().through() != null
                || (write instanceof Modification.Merge && !write.readsRow())
                || (write instanceof Modification.Insert insert && plansUsersCode(insert.onConflict()))) {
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

    /**
     * Returns a condition that fails with Postgres's error unless the policies let a clause of MERGE, or ON CONFLICT, change the
     * existing row. Those do not pass over such a row, as UPDATE and DELETE do.
     */
    Scalar requireChangeable(Policy.Command command) {
        boolean merges = write instanceof Modification.Merge;
        if (merges && !areSeparate()) {
            return Scalar.TRUE;
        }
        List<Check> checks = new ArrayList<>(conditions(command, Policy::usingSql, write.target()));
        if (!merges && areSeparate()) {
            checks.addAll(conditions(Policy.Command.SELECT, Policy::usingSql, write.target()));
        }
        return require(checks, merges ? "target" : "new", " (USING expression)");
    }

    /** Whether reading, updating and deleting may each have other policies for the role. */
    boolean areSeparate() {
        return context.catalog().isBoundByPolicies(context.binder().role(), table())
                && binding()
                        .anyMatch(policy ->
                                policy.command() != Policy.Command.ALL && policy.command() != Policy.Command.INSERT);
    }

    /** Whether SELECT FOR UPDATE, which obeys the policies for UPDATE, finds each row that the write may change. */
    boolean allowLocking() {
        List<Policy> updating = forCommand(Policy.Command.UPDATE).toList();
        return !areSeparate()
                || !write.commands().contains("DELETE")
                || usingTexts(Policy.Command.UPDATE).equals(usingTexts(Policy.Command.DELETE))
                || (areCheckedInRouter()
                        && updating.stream().anyMatch(Policy::permissive)
                        && updating.stream().allMatch(Policy::usingYields));
    }

    /** Returns the columns of a new row that the checks for an insert or an update read. */
    List<Attribute> checkedColumns(Policy.Command command) {
        WriteTarget target = context.target(write.target());
        Set<Column> read = new HashSet<>();
        checks(command).forEach(check -> read.addAll(Trees.freeColumns(check.condition())));
        List<Attribute> columns = table().columns().stream()
                .filter(column -> read.contains(target.column(column)))
                .toList();
        for (Attribute column : columns) {
            if (column.isGenerated()
                    || context.firingOnShards(table(), BoundFootprints.events(write))
                            .anyMatch(trigger -> context.footprints().mayAssign(trigger, column.name()))
                    || (command == Policy.Command.UPDATE
                            && write.updates().stream()
                                    .anyMatch(each -> each.target().number() == column.number()
                                            && each.target().path() != null))) {
                throw unknownValue(column.name());
            }
        }
        return columns;
    }

    /**
     * Plans the check of a new row.
     *
     * @param fields those of the source's rows, among which each change says where its {@link #checkedColumns} are
     */
    PolicyCheck plan(List<Column> fields, Stage.Keyed stage, StageList stages) {
        int input = context.ids().next();
        List<Column> given = fields.stream()
                .map(field -> context.ids().column(field.name(), field.type()))
                .toList();
        List<String> commands = write instanceof Modification.Merge merge
                ? merge.actions().stream()
                        .filter(when -> when.action() != Modification.Merge.Action.NOTHING)
                        .map(when -> when.action().name())
                        .toList()
                : write.commands();
        List<Scalar.Case.When> clauses = new ArrayList<>();
        for (int index = 0; index < stage.changes().size(); index++) {
            Policy.Command command = Policy.Command.valueOf(commands.get(index));
            if (command != Policy.Command.DELETE) {
                Scalar chosen = stage.choice() < 0
                        ? Scalar.TRUE
                        : context.expressions()
                                .operator(
                                        "=",
                                        given.get(stage.choice()),
                                        Scalar.Constant.of(Integer.toString(index), SqlType.INTEGER));
                clauses.add(new Scalar.Case.When(
                        chosen,
                        violated(command, given, stage.changes().get(index).placedBy())));
            }
        }
        if (clauses.isEmpty()) {
            return new PolicyCheck(input, null);
        }
        Assignment violated = context.ids()
                .assign(
                        "violated",
                        stage.choice() < 0
                                ? clauses.getFirst().result()
                                : new Scalar.Case(clauses, Scalar.Constant.of(null, SqlType.TEXT), SqlType.TEXT));
        Rel query = stages.asOfStart(new Rel.Project(new Rel.Input(input, given), List.of(violated)));
        return new PolicyCheck(input, context.operator(query, List.of(violated.column())));
    }

    private Scalar violated(Policy.Command command, List<Column> given, Map<String, Integer> placedBy) {
        Map<Column, Scalar> row = new HashMap<>();
        for (Attribute attribute : checkedColumns(command)) {
            Integer field = placedBy.get(attribute.name());
            if (field == null) {
                throw unknownValue(attribute.name());
            }
            Column column = context.target(write.target()).column(attribute);
            row.put(column, context.fromWire(given.get(field), column.type()));
        }
        List<Scalar.Case.When> branches = checks(command).stream()
                .map(check -> new Scalar.Case.When(
                        new Scalar.Is(Trees.substitute(check.condition(), row), Scalar.Is.Test.NOT_TRUE),
                        Scalar.Constant.of(check.restrictivePolicy(), SqlType.TEXT)))
                .toList();
        return new Scalar.Case(branches, Scalar.Constant.of(null, SqlType.TEXT), SqlType.TEXT);
    }

    private Scalar require(List<Check> checks, String row, String clause) {
        List<Scalar.Case.When> branches = new ArrayList<>();
        for (Check check : checks) {
            String policy = check.restrictivePolicy().isEmpty() ? "" : " \"" + check.restrictivePolicy() + "\"";
            String message = row + " row violates row-level security policy" + policy + clause + " for table \""
                    + table().name() + "\"";

            branches.add(new Scalar.Case.When(
                    new Scalar.Is(check.condition(), Scalar.Is.Test.NOT_TRUE), Denial.of(message)));
        }
        return new Scalar.Case(branches, Scalar.TRUE, SqlType.BOOLEAN);
    }

    /** Postgres evaluates the immutable calls in a conflict target while it plans, when the shard passes every row. */
    private boolean plansUsersCode(Modification.@Nullable OnConflict clause) {
        return clause != null
                && Stream.concat(
                                Stream.of(clause.arbiterCondition()),
                                clause.arbiter().stream().map(Modification.IndexKey::value))
                        .anyMatch(value -> Scalars.any(
                                value,
                                node -> Scalars.functions(node).stream().anyMatch(function -> !function.isBuiltIn())
                                        && Trees.freeColumns(node).isEmpty()));
    }

    /** A condition, and the name of its policy; empty for the one that stands for all permissive policies. */
    private record Check(String restrictivePolicy, Scalar condition) {}

    private List<Check> checks(Policy.Command command) {
        List<Check> checks = new ArrayList<>(conditions(
                command, policy -> policy.checkSql() != null ? policy.checkSql() : policy.usingSql(), write.target()));
        boolean readsNewRow = (write instanceof Modification.Merge && command == Policy.Command.INSERT)
                ? !write.outputs().isEmpty()
                : write.readsRow();
        if (readsNewRow
                && !binding().allMatch(policy -> policy.command() == Policy.Command.ALL && policy.checkSql() == null)) {
            checks.addAll(conditions(Policy.Command.SELECT, Policy::usingSql, write.target()));
        }
        return checks;
    }

    private Set<String> usingTexts(Policy.Command command) {
        return forCommand(command)
                .map(policy -> policy.permissive() + " " + policy.usingSql())
                .collect(Collectors.toSet());
    }

    private Stream<Policy> forCommand(Policy.Command command) {
        return binding().filter(policy -> policy.command() == Policy.Command.ALL || policy.command() == command);
    }

    private List<Check> conditions(Policy.Command command, Function<Policy, @Nullable String> side, Rel.Scan scan) {
        List<Scalar> permissive = new ArrayList<>();
        List<Check> checks = new ArrayList<>();
        for (Policy policy : forCommand(command).toList()) {
            String sql = side.apply(policy);
            if (sql != null) {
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
