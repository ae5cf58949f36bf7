package dev.neki.server.engine.admin;

import dev.neki.parser.ast.FunctionCall;
import dev.neki.parser.ast.QualifiedName;
import dev.neki.parser.ast.Statement;
import dev.neki.parser.ast.TableRef;
import dev.neki.parser.ast.Trees;
import dev.neki.planner.catalog.Placements;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Finds what a statement names in the schema {@code __neki}. */
public final class AdminNames {
    private AdminNames() {}

    /** Returns the names of the functions and relations. */
    public static Set<String> in(Statement statement, String sql) {
        if (!sql.contains("__")) {
            return Set.of();
        }
        return Stream.concat(
                        Trees.findAll(statement, FunctionCall.class).stream().map(FunctionCall::name),
                        Trees.findAll(statement, TableRef.class).stream().map(TableRef::name))
                .filter(name -> Placements.INTERNAL_SCHEMA.equals(name.schema()))
                .map(QualifiedName::name)
                .collect(Collectors.toSet());
    }
}
