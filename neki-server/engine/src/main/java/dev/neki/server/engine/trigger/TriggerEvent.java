package dev.neki.server.engine.trigger;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import dev.neki.pgwire.PostgresException;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.catalog.TablePlacement;
import dev.neki.planner.catalog.Trigger;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.coordinator.call.ShardCall;
import dev.neki.server.coordinator.call.ShardResult;
import dev.neki.server.engine.context.ExecutionContext;
import dev.neki.server.engine.context.Names;
import dev.neki.server.engine.context.TriggerCall;
import dev.neki.topology.Placement;
import dev.neki.topology.ShardId;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The call of a trigger that a shard has diverted.
 *
 * @param unusedAnswer whether it is no event, but an answer of the router's that no trigger has asked for
 */
public record TriggerEvent(ShardId shard, TriggerCall call, boolean unusedAnswer) {
    private static final String TAKE = "SELECT __neki.take_trigger_events($1, $2, $3, $4)";
    private static final ObjectMapper JSON = new ObjectMapper(JsonFactory.builder()
            .streamReadConstraints(StreamReadConstraints.builder()
                    .maxStringLength(Integer.MAX_VALUE)
                    .build())
            .build());

    /** Returns the call that takes a statement's events from a round on, from a shard that must still have been told these words. */
    static ShardCall take(ShardId shard, long statement, long round, String words) {
        return ShardCall.write(shard, TAKE, Bindings.withPermit(Long.toString(statement), Long.toString(round), words))
                .with(ShardCall.Trait.SECRET)
                .with(ShardCall.Trait.ANY_EPOCH);
    }

    /** Reads the rows of that call. */
    static List<TriggerEvent> read(ShardId shard, ShardResult taken, ExecutionContext context) {
        return taken.text().stream()
                .map(row -> of(shard, parse(requireNonNull(row.getFirst())), context))
                .toList();
    }

    /** Returns the answers to some calls as {@code answer_triggers} takes them. */
    static String answers(Map<TriggerCall, Optional<String>> answers) {
        ArrayNode all = JSON.createArrayNode();
        answers.forEach((call, row) -> all.addArray()
                .add(Names.sql(call.table()))
                .add(call.trigger().name())
                .add(call.operation())
                .add(requireNonNullElse(call.oldRow(), ""))
                .add(row.orElse(null)));
        return all.toString();
    }

    /**
     * Refuses to run the trigger as any role but those that have written, or the owner of a table that a key's action
     * writes. Code that the router has not seen, such as a statistics expression, can forge an event.
     */
    void requireRoleAmong(Set<String> writers) {
        boolean byAction = call.role().equals(call.table().owner())
                && call.table().foreignKeys().stream()
                        .anyMatch(key ->
                                key.onDelete().changesRows() || key.onUpdate().changesRows());
        if (!unusedAnswer && !byAction && !writers.contains(call.role())) {
            throw unexpected();
        }
    }

    PostgresException unexpected() {
        return PostgresException.unsupported(
                "code on a shard has fired a trigger of \"" + call.table().name()
                        + "\" in a write whose triggers the router runs",
                "Run that code in a statement of its own.");
    }

    /** Whether the same event comes from another shard too, because all copies of a reference table have it. */
    boolean isFromCopy(ExecutionContext context) {
        TablePlacement placement = context.schema().placements().of(call.table());
        return placement.placement() instanceof Placement.Reference
                && !placement.shards().getFirst().equals(shard);
    }

    private static TriggerEvent of(ShardId shard, JsonNode event, ExecutionContext context) {
        String name = event.path("name").asText();
        Relation table = context.schema()
                .catalog()
                .relation(event.path("schema").asText(), event.path("table").asText())
                .orElseThrow(() -> gone(name));
        Trigger trigger = table.triggers().stream()
                .filter(each -> each.name().equals(name))
                .findFirst()
                .orElseThrow(() -> gone(name));
        Map<String, List<String>> transitionTables = new HashMap<>();
        for (String side : List.of("old", "new")) {
            if (event.hasNonNull(side + "Name")) {
                // A row trigger fires for each row of its transition tables, so its call brings only its own.
                transitionTables.put(
                        event.get(side + "Name").asText(),
                        trigger.forEachRow()
                                ? new ArrayList<>(List.of(event.path(side).asText()))
                                : texts(event.path(side + "Table")));
            }
        }
        // The prologue of a SECURITY DEFINER function reports its owner, whose rights the call will get anyway.
        boolean ownRole =
                context.schema().catalog().function(trigger.function()).securityDefiner();
        TriggerCall call = new TriggerCall(
                table,
                trigger,
                event.path("operation").asText(),
                ownRole ? context.frame().role() : event.path("role").asText(),
                row(event.path("old")),
                row(event.path("new")),
                transitionTables);
        return new TriggerEvent(shard, call, event.path("answer").asBoolean());
    }

    private static @Nullable String row(JsonNode text) {
        return text.isNull() || text.asText().isEmpty() ? null : text.asText();
    }

    private static List<String> texts(JsonNode array) {
        List<String> texts = new ArrayList<>();
        array.forEach(element -> texts.add(element.asText()));
        return texts;
    }

    private static JsonNode parse(String json) {
        try {
            return JSON.readTree(json);
        } catch (JsonProcessingException invalid) {
            throw new UncheckedIOException(invalid);
        }
    }

    private static PostgresException gone(String trigger) {
        return PostgresException.unsupported(
                "trigger \"" + trigger + "\" or its table has changed before the router could run it",
                "Run SET CONSTRAINTS ALL IMMEDIATE before the change.");
    }
}
