package dev.neki.planner.schema;

import dev.neki.planner.catalog.PgFunction;
import dev.neki.planner.catalog.PgFunction.Parameter;
import dev.neki.planner.catalog.PgSchema;
import dev.neki.planner.catalog.PgType;
import dev.neki.planner.catalog.Volatility;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** A function, procedure or aggregate. */
final class FunctionDraft extends SchemaMember {
    final Map<String, String> settings = new LinkedHashMap<>();
    PgFunction.Kind kind = PgFunction.Kind.FUNCTION;
    List<Parameter> parameters = List.of();
    List<StoredSql> defaults = List.of();
    int result;
    boolean returnsSet;
    Volatility volatility = Volatility.VOLATILE;
    boolean strict;
    boolean leakproof;
    boolean parallelSafe;
    boolean securityDefiner;
    String language = "internal";
    StoredSql body = StoredSql.text("");
    boolean standardBody;
    PgFunction.@Nullable Aggregate aggregate;

    FunctionDraft(DatabaseDraft database, NamespaceDraft schema, String name) {
        super(database, schema, name);
    }

    /** OR REPLACE gives each option that it does not mention its default again. */
    void resetOptions() {
        volatility = Volatility.VOLATILE;
        strict = false;
        leakproof = false;
        parallelSafe = false;
        securityDefiner = false;
        settings.clear();
    }

    static List<Integer> inputTypes(List<Parameter> parameters) {
        return parameters.stream()
                .filter(each -> each.mode().isInput())
                .map(Parameter::type)
                .toList();
    }

    @Override
    void publish() {
        database.editor.put(new PgFunction(
                oid,
                schema.name(),
                name,
                kind,
                inputTypes(parameters),
                parameters,
                defaults.size(),
                defaults.isEmpty()
                        ? null
                        : defaults.stream().map(StoredSql::sql).collect(Collectors.joining(", ")),
                parameters.stream()
                        .filter(each -> each.mode() == PgFunction.Mode.VARIADIC)
                        .mapToInt(each -> variadicElement(database.catalog().type(each.type())))
                        .findFirst()
                        .orElse(0),
                result,
                returnsSet,
                volatility,
                strict,
                leakproof,
                parallelSafe && (language.equals("c") || language.equals("internal")),
                securityDefiner ? DatabaseDraft.OWNER : null,
                language,
                body.sql(),
                standardBody,
                settings.entrySet().stream()
                        .map(each -> each.getKey() + "=" + each.getValue())
                        .toList(),
                List.of(),
                null,
                aggregate));
    }

    private int variadicElement(PgType type) {
        String element = switch (type.kind() == PgType.Kind.PSEUDO ? type.name() : "") {
            case "any" -> "any";
            case "anyarray" -> "anyelement";
            case "anycompatiblearray" -> "anycompatible";
            default -> "";
        };
        return database.catalog()
                .type(PgSchema.CATALOG, element)
                .map(PgType::oid)
                .orElse(type.element());
    }

    @Override
    String describe() {
        return "function " + name;
    }
}
