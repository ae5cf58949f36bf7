package dev.neki.server.engine.constraint;

import com.fasterxml.jackson.databind.JsonNode;
import dev.neki.parser.ast.Quoting;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.catalog.TypeNames;
import dev.neki.planner.keys.GlobalIndex;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.coordinator.call.ShardCall;
import dev.neki.server.engine.context.ExecutionContext;
import dev.neki.server.engine.context.Schema;
import dev.neki.topology.ShardId;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Makes a unique index that each shard has just built hold across shards, while clients go on writing. It is invalid
 * until the end, and stays so after a failure, as in Postgres.
 *
 * <ol>
 *   <li>One transaction installs the helpers. From then on every change of a key writes its entry.
 *   <li>Each shard lists the keys that its rows have.
 *   <li>Short transactions lock some of those rows, and give each its entry, in place of one that it may have.
 *   <li>One transaction marks the index as valid.
 * </ol>
 */
public final class ConcurrentBuild {
    private static final String HIDE =
            "UPDATE pg_catalog.pg_index SET indisvalid = false WHERE indexrelid = $1::pg_catalog.regclass AND indisvalid RETURNING indexrelid::pg_catalog.int4";

    private final ExecutionContext context;
    private final KeyCalls calls;
    private final Schema before;
    private final String name;

    /** Takes a statement that is a whole transaction, before it has built the index. */
    public ConcurrentBuild(ExecutionContext context, Relation table, String index) {
        this.context = context;
        this.calls = new KeyCalls(context);
        this.before = context.schema();
        this.name = TypeNames.qualified(table.schema(), index);
    }

    /**
     * Call this once every shard has built the index. The last transaction is left open for the statement to commit.
     */
    public void run() {
        List<List<@Nullable String>> hidden = context.internalSql()
                .query(before.topology().authoritativeShard(), before.database(), HIDE, Bindings.ofText(name))
                .text();
        if (hidden.isEmpty()) {
            // The index is invalid already: IF NOT EXISTS has found the remains of an earlier attempt.
            return;
        }
        int oid = Integer.parseInt(String.valueOf(hidden.getFirst().getFirst()));
        Schema withIndex = mark(true);
        KeyRules.check(withIndex);
        GlobalIndex index = Keys.of(withIndex).indexes().values().stream()
                .filter(each -> each.backing() != null && each.backing().oid() == oid)
                .filter(each -> !Keys.of(before).indexes().containsKey(each.id()))
                .findFirst()
                .orElse(null);
        if (index == null) {
            new KeyInstaller(context).follow(Keys.of(before), Keys.of(context.schema()), each -> false);
            return;
        }
        new KeyInstaller(context).begin(index);
        mark(false);
        context.shards().commitSoFar();
        index.rows().shards().forEach(shard -> fill(index, shard));
        GlobalIndex now = Keys.of(mark(true)).indexes().get(index.id());
        if (now != null && now.rows().equals(index.rows())) {
            new KeyInstaller(context).complete(now);
        } else {
            // The table has been resharded meanwhile, so the lists of keys are out of date and the index is rebuilt.
            new KeyInstaller(context)
                    .repair(each -> each.table().oid() == index.table().oid());
        }
    }

    private Schema mark(boolean valid) {
        context.changeSchema();
        calls.install(calls.allShards(), "SELECT pg_neki.mark_index(" + Quoting.string(name) + ", " + valid + ")");
        context.changeSchema();
        return context.schema();
    }

    private void fill(GlobalIndex index, ShardId shard) {
        step(index, () -> call(shard, "list_unfilled", index));
        boolean more = true;
        while (more) {
            more = step(index, () -> enter(index, shard, call(shard, "take_unfilled", index)));
        }
    }

    /** Returns false once the shard's list is empty. */
    private boolean enter(GlobalIndex index, ShardId shard, JsonNode entries) {
        EntryWriter writer = new EntryWriter(calls, index, true);
        entries.forEach(entry -> writer.replace(Change.listed(shard, entry)));
        writer.flush();
        return !entries.isNull();
    }

    private <T> T step(GlobalIndex index, Supplier<T> work) {
        context.checkCanceled();
        T result = KeyInstaller.withAllRows(calls, index.table(), work);
        context.shards().commitSoFar();
        return result;
    }

    private JsonNode call(ShardId shard, String function, GlobalIndex index) {
        ShardCall call = KeyCalls.function(
                shard, function, KeyCalls.JSON.createArrayNode().add(index.id()).add(name));
        return KeyCalls.result(context.shards().run(call.with(ShardCall.Trait.WRITES)));
    }
}
