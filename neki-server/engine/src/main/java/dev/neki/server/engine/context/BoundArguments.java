package dev.neki.server.engine.context;

import dev.neki.planner.plan.Arguments;
import dev.neki.server.coordinator.call.Bindings;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Shows the parameters of a Bind message to the planner's shard selectors. */
@FunctionalInterface
public interface BoundArguments extends Arguments {
    static Arguments of(Bindings bindings) {
        BoundArguments arguments = () -> bindings;
        return arguments;
    }

    /** Shows the values of these settings too. */
    static Arguments of(Bindings bindings, Map<String, String> settings) {
        return new BoundArguments() {
            @Override
            public Bindings bindings() {
                return bindings;
            }

            @Override
            public @Nullable String setting(String name) {
                return settings.get(name);
            }
        };
    }

    Bindings bindings();

    @Override
    default int count() {
        return bindings().count();
    }

    @Override
    default boolean isBinary(int index) {
        return bindings().isBinary(index);
    }

    @Override
    default byte @Nullable [] value(int index) {
        return bindings().value(index);
    }
}
