package dev.neki.planner.schema;

import dev.neki.parser.ast.ColumnRef;
import dev.neki.parser.ast.Expression;
import dev.neki.parser.ast.Query;
import dev.neki.parser.ast.RuleStatement;
import dev.neki.parser.ast.RuleStatement.CreateRule;
import dev.neki.parser.ast.Trees;
import dev.neki.planner.catalog.Rule;
import java.util.List;

/** A rule for INSERT, UPDATE or DELETE. */
final class RuleDraft extends TablePart {
    private final Rule.Event event;
    private final StoredSql definition;

    RuleDraft(RelationDraft table, CreateRule syntax) {
        super(table, syntax.name());
        this.event = Rule.Event.valueOf(syntax.event().name());
        this.definition = new SyntaxQualifier(table.database, table).store(withQualifiedCondition(syntax, table));
        dependOn(definition.needs());
    }

    @Override
    Class<Rule> entryClass() {
        return Rule.class;
    }

    /** It yields to the router, as it would had it been created through one. */
    @Override
    Rule entry() {
        return new Rule(name, event, definition.sql(), firing, true);
    }

    /** A bare column in the condition is NEW's for an INSERT, and OLD's for a DELETE. The planner expects it to say so. */
    private static CreateRule withQualifiedCondition(CreateRule rule, RelationDraft table) {
        if (rule.where() == null) {
            return rule;
        }
        String row = rule.event() == RuleStatement.Command.INSERT ? "new" : "old";
        Expression condition = (Expression) Trees.rewrite(
                rule.where(),
                node -> !(node instanceof Query),
                node -> node instanceof ColumnRef column
                                && !column.star()
                                && column.names().size() == 1
                                && table.findColumn(column.names().getFirst()).isPresent()
                        ? new ColumnRef(List.of(row, column.names().getFirst()), false, column.position())
                        : node);
        return new CreateRule(
                rule.replace(), rule.name(), rule.event(), rule.table(), condition, rule.instead(), rule.actions());
    }
}
