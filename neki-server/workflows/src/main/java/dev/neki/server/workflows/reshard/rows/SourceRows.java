package dev.neki.server.workflows.reshard.rows;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.neki.eval.row.Row;
import dev.neki.eval.type.ArrayText;
import dev.neki.parser.ast.And;
import dev.neki.parser.ast.ArrayConstructor;
import dev.neki.parser.ast.Case;
import dev.neki.parser.ast.ColumnRef;
import dev.neki.parser.ast.Expression;
import dev.neki.parser.ast.FunctionCall;
import dev.neki.parser.ast.IsTest;
import dev.neki.parser.ast.Literal;
import dev.neki.parser.ast.Or;
import dev.neki.parser.ast.QualifiedName;
import dev.neki.parser.ast.Select;
import dev.neki.planner.catalog.TablePlacement;
import dev.neki.server.workflows.reshard.access.AdminTransaction;
import dev.neki.server.workflows.reshard.access.TableScan;
import dev.neki.topology.KeyType;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.LongConsumer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Reads the source rows that a transfer must copy. */
public final class SourceRows {
    private SourceRows() {}

    /** Reads all sources at once into a pipe, and returns the number of rows that it has read. */
    public static long scan(Transfer transfer, AdminTransaction reader, RowPipe pipe, LongConsumer progress) {
        String query = query(transfer, reader).toSql();
        long count =
                read(transfer, query, transfer.columns().size(), reader, fields -> pipe.add(true, fields), progress);
        pipe.finish();
        return count;
    }

    /**
     * Returns a query of the transfer's columns, for a {@link TableScan}. Only the router can compute a key's shard, so for a
     * move in place it also has the rows that stay, unless only one key moves.
     */
    static Select query(Transfer transfer, AdminTransaction reader) {
        Select all = transfer.selectFrom(TableScan.SOURCE);
        // The other spellings of a citext key are not among the distinct ones.
        boolean isCaseless = transfer.content() instanceof Transfer.Rows(TablePlacement rows)
                && rows.key().stream().anyMatch(part -> part.type() == KeyType.CITEXT);
        return transfer.method() == Transfer.Method.ONE_KEY_IN_PLACE && !isCaseless
                ? all.withWhere(movingKeys(transfer.keys(), reader))
                : all;
    }

    /** Reads all distinct keys of a table, and returns a condition that matches those which move. */
    private static Expression movingKeys(Transfer keys, AdminTransaction reader) {
        Set<Expression> conditions = new LinkedHashSet<>();
        KeyPositions positions = new KeyPositions(keys);
        String distinct =
                "SELECT DISTINCT * FROM (" + keys.selectFrom(TableScan.SOURCE).toSql() + ") AS keys";
        read(
                keys,
                distinct,
                keys.columns().size(),
                reader,
                fields -> {
                    if (positions.moves(fields)) {
                        conditions.add(equalTo(keys.columns(), fields));
                    }
                },
                count -> {});
        return conditions.isEmpty() ? Literal.FALSE : Or.of(List.copyOf(conditions));
    }

    /**
     * Compares by the default equality of the column's type. The operator {@code =} would prefer an enum's implicit cast
     * to text, which would run as whoever fetches the rows. The CASE turns a domain into its base type, so no check runs.
     */
    private static Expression equalWithoutCasts(ColumnRef column, String text) {
        Expression value = new Case(null, List.of(new Case.When(Literal.TRUE, column)), null);
        return FunctionCall.of(
                QualifiedName.system("array_eq"),
                List.of(new ArrayConstructor(List.of(value)), Literal.of("{" + ArrayText.inQuotes(text) + "}")));
    }

    private static Expression equalTo(List<String> columns, byte[] @Nullable [] fields) {
        List<Expression> all = new ArrayList<>();
        for (int index = 0; index < fields.length; index++) {
            byte[] field = fields[index];
            ColumnRef column = ColumnRef.of(columns.get(index));
            all.add(
                    field == null
                            ? new IsTest(column, IsTest.Kind.NULL, false)
                            : equalWithoutCasts(column, new String(field, UTF_8)));
        }
        return And.of(all);
    }

    /** Passes on the rows of a query of the transfer's source table, which has so many columns, and returns their number. */
    static long read(
            Transfer transfer,
            String query,
            int width,
            AdminTransaction reader,
            Consumer<byte[] @Nullable []> rows,
            LongConsumer progress) {
        Row row = new Row(width);
        AtomicLong count = new AtomicLong();
        new TableScan(transfer.sourceName(), query).stream(reader, transfer.sources(), batch -> {
            for (int offset = batch.start(); offset < batch.end(); offset = row.end()) {
                row.point(batch.bytes(), offset);
                rows.accept(IntStream.range(0, row.width()).mapToObj(row::copy).toArray(byte[][]::new));
            }
            progress.accept(count.addAndGet(batch.count()));
        });
        return count.get();
    }
}
