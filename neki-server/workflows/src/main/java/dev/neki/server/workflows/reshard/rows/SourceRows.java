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
import dev.neki.parser.ast.OperatorCall;
import dev.neki.parser.ast.Or;
import dev.neki.parser.ast.QualifiedName;
import dev.neki.parser.ast.ResultClauses;
import dev.neki.parser.ast.Select;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.server.workflows.reshard.access.AdminTransaction;
import dev.neki.server.workflows.reshard.access.TableScan;
import dev.neki.topology.ShardId;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.LongConsumer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Reads the source rows that a transfer must copy. */
public final class SourceRows {
    /** Moving one tenant moves several keys only under a modulo index, or if their hashes collide. */
    private static final int MAX_KEYS = 1000;

    private SourceRows() {}

    /** Reads all sources at once into a pipe, and returns the number of rows. */
    public static long scan(Transfer transfer, AdminTransaction reader, RowPipe pipe, LongConsumer progress) {
        Select query = query(transfer, reader);
        long count = read(
                transfer,
                transfer.sources(),
                transfer.sourceName(),
                query,
                reader,
                fields -> pipe.add(true, fields),
                progress);
        pipe.finish();
        return count;
    }

    /** Returns a query of the transfer's columns in the rows that it must copy, for a {@link TableScan}. */
    static Select query(Transfer transfer, AdminTransaction reader) {
        Select all = transfer.selectFrom(TableScan.SOURCE);
        return transfer.inPlace()
                ? all.withWhere(movingKeys(
                        transfer, transfer.sources(), transfer.sourceName(), reader, SourceRows::equalWithoutCasts))
                : all;
    }

    /**
     * Returns a condition that matches the keys which move to the transfer's targets. Only the router can compute a
     * key's shard, so this reads all distinct keys of the table. An index can serve the condition, but it may call a user's
     * cast, so it is for a statement that runs wholly as the table's owner.
     */
    public static Expression movingKeys(
            Transfer transfer, List<ShardId> shards, QualifiedName table, AdminTransaction transaction) {
        return movingKeys(
                transfer, shards, table, transaction, (column, text) -> OperatorCall.of(column, "=", Literal.of(text)));
    }

    private static Expression movingKeys(
            Transfer transfer,
            List<ShardId> shards,
            QualifiedName table,
            AdminTransaction transaction,
            BiFunction<ColumnRef, String, Expression> equality) {
        Transfer keys = transfer.keys();
        Set<Expression> conditions = new LinkedHashSet<>();
        Select all = keys.selectFrom(TableScan.SOURCE);
        Select distinct = new Select(
                null,
                true,
                List.of(),
                all.items(),
                null,
                all.from(),
                null,
                List.of(),
                false,
                null,
                List.of(),
                ResultClauses.NONE);
        AtomicBoolean arrives = new AtomicBoolean();
        RowPipe router = RowPipe.of(
                keys,
                transaction,
                (shard, added, literal) -> arrives.set(keys.targets().contains(shard)));
        read(
                keys,
                shards,
                table,
                distinct,
                transaction,
                fields -> {
                    router.add(true, fields);
                    if (arrives.get()
                            && conditions.add(equalTo(keys.columns(), fields, equality))
                            && conditions.size() > MAX_KEYS) {
                        throw new PostgresException(
                                SqlState.PROGRAM_LIMIT_EXCEEDED,
                                "more than " + MAX_KEYS + " keys of " + table.toSql() + " move");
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

    private static Expression equalTo(
            List<String> columns, byte[] @Nullable [] fields, BiFunction<ColumnRef, String, Expression> equality) {
        List<Expression> all = new ArrayList<>();
        for (int index = 0; index < fields.length; index++) {
            byte[] field = fields[index];
            ColumnRef column = ColumnRef.of(columns.get(index));
            all.add(
                    field == null
                            ? new IsTest(column, IsTest.Kind.NULL, false)
                            : equality.apply(column, new String(field, UTF_8)));
        }
        return And.of(all);
    }

    private static long read(
            Transfer transfer,
            List<ShardId> shards,
            QualifiedName table,
            Select query,
            AdminTransaction reader,
            Consumer<byte[] @Nullable []> rows,
            LongConsumer progress) {
        Row row = new Row(transfer.columns().size());
        AtomicLong count = new AtomicLong();
        new TableScan(table, query.toSql()).stream(reader, shards, batch -> {
            for (int offset = batch.start(); offset < batch.end(); offset = row.end()) {
                row.point(batch.bytes(), offset);
                rows.accept(IntStream.range(0, row.width()).mapToObj(row::copy).toArray(byte[][]::new));
            }
            progress.accept(count.addAndGet(batch.count()));
        });
        return count.get();
    }
}
