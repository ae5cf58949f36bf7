package dev.neki.planner.check;

import static dev.neki.planner.check.Rejections.rejectIf;
import static dev.neki.planner.plan.BindException.NOT_SUPPORTED;

import dev.neki.parser.ast.Returning;
import dev.neki.parser.ast.RuleStatement;
import dev.neki.parser.ast.Statement;
import dev.neki.parser.ast.UtilityStatement;
import dev.neki.planner.bound.Modification;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.catalog.Rule;
import java.util.List;

/** Checks what Postgres's rewriter does not allow in a write to a relation that has rules. */
record RewriteRules(Relation target, Modification write) {
    void check() {
        List<RuleStatement.CreateRule> fired = fired();
        rejectIf(
                write instanceof Modification.Merge && target.rules().stream().anyMatch(rule -> rule.fires(false)),
                NOT_SUPPORTED,
                "cannot execute MERGE on relation \"%s\", which has rules",
                target.name());
        rejectIf(
                !write.returning().values().isEmpty()
                        && fired.stream().anyMatch(RuleStatement.CreateRule::instead)
                        && fired.stream()
                                .flatMap(rule -> rule.actions().stream())
                                .noneMatch(action -> action.children().stream().anyMatch(Returning.class::isInstance)),
                NOT_SUPPORTED,
                "cannot perform RETURNING on relation \"%s\": no DO INSTEAD rule has a RETURNING clause",
                target.name());
        rejectIf(
                write instanceof Modification.Insert insert
                        && insert.onConflict() != null
                        && (fired.stream().anyMatch(rule -> !rule.actions().isEmpty())
                                || !target.rules(Rule.Event.UPDATE).isEmpty()),
                NOT_SUPPORTED,
                "INSERT with ON CONFLICT clause cannot be used with table that has INSERT or UPDATE rules");
    }

    /** A write in WITH must stay one write. */
    void checkInWith() {
        List<RuleStatement.CreateRule> fired = fired().stream()
                .filter(rule -> rule.instead() || !rule.actions().isEmpty())
                .toList();
        List<Statement> actions =
                fired.stream().flatMap(rule -> rule.actions().stream()).toList();
        boolean replaced = fired.stream().anyMatch(rule -> rule.instead() && rule.where() == null);
        rejectIf(
                !fired.isEmpty()
                        && (!replaced || actions.size() != 1 || actions.getFirst() instanceof UtilityStatement),
                NOT_SUPPORTED,
                "only an unconditional DO INSTEAD rule of one statement is supported for data-modifying statements in WITH");
    }

    private List<RuleStatement.CreateRule> fired() {
        return target.rules().stream()
                .filter(rule -> rule.fires(false)
                        && rule.event().name().equals(write.commands().getFirst()))
                .map(Rule::syntax)
                .toList();
    }
}
