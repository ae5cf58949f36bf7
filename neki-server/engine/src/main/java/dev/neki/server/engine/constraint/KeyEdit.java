package dev.neki.server.engine.constraint;

import dev.neki.parser.ast.AlterTable;
import dev.neki.parser.ast.ColumnChange;
import dev.neki.parser.ast.Statement;
import dev.neki.parser.ast.TableAction;
import dev.neki.parser.ast.Trees;
import dev.neki.parser.ast.TypeStatement;
import dev.neki.pgwire.PostgresException;
import dev.neki.planner.catalog.Index;
import dev.neki.planner.catalog.PgType;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.keys.GlobalIndex;
import dev.neki.server.engine.context.AffectedRelations;
import dev.neki.server.engine.context.ExecutionContext;
import dev.neki.server.engine.context.Schema;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * What one change of the schema or the topology means for the keys that span shards. Make it before the change, {@link #run}
 * what {@link #adapt} gives for each statement, and then call {@link #after}.
 */
public final class KeyEdit {
    private final ExecutionContext context;
    private final Schema before;
    private final List<Statement> statements;
    private final ForeignKeyValidation validation;
    private final Map<Statement, Statement> adapted = new HashMap<>();

    public KeyEdit(ExecutionContext context, List<Statement> statements) {
        this.context = context;
        this.before = context.schema();
        this.statements = statements;
        this.validation = new ForeignKeyValidation(context);
        for (Statement statement : statements) {
            if (statement instanceof AlterTable alter
                    && before.topology().shards().size() > 1) {
                adapted.put(alter, forOwners(validation.adapt(alter)));
            }
        }
    }

    /** Returns the SQL that the shards must get for one of the statements, unless they can run it as it is. */
    public Optional<String> adapt(Statement statement) {
        return Optional.ofNullable(adapted.get(statement))
                .filter(own -> !own.equals(statement))
                .map(Statement::toSql);
    }

    /** Runs work that sends the statements to every shard. */
    public <T> T run(Function<KeyEdit, T> work) {
        validation.suspend();
        try {
            return work.apply(this);
        } catch (PostgresException failure) {
            throw validation.explain(failure);
        }
    }

    /** Refuses the keys that cannot hold, and installs, builds and validates the others. */
    public void after() {
        AffectedRelations affected = AffectedRelations.between(before, context.schema());
        Keys former = Keys.ofTables(before.placements(), affected.before());
        Keys now = Keys.ofTables(context.schema().placements(), affected.after());
        KeyRules.check(now);
        new KeyInstaller(context).follow(former, now, this::isRewritten);
        validation.finish(former, affected.after());
        if (actions(TableAction.Toggle.class)
                .anyMatch(toggle -> toggle.kind().name().endsWith("TRIGGER_ALL"))) {
            KeyCalls calls = new KeyCalls(context);
            calls.install(calls.allShards(), "SELECT pg_neki.keep_indexes_on()");
        }
    }

    /**
     * Rewrites ENABLE or DISABLE TRIGGER ALL to USER if the table's only internal triggers are the router's. Only a
     * superuser may toggle internal triggers, and on plain Postgres the table's owner would meet none.
     */
    private Statement forOwners(AlterTable alter) {
        List<Relation> tables = validation
                .table(alter.table())
                .map(before.catalog()::withDescendants)
                .orElse(List.of());
        boolean hasInternal = tables.stream()
                .anyMatch(table -> !table.foreignKeys().isEmpty()
                        || !before.catalog().foreignKeysTo(table).isEmpty()
                        || table.indexes().stream().anyMatch(Index::deferrable));
        if (hasInternal || tables.isEmpty() || statements.size() > 1) {
            return alter;
        }
        return (Statement) Trees.rewrite(
                alter,
                node -> node instanceof TableAction.Toggle toggle
                        ? new TableAction.Toggle(TableAction.Toggle.Kind.valueOf(
                                toggle.kind().name().replace("TRIGGER_ALL", "TRIGGER_USER")))
                        : node);
    }

    private boolean isRewritten(GlobalIndex index) {
        boolean relabels = statements.stream().anyMatch(TypeStatement.RenameEnumLabel.class::isInstance)
                && index.rows().key().stream()
                        .anyMatch(part -> context.schema()
                                        .catalog()
                                        .baseType(part.column().type())
                                        .kind()
                                == PgType.Kind.ENUM);
        return relabels
                || statements.stream()
                        .anyMatch(statement -> statement instanceof AlterTable alter
                                && validation
                                        .table(alter.table())
                                        .filter(table -> before.catalog()
                                                .withDescendants(table)
                                                .contains(index.table()))
                                        .isPresent()
                                && alter.actions().stream()
                                        .anyMatch(action -> action instanceof TableAction.AlterColumn column
                                                && index.watchedColumns().contains(column.name())
                                                && (column.change() instanceof ColumnChange.SetType
                                                        || column.change() instanceof ColumnChange.SetExpression)));
    }

    private <T> Stream<T> actions(Class<T> type) {
        return statements.stream().flatMap(statement -> Trees.findAll(statement, type).stream());
    }
}
