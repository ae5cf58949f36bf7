package dev.neki.server.engine.statement;

import dev.neki.parser.ast.CreateTableAs;
import dev.neki.parser.ast.Explain;
import dev.neki.parser.ast.Modification;
import dev.neki.parser.ast.Query;
import dev.neki.parser.ast.Statement;
import dev.neki.server.engine.execution.Schema;
import dev.neki.server.engine.settings.SettingValues;
import dev.neki.server.engine.virtualcatalog.Substitution;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What in a statement concerns the client's session, and so needs the router's help.
 *
 * @param substitution null if it needs no stand-in
 * @param setConfig null unless it only calls {@code set_config}
 *
 */
record SessionCalls(
        @Nullable Substitution substitution, @Nullable ConstantCalls setConfig) {
    static final SessionCalls NONE = new SessionCalls(null, null);

    static SessionCalls in(StatementText text, Schema schema, SettingValues settings, Set<String> ownSettings) {
        Statement syntax = text.syntax();
        boolean runsNow = syntax instanceof Query
                || syntax instanceof Modification
                || syntax instanceof CreateTableAs
                || syntax instanceof Explain;
        if (syntax == null || !runsNow) {
            return NONE;
        }
        // A session that has chosen a shard wants that server's own answers.
        Substitution substitution = settings.routing().shard() == null && Substitution.mayApply(text.sql())
                ? Substitution.of(
                        syntax,
                        schema,
                        schema.catalog().searchPath(settings.searchPath(), settings.currentUser()),
                        ownSettings)
                : null;
        return new SessionCalls(substitution, ConstantCalls.of(syntax, "set_config", schema.catalog()));
    }
}
