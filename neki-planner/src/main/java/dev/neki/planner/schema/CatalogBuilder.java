package dev.neki.planner.schema;

import dev.neki.parser.SqlSyntaxException;
import dev.neki.parser.ast.Statement;
import dev.neki.parser.script.Script;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.plan.BindException;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Follows DDL as a new Postgres database would, and gives the catalog that results. Not thread-safe.
 *
 * <pre>{@code
 * Catalog catalog = new CatalogBuilder().script(dump).script("ALTER TABLE orders ADD note text").build();
 * }</pre>
 *
 * It passes over what neither types nor plans depend on: data, comments, privileges and storage. It throws {@link
 * BindException} for a statement that is wrong or that it cannot follow, and {@link SqlSyntaxException} for one that does not
 * parse. After either, the builder is of no more use.
 */
public final class CatalogBuilder {
    /** The backslash commands that decide which statements run. */
    private static final Set<String> UNFOLLOWED = Set.of("i", "ir", "include", "include_relative", "if", "gexec");

    private final DatabaseDraft database = new DatabaseDraft();
    private final StatementReader reader = new StatementReader(database);
    private String name = Catalog.builtIn().database().name();

    /** Names the database, which a topology goes by. Otherwise it is that of a script's {@code \connect}, or {@code postgres}. */
    public CatalogBuilder database(String databaseName) {
        name = databaseName;
        return this;
    }

    /** Runs a psql script or a plain dump in a session of its own: its temporary tables and its search path end with it. */
    public CatalogBuilder script(String text) {
        Script script = Script.parse(text);
        if (!script.errors().isEmpty()) {
            throw script.errors().getFirst();
        }
        for (Script.Item item : Transactions.withoutRolledBack(script.items())) {
            try {
                if (item instanceof Script.Sql sql) {
                    reader.apply(sql.statement());
                } else if (item instanceof Script.MetaCommand command) {
                    run(command);
                }
            } catch (BindException error) {
                throw error.at("line " + item.location().line());
            }
        }
        reader.endSession();
        return this;
    }

    /**
     * Runs migrations in the order of their versions, and names the file in any error. It knows the conventions of Flyway,
     * golang-migrate, goose, dbmate, Prisma and Diesel, and leaves out the scripts and sections that undo a migration.
     *
     * @param files the text of each file, by its path within the folder, with {@code /} as the separator
     */
    public CatalogBuilder migrations(Map<String, String> files) {
        for (String file : Migrations.inOrder(files.keySet())) {
            try {
                script(Migrations.forward(Objects.requireNonNull(files.get(file))));
            } catch (BindException error) {
                throw error.at(file);
            } catch (SqlSyntaxException error) {
                throw new SqlSyntaxException(
                        error.sqlState(), file + ": " + error.getMessage(), error.location(), error.hint());
            }
        }
        return this;
    }

    /** Runs one statement in the present session. It takes effect at once, whatever becomes of its transaction. */
    public CatalogBuilder statement(Statement statement) {
        reader.apply(statement);
        return this;
    }

    /** Returns the elements of the present session's {@code search_path}. */
    public List<String> searchPath() {
        return database.path;
    }

    /** Returns a snapshot of the catalog, which later statements do not change. */
    public Catalog build() {
        return database.snapshot(name);
    }

    private void run(Script.MetaCommand command) {
        if (UNFOLLOWED.contains(command.name())) {
            throw BindException.refusal(
                    "cannot follow \\" + command.name(), "Run the script with psql, and read a dump of that database.");
        }
        if (command.name().equals("c") || command.name().equals("connect")) {
            String target = connectedDatabase(command.arguments());
            if (!target.equals(name) && !database.objects.isEmpty()) {
                throw BindException.refusal(
                        "the script goes on in another database, \"" + target + "\"",
                        "Dump one database, with pg_dump.");
            }
            name = target;
            reader.endSession();
        }
    }

    /** pg_dump writes a plain name as it is, and any other as {@code -reuse-previous=on "dbname='name'"}. */
    private String connectedDatabase(String arguments) {
        Matcher named = Pattern.compile("dbname='((?:[^'\\\\]|\\\\.)*+)'").matcher(arguments);
        if (named.find()) {
            return named.group(1).replaceAll("\\\\(.)", "$1").replace("\"\"", "\"");
        }
        Matcher first = Pattern.compile("\"([^\"]+)\"|([^\\s;-][^\\s;]*)").matcher(arguments.strip());
        return first.lookingAt() ? Objects.requireNonNullElse(first.group(1), first.group()) : name;
    }
}
