package dev.neki.planner.schema;

import dev.neki.parser.SqlSyntaxException;
import dev.neki.parser.ast.DdlStatement;
import dev.neki.parser.ast.Statement;
import dev.neki.parser.script.Script;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.plan.BindException;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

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
    private static final Set<String> UNFOLLOWED = Set.of("if", "gexec");

    private static final Pattern DUMP_HEADER = Pattern.compile("\\uFEFF?--\\R-- PostgreSQL database dump\\R");
    private static final Pattern INCLUDE = Pattern.compile("\\\\i");

    static {
        // In a new JVM, reading the built-in catalog is about as slow as parsing a large script. Do both at once.
        Thread.ofPlatform().name("neki-built-in-catalog").daemon().start(Catalog::builtIn);
    }

    private @Nullable ScriptSession session;
    private Function<String, @Nullable String> files = path -> null;
    private String name = "postgres";

    /** Names the database, which a topology goes by. Otherwise it is that of a script's {@code \connect}, or {@code postgres}. */
    public CatalogBuilder database(String databaseName) {
        name = databaseName;
        return this;
    }

    /**
     * Gives the scripts that {@code \i} and {@code \ir} may name.
     *
     * @param texts gives the text at a path, which has {@code /} as its separator, or null if there is no such file
     */
    public CatalogBuilder includes(Function<String, @Nullable String> texts) {
        files = texts;
        return this;
    }

    /** Runs a psql script or a plain dump in a session of its own: its temporary tables and its search path end with it. */
    public CatalogBuilder script(String text) {
        run(text, List.of(), new Includes(files));
        session().end();
        return this;
    }

    /** Does the same for the script at a path, from which {@code \ir} starts, and names that in any error. */
    public CatalogBuilder script(String path, String text) {
        run(new Includes.File(path, text), List.of(), new Includes(files));
        session().end();
        return this;
    }

    /**
     * Runs migrations in the order of their versions, and names the file in any error. It knows the conventions of Flyway,
     * golang-migrate, goose, dbmate, Prisma and Diesel, and leaves out the scripts and sections that undo a migration. A file that
     * another includes runs only there.
     *
     * @param texts the text of each file, by its path, with {@code /} as the separator
     */
    public CatalogBuilder migrations(Map<String, String> texts) {
        Includes includes = new Includes(path -> texts.containsKey(path) ? texts.get(path) : files.apply(path));
        Set<String> own = new HashSet<>(texts.keySet());
        texts.forEach((path, text) -> {
            if (INCLUDE.matcher(text).find()) {
                naming(path, () -> includes.includedBy(text, List.of(path)).forEach(own::remove));
            }
        });
        for (String path : Migrations.inOrder(own)) {
            run(
                    new Includes.File(path, Migrations.forward(Objects.requireNonNull(texts.get(path)))),
                    List.of(),
                    includes);
            session().end();
        }
        return this;
    }

    /** Runs one statement in the present session. It takes effect at once, whatever becomes of its transaction. */
    public CatalogBuilder statement(Statement statement) {
        session().run(statement);
        return this;
    }

    /** Returns the elements of the present session's {@code search_path}. */
    public List<String> searchPath() {
        return session().database().path;
    }

    /** Returns a snapshot of the catalog, which later statements do not change. */
    public Catalog build() {
        return session().database().snapshot(name).withHistory(session().history(name));
    }

    private void run(Includes.File file, List<String> open, Includes includes) {
        naming(file.path(), () -> run(file.text(), Includes.inside(open, file), includes));
    }

    /** The session needs the built-in catalog, so it begins only once the first script is parsed. */
    private ScriptSession session() {
        if (session == null) {
            session = new ScriptSession();
        }
        return session;
    }

    private static void naming(String path, Runnable reading) {
        try {
            reading.run();
        } catch (BindException error) {
            throw error.at(path);
        } catch (SqlSyntaxException error) {
            throw new SqlSyntaxException(
                    error.sqlState(), path + ": " + error.getMessage(), error.location(), error.hint());
        }
    }

    private void run(String text, List<String> open, Includes includes) {
        Script script = Script.parse(text);
        if (!script.errors().isEmpty()) {
            throw script.errors().getFirst();
        }
        int start = session().database().objects.isEmpty() ? endOfCleaning(script.text()) : 0;
        for (Script.Item item : Transactions.withoutRolledBack(script.items())) {
            if (item.location().offset() < start
                    && item instanceof Script.Sql sql
                    && sql.statement() instanceof DdlStatement) {
                continue;
            }
            try {
                if (item instanceof Script.Sql sql) {
                    session().run(sql.statement());
                } else if (item instanceof Script.MetaCommand command && Includes.includes(command)) {
                    run(includes.find(command, open), open, includes);
                } else if (item instanceof Script.MetaCommand command) {
                    run(command);
                }
            } catch (BindException error) {
                throw error.at("line " + item.location().line());
            }
        }
    }

    /** Before its first entry, the output of {@code pg_dump --clean} takes apart what a new database does not have. */
    private static int endOfCleaning(String text) {
        return DUMP_HEADER.matcher(text).lookingAt() ? text.indexOf("\n-- Name: ") : 0;
    }

    private void run(Script.MetaCommand command) {
        if (UNFOLLOWED.contains(command.name())) {
            throw BindException.refusal(
                    "cannot follow \\" + command.name(), "Run the script with psql, and read a dump of that database.");
        }
        if (command.name().equals("c") || command.name().equals("connect")) {
            String target = connectedDatabase(command.arguments());
            if (!target.equals(name) && !session().database().objects.isEmpty()) {
                throw BindException.refusal(
                        "the script goes on in another database, \"" + target + "\"",
                        "Dump one database, with pg_dump.");
            }
            name = target;
            session().end();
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
