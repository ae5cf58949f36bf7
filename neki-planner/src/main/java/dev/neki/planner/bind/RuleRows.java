package dev.neki.planner.bind;

import dev.neki.parser.ast.ColumnRef;
import dev.neki.parser.ast.Expression;
import dev.neki.parser.ast.Node;
import dev.neki.planner.bind.Source.Field;
import dev.neki.planner.bound.Assignment;
import dev.neki.planner.bound.Modification;
import dev.neki.planner.bound.Modification.Write;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.bound.SqlType;
import dev.neki.planner.bound.Trees;
import dev.neki.planner.catalog.Attribute;
import dev.neki.planner.catalog.Relation;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The rows that a statement would write, as its rules see them: a query, with OLD and NEW as expressions over it. As in
 * Postgres, each statement that the rules make runs that query again, and evaluates a new value wherever it is named.
 */
final class RuleRows {
    private final Binding binding;
    private final Relation relation;
    private final WrittenDefaults defaults;
    private final Modification write;

    RuleRows(Binding binding, Modification original) {
        this.binding = binding;
        this.relation = binding.catalog().relation(original.target().table().oid());
        this.defaults = new WrittenDefaults(binding, relation);
        this.write = original instanceof Modification.Insert insert ? defaults.withoutKeyword(insert) : original;
    }

    /**
     * Returns the rows for one action, as the start of its FROM clause.
     *
     * @param condition the rule's own
     */
    FromClause forAction(Node action, @Nullable Expression condition) {
        List<Node> parts =
                Stream.concat(Stream.of(action), Stream.ofNullable(condition)).toList();
        // A subquery is computed beforehand, so that its ids stay unique however often the action names it.
        List<Assignment> computed = new ArrayList<>();
        List<Source> sources = sources(parts, value -> {
            if (!Scalars.hasSubquery(value) || Scalars.isVolatile(value)) {
                return value;
            }
            computed.add(binding.ids().assign("new", value));
            return computed.getLast().column();
        });
        Rel rows = query(!references(parts).isEmpty());
        Rel kept =
                filtered(computed.isEmpty() ? rows : Rel.Project.adding(rows, computed), condition(condition, sources));
        return new FromClause(() -> kept, sources, () -> {});
    }

    /** Returns the statement for the rows that none of these conditions of INSTEAD rules holds for. */
    Modification without(List<Expression> conditions) {
        List<Source> sources = sources(List.copyOf(conditions), UnaryOperator.identity());
        Scalar left = Scalars.and(conditions.stream()
                .<Scalar>map(each -> new Scalar.Is(condition(each, sources), Scalar.Is.Test.NOT_TRUE))
                .toList());
        return switch (write) {
            case Modification.Insert insert ->
                insert.withSource(
                        isOneRow(insert)
                                ? RuleAction.forEachOf(filtered(Rel.Values.ONE_ROW, left), insert.source())
                                : filtered(insert.source(), left));
            case Modification.Update update ->
                new Modification.Update(
                        update.target(),
                        update.writes(),
                        update.from(),
                        Scalars.and(List.of(update.condition(), left)),
                        update.returning());
            case Modification.Delete delete ->
                new Modification.Delete(
                        delete.target(),
                        delete.using(),
                        Scalars.and(List.of(delete.condition(), left)),
                        delete.returning());
            case Modification.Merge merge -> throw new IllegalArgumentException("MERGE has no rules");
        };
    }

    /** The table is joined only if something names it. Otherwise an action runs once, however many rows the table has. */
    private Rel query(boolean namesRow) {
        if (write instanceof Modification.Insert insert) {
            return isOneRow(insert) ? Rel.Values.ONE_ROW : insert.source();
        }
        Scalar condition = write instanceof Modification.Update update
                ? update.condition()
                : ((Modification.Delete) write).condition();
        Rel rows = namesRow
                        || !Collections.disjoint(
                                Trees.freeColumns(condition), write.target().outputs())
                ? existing()
                : Rel.Values.ONE_ROW;
        for (Rel other : write.inputs()) {
            rows = FromClause.join(rows, other);
        }
        return filtered(rows, condition);
    }

    private Rel existing() {
        Rel.Scan scan = write.target();
        if (!Views.isDefinedByUser(relation)) {
            return scan;
        }
        return new Binder(binding.catalog(), binding.searchPath(), binding.role()).readView(scan, binding.ids());
    }

    /** Returns OLD and NEW. Only the new values that the parts name are worked out. */
    private List<Source> sources(List<Node> parts, UnaryOperator<Scalar> prepare) {
        List<ColumnRef> references = references(parts);
        if (references.stream()
                .anyMatch(reference -> reference.names().size() > 1
                        && relation.column(reference.names().get(1)).isEmpty())) {
            throw RuleRefusals.unknownValue(relation);
        }
        Function<Attribute, Scalar> newValue = column -> references.stream()
                        .anyMatch(reference -> reference.names().getFirst().equals("new")
                                && (reference.names().size() == 1
                                        || reference.names().get(1).equals(column.name())))
                ? prepare.apply(newValue(column))
                : Scalar.Constant.of(null, Binder.typeOf(column));
        return List.of(source("old", this::oldValue), source("new", newValue));
    }

    /** Postgres prints a rule with every column qualified, and gives these two names to nothing else. */
    private static List<ColumnRef> references(List<Node> parts) {
        return parts.stream()
                .flatMap(part -> dev.neki.parser.ast.Trees.findAll(part, ColumnRef.class).stream())
                .filter(reference -> (reference.star() || reference.names().size() > 1)
                        && !reference.names().isEmpty()
                        && Set.of("old", "new").contains(reference.names().getFirst()))
                .toList();
    }

    private Source source(String name, Function<Attribute, Scalar> valueOf) {
        List<Field> fields = relation.columns().stream()
                .map(column -> new Field(column.name(), valueOf.apply(column)))
                .toList();
        return new ComputedSource(binding.ids(), fields, SqlType.of(relation.rowType()))
                .source(name, List.of(), List.of())
                .qualifiedOnly();
    }

    private Scalar oldValue(Attribute column) {
        return write.target().columns().get(relation.columns().indexOf(column)).column();
    }

    private Scalar newValue(Attribute column) {
        if (column.isGenerated()) {
            Rel.Scan scan = write.target();
            return Trees.rewrite(
                    new StoredExpressions(binding).generated(relation, column, scan),
                    node -> RowImages.replace(node, scan.columns(), number -> newValue(attribute(number))));
        }
        Optional<Write> given = assigned().stream()
                .filter(each -> each.target().number() == column.number())
                .findFirst();
        if (given.filter(each -> each.target().path() != null).isPresent()) {
            throw RuleRefusals.unknownValue(relation);
        }
        if (!(write instanceof Modification.Insert insert)) {
            return given.map(Write::value).orElseGet(() -> oldValue(column));
        }
        return given.filter(each -> !(column.isIdentity() && insert.overriding() == Modification.Overriding.USER_VALUE))
                .map(Write::value)
                .orElseGet(() -> defaults.of(column));
    }

    private Attribute attribute(int number) {
        return relation.columns().stream()
                .filter(column -> column.number() == number)
                .findFirst()
                .orElseThrow();
    }

    private List<Write> assigned() {
        if (!(write instanceof Modification.Insert insert)) {
            return defaults.inUpdate(write.updates());
        }
        List<? extends Scalar> values =
                isOneRow(insert) ? ((Rel.Values) insert.source()).rows().getFirst() : insert.values();
        return IntStream.range(0, values.size())
                .mapToObj(index -> new Write(insert.columns().get(index), values.get(index)))
                .toList();
    }

    private Scalar condition(@Nullable Expression condition, List<Source> sources) {
        Scope scope = Scope.root(binding.forStoredText(Binding.STORED_PATH)).withSources(sources);
        return new ExpressionBinder(scope).condition(condition, "WHERE");
    }

    private static boolean isOneRow(Modification.Insert insert) {
        return insert.source() instanceof Rel.Values list
                && list.rows().size() == 1
                && list.outputs().equals(insert.values());
    }

    private static Rel filtered(Rel rows, Scalar condition) {
        return condition.equals(Scalar.TRUE) ? rows : new Rel.Filter(rows, condition);
    }
}
