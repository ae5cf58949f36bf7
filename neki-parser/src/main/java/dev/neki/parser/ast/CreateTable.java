package dev.neki.parser.ast;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * CREATE TABLE or CREATE FOREIGN TABLE.
 *
 * @param ofType the composite type of a typed table
 * @param server null unless the table is foreign
 */
public record CreateTable(
        Persistence persistence,
        boolean ifNotExists,
        TableRef table,
        @Nullable QualifiedName ofType,
        @Nullable PartitionOf partitionOf,
        List<TableElement> elements,
        List<TableRef> inherits,
        @Nullable PartitionBy partitionBy,
        TableStorage storage,
        @Nullable Server server)
        implements DdlStatement {
    public CreateTable {
        elements = List.copyOf(elements);
        inherits = List.copyOf(inherits);
    }

    /** {@code PARTITION OF parent bound}. */
    public record PartitionOf(TableRef parent, PartitionBound bound) implements Node {

        @Override
        public void print(SqlWriter out) {
            out.node("PARTITION OF", parent).node(bound);
        }
    }

    /** {@code PARTITION BY strategy (keys)}. The keys have no order and no options. */
    public record PartitionBy(Strategy strategy, List<IndexElement> keys) implements Node {
        public PartitionBy {
            keys = List.copyOf(keys);
        }

        @Override
        public void print(SqlWriter out) {
            out.keyword("PARTITION BY").keyword(strategy).group(keys);
        }
    }

    /** How rows are divided among partitions. */
    public enum Strategy {
        HASH,
        LIST,
        RANGE
    }

    /** {@code SERVER name OPTIONS (options)}. */
    public record Server(String name, List<ForeignOption> options) implements Node {
        public Server {
            options = List.copyOf(options);
        }

        @Override
        public void print(SqlWriter out) {
            Clauses.group(out.identifier("SERVER", name), "OPTIONS", options);
        }
    }

    public CreateTable withPersistence(Persistence replacement) {
        return new CreateTable(
                replacement, ifNotExists, table, ofType, partitionOf, elements, inherits, partitionBy, storage, server);
    }

    public CreateTable withIfNotExists(boolean replacement) {
        return new CreateTable(
                persistence, replacement, table, ofType, partitionOf, elements, inherits, partitionBy, storage, server);
    }

    public CreateTable withTable(TableRef replacement) {
        return new CreateTable(
                persistence,
                ifNotExists,
                replacement,
                ofType,
                partitionOf,
                elements,
                inherits,
                partitionBy,
                storage,
                server);
    }

    public CreateTable withOfType(@Nullable QualifiedName replacement) {
        return new CreateTable(
                persistence,
                ifNotExists,
                table,
                replacement,
                partitionOf,
                elements,
                inherits,
                partitionBy,
                storage,
                server);
    }

    public CreateTable withPartitionOf(@Nullable PartitionOf replacement) {
        return new CreateTable(
                persistence, ifNotExists, table, ofType, replacement, elements, inherits, partitionBy, storage, server);
    }

    public CreateTable withElements(List<TableElement> replacement) {
        return new CreateTable(
                persistence,
                ifNotExists,
                table,
                ofType,
                partitionOf,
                replacement,
                inherits,
                partitionBy,
                storage,
                server);
    }

    public CreateTable withInherits(List<TableRef> replacement) {
        return new CreateTable(
                persistence,
                ifNotExists,
                table,
                ofType,
                partitionOf,
                elements,
                replacement,
                partitionBy,
                storage,
                server);
    }

    public CreateTable withPartitionBy(@Nullable PartitionBy replacement) {
        return new CreateTable(
                persistence, ifNotExists, table, ofType, partitionOf, elements, inherits, replacement, storage, server);
    }

    public CreateTable withStorage(TableStorage replacement) {
        return new CreateTable(
                persistence,
                ifNotExists,
                table,
                ofType,
                partitionOf,
                elements,
                inherits,
                partitionBy,
                replacement,
                server);
    }

    public CreateTable withServer(@Nullable Server replacement) {
        return new CreateTable(
                persistence,
                ifNotExists,
                table,
                ofType,
                partitionOf,
                elements,
                inherits,
                partitionBy,
                storage,
                replacement);
    }

    @Override
    public void print(SqlWriter out) {
        Clauses.persistence(out.keyword("CREATE"), persistence)
                .keywordIf(server != null, "FOREIGN")
                .keyword("TABLE")
                .keywordIf(ifNotExists, "IF NOT EXISTS")
                .node(table);
        if (partitionOf != null) {
            Clauses.group(out.node("PARTITION OF", partitionOf.parent()), elements);
            out.node(partitionOf.bound());
        } else if (ofType != null) {
            Clauses.group(out.keyword("OF").name(ofType), elements);
        } else {
            out.group(elements);
        }
        Clauses.group(out, "INHERITS", inherits);
        out.node(partitionBy).node(storage).node(server);
    }
}
