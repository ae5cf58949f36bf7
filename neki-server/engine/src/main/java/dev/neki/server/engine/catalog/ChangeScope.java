package dev.neki.server.engine.catalog;

import com.google.common.collect.Sets;
import dev.neki.parser.ast.AlterTable;
import dev.neki.parser.ast.CreateFunction;
import dev.neki.parser.ast.CreateIndex;
import dev.neki.parser.ast.CreateTable;
import dev.neki.parser.ast.CreateTrigger;
import dev.neki.parser.ast.CreateView;
import dev.neki.parser.ast.ObjectKind;
import dev.neki.parser.ast.ObjectName;
import dev.neki.parser.ast.ObjectStatement;
import dev.neki.parser.ast.PrivilegeStatement;
import dev.neki.parser.ast.QualifiedName;
import dev.neki.parser.ast.RelationStatement;
import dev.neki.parser.ast.RoutineStatement;
import dev.neki.parser.ast.RuleStatement;
import dev.neki.parser.ast.Statement;
import dev.neki.parser.ast.TableAction;
import dev.neki.parser.ast.Truncate;
import dev.neki.parser.ast.TypeStatement;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Says that a transaction's DDL has changed only the objects that it has locked, and those with some names. A load then need not
 * look at the rest of the catalog.
 *
 * <p>That does not hold for a RENAME, which changes how other objects are printed, nor for a CASCADE, which can take a check
 * from a domain without locking it. So only the statements that are listed here have a scope.
 *
 * @param names without their schemas, so that no search path has to be followed
 */
public record ChangeScope(Set<String> names) {
    /** The scope of statements that lock all that they change. */
    public static final ChangeScope LOCKED = new ChangeScope(Set.of());

    /** Returns the scope of a statement, or null if it may change anything. */
    public static @Nullable ChangeScope of(@Nullable Statement statement) {
        return switch (statement) {
            case CreateTable table -> LOCKED;
            case CreateView view -> LOCKED;
            case CreateTrigger trigger -> LOCKED;
            case Truncate truncate -> LOCKED;
            case RelationStatement.CreateSequence sequence -> LOCKED;
            case RelationStatement.AlterSequence sequence -> LOCKED;
            case RuleStatement.CreatePolicy policy -> LOCKED;
            case RuleStatement.AlterPolicy policy -> LOCKED;
            case TypeStatement.CreateComposite composite -> LOCKED;
            case ObjectStatement.Comment comment -> LOCKED;
            case CreateIndex index when !index.concurrently() -> LOCKED;
            case AlterTable alter when alter.actions().stream().noneMatch(ChangeScope::reachesFurther) -> LOCKED;
            case ObjectStatement.Drop drop
            when !drop.cascade() && !drop.concurrently() && isPlain(drop.kind()) -> LOCKED;
            case CreateFunction function when !mayMakeShellType(function) -> named(Stream.of(function.name()));
            case RoutineStatement.AlterFunction function ->
                named(Stream.of(function.routine().name()));
            case TypeStatement.CreateEnum type -> named(Stream.of(type.name()));
            case TypeStatement.CreateDomain domain -> named(Stream.of(domain.name()));
            case ObjectStatement.SetOwner owner when isPlain(owner.kind()) -> listed(List.of(owner.object()));
            case PrivilegeStatement.Grant grant -> granted(grant.target());
            case PrivilegeStatement.Revoke revoke -> granted(revoke.target());
            case null, default -> null;
        };
    }

    /** Returns the scope of both. */
    public ChangeScope and(ChangeScope other) {
        return new ChangeScope(Sets.union(names, other.names).immutableCopy());
    }

    /** A function in C or of the server's own may return a type that does not exist yet, which Postgres then makes. */
    private static boolean mayMakeShellType(CreateFunction function) {
        return Set.of("c", "internal").contains(function.language());
    }

    private static boolean reachesFurther(TableAction action) {
        return (action instanceof TableAction.DropColumn column && column.cascade())
                || (action instanceof TableAction.DropConstraint constraint && constraint.cascade())
                || (action instanceof TableAction.DetachPartition detach && detach.step() != null);
    }

    private static boolean isPlain(ObjectKind kind) {
        return switch (kind) {
            case TABLE, VIEW, MATERIALIZED_VIEW, SEQUENCE, INDEX, TRIGGER, POLICY, TYPE, DOMAIN, FUNCTION, PROCEDURE ->
                true;
            default -> false;
        };
    }

    private static @Nullable ChangeScope granted(PrivilegeStatement.Target target) {
        return target instanceof PrivilegeStatement.Listed listed && isPlain(listed.kind())
                ? listed(listed.objects())
                : null;
    }

    private static @Nullable ChangeScope listed(List<ObjectName> objects) {
        List<QualifiedName> names =
                objects.stream().flatMap(ChangeScope::nameOf).toList();
        return names.size() == objects.size() ? named(names.stream()) : null;
    }

    private static Stream<QualifiedName> nameOf(ObjectName object) {
        return switch (object) {
            case ObjectName.Named named -> Stream.of(named.name());
            case ObjectName.Relation relation -> Stream.of(relation.table().name());
            case ObjectName.Routine routine -> Stream.of(routine.name());
            default -> Stream.empty();
        };
    }

    private static ChangeScope named(Stream<QualifiedName> objects) {
        return new ChangeScope(objects.map(QualifiedName::name).collect(Collectors.toSet()));
    }
}
