package dev.neki.planner.schema;

import dev.neki.eval.type.Oid;
import dev.neki.parser.ast.Constraint;
import dev.neki.parser.ast.CreateFunction;
import dev.neki.parser.ast.CreateTrigger;
import dev.neki.parser.ast.FunctionOption;
import dev.neki.parser.ast.FunctionOption.Flag;
import dev.neki.parser.ast.FunctionParameter;
import dev.neki.parser.ast.Literal;
import dev.neki.parser.ast.SettingStatement;
import dev.neki.parser.ast.TypeName;
import dev.neki.planner.catalog.PgFunction;
import dev.neki.planner.catalog.PgFunction.Mode;
import dev.neki.planner.catalog.PgFunction.Parameter;
import dev.neki.planner.catalog.Trigger;
import dev.neki.planner.catalog.TriggerPrologue;
import dev.neki.planner.catalog.Volatility;
import dev.neki.planner.plan.BindException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Applies CREATE FUNCTION, CREATE PROCEDURE and CREATE TRIGGER. */
record RoutineReader(SchemaDraft draft) {
    private static final int VOID = 2278;

    void function(CreateFunction statement) {
        List<Parameter> parameters = Stream.concat(
                        statement.parameters().stream()
                                .map(each -> parameter(
                                        each,
                                        each.mode() == null
                                                ? Mode.IN
                                                : Mode.valueOf(each.mode().name()))),
                        statement.returnsTable().stream().map(each -> parameter(each, Mode.TABLE)))
                .toList();
        List<Parameter> outputs =
                parameters.stream().filter(each -> each.mode().isOutput()).toList();
        List<String> defaults = statement.parameters().stream()
                .flatMap(each -> Stream.ofNullable(each.defaultValue())
                        .map(value -> draft.storedDefault(value, draft.type(each.type(), null))))
                .toList();
        TypeName returns = statement.returns();
        int implied = outputs.isEmpty()
                ? VOID
                : outputs.size() == 1 ? outputs.getFirst().type() : Oid.RECORD;
        draft.add(new PgFunction(
                draft.nextOid(),
                draft.schemaOf(statement.name()),
                statement.name().name(),
                statement.procedure() ? PgFunction.Kind.PROCEDURE : PgFunction.Kind.FUNCTION,
                parameters.stream()
                        .filter(each -> each.mode().isInput())
                        .map(Parameter::type)
                        .toList(),
                parameters,
                defaults.size(),
                defaults.isEmpty() ? null : String.join(", ", defaults),
                parameters.stream()
                        .filter(each -> each.mode() == Mode.VARIADIC)
                        .map(each -> draft.catalog().type(each.type()).element())
                        .findFirst()
                        .orElse(0),
                returns == null ? implied : draft.type(returns, null).oid(),
                returns == null ? !statement.returnsTable().isEmpty() : returns.setOf(),
                statement.has(Flag.Kind.IMMUTABLE)
                        ? Volatility.IMMUTABLE
                        : statement.has(Flag.Kind.STABLE) ? Volatility.STABLE : Volatility.VOLATILE,
                statement.has(Flag.Kind.STRICT),
                statement.has(Flag.Kind.LEAKPROOF),
                statement.language().equals("c") && statement.options().contains(new FunctionOption.Parallel("safe")),
                statement.has(Flag.Kind.SECURITY_DEFINER) ? SchemaDraft.OWNER : null,
                statement.language(),
                statement.body() == null
                        ? storedSource(statement)
                        : statement.body().toSql(),
                statement.body() != null,
                config(statement),
                List.of(),
                null,
                null));
    }

    void trigger(CreateTrigger statement) {
        RelationDraft table = draft.relation(statement.table().name());
        String schema = statement.function().schema();
        PgFunction function = draft.catalog().functions(statement.function().name()).stream()
                .filter(each -> each.argumentTypes().isEmpty()
                        && (schema == null || each.schema().equals(schema)))
                .findFirst()
                .orElseThrow(() -> new BindException(
                        BindException.UNDEFINED_FUNCTION, "function " + statement.function() + "() does not exist"));
        Trigger.Timing timing = switch (statement.timing()) {
            case BEFORE -> Trigger.Timing.BEFORE;
            case AFTER -> Trigger.Timing.AFTER;
            case INSTEAD_OF -> Trigger.Timing.INSTEAD;
        };
        List<CreateTrigger.Event> events = statement.events();
        table.triggers.removeIf(old -> old.name().equals(statement.name()));
        table.triggers.add(new Trigger(
                statement.name(),
                function.oid(),
                timing,
                statement.forEachRow(),
                events.contains(CreateTrigger.Event.INSERT),
                events.contains(CreateTrigger.Event.UPDATE),
                events.contains(CreateTrigger.Event.DELETE),
                events.contains(CreateTrigger.Event.TRUNCATE),
                statement.columns(),
                statement.arguments(),
                Trigger.Firing.ORIGIN,
                !statement.transitions().isEmpty(),
                statement.attributes().contains(Constraint.Attribute.DEFERRABLE),
                statement.when() == null ? null : statement.toSql()));
        draft.save(table);
    }

    private Parameter parameter(FunctionParameter parameter, Mode mode) {
        return new Parameter(
                Objects.requireNonNullElse(parameter.name(), ""),
                draft.type(parameter.type(), null).oid(),
                mode);
    }

    private static List<String> config(CreateFunction statement) {
        List<String> config = new ArrayList<>();
        for (FunctionOption option : statement.options()) {
            if (option instanceof FunctionOption.Setting(SettingStatement.SetParameter set)) {
                config.add(set.name() + "="
                        + set.values().stream()
                                .map(value -> value instanceof Literal literal ? literal.value() : value.toSql())
                                .collect(Collectors.joining(", ")));
            }
        }
        return config;
    }

    /** Returns a body as the router would have the shards store it. */
    private static String storedSource(CreateFunction statement) {
        String source = statement.source().orElse("");
        return statement.language().equals("plpgsql")
                        && statement.returns() != null
                        && statement.returns().name().name().equals("trigger")
                ? TriggerPrologue.addTo(source).orElse(source)
                : source;
    }
}
