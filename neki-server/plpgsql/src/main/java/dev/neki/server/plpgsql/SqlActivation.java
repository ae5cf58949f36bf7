package dev.neki.server.plpgsql;

import dev.neki.parser.ast.Statement;
import dev.neki.parser.ast.TransactionStatement;
import dev.neki.pgwire.ColumnDescription;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.PgCast;
import dev.neki.planner.catalog.PgFunction;
import dev.neki.planner.plan.Routine;
import dev.neki.server.engine.context.RowLiteral;
import dev.neki.server.engine.routine.Commands;
import dev.neki.server.engine.routine.RoutineHost;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One run of a routine in the language SQL: its statements in turn, of which the last gives the result. */
final class SqlActivation implements RunningBody {
    private final RoutineHost host;
    private final SqlProgram program;
    private final Routine routine;
    private final CallStack stack;
    private final TransactionControl transaction;
    private int number;

    SqlActivation(RoutineHost host, SqlProgram program, Routine routine) {
        this.host = host;
        this.program = program;
        this.routine = routine;
        this.stack = CallStack.of(host);
        this.transaction = new TransactionControl(host, false, null);
    }

    @Override
    public Stream<String> contextLines() {
        return Stream.of("SQL function \"" + routine.function().name() + "\" statement " + number);
    }

    @Override
    public TransactionControl transaction() {
        return transaction;
    }

    /** Takes a value for each input, and returns the routine's one value, or any number if it returns a set. */
    List<Value> run(List<Value> arguments) {
        Scope scope = new Parameters(routine, arguments, catalog()).inSql();
        return stack.with(this, () -> {
            try {
                return statements(scope);
            } catch (RuntimeException failure) {
                throw stack.locate(failure);
            }
        });
    }

    private List<Value> statements(Scope scope) {
        PgFunction function = routine.function();
        boolean isVoid = routine.resultType() == SqlType.VOID.oid();
        RoutineHost.Result last = null;
        for (Statement statement : program.statements()) {
            boolean givesResult = ++number == program.statements().size() && !isVoid;
            if (statement instanceof TransactionStatement) {
                throw Errors.of(
                        SqlState.FEATURE_NOT_SUPPORTED,
                        Commands.nameOf(statement) + " is not allowed in an SQL function");
            }
            Program.requireRunnable(statement, "an SQL function");
            Queries.requireAllowed(statement, function);
            // Where a column has the name of a parameter, it means the column.
            Substitution.Bound bound = new NameResolution(
                            host, scope, program.conflicts(), program.substitutions(), () -> "use_column")
                    .bind(statement, statement);
            Statement run =
                    givesResult && !function.returnsSet() ? Queries.limited(bound.statement(), 1) : bound.statement();
            last = host.execute(
                    run,
                    run.toSql(),
                    bound.bindings(),
                    !givesResult ? 0 : function.returnsSet() ? Queries.ALL_ROWS : 1);
        }
        SqlType type = SqlType.of(routine.resultType());
        if (isVoid || last == null) {
            return function.returnsSet() ? List.of() : List.of(Value.nullOf(type));
        }
        List<ColumnDescription> columns = last.columns();
        if (columns == null) {
            throw mismatch("Function's final statement must be SELECT or INSERT/UPDATE/DELETE/MERGE RETURNING.");
        }
        List<Value> values = last.rows().stream()
                .map(row -> converted(Value.row(columns, row, host), type))
                .toList();
        return values.isEmpty() && !function.returnsSet() ? List.of(Value.nullOf(type)) : values;
    }

    /** A result that is a row comes from one column that has such a row, or else from a column for each field. */
    private Value converted(Value row, SqlType type) {
        Casts casts = new Casts(host);
        List<Value> columns =
                row.fields(catalog()).stream().map(Value.Field::value).toList();
        if (!type.isRow(catalog())) {
            if (columns.size() != 1) {
                throw mismatch("Final statement must return exactly one column.");
            }
            return Value.of(type, casts.print(casts.to(type, columns.getFirst())));
        }
        Optional<List<SqlType>> wanted = Results.fieldTypes(routine, catalog());
        if (columns.size() == 1
                && routine.function().kind() == PgFunction.Kind.FUNCTION
                && isWholeResult(columns.getFirst().type(), type, wanted)) {
            if (type.isAnonymousRecord() && !columns.getFirst().isNull()) {
                wanted.ifPresent(types -> requireFields(columns.getFirst(), types));
            }
            return casts.to(type, columns.getFirst());
        }
        if (wanted.isEmpty()) {
            return row;
        }
        if (wanted.get().size() != columns.size()) {
            throw mismatch("Final statement returns too "
                    + (columns.size() > wanted.get().size() ? "many" : "few") + " columns.");
        }
        List<@Nullable String> fields = new ArrayList<>();
        columns.forEach(column -> fields.add(casts.print(casts.to(wanted.get().get(fields.size()), column))));
        String text = RowLiteral.print(fields);
        return type.isAnonymousRecord()
                ? Value.of(type, text)
                : casts.to(
                        type, Value.of(SqlType.of(catalog().baseType(type.oid()).oid()), text));
    }

    private boolean isWholeResult(SqlType column, SqlType result, Optional<List<SqlType>> fields) {
        if (!result.isAnonymousRecord()) {
            return column.isAnonymousRecord()
                    || catalog().baseType(column.oid()).equals(catalog().baseType(result.oid()));
        }
        return column.isRow(catalog()) && !fields.equals(Optional.of(List.of(column)));
    }

    /** A record that is the whole result is not converted, so its fields must have the types that the call expects. */
    private void requireFields(Value record, List<SqlType> wanted) {
        List<Value.Field> fields = record.fields(catalog());
        if (fields.size() != wanted.size()) {
            throw unlikeCall(
                    "Returned row contains " + fields.size() + (fields.size() == 1 ? " attribute" : " attributes")
                            + ", but query expects " + wanted.size() + ".");
        }
        for (int index = 0; index < fields.size(); index++) {
            SqlType given = fields.get(index).value().type();
            SqlType expected = wanted.get(index);
            int base = catalog().baseType(given.oid()).oid();
            boolean sameBytes = given.oid() == expected.oid()
                    || base == expected.oid()
                    || catalog()
                            .cast(base, expected.oid())
                            .filter(cast ->
                                    cast.method() == PgCast.Method.BINARY && cast.context() == PgCast.Context.IMPLICIT)
                            .isPresent();
            if (!sameBytes) {
                throw unlikeCall("Returned type " + given.displayName(host.names()) + " at ordinal position "
                        + (index + 1) + ", but query expects " + expected.displayName(host.names()) + ".");
            }
        }
    }

    private static PostgresException unlikeCall(String detail) {
        return Errors.diagnostic("42804", "function return row and query-specified return row do not match")
                .withDetail(detail)
                .toException();
    }

    private PostgresException mismatch(String detail) {
        return Errors.diagnostic(
                        "42P13",
                        "return type mismatch in function declared to return "
                                + SqlType.of(routine.resultType()).displayName(host.names()))
                .withDetail(detail)
                .toException();
    }

    private Catalog catalog() {
        return host.names().schema().catalog();
    }
}
