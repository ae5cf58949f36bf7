package dev.neki.server.engine.placement;

import static java.util.Objects.requireNonNull;

import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.coordinator.call.ShardCall;
import dev.neki.server.coordinator.call.ShardCall.Trait;
import dev.neki.server.engine.context.ExecutionContext;
import dev.neki.topology.ShardId;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;

/**
 * Runs the router's own statements in the client's transaction under temporarily changed settings. If the work fails,
 * the rollback restores them.
 */
public final class RawAccess {
    /** Under these, a value's text reads back as the same value. */
    private static final Map<String, String> EXACT_TEXT = Map.of(
            "extra_float_digits",
            "3",
            "datestyle",
            "ISO",
            "intervalstyle",
            "postgres",
            "array_nulls",
            "on",
            "xmloption",
            "content");

    /** No trigger fires, and a policy that would hide rows is an error. */
    private static final Map<String, String> SILENT =
            Map.of("session_replication_role", "replica", "row_security", "off");

    private RawAccess() {}

    /** Runs work in which a policy that would hide rows is an error. */
    public static <T> T withoutRowSecurity(ExecutionContext context, Supplier<T> work) {
        return with(context, Map.of("row_security", "off"), work);
    }

    /**
     * Runs an operator's work with triggers and row security off. It also suspends the triggers that maintain cross-shard keys, since moving rows changes no
     * key.
     */
    static <T> T moving(ExecutionContext context, Supplier<T> work) {
        set(context, List.of("__neki.raw_rows"), List.of("on"));
        T result = with(context, SILENT, work);
        set(context, List.of("__neki.raw_rows"), List.of("off"));
        return result;
    }

    /** Runs work under settings in which every value survives a round trip through text. */
    public static <T> T withExactText(ExecutionContext context, Supplier<T> work) {
        return with(context, EXACT_TEXT, work);
    }

    /** Runs work that needs the shards' notices, whatever the client's {@code client_min_messages} is. */
    public static <T> T withNotices(ExecutionContext context, Supplier<T> work) {
        return with(context, Map.of("client_min_messages", "notice"), work);
    }

    private static <T> T with(ExecutionContext context, Map<String, String> settings, Supplier<T> work) {
        List<String> names = List.copyOf(settings.keySet());
        ShardId first = context.schema().topology().authoritativeShard();
        String show =
                String.join("; ", names.stream().map(name -> "SHOW " + name).toList());
        List<String> before = context.shards().run(ShardCall.script(first, show).with(Trait.ANY_EPOCH)).text().stream()
                .map(row -> requireNonNull(row.getFirst()))
                .toList();
        set(
                context,
                names,
                names.stream().map(name -> requireNonNull(settings.get(name))).toList());
        T result = work.get();
        set(context, names, before);
        return result;
    }

    private static void set(ExecutionContext context, List<String> names, List<String> values) {
        List<String> calls = new ArrayList<>();
        for (int index = 0; index < names.size(); index++) {
            calls.add("__neki.set_local($1, '" + names.get(index) + "', $" + (index + 2) + ")");
        }
        Bindings bindings = Bindings.withPermit(values.toArray(String[]::new));
        context.shards()
                .runAll(context.schema().topology().shards().stream()
                        .map(shard -> ShardCall.read(shard, "SELECT " + String.join(", ", calls), bindings)
                                .with(Trait.DRAINED)
                                .with(Trait.SECRET)
                                .with(Trait.ANY_EPOCH))
                        .toList());
    }
}
