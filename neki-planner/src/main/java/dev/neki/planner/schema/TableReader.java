package dev.neki.planner.schema;

import dev.neki.parser.ast.Constraint;
import dev.neki.parser.ast.CreateTable;
import dev.neki.parser.ast.QualifiedName;
import dev.neki.parser.ast.TableColumn;
import dev.neki.parser.ast.TableElement;
import dev.neki.parser.ast.TableElement.Property;
import dev.neki.parser.ast.TypeName;
import dev.neki.planner.bind.Binder;
import dev.neki.planner.bound.Lists;
import dev.neki.planner.catalog.Attribute;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.plan.BindException;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Applies CREATE TABLE, and adds columns. */
record TableReader(DatabaseDraft database) {
    private static final Map<String, String> SERIALS = Map.of(
            "smallserial",
            "int2",
            "serial2",
            "int2",
            "serial",
            "int4",
            "serial4",
            "int4",
            "bigserial",
            "int8",
            "serial8",
            "int8");

    void create(CreateTable statement) {
        QualifiedName name = statement.table().name();
        NamespaceDraft schema = database.schemaFor(name, statement.persistence());
        if (statement.ifNotExists() && schema.relations.containsKey(name.name())) {
            return;
        }
        // The new table may hide one of those that it is made from, so they are looked up first.
        List<RelationDraft> parents = parents(statement);
        IdentityHashMap<TableElement, RelationDraft> models = new IdentityHashMap<>();
        for (TableElement element : statement.elements()) {
            if (element instanceof TableElement.LikeTable like) {
                database.findRelation(like.table().name()).ifPresent(model -> models.put(like, model));
            }
        }
        ForeignDraft server = statement.server() == null
                ? null
                : database.servers.get(statement.server().name());
        RelationDraft table = new RelationDraft(database, schema, name.name(), kind(statement, server));
        parents.forEach(parent -> inherit(table, parent, statement.partitionOf() != null));
        table.server = server;
        table.dependOnParents();
        List<Runnable> constraints = new ArrayList<>();
        List<Runnable> foreignKeys = new ArrayList<>();
        for (TableElement element : statement.elements()) {
            switch (element) {
                case TableColumn column -> {
                    addColumn(table, column);
                    column.constraints()
                            .forEach(each -> (ConstraintReader.isForeignKey(each) ? foreignKeys : constraints)
                                    .add(() -> new ConstraintReader(database).add(table, each, column.name(), true)));
                }
                case Constraint constraint ->
                    (ConstraintReader.isForeignKey(constraint) ? foreignKeys : constraints)
                            .add(() -> new ConstraintReader(database).add(table, constraint, null, true));
                case TableElement.LikeTable like -> copy(like, models.get(like), table, constraints);
            }
        }
        constraints.forEach(Runnable::run);
        foreignKeys.forEach(Runnable::run);
        if (statement.partitionBy() != null) {
            partition(table, statement.partitionBy());
        }
        if (statement.partitionOf() != null) {
            table.bound = statement.partitionOf().bound();
            new ConstraintReader(database).cloneIndexes(parents.getFirst(), table);
        }
    }

    static boolean isSerial(TypeName type) {
        return (type.name().schema() == null || type.name().isSystem())
                && SERIALS.containsKey(type.name().name());
    }

    /** Adds a column without its constraints, or merges it with one that the table inherits. */
    void addColumn(RelationDraft table, TableColumn syntax) {
        TypeName type = syntax.type();
        if (type == null) {
            return;
        }
        String serial = isSerial(type) ? SERIALS.get(type.name().name()) : null;
        ColumnDraft column = table.findColumn(syntax.name())
                .filter(inherited -> !inherited.local)
                .orElseGet(() -> table.addColumn(
                        syntax.name(),
                        database.type(serial == null ? type : TypeName.system(serial), syntax.collation())));
        column.local = true;
        if (serial != null) {
            new SequenceReader(database).makeSerial(column);
        }
    }

    /** Gives a child one of its parent's columns, or merges that with its own. */
    void inherit(RelationDraft child, ColumnDraft source) {
        ColumnDraft column = child.findColumn(source.name).orElseGet(() -> child.addColumn(source.name, source.type()));
        if (source.notNull != null && source.notNullInherited) {
            column.requireValue(source.notNull);
        }
        if (column.value() == null) {
            copyValue(source, column);
        }
        if (child.partition) {
            column.shareIdentity(source);
        }
    }

    void copyValue(ColumnDraft source, ColumnDraft column) {
        StoredSql value = source.value();
        column.setValue(
                value == null || source.generated == Attribute.Generated.NONE
                        ? value
                        : new DefinitionBinder(database).copy(value, column.table),
                source.generated);
    }

    private void inherit(RelationDraft table, RelationDraft parent, boolean asPartition) {
        table.addParent(parent, asPartition);
        // A generated column may use one that comes after it.
        parent.columns.stream()
                .filter(source -> table.findColumn(source.name).isEmpty())
                .forEach(source -> table.addColumn(source.name, source.type()));
        parent.columns.forEach(source -> inherit(table, source));
        parent.all(CheckDraft.class).forEach(check -> new ConstraintReader(database).inherit(table, check));
    }

    /** A table cannot outlive a column of its partition key, or a function in it. */
    private void partition(RelationDraft table, CreateTable.PartitionBy syntax) {
        List<IndexDraft.Key> keys = syntax.keys().stream()
                .map(key -> new ConstraintReader(database).key(table, key))
                .toList();
        table.partitionKey = new PartitionKey(
                syntax.strategy(),
                keys,
                syntax.keys().stream().anyMatch(key -> key.operatorClass() != null || key.collation() != null));
        keys.forEach(key -> table.keyNeeds.addAll(key.needs()));
        table.dependOnParents();
    }

    private List<RelationDraft> parents(CreateTable statement) {
        if (statement.partitionOf() != null) {
            return List.of(database.relation(statement.partitionOf().parent().name()));
        }
        return statement.ofType() != null
                ? List.of(database.relation(statement.ofType()))
                : Lists.of(statement.inherits(), parent -> database.relation(parent.name()));
    }

    private static Relation.Kind kind(CreateTable statement, @Nullable ForeignDraft server) {
        if (statement.server() != null) {
            return server == null || server.isConnector ? Relation.Kind.CONNECTOR_TABLE : Relation.Kind.FOREIGN_TABLE;
        }
        return statement.partitionBy() == null ? Relation.Kind.TABLE : Relation.Kind.PARTITIONED_TABLE;
    }

    /** Copies the columns now, and adds what refers to columns to {@code later}. */
    private void copy(
            TableElement.LikeTable like, @Nullable RelationDraft model, RelationDraft table, List<Runnable> later) {
        if (model == null || model.omitted) {
            QualifiedName name = like.table().name();
            database.catalog()
                    .relation(database.schemasFor(name), name.name())
                    .filter(Relation::isSystem)
                    .orElseThrow(() -> DatabaseDraft.missing(BindException.UNDEFINED_TABLE, "relation", name))
                    .columns()
                    .forEach(column -> table.addColumn(column.name(), Binder.typeOf(column)).local = true);
            return;
        }
        for (ColumnDraft source : model.columns) {
            ColumnDraft column =
                    table.findColumn(source.name).orElseGet(() -> table.addColumn(source.name, source.type()));
            column.local = true;
            if (source.notNull != null) {
                column.requireValue(source.notNull);
            }
            if (includes(like, source.generated == Attribute.Generated.NONE ? Property.DEFAULTS : Property.GENERATED)) {
                later.add(() -> copyValue(source, column));
            }
            if (source.identity != Attribute.Identity.NONE && includes(like, Property.IDENTITY)) {
                new SequenceReader(database).makeIdentity(column, source.identity, List.of());
            }
        }
        if (includes(like, Property.CONSTRAINTS)) {
            model.all(CheckDraft.class)
                    .forEach(check -> later.add(() -> new ConstraintReader(database).copy(check, table)));
        }
        if (includes(like, Property.INDEXES)) {
            model.all(IndexDraft.class)
                    .forEach(index -> later.add(() -> new ConstraintReader(database).copy(index, table)));
        }
    }

    private static boolean includes(TableElement.LikeTable like, Property property) {
        return like.choices().reversed().stream()
                .filter(choice -> choice.property() == property || choice.property() == Property.ALL)
                .findFirst()
                .filter(TableElement.Choice::including)
                .isPresent();
    }
}
