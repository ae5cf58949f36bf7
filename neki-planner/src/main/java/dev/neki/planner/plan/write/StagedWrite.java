package dev.neki.planner.plan.write;

import dev.neki.planner.plan.Effects;
import dev.neki.planner.plan.Explanation;
import dev.neki.planner.plan.Operator;
import dev.neki.planner.plan.OperatorPlan;
import dev.neki.planner.plan.RefusalException;
import dev.neki.planner.plan.Route;
import dev.neki.planner.plan.WritePlan;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/**
 * A write in stages, which run one after another, each to its end.
 *
 * @param result the stage whose rows the client gets. All other stages give their rows in binary
 * @param counted the stage whose row count ends the command tag
 * @param command the command tag without that count, such as {@code INSERT 0}
 * @param splitKeys for a stage's id, the foreign keys between its table and one that a later stage writes
 * @param repeatsTable whether several stages write one table, so that its global indexes must be brought up to date between them
 * @param sentAsText the types whose values pass through the router in their text form
 */
public record StagedWrite(
        List<Stage> stages,
        int result,
        int counted,
        String command,
        List<Integer> parameterTypes,
        Map<Integer, Set<String>> splitKeys,
        boolean repeatsTable,
        Set<Integer> sentAsText,
        Effects effects)
        implements WritePlan {
    public StagedWrite {
        stages = List.copyOf(stages);
        parameterTypes = List.copyOf(parameterTypes);
        splitKeys = Map.copyOf(splitKeys);
        sentAsText = Set.copyOf(sentAsText);
    }

    /** Returns the plan that only refuses, as the fallback of a route that is right on one shard. */
    public static StagedWrite refusing(RefusalException refusal, Effects effects) {
        return new StagedWrite(
                List.of(new Stage.Refused(0, String.valueOf(refusal.getMessage()), refusal.hint())),
                0,
                0,
                "",
                List.of(),
                Map.of(),
                false,
                Set.of(),
                effects);
    }

    @Override
    public Explanation explanation() {
        List<Explanation> parts = stages.stream().map(this::explain).toList();
        return parts.size() == 1 ? parts.getFirst() : new Explanation("Stages", Map.of(), parts);
    }

    private Explanation explain(Stage stage) {
        return switch (stage) {
            case Stage.Read read -> Explanation.of("Read", explain(read.source()));
            case Stage.CheckView check ->
                Explanation.of("Check Option", explain(check.source())).with("View", check.view());
            case Stage.Refused refused -> Explanation.of("Refuse").with("Reason", refused.message());
            case Stage.OneRowOnly one -> Explanation.of("Refuse Second Row").with("Reason", one.message());
            case Stage.Pushed pushed -> pushed.route().explanation();
            case Stage.Keyed keyed -> explain(keyed);
            case Stage.RowByRow rows -> explain(rows);
            case Stage.InsteadOf instead ->
                Explanation.of("Instead Of", explain(instead.source()))
                        .with("View", instead.view().name());
        };
    }

    private Explanation explain(Stage.RowByRow rows) {
        Explanation node = Explanation.of("Row by Row", explain(rows.write()));
        if (rows.late() != null) {
            node = node.withChild(
                    Explanation.of("Before Each Row", explain(rows.late().values())));
        }
        if (rows.policies() != null && rows.policies().violation() != null) {
            node = node.withChild(
                    Explanation.of("Check Policies", explain(rows.policies().violation())));
        }
        if (rows.onConflict() != null) {
            node = node.withChild(Explanation.of(
                    "On Conflict", explain(rows.onConflict().update().write())));
        }
        for (Stage stage : rows.afterEachRow()) {
            node = node.withChild(Explanation.of("After Each Row", explain(stage)));
        }
        return node;
    }

    /** Returns the stages, with those inside a {@link Stage.RowByRow} in its place. */
    private Stream<Stage> parts() {
        return stages.stream().flatMap(StagedWrite::parts);
    }

    private static Stream<Stage> parts(Stage stage) {
        return stage instanceof Stage.RowByRow rows
                ? Stream.concat(
                        Stream.of(rows.write()), rows.afterEachRow().stream().flatMap(StagedWrite::parts))
                : Stream.of(stage);
    }

    private Explanation explain(Stage.Keyed keyed) {
        Explanation node = Explanation.of("Write").with("Table", keyed.table()).withChild(explain(keyed.source()));
        ExistingRows existing = keyed.existing();
        if (existing != null && existing.lock() != null) {
            node = node.withChild(step("Lock Rows", existing.lock(), existing.location()));
        }
        for (Change change : keyed.changes()) {
            if (change.move() != null) {
                node = node.withChild(
                        step("Move Rows", change.move().rows().getFirst().put(), change.destination()));
            }
            node = node.withChild(step("Write Rows", change.statement(), change.destination()));
            Relocation relocation = change.relocation();
            if (relocation != null) {
                node = node.withChild(
                        step("Move Rows", relocation.move().rows().getFirst().put(), relocation.destination()));
            }
        }
        return node;
    }

    private Explanation explain(Operator source) {
        return new OperatorPlan(source, parameterTypes, effects, false).explanation();
    }

    private static Explanation step(String name, Route route, Destination destination) {
        return Explanation.of(name)
                .with("Shards", destination.describe())
                .with("SQL", route.sql().strip());
    }

    @Override
    public List<Route> routes() {
        return stages.stream()
                .flatMap(stage -> stage instanceof Stage.Pushed pushed ? Stream.of(pushed.route()) : Stream.empty())
                .toList();
    }

    @Override
    public List<Operator> sources() {
        return parts().flatMap(stage -> stage instanceof Stage.Read read
                        ? Stream.of(read.source())
                        : stage instanceof Stage.Keyed keyed ? Stream.of(keyed.source()) : Stream.empty())
                .toList();
    }

    @Override
    public boolean placesSeveralRows() {
        return parts().anyMatch(stage -> stage instanceof Stage.Keyed keyed
                && keyed.existing() == null
                && keyed.source().rows() > 1);
    }
}
