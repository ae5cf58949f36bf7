package dev.neki.sidecar.pool;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.neki.pgwire.Values;
import dev.neki.sidecar.Command;
import dev.neki.sidecar.Permits;
import dev.neki.sidecar.ShardStatement;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HexFormat;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The process at the other end of a connection, for which it makes {@link Permits}.
 *
 * @param identity its process id and start time, which no other backend of the server ever has
 */
record Backend(String identity) {
    private static final int TEXT_OID = 25;

    /** No shard accepts its permits. */
    static final Backend UNKNOWN = new Backend("");

    /** Asks for the identity. A role's defaults may have set another role, which could not see the start time. */
    static final String IDENTIFY = "SET LOCAL role = none;"
            + " SELECT pg_catalog.concat(pid, ' ', extract(epoch FROM backend_start))"
            + " FROM pg_catalog.pg_stat_get_activity(pg_catalog.pg_backend_pid())";

    /**
     * Finds an ordinary role that owns the schema {@code __neki}. A database's owner can make one before any router has
     * seen that database, and the router's own SQL would then call that role's functions.
     */
    static final String FIND_IMPOSTOR =
            "SELECT rolname FROM pg_catalog.pg_namespace JOIN pg_catalog.pg_roles r ON r.oid = nspowner"
                    + " WHERE nspname = '__neki' AND NOT rolsuper";

    /** Returns the permit that a grant gives for one statement on this backend. */
    String permit(byte[] grant, String sql) {
        return HexFormat.of().formatHex(Permits.mac(grant, identity + " " + sql));
    }

    /** Returns a statement as Postgres gets it, which for nearly all is the same object. */
    static ShardStatement forPostgres(ShardStatement statement) {
        String text = Permits.textForPostgres(statement.sql());
        if (text.equals(statement.sql())) {
            return statement;
        }
        List<Integer> types = new ArrayList<>(statement.parameterTypes());
        for (int number : Permits.marked(statement.sql())) {
            types.addAll(Collections.nCopies(Math.max(0, number - types.size()), 0));
            types.set(number - 1, TEXT_OID);
        }
        return new ShardStatement(text, types, statement.scope());
    }

    /** Returns a command as Postgres gets it: with permits in place of its grants, if it has any. */
    Command.Bind permit(Command.Bind bind) {
        ShardStatement statement = forPostgres(bind.statement());
        List<Integer> grants = Permits.marked(bind.statement().sql());
        if (grants.isEmpty()) {
            return statement.equals(bind.statement())
                    ? bind
                    : new Command.Bind(bind.portal(), statement, bind.arguments());
        }
        ByteBuf in = Unpooled.wrappedBuffer(bind.arguments());
        ByteBuf out = Unpooled.buffer();
        out.writeBytes(in, Short.BYTES * (1 + in.getUnsignedShort(0)));
        Values given = Values.read(in);
        List<byte @Nullable []> values = new ArrayList<>();
        for (int index = 0; index < given.size(); index++) {
            byte[] value = given.bytes(index);

            if (grants.contains(index + 1)) {

                value = permit(value == null ? new byte[0] : value, statement.sql())
                        .getBytes(US_ASCII);
            }
            values.add(value);
        }
        Values.of(values).write(out);
        return new Command.Bind(bind.portal(), statement, ByteBufUtil.getBytes(out.writeBytes(in)));
    }
}
