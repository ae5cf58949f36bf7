package dev.neki.planner.write;

import dev.neki.eval.type.Oid;
import dev.neki.planner.bound.Assignment;
import dev.neki.planner.bound.BoundStatement;
import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Cte;
import dev.neki.planner.bound.Modification;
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
 * a.ctid &lt; b.ctid               =&gt;   the same, or where they are equal ROW(a.id)::text &lt; ROW(b.id)::text
 * </pre>
 *
 * Valid because the added columns determine the shard; where they may be null, their row's text is compared. The order is one
 * in which a single server could have stored the rows. The copies of a reference row have different {@code ctid}s, so there only
 * the primary key is compared, and only for equality. Any other use of a {@code ctid} is refused.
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
        QualifyCtids rewrite = new QualifyCtids(context);
        scans.forEach(scan -> rewrite.register(context.target(scan)));
        Rel root = rewrite.rewrite(statement.root());
        if (statement.outputs().stream().anyMatch(QualifyCtids::isCtid)) {
            throw refusal();
        }
        return new BoundStatement(
                root, statement.outputs(), statement.names(), statement.parameters(), statement.ids());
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
    private static boolean usesCtids(Rel rel) {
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
        if (scalar instanceof Scalar.Operation test
                && test.operands().size() == 2
                && test.operands().stream().allMatch(QualifyCtids::isCtid)) {
            return compared(test);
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

    /** Rows of different shards that have one {@code ctid} are ordered by their keys. */
    private Scalar compared(Scalar.Operation test) {
        Scalar left = test.operands().getFirst();
        Scalar right = test.operands().getLast();
        String symbol = Stream.of("<", "<=", ">", ">=", "<>")
                .filter(test.operator()::is)
                .findFirst()
                .orElseThrow(QualifyCtids::refusal);
        Scalar same = equalities(left, right).getFirst();
        if (!identityOf(left).withCtid()) {
            throw refusal();
        }
        if (identityOf(left).key().isEmpty()) {
            return test;
        }
        Scalar byKey = context.expressions()
                .operator(symbol, identityOf(left).text(), identityOf(right).text());
        return new Scalar.Case(List.of(new Scalar.Case.When(same, byKey)), test, SqlType.BOOLEAN);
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

    private static boolean isCtid(Scalar value) {
        return value.type().oid() == Oid.TID;
    }

    private static RefusalException refusal() {
        return new RefusalException(
                "a write on several shards can use ctid only to match rows of a table that has a key with each other",
                "Identify the rows by their primary key.");
    }
}
