package dev.neki.planner.schema;

import static dev.neki.planner.check.Rejections.INVALID_FUNCTION_DEFINITION;
import static dev.neki.planner.check.Rejections.rejectIf;
import static dev.neki.planner.plan.BindException.DATATYPE_MISMATCH;
import static dev.neki.planner.plan.BindException.SYNTAX_ERROR;
import static dev.neki.planner.plan.BindException.UNDEFINED_FUNCTION;
import static dev.neki.planner.plan.BindException.WRONG_OBJECT_TYPE;

import dev.neki.parser.ast.ForeignDataStatement;
import dev.neki.parser.ast.FunctionOption;
import dev.neki.parser.ast.ObjectKind;
import dev.neki.parser.ast.ObjectName;
import dev.neki.parser.ast.ObjectStatement;
import dev.neki.parser.ast.QualifiedName;
import dev.neki.parser.ast.RoutineStatement;
import dev.neki.parser.ast.Statement;
import dev.neki.parser.ast.Trees;
import dev.neki.parser.ast.TypeName;
import dev.neki.parser.ast.TypeStatement;
import dev.neki.planner.catalog.PgCast;
import dev.neki.planner.catalog.PgFunction;
import dev.neki.planner.catalog.PgSchema;
import dev.neki.planner.typing.Polymorphism;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Checks the definitions of operators and aggregates, and the support functions that these and other objects name. */
record SupportChecks(DatabaseDraft database) {
    private static final String INTERNAL = "internal";
    private static final Set<String> OPERATOR_ATTRIBUTES =
            Set.of("restrict", "join", "commutator", "negator", "merges", "hashes");
    private static final Set<String> FIXED_OPERATOR_ATTRIBUTES = Set.of("leftarg", "rightarg", "function", "procedure");

    void check(Statement statement) {
        if (database.hasUnknownExtension()) {
            return;
        }
        switch (statement) {
            case ObjectStatement.Define define
            when define.kind() == ObjectKind.OPERATOR ->
                checkOperator(define.name(), new Definitions(define.definitions()));
            case ObjectStatement.SetDefinitions set
            when set.object() instanceof ObjectName.Operator operator ->
                checkAlteration(operator, new Definitions(set.definitions()));
            case RoutineStatement.CreateAggregate create ->
                checkAggregate(
                        signatures().types(create.signature().parameters()),
                        create.signature().ordered().isEmpty(),
                        new Definitions(create.definitions()));
            case TypeStatement.CreateRange range -> {
                Definitions definitions = new Definitions(range.definitions());
                int subtype = signatures().oid(definitions.required("subtype"));
                definitions
                        .name("subtype_diff")
                        .ifPresent(name -> signatures().function(name, List.of(subtype, subtype)));
            }
            default -> {}
        }
        Trees.findAll(statement, FunctionOption.Support.class)
                .forEach(support -> function(support.function(), INTERNAL));
        Trees.findAll(statement, ForeignDataStatement.WrapperFunction.class).forEach(this::check);
    }

    private void check(ForeignDataStatement.WrapperFunction named) {
        QualifiedName name = named.function();
        if (name != null && named.handler()) {
            rejectIf(
                    function(name).result() != builtIn("fdw_handler"),
                    WRONG_OBJECT_TYPE,
                    "function %s must return type fdw_handler",
                    name);
        } else if (name != null) {
            function(name, "_text", "oid");
        }
    }

    private void checkOperator(QualifiedName name, Definitions definitions) {
        TypeName left = definitions.type("leftarg").orElse(null);
        TypeName right = definitions.required("rightarg");
        rejectIf(
                right.setOf() || (left != null && left.setOf()),
                INVALID_FUNCTION_DEFINITION,
                "SETOF type not allowed for operator argument");
        checkEstimators(definitions);
        QualifiedName inSchema = QualifiedName.of(database.schemaFor(name).name(), name.name());
        rejectIf(
                definitions.type("function", "procedure").isPresent()
                        && signatures()
                                .operator(
                                        inSchema,
                                        signatures().oid(left),
                                        signatures().oid(right))
                                .isPresent(),
                "42723",
                "operator %s already exists",
                name.name());
    }

    private void checkAlteration(ObjectName.Operator operator, Definitions definitions) {
        new ObjectReader(database).find(ObjectKind.OPERATOR, operator, false);
        definitions
                .all()
                .forEach(each -> rejectIf(
                        !OPERATOR_ATTRIBUTES.contains(each.name()),
                        SYNTAX_ERROR,
                        "operator attribute \"%s\" %s",
                        each.name(),
                        FIXED_OPERATOR_ATTRIBUTES.contains(each.name()) ? "cannot be changed" : "not recognized"));
        checkEstimators(definitions);
        int left = signatures().oid(operator.left());
        int right = signatures().oid(operator.right());
        definitions.name("commutator").ifPresent(name -> requireOperator(name, right, left));
        definitions.name("negator").ifPresent(name -> requireOperator(name, left, right));
    }

    /** An estimator for joins may also have the four arguments of older versions. */
    private void checkEstimators(Definitions definitions) {
        definitions.name("restrict").ifPresent(name -> function(name, INTERNAL, "oid", INTERNAL, "int4"));
        definitions
                .name("join")
                .filter(name -> database.catalog().functions(name.name()).stream()
                        .noneMatch(each -> each.argumentTypes().size() == 4))
                .ifPresent(name -> function(name, INTERNAL, "oid", INTERNAL, "int2", INTERNAL));
    }

    private void checkAggregate(List<Integer> inputs, boolean plain, Definitions definitions) {
        definitions
                .text("parallel")
                .ifPresent(safety -> rejectIf(
                        !Set.of("safe", "restricted", "unsafe").contains(safety),
                        SYNTAX_ERROR,
                        "parameter \"parallel\" must be SAFE, RESTRICTED, or UNSAFE"));
        rejectIf(
                definitions.name("serialfunc").isPresent()
                        != definitions.name("deserialfunc").isPresent(),
                INVALID_FUNCTION_DEFINITION,
                "must specify both or neither of serialization and deserialization functions");
        definitions.name("serialfunc").ifPresent(name -> function(name, INTERNAL));
        definitions.name("deserialfunc").ifPresent(name -> function(name, "bytea", INTERNAL));
        if (plain) {
            transition(definitions, "sfunc", "stype", inputs);
            Optional<PgFunction> forward = transition(definitions, "msfunc", "mstype", inputs);
            transition(definitions, "minvfunc", "mstype", inputs)
                    .ifPresent(inverse -> rejectIf(
                            forward.filter(other -> other.strict() != inverse.strict())
                                    .isPresent(),
                            INVALID_FUNCTION_DEFINITION,
                            "strictness of aggregate's forward and inverse transition functions must match"));
        }
    }

    /** A transition function must take its arguments as they are, and give the state's type. */
    private Optional<PgFunction> transition(
            Definitions definitions, String option, String stateOption, List<Integer> inputs) {
        return definitions
                .name(option)
                .flatMap(name -> definitions.type(stateOption).map(stateType -> {
                    int state = signatures().oid(stateType);
                    List<Integer> types = RoutineReader.withState(state, inputs);
                    PgFunction function = signatures().support(name, types);
                    for (int index = 0;
                            index
                                    < Math.min(
                                            types.size(),
                                            function.argumentTypes().size());
                            index++) {
                        rejectIf(
                                database.catalog()
                                        .cast(
                                                types.get(index),
                                                function.argumentTypes().get(index))
                                        .filter(cast ->
                                                cast.source() != cast.target() && cast.method() != PgCast.Method.BINARY)
                                        .isPresent(),
                                DATATYPE_MISMATCH,
                                "function %s requires run-time type coercion",
                                name);
                    }
                    rejectIf(
                            !Polymorphism.isGeneric(function.result()) && function.result() != state,
                            DATATYPE_MISMATCH,
                            "return type of transition function %s is not %s",
                            name,
                            stateType.toSql());
                    return function;
                }));
    }

    private void requireOperator(QualifiedName name, int left, int right) {
        rejectIf(
                signatures().operator(name, left, right).isEmpty(),
                UNDEFINED_FUNCTION,
                "operator %s does not exist",
                name);
    }

    private PgFunction function(QualifiedName name, String... types) {
        return database.catalog()
                .function(signatures()
                        .function(name, Arrays.stream(types).map(this::builtIn).toList()));
    }

    private int builtIn(String type) {
        return database.catalog().type(PgSchema.CATALOG, type).orElseThrow().oid();
    }

    private Signatures signatures() {
        return new Signatures(database);
    }
}
