package dev.neki.sidecar.remote;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.neki.sidecar.Command;
import dev.neki.sidecar.Login;
import dev.neki.sidecar.Request;
import dev.neki.sidecar.Settings;
import dev.neki.sidecar.ShardStatement;
import dev.neki.sidecar.TableSet;
import dev.neki.sidecar.remote.v1.LoginValue;
import dev.neki.sidecar.remote.v1.SettingsValue;
import dev.neki.sidecar.remote.v1.StatementValue;
import io.netty.buffer.ByteBuf;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/**
 * Writes or reads the requests of one link, in order. A login, a set of settings or a statement that has been sent before goes
 * as a number, so a cached query costs little more than its parameters.
 */
final class RequestCodec {
    private static final List<Request.Wait> WAITS = List.of(Request.Wait.values());
    private static final List<Request.Admission> ADMISSIONS = List.of(Request.Admission.values());

    private final SentValues<Login, LoginValue> logins =
            new SentValues<>(Translation::login, LoginValue.parser(), Translation::login);
    private final SentValues<Settings, SettingsValue> settings =
            new SentValues<>(Translation::settings, SettingsValue.parser(), Translation::settings);
    private final SentValues<ShardStatement, StatementValue> statements =
            new SentValues<>(Translation::statement, StatementValue.parser(), Translation::statement);

    void write(Request request, ByteBuf out) {
        logins.write(request.login(), request.login().hashCode(), out);
        settings.write(request.settings(), request.settings().hashCode(), out);
        out.writeLong(request.epoch());
        out.writeInt(request.prelude().size());
        for (String sql : request.prelude()) {
            writeText(sql, out);
        }
        out.writeInt(request.commands().size());
        for (Command command : request.commands()) {
            writeCommand(command, out);
        }
        out.writeBoolean(request.keep());
        out.writeByte(WAITS.indexOf(request.waitsFor()));
        out.writeBoolean(request.dirties());
        out.writeBoolean(request.holdsOthers());
        out.writeLong(request.lockTimeout().toMillis());
        out.writeByte(ADMISSIONS.indexOf(request.admission()));
        out.writeLong(request.tables().bits());
    }

    Request read(ByteBuf in) {
        return new Request(
                logins.read(in),
                settings.read(in),
                in.readLong(),
                readPrelude(in),
                readCommands(in),
                in.readBoolean(),
                WAITS.get(in.readByte()),
                in.readBoolean(),
                in.readBoolean(),
                Duration.ofMillis(in.readLong()),
                ADMISSIONS.get(in.readByte()),
                new TableSet(in.readLong()));
    }

    /** Each command starts with the letter that Postgres has for its message. */
    private void writeCommand(Command command, ByteBuf out) {
        switch (command) {
            case Command.Bind bind -> {
                writeText(bind.portal(), out.writeByte('B'));
                writeStatement(bind.statement(), out);
                out.writeInt(bind.arguments().length).writeBytes(bind.arguments());
            }
            case Command.Execute execute -> {
                writeText(execute.portal(), out.writeByte('E'));
                out.writeInt(execute.maxRows());
            }
            case Command.DescribeStatement describe -> writeStatement(describe.statement(), out.writeByte('S'));
            case Command.DescribePortal describe -> writeText(describe.portal(), out.writeByte('P'));
            case Command.ClosePortal close -> writeText(close.portal(), out.writeByte('C'));
            case Command.Query query -> writeText(query.sql(), out.writeByte('Q'));
        }
    }

    private List<Command> readCommands(ByteBuf in) {
        int count = in.readInt();
        List<Command> commands = new ArrayList<>(count);
        while (commands.size() < count) {
            byte letter = in.readByte();
            commands.add(
                    switch (letter) {
                        case 'B' -> new Command.Bind(readText(in), statements.read(in), readBytes(in));
                        case 'E' -> new Command.Execute(readText(in), in.readInt());
                        case 'S' -> new Command.DescribeStatement(statements.read(in));
                        case 'P' -> new Command.DescribePortal(readText(in));
                        case 'C' -> new Command.ClosePortal(readText(in));
                        case 'Q' -> new Command.Query(readText(in));
                        default -> throw new IllegalArgumentException("unknown command " + letter);
                    });
        }
        return commands;
    }

    private void writeStatement(ShardStatement statement, ByteBuf out) {
        statements.write(statement, statement.scope() == ShardStatement.ONCE ? 0 : statement.hashCode(), out);
    }

    private static List<String> readPrelude(ByteBuf in) {
        int count = in.readInt();
        List<String> prelude = new ArrayList<>(count);
        while (prelude.size() < count) {
            prelude.add(readText(in));
        }
        return prelude;
    }

    private static void writeText(String text, ByteBuf out) {
        int start = out.writerIndex();
        out.writeInt(0);
        if (!text.isEmpty()) {
            out.setInt(start, out.writeCharSequence(text, UTF_8));
        }
    }

    private static String readText(ByteBuf in) {
        int length = in.readInt();
        return length == 0 ? "" : in.readString(length, UTF_8);
    }

    private static byte[] readBytes(ByteBuf in) {
        byte[] bytes = new byte[in.readInt()];
        in.readBytes(bytes);
        return bytes;
    }
}
