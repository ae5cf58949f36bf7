package dev.neki.server.engine.virtualcatalog;

import dev.neki.parser.Parser;
import dev.neki.parser.SqlSyntaxException;
import dev.neki.parser.ast.Alias;
import dev.neki.parser.ast.DerivedTable;
import dev.neki.parser.ast.Modification;
import dev.neki.parser.ast.Node;
import dev.neki.parser.ast.Query;
import dev.neki.parser.ast.Select;
import dev.neki.parser.ast.Statement;
import dev.neki.parser.ast.TableRef;
import dev.neki.parser.ast.Trees;
import dev.neki.pgwire.PostgresException;
import dev.neki.planner.catalog.Attribute;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.Placements;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.footprint.Footprint;
import dev.neki.server.engine.context.Names;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * Writes out the users' views that ask about sessions, locks, sizes or statistics, or that read stored code or list objects,
 * so that their names can be replaced too.
 *
 * <pre>
 * FROM table_sizes s    =&gt;    FROM (SELECT relname, pg_table_size(oid) FROM pg_class) s
 * </pre>
 *
 * Valid where the role may read the view, and would get the same rows from its query.
 *
 * @param isReplaced whether a query has names that the router replaces
 */
record SessionViews(Names names, Function<TableRef, Optional<Relation>> relations, Predicate<Statement> isReplaced) {
    Statement expand(Statement statement) {
        List<TableRef> written = Trees.findAll(statement, Modification.class).stream()
                .map(Modification::table)
                .toList();
        return (Statement) Trees.rewrite(
                statement,
                node -> node instanceof TableRef table && !written.contains(table) && table.sample() == null
                        ? relations
                                .apply(table)
                                .filter(this::needsRouter)
                                .map(view -> expand(table, view))
                                .orElse(table)
                        : node);
    }

    private boolean needsRouter(Relation relation) {
        if (!isUsersView(relation)) {
            return false;
        }
        Footprint code = names.footprints().ofRead(relation);
        return code.has(Footprint.Trait.CLIENT_VALUES)
                || (code.has(Footprint.Trait.SIZES)
                        && names.schema().topology().shards().size() > 1)
                || readsReplacedNames(relation);
    }

    /** Views that refer to each other are left for Postgres to reject. */
    private boolean readsReplacedNames(Relation view) {
        Set<Relation> seen = new HashSet<>(List.of(view));
        Deque<Relation> left = new ArrayDeque<>(seen);
        boolean found = false;
        while (!left.isEmpty()) {
            Statement query = queryOf(left.pop());
            List<Relation> read = read(query);
            if (read.contains(view)) {
                return false;
            }
            found |= isReplaced.test(query);
            read.stream().filter(SessionViews::isUsersView).filter(seen::add).forEach(left::add);
        }
        return found;
    }

    private static boolean isUsersView(Relation relation) {
        return relation.kind() == Relation.Kind.VIEW
                && relation.viewSql() != null
                && !relation.schema().equals(Placements.INTERNAL_SCHEMA);
    }

    /** A view that Postgres prints as invalid SQL is left as it is, for the planner to route or refuse. */
    private static Statement queryOf(Relation view) {
        try {
            return Parser.parse(Objects.requireNonNull(view.viewSql())).getFirst();
        } catch (SqlSyntaxException unreadable) {
            return Select.of(List.of(), List.of(), null);
        }
    }

    private List<Relation> read(Statement query) {
        return Trees.findAll(query, TableRef.class).stream()
                .flatMap(each -> relations.apply(each).stream())
                .toList();
    }

    private Node expand(TableRef table, Relation view) {
        Catalog catalog = names.schema().catalog();
        if (!catalog.hasPrivilege(names.role(), view, "SELECT")) {
            return table;
        }
        Statement query = queryOf(view);
        List<Relation> read = read(query);
        boolean hidesRows = view.hasOption("security_barrier") && !read.stream().allMatch(this::isPublic);
        boolean same = !hidesRows
                && (view.hasOption("security_invoker")
                        || view.owner().equals(names.role())
                        || read.stream().allMatch(each -> isSameFor(view.owner(), each)));
        if (!same && showsOneServer(query, read)) {
            throw PostgresException.unsupported(
                    "view \"" + view.name() + "\" reads sessions, statistics or stored code with its owner's rights",
                    "Make it security_invoker, or let the role read its tables.");
        }
        if (!same) {
            return table;
        }
        Alias alias = table.alias() == null ? Alias.of(view.name()) : table.alias();
        List<String> columns = Stream.concat(
                        alias.columns().stream(),
                        view.columns().stream().skip(alias.columns().size()).map(Attribute::name))
                .toList();
        return new DerivedTable(false, (Query) expand(query), new Alias(alias.name(), columns));
    }

    /** Whether a shard's own answer would be wrong. The planner itself sees to sizes and to the client's values. */
    private boolean showsOneServer(Statement query, List<Relation> read) {
        return isReplaced.test(query)
                || read.stream()
                        .anyMatch(each -> each.isSystem()
                                ? names.footprints().ofRead(each).has(Footprint.Trait.CLIENT_VALUES)
                                : needsRouter(each) && showsOneServer(queryOf(each), read(queryOf(each))));
    }

    private boolean isPublic(Relation relation) {
        return relation.isSystem() && names.schema().catalog().hasPrivilege(names.role(), relation, "SELECT");
    }

    private boolean isSameFor(String owner, Relation relation) {
        Catalog catalog = names.schema().catalog();
        return isPublic(relation)
                || (!relation.rowSecurity()
                        && catalog.hasPrivilege(names.role(), relation, "SELECT")
                        && catalog.hasPrivilege(owner, relation, "SELECT"));
    }
}
