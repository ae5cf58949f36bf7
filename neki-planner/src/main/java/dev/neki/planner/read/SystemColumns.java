package dev.neki.planner.read;

import dev.neki.eval.type.Oid;
import dev.neki.planner.bound.Assignment;
import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.bound.SqlType;
import dev.neki.planner.bound.TableColumn;
import dev.neki.planner.bound.Trees;
import dev.neki.planner.catalog.Placements;
import dev.neki.planner.rewrite.Conditions;
import dev.neki.planner.route.Locality;
import dev.neki.planner.route.Selectors;
import dev.neki.planner.route.ShardOids;
import dev.neki.planner.typing.Expressions;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Deals with the columns that each shard numbers for itself. A {@code tableoid} becomes the OID that clients know, and a
 * {@code ctid} is {@linkplain ReplaceCtids replaced} where the query would take rows of two shards for one because they share it.
 */
public final class SystemColumns {
    private static final int CTID = -1;
    private static final SqlType REGCLASS = SqlType.of(Oid.REGCLASS);

    private final PlanContext context;
    private final Expressions build;

    /** For each translated OID, the column that has it as a {@code regclass}, which crosses shards by name. */
    private final Map<Scalar, Column> names = new HashMap<>();

    private boolean replacedCtids;

    public SystemColumns(PlanContext context) {
        this.context = context;
        this.build = context.expressions();
    }

    /** Whether the statement's own text no longer says what is to run. */
    boolean hasRewritten() {
        return replacedCtids || !names.isEmpty();
    }

    Rel apply(Rel query) {
        List<Rel.Scan> scans = Trees.scans(query).stream()
                .filter(scan -> scan.columns().stream().anyMatch(column -> column.number() < 0) && isAway(scan))
                .toList();
        if (scans.stream().anyMatch(scan -> scan.columns().stream().anyMatch(column -> column.number() == CTID))
                && Trees.nodes(query).stream().anyMatch(this::comparesAcrossShards)) {
            replacedCtids = true;
            return rewrite(ReplaceCtids.replace(context.placements(), context.ids(), query));
        }
        return scans.isEmpty() ? query : rewrite(query);
    }

    /** Does only the first, and leaves the targets of writes as they are. */
    public Rel translateTableOids(Rel root) {
        return Trees.any(root, ShardOids::isTableOid) ? rewrite(root) : root;
    }

    private boolean isAway(Rel.Scan scan) {
        Placements placements = context.placements();
        return !placements
                .of(context.catalog().relation(scan.table().oid()))
                .shards()
                .equals(List.of(placements.topology().authoritativeShard()));
    }

    private boolean comparesAcrossShards(Rel rel) {
        List<Scalar> compared = new ArrayList<>();
        switch (rel) {
            case Rel.SetOperation operation when !operation.isUnionAll() -> compared.addAll(rel.outputs());
            case Rel.Aggregate aggregate -> compared.addAll(rel.scalars());
            case Rel.Distinct distinct -> compared.addAll(distinct.keys());
            default -> {}
        }
        rel.scalars()
                .forEach(scalar -> Trees.walk(scalar, inner -> {}, node -> {
                    if (!Scalars.functions(node).isEmpty() && !(node instanceof Scalar.Cast)) {
                        compared.addAll(node.children());
                    }
                }));
        compared.removeIf(value -> value.type().oid() != Oid.TID
                && value.type().oid() != context.catalog().type(Oid.TID).array());
        Locality locality = context.workspace().localities().of(rel);
        boolean withinShards = locality.isScattered()
                && (compared.stream().allMatch(Column.class::isInstance) || !Selectors.isStatic(locality.shards()));
        return !compared.isEmpty() && locality.wholeOn().isEmpty() && !withinShards;
    }

    private Rel rewrite(Rel rel) {
        Rel source = rel instanceof Rel.Filter filter ? filter.input() : rel;
        if (source instanceof Rel.Scan scan
                && isAway(scan)
                && scan.outputs().stream().anyMatch(ShardOids::isTableOid)) {
            return translated(scan, rel instanceof Rel.Filter filter ? filter.condition() : Scalar.TRUE);
        }
        Rel mapped = rel.map(this::rewrite, scalar -> Conditions.mapSubqueries(scalar, this::rewrite));
        Set<Column> atHand = new HashSet<>();
        mapped.inputs().forEach(input -> atHand.addAll(input.outputs()));
        return mapped.mapScalars(scalar -> byName(scalar, atHand));
    }

    private Scalar byName(Scalar scalar, Set<Column> atHand) {
        Column name =
                scalar instanceof Scalar.Cast cast && cast.type().equals(REGCLASS) ? names.get(cast.value()) : null;
        if (name != null && atHand.contains(name)) {
            return name;
        }
        // A bare tableoid would be taken for a shard's own.
        return scalar.map(child -> names.containsKey(child)
                ? new Scalar.Choice(Scalar.Choice.Kind.COALESCE, List.of(child), child.type())
                : byName(child, atHand));
    }

    private Rel translated(Rel.Scan scan, Scalar condition) {
        Column known = scan.outputs().stream()
                .filter(ShardOids::isTableOid)
                .findFirst()
                .orElseThrow();
        Column own = context.ids().column(known.name(), known.type());
        Scalar translation = ShardOids.translated(
                own, context.catalog().relation(scan.table().oid()), context.catalog());
        Rel rows = scan.withColumns(scan.columns().stream()
                .map(each -> each.column().equals(known) ? new TableColumn(own, each.number()) : each)
                .toList());
        List<Scalar> conjuncts = Scalars.conjuncts(Conditions.mapSubqueries(condition, this::rewrite));
        List<Scalar> local = Conditions.take(
                conjuncts,
                test -> !Conditions.reads(test, List.of(known))
                        || ShardOids.comparesOwn(test, scan.outputs(), context.catalog()));
        rows = Conditions.filter(
                rows,
                local.stream()
                        .map(test -> Trees.substitute(test, Map.of(known, own)))
                        .toList());
        Assignment name = context.ids().assign("table", build.cast(own, REGCLASS));
        names.put(known, name.column());
        List<Assignment> values = new ArrayList<>(List.of(name));
        scan.outputs()
                .forEach(column -> values.add(new Assignment(column, column.equals(known) ? translation : column)));
        return Conditions.filter(
                new Rel.Project(rows, values),
                conjuncts.stream()
                        .map(test -> byName(test, Set.of(name.column())))
                        .toList());
    }
}
