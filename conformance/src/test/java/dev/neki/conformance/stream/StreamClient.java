package dev.neki.conformance.stream;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.neki.conformance.fixture.Sql;
import dev.neki.conformance.runner.Reply;
import dev.neki.conformance.runner.WireClient;
import dev.neki.pgwire.BackendMessage;
import dev.neki.pgwire.Bytes;
import dev.neki.pgwire.FrontendMessage;
import dev.neki.pgwire.ProtocolVersion;
import dev.neki.server.embedded.Endpoint;
import java.nio.ByteBuffer;
import java.nio.charset.Charset;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/** A replication connection, which turns pgoutput's messages into lines that have no OID and no position. */
public final class StreamClient implements AutoCloseable {
    private final WireClient client;
    private final Charset charset;
    private final Map<Integer, Table> tables = new HashMap<>();
    private final Map<Integer, String> types = new HashMap<>();
    private long commit;

    /** A Relation message. */
    record Table(int oid, String name, List<Integer> types, String description) {}

    /**
     * A transaction.
     *
     * @param positions that of each change
     * @param end the position that a consumer confirms
     */
    public record Transaction(List<String> changes, List<Long> positions, long commit, long end) {}

    public StreamClient(Endpoint endpoint) {
        this(endpoint, Map.of(), UTF_8);
    }

    StreamClient(Endpoint endpoint, Map<String, String> settings, Charset charset) {
        Map<String, String> all = new HashMap<>(Map.of("replication", "database", "TimeZone", "UTC"));
        all.putAll(settings);
        this.charset = charset;
        this.client = new WireClient(endpoint.host(), endpoint.port());
        try {
            client.logIn(endpoint, ProtocolVersion.V3_0, all);
        } catch (RuntimeException refused) {
            client.close();
            throw refused;
        }
    }

    Reply query(String sql) {
        return client.query(sql);
    }

    /** Returns the SQLSTATE with which a command fails, or {@code ok}. */
    String state(String command) {
        return Sql.state(client, command);
    }

    /** Creates a slot, and returns the name of its snapshot. */
    public String create(String slot) {
        return requireNonNull(query("CREATE_REPLICATION_SLOT " + slot + " LOGICAL pgoutput")
                .orThrow()
                .rows()
                .getFirst()
                .text(2));
    }

    /** Starts to stream the publication {@code changes}. */
    public StreamClient start(String slot, long position) {
        return start(slot, position, "publication_names 'changes'");
    }

    StreamClient start(String slot, long position, String options) {
        client.send(new FrontendMessage.Query("START_REPLICATION SLOT %s LOGICAL %X/%X (proto_version '1', %s)"
                .formatted(slot, position >>> 32, (int) position, options)));
        await(BackendMessage.CopyBothResponse.class);
        return this;
    }

    /** Returns the transactions before the next one that inserts into the table {@code done}. */
    public List<Transaction> untilDone() {
        List<Transaction> transactions = new ArrayList<>();
        for (Transaction next = next(); !next.changes().getFirst().startsWith("I done"); next = next()) {
            transactions.add(next);
        }
        return transactions;
    }

    /** Returns the next transaction, or the next message that is in none. */
    Transaction next() {
        List<String> changes = new ArrayList<>();
        List<Long> positions = new ArrayList<>();
        long position = read(changes::add, positions);
        return new Transaction(changes, positions, commit, position);
    }

    /** Reads a transaction without keeping it, and returns its end. */
    long read(Consumer<String> changes, List<Long> positions) {
        boolean inside = false;
        while (true) {
            ByteBuffer message =
                    ByteBuffer.wrap(await(BackendMessage.CopyData.class).data().array());
            if (message.get() == 'k') {
                confirm(0);
                continue;
            }
            long position = message.getLong();
            char kind = (char) message.position(1 + 3 * Long.BYTES).get();
            switch (kind) {
                case 'B' -> {
                    inside = true;
                    commit = message.getLong();
                }
                case 'C' -> {
                    return message.getLong(message.position() + 1 + Long.BYTES);
                }
                case 'Y' -> types.put(message.getInt(), string(message) + "." + string(message));
                case 'R' -> relation(message);
                case 'O' -> {}
                default -> {
                    changes.accept(kind + " " + change(kind, message));
                    positions.add(position);
                    if (!inside) {
                        commit = position;
                        return position;
                    }
                }
            }
        }
    }

    Table table(String name) {
        return tables.values().stream()
                .filter(table -> table.name().equals(name))
                .findFirst()
                .orElseThrow();
    }

    void confirm(long position) {
        ByteBuffer status = ByteBuffer.allocate(2 + 4 * Long.BYTES)
                .put((byte) 'r')
                .putLong(position)
                .putLong(position);
        client.send(new FrontendMessage.CopyData(Bytes.wrap(status.array())));
    }

    /** Ends the stream, after which its slot is free. */
    public void stop() {
        client.send(FrontendMessage.CopyDone.INSTANCE);
        await(BackendMessage.CopyDone.class);
        await(BackendMessage.ReadyForQuery.class);
    }

    @Override
    public void close() {
        client.close();
    }

    private <T> T await(Class<T> type) {
        while (true) {
            BackendMessage message = client.read();
            if (message instanceof BackendMessage.ErrorResponse error) {
                throw error.diagnostic().toException();
            }
            if (type.isInstance(message)) {
                return type.cast(message);
            }
        }
    }

    private void relation(ByteBuffer message) {
        int oid = message.getInt();
        String name = (string(message) + "." + string(message)).replace("public.", "");
        StringBuilder description = new StringBuilder().append((char) message.get());
        List<Integer> columnTypes = new ArrayList<>();
        for (int left = message.getShort(); left > 0; left--) {
            description.append(message.get() == 1 ? " key " : " ").append(string(message));
            int type = message.getInt();
            columnTypes.add(type);
            description
                    .append(' ')
                    .append(types.getOrDefault(type, "" + type))
                    .append('/')
                    .append(message.getInt());
        }
        tables.put(oid, new Table(oid, name, columnTypes, description.toString()));
    }

    private String change(char kind, ByteBuffer message) {
        StringBuilder line = new StringBuilder();
        if (kind == 'M') {
            line.append(message.get()).append(' ').append(string(message.position(message.position() + Long.BYTES)));
            return line.append(' ').append(new String(bytes(message), charset)).toString();
        }
        if (kind == 'T') {
            line.append(message.position(message.position() + Integer.BYTES).get());
            while (message.hasRemaining()) {
                line.append(' ')
                        .append(requireNonNull(tables.get(message.getInt())).name());
            }
            return line.toString();
        }
        Table table = requireNonNull(tables.get(message.getInt()));
        line.append(table.name());
        while (message.hasRemaining()) {
            line.append(' ').append((char) message.get());
            for (int left = message.getShort(); left > 0; left--) {
                char form = (char) message.get();
                line.append(' ')
                        .append(
                                switch (form) {
                                    case 't' -> new String(bytes(message), charset);
                                    case 'b' -> HexFormat.of().formatHex(bytes(message));
                                    default -> "<" + form + ">";
                                });
            }
        }
        return line.append(" [").append(table.description()).append(']').toString();
    }

    private static byte[] bytes(ByteBuffer message) {
        byte[] value = new byte[message.getInt()];
        message.get(value);
        return value;
    }

    private String string(ByteBuffer message) {
        int start = message.position();
        int length = 0;
        while (message.get() != 0) {
            length++;
        }
        return new String(message.array(), message.arrayOffset() + start, length, charset);
    }
}
