package dev.neki.planner.schema;

import dev.neki.planner.catalog.Relation;

/** A CHECK constraint. */
final class CheckDraft extends TablePart {
    final StoredSql condition;
    final boolean inheritable;

    CheckDraft(RelationDraft table, String name, StoredSql condition, boolean inheritable) {
        super(table, name);
        this.condition = condition;
        this.inheritable = inheritable;
        use(condition.needs());
    }

    @Override
    boolean isConstraint() {
        return true;
    }

    @Override
    Class<Relation.Check> entryClass() {
        return Relation.Check.class;
    }

    @Override
    Relation.Check entry() {
        return new Relation.Check(name, condition.sql());
    }
}
