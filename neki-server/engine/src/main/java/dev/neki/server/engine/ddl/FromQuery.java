package dev.neki.server.engine.ddl;

import static java.util.Objects.requireNonNull;

import dev.neki.parser.Parser;
import dev.neki.parser.ast.Alias;
import dev.neki.parser.ast.ColumnRef;
import dev.neki.parser.ast.CreateTableAs;
import dev.neki.parser.ast.DerivedTable;
import dev.neki.parser.ast.FromItem;
import dev.neki.parser.ast.Insert;
import dev.neki.parser.ast.IntoClause;
import dev.neki.parser.ast.MaintenanceStatement.RefreshMaterializedView;
import dev.neki.parser.ast.Position;
import dev.neki.parser.ast.Query;
import dev.neki.parser.ast.Quoting;
import dev.neki.parser.ast.Select;
import dev.neki.parser.ast.SelectItem;
import dev.neki.parser.ast.SetOperation;
import dev.neki.parser.ast.Statement;
import dev.neki.parser.ast.TableStorage;
import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.PostgresException;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.Placements;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.catalog.Volatility;
import dev.neki.planner.footprint.Footprint;
import dev.neki.planner.footprint.Footprints;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.coordinator.call.CommandTags;
import dev.neki.server.coordinator.call.ShardCall;
import dev.neki.server.coordinator.call.ShardCall.Trait;
import dev.neki.server.engine.context.ExecutionContext;
import dev.neki.server.engine.context.Names;
import dev.neki.server.engine.context.ReportSettings;
import dev.neki.server.engine.context.StatementRuns;
import dev.neki.server.engine.query.RouteCalls;
import dev.neki.topology.ShardId;
import dev.neki.topology.Topology;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Makes a table or a materialized view empty on every shard, and then fills it with an INSERT that the router plans. */
final class FromQuery {
    private static final String OWN_LOCKS = "SELECT relation FROM pg_catalog.pg_locks WHERE relation IS NOT NULL"
            + " AND pid OPERATOR(pg_catalog.=) pg_catalog.pg_backend_pid() AND mode OPERATOR(pg_catalog.=) 'AccessExclusiveLock'";

    /** A query without rows that has a table's columns. */
    private static final String SHAPE = """
            SELECT pg_catalog.concat('SELECT ', pg_catalog.string_agg(
                pg_catalog.format('NULL::%s%s AS %I', pg_catalog.format_type(atttypid, atttypmod),
                    CASE WHEN attcollation OPERATOR(pg_catalog.<>) 0
                        THEN pg_catalog.concat(' COLLATE ', attcollation::pg_catalog.regcollation) END, attname),
                ', ' ORDER BY attnum))
            FROM pg_catalog.pg_attribute WHERE attrelid OPERATOR(pg_catalog.=) $1 AND attnum OPERATOR(pg_catalog.>) 0""";

    private static final String LOGIN =
            "SELECT pg_catalog.pg_get_userbyid(usesysid) FROM pg_catalog.pg_stat_get_activity(pg_catalog.pg_backend_pid())";

    private static final String PATH_TO_RESTRICT = """
            SELECT CASE WHEN pg_catalog.current_setting('server_version_num')::pg_catalog.int4 OPERATOR(pg_catalog.>=) 170000
                THEN pg_catalog.current_setting('search_path') END""";

    private final ExecutionContext context;
    private final Broadcast shards;

    FromQuery(ExecutionContext context) {
        this.context = context;
        this.shards = new Broadcast(context);
    }

    /** Returns a SELECT INTO as the CREATE TABLE AS that it stands for. */
    static CreateTableAs asCreate(Query query) {
        List<IntoClause> found = new ArrayList<>();
        Query source = withoutInto(query, found);
        IntoClause into = found.getFirst();
        TableStorage storage = new TableStorage(null, List.of(), null, null);
        return new CreateTableAs(into.persistence(), false, false, into.table(), List.of(), storage, source, true);
    }

    private static Query withoutInto(Query query, List<IntoClause> found) {
        if (query instanceof SetOperation operation) {
            List<Query> operands = new ArrayList<>(operation.operands());
            operands.set(0, withoutInto(operands.getFirst(), found));
            return new SetOperation(operation.with(), operation.kind(), operation.all(), operands, operation.clauses());
        }
        Select select = (Select) query;
        found.add(requireNonNull(select.into()));
        return select.withInto(null);
    }

    /** Returns the command tag. */
    String create(CreateTableAs create, boolean temporary) {
        Set<Integer> earlier = oids();
        ShardCall first = ShardCall.write(shards.authoritative(), empty(create, create.source()), context.bindings());
        String tag = define(create, temporary, first, earlier);
        Relation made = made(earlier);
        if (made == null || !create.withData()) {
            return tag;
        }
        long rows = create.materializedView() ? fill(made) : insert(made, (Query) create.source(), context.bindings());
        return "SELECT " + rows;
    }

    /** Returns the command tag. */
    String create(DdlPlan.CreateFromCatalog plan) {
        Set<Integer> earlier = oids();
        ShardCall first = ShardCall.write(
                shards.authoritative(),
                plan.create()
                        .withSource(Parser.parse(plan.query().sql()).getFirst())
                        .toSql(),
                new Bindings(RouteCalls.parameters(plan.query(), context), List.of()));
        String tag = define(plan.create(), plan.temporary(), first, earlier);
        Relation made = made(earlier);
        if (made != null && !context.schema().placements().of(made).shards().equals(List.of(shards.authoritative()))) {
            throw PostgresException.unsupported(
                    "a table that is declared to be on other shards cannot be made from the catalog",
                    "Create it WITH NO DATA, and then INSERT its rows.");
        }
        return tag;
    }

    /** Takes the call that creates it on the authoritative shard, and returns that call's tag. */
    private String define(CreateTableAs create, boolean temporary, ShardCall first, Set<Integer> earlier) {
        return temporary
                ? createFirst(first)
                : new SchemaEditor(context).edit(List.of(create), keys -> createEverywhere(create, first, earlier));
    }

    private String createFirst(ShardCall call) {
        String tag = context.shards()
                .run(call.with(Trait.ONCE).with(Trait.ANY_EPOCH))
                .tag();
        context.changeSchema();
        return tag;
    }

    /** The other shards get only the columns, since the query may read temporary tables or take parameters. */
    private String createEverywhere(CreateTableAs create, ShardCall first, Set<Integer> earlier) {
        String tag = createFirst(first);
        Relation made = made(earlier);
        if (made != null) {
            Statement source = create.materializedView()
                    ? create.source()
                    : Parser.parse(context.shards()
                                    .run(ShardCall.read(shards.authoritative(), SHAPE, Bindings.ofText(oid(made))))
                                    .value())
                            .getFirst();
            shards.rest(empty(create, source), Trait.WRITES);
        }
        return tag;
    }

    /** Returns the query that fills a materialized view. */
    static Query queryOf(Relation view) {
        return (Query) Parser.parse(requireNonNull(view.viewSql())).getFirst();
    }

    /** Returns the command tag. */
    String refresh(RefreshMaterializedView refresh, Relation view) {
        String tag = shards.first(new RefreshMaterializedView(false, refresh.view(), false).toSql(), Trait.WRITES)
                .tag();
        if (refresh.concurrently()) {
            fillAsIfConcurrently(view);
        } else {
            IndexBuildErrors.asInBuild(view, () -> fill(view));
        }
        return tag;
    }

    /** Under CONCURRENTLY, Postgres looks for two equal rows before a unique index can turn one away. */
    private void fillAsIfConcurrently(Relation view) {
        try {
            context.inSubtransaction(() -> fill(view));
        } catch (PostgresException failure) {
            if (!IndexBuildErrors.isDuplicateIn(view, failure)) {
                throw failure;
            }
            throw asOwner(view, () -> repeatedRow(view))
                    .map(row -> Diagnostic.error(
                                    "21000",
                                    "new data for materialized view \"" + view.name()
                                            + "\" contains duplicate rows without any null columns")
                            .withDetail("Row: " + row)
                            .toException())
                    .orElse(failure);
        }
    }

    private Optional<String> repeatedRow(Relation view) {
        String sql = """
            SELECT ROW(data.*)::pg_catalog.text FROM (%s) AS data WHERE ROW(data.*) IS NOT NULL
            GROUP BY 1 HAVING pg_catalog.count(*) OPERATOR(pg_catalog.>) 1 LIMIT 1""".formatted(queryOf(view).toSql());
        Statement search = Parser.parse(sql).getFirst();
        return StatementRuns.collect(
                        context.execute(search, Bindings.NONE, context.frame().part()))
                .text()
                .stream()
                .map(row -> requireNonNull(row.getFirst()))
                .findFirst();
    }

    private <T> T asOwner(Relation view, Supplier<T> work) {
        return underRestrictedPath(
                () -> view.owner().equals(context.frame().role()) ? work.get() : context.asRole(view.owner(), work));
    }

    private long fill(Relation view) {
        requireRoleToHold(view);
        List<ShardId> home = List.of(shards.authoritative());
        Topology topology = context.schema().topology();
        Topology unsharded = topology.withUnsharded(Names.declared(view, context.schema()));
        // While it is a table, a default or a declaration of its name must not place it elsewhere.
        boolean placed = !topology.placement(Names.declared(view, context.schema()))
                .shards()
                .equals(home);
        context.changeSchema();
        if (placed) {
            shards.helper(home, "store_topology", unsharded.toJson(), topology.toJson());
        }
        shards.helper(home, "open_materialized_view", oid(view), "true");
        context.changeSchema();
        long rows = asOwner(view, () -> insert(view, queryOf(view), Bindings.NONE));
        shards.helper(home, "open_materialized_view", oid(view), "false");
        if (placed) {
            shards.helper(home, "store_topology", topology.toJson(), "");
        }
        context.changeSchema();
        return rows;
    }

    /** From version 17, Postgres fills a view under a search path in which its functions find none of the users' objects. */
    private <T> T underRestrictedPath(Supplier<T> fill) {
        String path =
                ReportSettings.ask(context, PATH_TO_RESTRICT).text().getFirst().getFirst();
        if (path == null) {
            return fill.get();
        }
        setSearchPath("pg_catalog, pg_temp");
        T result = fill.get();
        setSearchPath(path);
        return result;
    }

    private void setSearchPath(String path) {
        String sql = "SELECT pg_catalog.set_config('search_path', " + Quoting.string(path) + ", true)";
        context.execute(
                        Parser.parse(sql).getFirst(),
                        Bindings.NONE,
                        context.frame().part())
                .complete();
    }

    /**
     * Postgres fills a view as its owner, where no code can change the role or leave anything behind for the session. The
     * router's INSERT has no such restriction, and such code would get the rights of the login. Planning may call any immutable function.
     */
    private void requireRoleToHold(Relation view) {
        Catalog catalog = context.schema().catalog();
        Footprints footprints = Names.of(context).footprints();
        Stream<Footprint> whilePlanning = catalog.userObjects().functions().stream()
                .filter(function -> function.volatility() == Volatility.IMMUTABLE
                        && !function.schema().equals(Placements.INTERNAL_SCHEMA))
                .map(footprints::of);
        boolean mayChangeRole = Stream.concat(Stream.of(footprints.ofSyntax(queryOf(view))), whilePlanning)
                .anyMatch(code -> code.mayChangeSession()
                        || code.has(Footprint.Trait.DDL)
                        || !code.writes().isEmpty());
        if (mayChangeRole
                && !catalog.hasPrivilegesOf(
                        view.owner(), ReportSettings.ask(context, LOGIN).value())) {
            throw PostgresException.unsupported(
                    "a materialized view that spans shards cannot be filled from another role's session while its code may write or change the session",
                    "Log in as its owner.");
        }
    }

    /** Filling a new table takes no privilege in Postgres, and default privileges may have left its owner without INSERT. */
    private long insert(Relation table, Query source, Bindings bindings) {
        if (context.schema().catalog().hasPrivilege(table.owner(), table, "INSERT")) {
            return insertRows(table, source, bindings);
        }
        String privilege = " INSERT ON " + Names.sql(table);
        List<ShardId> holders = table.isTemporary() ? List.of(shards.authoritative()) : shards.all();
        changePrivilege(holders, "GRANT" + privilege + " TO " + Quoting.identifier(table.owner()));
        long rows = insertRows(table, source, bindings);
        changePrivilege(holders, "REVOKE" + privilege + " FROM " + Quoting.identifier(table.owner()));
        return rows;
    }

    private void changePrivilege(List<ShardId> holders, String sql) {
        context.shards()
                .runAll(holders.stream()
                        .map(shard -> ShardCall.write(shard, sql, Bindings.NONE)
                                .with(Trait.ONCE)
                                .with(Trait.ANY_EPOCH))
                        .toList());
        context.changeSchema();
    }

    private long insertRows(Relation table, Query source, Bindings bindings) {
        FromItem rows = new DerivedTable(false, source.withCommonTables(null), Alias.of("source"));
        SelectItem all = new SelectItem(new ColumnRef(List.of(), true, Position.NONE), null);
        // A WITH that writes must stand at the top.
        Insert insert = new Insert(
                source.with(),
                Names.reference(table),
                List.of(),
                null,
                Select.of(List.of(all), List.of(rows), null),
                null,
                null);
        return CommandTags.count(
                context.execute(insert, bindings, context.frame().part()).complete());
    }

    private static String empty(CreateTableAs create, Statement source) {
        return new CreateTableAs(
                        create.persistence(),
                        create.materializedView(),
                        create.ifNotExists(),
                        create.table(),
                        create.columns(),
                        create.storage(),
                        source,
                        false)
                .toSql();
    }

    /** The locks tell the table that this transaction has made from those that others have committed meanwhile. */
    private @Nullable Relation made(Set<Integer> earlier) {
        Set<String> locked = ReportSettings.ask(context, OWN_LOCKS).text().stream()
                .map(row -> requireNonNull(row.getFirst()))
                .collect(Collectors.toSet());
        return relations().stream()
                .filter(relation -> !earlier.contains(relation.oid()) && locked.contains(oid(relation)))
                .findFirst()
                .orElse(null);
    }

    private Set<Integer> oids() {
        return relations().stream().map(Relation::oid).collect(Collectors.toSet());
    }

    private List<Relation> relations() {
        return context.schema().catalog().userObjects().relations();
    }

    private static String oid(Relation relation) {
        return Integer.toUnsignedString(relation.oid());
    }
}
