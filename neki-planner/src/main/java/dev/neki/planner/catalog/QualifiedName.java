package dev.neki.planner.catalog;

import dev.neki.parser.ast.Quoting;
import org.jspecify.annotations.Nullable;

/** The name of an object in a schema. Unlike an OID, it is the same on every shard. */
public record QualifiedName(String schema, String name) implements Comparable<QualifiedName> {
    public static QualifiedName of(Relation relation) {
        return new QualifiedName(relation.schema(), relation.name());
    }

    /** Written out, like the hash: a record's own are slow until the JIT compiler has seen them, and each lookup needs them. */
    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof QualifiedName that && name.equals(that.name) && schema.equals(that.schema);
    }

    @Override
    public int hashCode() {
        return 31 * schema.hashCode() + name.hashCode();
    }

    @Override
    public int compareTo(QualifiedName other) {
        return schema.equals(other.schema) ? name.compareTo(other.name) : schema.compareTo(other.schema);
    }

    /** Returns {@code schema.name}, with quotes where SQL needs them. */
    @Override
    public String toString() {
        return Quoting.shown(schema) + "." + Quoting.shown(name);
    }
}
