package dev.neki.conformance.transaction;

import com.google.common.graph.GraphBuilder;
import com.google.common.graph.Graphs;
import com.google.common.graph.MutableGraph;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/**
 * What transactions have appended to lists and read from them. Each value is appended once, so the final lists give the order
 * of all writes, and each read shows which of them it follows. An anomaly is a cycle among those dependencies.
 */
final class History {
    /** What one committed transaction has done. Each read is one statement, and has the lists that it saw by their keys. */
    record Transaction(List<Integer> appended, List<Map<Integer, List<Integer>>> reads) {}

    private record Edge(Object from, Object to) {}

    /** Who has overwritten or read whose value. */
    private final MutableGraph<Object> dependencies = GraphBuilder.directed().build();

    /** Who has read a list before whose append to it. */
    private final List<Edge> antiDependencies = new ArrayList<>();

    private final Map<Integer, Integer> writers = new HashMap<>();
    private final List<String> faults = new ArrayList<>();

    /** Takes whether each statement has a snapshot of its own, and so counts as a reader by itself. */
    History(List<Transaction> committed, Map<Integer, List<Integer>> lists, boolean snapshotPerStatement) {
        for (int number = 0; number < committed.size(); number++) {
            for (int value : committed.get(number).appended()) {
                writers.put(value, number);
            }
        }
        List<Integer> stored =
                lists.values().stream().flatMap(List::stream).sorted().toList();
        if (!stored.equals(writers.keySet().stream().sorted().toList())) {
            faults.add("the lists do not hold just the committed values");
            return;
        }
        lists.values()
                .forEach(list -> IntStream.range(1, list.size())
                        .forEach(index -> depend(writers.get(list.get(index - 1)), writers.get(list.get(index)))));
        for (int number = 0; number < committed.size(); number++) {
            Transaction transaction = committed.get(number);
            for (int statement = 0; statement < transaction.reads().size(); statement++) {
                Object reader = snapshotPerStatement ? List.of(number, statement) : number;
                transaction
                        .reads()
                        .get(statement)
                        .forEach((key, seen) -> read(reader, transaction, seen, lists.get(key)));
            }
        }
    }

    private void read(Object reader, Transaction transaction, List<Integer> seen, List<Integer> list) {
        if (seen.size() > list.size() || !list.subList(0, seen.size()).equals(seen)) {
            faults.add(seen + " was read, and does not begin " + list);
            return;
        }
        int others = (int) seen.stream()
                .takeWhile(value -> !transaction.appended().contains(value))
                .count();
        if (others > 0) {
            depend(writers.get(list.get(others - 1)), reader);
        }
        if (others < list.size() && !transaction.appended().contains(list.get(others))) {
            antiDependencies.add(new Edge(reader, writers.get(list.get(others))));
        }
    }

    private void depend(Object earlier, Object later) {
        if (!earlier.equals(later)) {
            dependencies.putEdge(earlier, later);
        }
    }

    /** Returns what no snapshot could show: lost or aborted writes, a transaction in part, or a commit without its causes. */
    List<String> snapshotAnomalies() {
        List<String> found = new ArrayList<>(faults);
        if (Graphs.hasCycle(dependencies)) {
            found.add("transactions depend on each other's writes");
        }
        antiDependencies.stream()
                .distinct()
                .filter(edge -> dependencies.nodes().contains(edge.to())
                        && Graphs.reachableNodes(dependencies, edge.to()).contains(edge.from()))
                .forEach(edge ->
                        found.add(edge.from() + " has missed a write of " + edge.to() + ", on which it depends"));
        return found;
    }

    boolean isSerializable() {
        MutableGraph<Object> all = Graphs.copyOf(dependencies);
        antiDependencies.forEach(edge -> all.putEdge(edge.from(), edge.to()));
        return faults.isEmpty() && !Graphs.hasCycle(all);
    }
}
