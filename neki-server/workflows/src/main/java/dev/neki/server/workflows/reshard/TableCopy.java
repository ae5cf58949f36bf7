package dev.neki.server.workflows.reshard;

import static java.util.Objects.requireNonNull;

import java.util.List;
import java.util.Map;

/** Fills one shadow on all its shards from one snapshot of its sources, and indexes it, in one transaction. */
record TableCopy(Site site, ChangeLog changes, Ledger ledger, Status status) {
    void run(Transfer transfer) {
        changes.publication().check(List.of(transfer));
        changes.publication().add(transfer, status);
        if (transfer.content() instanceof Transfer.NewEntries entries) {
            EntryMaker.prepare(transfer, entries, site);
        }
        long before =
                ledger.copies().values().stream().mapToLong(Ledger.Copy::rows).sum();
        try (Work writer = site.begin()) {
            writer.write(transfer.targets(), "SELECT __neki.create_shadow($1, $2)", transfer.name(), transfer.table());
            RowBatches batches = new RowBatches(writer, "SELECT __neki.write_shadow($1, $2, $3)");
            Ledger.Copy copy;
            try (Work reader = changes.origin().snapshot(transfer.sources())) {
                Map<String, Ledger.Source> sources = requireNonNull(
                        changes.sources(reader, List.of(transfer)).get(transfer.name()));
                changes.flush(transfer.sources());
                long rows = SourceRows.scan(
                        transfer,
                        reader,
                        RowPipe.of(transfer, writer, batches.sink(transfer)),
                        count -> status.report("rows_copied", before + count));
                copy = new Ledger.Copy(transfer.rule(), sources, rows, false);
            }
            batches.finish();
            writer.write(transfer.targets(), "SELECT __neki.index_shadow($1)", transfer.name());
            ledger.save(writer, transfer.name(), copy);
            writer.commit();
        }
    }
}
