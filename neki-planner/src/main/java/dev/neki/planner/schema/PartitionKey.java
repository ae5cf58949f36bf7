package dev.neki.planner.schema;

import dev.neki.parser.ast.CreateTable;
import dev.neki.planner.bound.SqlType;
import java.util.List;

/**
 * How a table is partitioned.
 *
 * @param ownOrder whether a key names an operator class or a collation, under which values may compare otherwise than usual
 */
record PartitionKey(CreateTable.Strategy strategy, List<IndexDraft.Key> keys, boolean ownOrder) {
    SqlType type(int index) {
        return keys.get(index).type();
    }
}
