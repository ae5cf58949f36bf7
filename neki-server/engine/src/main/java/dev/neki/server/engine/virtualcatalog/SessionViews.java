package dev.neki.server.engine.virtualcatalog;

import dev.neki.parser.Parser;
import dev.neki.parser.ast.Alias;
import dev.neki.parser.ast.DerivedTable;
import dev.neki.parser.ast.Modification;
import dev.neki.parser.ast.Node;
import dev.neki.parser.ast.Query;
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
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * Writes out the users' views that ask about sessions, locks or sizes, so that their names can be replaced too.
 *
 * <pre>
 * FROM table_sizes s    =&gt;    FROM (SELECT relname, pg_table_size(oid) FROM pg_class) s
 * </pre>
 *
 * Valid where the role may read the view, and would get the same rows from its query.
 */
record SessionViews(Names names, Function<TableRef, Optional<Relation>> relations) {
    Statement expand(Statement statement) {
        List<TableRef> written = Trees.findAll(statement, Modification.class).stream()
                .map(Modification::table)
                .toList();
        return (Statement) Trees.rewrite(
                statement,
                node -> node instanceof TableRef table && !written.contains(table) && table.sample() == null
                        ? relations
                                .apply(table)
                                .filter(this::asksAboutSessions)
                                .map(view -> expand(table, view))
                                .orElse(table)
                        : node);
    }

    private boolean asksAboutSessions(Relation relation) {
        if (relation.kind() != Relation.Kind.VIEW
                || relation.viewSql() == null
                || relation.schema().equals(Placements.INTERNAL_SCHEMA)) {
            return false;
        }
        Footprint code = names.footprints().ofRead(relation);
        return code.has(Footprint.Trait.CLIENT_VALUES)
                || (code.has(Footprint.Trait.SIZES)
                        && names.schema().topology().shards().size() > 1);
    }

    private Node expand(TableRef table, Relation view) {
        Catalog catalog = names.schema().catalog();
        if (!catalog.hasPrivilege(names.role(), view, "SELECT")) {
            return table;
        }
        Statement query = Parser.parse(Objects.requireNonNull(view.viewSql())).getFirst();
        List<Relation> read = Trees.findAll(query, TableRef.class).stream()
                .flatMap(each -> relations.apply(each).stream())
                .toList();
        boolean same = !view.hasOption("security_barrier")
                && (view.hasOption("security_invoker")
                        || view.owner().equals(names.role())
                        || read.stream().allMatch(each -> isSameFor(view.owner(), each)));
        if (!same
                && read.stream()
                        .anyMatch(each -> each.isSystem()
                                && names.footprints().ofRead(each).has(Footprint.Trait.CLIENT_VALUES))) {
            throw PostgresException.unsupported(
                    "view \"" + view.name() + "\" reads pg_locks or pg_stat_activity with its owner's rights",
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

    private boolean isSameFor(String owner, Relation relation) {
        Catalog catalog = names.schema().catalog();
        return relation.isSystem()
                || (!relation.rowSecurity()
                        && catalog.hasPrivilege(names.role(), relation, "SELECT")
                        && catalog.hasPrivilege(owner, relation, "SELECT"));
    }
}
