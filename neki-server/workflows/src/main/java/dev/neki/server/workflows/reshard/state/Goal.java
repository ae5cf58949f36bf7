package dev.neki.server.workflows.reshard.state;

import com.fasterxml.jackson.annotation.JsonSubTypes;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.server.engine.context.Names;
import dev.neki.server.engine.context.Schema;
import dev.neki.topology.TableName;
import dev.neki.topology.Topology;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The end state that a workflow must reach. It is stored as JSON, so the names of its kinds and fields are fixed. It
 * refers to objects by name or OID and holds no catalog, so that DDL can continue during the workflow.
 */
@JsonTypeInfo(use = JsonTypeInfo.Id.NAME, property = "kind")
@JsonSubTypes({
    @JsonSubTypes.Type(value = Goal.Table.class, name = "table"),
    @JsonSubTypes.Type(value = Goal.Unsharded.class, name = "unsharded"),
    @JsonSubTypes.Type(value = Goal.Ranges.class, name = "ranges"),
    @JsonSubTypes.Type(value = Goal.InPlace.class, name = "tenant"),
    @JsonSubTypes.Type(value = Goal.Document.class, name = "document"),
    @JsonSubTypes.Type(value = Goal.Import.class, name = "import")
})
public sealed interface Goal {
    /** Returns the topology that a database is to have. */
    Topology target(Schema schema);

    /** Returns the one database that it concerns, or null for all. */
    @Nullable
    String onlyDatabase();

    private static TableName nameOf(int table, Schema schema) {
        return schema.catalog()
                .findRelation(table)
                .map(found -> Names.declared(found, schema))
                .orElseThrow(() -> new PostgresException(SqlState.UNDEFINED_TABLE, "the table has been dropped"));
    }

    /**
     * Changes the placement of one table.
     *
     * @param table the OID
     * @param columns the shard key, or null for a reference table
     */
    record Table(String database, int table, @Nullable List<String> columns) implements Goal {
        @Override
        public Topology target(Schema schema) {
            TableName name = nameOf(table, schema);
            return columns == null
                    ? schema.topology().withReference(name)
                    : schema.topology().withSharded(name, columns);
        }

        @Override
        public String onlyDatabase() {
            return database;
        }
    }

    /**
     * Brings one table to the authoritative shard.
     *
     * @param table the OID
     */
    record Unsharded(String database, int table) implements Goal {
        @Override
        public Topology target(Schema schema) {
            return schema.topology().withUnsharded(nameOf(table, schema));
        }

        @Override
        public String onlyDatabase() {
            return database;
        }
    }

    /** Gives every database the key ranges of a topology. */
    record Ranges(String topology) implements Goal {
        @Override
        public Topology target(Schema schema) {
            return schema.topology().withRangesOf(Topology.fromJson(topology));
        }

        @Override
        public @Nullable String onlyDatabase() {
            return null;
        }
    }

    /** Gives a tenant or a range to one shard, and if few rows move, does so without rewriting the tables. */
    record InPlace(String topology) implements Goal {
        /**
         * Returns the goal that reaches the same topology by rewriting the tables, which works for any number of rows.
         */
        public Ranges byRewriting() {
            return new Ranges(topology);
        }

        @Override
        public Topology target(Schema schema) {
            return byRewriting().target(schema);
        }

        @Override
        public @Nullable String onlyDatabase() {
            return null;
        }
    }

    /**
     * Replaces the whole topology of one database, and gives the other databases the same key ranges.
     *
     * @param replaced the topology when the workflow began, to detect a concurrent change
     */
    record Document(String database, String replaced, String topology) implements Goal {
        @Override
        public Topology target(Schema schema) {
            if (!schema.database().equals(database)) {
                return new Ranges(topology).target(schema);
            }
            Topology wanted = Topology.fromJson(topology);
            Topology before = Topology.fromJson(replaced);
            Topology now = schema.topology();
            if (!now.equals(wanted) && !now.withIdleShards(List.of()).equals(before.withIdleShards(List.of()))) {
                throw new PostgresException(
                        SqlState.OBJECT_NOT_IN_PREREQUISITE_STATE, "the topology has changed since the workflow began");
            }
            return wanted;
        }

        @Override
        public @Nullable String onlyDatabase() {
            return null;
        }
    }

    /**
     * Fills a database's tables from a plain Postgres.
     *
     * @param trusted a certificate file on the routers, for TLS
     */
    record Import(String database, String url, @Nullable String trusted) implements Goal {
        @Override
        public Topology target(Schema schema) {
            return schema.topology();
        }

        @Override
        public String onlyDatabase() {
            return database;
        }

        @Override
        public String toString() {
            return "import into " + database;
        }
    }
}
