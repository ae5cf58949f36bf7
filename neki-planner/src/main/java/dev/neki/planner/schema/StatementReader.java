package dev.neki.planner.schema;

import dev.neki.parser.ast.AlterTable;
import dev.neki.parser.ast.CreateFunction;
import dev.neki.parser.ast.CreateIndex;
import dev.neki.parser.ast.CreateTable;
import dev.neki.parser.ast.CreateTableAs;
import dev.neki.parser.ast.CreateTrigger;
import dev.neki.parser.ast.CreateView;
import dev.neki.parser.ast.DatabaseStatement;
import dev.neki.parser.ast.DdlStatement;
import dev.neki.parser.ast.Do;
import dev.neki.parser.ast.Expression;
import dev.neki.parser.ast.ExtensionStatement;
import dev.neki.parser.ast.ForeignDataStatement;
import dev.neki.parser.ast.FunctionCall;
import dev.neki.parser.ast.Literal;
import dev.neki.parser.ast.ObjectStatement;
import dev.neki.parser.ast.OperatorStatement;
import dev.neki.parser.ast.PrivilegeStatement;
import dev.neki.parser.ast.RelationStatement;
import dev.neki.parser.ast.ReplicationStatement;
import dev.neki.parser.ast.RoleOption;
import dev.neki.parser.ast.RoleStatement;
import dev.neki.parser.ast.RoutineStatement;
import dev.neki.parser.ast.RuleStatement;
import dev.neki.parser.ast.Select;
import dev.neki.parser.ast.SequenceOption;
import dev.neki.parser.ast.SessionStatement;
import dev.neki.parser.ast.SettingStatement;
import dev.neki.parser.ast.Statement;
import dev.neki.parser.ast.TextStatement;
import dev.neki.parser.ast.TransactionStatement;
import dev.neki.parser.ast.TypeStatement;
import dev.neki.planner.catalog.Identifiers;
import dev.neki.planner.catalog.PgRole;
import dev.neki.planner.catalog.PgSchema;
import dev.neki.planner.plan.BindException;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Hands each statement to the reader of its family, and keeps the session's search path. */
final class StatementReader {
    private static final String SEARCH_PATH = "search_path";

    private final DatabaseDraft database;

    private final PreparedQueries prepared = new PreparedQueries();

    /** The path that comes back when the transaction ends, after SET LOCAL. */
    private @Nullable List<String> outerPath;

    StatementReader(DatabaseDraft database) {
        this.database = database;
    }

    /** Whether a statement may change the catalog, or the meaning of those after it. */
    static boolean matters(Statement statement) {
        return switch (statement) {
            case PrivilegeStatement privilege -> false;
            case RoleStatement role -> false;
            case ReplicationStatement replication -> false;
            case ObjectStatement.Comment comment -> false;
            case ObjectStatement.SetOwner owner -> false;
            case DatabaseStatement database -> database instanceof DatabaseStatement.CreateSchema;
            case RelationStatement.AlterSequence sequence ->
                sequence.options().stream().anyMatch(option -> option.kind() == SequenceOption.Kind.OWNED_BY);
            case DdlStatement definition -> true;
            case Select select ->
                select.into() != null || select.items().stream().anyMatch(item -> setsPath(item.expression()));
            case SettingStatement.SetParameter set -> set.name().equalsIgnoreCase(SEARCH_PATH);
            default -> statement instanceof Do;
        };
    }

    /** Whether {@link #apply} may do anything with a statement. */
    static boolean reads(Statement statement) {
        return matters(statement)
                || statement instanceof DdlStatement
                || statement instanceof SettingStatement
                || statement instanceof SessionStatement.Prepare
                || statement instanceof SessionStatement.Discard
                || statement instanceof TransactionStatement.Commit;
    }

    /** Puts a path in effect while a routine runs. */
    void usePath(List<String> path) {
        database.path = path;
    }

    void apply(Statement statement) {
        switch (statement) {
            case DdlStatement definition -> define(definition);
            case Select select when select.into() != null -> new ViewReader(database).selectInto(select);
            case Select select -> select.items().forEach(item -> setConfig(item.expression()));
            case SettingStatement.SetParameter set
            when matters(set) ->
                setPath(
                        set.values().stream().allMatch(Literal.class::isInstance)
                                        && !set.values().isEmpty()
                                ? set.values().stream()
                                        .map(value -> ((Literal) value).value())
                                        .toList()
                                : DatabaseDraft.DEFAULT_PATH,
                        set.local());
            case SettingStatement.Reset reset
            when reset.name().equalsIgnoreCase(SEARCH_PATH) -> setPath(DatabaseDraft.DEFAULT_PATH, false);
            case SessionStatement.Prepare prepare -> prepared.add(prepare);
            case SettingStatement.ResetAll reset -> setPath(DatabaseDraft.DEFAULT_PATH, false);
            case TransactionStatement.Commit commit ->
                setPath(Objects.requireNonNullElse(outerPath, database.path), false);
            case SessionStatement.Discard(SessionStatement.Discard.Target target)
            when target == SessionStatement.Discard.Target.ALL -> endSession();
            case SessionStatement.Discard(SessionStatement.Discard.Target target)
            when target == SessionStatement.Discard.Target.TEMP -> dropTemporary();
            default -> {}
        }
    }

    void endSession() {
        setPath(DatabaseDraft.DEFAULT_PATH, false);
        dropTemporary();
    }

    private void dropTemporary() {
        DraftObject.drop(
                Stream.ofNullable(database.schemas.get(PgSchema.TEMPORARY)).toList(), true);
    }

    private void define(DdlStatement statement) {
        if (!(statement instanceof CreateTable
                || statement instanceof AlterTable
                || statement instanceof RelationStatement)) {
            database.sharedDefaults.clear();
        }
        if (database.isChecking()) {
            new DraftChecks(database).before(statement);
        }
        database.declared.follow(statement);
        read(statement);
        if (database.isChecking()) {
            new DraftChecks(database).after(statement);
        }
    }

    private void read(DdlStatement statement) {
        switch (statement) {
            case CreateTable table -> new TableReader(database).create(table);
            case AlterTable alter -> new TableAlterations(database).apply(alter);
            case CreateIndex index -> new ConstraintReader(database).index(index);
            case CreateView view -> new ViewReader(database).view(view);
            case CreateTableAs table -> new ViewReader(database).tableAs(table, prepared.queryOf(table.source()));
            case RelationStatement.CreateSequence sequence -> new SequenceReader(database).create(sequence);
            case RelationStatement.AlterSequence sequence -> new SequenceReader(database).alter(sequence);
            case TypeStatement type -> new TypeReader(database).apply(type);
            case CreateFunction function -> new RoutineReader(database).function(function);
            case RoutineStatement routine -> new RoutineReader(database).apply(routine);
            case CreateTrigger trigger -> new RuleReader(database).trigger(trigger);
            case RuleStatement rule -> new RuleReader(database).apply(rule);
            case ObjectStatement object -> new ObjectReader(database).apply(object);
            case OperatorStatement.CreateClass operators -> new TypeReader(database).operatorClass(operators);
            case TextStatement.CopyCollation collation -> new CollationReader(database).copy(collation);
            case ExtensionStatement.CreateExtension extension -> ExtensionDraft.create(database, extension);
            case RoleStatement.CreateRole role -> role(role.name(), role.options());
            case RoleStatement.AlterRole role ->
                role(Objects.requireNonNullElse(role.role().name(), DatabaseDraft.OWNER), role.options());
            case DatabaseStatement.CreateSchema schema -> schema(schema);
            case ForeignDataStatement foreign -> new ForeignReader(database).apply(foreign);
            case RoleStatement.DropOwned drop -> new ForeignReader(database).dropMappingsOf(drop.roles());
            default -> {}
        }
    }

    /** Of a role, only what exempts it from policies is kept. */
    private void role(String name, List<RoleOption> options) {
        PgRole role = database.catalog().role(name).orElse(new PgRole(name, false, false, List.of()));
        for (RoleOption option : options) {
            if (option instanceof RoleOption.Flag flag && !name.equals(DatabaseDraft.OWNER)) {
                role = new PgRole(
                        name,
                        flag.right() == RoleOption.Flag.Right.SUPERUSER ? flag.enabled() : role.superuser(),
                        flag.right() == RoleOption.Flag.Right.BYPASSRLS ? flag.enabled() : role.bypassesRowSecurity(),
                        List.of());
            }
        }
        database.editor.put(role);
    }

    /** A dump of the schema {@code public} alone creates it, though every new database has it. */
    private void schema(DatabaseStatement.CreateSchema statement) {
        String name = statement.name() != null
                ? statement.name()
                : Objects.requireNonNullElse(
                        Objects.requireNonNull(statement.owner()).name(), DatabaseDraft.OWNER);
        if (!database.schemas.containsKey(name) || !(statement.ifNotExists() || name.equals("public"))) {
            database.addSchema(database.nextOid(), name);
        }
        List<String> path = database.path;
        database.path = Stream.concat(Stream.of(name), path.stream()).toList();
        List<Class<?>> order = List.of(
                RelationStatement.CreateSequence.class,
                CreateTable.class,
                CreateView.class,
                CreateIndex.class,
                CreateTrigger.class);
        order.forEach(
                kind -> statement.elements().stream().filter(kind::isInstance).forEach(this::define));
        database.path = path;
    }

    /** A dump sets its path by a call. */
    private void setConfig(Expression expression) {
        if (expression instanceof FunctionCall call && setsPath(call)) {
            if (!(call.arguments().get(1) instanceof Literal value
                    && call.arguments().get(2) instanceof Literal local)) {
                throw BindException.refusal("cannot follow a search_path that is computed", "Use SET search_path.");
            }
            setPath(Identifiers.split(value.value(), ','), local.value().startsWith("t"));
        }
    }

    private static boolean setsPath(Expression expression) {
        return expression instanceof FunctionCall call
                && call.name().name().equals("set_config")
                && call.arguments().size() == 3
                && call.arguments().getFirst() instanceof Literal name
                && name.value().equalsIgnoreCase(SEARCH_PATH);
    }

    private void setPath(List<String> path, boolean local) {
        outerPath = local ? Objects.requireNonNullElse(outerPath, database.path) : null;
        database.path = path;
    }
}
