package dev.neki.planner.bind;

import dev.neki.eval.type.Oid;
import dev.neki.parser.SqlSyntaxException;
import dev.neki.parser.ast.Node;
import dev.neki.parser.ast.Query;
import dev.neki.parser.ast.RoutineBody;
import dev.neki.parser.ast.Select;
import dev.neki.parser.ast.SelectItem;
import dev.neki.planner.bind.Source.Field;
import dev.neki.planner.bound.Assignment;
import dev.neki.planner.bound.Column;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.Scalars;
import dev.neki.planner.bound.SqlType;
import dev.neki.planner.bound.Trees;
import dev.neki.planner.catalog.PgFunction;
import dev.neki.planner.plan.BindException;
import dev.neki.planner.typing.Expressions;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * The query of a SQL function, bound over the arguments of one call.
 *
 * @param called the condition under which a strict function is called at all
 * @param computed the arguments that must be computed once, before the query
 */
record FunctionBody(Scope scope, BoundQuery query, Scalar called, List<Assignment> computed) {
    /** Binds the body, and is empty if that is not one query, or does not bind here. */
    static Optional<FunctionBody> of(Binding caller, PgFunction function, Scalar.Call call) {
        try {
            return onlyQuery(function.sqlSteps()).map(query -> bind(caller, function, call, query));
        } catch (BindException | SqlSyntaxException notInlinable) {
            // The call stays, and is refused or fails as it would have.
            return Optional.empty();
        }
    }

    /** Returns {@code rows}, which is built on the query, with the arguments computed and the strictness applied. */
    Rel whenCalled(Rel rows) {
        Rel guarded = called.equals(Scalar.TRUE) ? rows : new Rel.Filter(rows, called);
        Rel arguments = new Rel.Project(Rel.Values.ONE_ROW, computed);
        return computed.isEmpty() ? guarded : new Rel.Join(Rel.Join.Kind.INNER, arguments, guarded, Scalar.TRUE);
    }

    private static Optional<Query> onlyQuery(List<Node> steps) {
        if (steps.size() == 1 && steps.getFirst() instanceof RoutineBody.Return result) {
            return Optional.of(Select.of(List.of(new SelectItem(result.value(), null)), List.of(), null));
        }
        return steps.size() == 1 && steps.getFirst() instanceof Query query ? Optional.of(query) : Optional.empty();
    }

    private static FunctionBody bind(Binding caller, PgFunction function, Scalar.Call call, Query syntax) {
        Binding binding = caller.forStoredText(function.standardBody() ? Binding.STORED_PATH : caller.searchPath());
        List<Assignment> parameters = new ArrayList<>();
        List<Field> fields = new ArrayList<>();
        List<Assignment> computed = new ArrayList<>();
        List<Scalar> present = new ArrayList<>();
        Map<Column, Scalar> substitutes = new HashMap<>();
        for (Scalar argument : new RoutineBinder(caller).arguments(function, call.arguments(), call.notation())) {
            String name =
                    function.inputNames().isEmpty() ? "" : function.inputNames().get(parameters.size());
            Assignment parameter = binding.ids().assign(name, argument);
            parameters.add(parameter);
            fields.add(new Field(name, parameter.column()));
            if (Scalars.isVolatile(argument)
                    || Scalars.hasSubquery(argument)
                    || Scalars.hasExplicitCollation(argument)) {
                computed.add(parameter);
            } else {
                substitutes.put(parameter.column(), argument);
            }
            present.add(function.strict() ? isPresent(binding, parameter.column()) : Scalar.TRUE);
        }
        binding.parameters().standFor(Field.values(fields));
        Source source =
                new ComputedSource(binding.ids(), fields, SqlType.RECORD).source(function.name(), List.of(), List.of());
        Scope scope = Scope.root(binding).withSources(List.of(source));
        BoundQuery query = new QueryBinder(scope).query(syntax);
        // A shard that gets the call as it was written computes an unused argument too, so its code must stay in the
        // tree.
        Set<Column> used = Trees.freeColumns(query.rel());
        parameters.stream()
                .filter(parameter -> !used.contains(parameter.column()) && !computed.contains(parameter))
                .filter(parameter -> Scalars.any(parameter.value(), FunctionBody::callsUsersFunction))
                .forEach(computed::add);
        return new FunctionBody(
                scope,
                query.withRel(Trees.substitute(query.rel(), substitutes)),
                Trees.substitute(Scalars.and(present), substitutes),
                List.copyOf(computed));
    }

    private static boolean callsUsersFunction(Scalar node) {
        return Scalars.functions(node).stream().anyMatch(function -> !function.isBuiltIn());
    }

    /** IS NOT NULL would look into a row's fields, which strictness does not. */
    private static Scalar isPresent(Binding binding, Column argument) {
        int type = argument.type().oid();
        if (type != Oid.RECORD && !binding.rules().isComposite(type)) {
            return new Scalar.Is(argument, Scalar.Is.Test.NOT_NULL);
        }
        Expressions expressions = new Expressions(binding.catalog());
        return expressions.operator(
                "=", expressions.call("num_nulls", argument), Scalar.Constant.of("0", SqlType.INTEGER));
    }
}
