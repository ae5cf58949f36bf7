package dev.neki.server.engine.plancache;

import dev.neki.parser.Parser;
import dev.neki.parser.SourceStatement;
import dev.neki.parser.SqlSyntaxException;
import dev.neki.parser.ast.ColumnTarget;
import dev.neki.parser.ast.Insert;
import dev.neki.parser.ast.Parameter;
import dev.neki.parser.ast.ResultClauses;
import dev.neki.parser.ast.Trees;
import dev.neki.parser.ast.Values;
import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.planner.catalog.Attribute;
import dev.neki.planner.catalog.PgType;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.plan.Fanout;
import dev.neki.planner.plan.RefusalException;
import dev.neki.server.coordinator.call.Bindings;
import dev.neki.server.engine.context.Names;
import dev.neki.server.engine.context.Routing;
import dev.neki.server.engine.settings.SettingValues;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A long INSERT of constants, with one array parameter for each column in place of its rows. Their trees and plans would take a
 * hundred times the memory of their text.
 *
 * <pre>
 * INSERT INTO t VALUES (1, 7, 'a'), (2, 7, 'b'), ...
 *   =>   INSERT INTO t SELECT c1, '7'::int8, c2 FROM ROWS FROM (unnest($1::int8[]), unnest($2::text[])) AS literals (c1, c2)
 * </pre>
 *
 * A constant that all rows share stays in the text, so that a list with one shard key still goes to its shard whole. The table may
 * have no rules, since Postgres rewrites the two forms in different ways.
 */
public final class ArrayInsert {
    private static final int MIN_CHARACTERS = 32 * 1024;

    /** Fewer rows have small trees, however long their values are. */
    private static final int MIN_ROWS = 100;

    private final LiteralRows rows;
    private final Insert outline;

    private ArrayInsert(LiteralRows rows, Insert outline) {
        this.rows = rows;
        this.outline = outline;
    }

    /** Prepares a text in that form, or returns null if it must be parsed as it is. It blocks. */
    public static @Nullable NamedStatement prepare(Preparer preparer, String sql) {
        SettingValues settings = preparer.settings();
        Routing routing = settings.routing();
        if (sql.length() < MIN_CHARACTERS || routing.shard() != null || routing.fanout() != Fanout.SCATTER) {
            return null;
        }
        LiteralRows rows = LiteralRows.read(sql, settings.standardConformingStrings());
        Insert outline = rows == null ? null : outlineOf(rows, settings);
        return rows == null || outline == null ? null : new ArrayInsert(rows, outline).prepare(preparer);
    }

    /** Parses the statement with one row. */
    private static @Nullable Insert outlineOf(LiteralRows rows, SettingValues settings) {
        if (rows.count() < MIN_ROWS
                || rows.head().length() + rows.tail().length() >= MIN_CHARACTERS
                || rows.columns().stream().noneMatch(LiteralColumn::varies)) {
            return null;
        }
        try {
            List<SourceStatement> statements =
                    Parser.split(rows.head() + "VALUES (NULL) " + rows.tail(), settings.standardConformingStrings());
            return (statements.size() == 1
                            && statements.getFirst().statement() instanceof Insert insert
                            && insert.source() instanceof Values values
                            && values.with() == null
                            && values.clauses().equals(ResultClauses.NONE)
                            && Trees.findAll(insert, Parameter.class).isEmpty())
                    ? insert
                    : null;
        } catch (SqlSyntaxException reportedByTheParser) {
            return null;
        }
    }

    private @Nullable NamedStatement prepare(Preparer preparer) {
        preparer.requireAllowed(new StatementText("", outline, true));
        if (preparer.hasOtherRouters()) {
            preparer.catchUp();
        }
        String sql = sqlIn(preparer.names());
        if (sql == null) {
            return null;
        }
        try {
            Prepared prepared = preparer.prepare(sql, List.of());
            requireSameTypes(prepared);
            var unused = preparer.relayPlan(prepared);
            return new NamedStatement(preparer, prepared, this);
        } catch (RefusalException onlyAsWritten) {
            return null;
        } catch (PostgresException failure) {
            throw failure.diagnostic().withPosition(0).toException();
        }
    }

    /** Returns the arrays, as the parameters of the statement that was prepared for them. */
    List<Bindings.Parameter> arrays(Prepared prepared) {
        List<Bindings.Parameter> arrays = new ArrayList<>();
        for (LiteralColumn column : rows.columns()) {
            if (column.varies()) {
                arrays.add(Bindings.Parameter.text(prepared.parameterTypes().get(arrays.size()), column.arrayText()));
            }
        }
        return arrays;
    }

    /** Throws unless the columns have the same types in the schema of a statement as in its text. */
    void requireSameTypes(Prepared prepared) {
        if (!prepared.text().sql().equals(sqlIn(prepared.names()))) {
            throw Diagnostic.error(
                            SqlState.SERIALIZATION_FAILURE,
                            "could not serialize access due to a concurrent change of the table")
                    .withHint("The transaction might succeed if retried.")
                    .toException();
        }
    }

    private @Nullable String sqlIn(Names names) {
        List<Attribute> targets = names.relation(outline.table().name())
                .filter(table -> table.isTable() && !table.hasRules())
                .map(this::targetsIn)
                .orElse(List.of());
        if (targets.size() != rows.columns().size()) {
            return null;
        }
        List<String> outputs = new ArrayList<>();
        List<String> calls = new ArrayList<>();
        List<String> aliases = new ArrayList<>();
        for (int index = 0; index < targets.size(); index++) {
            LiteralColumn column = rows.columns().get(index);
            PgType type = column.typeFor(targets.get(index), names).orElse(null);
            if (type == null) {
                return null;
            }
            String cast = "::" + Names.typeName(type).toSql();
            if (column.varies()) {
                calls.add("pg_catalog.unnest($" + (calls.size() + 1) + cast + "[])");
                aliases.add("c" + calls.size());
                outputs.add(aliases.getLast());
            } else {
                outputs.add(column.firstAsSql() + cast);
            }
        }
        return "%s SELECT %s FROM ROWS FROM (%s) AS literals (%s) %s"
                .formatted(
                        rows.head(),
                        String.join(", ", outputs),
                        String.join(", ", calls),
                        String.join(", ", aliases),
                        rows.tail());
    }

    /** Returns none if a target is not a whole column of the table. */
    private List<Attribute> targetsIn(Relation table) {
        if (outline.columns().isEmpty()) {
            return table.columns().stream().limit(rows.columns().size()).toList();
        }
        List<Attribute> found = outline.columns().stream()
                .filter(target -> target.selectors().isEmpty())
                .map(ColumnTarget::name)
                .flatMap(name -> table.column(name).stream())
                .toList();
        return found.size() == outline.columns().size() ? found : List.of();
    }
}
