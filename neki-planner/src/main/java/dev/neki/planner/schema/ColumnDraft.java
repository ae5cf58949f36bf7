package dev.neki.planner.schema;

import dev.neki.planner.bound.SqlType;
import dev.neki.planner.catalog.Attribute;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A column of a relation. */
final class ColumnDraft extends DraftObject {
    final RelationDraft table;
    final int number;
    String name;

    /** Whether the table declares it itself, and does not only inherit it. */
    boolean local;

    /** The name of its NOT NULL constraint. */
    @Nullable
    String notNull;

    /** Whether that constraint is NOT VALID, so that old rows may hold NULL. */
    boolean unvalidated;

    /** False under NO INHERIT. */
    boolean notNullInherited = true;

    Attribute.Identity identity = Attribute.Identity.NONE;
    Attribute.Generated generated = Attribute.Generated.NONE;

    /** The sequence of an identity, or the one that is OWNED BY it. */
    @Nullable
    RelationDraft sequence;

    private SqlType type;
    private @Nullable Default value;

    ColumnDraft(RelationDraft table, int number, String name, SqlType type) {
        this.table = table;
        this.number = number;
        this.name = name;
        this.type = type;
        setType(type);
        join(table);
    }

    SqlType type() {
        return type;
    }

    void setType(SqlType newType) {
        type = newType;
        dependOn(table.database.drafts(type.oid(), type.collation()));
    }

    /** Returns the default, or the expression of a generated column. */
    @Nullable
    StoredSql value() {
        return value == null ? null : value.sql;
    }

    void setValue(@Nullable StoredSql sql, Attribute.Generated kind) {
        if (value != null) {
            leave(value);
            drop(List.of(value), false);
        }
        generated = kind;
        value = sql == null ? null : new Default(sql);
        if (value != null && kind != Attribute.Generated.NONE) {
            join(value);
        }
    }

    boolean isGeneratedFrom(ColumnDraft other) {
        return generated != Attribute.Generated.NONE
                && value != null
                && value.sql.needs().contains(other);
    }

    void requireValue(@Nullable String constraint) {
        if (notNull == null) {
            notNull = constraint != null ? constraint : DefaultNames.join(table.name, name, "not_null");
        }
        unvalidated = false;
    }

    /** Makes this the owner of a sequence, which is then dropped with it. */
    void own(RelationDraft owned) {
        sequence = owned;
        owned.owner = this;
        owned.join(this);
    }

    /** Gives a partition's column the identity of its table's, if that has one. The sequence stays the table's. */
    void shareIdentity(ColumnDraft source) {
        if (source.identity != Attribute.Identity.NONE) {
            identity = source.identity;
        }
    }

    void dropIdentity() {
        identity = Attribute.Identity.NONE;
        sequence = null;
    }

    Attribute toAttribute(@Nullable String valueSql) {
        return new Attribute(
                number,
                name,
                type.oid(),
                type.modifier(),
                type.collation(),
                notNull != null && !unvalidated,
                valueSql,
                identity,
                generated,
                sequence == null ? 0 : sequence.oid);
    }

    @Override
    String describe() {
        return "column " + name + " of " + table.describe();
    }

    @Override
    void remove() {
        table.columns.remove(this);
        table.changed();
    }

    /** A default depends on objects by itself: dropping its function with CASCADE leaves the column. */
    private final class Default extends DraftObject {
        final StoredSql sql;

        Default(StoredSql sql) {
            this.sql = sql;
            dependOn(sql.needs());
            join(ColumnDraft.this);
        }

        @Override
        String describe() {
            return "the default of " + ColumnDraft.this.describe();
        }

        @Override
        void remove() {
            value = null;
        }
    }
}
