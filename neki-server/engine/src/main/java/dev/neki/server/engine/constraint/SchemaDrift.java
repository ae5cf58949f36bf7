package dev.neki.server.engine.constraint;

import static java.util.Objects.requireNonNull;

import dev.neki.planner.catalog.Relation;
import dev.neki.server.coordinator.call.ShardRows;
import dev.neki.server.engine.constraint.Verification.Problem;
import dev.neki.topology.ShardId;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Compares each shard's schema with the authoritative shard's. */
final class SchemaDrift {
    private final List<Problem> problems = new ArrayList<>();
    private final Set<String> unreadable = new HashSet<>();

    private record Name(@Nullable String relation, String object) {}

    SchemaDrift(KeyCalls calls) {
        ShardId authoritative = calls.context().schema().topology().authoritativeShard();
        Map<ShardId, Map<Name, String>> schemas = new TreeMap<>();
        List<ShardRows> streams = calls.shards()
                .openTogether(calls.allShards().stream()
                        .map(shard -> KeyCalls.call(shard, "SELECT * FROM __neki.describe_schema($1)", List.of()))
                        .toList());
        streams.forEach(ShardRows::prefetch);
        for (ShardRows rows : streams) {
            Map<Name, String> objects = new LinkedHashMap<>();
            rows.collect()
                    .text()
                    .forEach(row ->
                            objects.put(new Name(row.get(0), requireNonNull(row.get(1))), String.valueOf(row.get(2))));
            schemas.put(rows.shard(), objects);
        }
        schemas.forEach((shard, own) -> compare(shard, own, authoritative, requireNonNull(schemas.get(authoritative))));
    }

    List<Problem> problems() {
        return problems;
    }

    /** Whether every shard has the table, with the same columns. */
    boolean isReadable(Relation table) {
        return !unreadable.contains(table.toString());
    }

    private void compare(ShardId shard, Map<Name, String> own, ShardId authoritative, Map<Name, String> model) {
        Set<Name> names = new LinkedHashSet<>(model.keySet());
        names.addAll(own.keySet());
        for (Name name : names) {
            String found = own.get(name);
            String expected = model.get(name);
            Name whole = new Name(name.relation(), "relation");
            boolean lacksRelation = own.containsKey(whole) != model.containsKey(whole);
            if (Objects.equals(comparable(name, found), comparable(name, expected))
                    || (lacksRelation && !name.equals(whole))) {
                continue;
            }
            if (name.relation() != null && (lacksRelation || name.object().startsWith("column "))) {
                unreadable.add(name.relation());
            }
            String detail = found == null
                    ? "is missing"
                    : expected == null
                            ? "is not on " + authoritative
                            : "is \"" + found + "\", and on " + authoritative + " \"" + expected + "\"";
            problems.add(new Problem("schema drift", name.relation(), shard.name(), name.object() + " " + detail));
        }
    }

    /** On a shard that joined later, an expression has been printed and read again, which moves an array's cast to its elements. */
    private static @Nullable String comparable(Name name, @Nullable String definition) {
        return definition == null || name.object().startsWith("function ")
                ? definition
                : definition.replace("::text[]", "").replace("::text", "");
    }
}
