package dev.neki.planner.read;

import dev.neki.planner.bind.Binder;
import dev.neki.planner.bound.Assignment;
import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Trees;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.catalog.Volatility;
import dev.neki.planner.footprint.Footprint;
import dev.neki.planner.footprint.HiddenRows;
import dev.neki.planner.plan.BindException;
import dev.neki.planner.plan.Effects;
import dev.neki.planner.plan.PlanOptions;
import dev.neki.planner.plan.RefusalException;
import dev.neki.planner.plan.Route;
import dev.neki.planner.plan.ShardSelector;
import dev.neki.planner.rewrite.Conditions;
import dev.neki.planner.rewrite.PruneColumns;
import dev.neki.planner.rewrite.PushFilters;
import dev.neki.planner.rewrite.Workspace;
import dev.neki.planner.route.BoundFootprints;
import dev.neki.planner.route.Denial;
import dev.neki.planner.route.InterpretedCalls;
import dev.neki.planner.sql.SqlWriter;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;

/**
 * Opens what no shard can read by name: a view that combines rows of several shards under its owner's rights, and a table
 * whose policies need other shards. Each is replaced by its definition, whose scans go through {@link PermittedReads}.
 *
 * <p>Postgres still decides who may read what. Before any row is read, a shard starts {@code SELECT ... LIMIT 0} on the
 * view or table, with the columns that the statement names.
 */
final class OwnersRights {
    private static final int MAX_NESTING = 32;

    private final PlanContext context;
    private final Workspace workspace;
    private final Set<Route> checks = new LinkedHashSet<>();
    private final Set<Integer> opened = new HashSet<>();
    private final List<Rel.Lock.Target> locks = new ArrayList<>();
    private final List<String> denied = new ArrayList<>();

    OwnersRights(PlanContext context) {
        this.context = context;
        this.workspace = context.workspace();
    }

    /** Returns the routes that must succeed before the query runs. Each has one Boolean field and no row. */
    Set<Route> checks() {
        return checks;
    }

    /** Returns the query with all of those opened, and its filters pushed into them. */
    Rel open(Rel query, List<Column> outputs) {
        Rel result = openAll(query, outputs, 0);
        // EXPLAIN must find a foreign table in the plan, or it has a shard plan the whole statement.
        if (!denied.isEmpty() && !Trees.readsForeignTable(result)) {
            return failing(outputs);
        }
        if (opened.isEmpty()) {
            return query;
        }
        if (workspace.localities().interpreted().level() == InterpretedCalls.Level.AS_NEEDED
                && !workspace.boundFootprints().ofTree(result).writes().isEmpty()) {
            workspace.localities().interpret(InterpretedCalls.Level.VOLATILE);
        }
        refuseUnsafe(result);
        workspace.sideQueries().conceal();
        return new PushFilters(workspace).apply(result);
    }

    /** Stands for a query that a check will fail. Its own routes could fail first, and name another table than Postgres does. */
    private Rel failing(List<Column> outputs) {
        Scalar denial = Denial.of("permission denied for table " + denied.getFirst());
        return new Rel.Project(
                new Rel.Filter(Rel.Values.ONE_ROW, denial),
                outputs.stream()
                        .distinct()
                        .map(column -> new Assignment(column, Scalar.Constant.of(null, column.type())))
                        .toList());
    }

    private Rel openAll(Rel root, List<Column> outputs, int depth) {
        if (depth > MAX_NESTING) {
            throw new BindException(
                    BindException.TOO_COMPLEX, "views and policies nest more than " + MAX_NESTING + " levels deep");
        }
        return rewrite(root, () -> PruneColumns.usedIn(root, outputs), depth);
    }

    private Rel rewrite(Rel rel, Supplier<Set<Column>> used, int depth) {
        return switch (rel) {
            case Rel.ViewScan view -> {
                check(view, used.get());
                yield workspace.localities().isRoutable(view)
                        ? view
                        : replace(view.id(), view.definition(), view.outputs(), depth);
            }
            case Rel.Scan scan
            when scan.table().reader() == null && !scan.isForeign() -> {
                Footprint policies = workspace
                        .boundFootprints()
                        .of(scan)
                        .and(workspace.boundFootprints().of(locked(scan)));
                if (policies.obstacle(context.placements()).isPresent() && scan.sample() == null) {
                    check(scan, used.get());
                    yield replace(scan.id(), withPolicies(scan), List.of(), depth);
                }
                // A lookup that finds no key to ask for is never sent, and so would not be refused.
                if (!mayRead(workspace.options().role(), scan)
                        && !Catalog.isBuiltInOid(scan.table().oid())) {
                    check(scan, Set.of());
                }
                yield scan;
            }
            default -> {
                if (rel instanceof Rel.Lock lock) {
                    locks.addAll(lock.targets());
                }
                UnaryOperator<Rel> below = input -> rewrite(input, used, depth);
                yield rel.map(below, scalar -> Conditions.mapSubqueries(scalar, below));
            }
        };
    }

    /** Returns a scan under the locks that the statement takes on it, if there are any. */
    private Rel locked(Rel.Scan scan) {
        List<Rel.Lock.Target> own =
                locks.stream().filter(target -> target.scan() == scan.id()).toList();
        return own.isEmpty() ? scan : new Rel.Lock(scan, own);
    }

    private Rel replace(int id, Rel definition, List<Column> outputs, int depth) {
        opened.add(id);
        return openAll(definition, outputs, depth + 1);
    }

    private Rel withPolicies(Rel.Scan scan) {
        PlanOptions options = workspace.options();
        Catalog catalog = workspace.catalog();
        return new Binder(catalog, catalog.searchPath(options.searchPath(), options.role()), options.role())
                .withPolicies(
                        scan,
                        locked(scan) instanceof Rel.Lock,
                        workspace.ids(),
                        function -> workspace
                                .footprints()
                                .of(function)
                                .obstacle(context.placements())
                                .isPresent());
    }

    private void check(Rel named, Set<Column> used) {
        if (named instanceof Rel.Scan scan && mayReadNoColumn(scan)) {
            denied.add(scan.table().name());
        }
        List<Column> columns = named.outputs().stream().filter(used::contains).toList();
        Rel bare = named instanceof Rel.Scan scan
                ? locked(new Rel.Scan(scan.id(), scan.table(), scan.alias(), scan.columns(), scan.only(), null))
                : named;
        String select = new SqlWriter(workspace.catalog()).write(bare, columns).sql();
        ShardSelector shard = ShardSelector.of(context.placements().topology().authoritativeShard());
        // No shard can plan a foreign table, and planning a view may run its functions. Postgres checks the
        // rights even in a subquery that it need not plan.
        String unplanned = Trees.readsForeignTable(named) || mayShowHiddenRows(named) ? " WHERE false" : "";
        checks.add(new Route("SELECT true FROM (" + select + " LIMIT 0) AS checked" + unplanned, List.of(), shard));
    }

    private boolean mayReadNoColumn(Rel.Scan scan) {
        Catalog catalog = workspace.catalog();
        return !catalog.hasPrivilegeOnSomeColumn(
                workspace.options().role(), catalog.relation(scan.table().oid()), "SELECT");
    }

    private boolean mayShowHiddenRows(Rel named) {
        return named instanceof Rel.ViewScan
                && new HiddenRows(context.placements())
                        .restrict(workspace.options().role())
                && workspace.boundFootprints().ofTree(named).mayShowHiddenRows(context.placements());
    }

    private boolean mayRead(String role, Rel.Scan scan) {
        return workspace
                .catalog()
                .hasPrivilege(role, workspace.catalog().relation(scan.table().oid()), "SELECT");
    }

    private void requireOneOwner(Rel.Scan scan) {
        Relation table = workspace.catalog().relation(scan.table().oid());
        if (!scan.only() && !workspace.catalog().childrenHaveOwnersRights(table)) {
            throw new RefusalException(
                    "table \"" + table.name()
                            + "\" has a partition or a child of another owner, and cannot be read across shards for a view or a policy",
                    "Give them one owner, or create the view with security_invoker.");
        }
    }

    /** A volatile function that the router runs does not count: it is never inside a statement that has hidden rows. */
    private boolean writesOnShards(Rel query) {
        InterpretedCalls calls = workspace.localities().interpreted();
        BoundFootprints footprints = workspace.boundFootprints();
        return Trees.nodes(query).stream()
                .map(node -> node instanceof Rel.ViewScan
                        ? footprints.ofTree(node)
                        : footprints.of(
                                node,
                                call -> call.function().volatility() == Volatility.VOLATILE
                                        && calls.of(call).isPresent()))
                .anyMatch(does -> !does.writes().isEmpty());
    }

    private void refuseUnsafe(Rel query) {
        Set<Integer> unlockable = new HashSet<>(opened);
        for (Rel node : Trees.nodes(query)) {
            if (node instanceof Rel.Scan scan && scan.table().reader() != null) {
                String reader = Objects.requireNonNull(scan.table().reader());
                if (opened.contains(scan.id()) && new PermittedReads(workspace).canLock(scan)) {
                    unlockable.remove(scan.id());
                } else {
                    unlockable.add(scan.id());
                }
                requireOneOwner(scan);
                // The check leaves out a subquery that Postgres finds it need not run, so it does not vouch for an
                // owner.
                if (scan.sample() != null || (!reader.equals(workspace.options().role()) && !mayRead(reader, scan))) {
                    throw new RefusalException(
                            "table \"" + scan.table().name() + "\" cannot be read across shards on behalf of \""
                                    + reader + "\"",
                            "Grant the view's owner SELECT on the whole table, and use no TABLESAMPLE in the view.");
                }
            }
        }
        if (Trees.nodes(query).stream()
                .anyMatch(node -> node instanceof Rel.Lock lock
                        && lock.targets().stream().anyMatch(target -> unlockable.contains(target.scan())))) {
            throw new RefusalException(
                    "rows cannot be locked through a view, or a policy that also binds the table's owner, if that needs several shards or the router's time",
                    "Lock them in their own table, create the view with security_invoker, or give the table an owner with BYPASSRLS.");
        }
        // With other logging settings, a function could read the parameters that carry the hidden rows.
        Effects effects = new EffectFinder(context.placements(), workspace.footprints()).of(query);
        if (effects.changesSession() || writesOnShards(query)) {
            throw new RefusalException(
                    "a query cannot call a function that writes or changes the session while it reads a view or a policy that needs several shards",
                    "Call the function in a statement of its own.");
        }
    }
}
