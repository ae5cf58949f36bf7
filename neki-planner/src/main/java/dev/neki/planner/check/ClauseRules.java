package dev.neki.planner.check;

import static dev.neki.planner.check.Rejections.rejectIf;
import static dev.neki.planner.plan.BindException.NOT_SUPPORTED;
import static dev.neki.planner.plan.BindException.SYNTAX_ERROR;
import static dev.neki.planner.plan.BindException.WINDOWING_ERROR;
import static dev.neki.planner.plan.BindException.WRONG_OBJECT_TYPE;

import dev.neki.parser.ast.Assignment;
import dev.neki.parser.ast.Cast;
import dev.neki.parser.ast.ColumnRef;
import dev.neki.parser.ast.ColumnTarget;
import dev.neki.parser.ast.DefaultValue;
import dev.neki.parser.ast.Expression;
import dev.neki.parser.ast.FromItem;
import dev.neki.parser.ast.FunctionCall;
import dev.neki.parser.ast.Insert;
import dev.neki.parser.ast.Join;
import dev.neki.parser.ast.JsonClause;
import dev.neki.parser.ast.Literal;
import dev.neki.parser.ast.Locking;
import dev.neki.parser.ast.Merge;
import dev.neki.parser.ast.MergeWhen;
import dev.neki.parser.ast.NamedWindow;
import dev.neki.parser.ast.Node;
import dev.neki.parser.ast.Select;
import dev.neki.parser.ast.SelectItem;
import dev.neki.parser.ast.SetOperation;
import dev.neki.parser.ast.SortKey;
import dev.neki.parser.ast.Statement;
import dev.neki.parser.ast.Trees;
import dev.neki.parser.ast.TypeName;
import dev.neki.parser.ast.Values;
import dev.neki.parser.ast.XmlExpression;
import dev.neki.planner.naming.ExpressionNames;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;

/** Checks the clauses of a query or a write, as far as its text alone decides. */
final class ClauseRules {
    private ClauseRules() {}

    static void check(Statement statement) {
        Trees.walk(statement, node -> {
            checkNode(node);
            return true;
        });
    }

    private static void checkNode(Node node) {
        switch (node) {
            case Select select -> check(select);
            // Nothing can be computed for the sort. A cast to the type that a column has is that column.
            case SetOperation sets ->
                rejectIf(
                        sets.clauses().orderBy().stream()
                                .map(SortKey::expression)
                                .anyMatch(key ->
                                        !(key instanceof ColumnRef || key instanceof Literal || key instanceof Cast)),
                        NOT_SUPPORTED,
                        "invalid UNION/INTERSECT/EXCEPT ORDER BY clause: only result column names can be used");
            case Merge merge -> check(merge);
            case Insert insert
            when insert.source() instanceof Values values ->
                values.rows().forEach(row -> checkDefaults(insert.columns(), row));
            case Assignment assignment
            when !assignment.multiple() -> checkDefaults(assignment.targets(), List.of(assignment.value()));
            case FunctionCall call ->
                rejectIf(
                        call.name().name().equals("count")
                                && call.arguments().isEmpty()
                                && call.form() == FunctionCall.Form.PLAIN,
                        WRONG_OBJECT_TYPE,
                        "count(*) must be used to call a parameterless aggregate function");
            case JsonClause.Returning(TypeName type, JsonClause.Format format)
            when format != null && format.encoding() != null ->
                rejectIf(
                        !format.encoding().equalsIgnoreCase("utf8")
                                || !type.name().name().equals("bytea"),
                        NOT_SUPPORTED,
                        "only bytea takes a JSON encoding, and only UTF8");
            case XmlExpression.Element element ->
                Rejections.rejectRepeats(xmlNames(element.attributes()), SYNTAX_ERROR, "XML attribute name");
            case XmlExpression.Forest forest -> xmlNames(forest.items());
            default -> {}
        }
    }

    private static void check(Select select) {
        Rejections.rejectRepeats(
                select.windows().stream().map(NamedWindow::name).toList(), WINDOWING_ERROR, "window");
        for (Locking locking : select.clauses().locking()) {
            rejectIf(
                    !select.groupBy().isEmpty() || select.having() != null,
                    NOT_SUPPORTED,
                    "FOR UPDATE is not allowed with GROUP BY or HAVING");
            locking.tables()
                    .forEach(table -> rejectIf(
                            select.from().stream()
                                    .anyMatch(item ->
                                            hasJoinNamed(item, table.name().name())),
                            NOT_SUPPORTED,
                            "FOR UPDATE cannot be applied to a join"));
        }
    }

    private static boolean hasJoinNamed(FromItem item, String name) {
        return item instanceof Join join
                && (join.alias() != null
                        ? join.alias().name().equals(name)
                        : name.equals(join.usingAlias())
                                || hasJoinNamed(join.left(), name)
                                || hasJoinNamed(join.right(), name));
    }

    private static void check(Merge merge) {
        rejectIf(
                merge.with() != null && merge.with().recursive(),
                SYNTAX_ERROR,
                "WITH RECURSIVE is not supported for MERGE statement");
        Set<MergeWhen.Match> finished = EnumSet.noneOf(MergeWhen.Match.class);
        for (MergeWhen when : merge.whens()) {
            rejectIf(
                    finished.contains(when.match()),
                    SYNTAX_ERROR,
                    "unreachable WHEN clause specified after unconditional WHEN clause");
            if (when.condition() == null) {
                finished.add(when.match());
            }
        }
    }

    private static void checkDefaults(List<ColumnTarget> targets, List<Expression> values) {
        for (int index = 0; index < targets.size() && targets.size() == values.size(); index++) {
            rejectIf(
                    !targets.get(index).selectors().isEmpty() && values.get(index) instanceof DefaultValue,
                    NOT_SUPPORTED,
                    "cannot set an array element or a subfield to DEFAULT");
        }
    }

    private static List<String> xmlNames(List<SelectItem> items) {
        items.forEach(item -> rejectIf(
                item.alias() == null && !(item.expression() instanceof ColumnRef),
                SYNTAX_ERROR,
                "unnamed XML value must be a column reference"));
        return items.stream()
                .map(item -> item.alias() == null ? ExpressionNames.of(item.expression()) : item.alias())
                .toList();
    }
}
