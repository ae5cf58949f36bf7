package dev.neki.planner.rewrite;

import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.bound.TableColumn;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.ForeignKey;
import dev.neki.planner.catalog.Placements;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.keys.ColocatedKeys;
import dev.neki.planner.typing.KeyEqualities;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Adds the equality of the shard keys to a condition that follows one of the {@link ColocatedKeys}, so that each shard can
 * join its own rows.
 *
 * <pre>
 * items.order_id = orders.id    =&gt;    items.order_id = orders.id AND items.tenant = orders.tenant
 * </pre>
 *
 * Valid if the key is validated and covers all rows of both scans, and the columns of each come from one row. That does not
 * hold above an aggregate with grouping sets, which may null the shard key alone.
 */
public final class EquateShardKeys {
    private final Workspace workspace;
    private final Placements placements;
    private final Catalog catalog;

    /** A scan, with those of its columns that a condition can use. */
    private record Source(Rel.Scan scan, Relation table, List<Column> available) {
        Optional<Column> column(String name) {
            int number = table.column(name).orElseThrow().number();
            return scan.columns().stream()
                    .filter(column -> column.number() == number && available.contains(column.column()))
                    .map(TableColumn::column)
                    .findFirst();
        }
    }

    public EquateShardKeys(Workspace workspace, Placements placements) {
        this.workspace = workspace;
        this.placements = placements;
        this.catalog = placements.catalog();
    }

    public Rel apply(Rel query) {
        return placements.topology().hasColocatedForeignKeys() ? rewrite(query, List.of()) : query;
    }

    private Rel rewrite(Rel rel, List<Source> outer) {
        List<Source> all = new ArrayList<>(outer);
        if (rel instanceof Rel.Filter || rel instanceof Rel.Join || rel instanceof Rel.Project) {
            rel.inputs().forEach(input -> all.addAll(sources(input)));
        }
        List<Source> lateral = new ArrayList<>(outer);
        if (rel instanceof Rel.Join join) {
            lateral.addAll(sources(join.left()));
        }
        Rel mapped = rel.remap(
                input -> rewrite(input, rel instanceof Rel.Join join && input.equals(join.right()) ? lateral : outer),
                scalar -> Conditions.mapSubqueries(scalar, query -> rewrite(query, all)));
        return mapped instanceof Rel.Filter || mapped instanceof Rel.Join
                ? mapped.mapScalars(condition -> strengthened(condition, all))
                : mapped;
    }

    private Scalar strengthened(Scalar condition, List<Source> sources) {
        List<KeyEqualities.Pair> pairs = new KeyEqualities(catalog).pairs(condition);
        List<Scalar> terms = new ArrayList<>(Scalars.conjuncts(condition));
        int given = terms.size();
        for (Source referrer : pairs.isEmpty() ? List.<Source>of() : sources) {
            for (ForeignKey key : referrer.table().foreignKeys()) {
                sources.stream()
                        .filter(referenced ->
                                key.validated() && referenced.table().oid() == key.referenced())
                        .flatMap(referenced -> implied(key, referrer, referenced, pairs).stream())
                        .filter(term -> !terms.contains(term))
                        .forEach(terms::add);
            }
        }
        return terms.size() == given ? condition : Scalars.and(terms);
    }

    private List<Scalar> implied(ForeignKey key, Source referrer, Source referenced, List<KeyEqualities.Pair> pairs) {
        ForeignKey wide = new ColocatedKeys(placements).widened(key).orElse(null);
        List<Scalar> terms = new ArrayList<>();
        for (int part = 0; wide != null && part < wide.columns().size(); part++) {
            Column own = referrer.column(wide.columns().get(part)).orElse(null);
            Column other = referenced.column(wide.referencedColumns().get(part)).orElse(null);
            if (own == null || other == null) {
                return List.of();
            }
            if (part >= key.columns().size()) {
                terms.add(workspace.expressions().operator("=", own, other));
            } else if (!pairs.contains(new KeyEqualities.Pair(own, other))) {
                return List.of();
            }
        }
        return terms;
    }

    private List<Source> sources(Rel input) {
        return scans(input)
                .map(scan -> new Source(scan, catalog.relation(scan.table().oid()), input.outputs()))
                .filter(this::isCovered)
                .toList();
    }

    /** A key does not cover inheritance children, and the role must be allowed to read the columns that are added. */
    private boolean isCovered(Source source) {
        Relation table = source.table();
        return (table.kind() == Relation.Kind.PARTITIONED_TABLE
                        || source.scan().only()
                        || catalog.withDescendants(table).size() == 1)
                && source.scan().table().reader() == null
                && catalog.hasPrivilege(workspace.options().role(), table, "SELECT");
    }

    private static Stream<Rel.Scan> scans(Rel rel) {
        if (rel instanceof Rel.Scan scan) {
            return Stream.of(scan);
        }
        boolean keepsRows = rel instanceof Rel.Join
                || rel instanceof Rel.Filter
                || rel instanceof Rel.Project
                || rel instanceof Rel.Sort
                || rel instanceof Rel.Limit
                || rel instanceof Rel.Lock;
        return keepsRows ? rel.inputs().stream().flatMap(EquateShardKeys::scans) : Stream.empty();
    }
}
