package dev.neki.server.engine.foreign.ddl;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.PostgresException;
import dev.neki.planner.catalog.Relation;
import dev.neki.server.coordinator.call.TransactionHook;
import dev.neki.server.engine.context.ExecutionContext;
import dev.neki.server.engine.ddl.Broadcast;
import dev.neki.server.engine.schema.DatabaseSchema;
import dev.neki.server.engine.schema.Schemas;
import dev.neki.sidecar.connector.ColumnNames;
import dev.neki.sidecar.connector.ConnectorException;
import dev.neki.sidecar.connector.ForeignColumn;
import dev.neki.sidecar.connector.TableDescription;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps a connector's estimates in the authoritative shard's catalog, where every router finds them. */
record Estimator(Schemas schemas, ExecutionContext context) {
    private static final Logger LOG = LoggerFactory.getLogger(Estimator.class);

    /** Stores them, and warns of each declared column that the source lacks. */
    void store(Relation relation, List<ForeignColumn> declared, TableDescription description) {
        ColumnNames names = new ColumnNames(
                description.columns().stream().map(ForeignColumn::name).toList());
        ObjectNode keys = JsonNodeFactory.instance.objectNode();
        for (int index = 0; index < declared.size(); index++) {
            int found = names.find(declared.get(index).name());
            if (found < 0) {
                context.client()
                        .notice(Diagnostic.warning(
                                ConnectorException.COLUMN_NOT_FOUND,
                                "the source of foreign table \"" + relation.name() + "\" shows no column \""
                                        + declared.get(index).name() + "\""));
            } else if (description.columns().get(found).keys() > 0) {
                keys.put(
                        relation.columns().get(index).name(),
                        description.columns().get(found).keys());
            }
        }
        Broadcast shards = new Broadcast(context);
        shards.helper(
                List.of(shards.authoritative()),
                "store_foreign_estimates",
                Integer.toUnsignedString(relation.oid()),
                String.valueOf(description.rows().orElse(-1)),
                keys.toString());
        context.shards()
                .hook(
                        Refresh.class,
                        () -> new Refresh(schemas.of(context.schema().database())));
    }

    /** Lets this router's next statement see them. */
    private record Refresh(DatabaseSchema database) implements TransactionHook {
        @Override
        public void afterEnd(boolean committed) {
            try {
                if (committed) {
                    database.refreshStatistics(true);
                }
            } catch (PostgresException unreachable) {
                LOG.debug("cannot read the estimates of foreign tables: {}", unreachable.getMessage());
            }
        }
    }
}
