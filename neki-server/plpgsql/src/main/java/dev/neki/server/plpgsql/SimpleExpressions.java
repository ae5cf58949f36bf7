package dev.neki.server.plpgsql;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.neki.eval.EvalContext;
import dev.neki.eval.EvalException;
import dev.neki.eval.Settings;
import dev.neki.eval.expression.Evaluator;
import dev.neki.eval.expression.Expr;
import dev.neki.eval.expression.ExprTrees;
import dev.neki.eval.type.Types;
import dev.neki.eval.type.ValueType;
import dev.neki.parser.ast.Expression;
import dev.neki.parser.ast.Select;
import dev.neki.parser.ast.Statement;
import dev.neki.pgwire.PostgresException;
import dev.neki.planner.Planner;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.plan.PlanOptions;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.engine.context.Names;
import dev.neki.server.engine.routine.RoutineHost;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Computes the expressions of one body in the router, where the evaluator is exact. That saves a round trip for most counters,
 * conditions and arithmetic. All sessions may share one.
 */
final class SimpleExpressions {
    /** Longer values are left to a shard, so that a loop which doubles one cannot fill the router's heap. */
    private static final int MAX_LENGTH = 1 << 16;

    private final Cache<Expression, Translation> known =
            Caffeine.newBuilder().weakKeys().build();

    private final SubstitutionCache rewritten = new SubstitutionCache();

    /** What the planner has made of an expression, and all that this depends on. */
    private record Translation(Basis basis, Optional<Expr> expr) {}

    private record Basis(long schema, List<String> path, Statement select, List<Integer> types) {}

    /** Returns the value, or nothing if a shard must compute it. */
    Optional<Value> evaluate(Expression expression, Scope scope, RoutineHost host) {
        Names names = host.names();
        Substitution.Bound bound = rewritten.find(expression, expression, scope, names);
        if (bound == null) {
            try {
                bound = Substitution.apply(
                        Expressions.select(expression), scope, names.schema().catalog(), Set.of());
            } catch (PostgresException reportedWithItsQuery) {
                return Optional.empty();
            }
            rewritten.keep(expression, expression, scope, names, bound);
        }
        Basis basis = new Basis(
                names.schema().identity(),
                names.searchPath(),
                bound.statement(),
                bound.bindings().types());
        Translation translation = known.getIfPresent(expression);
        if (translation == null || !translation.basis().equals(basis)) {
            translation = new Translation(basis, translate((Select) bound.statement(), basis.types(), names));
            known.put(expression, translation);
        }
        Bindings arguments = bound.bindings();
        return translation
                .expr()
                .flatMap(expr -> evaluate(expr, arguments, names.schema().catalog(), host.valueSettings()));
    }

    private static Optional<Expr> translate(Select select, List<Integer> types, Names names) {
        return Planner.of(names.schema().catalog(), names.schema().topology())
                .translate(select, PlanOptions.of(names.searchPath(), names.role(), types, true))
                .filter(expr -> !failsWhenPlanned(expr));
    }

    private static Optional<Value> evaluate(Expr expr, Bindings bindings, Catalog catalog, Settings settings) {
        ValueType result =
                Types.find(expr.type()).filter(type -> type.canPrint(settings)).orElse(null);
        if (result == null) {
            return Optional.empty();
        }
        List<@Nullable Object> arguments = new ArrayList<>();
        for (Bindings.Parameter parameter : bindings.parameters()) {
            byte[] text = parameter.value();
            Optional<Object> value = text == null || text.length > MAX_LENGTH
                    ? Optional.empty()
                    : Types.find(catalog.baseType(parameter.type()).oid())
                            .flatMap(type -> type.parse(new String(text, UTF_8), settings));
            if (text != null && value.isEmpty()) {
                return Optional.empty();
            }
            arguments.add(value.orElse(null));
        }
        Object value = Evaluator.valueOf(
                expr,
                new EvalContext(settings, Instant.EPOCH, Instant.EPOCH, (number, type) -> arguments.get(number - 1)));
        return Optional.of(Value.of(SqlType.of(expr.type()), value == null ? null : result.print(value, settings)));
    }

    /** Postgres folds constants before it runs anything, so that such an error comes even in a branch that is not taken. */
    private static boolean failsWhenPlanned(Expr expr) {
        List<Expr> parameters = new ArrayList<>();
        ExprTrees.walk(expr, node -> {
            if (node instanceof Expr.Parameter) {
                parameters.add(node);
            }
        });
        if (!parameters.isEmpty()) {
            return ExprTrees.children(expr).stream().anyMatch(SimpleExpressions::failsWhenPlanned);
        }
        try {
            Evaluator.valueOf(expr, EvalContext.CONSTANT);
            return false;
        } catch (EvalException leftToPostgres) {
            return true;
        }
    }
}
