package dev.neki.planner.schema;

import static dev.neki.planner.check.Rejections.DEPENDENT_OBJECTS_STILL_EXIST;
import static dev.neki.planner.check.Rejections.rejectIf;
import static dev.neki.planner.plan.BindException.DUPLICATE_OBJECT;
import static dev.neki.planner.plan.BindException.NOT_SUPPORTED;
import static dev.neki.planner.plan.BindException.SYNTAX_ERROR;
import static dev.neki.planner.plan.BindException.UNDEFINED_FUNCTION;
import static dev.neki.planner.plan.BindException.UNDEFINED_OBJECT;
import static dev.neki.planner.plan.BindException.WRONG_OBJECT_TYPE;

import dev.neki.parser.ast.AlterTable;
import dev.neki.parser.ast.CreateFunction;
import dev.neki.parser.ast.CreateTable;
import dev.neki.parser.ast.ForeignDataStatement;
import dev.neki.parser.ast.ObjectKind;
import dev.neki.parser.ast.ObjectName;
import dev.neki.parser.ast.ObjectStatement;
import dev.neki.parser.ast.PrivilegeStatement;
import dev.neki.parser.ast.QualifiedName;
import dev.neki.parser.ast.RoutineStatement;
import dev.neki.parser.ast.RuleStatement;
import dev.neki.parser.ast.Statement;
import dev.neki.parser.ast.TableRef;
import dev.neki.parser.ast.TypeName;
import dev.neki.planner.catalog.Attribute;
import dev.neki.planner.catalog.PgFunction;
import dev.neki.planner.catalog.PgType;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.check.Rejections;

/** Checks that the objects which a statement names exist, are of the kind that it says, and may be dropped or renamed alone. */
record ObjectChecks(DatabaseDraft database) {
    void check(Statement statement) {
        switch (statement) {
            case ObjectStatement.Drop drop -> drop.objects().forEach(object -> checkDrop(drop, object));
            case ObjectStatement.Rename rename -> checkRename(rename);
            case ObjectStatement.RenamePart rename
            when rename.object() instanceof ObjectName.Relation(TableRef name) ->
                database.findRelation(name.name())
                        .ifPresent(table -> new InheritanceChecks(database).checkRename(table, rename, name.only()));
            case ObjectStatement.Comment comment -> require(comment.kind(), comment.object());
            case ObjectStatement.SetOwner owner -> require(owner.kind(), owner.object());
            case PrivilegeStatement.Grant grant -> require(grant.target());
            case PrivilegeStatement.Revoke revoke -> require(revoke.target());
            case AlterTable alter ->
                database.findRelationOrIndex(alter.table().name()).ifPresent(found -> requireKind(alter.kind(), found));
            case RoutineStatement.AlterFunction alter -> require(alter.kind(), alter.routine());
            case CreateFunction routine -> require(ObjectKind.LANGUAGE, routine.language());
            case RuleStatement.AlterEventTrigger alter -> require(ObjectKind.EVENT_TRIGGER, alter.name());
            case ForeignDataStatement.AlterWrapper alter -> require(ObjectKind.FOREIGN_DATA_WRAPPER, alter.name());
            case ForeignDataStatement.CreateServer create -> require(ObjectKind.FOREIGN_DATA_WRAPPER, create.wrapper());
            case ForeignDataStatement.AlterServer alter -> require(ObjectKind.SERVER, alter.name());
            case ForeignDataStatement.ImportSchema imported -> require(ObjectKind.SERVER, imported.server());
            case ForeignDataStatement.CreateUserMapping create ->
                require(ObjectKind.SERVER, create.mapping().server());
            case ForeignDataStatement.AlterUserMapping alter ->
                require(ObjectKind.SERVER, alter.mapping().server());
            case ForeignDataStatement.DropUserMapping drop
            when !drop.ifExists() -> require(ObjectKind.SERVER, drop.mapping().server());
            case CreateTable table
            when table.server() != null ->
                require(ObjectKind.SERVER, table.server().name());
            default -> {}
        }
    }

    void require(ObjectKind kind, String name) {
        boolean exists = switch (kind) {
            case SERVER -> database.servers.containsKey(name);
            case FOREIGN_DATA_WRAPPER ->
                database.wrappers.containsKey(name) || name.startsWith(ForeignDraft.CONNECTOR_PREFIX);
            default -> !DeclaredNames.lists(kind) || database.declared.has(kind, name);
        };
        rejectIf(!exists, UNDEFINED_OBJECT, "%s \"%s\" does not exist", Rejections.words(kind), name);
    }

    private void checkDrop(ObjectStatement.Drop drop, ObjectName object) {
        rejectIf(
                drop.concurrently() && (drop.objects().size() > 1 || drop.cascade()),
                NOT_SUPPORTED,
                "DROP INDEX CONCURRENTLY takes one index, and no CASCADE");
        if (!drop.ifExists()) {
            require(drop.kind(), object);
        }
        for (DraftObject found : new ObjectReader(database).find(drop.kind(), object, drop.ifExists())) {
            if (found instanceof IndexDraft index) {
                rejectIf(drop.kind() != ObjectKind.INDEX, WRONG_OBJECT_TYPE, "\"%s\" is an index", index.name);
                rejectIf(
                        index.constraint || index.attached,
                        DEPENDENT_OBJECTS_STILL_EXIST,
                        "cannot drop index %s because a constraint or a partitioned index requires it",
                        index.name);
            } else if (found instanceof RelationDraft relation) {
                rejectIf(
                        drop.kind() == ObjectKind.TYPE && relation.kind != Relation.Kind.COMPOSITE_TYPE,
                        DEPENDENT_OBJECTS_STILL_EXIST,
                        "cannot drop type %s because %s requires it",
                        relation.name,
                        relation.describe());
                rejectIf(
                        relation.owner != null && relation.owner.identity != Attribute.Identity.NONE,
                        DEPENDENT_OBJECTS_STILL_EXIST,
                        "cannot drop sequence %s because an identity column requires it",
                        relation.name);
                requireKind(drop.kind(), found);
            }
        }
    }

    private void checkRename(ObjectStatement.Rename rename) {
        if (!rename.ifExists()) {
            require(rename.kind(), rename.object());
        }
        for (DraftObject found : new ObjectReader(database).find(rename.kind(), rename.object(), rename.ifExists())) {
            if (found instanceof TablePart part && !(part instanceof IndexDraft)) {
                rejectIf(
                        part.table.find(part.getClass(), rename.newName()).isPresent()
                                && !(part instanceof TriggerDraft && part.name.equals(rename.newName())),
                        DUPLICATE_OBJECT,
                        "%s \"%s\" for relation \"%s\" already exists",
                        Rejections.words(rename.kind()),
                        rename.newName(),
                        part.table.name);
            } else if (rename.kind() != ObjectKind.INDEX) {
                requireKind(rename.kind(), found);
            }
        }
    }

    /** ALTER TABLE takes any kind of relation. */
    private static void requireKind(ObjectKind kind, DraftObject found) {
        Relation.Kind actual = found instanceof RelationDraft relation ? relation.kind : null;
        boolean fits = switch (kind) {
            case VIEW -> actual == Relation.Kind.VIEW;
            case MATERIALIZED_VIEW -> actual == Relation.Kind.MATERIALIZED_VIEW;
            case SEQUENCE -> actual == Relation.Kind.SEQUENCE;
            case FOREIGN_TABLE -> found instanceof RelationDraft relation && relation.isForeign();
            case INDEX -> found instanceof IndexDraft;
            default -> true;
        };
        rejectIf(!fits, WRONG_OBJECT_TYPE, "%s is no %s", found.describe(), Rejections.words(kind));
    }

    private void require(PrivilegeStatement.Target target) {
        if (target instanceof PrivilegeStatement.Listed listed) {
            listed.objects().forEach(object -> require(listed.kind(), object));
        }
    }

    private void require(ObjectKind kind, ObjectName object) {
        switch (object) {
            case ObjectName.Named(QualifiedName name)
            when kind == ObjectKind.TYPE || kind == ObjectKind.DOMAIN -> requireType(kind, name);
            case ObjectName.Type(TypeName type) -> requireType(kind, type.name());
            case ObjectName.Named(QualifiedName name) -> require(kind, name.name());
            case ObjectName.Routine routine -> {
                boolean isProcedure = new Signatures(database).routine(routine).kind() == PgFunction.Kind.PROCEDURE;
                rejectIf(
                        kind != ObjectKind.ROUTINE && isProcedure != (kind == ObjectKind.PROCEDURE),
                        routine.parameters() == null ? UNDEFINED_FUNCTION : WRONG_OBJECT_TYPE,
                        "%s is not a %s",
                        routine.name(),
                        Rejections.words(kind));
            }
            case ObjectName.OnTable part ->
                database.findRelation(part.table().name())
                        .filter(table -> !table.omitted)
                        .ifPresent(table -> requirePart(kind, part, table));
            case ObjectName.Operator operator -> {
                rejectIf(operator.right() == null, SYNTAX_ERROR, "postfix operators are not supported");
                new ObjectReader(database).find(kind, object, false);
            }
            default -> {}
        }
    }

    private void requireType(ObjectKind kind, QualifiedName name) {
        PgType type = database.catalog()
                .type(database.schemasFor(name), name.name())
                .orElseThrow(() -> DatabaseDraft.missing(UNDEFINED_OBJECT, "type", name));
        rejectIf(
                kind == ObjectKind.DOMAIN && type.kind() != PgType.Kind.DOMAIN,
                WRONG_OBJECT_TYPE,
                "\"%s\" is not a domain",
                name);
    }

    /** A partition has copies of its table's triggers, and a view has a rule, which the draft does not list. */
    private void requirePart(ObjectKind kind, ObjectName.OnTable part, RelationDraft table) {
        if (kind == ObjectKind.CONSTRAINT) {
            if (table.find(TriggerDraft.class, part.name()).isEmpty()) {
                TableAlterations.requireConstraint(table, part.name());
            }
        } else if (!table.partition && !part.name().equals("_RETURN")) {
            new ObjectReader(database).find(kind, part, false);
        }
    }
}
