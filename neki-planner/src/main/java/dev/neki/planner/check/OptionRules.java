package dev.neki.planner.check;

import static dev.neki.planner.check.Rejections.INVALID_GRANT;
import static dev.neki.planner.check.Rejections.INVALID_OBJECT_DEFINITION;
import static dev.neki.planner.check.Rejections.rejectIf;
import static dev.neki.planner.plan.BindException.NOT_SUPPORTED;
import static dev.neki.planner.plan.BindException.SYNTAX_ERROR;

import dev.neki.parser.ast.Definition;
import dev.neki.parser.ast.ObjectKind;
import dev.neki.parser.ast.ObjectStatement;
import dev.neki.parser.ast.PrivilegeStatement;
import dev.neki.parser.ast.RoleOption;
import dev.neki.parser.ast.RoleStatement;
import dev.neki.parser.ast.Statement;
import dev.neki.parser.ast.Trees;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Checks the options of collations, roles and default privileges, as far as the text alone decides. */
final class OptionRules {
    private OptionRules() {}

    static void check(Statement statement) {
        switch (statement) {
            case ObjectStatement.Define define
            when define.kind() == ObjectKind.COLLATION -> checkCollation(define.definitions());
            case RoleStatement.CreateRole role ->
                Trees.findAll(role, RoleOption.Membership.class)
                        .forEach(membership -> membership.roles().forEach(other -> {
                            boolean joins = membership.kind() == RoleOption.Membership.Kind.IN_ROLE;
                            checkMembership(joins ? other.name() : role.name(), joins ? role.name() : other.name());
                        }));
            case PrivilegeStatement.GrantRole grant ->
                grant.roles()
                        .forEach(
                                role -> grant.members().forEach(member -> checkMembership(role.name(), member.name())));
            case PrivilegeStatement.AlterDefaultPrivileges defaults ->
                Trees.findAll(defaults, PrivilegeStatement.Future.class)
                        .forEach(future -> rejectIf(
                                !defaults.schemas().isEmpty()
                                        && Set.of(
                                                        PrivilegeStatement.Plural.SCHEMAS,
                                                        PrivilegeStatement.Plural.LARGE_OBJECTS)
                                                .contains(future.kind()),
                                INVALID_GRANT,
                                "cannot use IN SCHEMA clause when using GRANT/REVOKE ON %s",
                                Rejections.words(future.kind())));
            default -> {}
        }
    }

    private static void checkMembership(@Nullable String role, @Nullable String member) {
        rejectIf(
                "pg_database_owner".equals(role) || "pg_database_owner".equals(member),
                NOT_SUPPORTED,
                "role \"pg_database_owner\" can neither have explicit members nor be one");
        rejectIf(role != null && role.equals(member), INVALID_GRANT, "role \"%s\" cannot be a member of itself", role);
    }

    private static void checkCollation(List<Definition> definitions) {
        Map<String, Definition> given = new HashMap<>();
        definitions.forEach(each ->
                rejectIf(given.put(each.name(), each) != null, SYNTAX_ERROR, "conflicting or redundant options"));
        if (given.containsKey("from")) {
            return;
        }
        String provider =
                Optional.ofNullable(given.get("provider")).map(Definition::text).orElse("libc");
        rejectIf(
                !given.containsKey("locale")
                        && !(provider.equalsIgnoreCase("libc")
                                && given.keySet().containsAll(Set.of("lc_collate", "lc_ctype"))),
                INVALID_OBJECT_DEFINITION,
                "parameter \"locale\" must be specified");
        rejectIf(
                !provider.equalsIgnoreCase("icu")
                        && Optional.ofNullable(given.get("deterministic"))
                                .filter(each -> !each.isOn())
                                .isPresent(),
                NOT_SUPPORTED,
                "nondeterministic collations not supported with this provider");
    }
}
