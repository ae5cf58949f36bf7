package dev.neki.server.workflows.stream.merge;

import static java.util.Objects.requireNonNull;

import dev.neki.eval.ByteSink;
import dev.neki.parser.ast.QualifiedName;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.PgType;
import dev.neki.server.workflows.reshard.access.AdminDatabase;
import dev.neki.server.workflows.reshard.access.Cluster;
import dev.neki.server.workflows.reshard.replication.PgOutput;
import dev.neki.topology.ShardId;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** Describes tables to the consumer with the OIDs that clients see, which are the authoritative shard's. */
final class TableDescriptions {
    private static final String TYPE_NAME =
            "SELECT nspname, typname FROM pg_type t JOIN pg_namespace n ON n.oid = typnamespace WHERE t.oid = $1::oid";
    private static final int TEXT = 25;
    private static final int MAX_CACHED = 10_000;

    private final Cluster cluster;
    private final AdminDatabase admin;
    private final MessageOutput output;
    private final ConsumerEncoding encoding;
    private final Map<Key, Description> known = new HashMap<>();
    private final IdentityHashMap<PgOutput.Table, Description> ofThisRound = new IdentityHashMap<>();
    private final Map<Long, Description> sent = new HashMap<>();

    /** Numbers the tables that have been dropped or renamed since their changes, from the highest OID down. */
    private final Map<QualifiedName, Long> gone = new HashMap<>();

    private record Key(ShardId shard, PgOutput.Table table) {}

    private record Description(PgOutput.Table table, Map<Integer, QualifiedName> baseTypes) {}

    TableDescriptions(Cluster cluster, AdminDatabase admin, MessageOutput output, ConsumerEncoding encoding) {
        this.encoding = encoding;
        this.cluster = cluster;
        this.admin = admin;
        this.output = output;
    }

    /** Forgets what only the last round has needed. */
    void endRound() {
        ofThisRound.clear();
        if (known.size() > MAX_CACHED) {
            known.clear();
            sent.clear();
            gone.clear();
        }
    }

    /** Sends a table's Type and Relation messages, unless the consumer has the same ones, and returns its OID there. */
    int send(ShardLog log, PgOutput.Table table) {
        Description description = ofThisRound.computeIfAbsent(
                table, absent -> known.computeIfAbsent(new Key(log.shard(), table), key -> translate(log, table)));
        if (!Objects.equals(sent.put(description.table().oid(), description), description)) {
            description.baseTypes().forEach(this::sendType);
            sendRelation(description.table());
        }
        return (int) description.table().oid();
    }

    private Description translate(ShardLog log, PgOutput.Table table) {
        Catalog catalog = cluster.current(admin.database()).catalog();
        List<PgOutput.Column> columns = new ArrayList<>();
        Map<Integer, QualifiedName> baseTypes = new LinkedHashMap<>();
        for (PgOutput.Column column : table.columns()) {
            int type = column.type();
            QualifiedName base = log.baseType(type);
            if (base != null) {
                type = typeForClients(log.shard(), type, base, catalog);
                baseTypes.put(type, base);
            }
            columns.add(new PgOutput.Column(column.flags(), column.name(), type, column.typmod()));
        }
        long oid = catalog.relation(table.schema(), table.name())
                .map(relation -> Integer.toUnsignedLong(relation.oid()))
                .orElseGet(() -> gone.computeIfAbsent(
                        QualifiedName.of(table.schema(), table.name()), name -> 0xFFFF_FFFFL - gone.size()));
        return new Description(
                new PgOutput.Table(oid, table.schema(), table.name(), table.identity(), columns), baseTypes);
    }

    /** A type that has been dropped since goes as its base type, or else as text. */
    private int typeForClients(ShardId shard, int oid, QualifiedName base, Catalog catalog) {
        return admin.rows(shard, TYPE_NAME, Integer.toUnsignedString(oid)).stream()
                .flatMap(row -> catalog.type(row.getFirst(), row.getLast()).stream())
                .findFirst()
                .or(() -> catalog.type(requireNonNull(base.schema()), base.name()))
                .map(PgType::oid)
                .orElse(TEXT);
    }

    private void sendType(int oid, QualifiedName base) {
        ByteSink message = output.begin(0, 'Y');
        message.putInt(oid);
        encoding.putString(message, base.isSystem() ? "" : requireNonNull(base.schema()));
        encoding.putString(message, base.name());
        output.end();
    }

    private void sendRelation(PgOutput.Table table) {
        ByteSink message = output.begin(0, 'R');
        message.putInt((int) table.oid());
        encoding.putString(message, table.schema());
        encoding.putString(message, table.name());
        message.putByte(table.identity());
        message.putShort(table.columns().size());
        for (PgOutput.Column column : table.columns()) {
            message.putByte(column.flags());
            encoding.putString(message, column.name());
            message.putInt(column.type());
            message.putInt(column.typmod());
        }
        output.end();
    }
}
