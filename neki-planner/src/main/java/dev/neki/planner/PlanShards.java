package dev.neki.planner;

import dev.neki.planner.plan.Arguments;
import dev.neki.planner.plan.Effects;
import dev.neki.planner.plan.OperatorPlan;
import dev.neki.planner.plan.Plan;
import dev.neki.planner.plan.RefusalException;
import dev.neki.planner.plan.Requirement;
import dev.neki.planner.plan.Route;
import dev.neki.planner.plan.RouteParameter;
import dev.neki.planner.plan.RoutePlan;
import dev.neki.planner.plan.ShardSelector;
import dev.neki.planner.plan.Step;
import dev.neki.planner.plan.UtilityPlan;
import dev.neki.planner.plan.write.Stage;
import dev.neki.planner.plan.write.StagedWrite;
import dev.neki.topology.ShardId;
import dev.neki.topology.Topology;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Supplier;

/** Finds the shards that one execution of a plan may use. */
final class PlanShards {
    private final Topology topology;
    private final Arguments arguments;
    private final Supplier<Optional<ShardSelector>> keys;
    private final Set<ShardId> shards = new TreeSet<>();
    private final List<ShardSelector> choices = new ArrayList<>();

    /** Takes the shards of the keys that the statement is proven to use, which a plan that places rows one by one does not tell. */
    PlanShards(Topology topology, Arguments arguments, Supplier<Optional<ShardSelector>> keys) {
        this.topology = topology;
        this.arguments = arguments;
        this.keys = keys;
    }

    List<ShardId> of(Plan plan) {
        add(plan);
        for (ShardSelector anyOf : choices) {
            if (Collections.disjoint(shards, anyOf.candidates())) {
                shards.addAll(anyOf.select(arguments));
            }
        }
        return List.copyOf(shards);
    }

    private void add(Plan plan) {
        boolean runsCode = plan.effects().needs().contains(Requirement.ROUTINE_CALLS);
        switch (plan) {
            case RoutePlan(Route route, Plan fallback, Effects effects)
            when fallback != null && route.shards().select(arguments).size() > 1 -> add(fallback);
            case RoutePlan routed -> add(routed.route());
            case OperatorPlan operators
            when !runsCode -> operators.root().steps(Step.Fetch.class).forEach(fetch -> add(fetch.route()));
            case StagedWrite staged
            when !runsCode -> {
                for (Stage stage : staged.stages()) {
                    if (stage instanceof Stage.Refused refused) {
                        throw new RefusalException(refused.message(), refused.hint());
                    }
                }
                addKeysOr(plan.effects().tables().stream()
                        .flatMap(table -> topology.placement(table).shards().stream())
                        .toList());
            }
            case UtilityPlan utility -> {
                List<ShardId> keyed = utility.shards().select(arguments);
                shards.addAll(keyed.size() == 1 ? keyed : topology.shards());
            }
            default -> addKeysOr(topology.shards());
        }
    }

    private void addKeysOr(List<ShardId> otherwise) {
        shards.addAll(keys.get()
                .map(selector -> selector.select(arguments))
                .orElse(otherwise.isEmpty() ? topology.shards() : otherwise));
    }

    private void add(Route route) {
        ShardSelector selector = route.shards();
        boolean learnsKeysLate = route.parameters().stream()
                .anyMatch(parameter ->
                        parameter instanceof RouteParameter.Computed || parameter instanceof RouteParameter.Setting);
        if (selector instanceof ShardSelector.AnyOf) {
            choices.add(selector);
        } else {
            shards.addAll(learnsKeysLate ? selector.candidates() : selector.select(arguments));
        }
    }
}
