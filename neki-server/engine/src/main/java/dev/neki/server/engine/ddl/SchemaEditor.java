package dev.neki.server.engine.ddl;

import dev.neki.parser.ast.Statement;
import dev.neki.server.engine.constraint.KeyEdit;
import dev.neki.server.engine.context.ExecutionContext;
import dev.neki.server.engine.context.Schema;
import dev.neki.server.engine.context.StreamMarks;
import dev.neki.server.engine.schema.HiddenRowGuards;
import dev.neki.server.engine.schema.PlacementGuards;
import dev.neki.server.engine.schema.StoredCodeWrappers;
import dev.neki.server.engine.schema.UnseenCodeRule;
import dev.neki.server.engine.trigger.EventTriggers;
import dev.neki.topology.Topology;
import java.util.List;
import java.util.function.Function;

/** Changes the schema or the topology on every shard, in the client's transaction, with all that must follow. */
public final class SchemaEditor {
    private final ExecutionContext context;
    private final Broadcast shards;

    public SchemaEditor(ExecutionContext context) {
        this.context = context;
        this.shards = new Broadcast(context);
    }

    /** Runs work that sends these statements to every shard, each as {@link KeyEdit#adapt} gives it. */
    public <T> T edit(List<Statement> statements, Function<KeyEdit, T> work) {
        Schema before = context.schema();
        DisabledSequences sequences = new DisabledSequences(context, statements);
        KeyEdit keys = new KeyEdit(context, statements);
        context.changeSchema();
        sequences.before(shards);
        T result = keys.run(work);
        context.changeSchema();
        ForeignInheritance.refuse(context.schema().catalog());
        UnseenCodeRule.checkChange(before, context.schema());
        Topology carried = CarryPlacement.topology(new SchemaEdit(context, before, context.schema(), statements));
        store(carried);
        if (!shards.others().isEmpty()) {
            store(StrandedRows.withoutLostKeys(new SchemaEdit(context, before, context.schema(), statements)));
        }
        SchemaEdit edit = new SchemaEdit(context, before, context.schema(), statements);
        if (!shards.others().isEmpty()) {
            sequences.after(edit, shards);
            new EventTriggers(context).check();
            ExtensionVersions.check(edit, shards);
            RenamedSchemas.check(edit);
            LeftoverIndexes.check(edit, shards);
            StrandedRows.moveOrRefuse(edit);
            keys.after();
        }
        wrapStoredCode();
        guard(before);
        context.shards().runAll(StreamMarks.ofChange(before, context.schema()));
        return result;
    }

    /**
     * Changes the topology.
     *
     * @param movesRows moves the rows of tables that it places anew; otherwise those must be where it wants them
     */
    public void place(Topology topology, boolean movesRows) {
        Schema before = context.schema();
        KeyEdit keys = new KeyEdit(context, List.of());
        context.changeSchema();
        store(topology);
        SchemaEdit edit = new SchemaEdit(context, before, context.schema(), List.of());
        new EventTriggers(context).check();
        StrandedRows.lockReplaced(edit, shards);
        if (movesRows) {
            StrandedRows.move(edit);
        } else {
            StrandedRows.moveOrRefuse(edit);
        }
        keys.after();
        wrapStoredCode();
        guard(before);
        context.shards().runAll(StreamMarks.ofChange(before, context.schema()));
    }

    private void guard(Schema before) {
        PlacementGuards guards = new PlacementGuards(context.schema());
        if (guards.differFrom(new PlacementGuards(before))) {
            shards.install(guards::script);
        }
        HiddenRowGuards hiddenRows = HiddenRowGuards.ofChange(before, context.schema());
        if (!hiddenRows.isEmpty()) {
            shards.install(hiddenRows::script);
        }
    }

    private void wrapStoredCode() {
        String script = new StoredCodeWrappers(context.schema()).script();
        if (!script.isEmpty()) {
            shards.helper(List.of(shards.authoritative()), "install_keys", script);
            shards.helper(shards.others(), "install_keys", script);
            context.changeOtherObjects();
        }
    }

    private void store(Topology topology) {
        if (!topology.equals(context.schema().topology())) {
            shards.helper(
                    List.of(shards.authoritative()),
                    "store_topology",
                    topology.toJson(),
                    context.schema().topology().toJson());
            shards.helper(shards.others(), "store_topology", topology.toJson(), "");
            context.changeSchema();
        }
    }
}
