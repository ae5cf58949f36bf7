package dev.neki.planner.schema;

import dev.neki.parser.ast.ConstraintBody;
import dev.neki.planner.catalog.ForeignKey;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** A foreign key. */
final class ForeignKeyDraft extends TablePart {
    boolean validated = true;
    boolean enforced = true;

    final List<ColumnDraft> columns;
    final List<ColumnDraft> referenced;

    /** The OID of its copy on each partition. */
    private final Map<RelationDraft, Integer> copies = new HashMap<>();

    private final int oid;
    private final ConstraintBody.ForeignKey syntax;
    private final List<ColumnDraft> setOnDelete;

    ForeignKeyDraft(
            RelationDraft table,
            String name,
            ConstraintBody.ForeignKey syntax,
            List<ColumnDraft> columns,
            List<ColumnDraft> referenced) {
        super(table, name);
        this.oid = table.database.nextOid();
        this.syntax = syntax;
        this.columns = columns;
        this.referenced = referenced;
        this.setOnDelete =
                syntax.onDelete().columns().stream().map(table::column).toList();
        columns.forEach(this::join);
        List<DraftObject> needed = new ArrayList<>(referenced);
        referenced
                .getFirst()
                .table
                .all(IndexDraft.class)
                .filter(index -> index.unique
                        && index.predicate == null
                        && Set.copyOf(index.columns()).equals(Set.copyOf(referenced)))
                .findFirst()
                .ifPresent(needed::add);
        dependOn(needed);
    }

    @Override
    boolean isConstraint() {
        return true;
    }

    /** The catalog has no entry for a key that is NOT ENFORCED. */
    @Override
    Class<?> entryClass() {
        return enforced ? ForeignKey.class : Void.class;
    }

    @Override
    boolean appliesToPartitions() {
        return true;
    }

    @Override
    ForeignKey entry() {
        return entryOn(table);
    }

    @Override
    ForeignKey entryOn(RelationDraft relation) {
        boolean copy = !relation.equals(table);
        return new ForeignKey(
                copy ? copies.computeIfAbsent(relation, absent -> table.database.nextOid()) : oid,
                name,
                relation.oid,
                names(columns),
                referenced.getFirst().table.oid,
                names(referenced),
                ForeignKey.Action.valueOf(syntax.onUpdate().action().name()),
                ForeignKey.Action.valueOf(syntax.onDelete().action().name()),
                names(setOnDelete),
                syntax.matchFull(),
                deferrable,
                initiallyDeferred,
                validated,
                List.of(),
                copy ? oid : 0);
    }
}
