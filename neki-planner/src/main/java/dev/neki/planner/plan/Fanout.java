package dev.neki.planner.plan;

import dev.neki.topology.ShardId;
import dev.neki.topology.Topology;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;

/** How widely a statement reaches, from the narrowest. Keeping the copies of a reference table does not count. */
public enum Fanout {
    /** One shard. */
    SINGLE,
    /** The shards of some keys. */
    MULTI,
    /** Every shard of a table. */
    SCATTER;

    /** Returns the fan-out of one execution of a plan. Constant keys that lie on all of a table's shards scatter too. */
    public static Fanout of(Plan plan, Arguments arguments, Topology topology) {
        List<List<ShardId>> tables = plan.effects().tables().stream()
                .map(table -> topology.placement(table).shards())
                .toList();
        return new Tally(arguments, tables).add(plan).result();
    }

    /** Returns the name as a setting spells it. */
    public String word() {
        return name().toLowerCase(Locale.ROOT);
    }

    private static final class Tally {
        private final Arguments arguments;
        private final List<List<ShardId>> tables;
        private final Set<ShardId> shards = new HashSet<>();
        private boolean scatters;
        private boolean learnsKeysLate;

        Tally(Arguments arguments, List<List<ShardId>> tables) {
            this.tables = tables;
            this.arguments = arguments;
        }

        Fanout result() {
            return scatters ? SCATTER : learnsKeysLate || shards.size() > 1 ? MULTI : SINGLE;
        }

        Tally add(Plan plan) {
            if (plan instanceof RoutePlan(Route route, Plan fallback, Effects effects)) {
                if (fallback != null && route.shards().select(arguments).size() > 1) {
                    add(fallback);
                } else {
                    add(route);
                }
            } else if (plan instanceof OperatorPlan operators) {
                add(operators.root());
            } else if (plan instanceof WritePlan write) {
                write.routes().forEach(this::add);
                write.sources().forEach(this::add);
                learnsKeysLate |= write.placesSeveralRows();
            }
            return this;
        }

        private void add(Operator operator) {
            if (operator.step() instanceof Step.Fetch fetch && fetch.followsInputs()) {
                learnsKeysLate = true;
            } else if (operator.step() instanceof Step.Fetch fetch) {
                add(fetch.route());
            }
            operator.step().usualInputs().forEach(this::add);
        }

        private void add(Route route) {
            ShardSelector selector = route.shards();
            if (selector instanceof ShardSelector.AnyOf) {
                return;
            }
            if (scatters(selector)) {
                scatters = true;
            } else if (selector instanceof ShardSelector.ByGlobalKey) {
                learnsKeysLate = true;
            } else if (selector.candidates().size() > 1
                    && route.parameters().stream().anyMatch(Tally::comesLate)) {
                learnsKeysLate = true;
            } else {
                shards.addAll(selector.select(arguments));
            }
        }

        private static boolean comesLate(RouteParameter parameter) {
            return !(parameter instanceof RouteParameter.Client
                    || parameter instanceof RouteParameter.SessionValue
                    || parameter instanceof RouteParameter.TransactionTime
                    || parameter instanceof RouteParameter.StatementTime);
        }

        private boolean scatters(ShardSelector selector) {
            return switch (selector) {
                case ShardSelector.Fixed fixed ->
                    fixed.shards().size() > 1
                            && tables.stream()
                                    .anyMatch(all ->
                                            all.size() > 1 && fixed.shards().containsAll(all));
                case ShardSelector.Union union -> union.parts().stream().anyMatch(this::scatters);
                case ShardSelector.Intersection both -> both.parts().stream().allMatch(this::scatters);
                default -> false;
            };
        }
    }
}
