package dev.neki.planner.write;

import static dev.neki.planner.read.RowIdentity.isCtid;
import static dev.neki.planner.read.RowIdentity.refusal;

import dev.neki.planner.bound.Assignment;
import dev.neki.planner.bound.BoundStatement;
import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Cte;
import dev.neki.planner.bound.Modification;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.bound.Subquery;
import dev.neki.planner.bound.Trees;
import dev.neki.planner.plan.RefusalException;
import dev.neki.planner.read.ReplaceCtids;
import dev.neki.planner.read.RowIdentity;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;

/**
 * Lets a write match a table's rows with each other by {@code ctid}. Each shard numbers its own rows, so equal {@code
 * ctid}s mean the same row only if the keys are equal too.
 *
 * <pre>
 * a.ctid = b.ctid               =&gt;   a.ctid = b.ctid AND a.id = b.id
 * ctid IN (SELECT ctid FROM …)  =&gt;   (ctid, id) IN (SELECT ctid, id FROM …)
 * </pre>
 *
 * Valid because the added columns determine the shard; where they may be null, their row's text is compared. The copies of a
 * reference row have different {@code ctid}s, so there only the primary key is compared, and ordering by {@code ctid} is refused.
 * A statement that does more than match rows is left to {@link ReplaceCtids}, whose conditions no index serves.
 */
final class QualifyCtids {
    private final WriteContext context;
    private final Map<Column, RowIdentity> identities = new HashMap<>();
    private final Map<Integer, Cte> widened = new HashMap<>();

    private QualifyCtids(WriteContext context) {
        this.context = context;
    }

    static BoundStatement qualify(WriteContext context, BoundStatement statement) {
        List<Rel.Scan> scans = Trees.scans(statement.root()).stream()
                .filter(scan -> context.target(scan).findColumn(RowAddress.CTID).isPresent())
                .toList();
        if (scans.stream()
                .allMatch(scan -> context.target(scan).placement().shards().size() == 1)) {
            return statement;
        }
        if (onlyReturnsCtids(statement.root())) {
            return statement;
        }
        if (statement.outputs().stream().anyMatch(RowIdentity::isCtid)) {
            throw refusal();
        }
        QualifyCtids rewrite = new QualifyCtids(context);
        rewrite.identities.putAll(RowIdentity.ofScans(statement.root(), context.placements()));
        Rel root;
        try {
            root = rewrite.rewrite(statement.root());
        } catch (RefusalException notOnlyMatched) {
            root = ReplaceCtids.replace(context.placements(), context.ids(), statement.root());
        }
        return new BoundStatement(
                root, statement.outputs(), statement.names(), statement.parameters(), statement.ids());
    }

    /** A {@code ctid} that the client gets is that of the row's own shard, as from a query. */
    private static boolean onlyReturnsCtids(Rel root) {
        return root instanceof Modification write
                && !Trees.any(write.withReturning(Modification.Returning.NONE), RowIdentity::isCtid)
                && write.returning().values().stream().noneMatch(each -> Scalars.hasSubquery(each.value()));
    }

    private Rel rewrite(Rel rel) {
        return switch (rel) {
            case Rel.Project project -> widen(project);
            case Rel.With with -> {
                List<Cte> ctes = with.ctes().stream().map(this::widen).toList();
                yield new Rel.With(ctes, rewrite(with.body()));
            }
            case Rel.CteScan scan -> widen(scan);
            default -> {
                // The inputs come first, because they say which columns hold a ctid.
                Rel mapped = rel.map(this::rewrite, UnaryOperator.identity()).mapScalars(this::rewrite);
                if (ReplaceCtids.usesCtids(mapped)) {
                    throw refusal();
                }
                yield mapped;
            }
        };
    }

    private Rel widen(Rel.Project project) {
        Rel input = rewrite(project.input());
        List<Assignment> assignments = new ArrayList<>();
        List<Assignment> added = new ArrayList<>();
        for (Assignment each : project.assignments()) {
            RowIdentity identity = each.value() instanceof Column column ? identities.get(column) : null;
            if (identity == null) {
                assignments.add(new Assignment(each.column(), rewrite(each.value())));
            } else {
                assignments.add(each);
                identities.put(each.column(), identity);
                identity.key().forEach(part -> added.add(new Assignment(part, part)));
            }
        }
        added.stream()
                .distinct()
                .filter(each -> !project.outputs().contains(each.column()))
                .forEach(assignments::add);
        return new Rel.Project(input, assignments);
    }

    private Cte widen(Cte cte) {
        Rel query = rewrite(cte.query());
        List<Column> columns = new ArrayList<>(cte.columns());
        List<String> names = new ArrayList<>(cte.names());
        for (Column ctid : cte.columns().stream().filter(RowIdentity::isCtid).toList()) {
            for (Column part : identityOf(ctid).key()) {
                if (!columns.contains(part)) {
                    columns.add(part);
                    names.add("key_" + context.ids().next());
                }
            }
        }
        Cte wide = new Cte(cte.id(), cte.name(), query, columns, names, cte.recursive(), cte.traversal());
        widened.put(cte.id(), wide);
        return wide;
    }

    private Rel widen(Rel.CteScan scan) {
        Cte cte = widened.get(scan.cte());
        if (cte == null || scan.outputs().stream().noneMatch(RowIdentity::isCtid)) {
            return scan;
        }
        List<Column> outputs = new ArrayList<>(scan.outputs());
        for (int index = outputs.size(); index < cte.columns().size(); index++) {
            outputs.add(context.ids()
                    .column(cte.names().get(index), cte.columns().get(index).type()));
        }
        for (int index = 0; index < scan.outputs().size(); index++) {
            RowIdentity inner = identities.get(cte.columns().get(index));
            if (inner != null) {
                List<Column> key = inner.key().stream()
                        .map(part -> outputs.get(cte.columns().indexOf(part)))
                        .toList();
                identities.put(
                        outputs.get(index), new RowIdentity(inner.table(), key, inner.withCtid(), inner.nullable()));
            }
        }
        return new Rel.CteScan(scan.cte(), scan.alias(), outputs);
    }

    private Scalar rewrite(Scalar scalar) {
        if (scalar instanceof Scalar.Operation test
                && test.operator().is("=")
                && test.operands().stream().allMatch(RowIdentity::isCtid)) {
            return Scalars.and(List.copyOf(
                    equalities(test.operands().getFirst(), test.operands().getLast())));
        }

        if (scalar instanceof Subquery.Quantified in
                && !in.all()
                && in.values().size() == 1
                && in.operators().getFirst().is("=")
                && isCtid(in.values().getFirst())) {
            return among(in.values().getFirst(), in.query(), in.columns().getFirst());
        }
        if (scalar instanceof Scalar.ArrayComparison any
                && !any.all()
                && any.operator().is("=")
                && isCtid(any.value())
                && any.array() instanceof Subquery.Collect list) {
            return among(any.value(), list.query(), list.column());
        }
        if (isCtid(scalar) || (scalar instanceof Subquery.Collect list && isCtid(list.column()))) {
            throw refusal();
        }
        Scalar mapped = scalar.map(this::rewrite);
        return mapped instanceof Subquery subquery ? subquery.withQuery(rewrite(subquery.query())) : mapped;
    }

    private Scalar among(Scalar ctid, Rel query, Column column) {
        Rel wide = rewrite(query);
        List<Scalar.Operation> tests = equalities(ctid, column);
        List<Assignment> members = identityOf(column).with(column).stream()
                .map(part -> part instanceof Column plain
                        ? Assignment.identity(plain)
                        : context.ids().assign("key", part))
                .toList();
        return new Subquery.Quantified(
                identityOf(ctid).with(ctid),
                tests.stream().map(Scalar.Operation::operator).toList(),
                false,
                identityOf(column).nullable() ? new Rel.Project(wide, members) : wide,
                Assignment.columns(members));
    }

    private List<Scalar.Operation> equalities(Scalar left, Scalar right) {
        if (identityOf(left).table() != identityOf(right).table()) {
            throw refusal();
        }
        List<Scalar> lefts = identityOf(left).with(left);
        List<Scalar> rights = identityOf(right).with(right);
        return IntStream.range(0, lefts.size())
                .mapToObj(part -> context.expressions().operator("=", lefts.get(part), rights.get(part)))
                .toList();
    }

    private RowIdentity identityOf(Scalar ctid) {
        RowIdentity identity = ctid instanceof Column column ? identities.get(column) : null;
        if (identity == null) {
            throw refusal();
        }
        return identity;
    }
}
