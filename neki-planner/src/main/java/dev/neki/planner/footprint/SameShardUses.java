package dev.neki.planner.footprint;

import dev.neki.eval.type.Oid;
import dev.neki.parser.ast.Alias;
import dev.neki.parser.ast.And;
import dev.neki.parser.ast.Assignment;
import dev.neki.parser.ast.Cast;
import dev.neki.parser.ast.ColumnRef;
import dev.neki.parser.ast.ColumnTarget;
import dev.neki.parser.ast.CommonTable;
import dev.neki.parser.ast.Delete;
import dev.neki.parser.ast.Expression;
import dev.neki.parser.ast.FromItem;
import dev.neki.parser.ast.FunctionCall;
import dev.neki.parser.ast.InSubquery;
import dev.neki.parser.ast.Insert;
import dev.neki.parser.ast.Join;
import dev.neki.parser.ast.NamedArgument;
import dev.neki.parser.ast.Node;
import dev.neki.parser.ast.OperatorCall;
import dev.neki.parser.ast.QualifiedName;
import dev.neki.parser.ast.Query;
import dev.neki.parser.ast.Select;
import dev.neki.parser.ast.TableRef;
import dev.neki.parser.ast.Trees;
import dev.neki.parser.ast.Update;
import dev.neki.parser.ast.Values;
import dev.neki.parser.plpgsql.Body;
import dev.neki.parser.plpgsql.Step;
import dev.neki.planner.catalog.Attribute;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.catalog.TablePlacement;
import dev.neki.planner.keys.GlobalKeys;
import dev.neki.topology.Placement;
import java.util.List;
import java.util.function.BiPredicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Finds where code uses a sharded table only by the shard key that it runs for, as in
 * {@code UPDATE customers SET ... WHERE id = NEW.customer_id}. All such rows lie on the shard that runs the code.
 */
record SameShardUses(Reach reach, OwnKey own) {
    /**
     * Returns the tables so used, and the arguments that pass the key on to a function. They are the very nodes of the
     * code: an equal one elsewhere may be unrestricted.
     */
    List<Node> find(List<? extends Node> code) {
        List<Node> nodes = code.stream()
                .flatMap(root -> Trees.findAll(root, Node.class).stream())
                .toList();
        if (nodes.stream().anyMatch(this::obscuresNames)) {
            return List.of();
        }
        List<Node> uses = usesIn(nodes);
        if (own instanceof OwnKey.Row row && row.names().contains("old") && uses.size() > countWithoutOld(row, nodes)) {
            reach.found().add(Footprint.Trait.FORMER_KEY);
        }
        return uses;
    }

    private long countWithoutOld(OwnKey.Row row, List<Node> nodes) {
        SameShardUses onlyNew =
                new SameShardUses(reach, new OwnKey.Row(row.table(), List.of("new"), row.isAlwaysThere()));
        return onlyNew.usesIn(nodes).size();
    }

    private boolean obscuresNames(Node node) {
        return own.isObscuredBy(node, reach)
                || switch (node) {
                    case CommonTable table ->
                        !reach.relations(QualifiedName.of(table.name())).isEmpty();
                    case Body.Directive directive -> directive.value().equals("use_variable");
                    default -> false;
                };
    }

    private List<Node> usesIn(List<Node> nodes) {
        boolean handles = nodes.stream().anyMatch(Step.Handler.class::isInstance);
        return nodes.stream()
                .<Node>flatMap(node -> switch (node) {
                    case Select select -> tables(select.from()).filter(table -> isFiltered(table, select.where()));
                    case Delete delete ->
                        Stream.of(delete.table())
                                .filter(table ->
                                        isWritable(table, List.of(), handles) && isFiltered(table, delete.where()));
                    case Update update ->
                        Stream.of(update.table())
                                .filter(table -> isWritable(table, update.assignments(), handles)
                                        && isFiltered(table, update.where()));
                    case Insert insert ->
                        Stream.of(insert.table())
                                .filter(table -> storesOwnKey(insert, handles || insert.onConflict() != null)
                                        || storesAnywhere(insert, handles));
                    case InSubquery in -> searched(in.operand(), in.query());
                    case FunctionCall call -> call.arguments().stream().filter(this::passesKey);
                    default -> Stream.empty();
                })
                .toList();
    }

    private boolean passesKey(Expression argument) {
        List<TablePlacement.KeyColumn> key = reach.placements().of(own.table()).key();
        return key.size() == 1
                && own.isSpelledBy(
                        argument instanceof NamedArgument named ? named.value() : argument,
                        key.getFirst().column());
    }

    /** In {@code key IN (SELECT key FROM t)} the rows of other keys do not matter, unless either side may be NULL. */
    private Stream<TableRef> searched(Expression value, Query query) {
        if (own instanceof OwnKey.Row
                && own.isAlwaysThere()
                && query instanceof Select select
                && select.equals(Select.of(select.items(), select.from(), select.where()))
                && select.items().size() == 1
                && select.from().size() == 1) {
            Expression found = select.items().getFirst().expression();
            return select.from().stream()
                    .flatMap(item -> item instanceof TableRef table ? Stream.of(table) : Stream.empty())
                    .filter(table -> eachKeyColumn(
                            table,
                            (theirs, ours) -> theirs.notNull()
                                    && ours.notNull()
                                    && isColumn(withoutRelabel(found, ours), table, theirs)
                                    && own.isSpelledBy(withoutRelabel(value, ours), ours)));
        }
        return Stream.empty();
    }

    /** A table without a shard key takes a row on any shard. Each copy of a reference row would add one of its own. */
    private boolean storesAnywhere(Insert insert, boolean handles) {
        List<Relation> meant = reach.relations(insert.table().name());
        if (meant.size() != 1
                || insert.onConflict() != null
                || !(reach.placements().of(own.table()).placement() instanceof Placement.Sharded)) {
            return false;
        }
        TablePlacement theirs = reach.placements().of(meant.getFirst());
        return theirs.placement() instanceof Placement.Sharded
                && theirs.key().isEmpty()
                && theirs.problem() == null
                && reach.catalog().withDescendants(meant.getFirst()).stream()
                        .allMatch(part -> !part.hasRules() && (!handles || keepsOwnConstraints(part)));
    }

    private static Stream<TableRef> tables(List<FromItem> items) {
        return items.stream().flatMap(item -> switch (item) {
            case TableRef table -> Stream.of(table);
            case Join join
            when join.alias() == null && !join.natural() && join.using().isEmpty() ->
                tables(List.of(join.left(), join.right()));
            default -> Stream.empty();
        });
    }

    private boolean isFiltered(TableRef table, @Nullable Expression where) {
        return where != null
                && eachKeyColumn(
                        table, (theirs, ours) -> conjuncts(where).anyMatch(term -> equates(term, table, theirs, ours)));
    }

    private boolean equates(Expression term, TableRef table, Attribute theirs, Attribute ours) {
        if (!(term instanceof OperatorCall call)
                || !call.operator().equals(QualifiedName.of("="))
                || call.left() == null) {
            return false;
        }
        Expression left = withoutRelabel(call.left(), ours);
        Expression right = withoutRelabel(call.right(), ours);
        return (isColumn(left, table, theirs) && own.isSpelledBy(right, ours))
                || (isColumn(right, table, theirs) && own.isSpelledBy(left, ours));
    }

    private static boolean isColumn(Expression value, TableRef table, Attribute column) {
        Alias alias = table.alias();
        String name = alias == null ? table.name().name() : alias.name();
        return (alias == null || alias.columns().isEmpty())
                && (value.equals(ColumnRef.of(column.name())) || value.equals(ColumnRef.of(name, column.name())));
    }

    /** Postgres prints a comparison of {@code varchar} with casts to {@code text}. */
    private static Expression withoutRelabel(Expression value, Attribute key) {
        return (key.type() == Oid.VARCHAR || key.type() == Oid.TEXT)
                        && value instanceof Cast cast
                        && cast.type().toSql().equals("text")
                ? cast.operand()
                : value;
    }

    private boolean storesOwnKey(Insert insert, boolean meetsConflicts) {
        List<Assignment> updates =
                insert.onConflict() == null ? List.of() : insert.onConflict().assignments();
        if (!(insert.source() instanceof Values values)
                || insert.overriding() != null
                || !isWritable(insert.table(), updates, meetsConflicts)) {
            return false;
        }
        List<String> names = insert.columns().isEmpty()
                ? reach.relations(insert.table().name()).getFirst().columns().stream()
                        .map(Attribute::name)
                        .toList()
                : insert.columns().stream().map(ColumnTarget::name).toList();
        return eachKeyColumn(insert.table(), (theirs, ours) -> {
            int place = names.indexOf(theirs.name());
            // A null key belongs on another shard, and a star moves the values after it.
            return place >= 0
                    && (own.isAlwaysThere() || theirs.notNull())
                    && storesUnchanged(ours, theirs)
                    && values.rows().stream()
                            .allMatch(row -> place < row.size()
                                    && own.isSpelledBy(row.get(place), ours)
                                    && row.subList(0, place).stream()
                                            .noneMatch(value -> value.toSql().endsWith("*")));
        });
    }

    /** Another type or a modifier can round the value, or cut its spaces. */
    private boolean storesUnchanged(Attribute from, Attribute to) {
        List<Integer> integers = List.of(Oid.INT2, Oid.INT4, Oid.INT8);
        return (from.type() == to.type() || (integers.contains(from.type()) && integers.contains(to.type())))
                && (to.typmod() < 0 || (to.typmod() == from.typmod() && own instanceof OwnKey.Row));
    }

    /**
     * One shard can write the table by itself if that moves no row.
     *
     * @param meetsConflicts whether the code acts on a broken constraint, which the router finds only after the statement
     */
    private boolean isWritable(TableRef table, List<Assignment> assignments, boolean meetsConflicts) {
        List<String> assigned = assignments.stream()
                .flatMap(assignment -> assignment.targets().stream())
                .map(ColumnTarget::name)
                .toList();
        return eachKeyColumn(
                table,
                (theirs, ours) -> !assigned.contains(theirs.name())
                        && !theirs.isGenerated()
                        && reach
                                .catalog()
                                .withDescendants(reach.relations(table.name()).getFirst())
                                .stream()
                                .allMatch(part -> !part.hasRules()
                                        && RowChanges.keeps(reach.catalog(), part, theirs.name())
                                        && (!meetsConflicts || keepsOwnConstraints(part))));
    }

    private boolean keepsOwnConstraints(Relation table) {
        GlobalKeys keys = new GlobalKeys(reach.placements());
        return keys.indexesOf(table).isEmpty()
                && Stream.concat(table.foreignKeys().stream(), reach.catalog().foreignKeysTo(table).stream())
                        .allMatch(keys::isLocal);
    }

    /** Tells whether the table is co-located with the own one, and the test holds for each pair of key columns. */
    private boolean eachKeyColumn(TableRef table, BiPredicate<Attribute, Attribute> test) {
        List<Relation> meant = reach.relations(table.name());
        if (meant.size() != 1) {
            return false;
        }
        TablePlacement theirs = reach.placements().of(meant.getFirst());
        TablePlacement ours = reach.placements().of(own.table());
        return ours.colocatedWith(theirs)
                && IntStream.range(0, ours.key().size())
                        .allMatch(part -> test.test(
                                theirs.key().get(part).column(),
                                ours.key().get(part).column()));
    }

    private static Stream<Expression> conjuncts(Expression condition) {
        return condition instanceof And and
                ? and.operands().stream().flatMap(SameShardUses::conjuncts)
                : Stream.of(condition);
    }
}
