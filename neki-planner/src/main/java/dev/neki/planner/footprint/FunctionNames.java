package dev.neki.planner.footprint;

import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/** A set of functions, by their names or by how their names start. */
record FunctionNames(Set<String> names, List<String> prefixes) {
    /** Takes names with white space between them. One that ends with a star stands for all that start so. */
    static FunctionNames of(String list) {
        List<String> words = List.of(list.strip().split("\\s+"));
        return new FunctionNames(
                words.stream().filter(word -> !word.endsWith("*")).collect(Collectors.toUnmodifiableSet()),
                words.stream()
                        .filter(word -> word.endsWith("*"))
                        .map(word -> word.substring(0, word.length() - 1))
                        .toList());
    }

    boolean contains(String name) {
        return names.contains(name) || prefixes.stream().anyMatch(name::startsWith);
    }
}
