package dev.neki.server.engine.sequence;

import dev.neki.parser.Parser;
import dev.neki.parser.ast.Quoting;
import dev.neki.parser.ast.Statement;
import dev.neki.planner.catalog.Relation;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.coordinator.call.ShardCall;
import dev.neki.server.coordinator.call.ShardResult;
import dev.neki.server.engine.context.ExecutionContext;
import dev.neki.server.engine.context.Names;
import dev.neki.server.engine.context.Schema;
import dev.neki.server.engine.context.StatementRuns;
import java.util.Objects;
import java.util.function.BiFunction;

/** A sequence on the authoritative shard, reached over one kind of connection. */
record StoredSequence(Relation relation, BiFunction<String, Bindings, ShardResult> connection) {
    /**
     * Calls {@code nextval} up to $2 times, but not past the sequence's limit, where an error would waste the earlier
     * values. Only the first call may pass the limit, and it then fails or cycles as usual.
     */
    private static final String FETCH = """
            SELECT pg_catalog.nextval($1::pg_catalog.oid)
            FROM pg_catalog.generate_series(1, GREATEST(1, LEAST($2::pg_catalog.numeric, pg_catalog.div(
                pg_catalog.numeric_sub(
                    $3::pg_catalog.numeric,
                    COALESCE(pg_catalog.pg_sequence_last_value($1::pg_catalog.oid), $3::pg_catalog.numeric)),
                $4::pg_catalog.numeric)))::pg_catalog.int4)""";

    /** Uses a connection outside the client's transaction, so that fetched values are durable before they are used. */
    static StoredSequence outsideTransaction(Relation relation, ExecutionContext context) {
        Schema schema = context.schema();
        return new StoredSequence(
                relation,
                (sql, bindings) -> context.internalSql()
                        .query(schema.topology().authoritativeShard(), schema.database(), sql, bindings));
    }

    /** Uses the client's connection, which sees the client's uncommitted DDL and temporary sequences. */
    static StoredSequence inTransaction(Relation relation, ExecutionContext context) {
        return new StoredSequence(
                relation,
                (sql, bindings) -> context.shards()
                        .run(ShardCall.write(context.schema().topology().authoritativeShard(), sql, bindings)));
    }

    Relation.Sequence parameters() {
        return Objects.requireNonNull(relation.sequence());
    }

    /** Fetches at least one value, and at most {@code count}. */
    ValueBlock fetch(int count) {
        Relation.Sequence parameters = parameters();
        long bound = parameters.increment() > 0 ? parameters.max() : parameters.min();
        return block(run(
                FETCH,
                Bindings.ofText(
                        oid(), Integer.toString(count), Long.toString(bound), Long.toString(parameters.increment()))));
    }

    /** Fetches so many values in the client's transaction, by a statement that has the rights of the sequence's owner. */
    ValueBlock fetchAsOwner(int count, ExecutionContext context) {
        Statement calls = Parser.parse("SELECT pg_catalog.nextval(" + Quoting.string(Names.sql(relation))
                        + ") FROM pg_catalog.generate_series(1, $1::pg_catalog.int4)")
                .getFirst();
        return block(context.asRole(
                relation.owner(),
                () -> StatementRuns.collect(context.execute(
                        calls,
                        Bindings.ofText(Integer.toString(count)),
                        context.frame().part()))));
    }

    private static ValueBlock block(ShardResult fetched) {
        return new ValueBlock(fetched.text().stream()
                .mapToLong(row -> Long.parseLong(Objects.requireNonNull(row.getFirst())))
                .toArray());
    }

    /** Whether the sequence's last value is still the block's last, which shows that nobody has set or restarted it. */
    boolean endsWith(ValueBlock block) {
        ShardResult last = run("SELECT pg_catalog.pg_sequence_last_value($1::pg_catalog.oid)", Bindings.ofText(oid()));
        return Long.toString(block.end()).equals(last.text().getFirst().getFirst());
    }

    void set(long value, boolean called) {
        run(
                "SELECT pg_catalog.setval($1::pg_catalog.oid, $2::pg_catalog.int8, $3::pg_catalog.bool)",
                Bindings.ofText(oid(), Long.toString(value), Boolean.toString(called)));
    }

    private ShardResult run(String sql, Bindings bindings) {
        return connection.apply(sql, bindings);
    }

    private String oid() {
        return Integer.toUnsignedString(relation.oid());
    }
}
