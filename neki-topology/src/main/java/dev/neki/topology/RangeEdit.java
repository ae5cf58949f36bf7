package dev.neki.topology;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.math.BigInteger;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Gives some of a shard group's positions to other shards. Neighbours with one owner become one range. */
final class RangeEdit {
    private final ShardGroup group;
    private final ShardIndex index;
    private final NavigableMap<Long, ShardId> owners = new TreeMap<>();

    /** Takes a group, and an index that tells how its bounds are spelled. */
    RangeEdit(ShardGroup group, ShardIndex index) {
        this.group = group;
        this.index = index;
        owners.putAll(group.mapFor(index).ranges());
    }

    /** Starts on a group by name, or else on the one that {@link Topology#withSharded} uses. */
    static RangeEdit of(Layout layout, @Nullable String uid) {
        ShardGroup group = uid == null
                ? layout.widestGroup()
                : layout.groups().stream()
                        .filter(candidate -> candidate.uid().equals(uid))
                        .findFirst()
                        .orElseThrow(() -> invalid("there is no group " + JsonPlace.quote(uid)));
        ShardIndex index = layout.tables().values().stream()
                .filter(home -> home.group().equals(group))
                .map(Layout.Home::index)
                .filter(Objects::nonNull)
                .findFirst()
                .orElse(group.defaultIndex());
        return new RangeEdit(group, index == null ? new ShardIndex.Random() : index);
    }

    /** Takes bounds as the document spells them, with null for an open one. */
    RangeEdit assign(@Nullable String start, @Nullable String end, ShardId shard) {
        long from = start == null ? Long.MIN_VALUE : ShardGroup.position(start, "start", index);
        Long to = end == null ? null : ShardGroup.position(end, "end", index);
        if (to != null && to <= from) {
            throw invalid("the range is empty: its end must be above its start");
        }
        return assign(from, to, shard);
    }

    RangeEdit assign(long position, ShardId shard) {
        return assign(position, position == Long.MAX_VALUE ? null : Long.valueOf(position + 1), shard);
    }

    RangeEdit assign(long from, @Nullable Long to, ShardId shard) {
        if (to == null) {
            owners.tailMap(from, true).clear();
        } else {
            owners.put(to, owners.floorEntry(to).getValue());
            owners.subMap(from, to).clear();
        }
        owners.put(from, shard);
        return this;
    }

    RangeEdit spread(List<ShardId> shards) {
        if (index instanceof ShardIndex.Range) {
            throw invalid("the keys of a range index have no even split; move ranges instead");
        }
        long positions = index instanceof ShardIndex.Modulo modulo ? modulo.modulus() : 1 << Short.SIZE;
        long most = Math.min(positions, Topology.MAX_SHARDS);
        if (shards.isEmpty()
                || shards.size() > most
                || shards.stream().distinct().count() < shards.size()) {
            throw invalid("name from 1 to " + most + " shards, each once");
        }
        owners.clear();
        owners.put(Long.MIN_VALUE, shards.getFirst());
        for (int before = 1; before < shards.size(); before++) {
            long start = BigInteger.valueOf(positions)
                    .multiply(BigInteger.valueOf(before))
                    .divide(BigInteger.valueOf(shards.size()))
                    .longValue();
            owners.put(
                    index instanceof ShardIndex.Modulo ? start : ShardMap.unsigned(start << (Long.SIZE - Short.SIZE)),
                    shards.get(before));
        }
        return this;
    }

    /** Replaces the group's key ranges in a copy of its document. */
    void writeTo(ObjectNode document) {
        if (index instanceof ShardIndex.Modulo modulo) {
            owners.put(Long.MIN_VALUE, owners.floorEntry(0L).getValue());
            owners.keySet().removeIf(start -> start != Long.MIN_VALUE && (start <= 0 || start >= modulo.modulus()));
        }
        ArrayNode ranges =
                TopologyEdit.group(document, group.uid()).orElseThrow().putArray("key_ranges");
        ObjectNode last = null;
        for (Map.Entry<Long, ShardId> range : owners.entrySet()) {
            String shard = range.getValue().name();
            if (last == null) {
                last = ranges.addObject().put("shard_uid", shard);
            } else if (!last.path("shard_uid").asText().equals(shard)) {
                last.put("end", bound(range.getKey()));
                last = ranges.addObject().put("shard_uid", shard).put("start", bound(range.getKey()));
            }
        }
    }

    private String bound(long position) {
        return ShardGroup.takesIntegers(index)
                ? Long.toString(position, 16)
                : HexFormat.of().toHexDigits(ShardMap.unsigned(position)).replaceFirst("(?<=..)(00)+$", "");
    }

    private static InvalidTopologyException invalid(String cause) {
        return new InvalidTopologyException("$.shard_groups", cause);
    }
}
