package dev.neki.parser.ast;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** A statement about a publication or a subscription. */
public sealed interface ReplicationStatement extends DdlStatement {
    /** How a list is changed. */
    enum Edit {
        ADD,
        SET,
        DROP
    }

    /** Something that a publication holds. */
    sealed interface Published extends Node {}

    /** {@code TABLE table (columns) WHERE (condition)}. */
    record PublishedTable(
            TableRef table, List<String> columns, @Nullable Expression where) implements Published {
        public PublishedTable {
            columns = List.copyOf(columns);
        }

        @Override
        public void print(SqlWriter out) {
            Clauses.condition(out.node("TABLE", table).identifierGroup(columns), "WHERE", where);
        }
    }

    /** TABLES IN SCHEMA; no name stands for CURRENT_SCHEMA. */
    record PublishedSchema(@Nullable String name) implements Published {

        @Override
        public void print(SqlWriter out) {
            Clauses.nameOr(out.keyword("TABLES IN SCHEMA"), name, "CURRENT_SCHEMA");
        }
    }

    /** {@code CREATE PUBLICATION}. */
    record CreatePublication(String name, boolean allTables, List<Published> objects, List<Definition> options)
            implements ReplicationStatement {
        public CreatePublication {
            objects = List.copyOf(objects);
            options = List.copyOf(options);
        }

        public CreatePublication withName(String replacement) {
            return new CreatePublication(replacement, allTables, objects, options);
        }

        public CreatePublication withAllTables(boolean replacement) {
            return new CreatePublication(name, replacement, objects, options);
        }

        public CreatePublication withObjects(List<Published> replacement) {
            return new CreatePublication(name, allTables, replacement, options);
        }

        public CreatePublication withOptions(List<Definition> replacement) {
            return new CreatePublication(name, allTables, objects, replacement);
        }

        @Override
        public void print(SqlWriter out) {
            Clauses.group(
                    out.identifier("CREATE PUBLICATION", name)
                            .keywordIf(allTables, "FOR ALL TABLES")
                            .list("FOR", objects),
                    "WITH",
                    options);
        }
    }

    /** {@code ALTER PUBLICATION name ADD | SET | DROP objects}. */
    record AlterPublication(String name, Edit edit, List<Published> objects) implements ReplicationStatement {
        public AlterPublication {
            objects = List.copyOf(objects);
        }

        @Override
        public void print(SqlWriter out) {
            out.identifier("ALTER PUBLICATION", name).keyword(edit).list(objects);
        }
    }

    /** {@code CREATE SUBSCRIPTION}. */
    record CreateSubscription(String name, String connection, List<String> publications, List<Definition> options)
            implements ReplicationStatement {
        public CreateSubscription {
            publications = List.copyOf(publications);
            options = List.copyOf(options);
        }

        public CreateSubscription withName(String replacement) {
            return new CreateSubscription(replacement, connection, publications, options);
        }

        public CreateSubscription withConnection(String replacement) {
            return new CreateSubscription(name, replacement, publications, options);
        }

        public CreateSubscription withPublications(List<String> replacement) {
            return new CreateSubscription(name, connection, replacement, options);
        }

        public CreateSubscription withOptions(List<Definition> replacement) {
            return new CreateSubscription(name, connection, publications, replacement);
        }

        @Override
        public void print(SqlWriter out) {
            Clauses.group(
                    out.identifier("CREATE SUBSCRIPTION", name)
                            .keyword("CONNECTION")
                            .string(connection)
                            .keyword("PUBLICATION")
                            .identifiers(publications),
                    "WITH",
                    options);
        }
    }

    /** {@code ALTER SUBSCRIPTION name CONNECTION 'connection'}. */
    record SetConnection(String name, String connection) implements ReplicationStatement {

        @Override
        public void print(SqlWriter out) {
            out.identifier("ALTER SUBSCRIPTION", name).keyword("CONNECTION").string(connection);
        }
    }

    /** {@code ALTER SUBSCRIPTION name ADD | SET | DROP PUBLICATION publications}. */
    record EditSubscription(String name, Edit edit, List<String> publications, List<Definition> options)
            implements ReplicationStatement {
        public EditSubscription {
            publications = List.copyOf(publications);
            options = List.copyOf(options);
        }

        public EditSubscription withName(String replacement) {
            return new EditSubscription(replacement, edit, publications, options);
        }

        public EditSubscription withEdit(Edit replacement) {
            return new EditSubscription(name, replacement, publications, options);
        }

        public EditSubscription withPublications(List<String> replacement) {
            return new EditSubscription(name, edit, replacement, options);
        }

        public EditSubscription withOptions(List<Definition> replacement) {
            return new EditSubscription(name, edit, publications, replacement);
        }

        @Override
        public void print(SqlWriter out) {
            Clauses.group(
                    out.identifier("ALTER SUBSCRIPTION", name)
                            .keyword(edit)
                            .keyword("PUBLICATION")
                            .identifiers(publications),
                    "WITH",
                    options);
        }
    }

    /** {@code ALTER SUBSCRIPTION name REFRESH PUBLICATION}. */
    record RefreshSubscription(String name, List<Definition> options) implements ReplicationStatement {
        public RefreshSubscription {
            options = List.copyOf(options);
        }

        @Override
        public void print(SqlWriter out) {
            Clauses.group(out.identifier("ALTER SUBSCRIPTION", name).keyword("REFRESH PUBLICATION"), "WITH", options);
        }
    }

    /** {@code ALTER SUBSCRIPTION name ENABLE | DISABLE}. */
    record EnableSubscription(String name, boolean enabled) implements ReplicationStatement {

        @Override
        public void print(SqlWriter out) {
            out.identifier("ALTER SUBSCRIPTION", name).keyword(enabled ? "ENABLE" : "DISABLE");
        }
    }

    /** {@code ALTER SUBSCRIPTION name SKIP (options)}. */
    record SkipTransaction(String name, List<Definition> options) implements ReplicationStatement {
        public SkipTransaction {
            options = List.copyOf(options);
        }

        @Override
        public void print(SqlWriter out) {
            out.identifier("ALTER SUBSCRIPTION", name).keyword("SKIP").group(options);
        }
    }
}
