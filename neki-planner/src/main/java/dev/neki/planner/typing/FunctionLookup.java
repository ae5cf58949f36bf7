package dev.neki.planner.typing;

import dev.neki.planner.bound.Arguments;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.PgFunction;
import dev.neki.planner.plan.Routine;
import dev.neki.planner.typing.Overloads.Candidate;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;

/**
 * Finds the visible functions that a call's shape allows, given named, variadic and defaulted parameters.
 *
 * @param passesOutputs whether the call has an argument for each OUT parameter too, as a CALL has
 */
record FunctionLookup(Catalog catalog, List<String> schemas, boolean passesOutputs) {
    /** Returns the candidates. Two with the same types remain only where neither hides the other. */
    List<Candidate<PgFunction>> candidates(String name, int count, Arguments notation) {
        Comparator<PgFunction> precedence = Comparator.<PgFunction>comparingInt(each -> schemas.indexOf(each.schema()))
                .thenComparing(each -> spreads(each, count, notation));
        Map<List<Integer>, List<PgFunction>> byTypes = new LinkedHashMap<>();
        for (PgFunction function : catalog.functions(name)) {
            if (schemas.contains(function.schema())) {
                declaredTypes(function, count, notation)
                        .ifPresent(types -> byTypes.computeIfAbsent(types, key -> new ArrayList<>())
                                .add(function));
            }
        }
        List<Candidate<PgFunction>> candidates = new ArrayList<>();
        byTypes.forEach((types, functions) -> {
            PgFunction first = Collections.min(functions, precedence);
            functions.stream()
                    .filter(function -> precedence.compare(function, first) == 0)
                    .forEach(function -> candidates.add(new Candidate<>(function, types)));
        });
        return candidates;
    }

    private List<PgFunction.Parameter> passed(PgFunction function) {
        return Routine.parametersOf(function).stream()
                .filter(parameter -> passesOutputs || parameter.mode().isInput())
                .toList();
    }

    private List<Integer> passedTypes(PgFunction function) {
        return passesOutputs
                ? passed(function).stream().map(PgFunction.Parameter::type).toList()
                : function.argumentTypes();
    }

    private boolean spreads(PgFunction function, int count, Arguments notation) {
        return function.variadic() != 0
                && !notation.variadic()
                && count >= passedTypes(function).size();
    }

    private Optional<List<Integer>> declaredTypes(PgFunction function, int count, Arguments notation) {
        List<Integer> declared = passedTypes(function);
        if (!notation.names().isEmpty()) {
            return spreads(function, count, notation) ? Optional.empty() : namedTypes(function, count, notation);
        }
        if (spreads(function, count, notation)) {
            List<Integer> types = new ArrayList<>(declared.subList(0, declared.size() - 1));
            types.addAll(Collections.nCopies(count - types.size(), function.variadic()));
            return Optional.of(types);
        }
        boolean enough = count <= declared.size() && count + function.defaultCount() >= declared.size();
        return enough ? Optional.of(declared.subList(0, count)) : Optional.empty();
    }

    private Optional<List<Integer>> namedTypes(PgFunction function, int count, Arguments notation) {
        List<Integer> declared = passedTypes(function);
        List<String> names =
                passed(function).stream().map(PgFunction.Parameter::name).toList();
        List<Integer> positions = new ArrayList<>(
                IntStream.range(0, count - notation.names().size()).boxed().toList());
        for (String name : notation.names()) {
            int position = names.indexOf(name);
            if (position < 0 || positions.contains(position)) {
                return Optional.empty();
            }
            positions.add(position);
        }
        boolean complete = count <= declared.size()
                && IntStream.range(0, declared.size() - function.defaultCount()).allMatch(positions::contains);
        return complete ? Optional.of(positions.stream().map(declared::get).toList()) : Optional.empty();
    }
}
