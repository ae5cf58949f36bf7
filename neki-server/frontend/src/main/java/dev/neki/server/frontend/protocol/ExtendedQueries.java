package dev.neki.server.frontend.protocol;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.neki.eval.Format;
import dev.neki.eval.row.RowBatch;
import dev.neki.parser.ast.Quoting;
import dev.neki.pgwire.BackendMessage;
import dev.neki.pgwire.Bytes;
import dev.neki.pgwire.ColumnDescription;
import dev.neki.pgwire.Formats;
import dev.neki.pgwire.Frames;
import dev.neki.pgwire.FrontendMessage;
import dev.neki.pgwire.FrontendMessage.Bind;
import dev.neki.pgwire.FrontendMessage.Close;
import dev.neki.pgwire.FrontendMessage.Describe;
import dev.neki.pgwire.FrontendMessage.Execute;
import dev.neki.pgwire.FrontendMessage.Parse;
import dev.neki.pgwire.FrontendMessage.Target;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.pgwire.Values;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.coordinator.call.CommandTags;
import dev.neki.server.engine.context.ClientEncoding;
import dev.neki.server.engine.context.Invocation;
import dev.neki.server.engine.plancache.FastPathCalls;
import dev.neki.server.engine.plancache.NamedStatement;
import dev.neki.server.engine.plancache.Prepared;
import dev.neki.server.engine.portal.Portal;
import dev.neki.server.engine.session.Session;
import io.netty.buffer.Unpooled;
import java.util.ArrayList;
import java.util.List;

/** The messages of the extended protocol. */
final class ExtendedQueries {
    private static final List<Format> ALL_BINARY = List.of(Format.BINARY);

    private final ProtocolHandler handler;
    private final Session session;
    private final ClientInput input;
    private final ClientOutput output;
    private final Relay relay;

    ExtendedQueries(ProtocolHandler handler, Session session, ClientInput input, ClientOutput output, Relay relay) {
        this.handler = handler;
        this.session = session;
        this.input = input;
        this.output = output;
        this.relay = relay;
    }

    void parse(Parse parse) {
        if (parse.name().isEmpty()) {
            session.statements().remove("");
        }
        Prepared cached = session.preparer().cached(parse.sql(), parse.parameterTypes());
        if (cached == null) {
            handler.offload(() -> parsed(parse, prepare(parse)));
        } else {
            session.preparer().requireAllowed(cached.text());
            parsed(parse, new NamedStatement(session.preparer(), cached));
        }
    }

    /** A statement with a name keeps its text, since SQL can list it and run it. */
    private NamedStatement prepare(Parse parse) {
        NamedStatement withArrays =
                parse.name().isEmpty() && parse.parameterTypes().isEmpty()
                        ? handler.prepareWithArrays(parse.sql())
                        : null;
        return withArrays != null
                ? withArrays
                : new NamedStatement(
                        session.preparer(), session.preparer().prepare(parse.sql(), parse.parameterTypes()));
    }

    private void parsed(Parse parse, NamedStatement statement) {
        session.statements().add(parse.name(), statement, null);
        output.write(BackendMessage.ParseComplete.INSTANCE);
    }

    /** Looks ahead, since a Bind that its Execute follows needs one request to a shard, and none for BEGIN and COMMIT. */
    void bind(Bind bind) {
        NamedStatement statement = session.statements().get(bind.statement());
        Bindings bindings = statement.bindings(bindings(bind, statement));
        session.preparer().requireAllowed(statement.last().text());
        session.block().startStatement();
        session.meter().progress().received(statement.last().text().sql());
        int described = input.peek(0) instanceof Describe describe
                        && describe.target() == Target.PORTAL
                        && describe.name().equals(bind.portal())
                ? 1
                : 0;
        if (input.peek(described) instanceof Execute execute && execute.portal().equals(bind.portal())) {
            boolean alone = (input.peek(described + 1) instanceof FrontendMessage.Sync
                            || statement.last().text().commitsAtOnce())
                    && session.block().isFresh();
            int maxRows = statement.last().columns() == null
                            && statement.last().text().isDml()
                    ? 0
                    : Math.max(0, execute.maxRows());
            Portal portal = session.newPortal(statement, bindings, Invocation.top(alone, maxRows == 0));
            session.portals().add(bind.portal(), portal);
            input.skip(described + 1);
            BindAndExecute.Style style =
                    described == 1 ? BindAndExecute.Style.BIND_DESCRIBE_EXECUTE : BindAndExecute.Style.BIND_EXECUTE;
            new BindAndExecute(portal, style, maxRows)
                    .start(handler, session, output, relay, statement.cached() != null);
            return;
        }
        Portal portal = session.newPortal(statement, bindings, Invocation.top(false, false));
        session.portals().add(bind.portal(), portal);
        handler.offload(() -> {
            portal.open();
            output.write(BackendMessage.BindComplete.INSTANCE);
        });
    }

    private Bindings bindings(Bind bind, NamedStatement statement) {
        int count = bind.parameters().size();
        List<Integer> types = statement.clientsParameterTypes();
        if (!bind.parameterFormats().fits(count)) {
            throw violation(
                    "bind message has %d parameter formats but %d parameters",
                    bind.parameterFormats().size(), count);
        }
        if (count != types.size()) {
            throw violation(
                    "bind message supplies %d parameters, but prepared statement \"%s\" requires %d",
                    count, bind.statement(), types.size());
        }
        List<ColumnDescription> columns = statement.last().columns();
        if (columns != null && !bind.resultFormats().fits(columns.size())) {
            throw violation(
                    "bind message has %d result formats but query has %d columns",
                    bind.resultFormats().size(), columns.size());
        }
        Bindings.Parameter[] parameters = new Bindings.Parameter[count];
        for (int index = 0; index < count; index++) {
            Format format = bind.parameterFormats().isBinary(index) ? Format.BINARY : Format.TEXT;
            byte[] value = bind.parameters().bytes(index);
            if (value != null && !output.charset().equals(UTF_8)) {
                value = ClientEncoding.convert(value, types.get(index), format, output.charset(), UTF_8);
            }
            parameters[index] = new Bindings.Parameter(types.get(index), format, value);
        }
        return new Bindings(List.of(parameters), formats(bind.resultFormats()));
    }

    private static List<Format> formats(Formats codes) {
        if (!codes.anyBinary()) {
            return List.of();
        }
        if (codes.size() == 1) {
            return ALL_BINARY;
        }
        List<Format> formats = new ArrayList<>(codes.size());
        for (int index = 0; index < codes.size(); index++) {
            formats.add(codes.isBinary(index) ? Format.BINARY : Format.TEXT);
        }
        return formats;
    }

    @SuppressWarnings("AnnotateFormatMethod") // The annotation is not on the class path.
    private static PostgresException violation(String format, Object... arguments) {
        return new PostgresException(SqlState.PROTOCOL_VIOLATION, format.formatted(arguments));
    }

    void describe(Describe describe) {
        if (describe.target() == Target.PORTAL) {
            Portal portal = session.portals().get(describe.name());
            if (portal.prepared().columns() != null) {
                session.preparer().requireAllowed(portal.prepared().text());
            }
            Results.describe(portal, output);
            return;
        }
        NamedStatement statement = session.statements().get(describe.name());
        if (statement.last().columns() != null) {
            session.preparer().requireAllowed(statement.last().text());
        }
        if (statement.cached() == null || statement.mayMissAChange()) {
            handler.offload(() -> {
                statement.latest();
                described(statement);
            });
        } else {
            described(statement);
        }
    }

    private void described(NamedStatement statement) {
        output.write(new BackendMessage.ParameterDescription(statement.clientsParameterTypes()));
        Results.describe(statement.describe(), Bindings.NONE, output);
    }

    void execute(Execute execute) {
        Portal portal = session.portals().get(execute.portal());
        session.preparer().requireAllowed(portal.prepared().text());
        handler.offload(() -> {
            if (session.portals().isDeclared(execute.portal())) {
                Portal fetch = asFetch(portal, execute);
                long rows = CommandTags.count(requireNonNull(Results.send(fetch, 0, output)));
                Results.complete(fetch, rows > 0 && rows == execute.maxRows() ? null : "SELECT " + rows, output);
                return;
            }
            Results.complete(portal, Results.send(portal, execute.maxRows(), output), output);
            handler.adoptEncoding();
        });
    }

    /** Returns a FETCH that does what Execute does to a cursor, whose position it thus keeps. It blocks. */
    private Portal asFetch(Portal cursor, Execute execute) {
        String sql = "FETCH " + (execute.maxRows() > 0 ? execute.maxRows() : "ALL") + " FROM "
                + Quoting.identifier(execute.portal());
        NamedStatement fetch =
                new NamedStatement(session.preparer(), session.preparer().prepare(sql, List.of()));
        return session.newPortal(
                fetch, Bindings.NONE.withResultFormats(cursor.bindings().resultFormats()), Invocation.top(false, true));
    }

    /** Answers the older protocol's call of a function, which is bound as a statement is. */
    void call(FrontendMessage.FunctionCall call) {
        session.block().startStatement();
        handler.offload(() -> {
            session.block().requireNotFailed();
            Prepared prepared = FastPathCalls.prepare(
                    session.preparer(),
                    session.schema().get().catalog(),
                    call.functionOid(),
                    call.arguments().size());
            Bind bind = new Bind(
                    "",
                    "",
                    call.argumentFormats(),
                    call.arguments(),
                    call.binaryResult() ? Formats.BINARY : Formats.TEXT);
            NamedStatement statement = new NamedStatement(session.preparer(), prepared);
            Portal portal = session.newPortal(statement, bindings(bind, statement), Invocation.top(false, true));
            session.portals().add("", portal);
            portal.open();
            portal.execute(0, rows -> {
                RowBatch row =
                        output.charset().equals(UTF_8) ? rows : Transcoder.toClient(rows, portal, output.charset());
                Values result = Values.read(Unpooled.wrappedBuffer(row.bytes(), row.start(), row.length())
                        .skipBytes(Frames.HEADER));
                byte[] value = result.bytes(0);
                output.write(new BackendMessage.FunctionCallResponse(value == null ? null : Bytes.wrap(value)));
            });
        });
    }

    void close(Close close) {
        if (close.target() == Target.STATEMENT) {
            session.statements().remove(close.name());
        } else if (session.portals().isOnShard(close.name())) {
            handler.offload(() -> {
                session.closeOnShard(close.name());
                output.write(BackendMessage.CloseComplete.INSTANCE);
            });
            return;
        } else {
            session.portals().close(close.name());
        }
        output.write(BackendMessage.CloseComplete.INSTANCE);
    }
}
