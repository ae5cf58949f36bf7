package dev.neki.server.engine.plan;

import dev.neki.server.coordinator.call.Bindings;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;

/** Reads the calls of a SELECT that only calls {@code set_config}, so that they can run as SET does. */
public final class SetConfigCalls {
    /** Each call takes up to three columns, of which Postgres allows 1,664. */
    private static final int MAX_CALLS = 500;

    private SetConfigCalls() {}

    /** One call. The setting's name is spelled as the client has it. */
    public record Call(String written, String value, boolean local) {
        /** Returns the name in lower case. */
        public String name() {
            return written.toLowerCase(Locale.ROOT);
        }
    }

    /** Returns the calls with these parameters, or nothing if they must run as any other query does. */
    static Optional<CommandPlan> of(ConstantCalls statement, Bindings bindings) {
        List<List<String>> arguments = statement.arguments(bindings);
        if (arguments == null
                || arguments.size() > MAX_CALLS
                || !arguments.stream().allMatch(call -> Set.of("true", "false").contains(call.get(2)))) {
            return Optional.empty();
        }
        List<Call> calls = arguments.stream()
                .map(call -> new Call(call.get(0), call.get(1), call.get(2).equals("true")))
                .toList();
        return calls.stream().anyMatch(call -> call.name().equals("seed"))
                ? Optional.empty()
                : Optional.of(new CommandPlan.SetConfig(calls));
    }
}
