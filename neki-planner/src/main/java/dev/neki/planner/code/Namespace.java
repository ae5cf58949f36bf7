package dev.neki.planner.code;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The variables of one block or loop, inside those of the blocks around it. */
final class Namespace {
    private final @Nullable Namespace outer;
    private final @Nullable String label;
    private final Map<String, Variable> variables = new HashMap<>();

    /** A variable, and the rest of the name, which selects its fields. */
    record Found(Variable variable, List<String> rest) {}

    Namespace(@Nullable Namespace outer, @Nullable String label) {
        this.outer = outer;
        this.label = label;
    }

    void put(String name, Variable variable) {
        variables.put(name, variable);
    }

    /** Resolves a name as PL/pgSQL does: at each level, first as a variable and then as a label and a variable. */
    Optional<Found> find(List<String> name) {
        return startingAt(name, 0)
                .or(() -> name.size() > 1 && name.getFirst().equals(label) ? startingAt(name, 1) : Optional.empty())
                .or(() -> outer == null ? Optional.empty() : outer.find(name));
    }

    private Optional<Found> startingAt(List<String> name, int start) {
        List<String> rest = name.subList(start + 1, name.size());
        return Optional.ofNullable(variables.get(name.get(start)))
                .filter(variable -> rest.isEmpty() || variable.mayBeRow())
                .map(variable -> new Found(variable, rest));
    }
}
