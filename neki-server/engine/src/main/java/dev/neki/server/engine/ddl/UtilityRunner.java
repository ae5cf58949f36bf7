package dev.neki.server.engine.ddl;

import dev.neki.parser.ast.AlterTable;
import dev.neki.parser.ast.Call;
import dev.neki.parser.ast.CreateFunction;
import dev.neki.parser.ast.CreateIndex;
import dev.neki.parser.ast.CreateTableAs;
import dev.neki.parser.ast.DatabaseStatement;
import dev.neki.parser.ast.Do;
import dev.neki.parser.ast.Lock;
import dev.neki.parser.ast.MaintenanceStatement;
import dev.neki.parser.ast.ObjectKind;
import dev.neki.parser.ast.ObjectName;
import dev.neki.parser.ast.ObjectStatement;
import dev.neki.parser.ast.Option;
import dev.neki.parser.ast.PrivilegeStatement;
import dev.neki.parser.ast.Query;
import dev.neki.parser.ast.RoleStatement;
import dev.neki.parser.ast.Statement;
import dev.neki.parser.ast.TableAction;
import dev.neki.parser.ast.Trees;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.planner.clock.StoredClock;
import dev.neki.server.coordinator.call.ShardCall;
import dev.neki.server.coordinator.call.ShardCall.Trait;
import dev.neki.server.coordinator.call.ShardResult;
import dev.neki.server.coordinator.connection.Sidecars;
import dev.neki.server.engine.constraint.KeyInstaller;
import dev.neki.server.engine.execution.ExecutionContext;
import dev.neki.server.engine.execution.StatementRun;
import dev.neki.server.engine.execution.StatementRuns;
import dev.neki.server.engine.schema.Schemas;
import java.util.List;

/** Runs one DDL or maintenance statement, by the way that its kind needs. */
public final class UtilityRunner {
    private final Schemas schemas;
    private final Sidecars sidecars;
    private final ExecutionContext context;
    private final Broadcast shards;
    private final TemporaryObjects temporary;

    public UtilityRunner(Schemas schemas, Sidecars sidecars, ExecutionContext context) {
        this.schemas = schemas;
        this.sidecars = sidecars;
        this.context = context;
        this.shards = new Broadcast(context);
        this.temporary = new TemporaryObjects(context);
    }

    public StatementRun run(Statement statement, String sql) {
        List<Statement> parts = temporary.separate(statement);
        ShardResult result =
                run(parts.getFirst(), parts.size() == 1 ? sql : parts.getFirst().toSql(), parts.size() == 1);
        parts.stream().skip(1).forEach(part -> run(part, part.toSql(), false));
        return StatementRuns.of(result);
    }

    private ShardResult run(Statement statement, String sql, boolean verbatim) {
        boolean whole = context.isWholeTransaction();
        return switch (statement) {
            case Do block -> new Blocks(context).run(block, sql);
            case Call call -> new Blocks(context).run(call, sql);
            case Lock lock -> lock(lock, sql);
            case Query into -> run(FromQuery.asCreate(into), sql, verbatim);
            case CreateTableAs create -> createFromQuery(create, sql);
            case MaintenanceStatement.RefreshMaterializedView refresh -> tag(new FromQuery(context).refresh(refresh));
            case MaintenanceStatement maintenance -> maintain(maintenance, sql);
            case DatabaseStatement.CreateDatabase create
            when whole -> databases().create(create, sql);
            case DatabaseStatement.DropDatabase drop when whole -> databases().drop(drop, sql);
            case DatabaseStatement.CreateTablespace create
            when whole -> databases().create(create, sql);
            case DatabaseStatement.DropTablespace drop when whole -> databases().drop(drop, sql);
            case DatabaseStatement.AlterDatabase alter
            when whole && Option.find(alter.options(), "tablespace").isPresent() ->
                databases().relocate(alter, sql);
            case Statement own
            when !Trees.findAll(own, ObjectName.Oid.class).isEmpty() ->
                // Only large objects are named by number, and they all lie on the authoritative shard.
                shards.first(sql, Trait.WRITES, Trait.VERBATIM);
            case Statement own
            when temporary.concern(own) -> {
                DdlChecks.temporary(own, context);
                context.changeTemporarySchema();
                yield shards.first(sql, whole && isConcurrent(own) ? Trait.STANDALONE : Trait.WRITES, Trait.VERBATIM);
            }
            case CreateIndex index when index.concurrently() && whole -> createConcurrently(index, sql);
            case ObjectStatement.Drop drop when drop.concurrently() && whole -> dropConcurrently(drop, sql);
            default -> define(statement, sql, verbatim);
        };
    }

    private ShardResult define(Statement statement, String sql, boolean verbatim) {
        if (!shards.others().isEmpty()) {
            DdlChecks.alone(statement, context);
        }
        if (statement instanceof AlterTable alter && ColumnFills.run(context, alter)) {
            return tag("ALTER TABLE");
        }
        if (statement instanceof ObjectStatement.Rename rename
                && rename.kind() == ObjectKind.DATABASE
                && rename.object() instanceof ObjectName.Named named
                && !named.name().name().equals(context.schema().database())) {
            databases().beforeRename(named.name().name());
        }
        if (PoolRefresh.follows(statement)) {
            context.shards().hook(PoolRefresh.class, () -> new PoolRefresh(schemas, sidecars));
        }
        if (statement instanceof RoleStatement
                || statement instanceof PrivilegeStatement.GrantRole
                || statement instanceof PrivilegeStatement.RevokeRole
                || (statement instanceof ObjectStatement about && about.kind() == ObjectKind.ROLE)) {
            context.shards()
                    .hook(
                            RoleChange.class,
                            () -> new RoleChange(schemas, context.schema().database()));
        }
        boolean central = DdlChecks.isCentral(statement, context);
        String adapted = adapted(statement, sql);

        return new SchemaEditor(context).edit(List.of(statement), keys -> {
            String text = keys.adapt(statement).orElse(adapted);
            ShardResult result =
                    shards.first(text, Trait.WRITES, verbatim && text.equals(sql) ? Trait.VERBATIM : Trait.WRITES);
            if (!central) {
                // The first shard has checked the body, which may name temporary tables.
                String unchecked = statement instanceof CreateFunction ? "SET LOCAL check_function_bodies = off; " : "";
                temporary.unlessNeeded(() -> shards.rest(unchecked + text, Trait.WRITES));
            }
            return result;
        });
    }

    private String adapted(Statement statement, String sql) {
        if (statement instanceof AlterTable && context.isWholeTransaction()) {
            // A partition is detached from all shards in one transaction, which CONCURRENTLY would not allow.
            Statement plain = (Statement) Trees.rewrite(
                    statement,
                    node -> node instanceof TableAction.DetachPartition detach
                                    && detach.step() == TableAction.DetachPartition.Step.CONCURRENTLY
                            ? new TableAction.DetachPartition(detach.partition(), null)
                            : node);
            return plain.equals(statement) ? sql : plain.toSql();
        }
        if (shards.others().isEmpty()) {
            return sql;
        }
        return Passwords.areIn(statement)
                ? Passwords.salted(statement, shards).toSql()
                : StoredClock.adapt(statement).map(Statement::toSql).orElse(sql);
    }

    private ShardResult createFromQuery(CreateTableAs create, String sql) {
        if (!shards.others().isEmpty() || readsForeignTable(create)) {
            return tag(new FromQuery(context).create(create, temporary.concern(create)));
        }
        if (temporary.concern(create)) {
            context.changeTemporarySchema();
        } else {
            context.changeSchema();
        }
        return context.shards()
                .run(ShardCall.write(shards.authoritative(), sql, context.bindings())
                        .with(Trait.ONCE)
                        .with(Trait.VERBATIM));
    }

    private boolean readsForeignTable(CreateTableAs create) {
        return Names.footprints(context)
                .ofSyntax(create.source())
                .connectorTable()
                .isPresent();
    }

    private ShardResult createConcurrently(CreateIndex index, String sql) {
        if (new ConcurrentIndexes(context).mustBlockWrites(index)) {
            CreateIndex plain = ConcurrentIndexes.with(index, false, index.name());
            return define(plain, plain.toSql(), false);
        }
        ShardResult result = new ConcurrentIndexes(context).create(index, sql);
        context.changeSchema();
        return result;
    }

    private ShardResult dropConcurrently(ObjectStatement.Drop drop, String sql) {
        boolean unique = drop.objects().size() == 1
                && !drop.cascade()
                && drop.objects().getFirst() instanceof ObjectName.Relation named
                && Names.tableOfIndex(named.table().name(), context).stream()
                        .flatMap(table -> table.indexes().stream())
                        .anyMatch(index -> index.unique()
                                && index.name().equals(named.table().name().name()));
        if (unique && !shards.others().isEmpty()) {
            Statement plain = new ObjectStatement.Drop(drop.kind(), false, drop.ifExists(), drop.objects(), false);
            return define(plain, plain.toSql(), false);
        }
        ShardResult result = new ConcurrentIndexes(context).drop(drop, sql);
        context.changeSchema();
        return result;
    }

    private ShardResult lock(Lock lock, String sql) {
        if (!context.inTransactionBlock()) {
            throw new PostgresException(
                    SqlState.NO_ACTIVE_SQL_TRANSACTION, "LOCK TABLE can only be used in transaction blocks");
        }
        ShardResult result = shards.first(sql, Trait.NO_SNAPSHOT, Trait.VERBATIM);
        Lock lasting = temporary.withoutTemporary(lock);
        if (!lasting.tables().isEmpty()) {
            shards.rest(lasting.toSql(), Trait.NO_SNAPSHOT);
        }
        return result;
    }

    private ShardResult maintain(MaintenanceStatement statement, String sql) {
        Trait trait = context.isWholeTransaction() ? Trait.STANDALONE : Trait.WRITES;
        ShardResult result = shards.first(sql, trait, Trait.VERBATIM);
        if (!temporary.concern(statement)) {
            shards.rest(sql, trait);
            if (statement instanceof MaintenanceStatement.Reindex reindex
                    && !shards.others().isEmpty()) {
                new KeyInstaller(context).reindex(reindex);
            }
            if (statement instanceof MaintenanceStatement.Analyze || statement instanceof MaintenanceStatement.Vacuum) {
                schemas.of(context.schema().database()).refreshStatistics(true);
            }
        }
        return result;
    }

    private static boolean isConcurrent(Statement statement) {
        return (statement instanceof CreateIndex index && index.concurrently())
                || (statement instanceof ObjectStatement.Drop drop && drop.concurrently());
    }

    private Databases databases() {
        return new Databases(context, schemas, sidecars);
    }

    private static ShardResult tag(String tag) {
        return new ShardResult(List.of(), tag);
    }
}
