package dev.neki.planner.check;

import static dev.neki.planner.check.Rejections.INVALID_GRANT;
import static dev.neki.planner.check.Rejections.rejectIf;
import static dev.neki.planner.plan.BindException.SYNTAX_ERROR;
import static dev.neki.planner.plan.BindException.WRONG_OBJECT_TYPE;

import dev.neki.parser.ast.ObjectKind;
import dev.neki.parser.ast.ObjectName;
import dev.neki.parser.ast.PrivilegeStatement;
import dev.neki.parser.ast.QualifiedName;
import dev.neki.parser.ast.TableRef;
import dev.neki.parser.ast.Trees;
import dev.neki.planner.catalog.PgType;
import dev.neki.planner.catalog.Relation;
import java.util.List;
import java.util.Locale;
import java.util.Set;

/** Checks that GRANT and REVOKE name privileges that their kind of object has, and columns that exist. */
record PrivilegeRules(CatalogNames names) {
    private static final Set<String> ON_COLUMNS = Set.of("select", "insert", "update", "references");

    /** GRANT ON TABLE takes sequences too, and so their USAGE. */
    private static final Set<String> ON_RELATIONS =
            Set.of("select", "insert", "update", "delete", "truncate", "references", "trigger", "maintain", "usage");

    private static final Set<String> OTHERS =
            Set.of("execute", "create", "connect", "temporary", "temp", "set", "alter system");

    void check(List<PrivilegeStatement.Privilege> privileges, PrivilegeStatement.Target target) {
        if (target instanceof PrivilegeStatement.Listed listed) {
            Trees.findAll(listed, ObjectName.Named.class)
                    .forEach(object -> checkGrantable(listed.kind(), object.name()));
        }
        for (PrivilegeStatement.Privilege privilege : privileges) {
            String name = privilege.name();
            if (name != null) {
                rejectIf(
                        !ON_RELATIONS.contains(name) && !OTHERS.contains(name),
                        SYNTAX_ERROR,
                        "unrecognized privilege type \"%s\"",
                        name);
                rejectIf(
                        !(privilege.columns().isEmpty() ? allowed(kind(target)) : ON_COLUMNS).contains(name),
                        INVALID_GRANT,
                        "invalid privilege type %s for %s",
                        name.toUpperCase(Locale.ROOT),
                        privilege.columns().isEmpty() ? Rejections.words(kind(target)) : "column");
            }
            for (TableRef table : Trees.findAll(target, TableRef.class)) {
                names.findRelation(table.name()).ifPresent(relation -> check(privilege, relation));
            }
        }
    }

    private void checkGrantable(ObjectKind kind, QualifiedName name) {
        rejectIf(
                kind == ObjectKind.LANGUAGE && Set.of("c", "internal").contains(name.name()),
                WRONG_OBJECT_TYPE,
                "language \"%s\" is not trusted",
                name);
        rejectIf(
                kind == ObjectKind.TYPE
                        && names.catalog()
                                .type(names.schemasFor(name), name.name())
                                .filter(type -> type.isArray()
                                        && type.kind() == PgType.Kind.BASE
                                        && type.name().startsWith("_"))
                                .isPresent(),
                INVALID_GRANT,
                "cannot set privileges of array types");
    }

    private static void check(PrivilegeStatement.Privilege privilege, Relation relation) {
        rejectIf(
                "usage".equals(privilege.name()) && relation.kind() != Relation.Kind.SEQUENCE,
                INVALID_GRANT,
                "invalid privilege type USAGE for table");
        privilege.columns().stream()
                .filter(column -> !ColumnRules.SYSTEM_COLUMNS.contains(column))
                .forEach(column -> CatalogNames.column(relation, column));
    }

    private static Set<String> allowed(ObjectKind kind) {
        return switch (kind) {
            case TABLE -> ON_RELATIONS;
            case SEQUENCE -> Set.of("usage", "select", "update");
            case FUNCTION, PROCEDURE, ROUTINE -> Set.of("execute");
            case SCHEMA -> Set.of("usage", "create");
            case DATABASE -> Set.of("create", "connect", "temporary", "temp");
            case TABLESPACE -> Set.of("create");
            case LARGE_OBJECT -> Set.of("select", "update");
            case PARAMETER -> Set.of("set", "alter system");
            default -> Set.of("usage");
        };
    }

    private static ObjectKind kind(PrivilegeStatement.Target target) {
        return switch (target) {
            case PrivilegeStatement.Listed listed -> listed.kind();
            case PrivilegeStatement.AllInSchemas all -> singular(all.kind());
            case PrivilegeStatement.Future future -> singular(future.kind());
        };
    }

    private static ObjectKind singular(PrivilegeStatement.Plural kind) {
        return ObjectKind.valueOf(kind.name().substring(0, kind.name().length() - 1));
    }
}
