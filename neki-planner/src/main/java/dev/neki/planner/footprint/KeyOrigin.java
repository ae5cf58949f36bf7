package dev.neki.planner.footprint;

import dev.neki.planner.bound.Scalar;
import java.util.LinkedHashSet;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Where a value comes from: it equals one of the terms, and hashes as that does.
 *
 * @param mayBeNull whether it may also be NULL when no term is
 * @param exact whether it is the term's very value, in the term's type. {@code 1.0} equals {@code 1}, but its text differs
 */
record KeyOrigin(Set<KeyTerm> terms, boolean mayBeNull, boolean exact) {
    static final KeyOrigin NULL = new KeyOrigin(Set.of(), true, true);

    static KeyOrigin of(KeyTerm term) {
        return new KeyOrigin(Set.of(term), false, true);
    }

    /** Returns the origin of a value that comes from either. Null stands for an origin that is not known. */
    static @Nullable KeyOrigin either(@Nullable KeyOrigin first, @Nullable KeyOrigin second) {
        if (first == null || second == null) {
            return null;
        }
        Set<KeyTerm> terms = new LinkedHashSet<>(first.terms);
        terms.addAll(second.terms);
        return new KeyOrigin(terms, first.mayBeNull || second.mayBeNull, first.exact && second.exact);
    }

    KeyOrigin orNull() {
        return new KeyOrigin(terms, true, exact);
    }

    /** Returns the origin of a value for which {@code =} with this one has been true. */
    KeyOrigin equalValue() {
        return new KeyOrigin(terms, false, false);
    }

    /** Returns the one expression that gives the value wherever it is not NULL, if there is one. */
    Optional<Scalar> expression() {
        return exact && terms.size() == 1 && terms.iterator().next() instanceof KeyTerm.Computed computed
                ? Optional.of(computed.value())
                : Optional.empty();
    }

    /** Returns the terms that the router can compute. */
    KeyedFootprint.Values values() {
        return new KeyedFootprint.Values(
                terms.stream()
                        .flatMap(term -> term instanceof KeyTerm.Computed computed
                                ? Stream.of(computed.value())
                                : Stream.empty())
                        .toList(),
                terms.stream()
                        .flatMap(term -> term instanceof KeyTerm.ElementOf elements
                                ? Stream.of(elements.array())
                                : Stream.empty())
                        .toList());
    }
}
