package dev.neki.planner.check;

import dev.neki.eval.type.Oid;
import dev.neki.parser.ast.AlterTable;
import dev.neki.parser.ast.Call;
import dev.neki.parser.ast.Copy;
import dev.neki.parser.ast.DdlStatement;
import dev.neki.parser.ast.Do;
import dev.neki.parser.ast.Expression;
import dev.neki.parser.ast.Literal;
import dev.neki.parser.ast.Select;
import dev.neki.parser.ast.SessionStatement;
import dev.neki.parser.ast.Statement;
import dev.neki.planner.bind.Binder;
import dev.neki.planner.bound.BoundStatement;
import dev.neki.planner.catalog.Placements;
import dev.neki.planner.plan.BindException;
import dev.neki.planner.plan.ProcedureCall;
import java.util.List;

/**
 * Rejects any statement in which it finds a mistake that Postgres would find too.
 *
 * @param pathElements the elements of {@code search_path}, in which DDL may create what the binder's path does not have yet
 */
public record StatementChecker(Binder binder, List<String> pathElements) {
    /** Returns the OIDs of the parameters' types, with 0 where one is not known. */
    public List<Integer> check(Statement statement, List<Integer> parameterTypes) {
        try {
            return UtilityStatements.isOne(statement)
                    ? checkUtility(statement, parameterTypes)
                    : checkDml(statement, parameterTypes);
        } catch (BindException error) {
            if (isCertain(error, statement)) {
                throw error;
            }
            return parameterTypes;
        }
    }

    /** A refusal says nothing of Postgres. And a catalog from DDL lacks the router's own functions, and may lack an extension's. */
    private boolean isCertain(BindException error, Statement statement) {
        boolean mayExist = error.isUndefinedName()
                && (!binder.catalog().omissions().isEmpty()
                        || statement.toSql().contains(Placements.INTERNAL_SCHEMA + "."));
        return error.hint() == null && !mayExist && !error.sqlState().equals(BindException.TOO_COMPLEX);
    }

    private List<Integer> checkDml(Statement statement, List<Integer> parameterTypes) {
        BoundStatement bound = binder.expand(statement, parameterTypes).statement();
        new StatementRules(binder).check(statement, bound);
        return bound.parameters().stream()
                .map(type -> type.oid() == Oid.UNKNOWN ? 0 : type.oid())
                .toList();
    }

    /** Checks DDL, the tables that a statement acts on, the query inside it, a CALL's arguments and a DO block's syntax. */
    private List<Integer> checkUtility(Statement statement, List<Integer> parameterTypes) {
        CatalogNames names = new CatalogNames(binder.catalog(), binder.searchPath());
        new MaintenanceRules(names).check(statement);
        if (statement instanceof AlterTable alter && !alter.ifExists()) {
            names.requireRelationOrIndex(alter.table().name());
        }
        switch (statement) {
            case DdlStatement definition ->
                new DefinitionRules(binder.catalog(), pathElements, binder.role()).check(definition);
            case Call call -> checkArguments(call, binder.procedure(call.procedure(), parameterTypes));
            case Copy copy
            when copy.table() != null && copy.where() != null ->
                checkDml(Select.of(List.of(), List.of(copy.table()), copy.where()), List.of());
            case Do block when block.language().equals("plpgsql") -> new PlpgsqlRules(binder, null).check(block.body());
            case SessionStatement.Prepare prepare ->
                check(
                        prepare.statement(),
                        prepare.parameterTypes().stream()
                                .map(type -> binder.type(type, null).oid())
                                .toList());
            default -> {}
        }
        return UtilityStatements.inner(statement)
                .map(inner -> check(inner, parameterTypes))
                .orElse(parameterTypes);
    }

    private void checkArguments(Call call, ProcedureCall resolved) {
        List<Expression> arguments = call.procedure().arguments();
        for (int index = 0; index < arguments.size() && !resolved.spreads(); index++) {
            if (arguments.get(index) instanceof Literal literal && literal.kind() == Literal.Kind.STRING) {
                int type = resolved.routine()
                        .parameters()
                        .get(resolved.parameterOfArgument().get(index))
                        .type();
                new LiteralRules(binder.catalog(), binder.searchPath()).check(type, literal.value());
            }
        }
    }
}
