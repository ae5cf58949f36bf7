package dev.neki.server.engine.ddl;

import static java.util.Objects.requireNonNull;

import dev.neki.parser.Parser;
import dev.neki.parser.ast.AlterTable;
import dev.neki.parser.ast.CommonTable;
import dev.neki.parser.ast.CreateIndex;
import dev.neki.parser.ast.CreateTable;
import dev.neki.parser.ast.Modification;
import dev.neki.parser.ast.ObjectKind;
import dev.neki.parser.ast.ObjectName;
import dev.neki.parser.ast.ObjectStatement;
import dev.neki.parser.ast.QualifiedName;
import dev.neki.parser.ast.Query;
import dev.neki.parser.ast.Statement;
import dev.neki.parser.ast.TableRef;
import dev.neki.parser.ast.Trees;
import dev.neki.parser.ast.Truncate;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.planner.catalog.Relation;
import dev.neki.server.engine.context.ExecutionContext;
import dev.neki.server.engine.context.Frame;
import dev.neki.server.engine.context.Names;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Keeps a statement from changing a table that an unfinished query or write of its session is using, as Postgres's {@code
 * CheckTableNotInUse} does. That is a cursor, a loop, or the statement around a function or a trigger. No shard can tell,
 * since the router may have read all of its rows already.
 */
public final class TablesInUse {
    private final List<Frame> unfinished = new ArrayList<>(2);

    /** Takes note of a statement that begins. */
    public void add(Frame frame) {
        if (!frame.invocation().internal()
                && (frame.statement() instanceof Query || frame.statement() instanceof Modification)) {
            unfinished.add(frame);
        }
    }

    /** Forgets a statement that has ended or failed. */
    public void remove(Frame frame) {
        unfinished.removeIf(other -> other.shards().equals(frame.shards()));
    }

    /** Returns the queries and writes that are unfinished. */
    public List<Statement> statements() {
        return unfinished.stream()
                .map(frame -> requireNonNull(frame.statement()))
                .toList();
    }

    /** Throws 55006 if the statement of this context would change such a table. */
    public void check(ExecutionContext context) {
        if (unfinished.isEmpty() || context.frame().invocation().internal()) {
            return;
        }
        Names names = Names.of(context);
        switch (context.frame().statement()) {
            case AlterTable alter -> requireUnused("ALTER TABLE", named(alter.table(), names), context);
            case CreateIndex index -> requireUnused("CREATE INDEX", named(index.table(), names), context);
            case Truncate truncate ->
                requireUnused("TRUNCATE", new DdlChecks(names).emptied(truncate).stream(), context);
            case CreateTable create
            when create.partitionOf() != null ->
                requireUnused(
                        "CREATE TABLE .. PARTITION OF",
                        named(create.partitionOf().parent(), names),
                        context);
            case ObjectStatement.Drop drop
            when drop.kind() == ObjectKind.TABLE || drop.kind() == ObjectKind.MATERIALIZED_VIEW ->
                requireUnused(
                        "DROP TABLE",
                        Trees.findAll(drop, ObjectName.Named.class).stream()
                                .flatMap(table -> names.relation(table.name()).stream()),
                        context);
            case null, default -> {}
        }
    }

    private static Stream<Relation> named(TableRef table, Names names) {
        return names.relation(table.name()).stream();
    }

    private void requireUnused(String command, Stream<Relation> tables, ExecutionContext context) {
        Set<Relation> used = new HashSet<>();
        for (Frame frame : unfinished) {
            collect(
                    requireNonNull(frame.statement()),
                    new Names(context.schema(), frame.role(), frame.searchPath()),
                    used);
        }
        tables.filter(used::contains).findFirst().ifPresent(table -> {
            throw new PostgresException(
                    SqlState.OBJECT_IN_USE,
                    "cannot " + command + " \"" + table.name()
                            + "\" because it is being used by active queries in this session");
        });
    }

    /** Adds the tables that a statement names, and those beneath its views. */
    private static void collect(Statement statement, Names names, Set<Relation> used) {
        List<QualifiedName> commonTables = Trees.findAll(statement, CommonTable.class).stream()
                .map(table -> new QualifiedName(List.of(table.name())))
                .toList();
        Trees.findAll(statement, TableRef.class).stream()
                .filter(table -> !commonTables.contains(table.name()))
                .flatMap(table -> named(table, names))
                .forEach(relation -> {
                    String view = relation.kind() == Relation.Kind.VIEW ? relation.viewSql() : null;
                    if (used.add(relation) && view != null) {
                        collect(Parser.parse(view).getFirst(), names, used);
                    }
                });
    }
}
