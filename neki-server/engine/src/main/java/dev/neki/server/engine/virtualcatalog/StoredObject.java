package dev.neki.server.engine.virtualcatalog;

import dev.neki.parser.ast.Quoting;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.Relation;
import java.util.stream.Stream;

/** A user's relation or index, which has one name and another OID on each shard. */
record StoredObject(int oid, String name, Relation relation) {
    static Stream<StoredObject> all(Catalog catalog) {
        return catalog.userObjects().relations().stream()
                .flatMap(relation -> Stream.concat(
                        Stream.of(new StoredObject(relation.oid(), relation.name(), relation)),
                        relation.indexes().stream()
                                .map(index -> new StoredObject(index.oid(), index.name(), relation))));
    }

    String sql() {
        return Quoting.identifier(relation.schema()) + "." + Quoting.identifier(name);
    }
}
