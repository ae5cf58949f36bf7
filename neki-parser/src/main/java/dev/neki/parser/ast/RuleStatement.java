package dev.neki.parser.ast;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** A statement about a rewrite rule, a row security policy or an event trigger. */
public sealed interface RuleStatement extends DdlStatement {
    /** What a rule or a policy applies to. Only a policy can apply to ALL. */
    enum Command {
        ALL,
        SELECT,
        INSERT,
        UPDATE,
        DELETE
    }

    /** CREATE RULE; no actions stand for NOTHING. */
    record CreateRule(
            boolean replace,
            String name,
            Command event,
            TableRef table,
            @Nullable Expression where,
            boolean instead,
            List<Statement> actions)
            implements RuleStatement {
        public CreateRule {
            actions = List.copyOf(actions);
        }

        public CreateRule withReplace(boolean replacement) {
            return new CreateRule(replacement, name, event, table, where, instead, actions);
        }

        public CreateRule withName(String replacement) {
            return new CreateRule(replace, replacement, event, table, where, instead, actions);
        }

        public CreateRule withEvent(Command replacement) {
            return new CreateRule(replace, name, replacement, table, where, instead, actions);
        }

        public CreateRule withTable(TableRef replacement) {
            return new CreateRule(replace, name, event, replacement, where, instead, actions);
        }

        public CreateRule withWhere(@Nullable Expression replacement) {
            return new CreateRule(replace, name, event, table, replacement, instead, actions);
        }

        public CreateRule withInstead(boolean replacement) {
            return new CreateRule(replace, name, event, table, where, replacement, actions);
        }

        public CreateRule withActions(List<Statement> replacement) {
            return new CreateRule(replace, name, event, table, where, instead, replacement);
        }

        @Override
        public void print(SqlWriter out) {
            out.keyword("CREATE")
                    .keywordIf(replace, "OR REPLACE")
                    .identifier("RULE", name)
                    .keyword("AS ON")
                    .keyword(event)
                    .node("TO", table)
                    .clause("WHERE", where)
                    .clause("DO")
                    .keywordIf(instead, "INSTEAD");
            if (actions.size() > 1) {
                out.open();
                actions.forEach(action -> out.node(action).glue().keyword(";"));
                out.close();
            } else {
                out.sequence(actions).keywordIf(actions.isEmpty(), "NOTHING");
            }
        }
    }

    /** {@code CREATE POLICY}. */
    record CreatePolicy(String name, TableRef table, boolean restrictive, Command command, PolicyTerms terms)
            implements RuleStatement {

        public CreatePolicy withName(String replacement) {
            return new CreatePolicy(replacement, table, restrictive, command, terms);
        }

        public CreatePolicy withTable(TableRef replacement) {
            return new CreatePolicy(name, replacement, restrictive, command, terms);
        }

        public CreatePolicy withRestrictive(boolean replacement) {
            return new CreatePolicy(name, table, replacement, command, terms);
        }

        public CreatePolicy withCommand(Command replacement) {
            return new CreatePolicy(name, table, restrictive, replacement, terms);
        }

        public CreatePolicy withTerms(PolicyTerms replacement) {
            return new CreatePolicy(name, table, restrictive, command, replacement);
        }

        @Override
        public void print(SqlWriter out) {
            out.identifier("CREATE POLICY", name)
                    .node("ON", table)
                    .keywordIf(restrictive, "AS RESTRICTIVE")
                    .keyword("FOR")
                    .keyword(command)
                    .node(terms);
        }
    }

    /** {@code ALTER POLICY}. */
    record AlterPolicy(String name, TableRef table, PolicyTerms terms) implements RuleStatement {

        @Override
        public void print(SqlWriter out) {
            out.identifier("ALTER POLICY", name).node("ON", table).node(terms);
        }
    }

    /** {@code TO roles USING (using) WITH CHECK (check)}. */
    record PolicyTerms(
            List<RoleSpec> roles,
            @Nullable Expression using,
            @Nullable Expression check) implements Node {
        public PolicyTerms {
            roles = List.copyOf(roles);
        }

        @Override
        public void print(SqlWriter out) {
            Clauses.condition(out.list("TO", roles), "USING", using);
            Clauses.condition(out, "WITH CHECK", check);
        }
    }

    /** {@code CREATE EVENT TRIGGER name ON event WHEN filters EXECUTE FUNCTION function()}. */
    record CreateEventTrigger(String name, String event, List<EventFilter> filters, QualifiedName function)
            implements RuleStatement {
        public CreateEventTrigger {
            filters = List.copyOf(filters);
        }

        public CreateEventTrigger withName(String replacement) {
            return new CreateEventTrigger(replacement, event, filters, function);
        }

        public CreateEventTrigger withEvent(String replacement) {
            return new CreateEventTrigger(name, replacement, filters, function);
        }

        public CreateEventTrigger withFilters(List<EventFilter> replacement) {
            return new CreateEventTrigger(name, event, replacement, function);
        }

        public CreateEventTrigger withFunction(QualifiedName replacement) {
            return new CreateEventTrigger(name, event, filters, replacement);
        }

        @Override
        public void print(SqlWriter out) {
            out.identifier("CREATE EVENT TRIGGER", name).identifier("ON", event);
            for (int index = 0; index < filters.size(); index++) {
                out.node(index == 0 ? "WHEN" : "AND", filters.get(index));
            }
            out.keyword("EXECUTE FUNCTION").name(function).glue().open().close();
        }
    }

    /** {@code variable IN (values)}. */
    record EventFilter(String variable, List<String> values) implements Node {
        public EventFilter {
            values = List.copyOf(values);
        }

        @Override
        public void print(SqlWriter out) {
            out.identifier(variable)
                    .keyword("IN")
                    .open()
                    .each(values, out::string)
                    .close();
        }
    }

    /** {@code ALTER EVENT TRIGGER name firing}. */
    record AlterEventTrigger(String name, Firing firing) implements RuleStatement {

        @Override
        public void print(SqlWriter out) {
            out.identifier("ALTER EVENT TRIGGER", name).keyword(firing);
        }
    }
}
