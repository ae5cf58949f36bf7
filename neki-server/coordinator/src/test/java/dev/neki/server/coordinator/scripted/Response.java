package dev.neki.server.coordinator.scripted;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.neki.eval.Settings;
import dev.neki.eval.type.Types;
import dev.neki.eval.type.ValueType;
import dev.neki.pgwire.BackendMessage;
import dev.neki.pgwire.ColumnDescription;
import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.Formats;
import dev.neki.pgwire.Values;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What a scripted shard replies to a statement that succeeds.
 *
 * @param columns null if the statement returns no rows
 * @param rows each value as Postgres prints it. It is converted if the Bind asks for the binary format
 * @param tag null for {@code SELECT} with the number of rows
 * @param parameterTypes what a Describe reports, or null for the types that the Parse has named
 */
public record Response(
        @Nullable List<ColumnDescription> columns,
        List<List<@Nullable String>> rows,
        @Nullable String tag,
        @Nullable List<Integer> parameterTypes,
        List<Diagnostic> notices) {
    private static final int TEXT = 25;

    /** Makes a response with no rows, such as {@code UPDATE 3}. */
    public static Response ofTag(String tag) {
        return new Response(null, List.of(), tag, null, List.of());
    }

    /** Makes a response with one text column and one row. */
    public static Response ofValue(Object value) {
        return ofColumn("?column?", TEXT).row(value);
    }

    /** Starts a response that has rows. */
    public static Response ofColumn(String name, int typeOid) {
        return new Response(List.of(), List.of(), null, null, List.of()).column(name, typeOid);
    }

    public Response column(String name, int typeOid) {
        List<ColumnDescription> known = Objects.requireNonNullElse(columns, List.of());
        return new Response(append(known, ColumnDescription.of(name, typeOid, -1)), rows, tag, parameterTypes, notices);
    }

    public Response row(@Nullable Object... values) {
        List<@Nullable String> row = Arrays.stream(values)
                .map(value -> Objects.toString(value, null))
                .toList();
        return new Response(columns, append(rows, row), tag, parameterTypes, notices);
    }

    public Response withTag(String wanted) {
        return new Response(columns, rows, wanted, parameterTypes, notices);
    }

    public Response withParameterTypes(Integer... types) {
        return new Response(columns, rows, tag, List.of(types), notices);
    }

    public Response withNotice(Diagnostic notice) {
        return new Response(columns, rows, tag, parameterTypes, append(notices, notice));
    }

    /** Returns the response to a statement without a script: a write changes one row, and a query finds none. */
    static Response defaultFor(ReceivedStatement statement) {
        String keyword = statement.keyword();
        return switch (keyword) {
            case "INSERT" -> ofTag("INSERT 0 1");
            case "UPDATE", "DELETE", "MERGE", "COPY" -> ofTag(keyword + " 1");
            case "SELECT", "WITH", "TABLE", "VALUES" -> ofColumn("?column?", TEXT);
            default -> ofTag(keyword);
        };
    }

    String commandTag() {
        return tag == null ? "SELECT " + rows.size() : tag;
    }

    BackendMessage.DataRow dataRow(int index, Formats formats) {
        List<byte @Nullable []> fields = new ArrayList<>();
        for (String text : rows.get(index)) {
            int column = fields.size();
            if (text != null && formats.isBinary(column)) {
                ValueType type =
                        Types.get(Objects.requireNonNull(columns).get(column).typeOid());
                fields.add(type.encode(type.parse(text, Settings.DEFAULT).orElseThrow()));
            } else {
                fields.add(text == null ? null : text.getBytes(UTF_8));
            }
        }
        return new BackendMessage.DataRow(Values.of(fields));
    }

    private static <T> List<T> append(List<T> list, T last) {
        return Stream.concat(list.stream(), Stream.of(last)).toList();
    }
}
