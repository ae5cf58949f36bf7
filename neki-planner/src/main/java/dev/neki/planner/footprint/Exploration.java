package dev.neki.planner.footprint;

import dev.neki.parser.ast.Statement;
import dev.neki.planner.catalog.PgFunction;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.footprint.Footprint.Trait;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.Deque;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A footprint that is being collected, with a queue of what is still to be read: chains of calls cost no stack. */
final class Exploration {
    private static final int MAX_CALLS = 64;

    private final Set<Relation> reads = new LinkedHashSet<>();
    private final Set<Relation> writes = new LinkedHashSet<>();
    private final Set<Relation> anywhere = new LinkedHashSet<>();
    private final Set<Trait> traits = EnumSet.noneOf(Trait.class);
    private final Set<String> settings = new LinkedHashSet<>();
    private final Set<Statement> definitions = new LinkedHashSet<>();
    private final Set<List<?>> seen = new HashSet<>();
    private final Deque<Runnable> pending = new ArrayDeque<>();
    private final Set<KeyedFootprint.Use> keys = new LinkedHashSet<>();
    private final Map<Integer, Set<Object>> calls = new HashMap<>();
    private final Set<PgFunction> routines = new HashSet<>();
    private final Set<String> views = new HashSet<>();
    private final Set<Object> violatedKeys = new HashSet<>();
    private final Set<Object> mendedKeys = new HashSet<>();
    private final boolean choosesShard;
    private boolean seesIsolation;
    private boolean raisesNotices;

    /** Takes whether the shard is yet to be chosen, by the keys that the code turns out to use. */
    Exploration(boolean choosesShard) {
        this.choosesShard = choosesShard;
    }

    boolean choosesShard() {
        return choosesShard;
    }

    /** Tells whether a function may be followed for these inputs too. A recursive one can compute new keys without end. */
    boolean admits(PgFunction function, Object inputs) {
        Set<Object> known = calls.computeIfAbsent(function.oid(), first -> new HashSet<>());
        return known.contains(inputs) || (known.size() < MAX_CALLS && known.add(inputs));
    }

    void use(KeyedFootprint.Use key) {
        keys.add(key);
    }

    List<KeyedFootprint.Use> keys() {
        return List.copyOf(keys);
    }

    /** Queues a step, unless one with this key has been. */
    void once(List<?> key, Runnable step) {
        if (seen.add(key)) {
            pending.add(step);
        }
    }

    void read(Relation table, boolean byOwnKey) {
        reads.add(table);
        if (!byOwnKey) {
            anywhere.add(table);
        }
    }

    void write(Relation table, boolean byOwnKey) {
        writes.add(table);
        if (!byOwnKey) {
            anywhere.add(table);
        }
    }

    /** Takes a unique index or a foreign key that spans shards. */
    void mayViolate(Object key) {
        violatedKeys.add(key);
    }

    void mayMend(Object key) {
        mendedKeys.add(key);
    }

    void enter(PgFunction routine) {
        routines.add(routine);
    }

    Set<PgFunction> routines() {
        return Collections.unmodifiableSet(routines);
    }

    void enterView(String query) {
        views.add(query);
    }

    Set<String> views() {
        return Collections.unmodifiableSet(views);
    }

    void define(Statement ddl) {
        traits.add(Trait.DDL);
        definitions.add(ddl);
    }

    void noteNotice() {
        raisesNotices = true;
    }

    void noteSeesIsolation() {
        seesIsolation = true;
    }

    /** Whether code has been met that could tell REPEATABLE READ from READ COMMITTED. */
    boolean seesIsolation() {
        return seesIsolation;
    }

    void add(Trait trait) {
        traits.add(trait);
    }

    /** Notes the change of a setting, whose name is null if it is not known. */
    void set(@Nullable String setting) {
        traits.add(Trait.SETTINGS);
        if (setting == null) {
            traits.add(Trait.UNNAMED_SETTINGS);
        } else {
            settings.add(setting.toLowerCase(Locale.ROOT));
        }
    }

    Footprint finish() {
        while (!pending.isEmpty()) {
            pending.remove().run();
        }
        if ((raisesNotices && !violatedKeys.isEmpty()) || !Collections.disjoint(violatedKeys, mendedKeys)) {
            traits.add(Trait.PROMPT_KEY_CHECKS);
        }
        return new Footprint(
                Collections.unmodifiableSet(reads),
                Collections.unmodifiableSet(writes),
                Collections.unmodifiableSet(anywhere),
                Collections.unmodifiableSet(traits),
                Collections.unmodifiableSet(settings),
                Collections.unmodifiableSet(definitions));
    }
}
