package dev.neki.planner.write;

import dev.neki.eval.type.Oid;
import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Modification;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.bound.Subquery;
import dev.neki.planner.bound.TableColumn;
import dev.neki.planner.bound.Trees;
import dev.neki.planner.route.ShardOids;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Gives a write the {@code tableoid} that clients know, where its shards would use their own.
 *
 * <pre>
 * RETURNING tableoid    =&gt;    RETURNING CASE WHEN tableoid = 'public.orders'::regclass THEN 16402 END
 * </pre>
 *
 * A cast to {@code regclass} and a comparison with one stay as they are where the row's own shard is sure to evaluate them: in
 * RETURNING, and as a term of the condition. The comparison must read nothing but that row.
 */
record TranslateTableOids(WriteContext context, Modification write) {
    static Rel apply(WriteContext context, Rel root) {
        return WriteTrees.replace(
                context.withKnownTableOids(root),
                rel -> rel instanceof Modification write
                        ? Optional.of(new TranslateTableOids(context, write).rewrite())
                        : Optional.empty());
    }

    /** Whether a column is the {@code tableoid} of the written row, on another shard than the one whose OIDs clients know. */
    boolean needsTranslation(Column column) {
        return ShardOids.isTableOid(column)
                && columns().anyMatch(column::equals)
                && !context.target(write.target())
                        .placement()
                        .shards()
                        .equals(List.of(context.placements().topology().authoritativeShard()));
    }

    Scalar translated(Column tableOid) {
        return ShardOids.translated(tableOid, context.target(write.target()).relation(), context.catalog());
    }

    private Rel rewrite() {
        if (columns().noneMatch(this::needsTranslation)) {
            return write;
        }
        Scalar condition = write instanceof Modification.Update update
                ? update.condition()
                : write instanceof Modification.Delete delete ? delete.condition() : null;
        Modification.Returning returning = write.returning();
        return write.mapScalars(scalar -> scalar.equals(condition)
                ? Scalars.and(Scalars.conjuncts(scalar).stream()
                        .map(term -> rewrite(term, comparesOwn(term)))
                        .toList())
                : rewrite(
                        scalar,
                        returning.values().stream()
                                .anyMatch(each -> each.value().equals(scalar))));
    }

    private boolean comparesOwn(Scalar scalar) {
        return ShardOids.comparesOwn(scalar, columns().toList(), context.catalog());
    }

    private Stream<Column> columns() {
        return Stream.of(
                        write.target().columns(),
                        write.returning().before(),
                        write.returning().after())
                .flatMap(List::stream)
                .map(TableColumn::column);
    }

    private Scalar rewrite(Scalar scalar, boolean onOwnShard) {
        if (scalar instanceof Column column) {
            return needsTranslation(column) ? translated(column) : column;
        }
        boolean names = scalar instanceof Scalar.Cast cast
                && cast.type().oid() == Oid.REGCLASS
                && ShardOids.isTableOid(cast.value());
        if (onOwnShard && (names || comparesOwn(scalar))) {
            return scalar;
        }
        Scalar mapped = scalar.map(child -> rewrite(child, onOwnShard));
        return mapped instanceof Subquery subquery
                ? subquery.withQuery(Trees.rewrite(
                        subquery.query(), node -> node instanceof Column column ? rewrite(column, false) : node))
                : mapped;
    }
}
