package dev.neki.planner.bind;

import dev.neki.eval.type.Oid;
import dev.neki.parser.ast.Expression;
import dev.neki.parser.ast.Selector;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.SqlType;
import dev.neki.planner.bound.Template;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.PgCast;
import dev.neki.planner.plan.BindException;
import dev.neki.planner.typing.TypeRules;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Binds a run of subscripts, which together pick one element or one slice. */
record Subscripts(ExpressionBinder expressions) {
    private static final int SINGLE_BYTE = 18;

    /** The type of what was picked, and the index of the first selector after the run. */
    record Applied(SqlType type, int end) {}

    Applied append(Template.Builder text, SqlType container, List<Selector> selectors, int start) {
        TypeRules rules = expressions.binding().rules();
        SqlType base = rules.base(container);
        int element = elementOf(base.oid());
        boolean sliced = false;
        int end = start;
        for (; end < selectors.size(); end++) {
            if (selectors.get(end) instanceof Selector.Subscript subscript) {
                index(text.text("["), subscript.index(), base.oid()).text("]");
            } else if (selectors.get(end) instanceof Selector.Slice slice) {
                index(index(text.text("["), slice.lower(), base.oid()).text(":"), slice.upper(), base.oid())
                        .text("]");
                sliced = true;
            } else {
                break;
            }
        }
        if (expressions.binding().isAnalysis()) {
            checkContainer(base, element, sliced);
        }
        if (sliced || element == 0) {
            return new Applied(element == 0 ? SqlType.UNINFERRED : base, end);
        }
        int collation = rules.plain(element).collation() == 0 ? 0 : base.collation();
        return new Applied(new SqlType(element, base.modifier(), collation), end);
    }

    /** The router leaves these errors to a shard. */
    private void checkContainer(SqlType container, int element, boolean sliced) {
        if (container.isInferred()
                && Catalog.isFixedOid(container.oid())
                && (element == 0 || (sliced && container.oid() == Oid.JSONB))) {
            throw new BindException(
                    BindException.DATATYPE_MISMATCH,
                    "cannot " + (element == 0 ? "subscript" : "slice") + " type "
                            + expressions.binding().rules().describe(container.oid()));
        }
    }

    private void checkJsonKey(SqlType key) {
        TypeRules rules = expressions.binding().rules();
        if (key.isInferred()
                && key.oid() != Oid.UNKNOWN
                && !rules.converts(key.oid(), Oid.INT4, PgCast.Context.IMPLICIT)
                && !rules.converts(key.oid(), Oid.TEXT, PgCast.Context.IMPLICIT)) {
            throw new BindException(
                    BindException.DATATYPE_MISMATCH,
                    "subscript type " + rules.describe(key.oid()) + " is not supported");
        }
    }

    private int elementOf(int container) {
        return switch (container) {
            case Oid.JSONB -> Oid.JSONB;
            case Oid.POINT, Oid.LINE -> Oid.FLOAT8;
            case Oid.BOX, Oid.LSEG -> Oid.POINT;
            case Oid.NAME -> SINGLE_BYTE;
            default -> expressions.binding().rules().element(container);
        };
    }

    private Template.Builder index(Template.Builder text, @Nullable Expression index, int container) {
        if (index == null) {
            return text;
        }
        Scalar value = expressions.bind(index);
        if (container == Oid.JSONB && expressions.binding().isAnalysis()) {
            checkJsonKey(value.type());
        }
        return text.operand(
                elementOf(container) != 0 && container != Oid.JSONB
                        ? expressions.conversions().assign(value, SqlType.INTEGER, "array subscript")
                        : expressions.conversions().settle(value));
    }
}
