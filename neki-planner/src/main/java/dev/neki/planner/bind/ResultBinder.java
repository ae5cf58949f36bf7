package dev.neki.planner.bind;

import dev.neki.eval.type.Oid;
import dev.neki.parser.ast.Expression;
import dev.neki.parser.ast.Locking;
import dev.neki.parser.ast.ResultClauses;
import dev.neki.parser.ast.TableRef;
import dev.neki.planner.bound.Assignment;
import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Lists;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Rel.Lock.Waiting;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.bound.SortKey;
import dev.neki.planner.bound.SqlType;
import dev.neki.planner.bound.Trees;
import dev.neki.planner.plan.BindException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Binds the end of a query level: the select list's projection, DISTINCT, ORDER BY, locking and LIMIT. */
final class ResultBinder {
    private final Scope scope;
    private final SelectList outputs;
    private final ResultClauses clauses;
    private final boolean distinct;
    private final List<Integer> sorted = new ArrayList<>();
    private final List<Integer> distinctKeys;
    private final List<SortKey> order;

    /** Resolves ORDER BY and DISTINCT ON at once, since they may add aggregates and window calls to the level. */
    ResultBinder(
            Scope scope, SelectList outputs, ResultClauses clauses, boolean distinct, List<Expression> distinctOn) {
        this.scope = scope;
        this.outputs = outputs;
        this.clauses = clauses;
        this.distinct = distinct;
        order = new OrderBinder(new ExpressionBinder(scope)).keys(clauses.orderBy(), item -> {
            sorted.add(outputs.sortTarget(item, "ORDER BY"));
            return outputs.values().get(sorted.getLast());
        });
        distinctKeys = distinctOn.stream()
                .map(item -> outputs.sortTarget(item, "DISTINCT ON"))
                .distinct()
                .toList();
        if (distinct && distinctOn.isEmpty()) {
            IntStream.range(0, outputs.values().size()).forEach(outputs::settled);
            if (outputs.values().size() > outputs.names().size()) {
                throw new BindException(
                        BindException.INVALID_COLUMN_REFERENCE,
                        "for SELECT DISTINCT, ORDER BY expressions must appear in select list");
            }
        }
    }

    BoundQuery build(Rel input, FromClause from, boolean leaveUntyped) {
        Map<Column, Scalar> untyped = new HashMap<>();
        List<Assignment> all = assignments(input, leaveUntyped, untyped);
        List<Column> columns = Assignment.columns(all);
        List<SortKey> keys = IntStream.range(0, order.size())
                .mapToObj(index -> order.get(index).withValue(columns.get(sorted.get(index))))
                .toList();
        List<Assignment> late = postponed(all);
        Set<Assignment> early = new LinkedHashSet<>(all);
        late.forEach(early::remove);
        late = reusing(early, late);
        Set<Column> available = new HashSet<>(input.outputs());
        late.stream()
                .flatMap(each -> Trees.freeColumns(each.value()).stream())
                .filter(available::contains)
                .forEach(column -> early.add(Assignment.identity(column)));

        Rel rel = new Rel.Project(input, List.copyOf(early));
        if (distinct) {
            rel = distinct(rel, columns, keys);
        }
        if (!keys.isEmpty()) {
            rel = new Rel.Sort(rel, keys);
        }
        rel = locked(rel, from);
        if (!late.isEmpty()) {
            rel = Rel.Project.adding(rel, late);
        }
        if (clauses.limit() != null || clauses.offset() != null) {
            List<SortKey> ties = clauses.withTies() ? keys : List.of();
            rel = new Rel.Limit(rel, rowCount(clauses.limit(), "LIMIT"), rowCount(clauses.offset(), "OFFSET"), ties);
        }
        List<Column> result = columns.subList(0, outputs.names().size());
        if (rel.outputs().size() != new HashSet<>(result).size()) {
            rel = Rel.Project.keeping(rel, result);
        }
        return new BoundQuery(rel, result, List.copyOf(outputs.names()), untyped, from.lockable());
    }

    private List<Assignment> assignments(Rel input, boolean leaveUntyped, Map<Column, Scalar> untyped) {
        Binding binding = scope.binding();
        Set<Column> available = new HashSet<>(input.outputs());
        Map<Scalar, Assignment> subqueries = new HashMap<>();
        List<Assignment> all = new ArrayList<>();
        for (Scalar value : outputs.values()) {
            String name = all.size() < outputs.names().size() ? outputs.names().get(all.size()) : "key";
            boolean deferred = leaveUntyped && value.type().oid() == Oid.UNKNOWN;
            if (value instanceof Column column && available.contains(column)) {
                all.add(Assignment.identity(column));
            } else if (deferred) {
                all.add(binding.ids().assign(name, Scalar.Constant.of(null, SqlType.TEXT)));
                untyped.put(all.getLast().column(), value);
            } else if (Scalars.hasSubquery(value)) {
                all.add(subqueries.computeIfAbsent(value, same -> binding.ids().assign(name, same)));
            } else {
                all.add(binding.ids().assign(name, binding.conversions().settle(value)));
            }
            new RowShapes(binding).remember(all.getLast().column(), value);
        }
        return all;
    }

    /** Postgres computes volatile and set-returning outputs after it sorts, unless the sort needs one of their kind. */
    private List<Assignment> postponed(List<Assignment> all) {
        if ((distinct && distinctKeys.isEmpty()) || sorted.isEmpty()) {
            return List.of();
        }
        List<Assignment> keys = Stream.concat(sorted.stream(), distinctKeys.stream())
                .map(all::get)
                .toList();
        boolean sortsSets = keys.stream().anyMatch(key -> Scalars.returnsSet(key.value()));
        return all.stream()
                .filter(each -> !keys.contains(each))
                .filter(each -> Scalars.returnsSet(each.value()) ? !sortsSets : Scalars.isVolatile(each.value()))
                .distinct()
                .toList();
    }

    /** Postgres takes a volatile value that it has sorted by for each equal expression above the sort. */
    private static List<Assignment> reusing(Set<Assignment> early, List<Assignment> late) {
        Map<Scalar, Column> computed = new HashMap<>();
        early.stream()
                .filter(each -> Scalars.isVolatile(each.value()) && !Scalars.returnsSet(each.value()))
                .forEach(each -> computed.putIfAbsent(each.value(), each.column()));
        return computed.isEmpty()
                ? late
                : Lists.of(late, each -> new Assignment(each.column(), reusing(computed, each.value())));
    }

    private static Scalar reusing(Map<Scalar, Column> computed, Scalar value) {
        Column column = computed.get(value);
        return column != null ? column : value.map(child -> reusing(computed, child));
    }

    private Rel distinct(Rel input, List<Column> columns, List<SortKey> keys) {
        if (distinctKeys.isEmpty()) {
            List<Column> selected = columns.subList(0, outputs.names().size());
            return new Rel.Distinct(
                    input,
                    List.copyOf(
                            input.outputs().stream().filter(selected::contains).toList()),
                    List.of());
        }
        List<Scalar> on =
                distinctKeys.stream().<Scalar>map(columns::get).distinct().toList();
        List<Scalar> leading =
                keys.stream().map(SortKey::value).distinct().limit(on.size()).toList();
        if (!on.containsAll(leading)) {
            throw new BindException(
                    BindException.INVALID_COLUMN_REFERENCE,
                    "SELECT DISTINCT ON expressions must match initial ORDER BY expressions");
        }
        List<SortKey> complete = new ArrayList<>(keys);
        if (!keys.isEmpty()) {
            on.stream()
                    .filter(key -> !leading.contains(key))
                    .map(SortKey::ascending)
                    .forEach(complete::add);
        }
        return new Rel.Distinct(input, on, List.copyOf(complete));
    }

    private Rel locked(Rel input, FromClause from) {
        List<Rel.Lock.Target> targets = new ArrayList<>();
        for (Locking locking : clauses.locking()) {
            if (distinct
                    || !scope.level().aggregates().isEmpty()
                    || !scope.level().windows().isEmpty()) {
                throw new BindException(
                        BindException.NOT_SUPPORTED, "FOR UPDATE is not allowed with DISTINCT, aggregates or windows");
            }
            List<Integer> scans = locking.tables().isEmpty()
                    ? from.lockable()
                    : locking.tables().stream()
                            .flatMap(table -> lockable(table, from).stream())
                            .toList();
            Waiting waiting = locking.waitPolicy() == null
                    ? Waiting.WAIT
                    : Waiting.valueOf(locking.waitPolicy().name());
            Rel.Lock.Strength strength =
                    Rel.Lock.Strength.valueOf(locking.strength().name());
            scans.forEach(scan -> targets.add(new Rel.Lock.Target(scan, strength, waiting)));
        }
        return targets.isEmpty() ? input : new Rel.Lock(input, List.copyOf(targets));
    }

    private static List<Integer> lockable(TableRef table, FromClause from) {
        String name = table.name().name();
        return from.sources().stream()
                .filter(source -> source.name().equals(name))
                .findFirst()
                .orElseThrow(() -> new BindException(
                        BindException.UNDEFINED_TABLE,
                        "relation \"" + name + "\" in FOR UPDATE clause not found in FROM clause"))
                .lockable();
    }

    private @Nullable Scalar rowCount(@Nullable Expression syntax, String clause) {
        if (syntax == null) {
            return null;
        }
        Scalar value = new ExpressionBinder(scope).bind(syntax);
        if (Trees.freeColumns(value).stream().anyMatch(scope.level().inputs()::contains)) {
            throw new BindException(
                    BindException.INVALID_COLUMN_REFERENCE, "argument of " + clause + " must not contain variables");
        }
        return scope.binding().conversions().assign(value, SqlType.BIGINT, "argument of " + clause);
    }
}
