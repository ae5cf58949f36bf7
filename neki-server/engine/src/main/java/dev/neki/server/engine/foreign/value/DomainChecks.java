package dev.neki.server.engine.foreign.value;

import dev.neki.eval.Format;
import dev.neki.eval.operator.ConvertColumns;
import dev.neki.eval.row.RowSource;
import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.PostgresException;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.PgType;
import dev.neki.planner.catalog.Placements;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.footprint.Footprint;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.coordinator.call.ShardCall;
import dev.neki.server.engine.context.ExecutionContext;
import dev.neki.server.engine.context.Names;
import dev.neki.topology.ShardId;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Checks the CHECK and NOT NULL constraints of the columns whose type is a domain. A domain inside an array or a
 * composite type is checked when {@link PostgresCasts} reads the value.
 *
 * <p>The values are bound as parameters of the domain's type, so Postgres runs the domain's input function, as it does
 * for {@code file_fdw}. That happens on the client's own connection, so a check runs with the client's rights and no
 * more. Unlike a cast, it needs no USAGE on the domain's schema.
 */
public final class DomainChecks {
    private static final int VALUES_PER_CALL = 1000;

    private DomainChecks() {}

    /** Returns the same rows, which fail at the first batch that has a value outside its column's domain. */
    public static RowSource over(RowSource input, Relation table, List<Target> targets, ExecutionContext context) {
        Map<Integer, ConvertColumns.Conversion> checks = new HashMap<>();
        for (Target target : targets) {
            int declared = table.column(target.name()).orElseThrow().type();
            requireRunnable(context.schema().catalog().type(declared), context);
            if (context.schema().catalog().hasConstraints(declared)) {
                Format format = input.columns().get(target.field()).format();
                String place = "column \"" + target.name() + "\" of foreign table \"" + table.name() + "\"";
                checks.put(target.field(), fields -> {
                    check(distinct(fields, declared, format), place, context);
                    return fields;
                });
            }
        }
        return checks.isEmpty() ? input : new ConvertColumns(input, input.columns(), checks);
    }

    /** Refuses a type with a check that would see only the authoritative shard's part of a table. */
    private static void requireRunnable(PgType type, ExecutionContext context) {
        if (type.isBuiltIn()) {
            return;
        }
        Catalog catalog = context.schema().catalog();
        IntStream.of(type.base(), type.element(), type.subtype(), type.range())
                .filter(oid -> oid != 0)
                .forEach(oid -> requireRunnable(catalog.type(oid), context));
        if (type.kind() == PgType.Kind.COMPOSITE) {
            catalog.relation(type.relation())
                    .columns()
                    .forEach(field -> requireRunnable(catalog.type(field.type()), context));
        }
        if (!type.checks().isEmpty()) {
            Placements placements = context.schema().placements();
            List<ShardId> shard = List.of(placements.topology().authoritativeShard());
            Footprint code = Names.of(context).footprints().ofDomain(type);
            if (code.hosts(placements, shard).isEmpty()) {
                throw PostgresException.unsupported(
                        "a check of domain \"" + type.name() + "\" " + code.shortfall(placements, shard),
                        "Declare the foreign table's column with the domain's base type.");
            }
        }
    }

    private static List<Bindings.Parameter> distinct(List<byte @Nullable []> fields, int type, Format format) {
        Set<Optional<ByteBuffer>> seen = new HashSet<>();
        List<Bindings.Parameter> values = new ArrayList<>();
        for (byte[] field : fields) {
            if (seen.add(Optional.ofNullable(field).map(ByteBuffer::wrap))) {
                values.add(new Bindings.Parameter(type, format, field));
            }
        }
        return values;
    }

    private static void check(List<Bindings.Parameter> values, String place, ExecutionContext context) {
        ShardId shard = context.schema().topology().authoritativeShard();
        List<ShardCall> calls = new ArrayList<>();
        for (int start = 0; start < values.size(); start += VALUES_PER_CALL) {
            List<Bindings.Parameter> part = values.subList(start, Math.min(values.size(), start + VALUES_PER_CALL));
            calls.add(ShardCall.read(shard, "SELECT", new Bindings(part, List.of()))
                    .with(ShardCall.Trait.DRAINED)
                    .with(ShardCall.Trait.ONCE));
        }
        try {
            context.shards().runAll(calls);
        } catch (PostgresException failure) {
            // Postgres's context would name a parameter that the client has not sent.
            throw failure.sqlState().startsWith("23")
                    ? failure.diagnostic().with(Diagnostic.Field.WHERE, place).toException()
                    : failure;
        }
    }
}
