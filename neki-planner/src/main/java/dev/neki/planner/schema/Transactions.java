package dev.neki.planner.schema;

import dev.neki.parser.ast.TransactionStatement;
import dev.neki.parser.script.Script;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** Finds the statements of a script that ROLLBACK undoes. */
final class Transactions {
    private Transactions() {}

    /** A transaction that is still open at the end counts as committed, since a migration tool commits it. */
    static List<Script.Item> withoutRolledBack(List<Script.Item> items) {
        List<Script.Item> kept = new ArrayList<>();
        Map<String, Deque<Integer>> savepoints = new HashMap<>();
        int begin = -1;
        for (Script.Item item : items) {
            kept.add(item);
            if (!(item instanceof Script.Sql sql && sql.statement() instanceof TransactionStatement control)) {
                continue;
            }
            switch (control) {
                case TransactionStatement.Begin started -> begin = begin < 0 ? kept.size() : begin;
                case TransactionStatement.Commit commit -> begin = commit.chain() ? kept.size() : -1;
                case TransactionStatement.Rollback rollback -> {
                    truncate(kept, begin);
                    begin = rollback.chain() ? kept.size() : -1;
                }
                case TransactionStatement.Savepoint savepoint ->
                    savepoints
                            .computeIfAbsent(savepoint.name(), unused -> new ArrayDeque<>())
                            .push(kept.size());
                case TransactionStatement.Release release ->
                    savepoints.getOrDefault(release.name(), new ArrayDeque<>()).poll();
                case TransactionStatement.RollbackTo rollback ->
                    truncate(
                            kept,
                            Objects.requireNonNullElse(
                                    savepoints
                                            .getOrDefault(rollback.name(), new ArrayDeque<>())
                                            .peek(),
                                    -1));
                default -> {}
            }
        }
        return kept;
    }

    private static void truncate(List<Script.Item> items, int size) {
        if (size >= 0 && size < items.size()) {
            items.subList(size, items.size()).clear();
        }
    }
}
