package dev.neki.server.engine.context;

import java.util.HashMap;
import java.util.Map;
import java.util.function.Supplier;

/** Objects of which a session has one each, such as its {@code currval}s. DISCARD ALL forgets them. */
public final class SessionLocals {
    private final Map<Class<?>, Object> byType = new HashMap<>();

    /** Returns the one object of this type, making it if need be. */
    public <T> T get(Class<T> type, Supplier<T> initial) {
        Object known = byType.get(type);
        if (known == null) {
            known = initial.get();
            byType.put(type, known);
        }
        return type.cast(known);
    }

    public void clear() {
        byType.clear();
    }
}
