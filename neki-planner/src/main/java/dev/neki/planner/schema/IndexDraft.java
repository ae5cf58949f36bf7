package dev.neki.planner.schema;

import dev.neki.planner.bound.SqlType;
import dev.neki.planner.catalog.Index;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** An index, with the constraint of the same name if it backs one. */
final class IndexDraft extends TablePart {
    final int oid;
    final String method;
    final List<Key> keys;
    final @Nullable StoredSql predicate;
    List<Key> included = List.of();
    boolean unique;
    boolean primary;
    boolean exclusion;
    boolean nullsNotDistinct;
    boolean constraint;

    /** Whether it is a partition of an index of the partitioned table. */
    boolean attached;

    /**
     * A column, or else an expression.
     *
     * @param label what the key adds to a name that Postgres chooses
     */
    record Key(@Nullable ColumnDraft column, @Nullable StoredSql expression, String label) {
        static Key of(ColumnDraft column) {
            return new Key(column, null, column.name);
        }

        Set<DraftObject> needs() {
            return column != null
                    ? Set.of(column)
                    : Objects.requireNonNull(expression).needs();
        }

        SqlType type() {
            return column != null
                    ? column.type()
                    : Objects.requireNonNull(expression).type();
        }

        Index.Key entry() {
            SqlType type = type();
            return new Index.Key(
                    column == null ? null : column.name,
                    StoredSql.sqlOf(expression),
                    type.oid(),
                    type.collation(),
                    0,
                    null);
        }
    }

    IndexDraft(RelationDraft table, String name, String method, List<Key> keys, @Nullable StoredSql predicate) {
        super(table, name);
        this.oid = table.database.nextOid();
        this.method = method;
        this.keys = keys;
        this.predicate = predicate;
        table.schema.claim(name, this);
        List<DraftObject> used = new ArrayList<>(predicate == null ? Set.of() : predicate.needs());
        keys.forEach(key -> used.addAll(key.needs()));
        use(used);
    }

    /** Adds the columns of INCLUDE. */
    void include(List<Key> columns) {
        included = columns;
        columns.stream().flatMap(key -> Stream.ofNullable(key.column)).forEach(this::join);
    }

    void attachTo(IndexDraft parent) {
        attached = true;
        join(parent);
    }

    List<ColumnDraft> columns() {
        return keys.stream().flatMap(key -> Stream.ofNullable(key.column)).toList();
    }

    @Override
    boolean isConstraint() {
        return constraint;
    }

    @Override
    void rename(String newName) {
        table.schema.relations.remove(name);
        table.schema.claim(newName, this);
        super.rename(newName);
    }

    @Override
    Class<Index> entryClass() {
        return Index.class;
    }

    @Override
    Index entry() {
        return new Index(
                oid,
                name,
                method,
                keys.stream().map(Key::entry).toList(),
                StoredSql.sqlOf(predicate),
                unique,
                primary,
                exclusion,
                nullsNotDistinct,
                true,
                false,
                constraint ? name : null,
                deferrable,
                initiallyDeferred);
    }

    @Override
    void remove() {
        super.remove();
        table.schema.relations.remove(name);
    }
}
