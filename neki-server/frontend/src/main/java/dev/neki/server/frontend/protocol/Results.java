package dev.neki.server.frontend.protocol;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.neki.eval.Format;
import dev.neki.eval.row.RowBatch;
import dev.neki.pgwire.BackendMessage;
import dev.neki.pgwire.ColumnDescription;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.engine.portal.Portal;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Writes a portal's description, rows and tag. */
final class Results {
    private Results() {}

    static void describe(Portal portal, ClientOutput output) {
        List<ColumnDescription> columns = portal.describe();
        if (columns != null
                && portal.bindings().resultFormats().isEmpty()
                && output.charset().equals(UTF_8)) {
            output.buffer().writeBytes(portal.prepared().textDescription());
        } else {
            describe(columns, portal.bindings(), output);
        }
    }

    static void describe(@Nullable List<ColumnDescription> columns, Bindings bindings, ClientOutput output) {
        if (columns == null) {
            output.write(BackendMessage.NoData.INSTANCE);
            return;
        }
        List<ColumnDescription> formatted = columns;
        if (bindings.resultFormats().contains(Format.BINARY)) {
            formatted = new ArrayList<>(columns.size());
            for (ColumnDescription column : columns) {
                formatted.add(column.withBinary(bindings.resultFormat(formatted.size()) == Format.BINARY));
            }
        }
        output.write(new BackendMessage.RowDescription(formatted));
    }

    /** Sends rows, and returns the tag, or null if the portal is suspended. */
    static @Nullable String send(Portal portal, int maxRows, ClientOutput output) {
        if (portal.prepared().text().syntax() == null) {
            return "";
        }
        return portal.execute(maxRows, rows -> {
            RowBatch encoded =
                    output.charset().equals(UTF_8) ? rows : Transcoder.toClient(rows, portal, output.charset());
            output.writeBlocking(encoded.bytes(), encoded.start(), encoded.length());
        });
    }

    static void complete(Portal portal, @Nullable String tag, ClientOutput output) {
        if (tag == null) {
            output.write(BackendMessage.PortalSuspended.INSTANCE);
        } else if (portal.prepared().text().syntax() == null) {
            output.write(BackendMessage.EmptyQueryResponse.INSTANCE);
        } else {
            output.write(new BackendMessage.CommandComplete(tag));
        }
    }
}
