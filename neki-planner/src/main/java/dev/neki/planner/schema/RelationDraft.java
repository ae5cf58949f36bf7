package dev.neki.planner.schema;

import dev.neki.parser.ast.PartitionBound;
import dev.neki.planner.bound.SqlType;
import dev.neki.planner.catalog.Attribute;
import dev.neki.planner.catalog.ForeignKey;
import dev.neki.planner.catalog.Index;
import dev.neki.planner.catalog.PgSchema;
import dev.neki.planner.catalog.PgType;
import dev.neki.planner.catalog.Policy;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.catalog.Rule;
import dev.neki.planner.catalog.Trigger;
import dev.neki.planner.plan.BindException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A table, view, sequence or composite type. */
final class RelationDraft extends SchemaMember {
    final Relation.Kind kind;
    final @Nullable TypeDraft rowType;
    final List<ColumnDraft> columns = new ArrayList<>();
    final List<TablePart> tableParts = new ArrayList<>();
    final Map<String, String> options = new LinkedHashMap<>();

    /** What it inherits from or is a partition of, or the composite type of a typed table. */
    final List<RelationDraft> parents = new ArrayList<>();

    final Set<RelationDraft> children = new LinkedHashSet<>();

    /** The objects that the expressions of its partition key use. */
    final Set<DraftObject> keyNeeds = new LinkedHashSet<>();

    String ownerRole = DatabaseDraft.OWNER;
    boolean partition;
    boolean rowSecurity;
    boolean forceRowSecurity;

    /** Whether its columns are unknown, because its query uses what the catalog lacks. The binder does not see it. */
    boolean omitted;

    @Nullable
    StoredSql query;

    /** The column that a sequence belongs to. */
    @Nullable
    ColumnDraft owner;

    @Nullable
    ForeignDraft server;

    @Nullable
    PartitionKey partitionKey;

    /** Which rows it takes, if it is a partition. */
    @Nullable
    PartitionBound bound;

    /** The parameters of a sequence. */
    Relation.@Nullable Sequence sequence;

    private int lastColumn;

    RelationDraft(DatabaseDraft database, NamespaceDraft schema, String name, Relation.Kind kind) {
        super(database, schema, name);
        this.kind = kind;
        schema.claim(name, this);
        rowType = kind == Relation.Kind.SEQUENCE ? null : new TypeDraft(database, schema, name);
        if (rowType != null) {
            rowType.relation = oid;
            rowType.join(this);
            rowType.define(PgType.Kind.COMPOSITE, 'C');
        }
        changed();
    }

    /** Has the relation published anew before the binder next looks. */
    void changed() {
        database.changed(this);
    }

    Optional<ColumnDraft> findColumn(String column) {
        for (ColumnDraft each : columns) {
            if (each.name.equals(column)) {
                return Optional.of(each);
            }
        }
        return Optional.empty();
    }

    ColumnDraft column(String column) {
        return findColumn(column)
                .orElseThrow(() -> new BindException(
                        BindException.UNDEFINED_COLUMN,
                        "column \"" + column + "\" of relation \"" + name + "\" does not exist"));
    }

    Optional<ColumnDraft> column(int number) {
        for (ColumnDraft each : columns) {
            if (each.number == number) {
                return Optional.of(each);
            }
        }
        return Optional.empty();
    }

    void requireNoColumn(String column) {
        if (findColumn(column).isPresent()) {
            throw new BindException("42701", "column \"" + column + "\" of relation \"" + name + "\" already exists");
        }
    }

    ColumnDraft addColumn(String column, SqlType type) {
        requireNoColumn(column);
        columns.add(new ColumnDraft(this, ++lastColumn, column, type));
        changed();
        return columns.getLast();
    }

    <T extends TablePart> Stream<T> all(Class<T> kindOfPart) {
        return tableParts.stream().filter(kindOfPart::isInstance).map(kindOfPart::cast);
    }

    <T extends TablePart> Optional<T> find(Class<T> kindOfPart, String partName) {
        return all(kindOfPart).filter(each -> each.name.equals(partName)).findFirst();
    }

    /** Returns the triggers and foreign keys that a partition has because a table above it does. */
    <T extends TablePart> Stream<T> cloned(Class<T> kindOfPart) {
        return parents.stream()
                .filter(parent -> partition)
                .flatMap(parent -> Stream.concat(parent.all(kindOfPart), parent.cloned(kindOfPart)))
                .filter(part -> part.appliesToPartitions()
                        && find(part.getClass(), part.name).isEmpty());
    }

    Optional<TablePart> findConstraint(String constraint) {
        return tableParts.stream()
                .filter(each -> each.isConstraint() && each.name.equals(constraint))
                .findFirst();
    }

    Optional<IndexDraft> primaryKey() {
        return all(IndexDraft.class).filter(index -> index.primary).findFirst();
    }

    /** Returns this relation, and unless {@code only} all that inherit from it, each once and after one of its parents. */
    List<RelationDraft> family(boolean only) {
        if (only || children.isEmpty()) {
            return List.of(this);
        }
        List<RelationDraft> family = new ArrayList<>(List.of(this));
        Set<RelationDraft> seen = new HashSet<>(family);
        for (int index = 0; index < family.size(); index++) {
            family.get(index).children.stream().filter(seen::add).forEach(family::add);
        }
        return family;
    }

    void addParent(RelationDraft parent, boolean asPartition) {
        if (family(false).contains(parent)) {
            throw new BindException("42P07", "circular inheritance not allowed");
        }
        parents.add(parent);
        parent.children.add(this);
        partition = asPartition;
        if (asPartition) {
            join(parent);
            columns.forEach(column -> column.local = false);
        } else {
            dependOnParents();
        }
    }

    void removeParent(RelationDraft parent) {
        parents.remove(parent);
        parent.children.remove(this);
        partition = false;
        bound = null;
        leave(parent);
        dependOnParents();
        columns.forEach(column -> column.local |= !inherits(column.name));
        for (TablePart part : tableParts) {
            parent.tableParts.forEach(part::leave);
            if (part instanceof IndexDraft index) {
                index.attached = false;
            }
        }
    }

    /** A partition is dropped with its table, and so does not depend on it. */
    void dependOnParents() {
        List<DraftObject> needed = new ArrayList<>(keyNeeds);
        needed.addAll(partition ? List.of() : parents);
        Stream.ofNullable(server).forEach(needed::add);
        dependOn(needed);
    }

    boolean inherits(String column) {
        return parents.stream().anyMatch(parent -> parent.findColumn(column).isPresent());
    }

    @Override
    void move(NamespaceDraft newSchema, String newName) {
        newSchema.claim(newName, this);
        schema.relations.remove(name);
        if (!newSchema.equals(schema)) {
            all(IndexDraft.class).forEach(index -> {
                schema.relations.remove(index.name);
                newSchema.claim(index.name, index);
            });
            columns.stream()
                    .flatMap(column -> Stream.ofNullable(column.sequence).filter(owned -> column.equals(owned.owner)))
                    .forEach(owned -> owned.move(newSchema, owned.name));
        }
        if (rowType != null) {
            rowType.move(newSchema, newName);
        }
        super.move(newSchema, newName);
    }

    /** The binder gets the columns and the primary key. Without its query, a view is bound by name, and stays so in others' queries. */
    @Override
    void publish() {
        if (omitted) {
            database.editor.remove(oid);
        } else {
            database.editor.put(outline());
        }
    }

    /** Returns the relation with only its columns and its primary key. */
    Relation outline() {
        return outline(primaryKey().map(List::<TablePart>of).orElse(List.of()));
    }

    /** Returns the relation with only its columns and these parts. */
    Relation outline(List<TablePart> included) {
        List<Attribute> attributes = new ArrayList<>(columns.size());
        columns.forEach(column -> attributes.add(column.toAttribute(null)));
        return toRelation(attributes, included, null);
    }

    boolean isForeign() {
        return kind == Relation.Kind.FOREIGN_TABLE || kind == Relation.Kind.CONNECTOR_TABLE;
    }

    boolean isTemporary() {
        return schema.name().equals(PgSchema.TEMPORARY);
    }

    boolean isTyped() {
        return parents.stream().anyMatch(parent -> parent.kind == Relation.Kind.COMPOSITE_TYPE);
    }

    boolean isPartitioned() {
        return kind == Relation.Kind.PARTITIONED_TABLE;
    }

    /** Returns all of the relation, with its SQL written in the names that objects have now. */
    Relation complete() {
        return toRelation(
                columns.stream()
                        .map(column -> column.toAttribute(StoredSql.sqlOf(column.value())))
                        .toList(),
                partition
                        ? Stream.concat(tableParts.stream(), cloned(TablePart.class))
                                .toList()
                        : tableParts,
                StoredSql.sqlOf(query));
    }

    private Relation toRelation(List<Attribute> attributes, List<TablePart> included, @Nullable String viewSql) {
        List<TablePart> byName = new ArrayList<>(included);
        byName.sort(Comparator.comparing(part -> part.name));
        List<String> settings = new ArrayList<>();
        options.forEach((option, value) -> settings.add(option + "=" + value));
        List<Integer> inherited = new ArrayList<>();
        for (RelationDraft parent : parents) {
            if (parent.kind != Relation.Kind.COMPOSITE_TYPE) {
                inherited.add(parent.oid);
            }
        }
        List<Rule> rules = entries(byName, Rule.class);
        rules.removeIf(rule -> rule.firing() == Trigger.Firing.DISABLED);
        return new Relation(
                oid,
                schema.name(),
                name,
                kind,
                ownerRole,
                rowType == null ? 0 : rowType.oid,
                attributes,
                entries(included, Index.class),
                entries(included, ForeignKey.class),
                entries(included, Relation.Check.class),
                entries(byName, Trigger.class),
                rowSecurity,
                forceRowSecurity,
                entries(byName, Policy.class),
                settings,
                List.of(),
                partition,
                inherited,
                rules,
                viewSql,
                sequence,
                false);
    }

    private <T> List<T> entries(List<TablePart> parts, Class<T> entry) {
        List<T> entries = new ArrayList<>();
        for (TablePart part : parts) {
            if (part.entryClass().equals(entry)) {
                entries.add(entry.cast(part.entryOn(this)));
            }
        }
        return entries;
    }

    @Override
    void remove() {
        super.remove();
        schema.relations.remove(name);
        parents.forEach(parent -> parent.children.remove(this));
        if (owner != null && equals(owner.sequence)) {
            owner.sequence = null;
        }
    }

    @Override
    String describe() {
        return switch (kind) {
                    case VIEW -> "view ";
                    case MATERIALIZED_VIEW -> "materialized view ";
                    case SEQUENCE -> "sequence ";
                    case COMPOSITE_TYPE -> "type ";
                    case TABLE, PARTITIONED_TABLE, FOREIGN_TABLE, CONNECTOR_TABLE -> "table ";
                }
                + name;
    }
}
