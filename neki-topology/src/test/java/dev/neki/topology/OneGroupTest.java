package dev.neki.topology;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A document whose only group is the authoritative one can be sharded and spread. */
class OneGroupTest {
    private static final List<ShardId> BOTH = List.of(new ShardId("a"), new ShardId("b"));
    private static final TableName ORDERS = new TableName("shop", "public", "orders");
    private static final TableName NOTES = new TableName("shop", "public", "notes");
    private static final TableName POSTS = new TableName("blog", "public", "posts");

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                ", \"default_shard_group\": \"metadata\"",
                ", \"databases\": {\"shop\": {\"schemas\": {\"public\": {\"default_shard_group\": \"metadata\", \"tables\": {\"notes\": {}}}}}}"
            })
    void onlyShardedTablesSpread(String more) {
        Topology spread = oneGroup("", more).withSharded(ORDERS, List.of("id")).withEvenRanges(null, BOTH);
        assertThat(spread.placement(ORDERS).shards()).isEqualTo(BOTH);
        assertThat(spread.placement(NOTES).shards()).containsExactly(new ShardId("a"));
        assertThat(spread.authoritativeShard()).isEqualTo(new ShardId("a"));
    }

    @Test
    void aDefaultIndexSpreadsAllButUnshardedTables() {
        Topology spread = oneGroup("\"default_shard_index\": \"by_id\",", ", \"default_shard_group\": \"metadata\"")
                .withUnsharded(NOTES)
                .withEvenRanges("metadata", BOTH);
        assertThat(spread.placement(ORDERS).shards()).isEqualTo(BOTH);
        assertThat(spread.placement(NOTES).shards()).containsExactly(new ShardId("a"));
    }

    @Test
    void anotherDatabaseFollowsTheSpread() {
        Topology blog = oneGroup("", "").withUnsharded(POSTS);
        Topology shop = oneGroup("", "").withEvenRanges(null, BOTH).withOtherDatabasesOf(blog, "shop");
        assertThat(shop.placement(POSTS).shards()).containsExactly(new ShardId("a"));
        assertThat(blog.withRangesOf(shop)
                        .withSharded(POSTS, List.of("id"))
                        .placement(POSTS)
                        .shards())
                .isEqualTo(BOTH);
        assertThat(blog.withRangesOf(shop).withOtherDatabasesOf(shop, "blog")).isEqualTo(shop);
    }

    private static Topology oneGroup(String groupFields, String more) {
        return Topology.fromJson("""
                {"authoritative_shard_group": "metadata", "shard_indexes": {"by_id": {"type": "xxhash", "columns": ["id"]}},
                 "shard_groups": [{"uid": "metadata", %s "key_ranges": [{"shard_uid": "a"}]}] %s}""".formatted(groupFields, more));
    }
}
