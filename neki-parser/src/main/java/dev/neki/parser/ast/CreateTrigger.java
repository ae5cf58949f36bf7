package dev.neki.parser.ast;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * CREATE TRIGGER or CREATE CONSTRAINT TRIGGER.
 *
 * @param columns those of UPDATE OF
 * @param referenced a constraint trigger's FROM table
 */
public record CreateTrigger(
        boolean replace,
        boolean constraint,
        String name,
        Timing timing,
        List<Event> events,
        List<String> columns,
        TableRef table,
        @Nullable TableRef referenced,
        List<Constraint.Attribute> attributes,
        List<Transition> transitions,
        boolean forEachRow,
        @Nullable Expression when,
        QualifiedName function,
        List<String> arguments)
        implements DdlStatement {
    public CreateTrigger {
        events = List.copyOf(events);
        columns = List.copyOf(columns);
        attributes = List.copyOf(attributes);
        transitions = List.copyOf(transitions);
        arguments = List.copyOf(arguments);
    }

    /** When the trigger fires. */
    public enum Timing {
        BEFORE,
        AFTER,
        INSTEAD_OF
    }

    /** What fires the trigger. */
    public enum Event {
        INSERT,
        UPDATE,
        DELETE,
        TRUNCATE
    }

    /** {@code NEW | OLD TABLE | ROW AS name}. */
    public record Transition(boolean isNew, boolean isTable, String name) implements Node {

        @Override
        public void print(SqlWriter out) {
            out.keyword(isNew ? "NEW" : "OLD")
                    .keyword(isTable ? "TABLE" : "ROW")
                    .identifier("AS", name);
        }
    }

    public CreateTrigger withReplace(boolean replacement) {
        return new CreateTrigger(
                replacement,
                constraint,
                name,
                timing,
                events,
                columns,
                table,
                referenced,
                attributes,
                transitions,
                forEachRow,
                when,
                function,
                arguments);
    }

    public CreateTrigger withConstraint(boolean replacement) {
        return new CreateTrigger(
                replace,
                replacement,
                name,
                timing,
                events,
                columns,
                table,
                referenced,
                attributes,
                transitions,
                forEachRow,
                when,
                function,
                arguments);
    }

    public CreateTrigger withName(String replacement) {
        return new CreateTrigger(
                replace,
                constraint,
                replacement,
                timing,
                events,
                columns,
                table,
                referenced,
                attributes,
                transitions,
                forEachRow,
                when,
                function,
                arguments);
    }

    public CreateTrigger withTiming(Timing replacement) {
        return new CreateTrigger(
                replace,
                constraint,
                name,
                replacement,
                events,
                columns,
                table,
                referenced,
                attributes,
                transitions,
                forEachRow,
                when,
                function,
                arguments);
    }

    public CreateTrigger withEvents(List<Event> replacement) {
        return new CreateTrigger(
                replace,
                constraint,
                name,
                timing,
                replacement,
                columns,
                table,
                referenced,
                attributes,
                transitions,
                forEachRow,
                when,
                function,
                arguments);
    }

    public CreateTrigger withColumns(List<String> replacement) {
        return new CreateTrigger(
                replace,
                constraint,
                name,
                timing,
                events,
                replacement,
                table,
                referenced,
                attributes,
                transitions,
                forEachRow,
                when,
                function,
                arguments);
    }

    public CreateTrigger withTable(TableRef replacement) {
        return new CreateTrigger(
                replace,
                constraint,
                name,
                timing,
                events,
                columns,
                replacement,
                referenced,
                attributes,
                transitions,
                forEachRow,
                when,
                function,
                arguments);
    }

    public CreateTrigger withReferenced(@Nullable TableRef replacement) {
        return new CreateTrigger(
                replace,
                constraint,
                name,
                timing,
                events,
                columns,
                table,
                replacement,
                attributes,
                transitions,
                forEachRow,
                when,
                function,
                arguments);
    }

    public CreateTrigger withAttributes(List<Constraint.Attribute> replacement) {
        return new CreateTrigger(
                replace,
                constraint,
                name,
                timing,
                events,
                columns,
                table,
                referenced,
                replacement,
                transitions,
                forEachRow,
                when,
                function,
                arguments);
    }

    public CreateTrigger withTransitions(List<Transition> replacement) {
        return new CreateTrigger(
                replace,
                constraint,
                name,
                timing,
                events,
                columns,
                table,
                referenced,
                attributes,
                replacement,
                forEachRow,
                when,
                function,
                arguments);
    }

    public CreateTrigger withForEachRow(boolean replacement) {
        return new CreateTrigger(
                replace,
                constraint,
                name,
                timing,
                events,
                columns,
                table,
                referenced,
                attributes,
                transitions,
                replacement,
                when,
                function,
                arguments);
    }

    public CreateTrigger withWhen(@Nullable Expression replacement) {
        return new CreateTrigger(
                replace,
                constraint,
                name,
                timing,
                events,
                columns,
                table,
                referenced,
                attributes,
                transitions,
                forEachRow,
                replacement,
                function,
                arguments);
    }

    public CreateTrigger withFunction(QualifiedName replacement) {
        return new CreateTrigger(
                replace,
                constraint,
                name,
                timing,
                events,
                columns,
                table,
                referenced,
                attributes,
                transitions,
                forEachRow,
                when,
                replacement,
                arguments);
    }

    public CreateTrigger withArguments(List<String> replacement) {
        return new CreateTrigger(
                replace,
                constraint,
                name,
                timing,
                events,
                columns,
                table,
                referenced,
                attributes,
                transitions,
                forEachRow,
                when,
                function,
                replacement);
    }

    @Override
    public void print(SqlWriter out) {
        out.keyword("CREATE")
                .keywordIf(replace, "OR REPLACE")
                .keywordIf(constraint, "CONSTRAINT")
                .identifier("TRIGGER", name)
                .keyword(timing);
        for (Event event : events) {
            out.keywordIf(event != events.getFirst(), "OR").keyword(event);
            if (event == Event.UPDATE && !columns.isEmpty()) {
                out.keyword("OF").identifiers(columns);
            }
        }
        out.node("ON", table).node("FROM", referenced);
        attributes.forEach(out::keyword);
        out.keywordIf(!transitions.isEmpty(), "REFERENCING")
                .sequence(transitions)
                .clause("FOR EACH")
                .keyword(forEachRow ? "ROW" : "STATEMENT");
        Clauses.condition(out, "WHEN", when);
        out.keyword("EXECUTE FUNCTION")
                .name(function)
                .glue()
                .open()
                .each(arguments, out::string)
                .close();
    }
}
