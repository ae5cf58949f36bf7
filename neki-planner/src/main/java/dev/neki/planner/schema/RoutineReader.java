package dev.neki.planner.schema;

import dev.neki.eval.type.Oid;
import dev.neki.parser.ast.CreateFunction;
import dev.neki.parser.ast.FunctionOption;
import dev.neki.parser.ast.FunctionParameter;
import dev.neki.parser.ast.Literal;
import dev.neki.parser.ast.ObjectName;
import dev.neki.parser.ast.QualifiedName;
import dev.neki.parser.ast.Quoting;
import dev.neki.parser.ast.RoutineStatement;
import dev.neki.parser.ast.SettingStatement;
import dev.neki.parser.ast.TypeName;
import dev.neki.planner.catalog.PgFunction;
import dev.neki.planner.catalog.PgFunction.Mode;
import dev.neki.planner.catalog.PgFunction.Parameter;
import dev.neki.planner.catalog.PgOperator;
import dev.neki.planner.catalog.TriggerPrologue;
import dev.neki.planner.catalog.Volatility;
import dev.neki.planner.plan.BindException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Defines functions, procedures, aggregates and operators. */
record RoutineReader(DatabaseDraft database) {
    private static final int VOID = 2278;

    void function(CreateFunction statement) {
        List<Parameter> parameters = new ArrayList<>(parameters(statement.parameters()));
        statement.returnsTable().forEach(each -> parameters.add(parameter(each, Mode.TABLE)));
        List<Parameter> outputs =
                parameters.stream().filter(each -> each.mode().isOutput()).toList();
        TypeName returns = statement.returns();
        int implied = outputs.isEmpty()
                ? VOID
                : outputs.size() == 1 && !statement.procedure()
                        ? outputs.getFirst().type()
                        : Oid.RECORD;
        int result = returns == null ? implied : database.type(returns).oid();
        List<StoredSql> defaults = statement.parameters().stream()
                .flatMap(each -> Stream.ofNullable(each.defaultValue())
                        .map(value -> new DefinitionBinder(database).defaultValue(value, database.type(each.type()))))
                .toList();
        StoredSql body = statement.body() == null
                ? StoredSql.text(storedSource(statement))
                : new SyntaxQualifier(database, null).store(statement.body());

        FunctionDraft function = draft(statement.name(), parameters, statement.replace());
        function.kind = statement.procedure() ? PgFunction.Kind.PROCEDURE : PgFunction.Kind.FUNCTION;
        function.result = result;
        function.returnsSet = returns == null ? !statement.returnsTable().isEmpty() : returns.setOf();
        function.defaults = defaults;
        function.language = statement.language();
        function.body = body;
        function.standardBody = statement.body() != null;
        function.resetOptions();
        statement.options().forEach(option -> set(function, option));
        finish(
                function,
                Stream.concat(defaults.stream(), Stream.of(body))
                        .flatMap(sql -> sql.needs().stream())
                        .toList());
    }

    void apply(RoutineStatement statement) {
        switch (statement) {
            case RoutineStatement.AlterFunction alter -> {
                if (database.objects.get(signatures().routine(alter.routine()).oid())
                        instanceof FunctionDraft function) {
                    alter.options().forEach(option -> set(function, option));
                    function.publish();
                }
            }
            case RoutineStatement.CreateAggregate create -> {
                ObjectName.Aggregate signature = create.signature();
                aggregate(
                        signature.name(),
                        parameters(Signatures.parameters(signature)),
                        signature.ordered().isEmpty()
                                ? -1
                                : signature.parameters().size(),
                        new Definitions(create.definitions()),
                        create.replace());
            }
            case RoutineStatement.CreateOldAggregate create -> {
                Definitions definitions = new Definitions(create.definitions());
                TypeName base = definitions.required("basetype");
                List<Parameter> parameters = base.name().name().equalsIgnoreCase("any")
                        ? List.of()
                        : List.of(new Parameter("", database.type(base).oid(), Mode.IN));
                aggregate(create.name(), parameters, -1, definitions, create.replace());
            }
            default -> {}
        }
    }

    void operator(QualifiedName name, Definitions definitions) {
        int left = signatures().oid(definitions.type("leftarg").orElse(null));
        int right = signatures().oid(definitions.required("rightarg"));
        PgFunction function = database.catalog()
                .function(signatures()
                        .function(
                                definitions.required("function", "procedure").name(),
                                left == 0 ? List.of(right) : List.of(left, right)));
        new SimpleMember(
                        database,
                        database.schemaFor(name),
                        name.name(),
                        "operator",
                        operator -> database.editor.put(new PgOperator(
                                operator.oid,
                                operator.schema.name(),
                                operator.name,
                                left,
                                right,
                                function.result(),
                                function.oid(),
                                0,
                                0,
                                definitions.isOn("merges", false),
                                definitions.isOn("hashes", false))))
                .dependOn(database.drafts(left, right, function.oid()));
    }

    /** Takes the number of direct arguments of an ordered-set aggregate, and -1 for a plain one. */
    private void aggregate(
            QualifiedName name, List<Parameter> parameters, int direct, Definitions definitions, boolean replace) {
        int state = database.type(definitions.required("stype", "stype1")).oid();
        List<Integer> inputs = FunctionDraft.inputTypes(parameters);
        int firstAggregated = direct < 0 ? 0 : Math.min(direct, inputs.size() - 1);
        int transition = signatures()
                .support(
                        definitions.required("sfunc", "sfunc1").name(),
                        withState(state, inputs.subList(firstAggregated, inputs.size())))
                .oid();
        List<Integer> finalTypes = withState(
                state, definitions.isOn("finalfunc_extra", false) ? inputs : inputs.subList(0, Math.max(direct, 0)));
        Optional<QualifiedName> finalName = definitions.name("finalfunc");
        int last = finalName
                .map(each -> signatures().support(each, finalTypes).oid())
                .orElse(0);
        int result =
                finalName.map(each -> signatures().result(each, finalTypes)).orElse(state);
        int combine = definitions
                .name("combinefunc")
                .map(each -> signatures().support(each, List.of(state, state)).oid())
                .orElse(0);
        int sort = definitions
                .name("sortop")
                .filter(operator -> inputs.size() == 1)
                .flatMap(operator -> signatures().operator(operator, inputs.getFirst(), inputs.getFirst()))
                .map(PgOperator::oid)
                .orElse(0);

        FunctionDraft aggregate = draft(name, parameters, replace);
        aggregate.kind = PgFunction.Kind.AGGREGATE;
        aggregate.result = result;
        aggregate.volatility = Volatility.IMMUTABLE;
        aggregate.parallelSafe =
                definitions.text("parallel").filter("safe"::equals).isPresent();
        aggregate.body = StoredSql.text("aggregate_dummy");
        aggregate.aggregate = new PgFunction.Aggregate(
                direct >= 0,
                definitions.isOn("hypothetical", false),
                Math.max(direct, 0),
                transition,
                last,
                combine,
                state,
                sort,
                definitions.text("initcond", "initcond1").orElse(null),
                movingFunctions(definitions, inputs));
        finish(
                aggregate,
                database.drafts(IntStream.concat(IntStream.of(state, sort), aggregate.aggregate.functions())
                        .toArray()));
    }

    private List<Integer> movingFunctions(Definitions definitions, List<Integer> inputs) {
        return definitions.type("mstype").map(type -> database.type(type).oid()).stream()
                .flatMap(state -> Stream.of("msfunc", "minvfunc", "mfinalfunc").flatMap(option -> {
                    boolean takesInputs = !option.equals("mfinalfunc") || definitions.isOn("mfinalfunc_extra", false);
                    List<Integer> types = withState(state, takesInputs ? inputs : List.of());
                    return definitions
                            .name(option)
                            .map(name -> signatures().support(name, types).oid())
                            .stream();
                }))
                .toList();
    }

    static List<Integer> withState(int state, List<Integer> types) {
        return Stream.concat(Stream.of(state), types.stream()).toList();
    }

    /** Returns a new function, or the one that OR REPLACE changes. */
    private FunctionDraft draft(QualifiedName name, List<Parameter> parameters, boolean replace) {
        NamespaceDraft schema = database.schemaFor(name);
        List<Integer> inputs = FunctionDraft.inputTypes(parameters);
        DraftObject old = database.catalog().functions(name.name()).stream()
                .filter(each -> each.schema().equals(schema.name())
                        && each.argumentTypes().equals(inputs))
                .findFirst()
                .map(each -> database.objects.get(each.oid()))
                .orElse(null);
        if (old != null && !(replace && old instanceof FunctionDraft)) {
            throw new BindException(
                    "42723", "function \"" + name.name() + "\" already exists with same argument types");
        }
        FunctionDraft function =
                old instanceof FunctionDraft same ? same : new FunctionDraft(database, schema, name.name());
        function.parameters = List.copyOf(parameters);
        return function;
    }

    private void finish(FunctionDraft function, List<DraftObject> used) {
        List<DraftObject> needs = new ArrayList<>(used);
        needs.addAll(database.drafts(function.result));
        function.parameters.forEach(each -> needs.addAll(database.drafts(each.type())));
        function.dependOn(needs);
        function.publish();
    }

    private void set(FunctionDraft function, FunctionOption option) {
        switch (option) {
            case FunctionOption.Flag flag -> set(function, flag.kind());
            case FunctionOption.Parallel parallel ->
                function.parallelSafe = parallel.safety().equals("safe");
            case FunctionOption.Setting(SettingStatement.SetParameter set) ->
                function.settings.put(
                        set.name(),
                        set.values().stream()
                                .map(value -> value instanceof Literal literal ? literal.value() : value.toSql())
                                .map(value -> set.name().equals("search_path") ? Quoting.identifier(value) : value)
                                .collect(Collectors.joining(", ")));
            case FunctionOption.Setting(SettingStatement.SetFromCurrent set)
            when set.name().equals("search_path") ->
                function.settings.put(
                        set.name(),
                        database.path.stream().map(Quoting::identifier).collect(Collectors.joining(", ")));
            case FunctionOption.Setting(SettingStatement.Reset reset) -> function.settings.remove(reset.name());
            case FunctionOption.Setting(SettingStatement.ResetAll reset) -> function.settings.clear();
            default -> {}
        }
    }

    private static void set(FunctionDraft function, FunctionOption.Flag.Kind flag) {
        switch (flag) {
            case IMMUTABLE, STABLE, VOLATILE -> function.volatility = Volatility.valueOf(flag.name());
            case STRICT, CALLED_ON_NULL_INPUT -> function.strict = flag == FunctionOption.Flag.Kind.STRICT;
            case SECURITY_DEFINER, SECURITY_INVOKER ->
                function.securityDefiner = flag == FunctionOption.Flag.Kind.SECURITY_DEFINER;
            case LEAKPROOF, NOT_LEAKPROOF -> function.leakproof = flag == FunctionOption.Flag.Kind.LEAKPROOF;
            case WINDOW -> function.kind = PgFunction.Kind.WINDOW;
        }
    }

    private List<Parameter> parameters(List<FunctionParameter> syntax) {
        return syntax.stream()
                .map(each -> parameter(
                        each,
                        each.mode() == null ? Mode.IN : Mode.valueOf(each.mode().name())))
                .toList();
    }

    private Parameter parameter(FunctionParameter parameter, Mode mode) {
        return new Parameter(
                Objects.requireNonNullElse(parameter.name(), ""),
                database.type(parameter.type()).oid(),
                mode);
    }

    /** Returns a body as the router would have the shards store it. */
    private static String storedSource(CreateFunction statement) {
        String source = statement.source().orElse("");
        return statement.language().equals("plpgsql")
                        && statement.returns() != null
                        && statement.returns().name().name().equals("trigger")
                ? TriggerPrologue.addTo(source, TriggerPrologue.PROLOGUE).orElse(source)
                : source;
    }

    private Signatures signatures() {
        return new Signatures(database);
    }
}
