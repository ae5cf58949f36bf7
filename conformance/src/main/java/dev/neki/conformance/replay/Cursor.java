package dev.neki.conformance.replay;

import dev.neki.parser.ast.CursorStatement.Fetch;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.stream.IntStream;

/** Follows a cursor through its FETCHes and MOVEs, to tell whether all that the router has fetched fits one valid result. */
final class Cursor {
    private final TieGroups result;
    private final NavigableMap<Integer, String> fetched = new TreeMap<>();
    private boolean isConsistent = true;

    /** As in Postgres: 0 is before the first row, and one more than the number of rows is after the last. */
    private int position;

    Cursor(TieGroups result) {
        this.result = result;
    }

    /** Takes a FETCH or MOVE that has succeeded, and the rows that the router gave. */
    void follow(Fetch fetch, List<String> rows) {
        List<Integer> places = move(fetch);
        if (fetch.move()) {
            return;
        }
        isConsistent &= places.size() == rows.size();
        for (int index = 0; isConsistent && index < rows.size(); index++) {
            String before = fetched.put(places.get(index) - 1, rows.get(index));
            isConsistent = before == null || before.equals(rows.get(index));
        }
    }

    boolean isValid() {
        return isConsistent && result.admit(fetched);
    }

    /** Returns the positions of the rows that the statement fetches, in order. */
    private List<Integer> move(Fetch fetch) {
        int from = position;
        int end = result.size() + 1;
        int count = Math.clamp(fetch.count(), -end, end);
        int target = switch (fetch.direction()) {
            case FORWARD, RELATIVE -> from + count;
            case BACKWARD -> from - count;
            case ABSOLUTE -> count < 0 ? end + count : count;
        };
        position = Math.clamp(target, 0, end);
        int step = Integer.signum(position - from);
        boolean jumps = fetch.direction() == Fetch.Direction.ABSOLUTE || fetch.direction() == Fetch.Direction.RELATIVE;
        IntStream passed = jumps || step == 0
                ? IntStream.of(position)
                : IntStream.rangeClosed(1, Math.abs(position - from)).map(steps -> from + steps * step);
        return passed.filter(place -> place > 0 && place < end).boxed().toList();
    }
}
