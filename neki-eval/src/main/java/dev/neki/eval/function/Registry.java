package dev.neki.eval.function;

import dev.neki.eval.Collation;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The table of functions, with shorthand for filling it. */
final class Registry {
    private final Map<Signature, List<Entry>> byName = new LinkedHashMap<>();
    private final Map<Signature, List<Entry>> bySymbol = new HashMap<>();

    private record Signature(String name, List<Integer> types) {}

    private record Entry(ScalarFunction function, Predicate<Collation> accepts) {}

    /** Adds an immutable function that gives its answer under the collations accepted. */
    void add(
            String name,
            String symbol,
            List<Integer> arguments,
            int result,
            Predicate<Collation> accepts,
            ScalarFunction.Body body) {
        add(new ScalarFunction(name, arguments, result, symbol, true, body), accepts);
    }

    void add(ScalarFunction function, Predicate<Collation> accepts) {
        Entry entry = new Entry(function, accepts);
        List<Integer> types = function.argumentTypes();
        byName.computeIfAbsent(new Signature(function.name(), types), unused -> new ArrayList<>())
                .add(entry);
        String symbol = function.symbol().equals("::") ? "::" + function.resultType() : function.symbol();
        bySymbol.computeIfAbsent(new Signature(symbol, types), unused -> new ArrayList<>())
                .add(entry);
    }

    void add(String name, String symbol, List<Integer> arguments, int result, ScalarFunction.Body body) {
        add(name, symbol, arguments, result, collation -> true, body);
    }

    /** Adds a function of one argument, whose Java class the body states. */
    @SuppressWarnings("unchecked") // The declared type decides the class of the value.
    <A> void unary(String name, String symbol, int argument, int result, Function<A, @Nullable Object> body) {
        add(name, symbol, List.of(argument), result, (values, context) -> body.apply((A) values[0]));
    }

    /** Adds a function of two arguments, whose Java classes the body states. */
    @SuppressWarnings("unchecked") // The declared types decide the classes of the values.
    <A, B> void binary(
            String name, String symbol, int left, int right, int result, BiFunction<A, B, @Nullable Object> body) {
        add(name, symbol, List.of(left, right), result, (values, context) -> body.apply((A) values[0], (B) values[1]));
    }

    Optional<ScalarFunction> byName(String name, List<Integer> types, Collation collation) {
        return first(byName.get(new Signature(name, types)), collation);
    }

    Optional<ScalarFunction> bySymbol(String symbol, List<Integer> types, Collation collation) {
        return first(bySymbol.get(new Signature(symbol, types)), collation);
    }

    Optional<ScalarFunction> cast(int source, int target) {
        return bySymbol("::" + target, List.of(source), Collation.NONE);
    }

    List<ScalarFunction> all(Collation collation) {
        return byName.values().stream()
                .flatMap(entries -> first(entries, collation).stream())
                .toList();
    }

    private static Optional<ScalarFunction> first(@Nullable List<Entry> entries, Collation collation) {
        for (Entry entry : entries == null ? List.<Entry>of() : entries) {
            if (entry.accepts().test(collation)) {
                return Optional.of(entry.function());
            }
        }
        return Optional.empty();
    }
}
