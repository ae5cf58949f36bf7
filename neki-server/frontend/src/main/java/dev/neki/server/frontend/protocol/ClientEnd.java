package dev.neki.server.frontend.protocol;

import dev.neki.eval.Format;
import dev.neki.pgwire.BackendMessage;
import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.Formats;
import dev.neki.pgwire.FrontendMessage;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.server.engine.activity.Link;
import dev.neki.server.engine.context.ClientCopy;
import dev.neki.server.engine.session.ClientLink;
import java.nio.charset.Charset;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.Queue;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The client's connection as a running statement sees it. */
final class ClientEnd implements ClientLink, ClientCopy {
    private final ClientInput input;
    private final ClientOutput output;
    private final Link link;
    private final Consumer<Diagnostic> canceler;
    private final Queue<FrontendMessage> taken = new ArrayDeque<>();

    ClientEnd(ClientInput input, ClientOutput output, Link link, Consumer<Diagnostic> canceler) {
        this.link = link;
        this.canceler = canceler;
        this.input = input;
        this.output = output;
    }

    @Override
    public void notice(Diagnostic notice) {
        output.notice(notice);
    }

    @Override
    public void cancel(Diagnostic reason) {
        canceler.accept(reason);
    }

    @Override
    public Link link() {
        return link;
    }

    @Override
    public void notification(BackendMessage.NotificationResponse notification) {
        output.notification(notification);
    }

    @Override
    public void keepNotifications() {
        output.keepNotifications();
    }

    @Override
    public void dropNotifications(Set<String> channels) {
        output.dropNotifications(channels);
    }

    @Override
    public void terminate(Diagnostic cause) {
        output.terminate(cause);
    }

    @Override
    public ClientCopy copy() {
        return this;
    }

    @Override
    public Charset charset() {
        return output.charset();
    }

    @Override
    public void beginIn(Format format, int columns) {
        taken.clear();
        output.write(new BackendMessage.CopyInResponse(format == Format.BINARY, formats(format, columns)));
        output.flush();
    }

    @Override
    public byte @Nullable [] read(Duration patience) {
        while (true) {
            if (taken.isEmpty()) {
                passOnNotices();
                taken.addAll(input.take(charset(), patience));
            }
            if (taken.isEmpty()) {
                return new byte[0];
            }
            FrontendMessage message = taken.remove();
            if (message instanceof FrontendMessage.CopyData copy) {
                return copy.data().array();
            } else if (message instanceof FrontendMessage.CopyDone) {
                return null;
            } else if (message instanceof FrontendMessage.CopyFail fail) {
                throw new PostgresException(SqlState.QUERY_CANCELED, "COPY from stdin failed: " + fail.message());
            } else if (!(message instanceof FrontendMessage.Sync || message instanceof FrontendMessage.Flush)) {
                throw Diagnostic.fatal(SqlState.PROTOCOL_VIOLATION, "unexpected message during COPY from stdin")
                        .toException();
            }
        }
    }

    private void passOnNotices() {
        if (output.buffer().isReadable()) {
            output.flush();
        }
    }

    @Override
    public void beginOut(Format format, int columns) {
        output.write(new BackendMessage.CopyOutResponse(format == Format.BINARY, formats(format, columns)));
    }

    @Override
    public void write(byte[] messages, int offset, int length) {
        output.writeBlocking(messages, offset, length);
    }

    @Override
    public void endOut() {
        output.write(BackendMessage.CopyDone.INSTANCE);
    }

    private static Formats formats(Format format, int columns) {
        return Formats.of(Collections.nCopies(columns, format == Format.BINARY));
    }
}
