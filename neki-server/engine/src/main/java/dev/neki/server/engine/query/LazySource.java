package dev.neki.server.engine.query;

import dev.neki.eval.row.Column;
import dev.neki.eval.row.RowBatch;
import dev.neki.eval.row.RowSource;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** An operator that is created when its first row is requested, by which time the parameters that it needs are set. */
final class LazySource implements RowSource {
    private final List<Column> columns;
    private final List<RowSource> inputs;
    private final Supplier<RowSource> factory;
    private @Nullable RowSource source;
    private boolean closed;

    LazySource(List<Column> columns, List<RowSource> inputs, Supplier<RowSource> factory) {
        this.columns = columns;
        this.inputs = inputs;
        this.factory = factory;
    }

    @Override
    public List<Column> columns() {
        return columns;
    }

    @Override
    public @Nullable RowBatch next() {
        if (source == null) {
            source = factory.get();
        }
        return source.next();
    }

    @Override
    public void close() {
        // The source is often an input too, so a chain of these would otherwise close its end an exponential number of
        // times.
        if (closed) {
            return;
        }
        closed = true;
        if (source != null) {
            source.close();
        }
        inputs.forEach(RowSource::close);
    }
}
