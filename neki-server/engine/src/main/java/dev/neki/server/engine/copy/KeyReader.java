package dev.neki.server.engine.copy;

import static java.util.Objects.requireNonNull;

import dev.neki.eval.Format;
import dev.neki.eval.row.RowBatch;
import dev.neki.eval.type.IntegerType;
import dev.neki.eval.type.Oid;
import dev.neki.eval.type.Types;
import dev.neki.parser.ast.Quoting;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.PgType;
import dev.neki.planner.catalog.TablePlacement;
import dev.neki.planner.catalog.TypeNames;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.coordinator.call.ShardCall;
import dev.neki.server.coordinator.call.ShardResult;
import dev.neki.server.engine.batch.BinaryArray;
import dev.neki.server.engine.context.ExecutionContext;
import dev.neki.topology.KeyType;
import dev.neki.topology.KeyValue;
import dev.neki.topology.ShardId;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HexFormat;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Turns the fields of one shard key column into the values that will be stored. It reads the plain spellings of the usual
 * types itself, and has Postgres read all others, a batch at a time.
 */
final class KeyReader {
    private static final IntegerType BIGINT = (IntegerType) Types.get(Oid.INT8);
    private static final int MAX_NAME_BYTES = 63;
    private static final int UUID_CHARACTERS = 36;
    private static final int TYPMOD_OFFSET = 4;
    private static final List<String> TIME_SETTINGS =
            List.of("timezone", "datestyle", "intervalstyle", "timezone_abbreviations");
    private static final Set<KeyType> TIMES =
            Set.of(KeyType.DATE, KeyType.TIME, KeyType.TIMESTAMP, KeyType.TIMESTAMPTZ, KeyType.INTERVAL);

    private final ExecutionContext context;
    private final KeyType type;
    private final PgType stored;
    private final int typmod;
    private final boolean binary;
    private final boolean skipsErrors;
    private final String sql;

    /** Makes a reader. It may use the client's connection, which must be free. */
    KeyReader(ExecutionContext context, TablePlacement.KeyColumn key, CopyOptions options) {
        Catalog catalog = context.schema().catalog();
        this.context = context;
        this.type = key.type();
        this.stored = catalog.type(type.oid());
        this.typmod = catalog.baseTypmod(key.column());
        this.binary = options.isBinary();
        this.skipsErrors = options.skipsErrors();
        this.sql = sql(catalog);
    }

    private String sql(Catalog catalog) {
        String name = new TypeNames(catalog).name(type.oid(), typmod);
        // An interval's modifier decides how its text is read, and a cast applies it only afterwards.
        String value = type == KeyType.INTERVAL && !binary
                ? "pg_catalog.interval_in(pg_catalog.textout(field), 0, " + typmod + ")"
                : "CAST(field AS " + name + ")";
        if (skipsErrors && !binary) {
            value = "CASE WHEN pg_catalog.pg_input_is_valid(field, %s) THEN %s END"
                    .formatted(Quoting.string(name), value);
        }
        return "SELECT %s FROM %spg_catalog.unnest($1) WITH ORDINALITY AS fields (field, place) ORDER BY place"
                .formatted(value, TIMES.contains(type) && !binary ? clientSettings() + ", " : "");
    }

    /** Returns a subquery that makes the side connection read times as the client's does. */
    private String clientSettings() {
        String show = TIME_SETTINGS.stream().map(name -> "SHOW " + name).collect(Collectors.joining("; "));
        ShardId shard = context.shards().preferred(context.schema().topology().shards());
        List<List<@Nullable String>> values = context.shards()
                .run(ShardCall.script(shard, show).with(ShardCall.Trait.NO_SNAPSHOT))
                .text();
        return IntStream.range(0, TIME_SETTINGS.size())
                .mapToObj(index -> "pg_catalog.set_config('%s', %s, true)"
                        .formatted(
                                TIME_SETTINGS.get(index),
                                Quoting.string(requireNonNull(values.get(index).getFirst()))))
                .collect(Collectors.joining(", ", "(SELECT ", " OFFSET 0) AS settings"));
    }

    /** Returns a field's value, or null if only {@link #ask} can tell. */
    @Nullable
    KeyValue read(byte[] field) {
        return switch (type) {
            case TEXT, BPCHAR, CITEXT -> type.fromBinary(field);
            case NAME -> field.length <= MAX_NAME_BYTES ? type.fromBinary(field) : null;
            case VARCHAR -> {
                // Too long a value is an error, unless only spaces are cut off.
                boolean whole = typmod < 0 || field.length <= typmod - TYPMOD_OFFSET || field[field.length - 1] != ' ';
                yield whole ? type.fromBinary(field) : null;
            }
            case INT2, INT4, INT8 -> binary ? fixed(field) : integer(field);
            case UUID -> binary ? fixed(field) : uuid(field);
            case BYTEA -> binary ? type.fromBinary(field) : null;
            case BOOL, OID, FLOAT4, FLOAT8, DATE, TIME, TIMESTAMP, TIMESTAMPTZ, INTERVAL ->
                binary ? fixed(field) : null;
            case NUMERIC -> null;
        };
    }

    private @Nullable KeyValue fixed(byte[] field) {
        return typmod < 0 && field.length == stored.length() ? type.fromBinary(field) : null;
    }

    private static @Nullable KeyValue integer(byte[] field) {
        long value = BIGINT.parsePlain(field);
        return value == IntegerType.NOT_PLAIN ? null : KeyValue.ofLong(value);
    }

    private static @Nullable KeyValue uuid(byte[] field) {
        if (field.length != UUID_CHARACTERS) {
            return null;
        }
        byte[] value = new byte[2 * Long.BYTES];
        int at = 0;
        for (int index = 0; index < value.length; index++, at += 2) {
            boolean hyphen = at == 8 || at == 13 || at == 18 || at == 23;
            if ((hyphen && field[at++] != '-')
                    || !HexFormat.isHexDigit(field[at])
                    || !HexFormat.isHexDigit(field[at + 1])) {
                return null;
            }
            value[index] = (byte) (HexFormat.fromHexDigit(field[at]) << 4 | HexFormat.fromHexDigit(field[at + 1]));
        }
        return KeyValue.ofBytes(value);
    }

    /** Has Postgres read fields. One that it rejects counts as NULL: whichever shard gets its row rejects that too. */
    List<KeyValue> ask(List<byte @Nullable []> fields) {
        List<KeyValue> values = new ArrayList<>(fields.size());
        askUntilRejected(fields, values);
        values.addAll(Collections.nCopies(fields.size() - values.size(), KeyValue.NULL));
        return values;
    }

    /** Bisects the fields to find the first that Postgres rejects, and returns true if there is none. */
    private boolean askUntilRejected(List<byte @Nullable []> fields, List<KeyValue> values) {
        PgType element = binary ? stored : context.schema().catalog().type(Oid.TEXT);
        BinaryArray array = new BinaryArray(element.oid());
        fields.forEach(array::add);
        Bindings bindings = new Bindings(List.of(array.toParameter(element.array())), List.of(Format.BINARY));
        ShardResult result;
        try {
            result = new SideConnection(context).query(sql, bindings);
        } catch (PostgresException failure) {
            if (!failure.sqlState().startsWith("22") && !failure.sqlState().equals(SqlState.PROTOCOL_VIOLATION)) {
                throw failure;
            }
            int half = fields.size() / 2;
            return half > 0
                    && askUntilRejected(fields.subList(0, half), values)
                    && askUntilRejected(fields.subList(half, fields.size()), values);
        }
        for (RowBatch batch : result.batches()) {
            SideConnection.firstFields(batch)
                    .forEach(value -> values.add(value == null ? KeyValue.NULL : type.fromBinary(value)));
        }
        return true;
    }
}
