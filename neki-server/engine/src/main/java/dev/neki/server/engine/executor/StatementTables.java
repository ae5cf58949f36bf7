package dev.neki.server.engine.executor;

import dev.neki.parser.Parser;
import dev.neki.parser.ast.Modification;
import dev.neki.parser.ast.Query;
import dev.neki.parser.ast.Statement;
import dev.neki.parser.ast.TableRef;
import dev.neki.parser.ast.Trees;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.Placements;
import dev.neki.planner.catalog.Relation;
import dev.neki.server.coordinator.snapshot.TableLocks;
import dev.neki.server.engine.context.Frame;
import dev.neki.server.engine.context.Names;
import dev.neki.server.engine.context.Schema;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** Finds the tables that Postgres locks for a statement before it takes the snapshot: those it names, and those behind them. */
final class StatementTables {
    /** Stands for the caller of a SECURITY DEFINER routine, whose connection takes the locks. */
    private static final String ANY_ROLE = "public";

    private final Names names;
    private final Catalog catalog;
    private final String role;

    private StatementTables(Names names, String role) {
        this.names = names;
        this.catalog = names.schema().catalog();
        this.role = role;
    }

    static TableLocks of(Frame frame, Schema schema, boolean inDefiner) {
        Statement statement = frame.statement();
        if (!(statement instanceof Query || statement instanceof Modification)) {
            return TableLocks.NONE;
        }
        Names names = new Names(schema, frame.role(), frame.searchPath());
        return new StatementTables(names, inDefiner ? ANY_ROLE : frame.role()).locks(statement);
    }

    private TableLocks locks(Statement statement) {
        List<Relation> own = relationsIn(statement)
                .filter(relation -> isStored(relation) || isUsersView(relation))
                .toList();
        List<Relation> tables = own.stream().flatMap(this::tablesOf).distinct().toList();
        // Locking a view locks its tables with the owner's rights.
        List<Relation> views = own.stream()
                .filter(view ->
                        isUsersView(view) && canName(view) && !tablesOf(view).allMatch(this::mayLock))
                .toList();
        List<Relation> lockable = Stream.concat(tables.stream(), views.stream())
                .filter(this::mayLock)
                .toList();
        Stream<Relation> parts = tables.stream().flatMap(table -> catalog.withDescendants(table).stream());
        return new TableLocks(
                Stream.concat(parts.distinct().filter(this::canName), views.stream())
                        .map(Names::sql)
                        .toList(),
                lockable.stream().map(Names::sql).toList(),
                own.stream()
                        .allMatch(relation -> lockable.contains(relation)
                                || lockable.containsAll(tablesOf(relation).toList())));
    }

    private Stream<Relation> relationsIn(Statement statement) {
        return Trees.findAll(statement, TableRef.class).stream()
                .flatMap(table -> names.relation(table.name()).stream())
                .distinct();
    }

    private Stream<Relation> tablesOf(Relation relation) {
        return names.footprints().ofRead(relation).reads().stream().filter(StatementTables::isStored);
    }

    /** Whether the role may name the relation in LOCK TABLE. */
    private boolean mayLock(Relation relation) {
        return canName(relation) && mayReadWhole(role, relation, new HashSet<>());
    }

    /** Whether a role may read all columns of a relation, and each view's owner those of what the view reads. */
    private boolean mayReadWhole(String reader, Relation relation, Set<List<Object>> seen) {
        if (!catalog.hasPrivilege(reader, relation, "SELECT")) {
            return false;
        }
        String query = relation.viewSql();
        if (query == null || relation.kind() != Relation.Kind.VIEW || !seen.add(List.of(reader, relation.oid()))) {
            return true;
        }
        String owner = relation.hasOption("security_invoker") ? role : relation.owner();
        return relationsIn(Parser.parse(query).getFirst()).allMatch(inner -> mayReadWhole(owner, inner, seen));
    }

    private boolean canName(Relation relation) {
        return isShared(relation)
                && catalog.schema(relation.schema())
                        .filter(schema -> catalog.mayUse(role, schema))
                        .isPresent();
    }

    private static boolean isStored(Relation relation) {
        return (relation.kind() == Relation.Kind.TABLE || relation.kind() == Relation.Kind.PARTITIONED_TABLE)
                && isShared(relation);
    }

    private static boolean isUsersView(Relation relation) {
        return relation.kind() == Relation.Kind.VIEW
                && !relation.isSystem()
                && !relation.schema().equals(Placements.INTERNAL_SCHEMA);
    }

    /** No other session can truncate a temporary table, and only one shard has it. */
    private static boolean isShared(Relation relation) {
        return !relation.isTemporary()
                && !relation.isSystem()
                && !relation.schema().equals(Placements.INTERNAL_SCHEMA);
    }
}
