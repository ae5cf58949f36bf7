package dev.neki.server.engine.ddl;

import dev.neki.parser.ast.AlterTable;
import dev.neki.parser.ast.ColumnChange;
import dev.neki.parser.ast.RelationStatement;
import dev.neki.parser.ast.Statement;
import dev.neki.parser.ast.TableAction;
import dev.neki.parser.ast.Truncate;
import dev.neki.planner.catalog.Attribute;
import dev.neki.planner.catalog.Relation;
import dev.neki.server.engine.context.AffectedRelations;
import dev.neki.server.engine.context.ExecutionContext;
import dev.neki.server.engine.context.Names;
import java.util.ArrayList;
import java.util.List;

/**
 * Keeps the copies of each sequence on the other shards disabled. Only the authoritative shard gives out values; the copies
 * are held at their bound, where a call fails and so gives no duplicate.
 */
final class DisabledSequences {
    private final List<Relation> altered = new ArrayList<>();
    private boolean restarts;

    DisabledSequences(ExecutionContext context, List<Statement> statements) {
        for (Statement statement : statements) {
            restarts |= statement instanceof Truncate truncate && truncate.restartIdentity();
            if (statement instanceof RelationStatement.AlterSequence alter) {
                Names.of(context)
                        .relation(alter.sequence().name())
                        .filter(sequence -> sequence.sequence() != null)
                        .ifPresent(altered::add);
            } else if (statement instanceof AlterTable alter) {
                Names.of(context)
                        .relation(alter.table().name())
                        .ifPresent(table -> addIdentities(context, table, alter));
            }
        }
    }

    private void addIdentities(ExecutionContext context, Relation table, AlterTable alter) {
        for (TableAction action : alter.actions()) {
            if (action instanceof TableAction.AlterColumn column
                    && (column.change() instanceof ColumnChange.AlterIdentity
                            || column.change() instanceof ColumnChange.SetType)) {
                table.column(column.name())
                        .filter(attribute -> attribute.identity() != Attribute.Identity.NONE)
                        .flatMap(attribute -> context.schema().catalog().findRelation(attribute.sequence()))
                        .ifPresent(altered::add);
            }
        }
    }

    /** Postgres refuses a bound that a sequence has passed. */
    void before(Broadcast shards) {
        altered.forEach(sequence -> shards.helper(shards.others(), "restart_sequence", Names.sql(sequence)));
    }

    void after(SchemaEdit edit, Broadcast shards) {
        boolean created = AffectedRelations.between(edit.before(), edit.after()).after().stream()
                .anyMatch(relation ->
                        relation.sequence() != null && edit.earlier(relation).isEmpty());
        if (created || restarts || !altered.isEmpty()) {
            shards.helper(shards.others(), "exhaust_sequences", "true");
        }
    }
}
