package dev.neki.parser.scope;

import dev.neki.parser.ast.TableRef;

/** A name that stands where a table's can, and what it is there. */
public record TableUse(TableRef table, Role role) {
    /** What a statement does with the name. */
    public enum Role {
        /** A relation in FROM, in USING or in COPY TO. */
        READ,
        /** The target of INSERT, UPDATE, DELETE, MERGE, COPY FROM or TRUNCATE, which is never a common table. */
        WRITTEN,
        /** The relation that CREATE or SELECT INTO makes. */
        CREATED,
        /** A relation that any other statement names, such as ALTER, GRANT or a foreign key. */
        NAMED,
        /** No relation: an item of a WITH clause. */
        COMMON_TABLE,
        /** No relation: the name that an item of FROM goes by, after FOR UPDATE OF. */
        LOCKED_ITEM;

        public boolean isRelation() {
            return this != COMMON_TABLE && this != LOCKED_ITEM;
        }
    }
}
