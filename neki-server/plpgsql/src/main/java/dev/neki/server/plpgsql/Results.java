package dev.neki.server.plpgsql;

import static java.util.Objects.requireNonNull;

import dev.neki.parser.plpgsql.Step;
import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.PgFunction;
import dev.neki.planner.catalog.PgType;
import dev.neki.planner.plan.Routine;
import dev.neki.server.engine.context.Names;
import dev.neki.server.engine.context.RowLiteral;
import dev.neki.server.engine.routine.RoutineHost;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Collects what one run of a routine returns. */
final class Results {

    private final @Nullable Routine routine;
    private final List<Variable> outputVariables = new ArrayList<>();
    private final List<Value> values = new ArrayList<>();
    private @Nullable Value returned;
    private long bytes;

    /** Takes the routine, which is null for a DO block. */
    Results(@Nullable Routine routine) {
        this.routine = routine;
    }

    void addOutput(Variable parameter) {
        outputVariables.add(parameter);
    }

    /** Runs RETURN or RETURN NEXT, given the value of its expression if it has one. */
    void add(Step.Return step, @Nullable Value value, RoutineHost host) {
        if (value != null && !step.next()) {
            // It is converted once all blocks have been left, so that no handler catches a failure of that.
            returned = value;
        } else if (value != null) {
            SqlType type = resultType();
            Catalog catalog = host.names().schema().catalog();
            if (type.isAnonymousRecord()) {
                int width = fieldTypes(requireNonNull(routine), catalog)
                        .orElseThrow(Results::setOfUnknownRecords)
                        .size();
                keep(
                        value.isNull()
                                ? Value.of(type, RowLiteral.print(Collections.<@Nullable String>nCopies(width, null)))
                                : converted(value, host));
            } else {
                keep(
                        value.isNull() && type.isRow(catalog)
                                ? new Casts(host).toRow(type, List.of())
                                : converted(value, host));
            }
        } else if (step.next()) {
            keep(ofOutputs(host));
        }
    }

    /** Runs RETURN QUERY. */
    void addAll(Queries.Rows rows, RoutineHost host) {
        Catalog catalog = host.names().schema().catalog();
        SqlType type = resultType();
        List<SqlType> wanted = type.isRow(catalog)
                ? fieldTypes(requireNonNull(routine), catalog).orElseThrow(Results::setOfUnknownRecords)
                : List.of(type);
        requireShape(
                Value.row(rows.columns(), null, host),
                wanted,
                "structure of query does not match function result type",
                host);
        checkDomains(wanted, rows.texts(), host);
        for (List<@Nullable String> row : rows.texts()) {
            keep(Value.of(type, type.isRow(catalog) ? RowLiteral.print(row) : row.getFirst()));
        }
    }

    /** Returns the value that RETURN has given, as it is. */
    @Nullable
    Value returned() {
        return returned;
    }

    /** Whether RETURN has given a value, which {@link #finish} converts. */
    boolean hasReturnValue() {
        return returned != null;
    }

    /** A shard describes a domain as its base type, so the values may not come from a column of the wanted domain. */
    private static void checkDomains(List<SqlType> wanted, List<List<@Nullable String>> rows, RoutineHost host) {
        Catalog catalog = host.names().schema().catalog();
        for (int index = 0; index < wanted.size(); index++) {
            SqlType domain = wanted.get(index);
            if (catalog.type(domain.oid()).kind() == PgType.Kind.DOMAIN) {
                SqlType base = SqlType.of(catalog.baseType(domain.oid()).oid());
                int column = index;
                rows.stream()
                        .map(row -> Value.of(base, row.get(column)))
                        .distinct()
                        .forEach(value -> new Casts(host).to(domain, value));
            }
        }
    }

    /** Returns the routine's values once its body has ended: one, or any number if it returns a set. */
    List<Value> finish(RoutineHost host) {
        if (returned != null) {
            keep(converted(returned, host));
        }
        if (routine == null || routine.function().returnsSet() || !values.isEmpty()) {
            return values;
        }
        if (!outputVariables.isEmpty()) {
            return List.of(ofOutputs(host));
        }
        if (routine.resultType() != SqlType.VOID.oid()) {
            throw Errors.of("2F005", "control reached end of function without RETURN");
        }
        return routine.function().kind() == PgFunction.Kind.PROCEDURE ? List.of() : List.of(Value.of(resultType(), ""));
    }

    private Value ofOutputs(RoutineHost host) {
        Casts casts = new Casts(host);
        List<@Nullable String> texts = new ArrayList<>();
        outputVariables.forEach(variable -> texts.add(casts.print(variable.value())));
        return Value.of(resultType(), resultType().isAnonymousRecord() ? RowLiteral.print(texts) : texts.getFirst());
    }

    /** A row is not converted, so its fields must have the result's types already. */
    private Value converted(Value value, RoutineHost host) {
        Catalog catalog = host.names().schema().catalog();
        SqlType type = resultType();
        if (type.isRow(catalog)
                && !value.isNull()
                && (type.isAnonymousRecord() || value.type().oid() != type.oid())) {
            if (!value.type().isRow(catalog)) {
                throw Errors.of("42804", "cannot return non-composite value from function returning composite type");
            }
            String message = requireNonNull(routine).function().returnsSet()
                    ? "wrong record type supplied in RETURN NEXT"
                    : "returned record type does not match expected record type";
            fieldTypes(routine, catalog).ifPresent(wanted -> requireShape(value, wanted, message, host));
        }
        Casts casts = new Casts(host);
        Value result = casts.to(type, value);
        boolean keepsFields = type.isAnonymousRecord()
                && !requireNonNull(routine).function().returnsSet()
                && !result.isNull()
                && !result.isOpaque();
        return new Value(type, casts.print(result), keepsFields ? result.fields(catalog) : null);
    }

    /** A shard describes a domain as its base type, so only base types can be compared. */
    void requireShape(Value row, List<SqlType> wanted, String message, RoutineHost host) {
        Names names = host.names();
        Catalog catalog = names.schema().catalog();
        List<Value.Field> fields = row.fields(catalog);
        for (int index = 0; index < Math.min(fields.size(), wanted.size()); index++) {
            SqlType given = fields.get(index).value().type();
            SqlType expected = wanted.get(index);
            if (catalog.baseType(given.oid()).oid()
                            != catalog.baseType(expected.oid()).oid()
                    || (expected.typmod() >= 0 && expected.typmod() != given.typmod())) {
                throw Errors.diagnostic("42804", message)
                        .withDetail("Returned type " + given.displayName(names) + " does not match expected type "
                                + expected.displayName(names) + " in column "
                                + (host.majorVersion() >= 18
                                        ? "\"" + fieldName(index, catalog) + "\" (position " + (index + 1) + ")"
                                        : index + 1)
                                + ".")
                        .toException();
            }
        }
        if (fields.size() != wanted.size()) {
            throw Errors.diagnostic("42804", message)
                    .withDetail("Number of returned columns (" + fields.size()
                            + ") does not match expected column count (" + wanted.size() + ").")
                    .toException();
        }
    }

    /** Returns the types of the fields of a routine's rows, unless it returns a {@code record} that its call does not describe. */
    static Optional<List<SqlType>> fieldTypes(Routine routine, Catalog catalog) {
        SqlType type = SqlType.of(routine.resultType());
        if (!type.isAnonymousRecord()) {
            return Optional.of(type.columns(catalog).stream()
                    .map(column -> SqlType.of(column, catalog))
                    .toList());
        }
        Stream<SqlType> outputs = IntStream.range(0, routine.parameters().size())
                .filter(index -> routine.parameters().get(index).mode().isOutput())
                .mapToObj(index -> SqlType.of(routine.parameterTypes().get(index)));
        Stream<SqlType> declared =
                routine.declaredColumns().stream().map(column -> new SqlType(column.type(), column.modifier(), 0));
        return Optional.of(Stream.concat(outputs, declared).toList()).filter(types -> !types.isEmpty());
    }

    private static PostgresException setOfUnknownRecords() {
        return Errors.of(
                SqlState.FEATURE_NOT_SUPPORTED, "materialize mode required, but it is not allowed in this context");
    }

    private String fieldName(int index, Catalog catalog) {
        Routine called = requireNonNull(routine);
        List<PgFunction.Parameter> outputs = called.function().outputs();
        if (!called.declaredColumns().isEmpty()) {
            return called.declaredColumns().get(index).name();
        }
        if (outputs.size() > 1) {
            return outputs.get(index).name().isEmpty()
                    ? "column" + (index + 1)
                    : outputs.get(index).name();
        }
        // The one column of a set of scalars has no name.
        return resultType().isRow(catalog)
                ? resultType().columns(catalog).get(index).name()
                : "";
    }

    private void keep(Value value) {
        bytes += Long.BYTES + String.valueOf(value.text()).length();
        if (bytes > RoutineHost.MAX_RESULT_BYTES) {
            throw Diagnostic.error(
                            SqlState.PROGRAM_LIMIT_EXCEEDED, "a function that the router runs may return at most 64 MB")
                    .withHint("Return a cursor.")
                    .toException();
        }
        values.add(value);
    }

    private SqlType resultType() {
        return SqlType.of(requireNonNull(routine).resultType());
    }
}
