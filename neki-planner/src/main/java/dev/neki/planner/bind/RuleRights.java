package dev.neki.planner.bind;

import dev.neki.parser.ast.Delete;
import dev.neki.parser.ast.Insert;
import dev.neki.parser.ast.Locking;
import dev.neki.parser.ast.RuleStatement.CreateRule;
import dev.neki.parser.ast.TableRef;
import dev.neki.parser.ast.Trees;
import dev.neki.parser.ast.Update;
import dev.neki.planner.bound.Modification;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.Policy;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.catalog.Rule;
import dev.neki.planner.plan.BindException;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.stream.Stream;

/**
 * Postgres gives a rule's actions the rights of its relation's owner. The router sends them as the role's own statements,
 * which is the same only if both may do them, and see the same rows.
 */
record RuleRights(Binding binding, Relation relation) {
    /** Throws unless the role may fire these rules by this write, and could do what they do itself. */
    void require(Modification write, List<Rule> rules) {
        String privilege = rules.getFirst().event().name();
        boolean inserts = write instanceof Modification.Insert;
        requireOnSomeColumn(relation, privilege);
        if (write.readsRow()) {
            requireOnSomeColumn(relation, "SELECT");
        }
        // Postgres checks the original's tables before the actions'.
        write.inputs().stream()
                .flatMap(input -> dev.neki.planner.bound.Trees.nodes(input).stream())
                .flatMap(node -> node instanceof Rel.Scan scan ? Stream.of(scan.table()) : Stream.empty())
                .map(table -> catalog().relation(table.oid()))
                .filter(table -> table.isTable() && !table.isSystem())
                .forEach(table -> requireOnSomeColumn(table, "SELECT"));
        // The actions read the old rows, under the policies for SELECT alone.
        boolean seesSameRows = inserts
                || !catalog().isBoundByPolicies(binding.role(), relation)
                || relation.policies().stream()
                        .allMatch(policy ->
                                policy.command() == Policy.Command.ALL || policy.command() == Policy.Command.INSERT);
        if (!may(binding.role(), relation, privilege)
                || ((!inserts || write.readsRow()) && !may(binding.role(), relation, "SELECT"))
                || !seesSameRows
                || !(relation.owner().equals(binding.role())
                        || rules.stream().map(Rule::syntax).allMatch(this::isSameForBoth))) {
            throw RuleRefusals.otherRights(relation);
        }
    }

    private void requireOnSomeColumn(Relation used, String privilege) {
        if (!may(binding.role(), used, privilege)
                && used.columns().stream()
                        .noneMatch(column -> catalog().hasPrivilege(binding.role(), used, privilege, column.name()))) {
            throw new BindException(
                    "42501", "permission denied for " + (used.isTable() ? "table " : "view ") + used.name());
        }
    }

    private boolean isSameForBoth(CreateRule rule) {
        IdentityHashMap<TableRef, List<String>> needed = new IdentityHashMap<>();
        List<String> reading =
                Trees.findAll(rule, Locking.class).isEmpty() ? List.of("SELECT") : List.of("SELECT", "UPDATE");
        Trees.findAll(rule, TableRef.class).forEach(table -> needed.put(table, reading));
        needed.remove(rule.table());
        Trees.walk(rule, node -> {
            switch (node) {
                case Insert insert ->
                    needed.put(
                            insert.table(),
                            insert.onConflict() != null
                                            && !insert.onConflict()
                                                    .assignments()
                                                    .isEmpty()
                                    ? List.of("INSERT", "SELECT", "UPDATE")
                                    : insert.onConflict() != null || insert.returning() != null
                                            ? List.of("INSERT", "SELECT")
                                            : List.of("INSERT"));
                case Update update -> needed.put(update.table(), List.of("UPDATE", "SELECT"));
                case Delete delete -> needed.put(delete.table(), List.of("DELETE", "SELECT"));
                case dev.neki.parser.ast.Merge merge ->
                    needed.put(merge.table(), List.of("INSERT", "UPDATE", "DELETE", "SELECT"));
                default -> {}
            }
            return true;
        });
        Binding stored = binding.forStoredText(Binding.STORED_PATH);
        return needed.entrySet().stream()
                .allMatch(use -> catalog()
                        .relation(
                                stored.schemasFor(use.getKey().name()),
                                use.getKey().name().name())
                        .map(used -> isSameForBoth(used, use.getValue()))
                        .orElse(true));
    }

    private boolean isSameForBoth(Relation used, List<String> privileges) {
        return Stream.of(binding.role(), relation.owner())
                .allMatch(role -> !catalog().isBoundByPolicies(role, used)
                        && privileges.stream().allMatch(privilege -> may(role, used, privilege)));
    }

    private boolean may(String role, Relation used, String privilege) {
        return catalog().hasPrivilege(role, used, privilege);
    }

    private Catalog catalog() {
        return binding.catalog();
    }
}
