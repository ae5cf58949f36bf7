package dev.neki.planner.write;

import dev.neki.eval.type.Oid;
import dev.neki.planner.bound.Assignment;
import dev.neki.planner.bound.BoundStatement;
import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Cte;
import dev.neki.planner.bound.Modification;
import dev.neki.planner.bound.OperatorRef;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.bound.SqlType;
import dev.neki.planner.bound.Subquery;
import dev.neki.planner.bound.Template;
import dev.neki.planner.bound.Trees;
import dev.neki.planner.catalog.Attribute;
import dev.neki.planner.catalog.TablePlacement;
import dev.neki.planner.catalog.Volatility;
import dev.neki.planner.plan.RefusalException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;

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
    private final Map<Column, Identity> identities = new HashMap<>();
    private final Map<Integer, Cte> widened = new HashMap<>();

    /**
     * The key columns to compare along with a {@code ctid}.
     *
     * @param withCtid whether the {@code ctid} itself is compared too
     * @param nullable whether they may be null
     */
    private record Identity(int table, List<Column> key, boolean withCtid, boolean nullable) {
        List<Scalar> with(Scalar ctid) {
            List<Scalar> parts = nullable ? List.of(text()) : List.copyOf(key);
            return withCtid ? Stream.concat(Stream.of(ctid), parts.stream()).toList() : parts;
        }

        /** Returns a text that tells the row from all others. Those of one shard are in the order of their {@code ctid}s. */
        Scalar place(Column ctid) {

            Template.Builder place = Template.builder()
                    .text("pg_catalog.concat(pg_catalog.encode(pg_catalog.tidsend(")
                    .operand(ctid)
                    .text("), 'hex'), ")
                    .operand(text());
            // The ctid of a row that an outer join has not found is null.
            return new Scalar.Case(
                    List.of(new Scalar.Case.When(
                            new Scalar.Is(ctid, Scalar.Is.Test.NOT_NULL),
                            withCtid
                                    ? new Scalar.Opaque(place.text(")").build(), SqlType.TEXT, Volatility.STABLE)
                                    : text())),
                    Scalar.Constant.of(null, SqlType.TEXT),
                    SqlType.TEXT);
        }

        Scalar text() {
            Template.Builder text =
                    Template.builder().text("pg_catalog.format('%s', ROW(").operand(key.getFirst());
            key.stream().skip(1).forEach(part -> text.text(", ").operand(part));
            return new Scalar.Opaque(text.text("))").build(), SqlType.TEXT, Volatility.STABLE);
        }
    }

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
        QualifyCtids rewrite = new QualifyCtids(context);
        scans.forEach(scan -> rewrite.register(context.target(scan)));
        Map<Column, Identity> stored = Map.copyOf(rewrite.identities);
        Rel root;
        try {
            root = rewrite.rewrite(statement.root());
        } catch (RefusalException notOnlyMatched) {
            if (stored.values().stream().map(Identity::table).distinct().count() > 1
                    || statement.outputs().stream().anyMatch(QualifyCtids::isCtid)
                    || (!stored.values().stream().allMatch(Identity::withCtid) && ordersCtids(statement.root()))) {
                throw notOnlyMatched;
            }
            Map<Column, Scalar> places = new HashMap<>();
            stored.forEach((ctid, identity) -> places.put(ctid, identity.place(ctid)));
            root = ReplaceCtids.replace(context, statement.root(), places);
        }
        if (statement.outputs().stream().anyMatch(QualifyCtids::isCtid)) {
            throw refusal();
        }
        return new BoundStatement(
                root, statement.outputs(), statement.names(), statement.parameters(), statement.ids());
    }

    /** A {@code ctid} that the client gets is that of the row's own shard, as from a query. */
    private static boolean onlyReturnsCtids(Rel root) {
        return root instanceof Modification write
                && !Trees.any(write.withReturning(Modification.Returning.NONE), QualifyCtids::isCtid)
                && write.returning().values().stream().noneMatch(each -> Scalars.hasSubquery(each.value()));
    }

    /** Whether a statement may depend on the order of {@code ctid}s, and not only on which of them are equal. */
    private static boolean ordersCtids(Rel root) {
        return Trees.any(root, node -> node.children().stream().anyMatch(QualifyCtids::isCtid) && !ignoresOrder(node))
                || Trees.nodes(root).stream()
                        .filter(rel -> rel instanceof Rel.Sort
                                || (rel instanceof Rel.Distinct distinct
                                        && !distinct.order().isEmpty()))
                        .flatMap(rel -> rel.scalars().stream())
                        .anyMatch(QualifyCtids::isCtid);
    }

    private static boolean ignoresOrder(Scalar node) {
        return switch (node) {
            case Scalar.Operation test -> isEquality(test.operator());
            case Subquery.Quantified test -> test.operators().stream().allMatch(QualifyCtids::isEquality);
            default -> node instanceof Scalar.Is;
        };
    }

    private static boolean isEquality(OperatorRef operator) {
        return operator.is("=") || operator.is("<>");
    }

    private void register(WriteTarget target) {
        Set<Attribute> key = new LinkedHashSet<>();
        target.relation()
                .primaryKey()
                .filter(index -> !index.deferrable())
                .ifPresent(index -> index.columns()
                        .forEach(name -> key.add(target.relation().column(name).orElseThrow())));
        List<Attribute> shardKey = target.placement().key().stream()
                .map(TablePlacement.KeyColumn::column)
                .toList();
        boolean notNull = shardKey.stream().allMatch(Attribute::notNull);
        boolean nullable = !notNull && key.isEmpty();
        if (notNull || nullable) {
            key.addAll(shardKey);
        }
        if (key.isEmpty() && target.placement().shards().size() > 1) {
            throw refusal();
        }
        identities.put(
                target.findColumn(RowAddress.CTID).orElseThrow(),
                new Identity(
                        target.relation().oid(),
                        key.stream().map(target::column).toList(),
                        !target.isReference(),
                        nullable));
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
                if (usesCtids(mapped)) {
                    throw refusal();
                }
                yield mapped;
            }
        };
    }

    /** Whether an operator, apart from its expressions, does more with a {@code ctid} than pass it on. */
    static boolean usesCtids(Rel rel) {
        if (rel instanceof Modification.Insert insert) {
            return insert.values().stream().anyMatch(QualifyCtids::isCtid);
        }
        boolean passes = rel instanceof Rel.Scan
                || rel instanceof Rel.Filter
                || rel instanceof Rel.Join
                || rel instanceof Rel.Sort
                || rel instanceof Rel.Limit
                || rel instanceof Rel.Window
                || rel instanceof Rel.Lock;
        return !passes && rel.outputs().stream().anyMatch(QualifyCtids::isCtid);
    }

    private Rel widen(Rel.Project project) {
        Rel input = rewrite(project.input());
        List<Assignment> assignments = new ArrayList<>();
        List<Assignment> added = new ArrayList<>();
        for (Assignment each : project.assignments()) {
            Identity identity = each.value() instanceof Column column ? identities.get(column) : null;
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
        for (Column ctid : cte.columns().stream().filter(QualifyCtids::isCtid).toList()) {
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
        if (cte == null || scan.outputs().stream().noneMatch(QualifyCtids::isCtid)) {
            return scan;
        }
        List<Column> outputs = new ArrayList<>(scan.outputs());
        for (int index = outputs.size(); index < cte.columns().size(); index++) {
            outputs.add(context.ids()
                    .column(cte.names().get(index), cte.columns().get(index).type()));
        }
        for (int index = 0; index < scan.outputs().size(); index++) {
            Identity inner = identities.get(cte.columns().get(index));
            if (inner != null) {
                List<Column> key = inner.key().stream()
                        .map(part -> outputs.get(cte.columns().indexOf(part)))
                        .toList();
                identities.put(
                        outputs.get(index), new Identity(inner.table(), key, inner.withCtid(), inner.nullable()));
            }
        }
        return new Rel.CteScan(scan.cte(), scan.alias(), outputs);
    }

    private Scalar rewrite(Scalar scalar) {
        if (scalar instanceof Scalar.Operation test
                && test.operator().is("=")
                && test.operands().stream().allMatch(QualifyCtids::isCtid)) {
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

    private Identity identityOf(Scalar ctid) {
        Identity identity = ctid instanceof Column column ? identities.get(column) : null;
        if (identity == null) {
            throw refusal();
        }
        return identity;
    }

    static boolean isCtid(Scalar value) {
        return value.type().oid() == Oid.TID;
    }

    static RefusalException refusal() {
        return new RefusalException(
                "ctid cannot be compared across shards, because each numbers its rows itself", "Use the primary key.");
    }
}
