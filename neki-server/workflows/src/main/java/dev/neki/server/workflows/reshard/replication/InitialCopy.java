package dev.neki.server.workflows.reshard.replication;

import static java.util.Objects.requireNonNull;

import dev.neki.server.workflows.reshard.access.AdminDatabase;
import dev.neki.server.workflows.reshard.access.AdminTransaction;
import dev.neki.server.workflows.reshard.rows.IndexEntryBuilder;
import dev.neki.server.workflows.reshard.rows.RowPipe;
import dev.neki.server.workflows.reshard.rows.ShadowWriter;
import dev.neki.server.workflows.reshard.rows.SourceRows;
import dev.neki.server.workflows.reshard.rows.Transfer;
import dev.neki.server.workflows.reshard.state.WorkflowProgress;
import java.util.List;
import java.util.Map;

/**
 * Creates, fills and indexes one shadow table on all its shards, in one transaction, from one snapshot of its sources.
 */
public record InitialCopy(AdminDatabase admin, ReplicationSlots slots, CopyState copyState, WorkflowProgress progress) {
    public void run(Transfer transfer) {
        slots.publication().check(List.of(transfer));
        slots.publication().add(transfer, progress);
        if (transfer.content() instanceof Transfer.NewEntries entries) {
            IndexEntryBuilder.prepare(transfer, entries, admin);
        }
        long before = copyState.copies().values().stream()
                .mapToLong(CopyState.Copy::rows)
                .sum();
        try (AdminTransaction writer = admin.begin()) {
            writer.write(
                    transfer.targets(),
                    "SELECT __neki.create_shadow($1, $2, $3)",
                    transfer.name(),
                    transfer.table(),
                    transfer.inPlace());
            ShadowWriter batches = new ShadowWriter(writer, "SELECT __neki.write_shadow($1, $2, $3)");
            CopyState.Copy copy;
            try (AdminTransaction reader = slots.origin().snapshot(transfer.sources())) {
                Map<String, CopyState.Source> sources =
                        requireNonNull(slots.sources(reader, List.of(transfer)).get(transfer.name()));
                slots.flush(transfer.sources());
                long rows = SourceRows.scan(
                        transfer,
                        reader,
                        RowPipe.of(transfer, writer, batches.sink(transfer)),
                        count -> progress.report("rows_copied", before + count));
                copy = new CopyState.Copy(transfer.rule(), sources, rows, false);
            }
            batches.finish();
            writer.write(transfer.targets(), "SELECT __neki.index_shadow($1)", transfer.name());
            copyState.save(writer, transfer.name(), copy);
            writer.commit();
        }
    }
}
