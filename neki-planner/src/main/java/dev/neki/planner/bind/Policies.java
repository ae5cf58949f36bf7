package dev.neki.planner.bind;

import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.Policy;
import dev.neki.planner.catalog.Relation;
import java.util.ArrayList;
import java.util.List;

/** Reads a table on behalf of a role: all of its rows, under that role's row security policies. */
record Policies(Binding binding) {
    /** Whether the statement's own role would be refused, or would see other rows than the owner. */
    boolean differFor(String owner, Relation table) {
        Catalog catalog = binding.catalog();
        String role = binding.role();
        return !owner.equals(role)
                && !table.isSystem()
                && (table.isTable() || table.kind() == Relation.Kind.MATERIALIZED_VIEW)
                && (!catalog.hasPrivilege(role, table, "SELECT")
                        || catalog.isBoundByPolicies(role, table)
                        || catalog.isBoundByPolicies(owner, table));
    }

    Rel read(Rel.Scan scan, String reader) {
        return read(scan, reader, false);
    }

    /** A read that locks rows sees only those that the role may also update. */
    Rel read(Rel.Scan scan, String reader, boolean locks) {
        Catalog catalog = binding.catalog();
        Relation table = catalog.relation(scan.table().oid());
        if (!catalog.isBoundByPolicies(reader, table)) {
            return scan.readBy(reader);
        }
        Scalar visible = condition(scan, reader, Policy.Command.SELECT);
        if (locks && table.policies().stream().anyMatch(policy -> policy.command() != Policy.Command.ALL)) {
            visible = Scalars.and(List.of(condition(scan, reader, Policy.Command.UPDATE), visible));
        }
        return Rel.Limit.barrier(new Rel.Filter(scan.readBy(reader), visible));
    }

    /** Returns what an existing row must pass for a command of the reader's, whom the table's policies bind. */
    Scalar condition(Rel.Scan scan, String reader, Policy.Command command) {
        Catalog catalog = binding.catalog();
        Relation table = catalog.relation(scan.table().oid());
        StoredExpressions stored = new StoredExpressions(binding.ownedBy(reader));
        List<Scalar> permissive = new ArrayList<>();
        List<Scalar> required = new ArrayList<>();
        for (Policy policy : table.policies()) {
            String condition = policy.usingSql();
            boolean applies = policy.command() == Policy.Command.ALL || policy.command() == command;
            boolean binds = policy.roles().isEmpty()
                    || policy.roles().stream().anyMatch(role -> catalog.hasPrivilegesOf(reader, role));
            if (condition != null && applies && binds) {
                (policy.permissive() ? permissive : required).add(stored.over(condition, scan));
            }
        }
        required.add(Scalars.or(permissive));
        return Scalars.and(required);
    }
}
