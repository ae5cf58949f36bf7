package dev.neki.planner.schema;

import dev.neki.parser.ast.DdlStatement;
import dev.neki.parser.ast.ExtensionStatement;
import dev.neki.parser.ast.ObjectKind;
import dev.neki.parser.ast.ObjectName;
import dev.neki.parser.ast.ObjectStatement;
import dev.neki.parser.ast.OperatorStatement;
import dev.neki.parser.ast.RoleStatement;
import dev.neki.parser.ast.RoutineStatement;
import dev.neki.parser.ast.RuleStatement;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;

/**
 * The names of the objects that scripts have created and that a catalog does not hold, such as languages and event triggers. Only a
 * DROP of the object itself takes a name away, so a name that is missing is sure not to exist.
 */
final class DeclaredNames {
    private static final Map<ObjectKind, Set<String>> BUILT_IN = Map.of(
            ObjectKind.LANGUAGE, Set.of("sql", "plpgsql", "c", "internal"),
            ObjectKind.ACCESS_METHOD, Set.of("heap", "btree", "hash", "gist", "gin", "spgist", "brin"),
            ObjectKind.EVENT_TRIGGER, Set.of());

    private record Name(ObjectKind kind, String name) {}

    private final Set<Name> names = new HashSet<>();

    /** Whether each object of a kind is Postgres's own, an extension's, or a script's. A role may also be the server's. */
    static boolean lists(ObjectKind kind) {
        return BUILT_IN.containsKey(kind);
    }

    boolean has(ObjectKind kind, String name) {
        return names.contains(new Name(kind, name))
                || BUILT_IN.getOrDefault(kind, Set.of()).contains(name);
    }

    void follow(DdlStatement statement) {
        switch (statement) {
            case RoutineStatement.CreateLanguage create -> add(ObjectKind.LANGUAGE, create.name());
            case ExtensionStatement.CreateAccessMethod create -> add(ObjectKind.ACCESS_METHOD, create.name());
            case RuleStatement.CreateEventTrigger create -> add(ObjectKind.EVENT_TRIGGER, create.name());
            case OperatorStatement.CreateClass create -> add(ObjectKind.OPERATOR_CLASS, create.method());
            case RoleStatement.CreateRole create -> add(ObjectKind.ROLE, create.name());
            case RoleStatement.DropRole drop ->
                drop.roles().forEach(role -> names.remove(new Name(ObjectKind.ROLE, String.valueOf(role.name()))));
            case ObjectStatement.Drop drop -> drop.objects().forEach(object -> remove(drop.kind(), object));
            case ObjectStatement.Rename rename
            when remove(rename.kind(), rename.object()) -> add(rename.kind(), rename.newName());
            default -> {}
        }
    }

    /** Whether a script has made an operator class for an index method. Such classes are listed by their methods. */
    boolean hasOperatorClass(String method) {
        return has(ObjectKind.OPERATOR_CLASS, method);
    }

    private void add(ObjectKind kind, String name) {
        names.add(new Name(kind, name));
    }

    private boolean remove(ObjectKind kind, ObjectName object) {
        return object instanceof ObjectName.Named named
                && names.remove(new Name(kind, named.name().name()));
    }
}
