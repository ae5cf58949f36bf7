package dev.neki.parser.ast;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** A statement about a foreign-data wrapper, a server or a user mapping. */
public sealed interface ForeignDataStatement extends DdlStatement {
    /** HANDLER or VALIDATOR with its function or, without one, NO before it. */
    record WrapperFunction(boolean handler, @Nullable QualifiedName function) implements Node {

        @Override
        public void print(SqlWriter out) {
            out.keywordIf(function == null, "NO").keyword(handler ? "HANDLER" : "VALIDATOR");
            if (function != null) {
                out.name(function);
            }
        }
    }

    /** {@code CREATE FOREIGN DATA WRAPPER}. */
    record CreateWrapper(String name, List<WrapperFunction> functions, List<ForeignOption> options)
            implements ForeignDataStatement {
        public CreateWrapper {
            functions = List.copyOf(functions);
            options = List.copyOf(options);
        }

        @Override
        public void print(SqlWriter out) {
            Clauses.group(out.identifier("CREATE FOREIGN DATA WRAPPER", name).sequence(functions), "OPTIONS", options);
        }
    }

    /** {@code ALTER FOREIGN DATA WRAPPER}. */
    record AlterWrapper(String name, List<WrapperFunction> functions, List<ForeignOption> options)
            implements ForeignDataStatement {
        public AlterWrapper {
            functions = List.copyOf(functions);
            options = List.copyOf(options);
        }

        @Override
        public void print(SqlWriter out) {
            Clauses.group(out.identifier("ALTER FOREIGN DATA WRAPPER", name).sequence(functions), "OPTIONS", options);
        }
    }

    /** {@code CREATE SERVER}. */
    record CreateServer(
            boolean ifNotExists,
            String name,
            @Nullable String type,
            @Nullable String version,
            String wrapper,
            List<ForeignOption> options)
            implements ForeignDataStatement {
        public CreateServer {
            options = List.copyOf(options);
        }

        public CreateServer withIfNotExists(boolean replacement) {
            return new CreateServer(replacement, name, type, version, wrapper, options);
        }

        public CreateServer withName(String replacement) {
            return new CreateServer(ifNotExists, replacement, type, version, wrapper, options);
        }

        public CreateServer withType(@Nullable String replacement) {
            return new CreateServer(ifNotExists, name, replacement, version, wrapper, options);
        }

        public CreateServer withVersion(@Nullable String replacement) {
            return new CreateServer(ifNotExists, name, type, replacement, wrapper, options);
        }

        public CreateServer withWrapper(String replacement) {
            return new CreateServer(ifNotExists, name, type, version, replacement, options);
        }

        public CreateServer withOptions(List<ForeignOption> replacement) {
            return new CreateServer(ifNotExists, name, type, version, wrapper, replacement);
        }

        @Override
        public void print(SqlWriter out) {
            Clauses.string(
                    out.keyword("CREATE SERVER")
                            .keywordIf(ifNotExists, "IF NOT EXISTS")
                            .identifier(name),
                    "TYPE",
                    type);
            Clauses.string(out, "VERSION", version);
            Clauses.group(out.identifier("FOREIGN DATA WRAPPER", wrapper), "OPTIONS", options);
        }
    }

    /** {@code ALTER SERVER name [VERSION version] OPTIONS (options)}. */
    record AlterServer(
            String name, boolean setsVersion, @Nullable String version, List<ForeignOption> options)
            implements ForeignDataStatement {
        public AlterServer {
            options = List.copyOf(options);
        }

        public AlterServer withName(String replacement) {
            return new AlterServer(replacement, setsVersion, version, options);
        }

        public AlterServer withSetsVersion(boolean replacement) {
            return new AlterServer(name, replacement, version, options);
        }

        public AlterServer withVersion(@Nullable String replacement) {
            return new AlterServer(name, setsVersion, replacement, options);
        }

        public AlterServer withOptions(List<ForeignOption> replacement) {
            return new AlterServer(name, setsVersion, version, replacement);
        }

        @Override
        public void print(SqlWriter out) {
            out.identifier("ALTER SERVER", name);
            if (setsVersion) {
                Clauses.stringOrNull(out.keyword("VERSION"), version);
            }
            Clauses.group(out, "OPTIONS", options);
        }
    }

    /** {@code FOR user SERVER server}. */
    record Mapping(RoleSpec user, String server) implements Node {

        @Override
        public void print(SqlWriter out) {
            out.node("FOR", user).identifier("SERVER", server);
        }
    }

    /** {@code CREATE USER MAPPING}. */
    record CreateUserMapping(boolean ifNotExists, Mapping mapping, List<ForeignOption> options)
            implements ForeignDataStatement {
        public CreateUserMapping {
            options = List.copyOf(options);
        }

        @Override
        public void print(SqlWriter out) {
            Clauses.group(
                    out.keyword("CREATE USER MAPPING")
                            .keywordIf(ifNotExists, "IF NOT EXISTS")
                            .node(mapping),
                    "OPTIONS",
                    options);
        }
    }

    /** {@code ALTER USER MAPPING}. */
    record AlterUserMapping(Mapping mapping, List<ForeignOption> options) implements ForeignDataStatement {
        public AlterUserMapping {
            options = List.copyOf(options);
        }

        @Override
        public void print(SqlWriter out) {
            Clauses.group(out.node("ALTER USER MAPPING", mapping), "OPTIONS", options);
        }
    }

    /** {@code DROP USER MAPPING}. */
    record DropUserMapping(boolean ifExists, Mapping mapping) implements ForeignDataStatement {

        @Override
        public void print(SqlWriter out) {
            out.keyword("DROP USER MAPPING").keywordIf(ifExists, "IF EXISTS").node(mapping);
        }
    }

    /** IMPORT FOREIGN SCHEMA. The tables, if any, are the only ones or, if {@code except}, those left out. */
    record ImportSchema(
            String remoteSchema,
            boolean except,
            List<TableRef> tables,
            String server,
            String localSchema,
            List<ForeignOption> options)
            implements ForeignDataStatement {
        public ImportSchema {
            tables = List.copyOf(tables);
            options = List.copyOf(options);
        }

        public ImportSchema withRemoteSchema(String replacement) {
            return new ImportSchema(replacement, except, tables, server, localSchema, options);
        }

        public ImportSchema withExcept(boolean replacement) {
            return new ImportSchema(remoteSchema, replacement, tables, server, localSchema, options);
        }

        public ImportSchema withTables(List<TableRef> replacement) {
            return new ImportSchema(remoteSchema, except, replacement, server, localSchema, options);
        }

        public ImportSchema withServer(String replacement) {
            return new ImportSchema(remoteSchema, except, tables, replacement, localSchema, options);
        }

        public ImportSchema withLocalSchema(String replacement) {
            return new ImportSchema(remoteSchema, except, tables, server, replacement, options);
        }

        public ImportSchema withOptions(List<ForeignOption> replacement) {
            return new ImportSchema(remoteSchema, except, tables, server, localSchema, replacement);
        }

        @Override
        public void print(SqlWriter out) {
            Clauses.group(
                    out.identifier("IMPORT FOREIGN SCHEMA", remoteSchema), except ? "EXCEPT" : "LIMIT TO", tables);
            Clauses.group(out.identifier("FROM SERVER", server).identifier("INTO", localSchema), "OPTIONS", options);
        }
    }
}
