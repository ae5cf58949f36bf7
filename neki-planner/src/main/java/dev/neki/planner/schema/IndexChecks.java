package dev.neki.planner.schema;

import static dev.neki.planner.check.Rejections.INVALID_PARAMETER_VALUE;
import static dev.neki.planner.check.Rejections.rejectIf;
import static dev.neki.planner.plan.BindException.DATATYPE_MISMATCH;
import static dev.neki.planner.plan.BindException.NOT_SUPPORTED;
import static dev.neki.planner.plan.BindException.UNDEFINED_OBJECT;

import dev.neki.eval.type.Oid;
import dev.neki.parser.ast.ConstraintBody;
import dev.neki.parser.ast.CreateIndex;
import dev.neki.parser.ast.CreateTable;
import dev.neki.parser.ast.IndexElement;
import dev.neki.parser.ast.ObjectKind;
import dev.neki.parser.ast.Statement;
import dev.neki.parser.ast.Trees;
import dev.neki.planner.bound.SqlType;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.PgCast;
import dev.neki.planner.catalog.PgSchema;
import dev.neki.planner.catalog.PgType;
import dev.neki.planner.extension.OperatorClasses;
import dev.neki.planner.extension.OperatorClasses.OperatorClass;
import dev.neki.planner.typing.TypeRules;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Checks that the method of each index in a statement can do what is asked of it, and has an operator class for each key. */
record IndexChecks(DatabaseDraft database, RelationDraft table) {
    private static final String BTREE = "btree";

    void check(Statement statement) {
        if (table.omitted) {
            return;
        }
        Trees.walk(statement, node -> {
            switch (node) {
                case CreateIndex index -> check(index);
                case ConstraintBody.Exclusion exclusion ->
                    exclusion
                            .elements()
                            .forEach(element ->
                                    check(element.key(), Objects.requireNonNullElse(exclusion.method(), BTREE)));
                case CreateTable.PartitionBy partitioning ->
                    partitioning
                            .keys()
                            .forEach(key ->
                                    check(key, partitioning.strategy() == CreateTable.Strategy.HASH ? "hash" : BTREE));
                default -> {}
            }
            return true;
        });
        table.all(IndexDraft.class)
                .filter(index -> index.constraint && !index.exclusion)
                .forEach(index -> index.keys.forEach(key -> requireClass(key.type(), BTREE, null)));
    }

    private void check(CreateIndex index) {
        String method = index.method() == null ? BTREE : index.method().equals("rtree") ? "gist" : index.method();
        new ObjectChecks(database).require(ObjectKind.ACCESS_METHOD, method);
        boolean ordered = index.keys().stream().anyMatch(key -> key.direction() != null || key.nulls() != null);
        rejectIf(
                (index.unique() || ordered)
                        && Set.of("hash", "gist", "gin", "spgist", "brin").contains(method),
                NOT_SUPPORTED,
                "access method \"%s\" does not support unique indexes, ASC, DESC or NULLS",
                method);
        rejectIf(
                !index.include().isEmpty() && Set.of("hash", "gin", "brin").contains(method),
                NOT_SUPPORTED,
                "access method \"%s\" does not support included columns",
                method);
        rejectIf(
                index.keys().size() > 1 && Set.of("hash", "spgist").contains(method),
                NOT_SUPPORTED,
                "access method \"%s\" does not support multicolumn indexes",
                method);
        index.keys().forEach(key -> check(key, method));
    }

    private void check(IndexElement key, String method) {
        rejectIf(
                !key.operatorClassOptions().isEmpty()
                        && method.equals(BTREE)
                        && !database.hasUnknownExtension()
                        && !database.declared.hasOperatorClass(method),
                INVALID_PARAMETER_VALUE,
                "operator class %s has no options",
                key.operatorClass());
        requireClass(
                new ConstraintReader(database).key(table, key).type(),
                method,
                key.operatorClass() == null ? null : key.operatorClass().name());
    }

    private void requireClass(SqlType keyType, String method, @Nullable String name) {
        List<OperatorClass> classes = OperatorClasses.bundled().all().stream()
                .filter(each -> each.method().equals(method)
                        && (each.extension() == null || database.extensions.containsKey(each.extension())))
                .toList();
        if (classes.isEmpty()
                || !keyType.isInferred()
                || database.hasUnknownExtension()
                || database.declared.hasOperatorClass(method)) {
            return;
        }
        PgType type = database.catalog().baseType(keyType.oid());
        List<OperatorClass> meant = classes.stream()
                .filter(each -> name == null ? each.isDefault() : each.name().equals(name))
                .toList();
        boolean fits = meant.stream().anyMatch(each -> accepts(each.type(), type));
        String described = new TypeRules(database.catalog()).describe(type.oid());
        rejectIf(
                name == null && !fits,
                UNDEFINED_OBJECT,
                "data type %s has no default operator class for access method \"%s\"",
                described,
                method);
        rejectIf(
                meant.isEmpty(),
                UNDEFINED_OBJECT,
                "operator class \"%s\" does not exist for access method \"%s\"",
                name,
                method);
        rejectIf(!fits, DATATYPE_MISMATCH, "operator class \"%s\" does not accept data type %s", name, described);
    }

    /** A class also takes the types that are stored as its own is. */
    private boolean accepts(String indexed, PgType type) {
        Catalog catalog = database.catalog();
        return switch (indexed) {
            case "anyarray" -> type.isArray();
            case "anyenum" -> type.kind() == PgType.Kind.ENUM;
            case "anyrange" -> type.kind() == PgType.Kind.RANGE;
            case "anymultirange" -> type.kind() == PgType.Kind.MULTIRANGE;
            case "record" -> type.kind() == PgType.Kind.COMPOSITE || type.oid() == Oid.RECORD;
            default ->
                indexed.equals(type.name())
                        || catalog.type(PgSchema.CATALOG, indexed)
                                .flatMap(own -> catalog.cast(type.oid(), own.oid()))
                                .filter(cast -> cast.method() == PgCast.Method.BINARY
                                        && cast.context() == PgCast.Context.IMPLICIT)
                                .isPresent();
        };
    }
}
