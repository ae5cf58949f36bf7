package dev.neki.planner.schema;

import dev.neki.parser.ast.Definition;
import dev.neki.parser.ast.OptionValue;
import dev.neki.parser.ast.QualifiedName;
import dev.neki.parser.ast.TypeName;
import dev.neki.planner.check.Rejections;
import dev.neki.planner.plan.BindException;
import java.util.List;
import java.util.Optional;

/** The {@code name = value} pairs of CREATE AGGREGATE, CREATE OPERATOR and the like. */
record Definitions(List<Definition> all) {

    Optional<String> text(String... keys) {
        return find(keys).map(Definition::text);
    }

    boolean isOn(String key, boolean otherwise) {
        return find(key).map(Definition::isOn).orElse(otherwise);
    }

    /** The grammar reads any name as that of a type. */
    Optional<TypeName> type(String... keys) {
        return find(keys).map(Definition::value).map(value -> switch (value) {
            case OptionValue.Type type -> type.type();
            case OptionValue.Text text -> TypeName.of(QualifiedName.of(text.text()));
            case OptionValue.Operator operator -> TypeName.of(operator.name());
            default -> throw new BindException(BindException.SYNTAX_ERROR, keys[0] + " must be a name");
        });
    }

    Optional<QualifiedName> name(String... keys) {
        return type(keys).map(TypeName::name);
    }

    TypeName required(String... keys) {
        return type(keys)
                .orElseThrow(() ->
                        new BindException(Rejections.INVALID_FUNCTION_DEFINITION, keys[0] + " must be specified"));
    }

    private Optional<Definition> find(String... keys) {
        return all.stream().filter(each -> List.of(keys).contains(each.name())).findFirst();
    }
}
