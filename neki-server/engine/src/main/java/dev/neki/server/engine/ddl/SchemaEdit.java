package dev.neki.server.engine.ddl;

import dev.neki.parser.ast.Statement;
import dev.neki.planner.catalog.Placements;
import dev.neki.planner.catalog.Relation;
import dev.neki.server.engine.context.AffectedRelations;
import dev.neki.server.engine.context.ExecutionContext;
import dev.neki.server.engine.context.Schema;
import java.util.List;
import java.util.Optional;

/**
 * A change that has been made on every shard, and is not yet committed. What it means for the cluster is read from the
 * two schemas, so it does not matter which statement or block made it.
 *
 * @param statements those that made it; none for a change of placement
 */
public record SchemaEdit(ExecutionContext context, Schema before, Schema after, List<Statement> statements) {
    public Placements placementsBefore() {
        return before.placements();
    }

    public Placements placementsAfter() {
        return after.placements();
    }

    /** Returns the users' lasting tables that the change may have affected, as they are now. */
    public List<Relation> tables() {
        return AffectedRelations.between(before, after).after().stream()
                .filter(relation -> relation.isTable()
                        && !relation.isTemporary()
                        && !relation.schema().equals(Placements.INTERNAL_SCHEMA))
                .toList();
    }

    /** Returns a relation as it was, unless it is new. */
    public Optional<Relation> earlier(Relation relation) {
        return before.catalog().findRelation(relation.oid());
    }
}
