package dev.neki.planner.bind;

import dev.neki.parser.ast.RuleStatement.CreateRule;
import dev.neki.parser.ast.Statement;
import dev.neki.parser.ast.UtilityStatement;
import dev.neki.planner.bound.Assignment;
import dev.neki.planner.bound.BoundStatement;
import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Modification;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.SqlType;
import dev.neki.planner.bound.Trees;
import dev.neki.planner.catalog.Attribute;
import dev.neki.planner.catalog.Policy;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.catalog.Rule;
import dev.neki.planner.plan.BindException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;

/** Makes one {@link ExpandedStatement}. Unlike {@link RuleRewriter}, it does not join a rule's actions with the rows that fire it. */
final class StatementExpander {
    private final Binding binding;
    private final List<Rel> implied = new ArrayList<>();
    private final Map<Integer, Rel> viewRows = new HashMap<>();
    private final Set<Relation> read = new LinkedHashSet<>();
    private final Set<Relation> written = new LinkedHashSet<>();
    private final Set<Rule> firing = new HashSet<>();
    private final Set<List<?>> guarded = new HashSet<>();

    StatementExpander(Binding binding) {
        this.binding = binding;
        binding.analyzeInto(read);
    }

    ExpandedStatement expand(Statement statement) {
        BoundStatement bound = Binder.bind(statement, binding);
        Rel root = withWrites(bound.root());
        if (read.stream().anyMatch(this::hasPolicies) || written.stream().anyMatch(this::hasPolicies)) {
            addPolicies(root);
            // The conditions that are added may read tables with policies of their own.
            for (int index = 0; index < implied.size(); index++) {
                addPolicies(implied.get(index));
            }
        }
        return new ExpandedStatement(
                new BoundStatement(root, bound.outputs(), bound.names(), bound.parameters(), bound.ids()),
                implied,
                viewRows,
                read,
                written);
    }

    /** A write stands only at the top of a statement, or in the WITH there. */
    private Rel withWrites(Rel root) {
        return switch (root) {
            case Modification write -> binding.deeper(() -> descend(write));
            case Rel.With with -> with.mapInputs(this::withWrites);
            default -> root;
        };
    }

    private Modification descend(Modification write) {
        Relation relation = binding.catalog().relation(write.target().table().oid());
        written.add(relation);
        UpdatableViews views = new UpdatableViews(binding);
        List<Rule> rules =
                views.rules(write).stream().filter(rule -> rule.fires(false)).toList();
        rules.forEach(rule -> fire(rule, write.target(), relation));
        if (!Views.isDefinedByUser(relation)) {
            return write;
        }
        if (rules.stream().anyMatch(Rule::replacesStatement) || !views.passesOn(write)) {
            if (!(write instanceof Modification.Insert)) {
                viewRows.put(write.target().id(), rowsOf(relation, write.target()));
            }
            return write;
        }
        ViewLayer layer = ViewLayer.of(binding, relation)
                .filter(updatable ->
                        rules.stream().noneMatch(rule -> rule.syntax().instead()))
                .orElseThrow(() -> new BindException("55000", "cannot write to view \"" + relation.name() + "\""));
        // Postgres locks the tables of all the view's subqueries, also of those that the write does not use.
        layer.condition(
                new ScannedTable(binding.ids(), layer.beneath(), layer.beneath().name()));
        return descend(new ThroughView(binding, layer, write, true).write());
    }

    private Rel rowsOf(Relation view, Rel.Scan target) {
        BoundQuery query = new Views(binding).read(view, target.alias());
        return new Rel.Project(
                query.rel(),
                target.columns().stream()
                        .filter(each -> each.number() > 0)
                        .map(each ->
                                new Assignment(each.column(), query.columns().get(each.number() - 1)))
                        .toList());
    }

    private void fire(Rule rule, Rel.Scan target, Relation relation) {
        if (!firing.add(rule)) {
            throw new BindException(
                    "42P17", "infinite recursion detected in rules for relation \"" + relation.name() + "\"");
        }
        Scope scope = ruleScope(binding.forStoredText(Binding.STORED_PATH), target, relation);
        CreateRule syntax = rule.syntax();
        implied.add(new Rel.Filter(Rel.Values.ONE_ROW, new ExpressionBinder(scope).condition(syntax.where(), "WHERE")));
        for (Statement action : syntax.actions()) {
            if (!(action instanceof UtilityStatement)) {
                // Postgres locks the relation once more, as OLD and NEW.
                read.add(relation);
                Rel bound = withWrites(new QueryBinder(scope).statement(action).rel());
                implied.add(bound);
            }
        }
        firing.remove(rule);
    }

    /** A bare column in the condition is that of the one row which an INSERT or a DELETE has. */
    void bindAlone(CreateRule rule) {
        Relation relation = binding.relation(rule.table().name());
        ScannedTable table = new ScannedTable(binding.ids(), relation, relation.name());
        Scope scope = ruleScope(binding, table.scan(false, null), relation);
        new ExpressionBinder(scope.adding(List.of(table.source(List.of())))).condition(rule.where(), "WHERE");
        rule.actions().stream()
                .filter(action -> !(action instanceof UtilityStatement))
                .forEach(new QueryBinder(scope)::statement);
    }

    private Scope ruleScope(Binding names, Rel.Scan target, Relation relation) {
        List<Column> old = target.outputs().subList(0, relation.columns().size());
        List<Scalar> unknown = old.stream()
                .<Scalar>map(column -> Scalar.Constant.of(null, column.type()))
                .toList();
        return Scope.root(names).withSources(List.of(row("old", old, relation), row("new", unknown, relation)));
    }

    private Source row(String name, List<? extends Scalar> values, Relation relation) {
        List<String> names = relation.columns().stream().map(Attribute::name).toList();
        return new ComputedSource(
                        binding.ids(),
                        Source.Field.list(name, values, names, List.of()),
                        SqlType.of(relation.rowType()))
                .source(name, List.of(), List.of())
                .qualifiedOnly();
    }

    private boolean hasPolicies(Relation table) {
        return binding.catalog().isBoundByPolicies(binding.role(), table);
    }

    /** The policies that bind a view's owner already stand above its scans. */
    private void addPolicies(Rel root) {
        for (Rel node : Trees.nodes(root)) {
            if (node instanceof Rel.ViewScan view) {
                addPolicies(view.definition());
            } else if (node instanceof Rel.Scan scan && scan.table().reader() == null) {
                addPolicies(scan, "SELECT");
            } else if (node instanceof Modification write) {
                write.commands().forEach(command -> addPolicies(write.target(), command));
                if (write.readsRow()) {
                    addPolicies(write.target(), "SELECT");
                }
            }
        }
    }

    private void addPolicies(Rel.Scan scan, String command) {
        Relation table = binding.catalog().relation(scan.table().oid());
        if (!hasPolicies(table) || !guarded.add(List.of(table, command))) {
            return;
        }
        for (Policy policy : table.policies()) {
            if ((policy.command() == Policy.Command.ALL
                            || policy.command().name().equals(command))
                    && (policy.roles().isEmpty()
                            || policy.roles().stream()
                                    .anyMatch(role -> binding.catalog().hasPrivilegesOf(binding.role(), role)))) {
                String check = policy.checkSql() == null ? policy.usingSql() : policy.checkSql();
                Stream.of(
                                command.equals("INSERT") ? null : policy.usingSql(),
                                command.equals("INSERT") || command.equals("UPDATE") ? check : null)
                        .filter(Objects::nonNull)
                        .forEach(sql -> implied.add(
                                new Rel.Filter(Rel.Values.ONE_ROW, new StoredExpressions(binding).over(sql, scan))));
            }
        }
    }
}
