package dev.neki.planner.schema;

import dev.neki.parser.ast.CreateTrigger;
import dev.neki.planner.catalog.Trigger;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A trigger. */
final class TriggerDraft extends TablePart {
    private final CreateTrigger syntax;
    private final int function;
    private final List<ColumnDraft> columns;
    private final @Nullable StoredSql definition;

    TriggerDraft(RelationDraft table, CreateTrigger syntax, int function) {
        super(table, syntax.name());
        this.syntax = syntax;
        this.function = function;
        this.columns = syntax.columns().stream().map(table::column).toList();
        this.definition = syntax.when() == null ? null : new SyntaxQualifier(table.database, table).store(syntax);
        setTiming(syntax.attributes());
        List<DraftObject> needs = new ArrayList<>(columns);
        needs.addAll(table.database.drafts(function));
        if (definition != null) {
            definition.needs().stream().filter(ColumnDraft.class::isInstance).forEach(needs::add);
        }
        dependOn(needs);
    }

    List<CreateTrigger.Event> events() {
        return syntax.events();
    }

    @Override
    boolean appliesToPartitions() {
        return syntax.forEachRow();
    }

    @Override
    Class<Trigger> entryClass() {
        return Trigger.class;
    }

    @Override
    Trigger entry() {
        Trigger.Timing timing = switch (syntax.timing()) {
            case BEFORE -> Trigger.Timing.BEFORE;
            case AFTER -> Trigger.Timing.AFTER;
            case INSTEAD_OF -> Trigger.Timing.INSTEAD;
        };
        List<CreateTrigger.Event> events = syntax.events();
        return new Trigger(
                name,
                function,
                timing,
                syntax.forEachRow(),
                events.contains(CreateTrigger.Event.INSERT),
                events.contains(CreateTrigger.Event.UPDATE),
                events.contains(CreateTrigger.Event.DELETE),
                events.contains(CreateTrigger.Event.TRUNCATE),
                names(columns),
                syntax.arguments(),
                firing,
                !syntax.transitions().isEmpty(),
                deferrable,
                StoredSql.sqlOf(definition));
    }
}
