package dev.neki.server.engine.plancache;

import dev.neki.eval.type.Oid;
import dev.neki.parser.ast.CursorStatement;
import dev.neki.parser.ast.SessionStatement;
import dev.neki.pgwire.ColumnDescription;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.planner.catalog.Attribute;
import dev.neki.planner.catalog.Relation;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.coordinator.call.Description;
import dev.neki.server.coordinator.call.TypeOids;
import dev.neki.server.coordinator.transaction.StatementScope;
import dev.neki.server.coordinator.transaction.StatementShards;
import dev.neki.server.engine.context.Routing;
import dev.neki.server.engine.context.Schema;
import dev.neki.server.engine.transactionblock.SessionShards;
import dev.neki.topology.ShardId;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * Has Postgres describe a statement. That is the authoritative shard's job. While it is down another does it, whose
 * numbers for types, tables and columns are then replaced by those that clients know.
 *
 * @param role the role whose names the statement uses in place of the session's, or null
 */
record Describer(
        SessionShards session,
        List<ShardId> candidates,
        Schema schema,
        @Nullable String role) {
    private static final String TYPE_NAMES = """
            SELECT nspname, typname FROM pg_catalog.pg_type t JOIN pg_catalog.pg_namespace n ON n.oid = typnamespace
            WHERE t.oid = $1::pg_catalog.oid""";
    private static final String COLUMN_NAMES = """
            SELECT nspname, relname, attname FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = relnamespace
            LEFT JOIN pg_catalog.pg_attribute ON attrelid = c.oid AND attnum = $2::pg_catalog.int2 WHERE c.oid = $1::pg_catalog.oid""";

    Description describe(StatementText text, List<Integer> declaredTypes) {
        // A shard knows a setting of the router's only if somebody has set it on that connection.
        String shown = text.syntax() instanceof SessionStatement.Show show
                ? show.name().toLowerCase(Locale.ROOT)
                : "";
        if (Routing.SETTINGS.contains(shown)) {
            return new Description(declaredTypes, List.of(ColumnDescription.of(shown, Oid.TEXT, -1)));
        }
        // Under REPEATABLE READ, the snapshot that Parse takes must be one with the other shards'.
        boolean takesSnapshot =
                !(text.syntax() instanceof SessionStatement.Show || text.syntax() instanceof CursorStatement.Fetch);
        // A transaction that has begun describes on its own connection. Another could wait for this transaction's
        // locks, and
        // would not have its settings.
        boolean inTransaction = !session.transaction().isPristine();
        List<ShardId> shards = declaredTypes.stream().anyMatch(TypeOids::isUserDefined)
                ? List.of(session.authoritative())
                : candidates;
        return session.coordinator().onServing(shards, shard -> {
            StatementShards calls = new StatementShards(
                    session.transaction(),
                    StatementScope.ofEpoch(schema.epoch()).as(role));
            if (BriefStatements.include(text.syntax(), schema.catalog())) {
                calls.markBrief();
            }
            Description description = calls.describe(shard, text.sql(), declaredTypes, inTransaction, takesSnapshot);
            return shard.equals(session.authoritative()) ? description : renumbered(description, shard);
        });
    }

    private Description renumbered(Description description, ShardId shard) {
        List<ColumnDescription> columns = description.columns();
        return new Description(
                description.parameterTypes().stream()
                        .map(type -> type(type, shard))
                        .toList(),
                columns == null
                        ? null
                        : columns.stream().map(column -> column(column, shard)).toList());
    }

    private int type(int oid, ShardId shard) {
        if (!TypeOids.isUserDefined(oid)) {
            return oid;
        }
        List<String> name = names(shard, TYPE_NAMES, Integer.toUnsignedString(oid));
        return schema.catalog()
                .type(name.get(0), name.get(1))
                .orElseThrow(() -> unknown(name))
                .oid();
    }

    private ColumnDescription column(ColumnDescription column, ShardId shard) {
        int table = column.tableOid();
        int number = column.columnNumber();
        if (TypeOids.isUserDefined(table)) {
            List<String> name = names(shard, COLUMN_NAMES, Integer.toUnsignedString(table), Integer.toString(number));
            Relation relation =
                    schema.catalog().relation(name.get(0), name.get(1)).orElseThrow(() -> unknown(name));
            table = relation.oid();
            number = relation.column(name.get(2)).map(Attribute::number).orElse(number);
        }
        return new ColumnDescription(
                column.name(),
                table,
                number,
                type(column.typeOid(), shard),
                column.typeSize(),
                column.typeModifier(),
                column.binary());
    }

    private List<String> names(ShardId shard, String query, String... numbers) {
        return session
                .internalSql()
                .query(shard, schema.database(), query, Bindings.ofText(numbers))
                .text()
                .getFirst()
                .stream()
                .map(String::valueOf)
                .toList();
    }

    private PostgresException unknown(List<String> name) {
        return new PostgresException(
                SqlState.UNABLE_TO_CONNECT,
                "cannot describe " + String.join(".", name) + " while " + session.authoritative() + " is down");
    }
}
