package dev.neki.server.engine.ddl;

import dev.neki.parser.ast.CreateFunction;
import dev.neki.parser.ast.CreateTable;
import dev.neki.parser.ast.CreateTableAs;
import dev.neki.parser.ast.CreateView;
import dev.neki.parser.ast.Lock;
import dev.neki.parser.ast.MaintenanceStatement;
import dev.neki.parser.ast.ObjectKind;
import dev.neki.parser.ast.ObjectName;
import dev.neki.parser.ast.ObjectStatement;
import dev.neki.parser.ast.Persistence;
import dev.neki.parser.ast.PrivilegeStatement;
import dev.neki.parser.ast.QualifiedName;
import dev.neki.parser.ast.RelationStatement;
import dev.neki.parser.ast.RuleStatement;
import dev.neki.parser.ast.Statement;
import dev.neki.parser.ast.TableRef;
import dev.neki.parser.ast.Trees;
import dev.neki.parser.ast.Truncate;
import dev.neki.parser.ast.TypeStatement;
import dev.neki.pgwire.PostgresException;
import dev.neki.planner.catalog.PgSchema;
import dev.neki.planner.catalog.Relation;
import dev.neki.server.engine.context.Names;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/** Tells the DDL of temporary objects, which only the session's connection to the authoritative shard has. */
public final class TemporaryObjects {
    private static final Set<ObjectKind> RELATIONS =
            Set.of(ObjectKind.TABLE, ObjectKind.VIEW, ObjectKind.SEQUENCE, ObjectKind.INDEX);

    private static final Set<String> UNDEFINED = Set.of("42P01", "42704", "42883", "3F000");

    private final Names names;
    private final boolean hasAny;

    public TemporaryObjects(Names names) {
        this.names = names;
        this.hasAny = names.schema().catalog().schema(PgSchema.TEMPORARY).isPresent()
                && names.schema().uncommitted();
    }

    /** Whether a statement makes, changes or uses a temporary object. */
    public boolean concern(Statement statement) {
        return switch (statement) {
            case CreateTable create ->
                creates(create.persistence(), create.table().name());
            case CreateTableAs create ->
                creates(create.persistence(), create.table().name());
            case RelationStatement.CreateSequence create ->
                creates(create.persistence(), create.sequence().name());
            case CreateView create ->
                creates(create.persistence(), create.view().name()) || mentions(create.query());
            case CreateFunction create ->
                creates(Persistence.PERMANENT, create.name()) || (create.body() != null && mentions(create));
            case TypeStatement.CreateEnum create -> creates(Persistence.PERMANENT, create.name());
            case TypeStatement.CreateComposite create -> creates(Persistence.PERMANENT, create.name());
            case TypeStatement.CreateDomain create -> creates(Persistence.PERMANENT, create.name());
            // A rule or a policy lasts as its table does, whatever else it names.
            case RuleStatement.CreateRule create -> isTemporary(create.table().name());
            case RuleStatement.CreatePolicy create -> isTemporary(create.table().name());
            case RuleStatement.AlterPolicy alter -> isTemporary(alter.table().name());
            case ObjectStatement.Drop drop -> drop.objects().stream().anyMatch(name -> isTemporary(drop.kind(), name));
            case MaintenanceStatement.Reindex reindex ->
                reindex.name() != null
                        && reindex.scope() != MaintenanceStatement.Reindex.Scope.SCHEMA
                        && isTemporary(reindex.name());
            case PrivilegeStatement.Grant grant -> parts(grant.target()).containsKey(true);
            case PrivilegeStatement.Revoke revoke -> parts(revoke.target()).containsKey(true);
            case ObjectStatement about ->
                Trees.findAll(about, ObjectName.class).stream().anyMatch(name -> isTemporary(about.kind(), name));
            default -> mentions(statement);
        };
    }

    /** Runs work on the other shards, and explains its failure if they lack what only this session has. */
    void unlessNeeded(Runnable work) {

        try {
            work.run();
        } catch (PostgresException failure) {
            throw hasAny && UNDEFINED.contains(failure.sqlState())
                    ? PostgresException.unsupported(
                            "a lasting object cannot be made from a temporary one: " + failure.getMessage(),
                            "Make both lasting, or create this one in pg_temp.")
                    : failure;
        }
    }

    /** Returns a statement as it is, or in two if it lists both temporary and lasting objects. */
    List<Statement> separate(Statement statement) {
        if (statement instanceof ObjectStatement.Drop drop) {
            Map<Boolean, List<ObjectName>> kinds =
                    drop.objects().stream().collect(Collectors.groupingBy(name -> isTemporary(drop.kind(), name)));
            return kinds.values().stream()
                    .<Statement>map(objects -> new ObjectStatement.Drop(
                            drop.kind(), drop.concurrently(), drop.ifExists(), objects, drop.cascade()))
                    .toList();
        }
        if (statement instanceof Truncate truncate) {
            Map<Boolean, List<TableRef>> kinds =
                    truncate.tables().stream().collect(Collectors.groupingBy(table -> isTemporary(table.name())));
            return kinds.values().stream()
                    .<Statement>map(tables -> new Truncate(tables, truncate.restartIdentity(), truncate.cascade()))
                    .toList();
        }
        if (statement instanceof PrivilegeStatement.Grant grant) {
            return parts(grant.target()).values().stream()
                    .<Statement>map(grant::withTarget)
                    .toList();
        }
        if (statement instanceof PrivilegeStatement.Revoke revoke) {
            return parts(revoke.target()).values().stream()
                    .<Statement>map(revoke::withTarget)
                    .toList();
        }
        return List.of(statement);
    }

    /** Returns the objects of a GRANT or a REVOKE, by whether they are temporary. */
    private Map<Boolean, PrivilegeStatement.Target> parts(PrivilegeStatement.Target target) {
        if (!(target instanceof PrivilegeStatement.Listed listed)) {
            return Map.of(false, target);
        }
        return listed.objects().stream()
                .collect(Collectors.groupingBy(
                        name -> isTemporary(listed.kind(), name),
                        Collectors.collectingAndThen(
                                Collectors.toList(),
                                objects -> new PrivilegeStatement.Listed(listed.kind(), objects))));
    }

    Lock withoutTemporary(Lock lock) {
        List<TableRef> lasting = lock.tables().stream()
                .filter(table -> !isTemporary(table.name()))
                .toList();
        return new Lock(lasting, lock.mode(), lock.noWait());
    }

    /** Returns the part of a maintenance statement that is about lasting objects, if it has one. */
    Optional<MaintenanceStatement> withoutTemporary(MaintenanceStatement statement) {
        if (!concern(statement)) {
            return Optional.of(statement);
        }
        return switch (statement) {
            case MaintenanceStatement.Vacuum vacuum ->
                lasting(vacuum.targets()).map(targets -> new MaintenanceStatement.Vacuum(vacuum.options(), targets));
            case MaintenanceStatement.Analyze analyze ->
                lasting(analyze.targets()).map(targets -> new MaintenanceStatement.Analyze(analyze.options(), targets));
            default -> Optional.empty();
        };
    }

    /** Returns nothing in place of an empty list, which would stand for the whole database. */
    private Optional<List<MaintenanceStatement.Target>> lasting(List<MaintenanceStatement.Target> targets) {
        return Optional.of(targets.stream()
                        .filter(target -> !isTemporary(target.table().name()))
                        .toList())
                .filter(lasting -> !lasting.isEmpty());
    }

    private boolean creates(Persistence persistence, QualifiedName name) {
        String schema = name.schema() == null && !names.searchPath().isEmpty()
                ? names.searchPath().getFirst()
                : name.schema();
        return persistence == Persistence.TEMPORARY || PgSchema.TEMPORARY.equals(schema);
    }

    private boolean mentions(Statement statement) {
        return Trees.findAll(statement, TableRef.class).stream().anyMatch(table -> isTemporary(table.name()));
    }

    private boolean isTemporary(ObjectKind kind, ObjectName object) {
        if (object instanceof ObjectName.Named named && kind == ObjectKind.COLUMN) {
            List<String> parts = named.name().parts();
            return parts.size() > 1 && isTemporary(new QualifiedName(parts.subList(0, parts.size() - 1)));
        }
        if (object instanceof ObjectName.Named named && RELATIONS.contains(kind)) {
            return isTemporary(named.name());
        }
        return Trees.findAll(object, TableRef.class).stream().anyMatch(table -> isTemporary(table.name()))
                || Trees.findAll(object, QualifiedName.class).stream()
                        .limit(1)
                        .anyMatch(name -> PgSchema.TEMPORARY.equals(name.schema()));
    }

    private boolean isTemporary(QualifiedName name) {
        return PgSchema.TEMPORARY.equals(name.schema())
                || (names.schema().uncommitted()
                        && names.relation(name)
                                .or(() -> names.tableOfIndex(name))
                                .filter(Relation::isTemporary)
                                .isPresent());
    }
}
