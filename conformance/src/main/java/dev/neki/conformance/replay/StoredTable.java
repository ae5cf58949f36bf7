package dev.neki.conformance.replay;

import dev.neki.parser.ast.Quoting;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * A table of the plain server, whose rows can be stored in another order.
 *
 * @param columns those that an INSERT can set, as SQL
 * @param rows in the order in which they are stored
 */
record StoredTable(String name, String columns, List<Row> rows) {
    /** A row's place in the table, and its values as one text. */
    record Row(String ctid, String text) {}

    private static final String LOCKED = """
            SELECT format('%I.%I', nspname, relname) FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
            WHERE c.oid >= 16384 AND relkind = 'r' AND c.oid IN (SELECT relation FROM pg_locks WHERE pid = pg_backend_pid())
            ORDER BY 1""";

    /** Returns the names of the tables that the session's transaction has used. */
    static List<String> namesUsedIn(Line postgres) {
        return postgres.column(LOCKED);
    }

    static StoredTable read(Line postgres, String name) {
        List<String> columns = postgres.column("SELECT quote_ident(attname) FROM pg_attribute WHERE attrelid = "
                + Quoting.string(name) + "::regclass AND attnum > 0 AND NOT attisdropped AND attgenerated = ''");
        List<Row> rows = postgres.rows("SELECT ctid, ROW(t.*)::text FROM ONLY " + name + " t").stream()
                .map(row -> new Row(row.getFirst(), row.getLast()))
                .toList();
        return new StoredTable(name, String.join(", ", columns), rows);
    }

    /** Returns the query for the text of each row. */
    String textQuery() {
        return textQuery(name);
    }

    static String textQuery(String name) {
        return "SELECT ROW(t.*)::text FROM ONLY " + name + " t";
    }

    /** Returns this table's own rows in the order of these texts. Rows that the texts lack come last. */
    List<Row> inOrderOf(List<String> texts) {
        Map<String, Deque<Row>> left = new HashMap<>();
        rows.forEach(row ->
                left.computeIfAbsent(row.text(), text -> new ArrayDeque<>()).add(row));
        List<Row> order = new ArrayList<>();
        for (String text : texts) {
            Deque<Row> equal = left.get(text);
            if (equal != null && !equal.isEmpty()) {
                order.add(equal.remove());
            }
        }
        left.values().stream().flatMap(Collection::stream).forEach(order::add);
        return order;
    }

    /** Returns the rows sorted by some keys, with those that tie in the given order; in stored order if the keys are not this table's. */
    List<Row> stablySorted(Line postgres, List<Row> order, String keys) {
        return inOrderOf(postgres.undoing(() -> postgres.column("""
                %s LEFT JOIN unnest(%s) WITH ORDINALITY wanted (replay_ctid, replay_place) ON replay_ctid = t.ctid
                ORDER BY %s, replay_place""".formatted(textQuery(), ctids(order), keys))));
    }

    private static String ctids(List<Row> order) {
        return "string_to_array("
                + Quoting.string(String.join(" ", order.stream().map(Row::ctid).toList())) + ", ' ')::tid[]";
    }

    /** Returns the statement that deletes the rows and inserts them in this order. */
    String rewrite(List<Row> order) {
        return """
                WITH deleted AS (DELETE FROM ONLY %1$s RETURNING ctid AS replay_ctid, %2$s)
                INSERT INTO %1$s (%2$s) OVERRIDING SYSTEM VALUE SELECT %2$s FROM deleted
                LEFT JOIN unnest(%3$s) WITH ORDINALITY wanted (replay_ctid, replay_place)
                  USING (replay_ctid) ORDER BY replay_place""".formatted(name, columns, ctids(order));
    }
}
