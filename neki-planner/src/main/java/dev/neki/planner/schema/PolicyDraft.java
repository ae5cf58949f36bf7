package dev.neki.planner.schema;

import dev.neki.parser.ast.RoleSpec;
import dev.neki.parser.ast.RuleStatement.CreatePolicy;
import dev.neki.parser.ast.RuleStatement.PolicyTerms;
import dev.neki.planner.catalog.Policy;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A row security policy. */
final class PolicyDraft extends TablePart {
    private final Policy.Command command;
    private final boolean permissive;
    private List<String> roles = List.of();
    private @Nullable StoredSql using;
    private @Nullable StoredSql check;

    PolicyDraft(RelationDraft table, CreatePolicy syntax) {
        super(table, syntax.name());
        this.command = Policy.Command.valueOf(syntax.command().name());
        this.permissive = !syntax.restrictive();
        alter(syntax.terms());
    }

    void alter(PolicyTerms terms) {
        if (!terms.roles().isEmpty()) {
            roles = terms.roles().stream().anyMatch(role -> role.kind() == RoleSpec.Kind.PUBLIC)
                    ? List.of()
                    : terms.roles().stream()
                            .map(role -> Objects.requireNonNullElse(role.name(), DatabaseDraft.OWNER))
                            .toList();
        }
        DefinitionBinder binder = new DefinitionBinder(table.database);
        using = terms.using() == null ? using : binder.expression(terms.using(), table);
        check = terms.check() == null ? check : binder.expression(terms.check(), table);
        dependOn(Stream.concat(Stream.ofNullable(using), Stream.ofNullable(check))
                .flatMap(condition -> condition.needs().stream())
                .toList());
    }

    @Override
    Class<Policy> entryClass() {
        return Policy.class;
    }

    @Override
    Policy entry() {
        return new Policy(
                name, command, permissive, roles, StoredSql.sqlOf(using), StoredSql.sqlOf(check), false, false);
    }
}
