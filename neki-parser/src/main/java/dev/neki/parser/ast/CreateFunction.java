package dev.neki.parser.ast;

import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * CREATE FUNCTION or CREATE PROCEDURE.
 *
 * @param returnsTable the columns of RETURNS TABLE, in which case {@code returns} is null
 * @param body null unless it is in standard SQL; see {@link #source}
 */
public record CreateFunction(
        boolean replace,
        boolean procedure,
        QualifiedName name,
        List<FunctionParameter> parameters,
        @Nullable TypeName returns,
        List<FunctionParameter> returnsTable,
        List<FunctionOption> options,
        @Nullable RoutineBody body)
        implements DdlStatement {
    public CreateFunction {
        parameters = List.copyOf(parameters);
        returnsTable = List.copyOf(returnsTable);
        options = List.copyOf(options);
    }

    /** Returns the language, which is {@code sql} if none is named. */
    public String language() {
        return first(FunctionOption.Language.class)
                .map(FunctionOption.Language::name)
                .orElse("sql");
    }

    /** Returns the string after AS. */
    public Optional<String> source() {
        return first(FunctionOption.Source.class).map(FunctionOption.Source::definition);
    }

    public boolean has(FunctionOption.Flag.Kind flag) {
        return options.contains(new FunctionOption.Flag(flag));
    }

    private <T> Optional<T> first(Class<T> type) {
        return options.stream().filter(type::isInstance).map(type::cast).findFirst();
    }

    public CreateFunction withReplace(boolean replacement) {
        return new CreateFunction(replacement, procedure, name, parameters, returns, returnsTable, options, body);
    }

    public CreateFunction withProcedure(boolean replacement) {
        return new CreateFunction(replace, replacement, name, parameters, returns, returnsTable, options, body);
    }

    public CreateFunction withName(QualifiedName replacement) {
        return new CreateFunction(replace, procedure, replacement, parameters, returns, returnsTable, options, body);
    }

    public CreateFunction withParameters(List<FunctionParameter> replacement) {
        return new CreateFunction(replace, procedure, name, replacement, returns, returnsTable, options, body);
    }

    public CreateFunction withReturns(@Nullable TypeName replacement) {
        return new CreateFunction(replace, procedure, name, parameters, replacement, returnsTable, options, body);
    }

    public CreateFunction withReturnsTable(List<FunctionParameter> replacement) {
        return new CreateFunction(replace, procedure, name, parameters, returns, replacement, options, body);
    }

    public CreateFunction withOptions(List<FunctionOption> replacement) {
        return new CreateFunction(replace, procedure, name, parameters, returns, returnsTable, replacement, body);
    }

    public CreateFunction withBody(@Nullable RoutineBody replacement) {
        return new CreateFunction(replace, procedure, name, parameters, returns, returnsTable, options, replacement);
    }

    @Override
    public void print(SqlWriter out) {
        out.keyword("CREATE")
                .keywordIf(replace, "OR REPLACE")
                .keyword(procedure ? "PROCEDURE" : "FUNCTION")
                .name(name)
                .glue()
                .group(parameters)
                .node("RETURNS", returns);
        Clauses.group(out, "RETURNS TABLE", returnsTable);
        out.sequence(options).node(body);
    }
}
