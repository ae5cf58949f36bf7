package dev.neki.sidecar.pool;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.neki.pgwire.Formats;
import dev.neki.pgwire.Frames;
import dev.neki.pgwire.FrontendMessage;
import dev.neki.pgwire.Text;
import dev.neki.pgwire.Values;
import dev.neki.sidecar.Command;
import dev.neki.sidecar.Permits;
import dev.neki.sidecar.ShardStatement;
import io.netty.buffer.ByteBuf;
import java.util.HexFormat;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The messages of one write. It adds a Parse wherever the connection lacks a statement. */
public final class Batch {
    private static final byte[] UNNAMED = {0};

    /** The sidecar's statements leave the unnamed portal to the borrower, who may have it open. */
    private static final String OWN_PORTAL = "__neki_own";

    private final ByteBuf out;
    private final StatementCache statements;
    private final Backend backend;
    private final boolean keepsStatements;
    private @Nullable ShardStatement unnamed;

    Batch(ByteBuf out, StatementCache statements, Backend backend, boolean keepsStatements) {
        this.keepsStatements = keepsStatements;
        this.backend = backend;
        this.out = out;
        this.statements = statements;
    }

    /** Closes evicted statements. This comes first, where no error can make the server skip it. */
    void closeEvicted() {
        for (byte[] name = statements.nextUnclosed(); name != null; name = statements.nextUnclosed()) {
            int start = Frames.begin(out, 'C');
            Frames.end(out.writeByte('S').writeBytes(name), start);
        }
    }

    public Batch add(Command command) {
        switch (command) {
            case Command.Bind given -> {
                Command.Bind bind = backend.permit(given);
                byte[] name = prepare(bind.statement());
                int start = Frames.begin(out, 'B');
                Text.writeTerminated(out, bind.portal(), UTF_8);
                Frames.end(out.writeBytes(name).writeBytes(bind.arguments()), start);
            }
            case Command.Execute execute -> {
                int start = Frames.begin(out, 'E');
                Text.writeTerminated(out, execute.portal(), UTF_8);
                Frames.end(out.writeInt(execute.maxRows()), start);
            }
            case Command.DescribeStatement describe -> {
                byte[] name = prepare(Backend.forPostgres(describe.statement()));
                int start = Frames.begin(out, 'D');
                Frames.end(out.writeByte('S').writeBytes(name), start);
            }
            case Command.DescribePortal describe -> addPortal('D', describe.portal());
            case Command.ClosePortal close -> addPortal('C', close.portal());
            case Command.Query query -> add(new FrontendMessage.Query(query.sql()));
        }
        return this;
    }

    public Batch add(FrontendMessage message) {
        FrontendMessage.write(out, message, UTF_8);
        return this;
    }

    /** Runs a statement without parameters, or one that is {@link Permits.InPrelude}. */
    public Batch run(String sql) {
        Permits.InPrelude granted = Permits.InPrelude.parse(sql);
        if (granted == null) {
            return run(sql, Values.NONE);
        }
        String marked = Permits.textForPostgres(Permits.mark(granted.sql(), List.of(1)));
        return run(marked, Values.ofText(backend.permit(HexFormat.of().parseHex(granted.hexGrant()), marked)));
    }

    /** Runs a statement with parameters and results in text format. It ends with one CommandComplete, or an error. */
    public Batch run(String sql, Values parameters) {
        prepare(new ShardStatement(sql, List.of(), ShardStatement.ONCE));
        add(new FrontendMessage.Bind(OWN_PORTAL, "", Formats.TEXT, parameters, Formats.TEXT));
        add(new Command.Execute(OWN_PORTAL, 0));
        addPortal('C', OWN_PORTAL);
        return this;
    }

    public Batch sync() {
        out.writeByte('S').writeInt(Integer.BYTES);
        return this;
    }

    private byte[] prepare(ShardStatement statement) {
        if (statement.scope() == ShardStatement.ONCE || !keepsStatements) {
            if (!statement.equals(unnamed)) {
                parse(UNNAMED, statement);
                unnamed = statement;
            }
            return UNNAMED;
        }
        byte[] name = statements.find(statement);
        if (name == null) {
            name = statements.add(statement);
            parse(name, statement);
        }
        return name;
    }

    private void parse(byte[] name, ShardStatement statement) {
        statements.parseSent(statement);
        add(new FrontendMessage.Parse(
                new String(name, 0, name.length - 1, UTF_8), statement.sql(), statement.parameterTypes()));
    }

    private void addPortal(char type, String portal) {
        int start = Frames.begin(out, type);
        Text.writeTerminated(out.writeByte('P'), portal, UTF_8);
        Frames.end(out, start);
    }
}
