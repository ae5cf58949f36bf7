package dev.neki.planner.check;

import dev.neki.parser.ast.ObjectKind;
import dev.neki.parser.ast.ObjectName;
import dev.neki.parser.ast.ObjectStatement;
import dev.neki.parser.ast.PrivilegeStatement;
import dev.neki.parser.ast.QualifiedName;
import dev.neki.parser.ast.Statement;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.plan.BindException;
import java.util.List;
import java.util.Map;

/** Checks what DDL says of objects other than a table's parts: that they exist and are of the right kind. */
record ObjectRules(CatalogNames names) {
    private static final Map<ObjectKind, List<Relation.Kind>> DROPPED_AS = Map.of(
            ObjectKind.TABLE, List.of(Relation.Kind.TABLE, Relation.Kind.PARTITIONED_TABLE),
            ObjectKind.VIEW, List.of(Relation.Kind.VIEW),
            ObjectKind.MATERIALIZED_VIEW, List.of(Relation.Kind.MATERIALIZED_VIEW),
            ObjectKind.SEQUENCE, List.of(Relation.Kind.SEQUENCE));

    void check(Statement statement) {
        switch (statement) {
            case ObjectStatement.Drop drop -> drop.objects().forEach(object -> checkDrop(drop, object));
            case ObjectStatement.Comment comment -> require(comment.kind(), comment.object());
            case ObjectStatement.SetOwner owner -> require(owner.kind(), owner.object());
            case PrivilegeStatement.Grant grant -> require(grant.privileges(), grant.target());
            case PrivilegeStatement.Revoke revoke -> require(revoke.privileges(), revoke.target());
            case PrivilegeStatement.AlterDefaultPrivileges defaults -> {
                defaults.schemas().stream().flatMap(List::stream).forEach(names::requireSchema);
                check(defaults.action());
            }
            default -> {}
        }
    }

    private void checkDrop(ObjectStatement.Drop drop, ObjectName object) {
        if (!drop.ifExists() && drop.kind() != ObjectKind.INDEX && drop.kind() != ObjectKind.FOREIGN_TABLE) {
            require(drop.kind(), object);
        }
        List<Relation.Kind> kinds = DROPPED_AS.get(drop.kind());
        if (kinds != null && object instanceof ObjectName.Relation relation) {
            QualifiedName name = relation.table().name();
            names.findRelation(name)
                    .filter(found -> !kinds.contains(found.kind()))
                    .ifPresent(found -> {
                        String kind = Rejections.words(drop.kind());
                        throw new BindException(
                                BindException.WRONG_OBJECT_TYPE, "\"" + name.name() + "\" is not a " + kind);
                    });
        }
    }

    private void require(List<PrivilegeStatement.Privilege> privileges, PrivilegeStatement.Target target) {
        new PrivilegeRules(names).check(privileges, target);
        switch (target) {
            case PrivilegeStatement.Listed listed -> listed.objects().forEach(object -> require(listed.kind(), object));
            case PrivilegeStatement.AllInSchemas all -> all.schemas().forEach(names::requireSchema);
            case PrivilegeStatement.Future future -> {}
        }
    }

    private void require(ObjectKind kind, ObjectName object) {
        switch (object) {
            case ObjectName.Named named -> require(kind, named.name());
            case ObjectName.Relation relation ->
                names.requireRelationOrIndex(relation.table().name());
            case ObjectName.OnTable part -> names.relation(part.table().name());
            case ObjectName.Routine routine -> names.requireFunction(routine.name());
            case ObjectName.Aggregate aggregate -> names.requireFunction(aggregate.name());
            default -> {}
        }
    }

    private void require(ObjectKind kind, QualifiedName name) {
        List<String> parts = name.parts();
        switch (kind) {
            case TABLE, VIEW, MATERIALIZED_VIEW, FOREIGN_TABLE, SEQUENCE, INDEX -> names.requireRelationOrIndex(name);
            case SCHEMA -> names.requireSchema(name.name());
            case COLUMN -> {
                if (parts.size() > 1) {
                    CatalogNames.column(
                            names.relation(new QualifiedName(parts.subList(0, parts.size() - 1))), name.name());
                }
            }
            default -> {}
        }
    }
}
