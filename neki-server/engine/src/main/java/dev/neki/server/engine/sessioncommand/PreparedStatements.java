package dev.neki.server.engine.sessioncommand;

import static java.util.Objects.requireNonNull;

import dev.neki.eval.Format;
import dev.neki.eval.row.Row;
import dev.neki.eval.row.RowBatch;
import dev.neki.parser.ast.Cast;
import dev.neki.parser.ast.CreateTableAs;
import dev.neki.parser.ast.Explain;
import dev.neki.parser.ast.Expression;
import dev.neki.parser.ast.Literal;
import dev.neki.parser.ast.Query;
import dev.neki.parser.ast.Select;
import dev.neki.parser.ast.SelectItem;
import dev.neki.parser.ast.SessionStatement;
import dev.neki.parser.ast.Statement;
import dev.neki.pgwire.ColumnDescription;
import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.planner.Planner;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.PgType;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.coordinator.call.ShardCall;
import dev.neki.server.coordinator.call.TypeOids;
import dev.neki.server.engine.context.ExecutionContext;
import dev.neki.server.engine.context.Names;
import dev.neki.server.engine.context.StatementRun;
import dev.neki.server.engine.context.StatementRuns;
import dev.neki.server.engine.plancache.Executor;
import dev.neki.server.engine.plancache.NamedStatement;
import dev.neki.server.engine.plancache.NamedStatements;
import dev.neki.server.engine.plancache.Prepared;
import dev.neki.server.engine.plancache.Preparer;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/** Runs PREPARE, EXECUTE and DEALLOCATE, whose statements are those of the protocol's Parse. */
record PreparedStatements(NamedStatements statements, Preparer preparer, Executor executor, ExecutionContext context) {

    StatementRun prepare(SessionStatement.Prepare prepare, String sql) {
        List<Integer> types = List.of();
        if (!prepare.parameterTypes().isEmpty()) {
            List<ColumnDescription> columns = columnsOf(prepare.parameterTypes().stream()
                    .<Expression>map(type -> new Cast(Literal.NULL, type))
                    .toList());
            // A select list would turn unknown into text, where it asks for the type to be inferred.
            types = IntStream.range(0, columns.size())
                    .mapToObj(index ->
                            prepare.parameterTypes().get(index).name().name().equals("unknown")
                                    ? 0
                                    : columns.get(index).typeOid())
                    .toList();
        }
        NamedStatement statement = preparer.prepareInner(prepare.statement(), types);
        statement.markResultKnown();
        statements.add(prepare.name(), statement, sql);
        return StatementRuns.done("PREPARE");
    }

    StatementRun execute(SessionStatement.Execute execute) {
        NamedStatement statement = statements.get(execute.name());
        Bindings bindings = arguments(execute, statement.last())
                .withResultFormats(context.bindings().resultFormats());
        return executor.execute(
                statement, bindings, context.frame().inPlace(context.frame().isDrained()));
    }

    /** Runs an EXPLAIN or a CREATE TABLE AS with the prepared statement where its EXECUTE stands. */
    StatementRun inPlaceOfExecute(Statement outer, SessionStatement.Execute execute) {
        Prepared prepared = statements.get(execute.name()).current();
        Statement inner = requireNonNull(prepared.text().syntax());
        if (outer instanceof Explain explain) {
            return context.execute(
                    new Explain(explain.options(), inner),
                    arguments(execute, prepared),
                    context.frame().rewritten());
        }
        if (!(inner instanceof Query query)) {
            throw new PostgresException("42809", "prepared statement is not a SELECT");
        }
        CreateTableAs create = (CreateTableAs) outer;
        Statement plain = new CreateTableAs(
                create.persistence(),
                false,
                create.ifNotExists(),
                create.table(),
                create.columns(),
                create.storage(),
                query,
                create.withData());
        String tag = context.execute(
                        plain, arguments(execute, prepared), context.frame().rewritten())
                .complete();
        // Postgres runs a prepared query for no rows, and says so.
        return StatementRuns.done(create.withData() ? tag : "SELECT 0");
    }

    StatementRun drop(SessionStatement.Deallocate deallocate) {
        String name = deallocate.name();
        if (name == null) {
            statements.removeNamed();
            return StatementRuns.done("DEALLOCATE ALL");
        }
        statements.get(name);
        statements.remove(name);
        return StatementRuns.done("DEALLOCATE");
    }

    /** Computes the arguments by a SELECT, in binary wherever that is the same on every shard. */
    private Bindings arguments(SessionStatement.Execute execute, Prepared prepared) {
        List<Integer> types = prepared.parameterTypes();
        if (types.isEmpty()) {
            return Bindings.NONE;
        }
        if (types.size() != execute.arguments().size()) {
            throw Diagnostic.error(
                            SqlState.SYNTAX_ERROR,
                            "wrong number of parameters for prepared statement \"" + execute.name() + "\"")
                    .withDetail("Expected %d parameters but got %d."
                            .formatted(types.size(), execute.arguments().size()))
                    .toException();
        }
        checkAssignable(execute.arguments(), types);
        List<Expression> values = new ArrayList<>();
        List<Format> formats = new ArrayList<>();
        for (int index = 0; index < types.size(); index++) {
            PgType type = context.schema().catalog().type(types.get(index));
            values.add(new Cast(execute.arguments().get(index), Names.typeName(type)));
            formats.add(TypeOids.isUserDefined(type.oid()) ? Format.TEXT : Format.BINARY);
        }
        try (StatementRun run = context.execute(
                select(values),
                new Bindings(List.of(), formats),
                context.frame().part())) {
            Bindings bindings = asBindings(requireNonNull(run.next()), types, formats);
            if (run.next() != null) {
                throw new PostgresException(
                        SqlState.FEATURE_NOT_SUPPORTED,
                        "set-returning functions are not allowed in EXECUTE parameters");
            }
            return bindings;
        }
    }

    /** Postgres converts an argument as it does a stored value, which allows less than CAST does. */
    private void checkAssignable(List<Expression> arguments, List<Integer> types) {
        if (arguments.stream().allMatch(PreparedStatements::isUntyped)) {
            return;
        }
        List<ColumnDescription> given = columnsOf(arguments);
        Catalog catalog = context.schema().catalog();
        for (int index = 0; index < types.size(); index++) {
            int type = given.get(index).typeOid();
            if (!isUntyped(arguments.get(index))
                    && !Planner.of(catalog, context.schema().topology()).isAssignable(type, types.get(index))) {
                throw Diagnostic.error(
                                "42804",
                                "parameter $%d of type %s cannot be coerced to the expected type %s"
                                        .formatted(index + 1, nameOfType(type), nameOfType(types.get(index))))
                        .withHint("You will need to rewrite or cast the expression.")
                        .toException();
            }
        }
    }

    /** Returns the name that Postgres's own messages use. */
    private String nameOfType(int oid) {
        String sql = "SELECT pg_catalog.format_type(" + Integer.toUnsignedString(oid) + ", NULL)";
        return context.shards()
                .run(ShardCall.script(context.schema().topology().authoritativeShard(), sql))
                .value();
    }

    private static boolean isUntyped(Expression argument) {
        return argument instanceof Literal literal
                && (literal.kind() == Literal.Kind.STRING || literal.kind() == Literal.Kind.NULL);
    }

    private List<ColumnDescription> columnsOf(List<Expression> values) {
        return requireNonNull(
                preparer.prepareInner(select(values), List.of()).last().columns());
    }

    private static Select select(List<Expression> values) {
        return Select.of(
                values.stream().map(value -> new SelectItem(value, null)).toList(), List.of(), null);
    }

    private static Bindings asBindings(RowBatch batch, List<Integer> types, List<Format> formats) {
        Row row = new Row(types.size());
        row.point(batch.bytes(), batch.start());
        List<Bindings.Parameter> parameters = new ArrayList<>();
        for (int index = 0; index < types.size(); index++) {

            parameters.add(new Bindings.Parameter(types.get(index), formats.get(index), row.copy(index)));
        }
        return new Bindings(parameters, List.of());
    }
}
