package dev.neki.server.coordinator.permit;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.neki.eval.Format;
import dev.neki.eval.type.Oid;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.sidecar.Command;
import dev.neki.sidecar.Permits;
import dev.neki.sidecar.ShardStatement;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;

/** What a router proves itself with, to one database of one shard. The script {@code permits.sql} has the other side. */
public final class ShardKey {
    private final byte[] key;

    ShardKey(byte[] key) {
        this.key = key;
    }

    /** Returns the signature that {@code pg_neki.is_signed} accepts. It may be logged, so bind the message to its use. */
    public String sign(String message) {
        return HexFormat.of().formatHex(Permits.mac(key, message));
    }

    /** Returns a statement for a request's prelude, whose one parameter is a permit without a subject. */
    public String inPrelude(String sql) {
        return new Permits.InPrelude(sql, sign("permit ")).text();
    }

    /** Returns the command that binds a statement, with a grant for each parameter that asks for a permit. */
    public Command.Bind bind(String portal, ShardStatement statement, Bindings bindings) {
        List<Bindings.Parameter> parameters = new ArrayList<>(bindings.parameters());
        List<Integer> numbers = new ArrayList<>();
        for (int index = 0; index < parameters.size(); index++) {
            if (parameters.get(index).isPermit()) {
                String subject = new String(requireNonNull(bindings.value(index)), UTF_8);
                parameters.set(
                        index, new Bindings.Parameter(Oid.TEXT, Format.TEXT, Permits.mac(key, "permit " + subject)));
                numbers.add(index + 1);
            }
        }
        return new Command.Bind(
                portal,
                new ShardStatement(
                        Permits.mark(statement.sql(), numbers), statement.parameterTypes(), statement.scope()),
                new Bindings(parameters, bindings.resultFormats()).encode());
    }
}
