package dev.neki.planner.schema;

import static dev.neki.planner.check.Rejections.rejectIf;
import static dev.neki.planner.plan.BindException.DUPLICATE_OBJECT;
import static dev.neki.planner.plan.BindException.UNDEFINED_OBJECT;

import dev.neki.parser.ast.ForeignDataStatement;
import dev.neki.parser.ast.ForeignOption;
import dev.neki.parser.ast.RoleSpec;
import dev.neki.planner.plan.BindException;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Follows foreign-data wrappers, servers and user mappings, with the names of their options. */
record ForeignReader(DatabaseDraft database) {
    private static final String EVERYONE = "public";

    void apply(ForeignDataStatement statement) {
        switch (statement) {
            case ForeignDataStatement.CreateWrapper create ->
                set(ForeignDraft.wrapper(database, create.name()), create.options());
            case ForeignDataStatement.AlterWrapper alter -> set(database.wrappers.get(alter.name()), alter.options());
            case ForeignDataStatement.CreateServer create -> {
                if (!create.ifNotExists() || !database.servers.containsKey(create.name())) {
                    set(ForeignDraft.server(database, create.name(), create.wrapper()), create.options());
                }
            }
            case ForeignDataStatement.AlterServer alter -> set(database.servers.get(alter.name()), alter.options());
            case ForeignDataStatement.CreateUserMapping create ->
                server(create.mapping()).ifPresent(server -> map(server, create));
            case ForeignDataStatement.AlterUserMapping alter ->
                server(alter.mapping()).ifPresent(server -> {
                    requireMapping(server, alter.mapping());
                    set(server.mappings.get(user(alter.mapping())), alter.options());
                });
            case ForeignDataStatement.DropUserMapping drop ->
                server(drop.mapping()).ifPresent(server -> {
                    if (!drop.ifExists()) {
                        requireMapping(server, drop.mapping());
                    }
                    DraftObject.drop(candidates(server, drop.mapping()), false);
                });
            case ForeignDataStatement.ImportSchema imported ->
                throw BindException.refusal(
                        "cannot tell which tables IMPORT FOREIGN SCHEMA makes", "Read a dump of the database instead.");
        }
    }

    /** DROP OWNED takes a role's mappings with it. */
    void dropMappingsOf(List<RoleSpec> roles) {
        database.servers.forEach((name, server) -> roles.forEach(
                role -> DraftObject.drop(candidates(server, new ForeignDataStatement.Mapping(role, name)), false)));
    }

    private void map(ForeignDraft server, ForeignDataStatement.CreateUserMapping create) {
        String user = user(create.mapping());
        if (!server.mappings.containsKey(user) || (database.isChecking() && !create.ifNotExists())) {
            set(server.mapping(user), create.options());
        }
    }

    private void requireMapping(ForeignDraft server, ForeignDataStatement.Mapping mapping) {
        rejectIf(
                database.isChecking() && candidates(server, mapping).isEmpty(),
                UNDEFINED_OBJECT,
                "user mapping for \"%s\" does not exist for %s",
                user(mapping),
                server.describe());
    }

    /** A script does not tell which role CURRENT_USER is, so a role that has no mapping by its name may have any other role's. */
    private static List<ForeignDraft> candidates(ForeignDraft server, ForeignDataStatement.Mapping mapping) {
        String user = user(mapping);
        boolean exact = user.equals(EVERYONE) || server.mappings.containsKey(user);
        return server.mappings.entrySet().stream()
                .filter(each ->
                        exact ? each.getKey().equals(user) : !each.getKey().equals(EVERYONE))
                .map(Map.Entry::getValue)
                .toList();
    }

    private void set(@Nullable ForeignDraft object, List<ForeignOption> options) {
        if (object == null) {
            return;
        }
        for (ForeignOption option : options) {
            boolean adds = option.action() == null || option.action() == ForeignOption.Action.ADD;
            boolean had = option.action() == ForeignOption.Action.DROP
                    ? object.options.remove(option.name())
                    : !object.options.add(option.name());
            if (database.isChecking()) {
                rejectIf(adds && had, DUPLICATE_OBJECT, "option \"%s\" provided more than once", option.name());
                rejectIf(!adds && !had, UNDEFINED_OBJECT, "option \"%s\" not found", option.name());
            }
        }
    }

    private Optional<ForeignDraft> server(ForeignDataStatement.Mapping mapping) {
        return Optional.ofNullable(database.servers.get(mapping.server()));
    }

    private static String user(ForeignDataStatement.Mapping mapping) {
        return mapping.user().kind() == RoleSpec.Kind.PUBLIC
                ? EVERYONE
                : Objects.requireNonNullElse(mapping.user().name(), DatabaseDraft.OWNER);
    }
}
