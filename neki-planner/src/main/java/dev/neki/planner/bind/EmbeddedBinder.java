package dev.neki.planner.bind;

import dev.neki.parser.ast.Expression;
import dev.neki.parser.ast.FunctionCall;
import dev.neki.parser.ast.NamedArgument;
import dev.neki.parser.ast.Statement;
import dev.neki.parser.ast.TypeName;
import dev.neki.planner.bound.Arguments;
import dev.neki.planner.bound.BoundStatement;
import dev.neki.planner.bound.Ids;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.bound.SqlType;
import dev.neki.planner.catalog.PgFunction;
import dev.neki.planner.plan.Routine;
import dev.neki.planner.typing.ResolvedCall;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Binds the statements and expressions of one piece of stored code. Every method may throw {@link BindException}. */
public record EmbeddedBinder(Binder binder, Ids ids, Variables variables) {
    /** Binds a query, INSERT, UPDATE, DELETE or MERGE. */
    public BoundStatement statement(Statement statement) {
        BoundQuery query = new QueryBinder(Scope.root(binding())).statement(statement);
        return new BoundStatement(query.rel(), query.columns(), query.names(), List.of(), ids);
    }

    /** Binds an expression. A bare literal is left untyped. */
    public Scalar expression(Expression expression) {
        return new ExpressionBinder(Scope.root(binding()).child()).bind(expression);
    }

    public SqlType type(TypeName name) {
        return new TypeBinder(binding()).type(name);
    }

    /** Binds a CALL as a call with the procedure's inputs. */
    public Scalar.Call procedure(FunctionCall call) {
        Binding binding = binding();
        List<Scalar> arguments = new ArrayList<>();
        List<String> names = new ArrayList<>();
        for (Expression argument : call.arguments()) {
            if (argument instanceof NamedArgument named) {
                names.add(named.name());
            }
            arguments.add(expression(argument instanceof NamedArgument named ? named.value() : argument));
        }
        ResolvedCall resolved = binding.functions()
                .resolveProcedure(
                        binding.schemaOf(call.name()),
                        call.name().name(),
                        arguments,
                        new Arguments(names, call.form() == FunctionCall.Form.VARIADIC));
        List<PgFunction.Parameter> parameters = Routine.parametersOf(resolved.definition());
        List<Scalar> inputs = new ArrayList<>();
        List<String> inputNames = new ArrayList<>();
        int positional = arguments.size() - names.size();
        for (int index = 0; index < arguments.size(); index++) {
            String name = index < positional ? null : names.get(index - positional);
            boolean isInput = name == null
                    ? parameters
                            .get(Math.min(index, parameters.size() - 1))
                            .mode()
                            .isInput()
                    : resolved.definition().inputNames().contains(name);
            if (isInput) {
                inputs.add(resolved.arguments().get(index));
                Optional.ofNullable(name).ifPresent(inputNames::add);
            }
        }
        return new Scalar.Call(
                resolved.function(),
                inputs,
                new Arguments(inputNames, call.form() == FunctionCall.Form.VARIADIC),
                resolved.type());
    }

    private Binding binding() {
        return new Binding(binder, ids, variables);
    }
}
