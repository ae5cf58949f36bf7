package dev.neki.server.workflows.reshard;

import static java.util.Objects.requireNonNull;

import dev.neki.pgwire.Diagnostic;
import dev.neki.topology.Placement;
import dev.neki.topology.ShardId;
import java.math.BigInteger;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;

/** Compares shadows with their sources, by the number of rows and the sum of the rows' hashes. */
final class Checksums {
    private static final String SUM = """
            SELECT count(*), coalesce(sum(('x' || encode(substr(sha256(convert_to(ROW(%s)::text, 'UTF8')), 1, 8), 'hex'))::bit(64)::int8), 0)
            FROM %s""";
    private static final String ENTRY_SUM = "SELECT count(*), coalesce(sum(hash # (owner >> 1)), 0) FROM ";
    private static final Checksum EMPTY = new Checksum(0, BigInteger.ZERO);

    private Checksums() {}

    private record Checksum(long rows, BigInteger sum) {
        Checksum plus(Checksum other) {
            return new Checksum(rows + other.rows, sum.add(other.sum));
        }
    }

    /** Throws unless the shadows have just the rows that the reader sees in the sources. */
    static void verify(Transfer transfer, Work reader, Site site) {
        Checksum wanted = transfer.content() instanceof Transfer.NewEntries entries
                ? ofEntries(transfer, entries, reader, site)
                : total(reader.each(
                                transfer.sources(),
                                SUM.formatted(transfer.columnList(), SourceRows.fromClause(transfer, reader)))
                        .values());
        Map<ShardId, List<List<String>>> shadows = site.each(
                transfer.receivers(),
                transfer.content() instanceof Transfer.NewEntries
                        ? ENTRY_SUM + transfer.shadow()
                        : SUM.formatted(transfer.columnList(), transfer.shadow()));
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

    /** Only the router knows what entries the rows give. */
    private static Checksum ofEntries(Transfer transfer, Transfer.NewEntries entries, Work reader, Site site) {
        AtomicReference<Checksum> total = new AtomicReference<>(EMPTY);
        try (Work work = site.begin()) {
            RowPipe pipe = new EntryMaker(
                    transfer,
                    entries,
                    work,
                    (added, entry) -> total.accumulateAndGet(
                            new Checksum(1, BigInteger.valueOf(entry.hash() ^ (entry.owner() >> 1))), Checksum::plus));
            SourceRows.scan(transfer, reader, pipe, count -> {});
        }
        return requireNonNull(total.get());
    }

    private static Checksum total(Collection<List<List<String>>> results) {
        return results.stream()
                .map(List::getFirst)
                .map(row -> new Checksum(Long.parseLong(row.getFirst()), new BigInteger(row.get(1))))
                .reduce(EMPTY, Checksum::plus);
    }
}
