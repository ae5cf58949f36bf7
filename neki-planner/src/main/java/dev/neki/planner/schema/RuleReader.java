package dev.neki.planner.schema;

import dev.neki.parser.ast.CreateTrigger;
import dev.neki.parser.ast.Query;
import dev.neki.parser.ast.RuleStatement;
import dev.neki.planner.plan.BindException;
import java.util.List;

/** Adds triggers, rules and policies. */
record RuleReader(DatabaseDraft database) {
    void trigger(CreateTrigger statement) {
        RelationDraft table = database.relation(statement.table().name());
        if (table.omitted) {
            return;
        }
        int function = new Signatures(database).function(statement.function(), List.of());
        makeRoom(table, TriggerDraft.class, "trigger", statement.name(), statement.replace());
        new TriggerDraft(table, statement, function);
    }

    void apply(RuleStatement statement) {
        switch (statement) {
            case RuleStatement.CreateRule rule
            when rule.event() == RuleStatement.Command.SELECT -> {
                if (rule.actions().size() != 1 || !(rule.actions().getFirst() instanceof Query query)) {
                    throw new BindException("42P17", "a rule on SELECT must have one query as its action");
                }
                ViewReader views = new ViewReader(database);
                views.define(database.relation(rule.table().name()), List.of(), views.bind(query, true));
            }
            case RuleStatement.CreateRule rule -> {
                RelationDraft table = database.relation(rule.table().name());
                makeRoom(table, RuleDraft.class, "rule", rule.name(), rule.replace());
                new RuleDraft(table, rule);
            }
            case RuleStatement.CreatePolicy policy -> {
                RelationDraft table = database.relation(policy.table().name());
                makeRoom(table, PolicyDraft.class, "policy", policy.name(), false);
                new PolicyDraft(table, policy);
            }
            case RuleStatement.AlterPolicy policy ->
                database.relation(policy.table().name())
                        .find(PolicyDraft.class, policy.name())
                        .orElseThrow(
                                () -> DatabaseDraft.missing(BindException.UNDEFINED_OBJECT, "policy", policy.name()))
                        .alter(policy.terms());
            default -> {}
        }
    }

    private static void makeRoom(
            RelationDraft table, Class<? extends TablePart> kind, String noun, String name, boolean replace) {
        table.find(kind, name).ifPresent(old -> {
            if (!replace) {
                throw new BindException(
                        BindException.DUPLICATE_OBJECT,
                        noun + " \"" + name + "\" for relation \"" + table.name + "\" already exists");
            }
            DraftObject.drop(List.of(old), false);
        });
    }
}
