package dev.neki.planner.bind;

import dev.neki.parser.ast.Expression;
import dev.neki.parser.ast.RuleStatement.CreateRule;
import dev.neki.parser.ast.Statement;
import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Cte;
import dev.neki.planner.bound.Modification;
import dev.neki.planner.bound.Product;
import dev.neki.planner.bound.Product.Origin;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Trees;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.catalog.Rule;
import dev.neki.planner.plan.RefusalException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * Applies rules to a write as Postgres's rewriter does, and gives the statements to run in its place, in order. The original
 * comes first if it is an INSERT, and otherwise last, so that the actions still find its old rows.
 *
 * <p>It leaves alone the rules that a shard can apply beside the original. Postgres has described the statement, and so has
 * raised the rewriter's own errors, as for endless recursion or for RETURNING without a rule that returns.
 *
 * @param onReplica whether {@code session_replication_role} is {@code replica}
 * @param needsRouter tells whether a write and all that it sets off need more than the authoritative shard
 */
record RuleRewriter(Binding binding, boolean onReplica, Predicate<Modification> needsRouter) {
    List<Product> rewrite(Rel root, Origin origin) {
        if (root instanceof Modification write) {
            return binding.deeper(() -> rewrite(write, origin));
        }
        if (!(root instanceof Rel.With with)) {
            return List.of(new Product(root, origin, false));
        }
        List<Cte> ctes = with.ctes().stream().map(this::rewrite).toList();
        return rewrite(with.body(), origin).stream()
                .map(product -> new Product(beneath(ctes, product.root()), product.origin(), product.applied()))
                .toList();
    }

    /** Postgres lets a write in WITH have only a rule that replaces it by one statement. */
    private Cte rewrite(Cte cte) {
        List<Product> products = rewrite(cte.query(), Origin.ORIGINAL);
        return products.size() == 1 && !products.getFirst().applied()
                ? cte.withQuery(products.getFirst().root())
                : cte;
    }

    private static Rel beneath(List<Cte> ctes, Rel root) {
        return root instanceof Rel.With own
                ? new Rel.With(Stream.concat(ctes.stream(), own.ctes().stream()).toList(), own.body())
                : new Rel.With(ctes, root);
    }

    private List<Product> rewrite(Modification write, Origin origin) {
        UpdatableViews views = new UpdatableViews(binding);
        Relation relation = binding.catalog().relation(write.target().table().oid());
        List<Rule> all = views.rules(write);
        List<Product> unchanged = List.of(new Product(write, origin, false));
        if (all.isEmpty()) {
            return unchanged;
        }
        List<Rule> rules = all.stream().filter(rule -> rule.fires(onReplica)).toList();
        boolean replaced = rules.stream().anyMatch(Rule::replacesStatement);
        if (needsRouter.test(write)) {
            return apply(write, relation, rules, origin);
        }
        try {
            return replaced ? apply(write, relation, rules, origin) : unchanged;
        } catch (RefusalException onlyShardCan) {
            return unchanged;
        }
    }

    private List<Product> apply(Modification write, Relation relation, List<Rule> rules, Origin origin) {
        RuleRows rows = new RuleRows(binding, write);
        List<CreateRule> parsed = rules.stream().map(Rule::syntax).toList();
        boolean replaced = rules.stream().anyMatch(Rule::replacesStatement);
        boolean acts = parsed.stream().anyMatch(rule -> !rule.actions().isEmpty());
        // Where nothing is left of a statement, Postgres checks no rights.
        if (!rules.isEmpty() && (acts || !replaced)) {
            new RuleRights(binding, relation).require(write, rules);
        }
        List<Product> actions = new ArrayList<>();
        for (CreateRule rule : parsed) {
            for (Statement action : rule.actions()) {
                if (!(action instanceof dev.neki.parser.ast.Modification change)) {
                    throw RuleRefusals.returnsRowsOrNotifies(relation);
                }
                Rel root = new RuleAction(binding, write, rows.forAction(change, rule.where())).bind(change);
                actions.addAll(rewrite(root, rule.instead() ? Origin.INSTEAD : Origin.ALSO));
            }
        }
        if (replaced) {
            return actions;
        }
        List<Expression> exceptions = parsed.stream()
                .filter(CreateRule::instead)
                .flatMap(rule -> Stream.ofNullable(rule.where()))
                .toList();
        Modification rest = exceptions.isEmpty() ? write : rows.without(exceptions);
        UpdatableViews views = new UpdatableViews(binding);
        List<Product> original;
        if (views.passesOn(rest)) {
            original = rewrite(
                    views.resolveAfterRules(rest).orElseThrow(() -> RuleRefusals.otherRights(relation)), origin);
        } else if (rules.stream().allMatch(Rule::yields) && actions.stream().allMatch(this::needsRowsToAct)) {
            original = List.of(new Product(rest, origin, true));
        } else {
            throw RuleRefusals.shardsWouldApply(relation);
        }
        actions.addAll(write instanceof Modification.Insert ? 0 : actions.size(), original);
        return actions;
    }

    /** Beside the original, each shard still runs the actions under a false condition. That must have no effect. */
    private boolean needsRowsToAct(Product action) {
        Modification write = (Modification) action.body();
        Relation table = binding.catalog().relation(write.target().table().oid());
        return (action.applied() || new UpdatableViews(binding).rules(write).isEmpty())
                && Trees.nodes(action.root()).stream()
                                .filter(Modification.class::isInstance)
                                .count()
                        == 1
                && !(write instanceof Modification.Insert insert && hasRowWithoutInput(insert.source()))
                && table.triggers().stream()
                        .allMatch(trigger -> trigger.forEachRow()
                                || write.commands().stream().noneMatch(trigger::isFor));
    }

    private static boolean hasRowWithoutInput(Rel query) {
        return (query instanceof Rel.Aggregate aggregate
                        && (aggregate.keys().isEmpty()
                                || aggregate.groupingSets().contains(List.<Column>of())))
                || (query instanceof Rel.Unary unary && hasRowWithoutInput(unary.input()));
    }
}
