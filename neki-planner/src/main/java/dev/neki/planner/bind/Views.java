package dev.neki.planner.bind;

import dev.neki.parser.Parser;
import dev.neki.parser.SqlSyntaxException;
import dev.neki.parser.ast.Statement;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.bound.Trees;
import dev.neki.planner.catalog.Attribute;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.plan.BindException;
import java.util.List;
import java.util.Objects;

/**
 * Reads users' views. A view is replaced by its query only where the role would get the same rows and the same errors
 * from running that query itself; otherwise it is read by name, so that Postgres applies the owner's rights.
 */
record Views(Binding binding) {
    static boolean isDefinedByUser(Relation relation) {
        return relation.kind() == Relation.Kind.VIEW && relation.viewSql() != null;
    }

    BoundQuery read(Relation view, String alias) {
        List<String> names = view.columns().stream().map(Attribute::name).toList();
        String outer = binding.owner();
        if (outer != null && binding.catalog().hasPrivilege(outer, view, "SELECT")) {
            return expanded(view, asOwner(view), names);
        }
        int seen = binding.expandedViews().size();
        BoundQuery query = definition(view);
        // A barrier on one table stays by name, where Postgres can also lock and write through it, if every shard has
        // that name.
        if (outer == null
                && isTransparent(view, query.rel(), seen, "SELECT")
                && !(view.hasOption("security_barrier") && !view.isTemporary() && onlySelects(query.rel()))) {
            return expanded(view, query, names);
        }
        int id = binding.ids().next();
        BoundQuery owned = expanded(view, asOwner(view), names);
        Rel scan = new Rel.ViewScan(id, ScannedTable.reference(view), alias, owned.columns(), owned.rel());
        return new BoundQuery(scan, owned.columns(), names, owned.untyped(), List.of(id));
    }

    private static BoundQuery expanded(Relation view, BoundQuery query, List<String> names) {
        Rel rows = view.hasOption("security_barrier") ? Rel.Limit.barrier(query.rel()) : query.rel();
        return new BoundQuery(rows, query.columns(), names, query.untyped(), query.lockable());
    }

    private BoundQuery asOwner(Relation view) {
        return new Views(binding.ownedBy(view.hasOption("security_invoker") ? binding.role() : view.owner()))
                .definition(view);
    }

    BoundQuery definition(Relation view) {
        binding.expandedViews().add(view);
        Scope scope = Scope.root(binding.forStoredText(Binding.STORED_PATH));
        return ForeignScans.behind(view, new QueryBinder(scope).statement(parse(view)), binding);
    }

    /** Postgres prints a few views, such as those with typed marks in CYCLE, as SQL that it would itself reject. */
    static Statement parse(Relation view) {
        try {
            return Parser.parse(Objects.requireNonNull(view.viewSql())).getFirst();
        } catch (SqlSyntaxException unreadable) {
            throw BindException.refusal(
                    "the definition of view \"" + view.name() + "\" cannot be read: " + unreadable.getMessage(),
                    "Run the view's query directly.");
        }
    }

    /**
     * Tells whether using the view's tables directly is the same for this role.
     *
     * @param seen how many views had been expanded before this one; those since are the ones that it reads
     */
    boolean isTransparent(Relation view, Rel definition, int seen, String privilege) {
        Catalog catalog = binding.catalog();
        String role = binding.role();
        if (!catalog.hasPrivilege(role, view, privilege)) {
            return false;
        }
        if (view.hasOption("security_invoker") || view.owner().equals(role)) {
            return true;
        }
        List<Relation> inner = binding.expandedViews()
                .subList(seen + 1, binding.expandedViews().size());
        return inner.stream().allMatch(each -> bothMay(view, each, privilege))
                && Trees.scans(definition).stream()
                        .map(scan -> catalog.relation(scan.table().oid()))
                        .allMatch(table -> bothMay(view, table, privilege)
                                && (!table.rowSecurity() || (seesAllRows(role) && seesAllRows(view.owner()))));
    }

    private static boolean onlySelects(Rel rel) {
        return rel instanceof Rel.Scan
                || ((rel instanceof Rel.Project || rel instanceof Rel.Filter)
                        && rel.scalars().stream().noneMatch(Scalars::hasSubquery)
                        && onlySelects(rel.inputs().getFirst()));
    }

    private boolean bothMay(Relation view, Relation used, String privilege) {
        Catalog catalog = binding.catalog();
        return List.of("SELECT", privilege).stream()
                .allMatch(each -> catalog.hasPrivilege(binding.role(), used, each)
                        && catalog.hasPrivilege(view.owner(), used, each));
    }

    private boolean seesAllRows(String role) {
        return binding.catalog()
                .role(role)
                .filter(known -> known.superuser() || known.bypassesRowSecurity())
                .isPresent();
    }
}
