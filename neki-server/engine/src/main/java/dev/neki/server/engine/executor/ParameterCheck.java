package dev.neki.server.engine.executor;

import dev.neki.eval.Format;
import dev.neki.eval.Settings;
import dev.neki.eval.type.Oid;
import dev.neki.eval.type.Types;
import dev.neki.eval.type.ValueType;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.coordinator.call.ShardCall;
import dev.neki.server.coordinator.call.ShardCall.Trait;
import dev.neki.server.engine.context.ExecutionContext;
import dev.neki.server.engine.transactionblock.SessionShards;
import java.util.List;

/** Fails a write at Bind if a parameter is no value of its type, where no shard sees the parameters until later. */
final class ParameterCheck {
    private ParameterCheck() {}

    /** Values that the router cannot read cost a request, which is made only if the client does not execute at once. */
    static void run(SessionShards session, ExecutionContext context) {
        Settings settings = context.evaluation().settings();
        boolean allValid = true;
        for (Bindings.Parameter parameter : context.bindings().parameters()) {
            allValid &= isKnownValid(parameter, settings);
        }
        if (!allValid && !context.frame().isDrained()) {
            ShardCall bind = ShardCall.read(
                    session.transaction().preferred(context.schema().topology().shards()),
                    "SELECT",
                    context.bindings().withResultFormats(List.of()));
            session.ownCalls().run(bind.with(Trait.DRAINED).with(Trait.ANY_EPOCH));
        }
    }

    /** Throws if the value is known to be invalid. */
    private static boolean isKnownValid(Bindings.Parameter parameter, Settings settings) {
        byte[] bytes = parameter.value();
        ValueType type = Types.find(parameter.type()).orElse(null);
        if (type == null || bytes == null) {
            return type != null;
        }
        if (parameter.format() == Format.BINARY) {
            type.decode(bytes, 0, bytes.length);
            return true;
        }
        return type.parse((String) Types.get(Oid.TEXT).decode(bytes, 0, bytes.length), settings)
                .isPresent();
    }
}
