package dev.neki.server.engine.executor;

import dev.neki.parser.ast.ObjectKind;
import dev.neki.parser.ast.ObjectStatement;
import dev.neki.parser.ast.Statement;
import dev.neki.pgwire.ColumnDescription;
import dev.neki.pgwire.PostgresException;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.PgFunction;
import dev.neki.planner.plan.Routine;
import dev.neki.server.engine.context.Names;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Guards interpreted code's values of {@code regclass} and its kin. Postgres keeps such a value as an OID, and the router
 * as the object's name. So once the code has read one, it is refused if a name comes to mean another object.
 */
final class HeldObjectNames {
    private @Nullable Names since;

    /** Takes note of the columns of rows that the code has read. */
    void read(List<ColumnDescription> columns, Names names) {
        Catalog catalog = names.schema().catalog();
        if (since == null && columns.stream().anyMatch(column -> namesAnObject(column.typeOid(), catalog))) {
            since = names;
        }
    }

    /** Throws if a statement of the code has changed what a name means. */
    void check(Statement statement, Supplier<Names> current) {
        if (since == null) {
            return;
        }
        Names now = current.get();
        if ((statement instanceof ObjectStatement.Rename rename && rename.kind() != ObjectKind.COLUMN)
                || !now.searchPath().equals(since.searchPath())
                || (now.schema().identity() != since.schema().identity()
                        && relationsDiffer(
                                since.schema().catalog(), now.schema().catalog()))) {
            throw PostgresException.unsupported(
                    "code that the router runs cannot change what a name means once it has read a regclass or its kin",
                    "Cast the value to oid or text where it is read, or rename in a statement of its own.");
        }
    }

    /** Throws if a routine has another search path than its caller, and returns such a value or takes an array of them. */
    static void requireSameMeaning(PgFunction routine, Names outside, Names inside) {
        Catalog catalog = inside.schema().catalog();
        if (Stream.concat(
                                Routine.parametersOf(routine).stream()
                                        .filter(parameter -> parameter.mode().isOutput()
                                                || !catalog.type(parameter.type())
                                                        .name()
                                                        .startsWith("reg"))
                                        .map(PgFunction.Parameter::type),
                                Stream.of(routine.result()))
                        .anyMatch(type -> namesAnObject(type, catalog))
                && !outside.path().equals(inside.path())) {
            throw PostgresException.unsupported(
                    "a routine with a search path of its own cannot return a regclass or its kin, or take an array of them",
                    "Pass the qualified name as text.");
        }
    }

    private static boolean namesAnObject(int oid, Catalog catalog) {
        return catalog.findType(oid)
                .map(type -> catalog.baseType(type.isArray() ? type.element() : oid))
                .filter(type -> type.isBuiltIn() && type.name().startsWith("reg"))
                .isPresent();
    }

    /** Whether a relation has another name now, or has gone and left its name to another. */
    private static boolean relationsDiffer(Catalog before, Catalog after) {
        return before.userObjects().relations().stream()
                .anyMatch(old -> after.relation(old.schema(), old.name())
                        .map(named -> named.oid() != old.oid())
                        .orElseGet(() -> after.findRelation(old.oid()).isPresent()));
    }
}
