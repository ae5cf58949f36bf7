package dev.neki.planner.schema;

import dev.neki.parser.ast.ObjectKind;
import dev.neki.parser.ast.ObjectName;
import dev.neki.parser.ast.ObjectStatement;
import dev.neki.parser.ast.QualifiedName;
import dev.neki.planner.check.Rejections;
import dev.neki.planner.plan.BindException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Applies the statements that take any kind of object: DROP, RENAME and SET SCHEMA. Kinds that the catalog lacks are passed over. */
record ObjectReader(DatabaseDraft database) {
    void apply(ObjectStatement statement) {
        switch (statement) {
            case ObjectStatement.Drop drop ->
                DraftObject.drop(
                        drop.objects().stream()
                                .flatMap(name -> find(drop.kind(), name, drop.ifExists()).stream())
                                .toList(),
                        drop.cascade());
            case ObjectStatement.Rename rename ->
                find(rename.kind(), rename.object(), rename.ifExists())
                        .forEach(object -> rename(object, rename.newName()));
            case ObjectStatement.RenamePart rename ->
                find(rename.kind(), rename.object(), rename.ifExists()).forEach(object -> renamePart(object, rename));
            case ObjectStatement.SetSchema move -> {
                for (DraftObject object : find(move.kind(), move.object(), move.ifExists())) {
                    if (object instanceof SchemaMember member
                            && !member.schema.name().equals(move.schema())) {
                        member.move(database.schema(move.schema()), member.name);
                    }
                }
            }
            case ObjectStatement.Define define -> define(define, new Definitions(define.definitions()));
            default -> {}
        }
    }

    private void define(ObjectStatement.Define statement, Definitions definitions) {
        switch (statement.kind()) {
            case TYPE -> new TypeReader(database).base(statement.name(), definitions);
            case OPERATOR -> new RoutineReader(database).operator(statement.name(), definitions);
            case COLLATION ->
                new CollationReader(database).define(statement.name(), statement.ifNotExists(), definitions);
            default -> {}
        }
    }

    private static void rename(DraftObject object, String name) {
        switch (object) {
            case NamespaceDraft schema -> schema.rename(name);
            case SchemaMember member -> member.move(member.schema, name);
            case TablePart part -> part.rename(name);
            case ForeignDraft foreign -> foreign.rename(name);
            default -> {}
        }
    }

    private static void renamePart(DraftObject object, ObjectStatement.RenamePart rename) {
        if (object instanceof TypeDraft domain && domain.checks.containsKey(rename.name())) {
            domain.checks.put(rename.newName(), domain.checks.remove(rename.name()));
            if (domain.unvalidated.remove(rename.name())) {
                domain.unvalidated.add(rename.newName());
            }
        } else if (object instanceof RelationDraft table && !table.omitted) {
            if (rename.part() == ObjectStatement.RenamePart.Part.CONSTRAINT) {
                TableAlterations.requireConstraint(table, rename.name());
                ConstraintReader.requireFreeName(table, rename.newName());
            }
            for (RelationDraft each : table.family(false)) {
                if (rename.part() == ObjectStatement.RenamePart.Part.CONSTRAINT) {
                    each.findConstraint(rename.name())
                            .filter(found -> each.equals(table) || found instanceof CheckDraft)
                            .ifPresent(found -> found.rename(rename.newName()));
                    TableAlterations.requiredBy(each, rename.name())
                            .ifPresent(column -> column.notNull = rename.newName());
                } else {
                    ColumnDraft column = each.column(rename.name());
                    each.requireNoColumn(rename.newName());
                    column.name = rename.newName();
                    each.changed();
                }
            }
        }
    }

    List<? extends DraftObject> find(ObjectKind kind, ObjectName name, boolean ifExists) {
        try {
            return find(kind, name);
        } catch (BindException missing) {
            if (ifExists && (missing.isUndefinedName() || missing.sqlState().equals(BindException.UNDEFINED_SCHEMA))) {
                return List.of();
            }
            throw missing;
        }
    }

    private List<? extends DraftObject> find(ObjectKind kind, ObjectName name) {
        Signatures signatures = new Signatures(database);
        return switch (name) {
            case ObjectName.Relation relation -> named(kind, relation.table().name());
            case ObjectName.Named named -> named(kind, named.name());
            case ObjectName.Type type -> named(kind, type.type().name());
            case ObjectName.Routine routine -> own(signatures.routine(routine).oid());
            case ObjectName.Aggregate aggregate ->
                own(signatures
                        .routine(new ObjectName.Routine(aggregate.name(), Signatures.parameters(aggregate)))
                        .oid());
            case ObjectName.Operator operator ->
                own(signatures
                        .operator(operator.name(), signatures.oid(operator.left()), signatures.oid(operator.right()))
                        .orElseThrow(() -> missing(kind, operator.name()))
                        .oid());
            case ObjectName.Conversion cast ->
                Stream.ofNullable(database.casts.get(
                                List.of(signatures.oid(cast.source()), signatures.oid(cast.target()))))
                        .toList();
            case ObjectName.OnTable part -> {
                Class<? extends TablePart> wanted = kind == ObjectKind.TRIGGER
                        ? TriggerDraft.class
                        : kind == ObjectKind.RULE ? RuleDraft.class : PolicyDraft.class;
                yield List.of(database.relation(part.table().name())
                        .find(wanted, part.name())
                        .orElseThrow(() -> missing(kind, part.name())));
            }
            default -> List.of();
        };
    }

    private List<? extends DraftObject> named(ObjectKind kind, QualifiedName name) {
        return switch (kind) {
            case TABLE, VIEW, MATERIALIZED_VIEW, FOREIGN_TABLE, SEQUENCE, INDEX ->
                List.of(database.findRelationOrIndex(name).orElseThrow(() -> missing(kind, name)));
            case TYPE, DOMAIN -> {
                TypeDraft type = database.typeDraft(name);
                yield own(type.relation == 0 ? type.oid : type.relation);
            }
            case COLLATION -> own(new CollationReader(database).find(name).oid());
            case SCHEMA -> List.of(required(database.schemas, kind, name));
            case EXTENSION ->
                name.name().equals(ExtensionDraft.PREINSTALLED)
                        ? List.of()
                        : List.of(required(database.extensions, kind, name));
            case FOREIGN_DATA_WRAPPER ->
                Stream.ofNullable(database.wrappers.get(name.name())).toList();
            case SERVER -> Stream.ofNullable(database.servers.get(name.name())).toList();
            default -> List.of();
        };
    }

    /** A member of an extension cannot be dropped or renamed by itself. */
    private List<DraftObject> own(int oid) {
        return database.drafts(oid).stream()
                .filter(object -> !(object instanceof ExtensionDraft))
                .toList();
    }

    private static DraftObject required(
            Map<String, ? extends DraftObject> objects, ObjectKind kind, QualifiedName name) {
        return Optional.<DraftObject>ofNullable(objects.get(name.name())).orElseThrow(() -> missing(kind, name));
    }

    private static BindException missing(ObjectKind kind, Object name) {
        return DatabaseDraft.missing(
                switch (kind) {
                    case TABLE, VIEW, MATERIALIZED_VIEW, SEQUENCE -> BindException.UNDEFINED_TABLE;
                    case SCHEMA -> BindException.UNDEFINED_SCHEMA;
                    case OPERATOR -> BindException.UNDEFINED_FUNCTION;
                    default -> BindException.UNDEFINED_OBJECT;
                },
                Rejections.words(kind),
                name);
    }
}
