package dev.neki.server.workflows.reshard.rows;

import com.fasterxml.jackson.databind.JsonNode;
import dev.neki.eval.type.Oid;
import dev.neki.parser.ast.Quoting;
import dev.neki.planner.catalog.TypeNames;
import dev.neki.server.engine.batch.BinaryArray;
import dev.neki.server.engine.constraint.OnlineKeys;
import dev.neki.server.workflows.reshard.access.AdminDatabase;
import dev.neki.server.workflows.reshard.access.AdminTransaction;
import dev.neki.server.workflows.reshard.state.WorkflowJson;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Builds the entries of a new global index from its table's rows. Index keys can be arbitrary expressions, so the rows
 * go in batches to the authoritative shard, which evaluates them.
 */
public final class IndexEntryBuilder implements RowPipe {
    private static final int BATCH_BYTES = 256 * 1024;

    private final Transfer transfer;
    private final Transfer.NewEntries entries;
    private final AdminTransaction transaction;
    private final BiConsumer<Boolean, OnlineKeys.StoredEntry> sink;
    private final Map<Boolean, BinaryArray> batches = new HashMap<>();

    IndexEntryBuilder(
            Transfer transfer,
            Transfer.NewEntries entries,
            AdminTransaction transaction,
            BiConsumer<Boolean, OnlineKeys.StoredEntry> sink) {
        this.transfer = transfer;
        this.entries = entries;
        this.transaction = transaction;
        this.sink = sink;
    }

    /** Creates the index's entry table where it is missing, and the composite type that parses the source's rows. */
    public static void prepare(Transfer transfer, Transfer.NewEntries entries, AdminDatabase admin) {
        admin.commit(transaction -> {
            transaction
                    .each(transfer.targets(), "SELECT to_regclass($1)", transfer.table())
                    .forEach((shard, found) -> {
                        if (found.getFirst().getFirst().isEmpty()) {
                            transaction.script(List.of(shard), OnlineKeys.table(entries.index(), entries.schema()));
                        }
                    });
            transaction.write(
                    List.of(entries.schema().topology().authoritativeShard()),
                    "SELECT __neki.create_row_type($1, $2, $3)",
                    transfer.name() + "_source",
                    transfer.source(),
                    transfer.columns());
        });
    }

    @Override
    public void add(boolean added, byte[] @Nullable [] fields) {
        BinaryArray batch = batches.computeIfAbsent(added, absent -> new BinaryArray(Oid.TEXT));
        batch.add(RowPipe.literal(fields));
        if (batch.bytes() >= BATCH_BYTES) {
            finish();
        }
    }

    @Override
    public void finish() {
        String query = OnlineKeys.entriesOf(rows(), entries.index(), entries.schema());
        batches.forEach((added, batch) -> {
            String json = transaction
                    .rows(
                            entries.schema().topology().authoritativeShard(),
                            "SELECT pg_neki.run_as(relowner, $2, $3) FROM pg_class WHERE oid = $1::regclass",
                            transfer.source(),
                            query,
                            batch)
                    .getFirst()
                    .getFirst();
            WorkflowJson.read(json, JsonNode.class)
                    .forEach(element -> sink.accept(added, OnlineKeys.entry(entries.index(), element)));
        });
        batches.clear();
    }

    /** Logical decoding may leave generated columns out, so they are computed again. */
    private String rows() {
        TypeNames types = new TypeNames(entries.schema().catalog());
        String generated = transfer.base().columns().stream()
                .filter(column ->
                        column.isGenerated() && entries.index().watchedColumns().contains(column.name()))
                .map(column -> ", (%s)::%s AS %s"
                        .formatted(column.defaultSql(), types.name(column), Quoting.identifier(column.name())))
                .collect(Collectors.joining());
        return "SELECT *" + generated + " FROM unnest($1::" + transfer.shadow() + "_source[])";
    }
}
