package dev.neki.planner.write;

import dev.neki.planner.bind.Binder;
import dev.neki.planner.bind.RuleRefusals;
import dev.neki.planner.bound.BoundStatement;
import dev.neki.planner.bound.Modification;
import dev.neki.planner.bound.Product;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Trees;
import dev.neki.planner.catalog.Placements;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.catalog.Rule;
import dev.neki.planner.catalog.Volatility;
import dev.neki.planner.footprint.Footprints;
import dev.neki.planner.plan.BindException;
import dev.neki.planner.plan.Effects;
import dev.neki.planner.plan.Plan;
import dev.neki.planner.plan.PlanOptions;
import dev.neki.planner.plan.RefusalException;
import dev.neki.planner.plan.Requirement;
import dev.neki.planner.plan.write.RewrittenWrite;
import dev.neki.planner.plan.write.StagedWrite;
import dev.neki.planner.read.ForeignRules;
import dev.neki.planner.read.PlanContext;
import dev.neki.topology.ShardId;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Plans a write whose rules no shard can apply, as the statements that they make of it. */
public record RulePlanner(Placements placements, Footprints footprints, Binder binder, PlanOptions options) {
    /** Returns nothing if the statement has no such rules. */
    public Optional<Plan> plan(BoundStatement statement) {
        List<Modification> writes = WriteTrees.find(statement.root(), Modification.class);
        if (writes.stream().noneMatch(write -> relation(write.target()).hasRules())
                || (writes.stream().noneMatch(this::needsRouter) && isOnAuthoritativeShard(statement.root()))) {
            return Optional.empty();
        }
        List<Product> products = binder.applyRules(statement, false, this::needsRouter);
        return products.equals(List.of(new Product(statement.root(), Product.Origin.ORIGINAL, false)))
                ? Optional.empty()
                : Optional.of(plan(statement, products, onReplica(statement)));
    }

    private Plan onReplica(BoundStatement statement) {
        try {
            return plan(statement, binder.applyRules(statement, true, this::needsRouter), null);
        } catch (RefusalException refusal) {
            return StagedWrite.refusing(refusal, Effects.NONE);
        } catch (BindException unbound) {
            return StagedWrite.refusing(
                    RuleRefusals.shardsWouldApply(relation(WriteTrees.find(statement.root(), Modification.class)
                            .getFirst()
                            .target())),
                    Effects.NONE);
        }
    }

    private RewrittenWrite plan(BoundStatement statement, List<Product> products, @Nullable Plan onReplica) {
        Rel original = new Product(statement.root(), Product.Origin.ORIGINAL, false).body();
        int answering = answering(original, products);
        List<RewrittenWrite.Part> parts = new ArrayList<>();
        Effects all = new Effects(true, false, false, Set.of());
        for (Product product : products) {
            boolean answers = parts.size() == answering;
            if (!answers && !product.body().outputs().isEmpty()) {
                throw RuleRefusals.returnsRowsOrNotifies(relation(((Modification) original).target()));
            }
            RewrittenWrite.Part part = part(statement, product, answers);
            Effects own = part.plan().effects();
            all = all.and(new Effects(true, own.locksRows(), own.changesSession(), own.tables()));
            parts.add(part);
        }
        String emptyTag = original instanceof Modification.Insert
                ? "INSERT 0 0"
                : original instanceof Modification.Update ? "UPDATE 0" : "DELETE 0";
        return new RewrittenWrite(
                parts, answering, emptyTag, locks(products), onReplica, all.needing(Set.of(Requirement.ROUTINE_CALLS)));
    }

    /** Finds the original statement, or else the last of its kind that an INSTEAD rule has made. */
    private static int answering(Rel original, List<Product> products) {
        int found = -1;
        for (int index = 0; index < products.size(); index++) {
            Product product = products.get(index);
            if (product.origin() == Product.Origin.ORIGINAL) {
                return index;
            }
            if (product.origin() == Product.Origin.INSTEAD && product.body().getClass() == original.getClass()) {
                found = index;
            }
        }
        return found;
    }

    private RewrittenWrite.Part part(BoundStatement original, Product product, boolean answers) {
        BoundStatement statement = binder.inline(
                new BoundStatement(
                        product.root(),
                        answers ? original.outputs() : List.of(),
                        answers ? original.names() : List.of(),
                        original.parameters(),
                        original.ids()),
                function -> footprints.of(function).obstacle(placements).isPresent()
                        && function.volatility() != Volatility.VOLATILE);
        ForeignRules.check(statement.root(), placements.catalog());
        RewrittenWrite.AppliedRules applied = product.applied() && product.body() instanceof Modification write
                ? new RewrittenWrite.AppliedRules(relation(write.target()), event(write))
                : null;
        PlanContext context = new PlanContext(
                placements,
                applied == null ? footprints : footprints.withoutRulesOf(applied.relation()),
                options.withinTransaction(),
                statement);
        return new RewrittenWrite.Part(new WritePlanner(context).plan(statement, null), applied);
    }

    /** Returns the tables that several of the statements read, in one order for all sessions. */
    private List<RewrittenWrite.TableLock> locks(List<Product> products) {
        Set<Relation> read = new HashSet<>();
        Set<Relation> shared = new TreeSet<>(Comparator.comparingInt(Relation::oid));
        for (Product product : products) {
            List<Rel.Scan> scans = Trees.scans(product.root());
            if (product.body() instanceof Modification.Insert insert) {
                scans.remove(insert.target());
            }
            scans.stream()
                    .map(this::relation)
                    .filter(table -> table.isTable() && !table.isTemporary() && !table.isSystem())
                    .distinct()
                    .filter(table -> !read.add(table))
                    .forEach(shared::add);
        }
        return shared.stream()
                .map(table -> new RewrittenWrite.TableLock(
                        table,
                        placements.of(table).shards(),
                        Stream.of("UPDATE", "DELETE", "TRUNCATE")
                                .anyMatch(privilege ->
                                        placements.catalog().hasPrivilege(options.role(), table, privilege))))
                .toList();
    }

    /** Only the rewriter knows what becomes of the check options of the views above a view with rules. */
    private boolean needsRouter(Modification write) {
        Relation relation = relation(write.target());
        return !(write instanceof Modification.Merge)
                && (footprints.needsRouterForRules(relation, event(write))
                        || (write.returning().view() != null
                                && placements.topology().shards().size() > 1
                                && relation.rules(event(write)).stream()
                                        .anyMatch(rule -> !relation.isTable() || rule.replacesStatement())));
    }

    private boolean isOnAuthoritativeShard(Rel root) {
        List<ShardId> home = List.of(placements.topology().authoritativeShard());
        return Trees.scans(root).stream()
                .allMatch(scan -> placements.of(relation(scan)).shards().equals(home));
    }

    private static Rule.Event event(Modification write) {
        return Rule.Event.valueOf(write.commands().getFirst());
    }

    private Relation relation(Rel.Scan scan) {
        return placements.catalog().relation(scan.table().oid());
    }
}
