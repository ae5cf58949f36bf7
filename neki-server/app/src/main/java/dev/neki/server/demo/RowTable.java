package dev.neki.server.demo;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** The column names and first rows of a result, and how many rows it had. */
public record RowTable(List<List<String>> lines, long count) {
    /** Reads a result, and keeps so many of its rows. */
    public static RowTable of(ResultSet rows, int shown) throws SQLException {
        int width = rows.getMetaData().getColumnCount();
        List<String> names = new ArrayList<>();
        for (int column = 1; column <= width; column++) {
            names.add(rows.getMetaData().getColumnLabel(column));
        }
        List<List<String>> lines = new ArrayList<>(List.of(names));
        long count = 0;
        while (rows.next()) {
            if (count++ < shown) {
                List<String> line = new ArrayList<>();
                for (int column = 1; column <= width; column++) {
                    line.add(Objects.toString(rows.getString(column), ""));
                }
                lines.add(line);
            }
        }
        return new RowTable(lines, count);
    }

    /** Returns the rows in aligned columns. */
    public String format() {
        List<String> text = new ArrayList<>();
        for (List<String> line : lines) {
            text.add(joined(" | ", column -> ("%-" + width(column) + "s").formatted(line.get(column))));
        }
        text.add(1, joined("-+-", column -> "-".repeat(width(column))));
        if (count >= lines.size()) {
            text.add("...");
        }
        return String.join("\n", text);
    }

    private String joined(String separator, IntFunction<String> cell) {
        return IntStream.range(0, lines.getFirst().size())
                .mapToObj(cell)
                .collect(Collectors.joining(separator))
                .stripTrailing();
    }

    private int width(int column) {
        return lines.stream().mapToInt(line -> line.get(column).length()).max().orElseThrow();
    }
}
