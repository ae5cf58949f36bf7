package dev.neki.planner.schema;

import static dev.neki.planner.check.Rejections.rejectIf;
import static dev.neki.planner.plan.BindException.WRONG_OBJECT_TYPE;

import dev.neki.parser.ast.ColumnRef;
import dev.neki.parser.ast.Constraint;
import dev.neki.parser.ast.ConstraintBody;
import dev.neki.parser.ast.CreateIndex;
import dev.neki.parser.ast.Expression;
import dev.neki.parser.ast.IndexElement;
import dev.neki.parser.ast.Literal;
import dev.neki.planner.catalog.Attribute;
import dev.neki.planner.catalog.Index;
import dev.neki.planner.catalog.PgType;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.naming.ExpressionNames;
import dev.neki.planner.plan.BindException;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Adds constraints and indexes to a table, and to the partitions and children that get them too. */
record ConstraintReader(DatabaseDraft database) {
    private static final String BTREE = "btree";

    static boolean isForeignKey(Constraint constraint) {
        return constraint.body() instanceof ConstraintBody.ForeignKey;
    }

    /** Throws for a constraint that ALTER TABLE cannot add. A check may take the name of an inherited one, with which it is merged. */
    static void requireRoom(RelationDraft table, Constraint constraint) {
        if (constraint.body() instanceof ConstraintBody.Key key
                && key.primary()
                && table.primaryKey().isPresent()) {
            throw new BindException("42P16", "multiple primary keys for table \"" + table.name + "\" are not allowed");
        }
        if (constraint.name() != null
                && (isForeignKey(constraint)
                        || (constraint.body() instanceof ConstraintBody.Check && table.parents.isEmpty()))) {
            requireFreeName(table, constraint.name());
        }
    }

    static void requireFreeName(RelationDraft table, String name) {
        if (table.findConstraint(name).isPresent()) {
            throw new BindException(
                    BindException.DUPLICATE_OBJECT,
                    "constraint \"" + name + "\" for relation \"" + table.name + "\" already exists");
        }
    }

    /**
     * Adds a constraint, or what the grammar counts as one: a default, an identity or a generation expression.
     *
     * @param column the column in whose definition it stands
     */
    void add(RelationDraft table, Constraint constraint, @Nullable String column, boolean only) {
        List<String> own = column == null ? List.of() : List.of(column);
        boolean alone = constraint.attributes().contains(Constraint.Attribute.NO_INHERIT);
        switch (constraint.body()) {
            case ConstraintBody.NotNull notNull -> {
                String name = notNull.column() == null ? own.getFirst() : notNull.column();
                for (RelationDraft each : table.family(only || alone)) {
                    ColumnDraft required = each.column(name);
                    boolean unchecked = required.notNull == null
                            && constraint.attributes().contains(Constraint.Attribute.NOT_VALID);
                    required.requireValue(constraint.name());
                    required.unvalidated = unchecked;
                    required.notNullInherited = !alone;
                }
            }
            case ConstraintBody.Default value -> setDefault(table.column(own.getFirst()), value.value());
            case ConstraintBody.Identity identity -> addIdentity(table.column(own.getFirst()), identity);
            case ConstraintBody.Generated generated ->
                table.column(own.getFirst())
                        .setValue(
                                binder().expression(generated.value(), table),
                                generated.stored() ? Attribute.Generated.STORED : Attribute.Generated.VIRTUAL);
            case ConstraintBody.Check check -> addCheck(table, constraint, check.condition(), only, alone);
            case ConstraintBody.Key key ->
                addKey(table, constraint, key, key.columns().isEmpty() ? own : key.columns(), only);
            case ConstraintBody.KeyUsingIndex key -> {
                IndexDraft index = table.find(IndexDraft.class, key.index())
                        .orElseThrow(() -> DatabaseDraft.missing(BindException.UNDEFINED_OBJECT, "index", key.index()));
                index.rename(Objects.requireNonNullElse(constraint.name(), key.index()));
                constrain(index, constraint, key.primary(), only);
            }
            case ConstraintBody.Exclusion exclusion -> {
                List<IndexDraft.Key> keys = exclusion.elements().stream()
                        .map(element -> key(table, element.key()))
                        .toList();
                IndexDraft index = new IndexDraft(
                        table,
                        indexName(table, constraint.name(), labels(keys), "excl"),
                        Objects.requireNonNullElse(exclusion.method(), BTREE),
                        keys,
                        exclusion.where() == null ? null : binder().expression(exclusion.where(), table));
                index.exclusion = true;
                constrain(index, constraint, false, only);
            }
            case ConstraintBody.ForeignKey key ->
                addForeignKey(
                        table,
                        constraint,
                        key,
                        key.columns().names().isEmpty() ? own : key.columns().names());
            default -> {}
        }
    }

    void index(CreateIndex statement) {
        RelationDraft table = database.relation(statement.table().name());
        if (table.omitted || (statement.ifNotExists() && table.schema.relations.containsKey(statement.name()))) {
            return;
        }
        List<IndexDraft.Key> keys =
                statement.keys().stream().map(key -> key(table, key)).toList();
        List<IndexDraft.Key> included =
                statement.include().stream().map(key -> key(table, key)).toList();
        IndexDraft index = new IndexDraft(
                table,
                indexName(
                        table,
                        statement.name(),
                        labels(Stream.concat(keys.stream(), included.stream()).toList()),
                        "idx"),
                Objects.requireNonNullElse(statement.method(), BTREE),
                keys,
                statement.where() == null ? null : binder().expression(statement.where(), table));
        index.unique = statement.unique();
        index.nullsNotDistinct = statement.nullsNotDistinct();
        index.include(included);
        if (!statement.table().only()) {
            cloneToPartitions(index);
        }
    }

    void setDefault(ColumnDraft column, @Nullable Expression value) {
        // Postgres keeps DEFAULT NULL only where it needs a cast, or overrides a domain's default.
        boolean none = Literal.NULL.equals(value)
                && column.type().modifier() < 0
                && database.editor.view().type(column.type().oid()).kind() != PgType.Kind.DOMAIN;
        column.setValue(
                value == null || none ? null : binder().defaultValue(value, column.type()), Attribute.Generated.NONE);
    }

    void addIdentity(ColumnDraft column, ConstraintBody.Identity identity) {
        new SequenceReader(database)
                .makeIdentity(
                        column,
                        identity.always() ? Attribute.Identity.ALWAYS : Attribute.Identity.BY_DEFAULT,
                        identity.options());
    }

    /** Gives a child its parent's check, unless it has one of that name. */
    void inherit(RelationDraft child, CheckDraft check) {
        if (check.inheritable && child.findConstraint(check.name).isEmpty()) {
            copy(check, child).join(check);
        }
    }

    CheckDraft copy(CheckDraft check, RelationDraft table) {
        return new CheckDraft(table, check.name, binder().copy(check.condition, table), check.inheritable);
    }

    IndexDraft copy(IndexDraft model, RelationDraft table) {
        List<IndexDraft.Key> keys = copy(model.keys, table);
        List<IndexDraft.Key> included = copy(model.included, table);
        String label = model.primary ? "pkey" : model.exclusion ? "excl" : model.constraint ? "key" : "idx";
        IndexDraft index = new IndexDraft(
                table,
                indexName(
                        table,
                        null,
                        model.primary
                                ? List.of()
                                : labels(Stream.concat(keys.stream(), included.stream())
                                        .toList()),
                        label),
                model.method,
                keys,
                model.predicate == null ? null : binder().copy(model.predicate, table));
        index.include(included);
        index.unique = model.unique;
        index.primary = model.primary;
        index.exclusion = model.exclusion;
        index.nullsNotDistinct = model.nullsNotDistinct;
        index.constraint = model.constraint;
        index.deferrable = model.deferrable;
        index.initiallyDeferred = model.initiallyDeferred;
        return index;
    }

    private List<IndexDraft.Key> copy(List<IndexDraft.Key> keys, RelationDraft table) {
        return keys.stream()
                .map(key -> key.column() != null
                        ? new IndexDraft.Key(table.column(key.column().name), null, key.label())
                        : new IndexDraft.Key(
                                null, binder().copy(Objects.requireNonNull(key.expression()), table), key.label()))
                .toList();
    }

    /** Gives a new partition its table's indexes. */
    void cloneIndexes(RelationDraft table, RelationDraft partition) {
        table.all(IndexDraft.class).forEach(index -> cloneTo(index, partition));
    }

    private void cloneToPartitions(IndexDraft index) {
        index.table.children.stream().filter(child -> child.partition).forEach(partition -> cloneTo(index, partition));
    }

    /** An index that the partition already has serves, if it is the same. */
    private void cloneTo(IndexDraft index, RelationDraft partition) {
        Index wanted = index.entry();
        IndexDraft clone = partition
                .all(IndexDraft.class)
                .filter(own -> !own.attached
                        && own.unique == index.unique
                        && own.constraint == index.constraint
                        && own.method.equals(index.method))
                .filter(own -> own.entry().keys().equals(wanted.keys())
                        && Objects.equals(own.entry().predicateSql(), wanted.predicateSql()))
                .findFirst()
                .orElseGet(() -> copy(index, partition));
        clone.attachTo(index);
        cloneToPartitions(clone);
    }

    private void addCheck(RelationDraft table, Constraint constraint, Expression syntax, boolean only, boolean alone) {
        StoredSql condition = binder().expression(syntax, table);
        List<String> columns = table.columns.stream()
                .filter(condition.needs()::contains)
                .map(column -> column.name)
                .toList();
        String name = constraintName(table, constraint, columns.size() == 1 ? columns : List.of(), "check");
        if (table.find(CheckDraft.class, name).isEmpty()) {
            CheckDraft check = new CheckDraft(table, name, condition, !alone);
            table.family(only).forEach(each -> inherit(each, check));
        }
    }

    private void addKey(
            RelationDraft table, Constraint constraint, ConstraintBody.Key key, List<String> columns, boolean only) {
        List<String> all =
                Stream.concat(columns.stream(), key.index().include().stream()).toList();
        IndexDraft index = new IndexDraft(
                table,
                indexName(table, constraint.name(), key.primary() ? List.of() : all, key.primary() ? "pkey" : "key"),
                key.withoutOverlaps() ? "gist" : BTREE,
                columns.stream().map(table::column).map(IndexDraft.Key::of).toList(),
                null);
        index.include(key.index().include().stream()
                .map(table::column)
                .map(IndexDraft.Key::of)
                .toList());
        index.unique = true;
        index.exclusion = key.withoutOverlaps();
        index.nullsNotDistinct = key.nullsNotDistinct();
        constrain(index, constraint, key.primary(), only);
    }

    private void constrain(IndexDraft index, Constraint constraint, boolean primary, boolean only) {
        index.constraint = true;
        index.primary = primary;
        index.setTiming(constraint.attributes());
        if (primary) {
            index.table
                    .family(only)
                    .forEach(each -> index.columns()
                            .forEach(column -> each.column(column.name).requireValue(null)));
        }
        if (!only) {
            cloneToPartitions(index);
        }
    }

    private void addForeignKey(
            RelationDraft table, Constraint constraint, ConstraintBody.ForeignKey syntax, List<String> columns) {
        RelationDraft parent = database.relation(syntax.table().name());
        rejectIf(
                parent.kind != Relation.Kind.TABLE && !parent.isPartitioned(),
                WRONG_OBJECT_TYPE,
                "referenced relation \"%s\" is not a table",
                parent.name);
        List<ColumnDraft> referenced = syntax.referenced().names().isEmpty()
                ? parent.primaryKey()
                        .orElseThrow(() -> new BindException(
                                BindException.UNDEFINED_OBJECT,
                                "there is no primary key for referenced table \"" + parent.name + "\""))
                        .columns()
                : withPeriod(syntax.referenced().names(), syntax.referenced()).stream()
                        .map(parent::column)
                        .toList();
        List<String> own = withPeriod(columns, syntax.columns());
        if (own.size() != referenced.size()) {
            throw new BindException("42830", "number of referencing and referenced columns for foreign key disagree");
        }
        ForeignKeyDraft key = new ForeignKeyDraft(
                table,
                constraintName(table, constraint, own, "fkey"),
                syntax,
                own.stream().map(table::column).toList(),
                referenced);
        key.setTiming(constraint.attributes());
        key.validated = !constraint.attributes().contains(Constraint.Attribute.NOT_VALID);
        key.enforced = !constraint.attributes().contains(Constraint.Attribute.NOT_ENFORCED);
    }

    private static List<String> withPeriod(List<String> names, ConstraintBody.KeyColumns columns) {
        return Stream.concat(names.stream(), Stream.ofNullable(columns.period()))
                .toList();
    }

    IndexDraft.Key key(RelationDraft table, IndexElement element) {
        if (element.column() != null) {
            return IndexDraft.Key.of(table.column(element.column()));
        }
        Expression expression = Objects.requireNonNull(element.expression());
        if (expression instanceof ColumnRef column
                && !column.star()
                && table.findColumn(column.names().getLast()).isPresent()) {
            return IndexDraft.Key.of(table.column(column.names().getLast()));
        }
        String label = ExpressionNames.of(expression);
        return new IndexDraft.Key(
                null, binder().expression(expression, table), label.equals("?column?") ? "expr" : label);
    }

    /** A label that occurs twice gets a number. */
    private static List<String> labels(List<IndexDraft.Key> keys) {
        Set<String> labels = new LinkedHashSet<>();
        for (IndexDraft.Key key : keys) {
            int number = 0;
            while (!labels.add(number == 0 ? key.label() : key.label() + number)) {
                number++;
            }
        }
        return List.copyOf(labels);
    }

    private static String indexName(RelationDraft table, @Nullable String given, List<String> columns, String label) {
        return given != null
                ? given
                : DefaultNames.choose(table.name, columns, label, table.schema.relations::containsKey);
    }

    private static String constraintName(
            RelationDraft table, Constraint constraint, List<String> columns, String label) {
        return constraint.name() != null
                ? constraint.name()
                : DefaultNames.choose(
                        table.name,
                        columns,
                        label,
                        name -> table.findConstraint(name).isPresent());
    }

    private DefinitionBinder binder() {
        return new DefinitionBinder(database);
    }
}
