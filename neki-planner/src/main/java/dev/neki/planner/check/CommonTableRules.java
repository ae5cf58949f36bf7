package dev.neki.planner.check;

import static dev.neki.planner.check.Rejections.DUPLICATE_COLUMN;
import static dev.neki.planner.check.Rejections.rejectIf;
import static dev.neki.planner.plan.BindException.NOT_SUPPORTED;
import static dev.neki.planner.plan.BindException.SYNTAX_ERROR;

import dev.neki.parser.ast.CommonTable;
import dev.neki.parser.ast.Expression;
import dev.neki.parser.ast.Join;
import dev.neki.parser.ast.Modification;
import dev.neki.parser.ast.Node;
import dev.neki.parser.ast.Query;
import dev.neki.parser.ast.SetOperation;
import dev.neki.parser.ast.Statement;
import dev.neki.parser.ast.TableRef;
import dev.neki.parser.ast.Trees;
import dev.neki.parser.ast.With;
import dev.neki.parser.scope.ScopedTrees;
import dev.neki.parser.scope.TableUse;
import dev.neki.planner.plan.BindException;
import java.util.IdentityHashMap;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Where an item of WITH may write, and how it may refer to itself. */
final class CommonTableRules {
    /** The item that each name refers to. Equal names may refer to different items, so nodes are told apart by identity. */
    private final IdentityHashMap<TableRef, CommonTable> references = new IdentityHashMap<>();

    private CommonTableRules() {}

    static void check(Statement statement) {
        List<CommonTable> all = Trees.findAll(statement, CommonTable.class);
        if (all.isEmpty()) {
            return;
        }
        CommonTableRules rules = new CommonTableRules();
        ScopedTrees.walk(statement, (node, scope) -> {
            if (node instanceof TableRef table && scope.roleOf(table) == TableUse.Role.COMMON_TABLE) {
                rules.references.put(table, scope.commonTable(table.name().name()));
            }
            return true;
        });
        With top = statement instanceof Query query ? query.with() : ((Modification) statement).with();
        Trees.findAll(statement, With.class).stream().filter(With::recursive).forEach(rules::forbidMutualRecursion);
        for (CommonTable table : all) {
            if (table.body() instanceof Modification write) {
                rules.checkWrite(table, write, top);
            } else if (rules.count(table.body(), table) > 0) {
                rules.checkRecursion(table);
            } else {
                rejectIf(table.search() != null || table.cycle() != null, SYNTAX_ERROR, "WITH query is not recursive");
            }
        }
    }

    private void forbidMutualRecursion(With with) {
        for (int index = 1; index < with.tables().size(); index++) {
            CommonTable later = with.tables().get(index);
            rejectIf(
                    with.tables().subList(0, index).stream()
                            .anyMatch(earlier -> count(earlier.body(), later) > 0 && count(later.body(), earlier) > 0),
                    NOT_SUPPORTED,
                    "mutual recursion between WITH items is not implemented");
        }
    }

    private void checkWrite(CommonTable table, Modification write, @Nullable With top) {
        if (top == null || !top.tables().contains(table)) {
            throw new BindException(
                    BindException.NOT_SUPPORTED,
                    "WITH clause containing a data-modifying statement must be at the top level");
        }
        if (write.returning() == null && references.containsValue(table)) {
            throw new BindException(
                    BindException.NOT_SUPPORTED,
                    "WITH query \"" + table.name() + "\" does not have a RETURNING clause");
        }
    }

    private void checkRecursion(CommonTable table) {
        if (!(table.body() instanceof SetOperation union && union.kind() == SetOperation.Kind.UNION)) {
            throw new BindException(
                    "42P19",
                    "recursive query \"" + table.name()
                            + "\" does not have the form non-recursive-term UNION [ALL] recursive-term");
        }
        if (!union.clauses().isEmpty()) {
            throw new BindException(
                    BindException.NOT_SUPPORTED,
                    "ORDER BY, LIMIT or FOR UPDATE in a recursive query is not implemented");
        }
        if (table.search() != null) {
            Rejections.rejectRepeats(table.search().columns(), DUPLICATE_COLUMN, "search column");
        }
        if (table.cycle() != null) {
            Rejections.rejectRepeats(table.cycle().columns(), DUPLICATE_COLUMN, "cycle column");
        }
        if (table.search() != null || table.cycle() != null) {
            rejectIf(
                    union.operands().size() > 2 || union.operands().getFirst() instanceof SetOperation,
                    NOT_SUPPORTED,
                    "with a SEARCH or CYCLE clause, the left side of the UNION must be a SELECT");
            rejectIf(
                    union.operands().getLast() instanceof SetOperation,
                    SYNTAX_ERROR,
                    "with a SEARCH or CYCLE clause, the right side of the UNION must be a SELECT");
        }
        forbid(count(union, table) > 1, table, "more than once");
        Trees.walk(union, node -> {
            switch (node) {
                case Expression expression -> forbid(count(expression, table) > 0, table, "within a subquery");
                case Join join -> {
                    boolean full = join.kind() == Join.Kind.FULL;
                    forbid(
                            ((full || join.kind() == Join.Kind.RIGHT) && count(join.left(), table) > 0)
                                    || ((full || join.kind() == Join.Kind.LEFT) && count(join.right(), table) > 0),
                            table,
                            "within an outer join");
                }
                case SetOperation except
                when except.kind() == SetOperation.Kind.EXCEPT ->
                    forbid(
                            except.operands().stream()
                                    .skip(except.all() ? 0 : 1)
                                    .anyMatch(side -> count(side, table) > 0),
                            table,
                            "within EXCEPT");
                default -> {}
            }
            return !(node instanceof Expression);
        });
    }

    private static void forbid(boolean found, CommonTable table, String where) {
        if (found) {
            throw new BindException(
                    "42P19", "recursive reference to query \"" + table.name() + "\" must not appear " + where);
        }
    }

    @SuppressWarnings("ReferenceEquality") // An inner item may equal an outer one.
    private long count(Node part, CommonTable table) {
        return Trees.findAll(part, TableRef.class).stream()
                .filter(name -> references.get(name) == table)
                .count();
    }
}
