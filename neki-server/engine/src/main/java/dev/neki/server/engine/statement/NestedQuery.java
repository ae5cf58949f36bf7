package dev.neki.server.engine.statement;

import dev.neki.parser.ast.Statement;
import dev.neki.pgwire.ColumnDescription;
import dev.neki.pgwire.PostgresException;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.engine.execution.InnerQuery;
import dev.neki.server.engine.execution.StatementRun;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Runs a statement inside another through a portal of its own. */
final class NestedQuery implements InnerQuery {
    private final Session session;
    private final NamedStatement statement;
    private final boolean alone;

    NestedQuery(Session session, Statement inner, boolean alone) {
        this.session = session;
        this.statement = new NamedStatement(Preparer.prepareInner(session, inner, List.of()));
        this.alone = alone;
    }

    @Override
    public @Nullable List<ColumnDescription> columns() {
        return statement.describe();
    }

    @Override
    public StatementRun open(Bindings bindings) {
        int wanted = statement.last().parameterTypes().size();
        if (wanted > bindings.count()) {
            throw new PostgresException("42P02", "there is no parameter $" + wanted);
        }
        Portal.Use use = Portal.Use.of(alone && session.transaction().isEmpty(), true);
        return new Portal(session, statement, bindings, use).asRun();
    }

    @Override
    public long epoch() {
        return statement.last().schema().epoch();
    }
}
