package dev.neki.parser.ast;

import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** GRANT, REVOKE or ALTER DEFAULT PRIVILEGES. */
public sealed interface PrivilegeStatement extends DdlStatement {
    /** A privilege or a role, by its name in lower case; null stands for ALL. */
    record Privilege(@Nullable String name, List<String> columns) implements Node {
        public Privilege {
            columns = List.copyOf(columns);
        }

        private static final Set<String> RESERVED = Set.of("select", "references", "create", "alter system");

        @Override
        public void print(SqlWriter out) {
            if (name != null && RESERVED.contains(name) && (columns.isEmpty() || !name.contains(" "))) {
                out.keyword(name);
            } else {
                Clauses.nameOr(out, name, "ALL");
            }
            out.identifierGroup(columns);
        }
    }

    /** What privileges are on. */
    sealed interface Target extends Node {}

    /** Objects by name. */
    record Listed(ObjectKind kind, List<ObjectName> objects) implements Target {
        public Listed {
            objects = List.copyOf(objects);
        }

        @Override
        public void print(SqlWriter out) {
            out.keywordIf(kind == ObjectKind.SERVER, "FOREIGN").keyword(kind).list(objects);
        }
    }

    /** {@code ALL kind IN SCHEMA schemas}. */
    record AllInSchemas(Plural kind, List<String> schemas) implements Target {
        public AllInSchemas {
            schemas = List.copyOf(schemas);
        }

        @Override
        public void print(SqlWriter out) {
            out.keyword("ALL").keyword(kind).keyword("IN SCHEMA").identifiers(schemas);
        }
    }

    /** Objects yet to be made, in ALTER DEFAULT PRIVILEGES. */
    record Future(Plural kind) implements Target {

        @Override
        public void print(SqlWriter out) {
            out.keyword(kind);
        }
    }

    /** All the objects of a kind. */
    enum Plural {
        TABLES,
        SEQUENCES,
        FUNCTIONS,
        PROCEDURES,
        ROUTINES,
        TYPES,
        SCHEMAS,
        LARGE_OBJECTS
    }

    /** {@code GRANT privileges ON target TO grantees}. */
    record Grant(
            List<Privilege> privileges,
            Target target,
            List<RoleSpec> grantees,
            boolean grantOption,
            @Nullable RoleSpec grantor)
            implements PrivilegeStatement {
        public Grant {
            privileges = List.copyOf(privileges);
            grantees = List.copyOf(grantees);
        }

        public Grant withPrivileges(List<Privilege> replacement) {
            return new Grant(replacement, target, grantees, grantOption, grantor);
        }

        public Grant withTarget(Target replacement) {
            return new Grant(privileges, replacement, grantees, grantOption, grantor);
        }

        public Grant withGrantees(List<RoleSpec> replacement) {
            return new Grant(privileges, target, replacement, grantOption, grantor);
        }

        public Grant withGrantOption(boolean replacement) {
            return new Grant(privileges, target, grantees, replacement, grantor);
        }

        public Grant withGrantor(@Nullable RoleSpec replacement) {
            return new Grant(privileges, target, grantees, grantOption, replacement);
        }

        @Override
        public void print(SqlWriter out) {
            out.list("GRANT", privileges)
                    .node("ON", target)
                    .list("TO", grantees)
                    .keywordIf(grantOption, "WITH GRANT OPTION")
                    .node("GRANTED BY", grantor);
        }
    }

    /** {@code REVOKE privileges ON target FROM grantees}. */
    record Revoke(
            boolean grantOption,
            List<Privilege> privileges,
            Target target,
            List<RoleSpec> grantees,
            @Nullable RoleSpec grantor,
            boolean cascade)
            implements PrivilegeStatement {
        public Revoke {
            privileges = List.copyOf(privileges);
            grantees = List.copyOf(grantees);
        }

        public Revoke withGrantOption(boolean replacement) {
            return new Revoke(replacement, privileges, target, grantees, grantor, cascade);
        }

        public Revoke withPrivileges(List<Privilege> replacement) {
            return new Revoke(grantOption, replacement, target, grantees, grantor, cascade);
        }

        public Revoke withTarget(Target replacement) {
            return new Revoke(grantOption, privileges, replacement, grantees, grantor, cascade);
        }

        public Revoke withGrantees(List<RoleSpec> replacement) {
            return new Revoke(grantOption, privileges, target, replacement, grantor, cascade);
        }

        public Revoke withGrantor(@Nullable RoleSpec replacement) {
            return new Revoke(grantOption, privileges, target, grantees, replacement, cascade);
        }

        public Revoke withCascade(boolean replacement) {
            return new Revoke(grantOption, privileges, target, grantees, grantor, replacement);
        }

        @Override
        public void print(SqlWriter out) {
            out.keyword("REVOKE")
                    .keywordIf(grantOption, "GRANT OPTION FOR")
                    .list(privileges)
                    .node("ON", target)
                    .list("FROM", grantees)
                    .node("GRANTED BY", grantor)
                    .keywordIf(cascade, "CASCADE");
        }
    }

    /** {@code GRANT roles TO members WITH options}. */
    record GrantRole(
            List<Privilege> roles,
            List<RoleSpec> members,
            List<MemberOption> options,
            @Nullable RoleSpec grantor) implements PrivilegeStatement {
        public GrantRole {
            roles = List.copyOf(roles);
            members = List.copyOf(members);
            options = List.copyOf(options);
        }

        public GrantRole withRoles(List<Privilege> replacement) {
            return new GrantRole(replacement, members, options, grantor);
        }

        public GrantRole withMembers(List<RoleSpec> replacement) {
            return new GrantRole(roles, replacement, options, grantor);
        }

        public GrantRole withOptions(List<MemberOption> replacement) {
            return new GrantRole(roles, members, replacement, grantor);
        }

        public GrantRole withGrantor(@Nullable RoleSpec replacement) {
            return new GrantRole(roles, members, options, replacement);
        }

        @Override
        public void print(SqlWriter out) {
            out.list("GRANT", roles).list("TO", members).list("WITH", options).node("GRANTED BY", grantor);
        }
    }

    /** An option of a membership, such as {@code admin}. */
    record MemberOption(String name, boolean enabled) implements Node {

        @Override
        public void print(SqlWriter out) {
            out.identifier(name).keyword(enabled ? "TRUE" : "FALSE");
        }
    }

    /** {@code REVOKE [option OPTION FOR] roles FROM members}. */
    record RevokeRole(
            @Nullable String option,
            List<Privilege> roles,
            List<RoleSpec> members,
            @Nullable RoleSpec grantor,
            boolean cascade)
            implements PrivilegeStatement {
        public RevokeRole {
            roles = List.copyOf(roles);
            members = List.copyOf(members);
        }

        public RevokeRole withOption(@Nullable String replacement) {
            return new RevokeRole(replacement, roles, members, grantor, cascade);
        }

        public RevokeRole withRoles(List<Privilege> replacement) {
            return new RevokeRole(option, replacement, members, grantor, cascade);
        }

        public RevokeRole withMembers(List<RoleSpec> replacement) {
            return new RevokeRole(option, roles, replacement, grantor, cascade);
        }

        public RevokeRole withGrantor(@Nullable RoleSpec replacement) {
            return new RevokeRole(option, roles, members, replacement, cascade);
        }

        public RevokeRole withCascade(boolean replacement) {
            return new RevokeRole(option, roles, members, grantor, replacement);
        }

        @Override
        public void print(SqlWriter out) {
            out.keyword("REVOKE")
                    .identifier(option)
                    .keywordIf(option != null, "OPTION FOR")
                    .list(roles)
                    .list("FROM", members)
                    .node("GRANTED BY", grantor)
                    .keywordIf(cascade, "CASCADE");
        }
    }

    /** ALTER DEFAULT PRIVILEGES, with one list for each FOR ROLE and IN SCHEMA, and a {@link Grant} or a {@link Revoke}. */
    record AlterDefaultPrivileges(List<List<RoleSpec>> roles, List<List<String>> schemas, PrivilegeStatement action)
            implements PrivilegeStatement {
        public AlterDefaultPrivileges {
            roles = List.copyOf(roles);
            schemas = List.copyOf(schemas);
        }

        @Override
        public void print(SqlWriter out) {
            out.keyword("ALTER DEFAULT PRIVILEGES");
            roles.forEach(names -> out.list("FOR ROLE", names));
            schemas.forEach(names -> out.keyword("IN SCHEMA").identifiers(names));
            out.node(action);
        }
    }
}
