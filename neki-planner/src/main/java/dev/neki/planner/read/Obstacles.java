package dev.neki.planner.read;

import dev.neki.planner.bound.Assignment;
import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.RouterRel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.bound.SortKey;
import dev.neki.planner.rewrite.ExtractSequenceCalls;
import dev.neki.planner.rewrite.RowWise;
import dev.neki.planner.rewrite.Workspace;
import dev.neki.planner.sql.SqlWriter;
import dev.neki.planner.translate.Translator;
import dev.neki.planner.translate.WindowCalls;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;

/** Says why a node that no route can run is left to level 3, if it is. */
final class Obstacles {
    private static final int MAX_SHOWN = 80;

    /** So many rows may be more than level 3 takes at once. */
    static final double MANY_ROWS = 200_000;

    /** So many rows are worth sharing among the shards. It is far fewer, since a guess about a filter may be far too low. */
    private static final double ROWS_WORTH_PIECES = 5000;

    private final Workspace workspace;
    private final Translator translator;
    private final IdentityHashMap<Rel, Optional<String>> known = new IdentityHashMap<>();

    Obstacles(Workspace workspace) {
        this.workspace = workspace;
        this.translator = workspace.translator();
    }

    /** Returns the reason, or nothing if a route or one of the router's operators can run this closed subtree's top. */
    Optional<String> of(Rel rel) {
        Optional<String> reason = known.get(rel);
        if (reason == null) {
            reason = find(rel);
            known.put(rel, reason);
        }
        return reason;
    }

    /** Whether all that is left to level 3 at the top of this subtree is row-wise, or treats each of many groups by itself, so that any number of rows can pass. */
    boolean goesInPieces(Rel rel) {
        return of(rel).isPresent()
                && (RowWise.isChain(rel, leaf -> of(leaf).isEmpty(), workspace)
                        || new PieceKeys(workspace, leaf -> of(leaf).isEmpty())
                                .of(rel).orElse(List.of()).stream()
                                        .anyMatch(cut -> workspace.options().forceSpill()
                                                || workspace.estimates().rows(cut.leaf()) > ROWS_WORTH_PIECES));
    }

    /** Whether a sort that the router cannot do is of many rows, or of a stream, which each shard can sort. */
    boolean mergesOnPostgres(Rel.Sort sort) {
        Rel rows = sort.input();
        // Hidden rows are read to their end at once.
        return !translator.canOrder(sort.keys())
                && !workspace.sideQueries().conceals()
                && sort.keys().stream()
                        .allMatch(key -> key.value() instanceof Column
                                && translator.types().canSend(key.value().type()))
                && workspace.localities().of(rows).isScattered()
                && ((rows instanceof Rel.Limit limit && limit.isFastStart())
                        || workspace.estimates().rows(rows) > MANY_ROWS);
    }

    /** Says why the shards cannot run a node whose inputs they can, and nothing for any other node. */
    Optional<String> notPushed(Rel rel) {
        if (rel.inputs().isEmpty() || !rel.inputs().stream().allMatch(workspace.localities()::isRoutable)) {
            return Optional.empty();
        }
        return Optional.ofNullable(
                switch (rel) {
                    case Rel.Join join
                    when join.kind() != Rel.Join.Kind.INNER
                            && workspace.localities().of(join.left()).reach() == null ->
                        "every shard would keep the same unmatched rows";
                    case Rel.Join join -> "matching rows may be on different shards";
                    case Rel.Aggregate aggregate -> "a group may have rows on several shards";
                    case Rel.Window window -> "a partition may have rows on several shards";
                    case Rel.Distinct distinct -> "equal rows may be on different shards";
                    case Rel.SetOperation operation -> "the branches are not sharded alike";
                    default -> null;
                });
    }

    private Optional<String> find(Rel rel) {
        if (workspace.localities().isRoutable(rel)
                || rel instanceof RouterRel
                || rel instanceof Rel.Input
                || new ForeignLowering(workspace).takes(rel)
                || ExtractSequenceCalls.callOf(rel).isPresent()
                || (rel instanceof Rel.Aggregate aggregate
                        && workspace.aggregates().merges(aggregate))) {
            return Optional.empty();
        }
        if (workspace.options().forceFinish()) {
            return Optional.of("level 3 is forced");
        }

        // What stands on a part that Postgres finishes costs least there too, but must not keep that from going in
        // pieces.
        boolean follows = rel.inputs().size() == 1
                && (RowWise.isRowWise(rel, workspace)
                        || !goesInPieces(rel.inputs().getFirst()));
        return own(rel).or(() -> follows ? of(rel.inputs().getFirst()) : Optional.empty());
    }

    private Optional<String> own(Rel rel) {
        if (rel.scalars().stream().anyMatch(Scalars::hasSubquery)) {
            return Optional.of("a subquery needs rows of other shards");
        }
        return switch (rel) {
            case Rel.Join join when join.isLateral() -> Optional.of("a lateral join needs rows of other shards");
            case Rel.Join join -> computing(join.scalars());
            case Rel.Filter filter -> computing(filter.scalars());
            case Rel.Project project -> computing(project.scalars());
            case Rel.Values values -> computing(values.cells().toList());
            case Rel.Sort sort -> mergesOnPostgres(sort) ? Optional.empty() : ordering(sort.keys());
            case Rel.Limit limit -> computing(limit.scalars()).or(() -> tying(limit.ties()));
            case Rel.Distinct distinct -> comparing(distinct.keys()).or(() -> ordering(distinct.order()));
            case Rel.Aggregate aggregate -> aggregating(aggregate);
            case Rel.SetOperation operation ->
                operation.isUnionAll() ? Optional.empty() : comparing(operation.outputs());
            case Rel.Window window ->
                new WindowCalls(translator, workspace.aggregates()).canEvaluate(window)
                        ? Optional.empty()
                        : Optional.of("a window is not partitioned by the shard key");
            case Rel.With with -> Optional.of("a common table expression needs rows of several shards");
            default -> Optional.of("it needs rows of several shards");
        };
    }

    private Optional<String> aggregating(Rel.Aggregate aggregate) {
        if (!aggregate.groupingSets().isEmpty()) {
            return Optional.of("the router has no grouping sets");
        }
        return comparing(aggregate.keys().stream().map(Assignment::value).toList())
                .or(() -> aggregate.aggregates().stream()
                        .filter(call -> !workspace.aggregates().canEvaluate(call))
                        .findFirst()
                        .map(call -> cannot("compute", call.value())));
    }

    private Optional<String> computing(List<Scalar> values) {
        return first(values, translator::canEvaluate, "compute");
    }

    private Optional<String> comparing(List<? extends Scalar> values) {
        return first(values, translator::canEquate, "compare");
    }

    /** Rows tie if they are equal, which the router can tell under collations whose order it does not know. */
    private Optional<String> tying(List<SortKey> keys) {
        return keys.stream().allMatch(key -> key.using() == null && translator.canEquate(key.value()))
                ? Optional.empty()
                : ordering(keys);
    }

    private Optional<String> ordering(List<SortKey> keys) {
        return keys.stream()
                .filter(key -> !translator.canOrder(List.of(key)))
                .findFirst()
                .map(key -> cannot("sort by", key.value()));
    }

    private Optional<String> first(List<? extends Scalar> values, Predicate<Scalar> able, String verb) {
        return values.stream().filter(able.negate()).findFirst().map(value -> cannot(verb, value));
    }

    private String cannot(String verb, Scalar value) {
        String text = new SqlWriter(workspace.catalog()).display(value);
        return "the router cannot " + verb + " "
                + (text.codePointCount(0, text.length()) > MAX_SHOWN
                        ? text.substring(0, text.offsetByCodePoints(0, MAX_SHOWN)) + "..."
                        : text);
    }
}
