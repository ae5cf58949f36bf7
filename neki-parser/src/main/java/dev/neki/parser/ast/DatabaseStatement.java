package dev.neki.parser.ast;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** A statement about a database, schema or tablespace. */
public sealed interface DatabaseStatement extends DdlStatement {
    /** CREATE DATABASE. CONNECTION LIMIT is the option {@code connection_limit}, and an option without a value is DEFAULT. */
    record CreateDatabase(String name, List<Option> options) implements DatabaseStatement {
        public CreateDatabase {
            options = List.copyOf(options);
        }

        @Override
        public void print(SqlWriter out) {
            printOptions(out.identifier("CREATE DATABASE", name), options);
        }
    }

    /** ALTER DATABASE with options as in {@link CreateDatabase}. SET TABLESPACE is the option {@code tablespace}. */
    record AlterDatabase(String name, List<Option> options) implements DatabaseStatement {
        public AlterDatabase {
            options = List.copyOf(options);
        }

        @Override
        public void print(SqlWriter out) {
            printOptions(out.identifier("ALTER DATABASE", name), options);
        }
    }

    /** {@code ALTER DATABASE name setting}. */
    record AlterDatabaseSetting(String name, SettingStatement setting) implements DatabaseStatement {

        @Override
        public void print(SqlWriter out) {
            out.identifier("ALTER DATABASE", name).node(setting);
        }
    }

    /** {@code ALTER DATABASE name REFRESH COLLATION VERSION}. */
    record RefreshDatabaseCollation(String name) implements DatabaseStatement {

        @Override
        public void print(SqlWriter out) {
            out.identifier("ALTER DATABASE", name).keyword("REFRESH COLLATION VERSION");
        }
    }

    /** {@code DROP DATABASE name [(FORCE)]}. */
    record DropDatabase(boolean ifExists, String name, boolean force) implements DatabaseStatement {

        @Override
        public void print(SqlWriter out) {
            out.keyword("DROP DATABASE")
                    .keywordIf(ifExists, "IF EXISTS")
                    .identifier(name)
                    .keywordIf(force, "(FORCE)");
        }
    }

    /** CREATE SCHEMA. Without a name it is named after its owner. */
    record CreateSchema(
            boolean ifNotExists,
            @Nullable String name,
            @Nullable RoleSpec owner,
            List<DdlStatement> elements) implements DatabaseStatement {
        public CreateSchema {
            elements = List.copyOf(elements);
        }

        public CreateSchema withIfNotExists(boolean replacement) {
            return new CreateSchema(replacement, name, owner, elements);
        }

        public CreateSchema withName(@Nullable String replacement) {
            return new CreateSchema(ifNotExists, replacement, owner, elements);
        }

        public CreateSchema withOwner(@Nullable RoleSpec replacement) {
            return new CreateSchema(ifNotExists, name, replacement, elements);
        }

        public CreateSchema withElements(List<DdlStatement> replacement) {
            return new CreateSchema(ifNotExists, name, owner, replacement);
        }

        @Override
        public void print(SqlWriter out) {
            out.keyword("CREATE SCHEMA")
                    .keywordIf(ifNotExists, "IF NOT EXISTS")
                    .identifier(name)
                    .node("AUTHORIZATION", owner);
            elements.forEach(element -> out.line().node(element));
        }
    }

    /** {@code CREATE TABLESPACE name OWNER owner LOCATION 'location' WITH (parameters)}. */
    record CreateTablespace(String name, @Nullable RoleSpec owner, String location, List<Definition> parameters)
            implements DatabaseStatement {
        public CreateTablespace {
            parameters = List.copyOf(parameters);
        }

        public CreateTablespace withName(String replacement) {
            return new CreateTablespace(replacement, owner, location, parameters);
        }

        public CreateTablespace withOwner(@Nullable RoleSpec replacement) {
            return new CreateTablespace(name, replacement, location, parameters);
        }

        public CreateTablespace withLocation(String replacement) {
            return new CreateTablespace(name, owner, replacement, parameters);
        }

        public CreateTablespace withParameters(List<Definition> replacement) {
            return new CreateTablespace(name, owner, location, replacement);
        }

        @Override
        public void print(SqlWriter out) {
            Clauses.group(
                    out.identifier("CREATE TABLESPACE", name)
                            .node("OWNER", owner)
                            .keyword("LOCATION")
                            .string(location),
                    "WITH",
                    parameters);
        }
    }

    /** {@code DROP TABLESPACE name}. */
    record DropTablespace(boolean ifExists, String name) implements DatabaseStatement {

        @Override
        public void print(SqlWriter out) {
            out.keyword("DROP TABLESPACE").keywordIf(ifExists, "IF EXISTS").identifier(name);
        }
    }

    private static void printOptions(SqlWriter out, List<Option> options) {
        for (Option option : options) {
            Clauses.plainIdentifier(out, option.name())
                    .keyword("=")
                    .node(option.value())
                    .keywordIf(option.value() == null, "DEFAULT");
        }
    }
}
