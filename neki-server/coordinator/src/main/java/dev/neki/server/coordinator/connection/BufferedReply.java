package dev.neki.server.coordinator.connection;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.neki.eval.row.RowBatch;
import dev.neki.pgwire.BackendMessage;
import dev.neki.pgwire.ColumnDescription;
import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.PostgresException;
import dev.neki.server.coordinator.call.Description;
import dev.neki.server.coordinator.call.ShardResult;
import dev.neki.server.coordinator.call.StaleSchemaException;
import dev.neki.sidecar.Reply;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Collects the whole reply to one small request. An error is stored here, and does not fail the session's other waits.
 */
public final class BufferedReply implements Reply {
    private final Consumer<Diagnostic> notices;
    private final CompletableFuture<BufferedReply> done = new CompletableFuture<>();
    private final List<RowBatch> batches = new ArrayList<>(0);
    private final List<Completion> completions = new ArrayList<>(1);
    private List<Integer> parameterTypes = List.of();
    private @Nullable List<ColumnDescription> columns;
    private @Nullable PostgresException error;
    private boolean inDoubt;
    private boolean ofPlan;

    /** The end of one statement, and how many batches have come before it. */
    private record Completion(String tag, int batches) {}

    /** Makes one that drops notices. */
    public BufferedReply() {
        this(notice -> {});
    }

    public BufferedReply(Consumer<Diagnostic> notices) {
        this.notices = notices;
    }

    /** Marks it as the reply to a part of a statement's plan, whose epoch may be renewed. */
    public BufferedReply ofPlan() {
        ofPlan = true;
        return this;
    }

    boolean isOfPlan() {
        return ofPlan;
    }

    public static BackendMessage decode(ByteBuf buffer, int offset, int length) {
        return BackendMessage.read(buffer.slice(offset, length), UTF_8);
    }

    public static CompletableFuture<Void> whenAllDone(List<BufferedReply> replies) {
        return CompletableFuture.allOf(
                replies.stream().map(BufferedReply::whenDone).toArray(CompletableFuture<?>[]::new));
    }

    public CompletableFuture<BufferedReply> whenDone() {
        return done;
    }

    /** Blocks for the end of the reply. */
    public BufferedReply await() {
        return done.join();
    }

    public @Nullable PostgresException error() {
        return error;
    }

    /** Whether the connection went down with the request on it, so that it may or may not have taken effect. */
    public boolean inDoubt() {
        return inDoubt;
    }

    /** Returns the result, or throws the error. */
    public ShardResult result() {
        if (error != null) {
            throw error;
        }
        return new ShardResult(
                batches, completions.isEmpty() ? "" : completions.getLast().tag());
    }

    /** Returns the result of one of the statements of a request that has succeeded, counted from 0. */
    public ShardResult resultOf(int statement) {
        Completion end = completions.get(statement);
        int start = statement == 0 ? 0 : completions.get(statement - 1).batches();
        return new ShardResult(batches.subList(start, end.batches()), end.tag());
    }

    /** Returns what a Describe gave, or throws the error. */
    public Description description() {
        result();
        return new Description(parameterTypes, columns);
    }

    @Override
    public void rows(ByteBuf buffer, int offset, int length, int count) {
        batches.add(new RowBatch(ByteBufUtil.getBytes(buffer, offset, length), 0, length));
    }

    @Override
    public void message(byte type, ByteBuf buffer, int offset, int length) {
        BackendMessage message = decode(buffer, offset, length);
        if (message instanceof BackendMessage.CommandComplete complete) {
            completions.add(new Completion(complete.tag(), batches.size()));
        } else if (message instanceof BackendMessage.ErrorResponse response) {
            inDoubt = response.diagnostic().isFatal();
            fail(response.diagnostic());
        } else if (message instanceof BackendMessage.NoticeResponse response) {
            notices.accept(response.diagnostic());
        } else if (message instanceof BackendMessage.ParameterDescription description) {
            parameterTypes = description.types();
        } else if (message instanceof BackendMessage.RowDescription description) {
            columns = description.columns();
        }
    }

    @Override
    public void ready(byte status) {
        done.complete(this);
    }

    @Override
    public void turnedBack(long epoch, byte status) {
        error = new StaleSchemaException(epoch);
        done.complete(this);
    }

    @Override
    public void failed(Diagnostic cause, boolean sent) {
        inDoubt = sent;
        fail(cause);
        done.complete(this);
    }

    private void fail(Diagnostic cause) {
        if (error == null) {
            error = cause.withSeverity(Diagnostic.Severity.ERROR).toException();
        }
    }
}
