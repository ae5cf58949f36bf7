package dev.neki.parser.scope;

import dev.neki.parser.ast.And;
import dev.neki.parser.ast.ColumnRef;
import dev.neki.parser.ast.Copy;
import dev.neki.parser.ast.CurrentOf;
import dev.neki.parser.ast.Delete;
import dev.neki.parser.ast.Expression;
import dev.neki.parser.ast.FromItem;
import dev.neki.parser.ast.Insert;
import dev.neki.parser.ast.Join;
import dev.neki.parser.ast.Merge;
import dev.neki.parser.ast.MergeWhen;
import dev.neki.parser.ast.Node;
import dev.neki.parser.ast.OnConflict;
import dev.neki.parser.ast.QualifiedName;
import dev.neki.parser.ast.Select;
import dev.neki.parser.ast.Statement;
import dev.neki.parser.ast.TableRef;
import dev.neki.parser.ast.Update;
import dev.neki.parser.nesting.DeepStack;
import dev.neki.parser.scope.TableUse.Role;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Hides the rows of tables that fail a condition.
 *
 * <pre>
 * FROM a LEFT JOIN b ON p   =>   FROM a LEFT JOIN b ON p AND b.ok WHERE a.ok
 * FROM a FULL JOIN b ON p   =>   FROM (SELECT * FROM a WHERE a.ok) a FULL JOIN (SELECT * FROM b WHERE b.ok) b ON p
 * </pre>
 *
 * A condition moves up to the ON of the first outer join that can put nulls in its table's place, or else to WHERE. Where
 * there is no such ON, or the table's columns have other names there, the table becomes a subquery. That is the last
 * resort, because a subquery has no system columns, and no primary key for GROUP BY to rely on.
 */
final class AddCondition {
    private static final Set<String> SYSTEM_COLUMNS = Set.of("ctid", "tableoid", "xmin", "xmax", "cmin", "cmax");

    private final Function<QualifiedName, @Nullable Expression> rule;
    private final Map<QualifiedName, Optional<Expression>> conditions = new HashMap<>();

    /** The uses that have been visited, and whose statement has not yet taken their condition. */
    private final IdentityHashMap<TableRef, TableCondition> pending = new IdentityHashMap<>();

    /** The names of items whose columns are written in a way that a subquery would not answer to; "" for any item. */
    private final Set<String> mustStayTables = new HashSet<>();

    AddCondition(Function<QualifiedName, @Nullable Expression> rule) {
        this.rule = rule;
    }

    Statement apply(Statement statement) {
        List<QualifiedName> introduced = Tables.uses(statement).stream()
                .filter(use -> use.role() != Role.CREATED)
                .map(use -> use.table().name())
                .distinct()
                .flatMap(name -> conditionOf(name).stream())
                .flatMap(condition -> Tables.uses(condition).stream())
                .map(use -> use.table().name())
                .toList();
        Node result = ScopedTrees.rewrite(RenameCommonTables.awayFrom(introduced, statement), this::restrict);
        if (!pending.isEmpty()) {
            throw new RewriteException("cannot add a condition to "
                    + pending.keySet().iterator().next().name()
                    + " here: only a query, INSERT, UPDATE, DELETE or MERGE can leave rows out");
        }
        return (Statement) result;
    }

    private Optional<Expression> conditionOf(QualifiedName table) {
        return conditions.computeIfAbsent(table, name -> Optional.ofNullable(rule.apply(name)));
    }

    private Node restrict(Node node, Scope scope) {
        List<Expression> added = new ArrayList<>();
        return switch (node) {
            case TableRef table -> note(table, scope.roleOf(table));
            case ColumnRef column -> note(column, scope);
            case Select select -> select.withFrom(place(select.from(), added)).withWhere(and(select.where(), added));
            case Update update -> {
                take(update.table(), added);
                yield update.withFrom(place(update.from(), added)).withWhere(and(update.where(), added));
            }
            case Delete delete -> {
                take(delete.table(), added);
                yield delete.withUsing(place(delete.using(), added)).withWhere(and(delete.where(), added));
            }
            case Insert insert -> {
                take(insert.table(), added);
                OnConflict conflict = insert.onConflict();
                yield conflict == null || conflict.assignments().isEmpty()
                        ? insert
                        : insert.withOnConflict(conflict.withWhere(and(conflict.where(), added)));
            }
            case Merge merge -> restrict(merge);
            case Copy copy
            when copy.from() -> {
                pending.remove(copy.table());
                yield copy;
            }
            default -> node;
        };
    }

    /** A hidden row of the target matches nothing, and must not then count as one that the source lacks. */
    private Merge restrict(Merge merge) {
        List<Expression> added = new ArrayList<>();
        take(merge.table(), added);
        return merge.withSource(place(merge.source(), null, 0))
                .withOn(conjunction(merge.on(), added))
                .withWhens(merge.whens().stream()
                        .map(when -> when.match() == MergeWhen.Match.NOT_MATCHED_BY_SOURCE
                                ? new MergeWhen(when.match(), and(when.condition(), added), when.action())
                                : when)
                        .toList());
    }

    private TableRef note(TableRef table, Role role) {
        if (!role.isRelation()
                || role == Role.CREATED
                || conditionOf(table.name()).isEmpty()) {
            return table;
        }
        // A copy, because a tree that was built by hand can hold one node in several places.
        TableRef use = table.withName(table.name());
        pending.put(use, new TableCondition(use, conditionOf(table.name()).orElseThrow()));
        return use;
    }

    private ColumnRef note(ColumnRef column, Scope scope) {
        List<String> qualifier = Columns.qualifier(column);
        if (!column.star() && SYSTEM_COLUMNS.contains(column.names().getLast())) {
            mustStayTables.add(qualifier.isEmpty() ? "" : qualifier.getLast());
        }
        if (qualifier.size() > 1
                && scope.itemOf(column) instanceof TableRef table
                && conditionOf(table.name()).isPresent()) {
            if (Columns.needsNoSchema(column, scope)) {
                return Columns.withoutSchema(column);
            }
            mustStayTables.add(qualifier.getLast());
        }
        return column;
    }

    private void take(TableRef table, List<Expression> added) {
        TableCondition condition = pending.remove(table);
        if (condition != null) {
            added.add(condition.inPlace());
        }
    }

    private List<FromItem> place(List<FromItem> items, List<Expression> where) {
        return items.stream().map(item -> place(item, where, 0)).toList();
    }

    /** Applies the conditions of an item's tables. {@code above} takes those that can wait; null if none can. */
    private FromItem place(FromItem item, @Nullable List<Expression> above, int depth) {
        if (item instanceof Join join) {
            return depth == DeepStack.SHALLOW_LEVELS
                    ? DeepStack.call(() -> place(join, above, depth))
                    : place(join, above, depth);
        }
        if (!(item instanceof TableRef table)) {
            return item;
        }
        if (above != null && (table.alias() == null || table.alias().columns().isEmpty())) {
            take(table, above);
            return table;
        }
        TableCondition condition = pending.remove(table);
        if (condition == null) {
            return table;
        }
        String name =
                table.alias() == null ? table.name().name() : table.alias().name();
        if (mustStayTables.contains(name) || mustStayTables.contains("")) {
            throw new RewriteException("cannot add a condition to " + table.name() + ": here it must become a subquery,"
                    + " and the statement uses a system column or qualifies a column by its schema");
        }
        return condition.asSubquery();
    }

    private Join place(Join join, @Nullable List<Expression> above, int depth) {
        List<Expression> added = new ArrayList<>();
        List<Expression> on = join.on() == null ? null : added;
        List<Expression> preserved = join.alias() == null ? above : null;
        List<Expression> inner = preserved == null ? on : preserved;
        List<Expression> left = switch (join.kind()) {
            case INNER, CROSS -> inner;
            case LEFT -> preserved;
            case RIGHT -> on;
            case FULL -> null;
        };
        List<Expression> right = switch (join.kind()) {
            case INNER, CROSS -> inner;
            case LEFT -> on;
            case RIGHT -> preserved;
            case FULL -> null;
        };
        return join.withLeft(place(join.left(), left, depth + 1))
                .withRight(place(join.right(), right, depth + 1))
                .withOn(and(join.on(), added));
    }

    private static @Nullable Expression and(@Nullable Expression present, List<Expression> added) {
        return added.isEmpty() ? present : conjunction(present, added);
    }

    private static Expression conjunction(@Nullable Expression present, List<Expression> added) {
        if (present instanceof CurrentOf) {
            throw new RewriteException("cannot add a condition to WHERE CURRENT OF; add it to the cursor's query");
        }
        List<Expression> operands = new ArrayList<>();
        if (present != null) {
            operands.addAll(present instanceof And chain ? chain.operands() : List.of(present));
        }
        operands.addAll(added);
        return And.of(operands);
    }
}
