package dev.neki.server.engine.executor;

import com.google.common.base.CharMatcher;
import dev.neki.eval.type.Oid;
import dev.neki.parser.ast.ObjectName;
import dev.neki.parser.ast.ObjectStatement;
import dev.neki.parser.ast.Statement;
import dev.neki.pgwire.PostgresException;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.PgFunction;
import dev.neki.planner.catalog.PgType;
import dev.neki.planner.catalog.Relation;
import dev.neki.server.engine.context.Names;
import dev.neki.server.engine.routine.RoutineHost;
import java.util.HashSet;
import java.util.Set;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Guards interpreted code's values of {@code regclass} and its kin. Postgres keeps such a value as an OID, and the router
 * as the object's name. So the code may not use one whose name has since come to mean another object, or none.
 */
final class HeldObjectNames {
    private static final CharMatcher QUOTES = CharMatcher.anyOf("\"\\");

    private final Set<String> changedNames = new HashSet<>();
    private @Nullable Names seen;
    private boolean pathHasChanged;

    /** Takes note of the types of values that the code has read, or has been given. */
    void hold(IntStream types, Names names) {
        if (seen == null
                && types.anyMatch(type -> namesAnObject(type, names.schema().catalog()))) {
            seen = names;
        }
    }

    /** Takes note of the names whose meaning a statement of the code has changed. */
    void follow(Statement statement, Supplier<Names> current) {
        Names before = seen;
        if (before == null) {
            return;
        }
        Names now = current.get();
        pathHasChanged |= !now.searchPath().equals(before.searchPath());
        if (statement instanceof ObjectStatement.Rename rename) {
            simpleName(rename.object()).forEach(changedNames::add);
        }
        if (now.schema().identity() != before.schema().identity()) {
            changedRelations(before.schema().catalog(), now.schema().catalog())
                    .forEach(relation -> changedNames.add(relation.name()));
        }
        seen = now;
    }

    /** Returns the name of an object of a kind that one of these types can name. */
    private static Stream<String> simpleName(ObjectName object) {
        return switch (object) {
            case ObjectName.Named named -> Stream.of(named.name().name());
            case ObjectName.Relation relation ->
                Stream.of(relation.table().name().name());
            case ObjectName.Routine routine -> Stream.of(routine.name().name());
            case ObjectName.Aggregate aggregate -> Stream.of(aggregate.name().name());
            default -> Stream.empty();
        };
    }

    boolean hasChanges() {
        return pathHasChanged || !changedNames.isEmpty();
    }

    /** Throws if a value has a name that may no longer mean its object. */
    void requireCurrent(int type, @Nullable String text) {
        Names names = seen;
        if (names != null
                && text != null
                && hasChanges()
                && (pathHasChanged || changedNames.stream().anyMatch(name -> mentions(text, name)))
                && namesAnObject(type, names.schema().catalog())) {
            throw outdated();
        }
    }

    private static PostgresException outdated() {
        return RoutineHost.outdatedValue("what the name in a regclass or its kin means");
    }

    /** Quotes, and the escapes of arrays and rows, are ignored on both sides. */
    private static boolean mentions(String text, String name) {
        return Pattern.compile("(?<!\\w)" + Pattern.quote(QUOTES.removeFrom(name)) + "(?!\\w)")
                .matcher(QUOTES.removeFrom(text))
                .find();
    }

    /** Throws if a routine has another search path than its caller, and takes or returns such a value in a row or a domain. */
    static void requireSameMeaning(PgFunction routine, Names outside, Names inside) {
        Catalog catalog = inside.schema().catalog();
        Stream<Integer> whole = Stream.concat(routine.argumentTypes().stream(), Stream.of(routine.result()));
        Stream<Integer> fields = routine.result() == Oid.RECORD
                ? routine.outputs().stream().map(PgFunction.Parameter::type)
                : Stream.empty();
        if (Stream.concat(whole.filter(type -> !Catalog.isBuiltInOid(type)), fields)
                        .anyMatch(type -> namesAnObject(type, catalog))
                && !outside.path().equals(inside.path())) {
            throw outdated();
        }
    }

    private static boolean namesAnObject(int oid, Catalog catalog) {
        return catalog.findType(oid)
                .map(type -> catalog.baseType(type.isArray() ? type.element() : oid))
                .filter(type -> type.kind() == PgType.Kind.COMPOSITE
                        ? catalog.findRelation(type.relation()).stream()
                                .flatMap(row -> row.columns().stream())
                                .anyMatch(column -> namesAnObject(column.type(), catalog))
                        : type.isBuiltIn() && type.name().startsWith("reg"))
                .isPresent();
    }

    /** Returns the relations that have another name now, or have gone and left their name to another. */
    private static Stream<Relation> changedRelations(Catalog before, Catalog after) {
        return before.userObjects().relations().stream()
                .filter(old -> after.relation(old.schema(), old.name())
                        .map(named -> named.oid() != old.oid())
                        .orElseGet(() -> after.findRelation(old.oid()).isPresent()));
    }
}
