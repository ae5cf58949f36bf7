package dev.neki.server.engine.statement;

import static java.util.Objects.requireNonNull;

import dev.neki.eval.Format;
import dev.neki.eval.row.Row;
import dev.neki.eval.row.RowBatch;
import dev.neki.parser.SourceStatement;
import dev.neki.parser.ast.CreateTableAs;
import dev.neki.parser.ast.CursorStatement;
import dev.neki.parser.ast.Explain;
import dev.neki.parser.ast.Expression;
import dev.neki.parser.ast.Literal;
import dev.neki.parser.ast.Option;
import dev.neki.parser.ast.Query;
import dev.neki.parser.ast.Quoting;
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
import dev.neki.server.coordinator.call.TypeOids;
import dev.neki.server.engine.execution.ExecutionContext;
import dev.neki.server.engine.execution.StatementRun;
import dev.neki.server.engine.execution.StatementRuns;
import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Runs PREPARE, EXECUTE and DEALLOCATE, whose statements are those of the protocol's Parse. */
final class PreparedStatements {
    private final Session session;
    private final ExecutionContext context;

    PreparedStatements(Session session, ExecutionContext context) {
        this.session = session;
        this.context = context;
    }

    StatementRun prepare(SessionStatement.Prepare prepare, String sql) {
        List<Integer> types = List.of();
        if (!prepare.parameterTypes().isEmpty()) {
            String typed = prepare.parameterTypes().stream()
                    .map(type -> "CAST(NULL AS " + type.toSql() + ")")
                    .collect(Collectors.joining(", ", "SELECT ", ""));
            List<ColumnDescription> columns =
                    requireNonNull(Preparer.prepare(session, typed, List.of()).columns());
            // A select list would turn unknown into text, where it asks for the type to be inferred.
            types = IntStream.range(0, columns.size())
                    .mapToObj(index ->
                            prepare.parameterTypes().get(index).name().name().equals("unknown")
                                    ? 0
                                    : columns.get(index).typeOid())
                    .toList();
        }
        NamedStatement statement = new NamedStatement(Preparer.prepareInner(session, prepare.statement(), types));
        statement.markResultKnown();
        session.statements().add(prepare.name(), statement, sql);
        return StatementRuns.done("PREPARE");
    }

    StatementRun execute(SessionStatement.Execute execute) {
        NamedStatement statement = session.statement(execute.name());
        Bindings bindings = arguments(execute, statement.last())
                .withResultFormats(context.bindings().resultFormats());
        Portal.Use use = Portal.Use.of(
                context.isWholeTransaction() && session.transaction().isEmpty(), context.isDrained());
        return new Portal(session, statement, bindings, use).asRun();
    }

    StatementRun createTable(CreateTableAs create, SessionStatement.Execute execute) {
        Prepared prepared = session.statement(execute.name()).current(session);
        if (!(prepared.text().syntax() instanceof Query query)) {
            throw new PostgresException("42809", "prepared statement is not a SELECT");
        }
        Statement plain = new CreateTableAs(
                create.persistence(),
                false,
                create.ifNotExists(),
                create.table(),
                create.columns(),
                create.storage(),
                query,
                create.withData());
        String sql = plain.toSql();
        StatementRun run = session.services()
                .runners()
                .start(
                        new SourceStatement(plain, sql, 0, sql.length()),
                        context.withBindings(arguments(execute, prepared)));
        if (create.withData()) {
            return run;
        }
        // Postgres runs a prepared query for no rows, and says so.
        run.close();
        return StatementRuns.done("SELECT 0");
    }

    StatementRun drop(SessionStatement.Deallocate deallocate) {
        String name = deallocate.name();
        if (name == null) {
            session.statements().removeNamed();
            return StatementRuns.done("DEALLOCATE ALL");
        }
        session.statement(name);
        session.removeStatement(name);
        return StatementRuns.done("DEALLOCATE");
    }

    /** Returns what an EXPLAIN explains. */
    Runners.Explained explained(Explain explain) {
        // Making a cursor or a table adds nothing to the plan of its query, but only that query could be analyzed.
        Statement inner = switch (explain.statement()) {
            case CursorStatement.Declare declare -> declare.query();
            case CreateTableAs create
            when Option.find(explain.options(), "analyze").filter(Option::isOn).isEmpty() -> create.source();
            default -> explain.statement();
        };
        Prepared prepared;
        Bindings bindings = context.bindings();
        if (inner instanceof SessionStatement.Execute execute) {
            prepared = session.statement(execute.name()).current(session);
            bindings = arguments(execute, prepared);
        } else {
            prepared = Preparer.prepareInner(session, inner, bindings.types());
        }
        return new Runners.Explained(
                prepared.text().isPlanned()
                        ? prepared.plan(context.isWholeTransaction()).plan()
                        : null,
                requireNonNull(prepared.text().syntax()),
                bindings.withResultFormats(List.of()));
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
        StringJoiner select = new StringJoiner(", ", "SELECT ", "");
        List<Format> formats = new ArrayList<>();
        for (int index = 0; index < types.size(); index++) {
            PgType type = context.schema().catalog().type(types.get(index));
            select.add("CAST(%s AS %s.%s)"
                    .formatted(
                            execute.arguments().get(index).toSql(),
                            Quoting.identifier(type.schema()),
                            Quoting.identifier(type.name())));
            formats.add(TypeOids.isUserDefined(type.oid()) ? Format.TEXT : Format.BINARY);
        }
        NamedStatement values = new NamedStatement(prepareWithoutPosition(select.toString()));
        try (StatementRun run =
                new Portal(session, values, new Bindings(List.of(), formats), Portal.Use.of(false, true)).asRun()) {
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
        String select = arguments.stream().map(Expression::toSql).collect(Collectors.joining(", ", "SELECT ", ""));
        List<ColumnDescription> given =
                requireNonNull(prepareWithoutPosition(select).columns());
        Catalog catalog = context.schema().catalog();
        for (int index = 0; index < types.size(); index++) {
            int type = given.get(index).typeOid();
            if (!isUntyped(arguments.get(index))
                    && !Planner.of(catalog, context.schema().topology()).isAssignable(type, types.get(index))) {
                throw Diagnostic.error(
                                "42804",
                                "parameter $%d of type %s cannot be coerced to the expected type %s"
                                        .formatted(
                                                index + 1,
                                                catalog.type(type).name(),
                                                catalog.type(types.get(index)).name()))
                        .withHint("You will need to rewrite or cast the expression.")
                        .toException();
            }
        }
    }

    private static boolean isUntyped(Expression argument) {
        return argument instanceof Literal literal
                && (literal.kind() == Literal.Kind.STRING || literal.kind() == Literal.Kind.NULL);
    }

    private Prepared prepareWithoutPosition(String sql) {
        return Preparer.prepareInner(
                session, requireNonNull(StatementText.parse(sql, true).syntax()), List.of());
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
