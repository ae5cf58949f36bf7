package dev.neki.planner.schema;

import dev.neki.parser.ast.ColumnChange;
import dev.neki.parser.ast.Constraint;
import dev.neki.parser.ast.ConstraintBody;
import dev.neki.parser.ast.CreateIndex;
import dev.neki.parser.ast.CreateTable;
import dev.neki.parser.ast.Expression;
import dev.neki.parser.ast.IndexElement;
import dev.neki.parser.ast.QualifiedName;
import dev.neki.parser.ast.Quoting;
import dev.neki.parser.ast.TableAction;
import dev.neki.parser.ast.TableColumn;
import dev.neki.parser.ast.TableElement;
import dev.neki.parser.ast.TypeName;
import dev.neki.planner.bind.Binder;
import dev.neki.planner.bound.SqlType;
import dev.neki.planner.catalog.Attribute;
import dev.neki.planner.catalog.Attribute.Generated;
import dev.neki.planner.catalog.Attribute.Identity;
import dev.neki.planner.catalog.ForeignKey;
import dev.neki.planner.catalog.Index;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.plan.BindException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Applies the statements that define tables, their indexes and sequences. */
record TableReader(SchemaDraft draft) {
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
        if (statement.ifNotExists() && draft.find(name).isPresent()) {
            return;
        }
        RelationDraft table = draft.create(
                draft.schemaOf(name),
                name.name(),
                statement.server() != null
                        ? Relation.Kind.CONNECTOR_TABLE
                        : statement.partitionBy() == null ? Relation.Kind.TABLE : Relation.Kind.PARTITIONED_TABLE);
        table.partition = statement.partitionOf() != null;
        for (var parent : statement.partitionOf() == null
                ? statement.inherits()
                : List.of(statement.partitionOf().parent())) {
            RelationDraft source = draft.relation(parent.name());
            table.parents.add(source.oid);
            copyColumns(source, table, true);
        }
        List<Runnable> constraints = new ArrayList<>();
        for (TableElement element : statement.elements()) {
            switch (element) {
                case TableColumn column -> {
                    addColumn(table, column);
                    column.constraints().forEach(each -> constraints.add(() -> constrain(table, each, column.name())));
                }
                case Constraint constraint -> constraints.add(() -> constrain(table, constraint, null));
                case TableElement.LikeTable like ->
                    copyColumns(
                            draft.relation(like.table().name()),
                            table,
                            !like.choices().isEmpty());
            }
        }
        draft.save(table);
        constraints.forEach(Runnable::run);
    }

    /** Applies an action, and returns whether it is one that a schema can be read with. */
    boolean alter(RelationDraft table, TableAction action) {
        switch (action) {
            case TableAction.AddColumn added -> {
                addColumn(table, added.column());
                draft.save(table);
                added.column()
                        .constraints()
                        .forEach(each -> constrain(table, each, added.column().name()));
            }
            case TableAction.AddConstraint added -> constrain(table, added.constraint(), null);
            case TableAction.AlterColumn(String column, ColumnChange.SetDefault set) ->
                setDefault(table, column, set.value());
            case TableAction.AlterColumn(String column, ColumnChange.SetNotNull set) ->
                table.setNotNull(column, set.notNull());
            case TableAction.AlterColumn(String column, ColumnChange.AddIdentity added) ->
                addIdentity(table, column, added.identity());
            case TableAction.AttachPartition attached -> {
                RelationDraft partition = draft.relation(attached.partition().name());
                partition.partition = true;
                partition.parents.add(table.oid);
                draft.save(partition);
            }
            default -> {
                return action instanceof TableAction.SetOwner || action instanceof TableAction.SetParameters;
            }
        }
        draft.save(table);
        return true;
    }

    void index(CreateIndex statement) {
        RelationDraft table = draft.relation(statement.table().name());
        List<Index.Key> keys =
                statement.keys().stream().map(key -> key(table, key)).toList();
        String predicate = statement.where() == null ? null : draft.stored(statement.where(), table);
        table.indexes.add(new Index(
                draft.nextOid(),
                Objects.requireNonNullElse(statement.name(), table.name + "_idx"),
                Objects.requireNonNullElse(statement.method(), "btree"),
                keys,
                predicate,
                statement.unique(),
                false,
                false,
                statement.nullsNotDistinct(),
                true,
                false,
                null,
                false,
                false));
        draft.save(table);
    }

    /** Adds a sequence. No plan depends on its parameters, so it gets the default ones. */
    RelationDraft sequence(String schema, String name) {
        RelationDraft sequence = draft.create(schema, name, Relation.Kind.SEQUENCE);
        sequence.addColumn("last_value", SqlType.BIGINT);
        sequence.addColumn("log_cnt", SqlType.BIGINT);
        sequence.addColumn("is_called", SqlType.BOOLEAN);
        sequence.sequence = new Relation.Sequence(SqlType.BIGINT.oid(), 1, 1, 1, Long.MAX_VALUE, 1, false);
        draft.save(sequence);
        return sequence;
    }

    private static void copyColumns(RelationDraft source, RelationDraft table, boolean withDefaults) {
        for (Attribute column : source.columns) {
            table.addColumn(column.name(), Binder.typeOf(column));
            table.setNotNull(column.name(), column.notNull());
            if (withDefaults) {
                table.setSource(
                        column.name(), column.defaultSql(), column.identity(), column.generated(), column.sequence());
            }
        }
    }

    private void addColumn(RelationDraft table, TableColumn column) {
        TypeName type = column.type();
        if (type == null) {
            return;
        }
        String serial = SERIALS.get(type.name().name());
        table.addColumn(column.name(), draft.type(serial == null ? type : TypeName.system(serial), column.collation()));
        if (serial != null) {
            RelationDraft sequence = ownedSequence(table, column.name());
            table.setSource(
                    column.name(),
                    "nextval(" + Quoting.string(sequence.sqlName()) + "::regclass)",
                    Identity.NONE,
                    Generated.NONE,
                    sequence.oid);
        }
    }

    private void constrain(RelationDraft table, Constraint constraint, @Nullable String column) {
        List<String> own = Stream.ofNullable(column).toList();
        switch (constraint.body()) {
            case ConstraintBody.NotNull notNull ->
                table.setNotNull(notNull.column() == null ? own.getFirst() : notNull.column(), true);
            case ConstraintBody.Default value -> setDefault(table, own.getFirst(), value.value());
            case ConstraintBody.Identity identity -> addIdentity(table, own.getFirst(), identity);
            case ConstraintBody.Generated generated ->
                table.setSource(
                        own.getFirst(),
                        draft.stored(generated.value(), table),
                        Identity.NONE,
                        generated.stored() ? Generated.STORED : Generated.VIRTUAL,
                        0);
            case ConstraintBody.Check check ->
                table.checks.add(new Relation.Check(
                        name(constraint, table, own, "check"), draft.stored(check.condition(), table)));
            case ConstraintBody.Key key ->
                addKey(table, constraint, key, key.columns().isEmpty() ? own : key.columns());
            case ConstraintBody.ForeignKey key ->
                addForeignKey(
                        table,
                        constraint,
                        key,
                        key.columns().names().isEmpty() ? own : key.columns().names());
            case ConstraintBody.Exclusion exclusion -> {
                List<Index.Key> keys = exclusion.elements().stream()
                        .map(element -> key(table, element.key()))
                        .toList();
                String name = name(constraint, table, own, "excl");
                table.indexes.add(new Index(
                        draft.nextOid(),
                        name,
                        Objects.requireNonNullElse(exclusion.method(), "btree"),
                        keys,
                        null,
                        false,
                        false,
                        true,
                        false,
                        true,
                        false,
                        name,
                        constraint.deferrable(),
                        isDeferred(constraint)));
            }
            default -> {}
        }
        draft.save(table);
    }

    private void setDefault(RelationDraft table, String column, @Nullable Expression value) {
        String sql = value == null ? null : draft.storedDefault(value, Binder.typeOf(table.column(column)));
        table.setSource(column, sql, Identity.NONE, Generated.NONE, 0);
    }

    private void addIdentity(RelationDraft table, String column, ConstraintBody.Identity identity) {
        table.setSource(
                column,
                null,
                identity.always() ? Identity.ALWAYS : Identity.BY_DEFAULT,
                Generated.NONE,
                ownedSequence(table, column).oid);
    }

    private RelationDraft ownedSequence(RelationDraft table, String column) {
        return sequence(table.schema, table.name + "_" + column + "_seq");
    }

    private void addKey(RelationDraft table, Constraint constraint, ConstraintBody.Key key, List<String> columns) {
        String name =
                key.primary() ? name(constraint, table, List.of(), "pkey") : name(constraint, table, columns, "key");
        table.indexes.add(new Index(
                draft.nextOid(),
                name,
                "btree",
                columns.stream().map(column -> key(table, column)).toList(),
                null,
                true,
                key.primary(),
                false,
                key.nullsNotDistinct(),
                true,
                false,
                name,
                constraint.deferrable(),
                isDeferred(constraint)));
        if (key.primary()) {
            columns.forEach(column -> table.setNotNull(column, true));
        }
    }

    private void addForeignKey(
            RelationDraft table, Constraint constraint, ConstraintBody.ForeignKey key, List<String> columns) {
        Relation parent = draft.relation(key.table().name()).toRelation();
        List<String> referenced = key.referenced().names().isEmpty()
                ? parent.primaryKey()
                        .orElseThrow(() -> new BindException(
                                BindException.UNDEFINED_OBJECT,
                                "there is no primary key for referenced table \"" + parent.name() + "\""))
                        .columns()
                : key.referenced().names();
        table.foreignKeys.add(new ForeignKey(
                draft.nextOid(),
                name(constraint, table, columns, "fkey"),
                table.oid,
                columns,
                parent.oid(),
                referenced,
                ForeignKey.Action.valueOf(key.onUpdate().action().name()),
                ForeignKey.Action.valueOf(key.onDelete().action().name()),
                key.onDelete().columns(),
                key.matchFull(),
                constraint.deferrable(),
                isDeferred(constraint),
                !constraint.attributes().contains(Constraint.Attribute.NOT_VALID),
                List.of(),
                0));
    }

    private Index.Key key(RelationDraft table, IndexElement element) {
        if (element.column() != null) {
            return key(table, element.column());
        }
        Expression expression = Objects.requireNonNull(element.expression());
        SqlType type =
                draft.value(expression.toSql(), " FROM " + table.sqlName()).type();
        return new Index.Key(null, draft.stored(expression, table), type.oid(), type.collation(), 0, null);
    }

    private static Index.Key key(RelationDraft table, String name) {
        Attribute column = table.column(name);
        return new Index.Key(name, null, column.type(), column.collation(), 0, null);
    }

    private static boolean isDeferred(Constraint constraint) {
        return constraint.attributes().contains(Constraint.Attribute.INITIALLY_DEFERRED);
    }

    private static String name(Constraint constraint, RelationDraft table, List<String> columns, String suffix) {
        return constraint.name() != null
                ? constraint.name()
                : Stream.of(List.of(table.name), columns, List.of(suffix))
                        .flatMap(List::stream)
                        .collect(Collectors.joining("_"));
    }
}
