package dev.neki.server.plpgsql;

import dev.neki.pgwire.SqlState;
import dev.neki.planner.catalog.Catalog;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The names that a block, a loop or a routine declares, inside those of the scopes around it. */
final class Scope {
    private final @Nullable Scope outer;
    private final @Nullable String label;
    private final Map<String, Variable> variables = new LinkedHashMap<>();

    /**
     * A variable that a dotted name begins with.
     *
     * @param fields the rest of the name
     */
    record Match(Variable variable, List<String> fields) {}

    Scope(@Nullable Scope outer, @Nullable String label) {
        this.outer = outer;
        this.label = label;
    }

    Scope inner(@Nullable String innerLabel) {
        return new Scope(this, innerLabel);
    }

    /** Returns the scope as it is now, without the names that are declared in it later. */
    Scope soFar() {
        Scope copy = new Scope(outer, label);
        copy.variables.putAll(variables);
        return copy;
    }

    Variable declare(Variable variable) {
        alias(variable.name(), variable);
        return variable;
    }

    /** Returns the variables of this scope and of those around it, in the order of their declaration. */
    List<Variable> declared() {
        return Stream.concat(outer == null ? Stream.empty() : outer.declared().stream(), variables.values().stream())
                .toList();
    }

    void alias(String name, Variable variable) {
        variables.put(name, variable);
    }

    /** Finds {@code variable} or {@code label.variable}, innermost first. Only a row may have more names after it. */
    Optional<Match> find(List<String> name, Catalog catalog) {
        for (Scope scope = this; scope != null; scope = scope.outer) {
            int longest = name.size() > 1 && name.getFirst().equals(scope.label) ? 2 : 1;
            for (int used = 1; used <= longest; used++) {
                Variable variable = scope.variables.get(name.get(used - 1));
                if (variable != null && (used == name.size() || variable.type().isRow(catalog))) {
                    return Optional.of(new Match(variable, name.subList(used, name.size())));
                }
            }
        }
        return Optional.empty();
    }

    Match require(List<String> name, Catalog catalog) {
        return find(name, catalog)
                .orElseThrow(() ->
                        Errors.of(SqlState.SYNTAX_ERROR, "\"" + String.join(".", name) + "\" is not a known variable"));
    }
}
