package dev.neki.server.workflows.advice;

import dev.neki.planner.catalog.Relation;
import dev.neki.server.workflows.advice.Assessment.Way;
import dev.neki.topology.TableName;
import dev.neki.topology.Topology;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A placement that a table could have.
 *
 * @param family the origin of a key with one column
 */
record Choice(Way way, List<String> key, KeyFamilies.@Nullable Column family) {
    static final Choice RANDOM = new Choice(Way.RANDOM, List.of(), null);
    static final Choice REFERENCE = new Choice(Way.REFERENCE, List.of(), null);
    static final Choice UNSHARDED = new Choice(Way.UNSHARDED, List.of(), null);

    /** Returns a topology with some tables placed as chosen. */
    static Topology applied(Map<Relation, Choice> choices, Topology base, Survey survey) {
        Map<TableName, List<String>> sharded = new LinkedHashMap<>();
        List<TableName> copied = new ArrayList<>();
        List<TableName> unsharded = new ArrayList<>();
        choices.forEach((table, choice) -> {
            switch (choice.way()) {
                case SHARDED, RANDOM -> sharded.put(survey.nameOf(table), choice.key());
                case REFERENCE -> copied.add(survey.nameOf(table));
                case UNSHARDED -> unsharded.add(survey.nameOf(table));
            }
        });
        return base.withPlaced(sharded, copied, unsharded);
    }
}
