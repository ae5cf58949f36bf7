package dev.neki.server.workflows.reshard.rows;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.neki.parser.ast.Quoting;
import dev.neki.pgwire.Diagnostic;
import dev.neki.server.workflows.reshard.access.AdminDatabase;
import dev.neki.server.workflows.reshard.access.AdminTransaction;
import dev.neki.server.workflows.reshard.access.TableScan;
import dev.neki.topology.Placement;
import dev.neki.topology.ShardId;
import java.math.BigInteger;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Compares shadows with their sources, by the number of rows and the sum of the rows' hashes. */
public final class Checksums {
    private static final String ENTRY_SUM = "SELECT count(*), coalesce(sum(hash # (owner >> 1)), 0) FROM source";
    private static final String ROW_HASH =
            "('x' || encode(substr(sha256(convert_to(ROW(copied.*)::text, 'UTF8')), 1, 8), 'hex'))::bit(64)::int8";
    private static final Checksum EMPTY = new Checksum(0, BigInteger.ZERO);

    private Checksums() {}

    private record Checksum(long rows, BigInteger sum) {
        static Checksum parse(String rows, String sum) {
            return new Checksum(Long.parseLong(rows), new BigInteger(sum));
        }

        Checksum plus(Checksum other) {
            return new Checksum(rows + other.rows, sum.add(other.sum));
        }
    }

    /** Returns a query for the number of another query's rows, and the sum of their hashes. */
    public static String query(String rows) {
        return "SELECT count(*), coalesce(sum(%s), 0) FROM (%s) AS copied".formatted(ROW_HASH, rows);
    }

    /** Whether two lists of such a query's results, each for the parts of a table, add up to the same. */
    public static boolean haveSameTotal(List<List<@Nullable String>> first, List<List<@Nullable String>> second) {
        return sum(first).equals(sum(second));
    }

    private static Checksum sum(List<List<@Nullable String>> parts) {
        return parts.stream()
                .map(row -> Checksum.parse(requireNonNull(row.getFirst()), requireNonNull(row.getLast())))
                .reduce(EMPTY, Checksum::plus);
    }

    /** Throws unless the shadow tables hold exactly the rows that the reader's snapshot shows in the sources. */
    public static void verify(Transfer transfer, AdminTransaction reader, AdminDatabase admin) {
        Checksum wanted = transfer.content() instanceof Transfer.NewEntries entries
                ? ofEntries(transfer, entries, reader, admin)
                : ofRows(transfer, reader);
        String sum = transfer.content() instanceof Transfer.NewEntries
                ? ENTRY_SUM
                : query(transfer.selectFrom(TableScan.SOURCE).toSql());
        Map<ShardId, List<List<String>>> shadows;
        try (AdminTransaction transaction = admin.begin()) {
            shadows = new TableScan(transfer.shadowName(), sum).rows(transaction, transfer.receivers());
        }
        List<Checksum> wholes = transfer.placement() instanceof Placement.Sharded
                ? List.of(total(shadows.values()))
                : shadows.values().stream().map(rows -> total(List.of(rows))).toList();
        for (Checksum found : wholes) {
            if (!found.equals(wanted)) {
                throw Diagnostic.error("XX001", "the copy of table " + transfer.source() + " differs from the table")
                        .withDetail("The table has %d rows with checksum %s, and the copy %d with %s."
                                .formatted(wanted.rows(), wanted.sum(), found.rows(), found.sum()))
                        .toException();
            }
        }
    }

    /** Only the router can tell which rows a move in place takes, so there it gets each row's key and hash. */
    private static Checksum ofRows(Transfer transfer, AdminTransaction reader) {
        String rows = SourceRows.query(transfer, reader).toSql();
        if (!transfer.inPlace()) {
            return total(new TableScan(transfer.sourceName(), query(rows))
                    .rows(reader, transfer.sources())
                    .values());
        }
        List<String> key = transfer.keys().columns();
        String hashes = "SELECT %s, %s FROM (%s) AS copied"
                .formatted(key.stream().map(Quoting::identifier).collect(Collectors.joining(", ")), ROW_HASH, rows);
        KeyPositions positions = new KeyPositions(transfer.keys());
        AtomicReference<Checksum> total = new AtomicReference<>(EMPTY);
        SourceRows.read(
                transfer,
                hashes,
                key.size() + 1,
                reader,
                fields -> {
                    if (positions.moves(fields)) {
                        String hash = new String(requireNonNull(fields[key.size()]), UTF_8);
                        total.accumulateAndGet(Checksum.parse("1", hash), Checksum::plus);
                    }
                },
                count -> {});
        return requireNonNull(total.get());
    }

    /** Sums the entries of a new global index. Only the router can derive them from the rows, so it scans the table. */
    private static Checksum ofEntries(
            Transfer transfer, Transfer.NewEntries entries, AdminTransaction reader, AdminDatabase admin) {
        AtomicReference<Checksum> total = new AtomicReference<>(EMPTY);
        try (AdminTransaction transaction = admin.begin()) {
            RowPipe pipe = new IndexEntryBuilder(
                    transfer,
                    entries,
                    transaction,
                    (added, entry) -> total.accumulateAndGet(
                            new Checksum(1, BigInteger.valueOf(entry.hash() ^ (entry.owner() >> 1))), Checksum::plus));
            SourceRows.scan(transfer, reader, pipe, count -> {});
        }
        return requireNonNull(total.get());
    }

    private static Checksum total(Collection<List<List<String>>> results) {
        return results.stream()
                .map(List::getFirst)
                .map(row -> Checksum.parse(row.getFirst(), row.get(1)))
                .reduce(EMPTY, Checksum::plus);
    }
}
