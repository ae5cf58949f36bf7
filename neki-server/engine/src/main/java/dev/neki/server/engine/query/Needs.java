package dev.neki.server.engine.query;

import dev.neki.eval.Format;
import dev.neki.eval.expression.Expr;
import dev.neki.eval.expression.ExprTrees;
import dev.neki.eval.operator.SortKey;
import dev.neki.eval.type.Types;
import dev.neki.planner.plan.Field;
import dev.neki.planner.plan.Step;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Gathers what an operator wants of each field of its input. */
final class Needs {
    private final List<Need> needs;
    private final ParameterValues parameters;

    /** Starts with no need of any of so many fields. */
    static Needs none(int width, ParameterValues parameters) {
        return new Needs(Collections.nCopies(width, Need.NOTHING), parameters);
    }

    Needs(List<Need> initial, ParameterValues parameters) {
        this.needs = new ArrayList<>(initial);
        this.parameters = parameters;
    }

    /** Notes an expression whose value is computed. */
    Needs evaluates(@Nullable Expr expr) {
        return evaluatesAt(0, expr);
    }

    /** Notes an expression whose fields are counted from {@code first}. */
    Needs evaluatesAt(int first, @Nullable Expr expr) {
        if (expr != null) {
            parameters.expect(expr);
            decodes(first, expr);
        }
        return this;
    }

    Needs orders(List<SortKey> keys) {
        keys.forEach(key -> evaluates(key.expr()));
        return this;
    }

    /** Notes fields that go out to a shard again. One of a type that the evaluator lacks is fetched in the format for that. */
    Needs sends(List<Step.SentField> sent, List<Field> fields) {
        for (Step.SentField each : sent) {
            boolean known = Types.find(fields.get(each.field()).type()).isPresent();
            add(each.field(), known ? Need.VALUE : Need.of(each.asText() ? Format.TEXT : Format.BINARY));
        }
        return this;
    }

    /** Notes an expression whose value is passed on: a plain field is copied, and anything else is computed. */
    Needs passes(Expr expr, Need need) {
        if (expr instanceof Expr.Field field) {
            add(field.index(), need);
            return this;
        }
        return evaluates(expr);
    }

    private void decodes(int first, Expr expr) {
        if (expr instanceof Expr.Field field) {
            add(first + field.index(), Need.VALUE);
        } else if (!(expr instanceof Expr.IsNull test && test.operand() instanceof Expr.Field)) {
            ExprTrees.children(expr).forEach(child -> decodes(first, child));
        }
    }

    private void add(int index, Need need) {
        needs.set(index, needs.get(index).and(need));
    }

    List<Need> list() {
        return needs;
    }
}
