package dev.neki.planner.schema;

import dev.neki.planner.bound.SqlType;
import dev.neki.planner.catalog.Attribute;
import dev.neki.planner.catalog.ForeignKey;
import dev.neki.planner.catalog.Index;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.catalog.Trigger;
import dev.neki.planner.catalog.TypeNames;
import dev.neki.planner.plan.BindException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A relation that later statements may still add to. */
final class RelationDraft {
    final int oid;
    final String schema;
    final String name;
    final Relation.Kind kind;
    final int rowType;
    final List<Attribute> columns = new ArrayList<>();
    final List<Index> indexes = new ArrayList<>();
    final List<ForeignKey> foreignKeys = new ArrayList<>();
    final List<Relation.Check> checks = new ArrayList<>();
    final List<Trigger> triggers = new ArrayList<>();
    final List<String> options = new ArrayList<>();
    final List<Integer> parents = new ArrayList<>();
    boolean partition;

    @Nullable
    String viewSql;

    Relation.@Nullable Sequence sequence;

    RelationDraft(int oid, String schema, String name, Relation.Kind kind, int rowType) {
        this.oid = oid;
        this.schema = schema;
        this.name = name;
        this.kind = kind;
        this.rowType = rowType;
    }

    String sqlName() {
        return TypeNames.qualified(schema, name);
    }

    Optional<Attribute> findColumn(String column) {
        return columns.stream().filter(each -> each.name().equals(column)).findFirst();
    }

    Attribute column(String column) {
        return findColumn(column)
                .orElseThrow(() -> new BindException(
                        BindException.UNDEFINED_COLUMN,
                        "column \"" + column + "\" of relation \"" + name + "\" does not exist"));
    }

    /** Adds a column, unless the relation has inherited one of its name. */
    void addColumn(String column, SqlType type) {
        if (findColumn(column).isEmpty()) {
            columns.add(new Attribute(
                    columns.size() + 1,
                    column,
                    type.oid(),
                    type.modifier(),
                    type.collation(),
                    false,
                    null,
                    Attribute.Identity.NONE,
                    Attribute.Generated.NONE,
                    0));
        }
    }

    void setNotNull(String column, boolean notNull) {
        Attribute old = column(column);
        columns.set(
                old.number() - 1,
                new Attribute(
                        old.number(),
                        column,
                        old.type(),
                        old.typmod(),
                        old.collation(),
                        notNull,
                        old.defaultSql(),
                        old.identity(),
                        old.generated(),
                        old.sequence()));
    }

    /** Says where a column's value comes from when a statement gives none. */
    void setSource(
            String column,
            @Nullable String sql,
            Attribute.Identity identity,
            Attribute.Generated generated,
            int ownedSequence) {
        Attribute old = column(column);
        columns.set(
                old.number() - 1,
                new Attribute(
                        old.number(),
                        column,
                        old.type(),
                        old.typmod(),
                        old.collation(),
                        old.notNull() || ownedSequence != 0,
                        sql,
                        identity,
                        generated,
                        ownedSequence));
    }

    Relation toRelation() {
        return new Relation(
                oid,
                schema,
                name,
                kind,
                SchemaDraft.OWNER,
                rowType,
                columns,
                indexes,
                foreignKeys,
                checks,
                triggers,
                false,
                false,
                List.of(),
                options,
                List.of(),
                partition,
                parents,
                List.of(),
                viewSql,
                sequence,
                false);
    }
}
