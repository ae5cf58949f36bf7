package dev.neki.planner.schema;

import static dev.neki.planner.check.Rejections.rejectIf;
import static dev.neki.planner.plan.BindException.DUPLICATE_OBJECT;

import dev.neki.eval.type.Oid;
import dev.neki.parser.ast.ColumnChange;
import dev.neki.parser.ast.ColumnDefinition;
import dev.neki.parser.ast.Constraint;
import dev.neki.parser.ast.ConstraintBody;
import dev.neki.parser.ast.Expression;
import dev.neki.parser.ast.OperatorStatement;
import dev.neki.parser.ast.QualifiedName;
import dev.neki.parser.ast.TableAction;
import dev.neki.parser.ast.TypeStatement;
import dev.neki.planner.bound.SqlType;
import dev.neki.planner.catalog.PgCast;
import dev.neki.planner.catalog.PgCollation;
import dev.neki.planner.catalog.PgFunction;
import dev.neki.planner.catalog.PgFunction.Parameter;
import dev.neki.planner.catalog.PgType;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.catalog.Volatility;
import dev.neki.planner.plan.BindException;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Defines and alters types, domains and casts. */
record TypeReader(DatabaseDraft database) {
    void apply(TypeStatement statement) {
        switch (statement) {
            case TypeStatement.CreateEnum create -> {
                TypeDraft type = create(create.name());
                type.labels.addAll(create.labels());
                type.length = Integer.BYTES;
                type.define(PgType.Kind.ENUM, 'E');
            }
            case TypeStatement.AddEnumLabel add -> addLabel(database.typeDraft(add.name()), add);
            case TypeStatement.RenameEnumLabel rename -> {
                TypeDraft type = database.typeDraft(rename.name());
                type.labels.set(place(type, rename.label()), rename.newLabel());
            }
            case TypeStatement.CreateComposite create -> {
                rejectIf(
                        database.catalog()
                                .type(
                                        database.schemaFor(create.name()).name(),
                                        create.name().name())
                                .filter(old -> !old.isArray())
                                .isPresent(),
                        DUPLICATE_OBJECT,
                        "type \"%s\" already exists",
                        create.name().name());
                List<SqlType> types =
                        create.attributes().stream().map(this::type).toList();
                RelationDraft fields = new RelationDraft(
                        database,
                        database.schemaFor(create.name()),
                        create.name().name(),
                        Relation.Kind.COMPOSITE_TYPE);
                IntStream.range(0, types.size())
                        .forEach(index ->
                                fields.addColumn(create.attributes().get(index).name(), types.get(index)));
            }
            case TypeStatement.AlterComposite alter ->
                alter.changes().forEach(change -> alter(database.relation(alter.name()), change));
            case TypeStatement.CreateRange create -> range(create.name(), new Definitions(create.definitions()));
            case TypeStatement.CreateDomain create -> domain(create);
            case TypeStatement.AlterDomain alter -> alter(database.typeDraft(alter.name()), alter.change());
            case TypeStatement.AlterDomainConstraint alter -> alter(database.typeDraft(alter.name()), alter.action());
            case TypeStatement.CreateCast create -> cast(create);
        }
    }

    /** Makes a shell type, or with definitions a base type. */
    void base(QualifiedName name, Definitions definitions) {
        TypeDraft type = create(name);
        if (definitions.all().isEmpty()) {
            type.publish();
            return;
        }
        type.dependOn(Stream.of("input", "output", "receive", "send")
                .flatMap(option -> definitions.name(option).stream())
                .flatMap(function -> database.catalog().functions(function.name()).stream())
                .filter(function -> function.result() == type.oid
                        || function.argumentTypes().contains(type.oid))
                .flatMap(function -> database.drafts(function.oid()).stream())
                .toList());
        type.preferred = definitions.isOn("preferred", false);
        type.collation = definitions.isOn("collatable", false) ? PgCollation.DEFAULT : 0;
        type.define(PgType.Kind.BASE, (definitions.text("category").orElse("") + "U").charAt(0));
    }

    void operatorClass(OperatorStatement.CreateClass statement) {
        if (statement.isDefault()
                && database.objects.get(database.type(statement.type()).oid()) instanceof TypeDraft type) {
            type.indexMethods.add(statement.method());
            type.publish();
        }
    }

    /** Returns a new type, or the shell that stands for it. */
    private TypeDraft create(QualifiedName name) {
        return create(database.schemaFor(name), name.name());
    }

    private TypeDraft create(NamespaceDraft schema, String name) {
        PgType old = database.catalog()
                .type(schema.name(), name)
                .filter(type -> !type.isArray())
                .orElse(null);
        if (old == null) {
            return new TypeDraft(database, schema, name);
        }
        if (old.kind() == PgType.Kind.PSEUDO && database.objects.get(old.oid()) instanceof TypeDraft shell) {
            return shell;
        }
        throw new BindException(BindException.DUPLICATE_OBJECT, "type \"" + name + "\" already exists");
    }

    private static void addLabel(TypeDraft type, TypeStatement.AddEnumLabel add) {
        if (!type.labels.contains(add.label())) {
            type.labels.add(
                    add.neighbor() == null ? type.labels.size() : place(type, add.neighbor()) + (add.before() ? 0 : 1),
                    add.label());
        } else if (!add.ifNotExists()) {
            throw new BindException(
                    BindException.DUPLICATE_OBJECT, "enum label \"" + add.label() + "\" already exists");
        }
    }

    private static int place(TypeDraft type, String label) {
        if (!type.labels.contains(label)) {
            throw new BindException("22023", "\"" + label + "\" is not an existing enum label");
        }
        return type.labels.indexOf(label);
    }

    private void alter(RelationDraft fields, TypeStatement.AttributeChange change) {
        switch (change) {
            case TypeStatement.AddAttribute add -> {
                SqlType type = type(add.attribute());
                fields.family(false)
                        .forEach(each -> each.addColumn(add.attribute().name(), type));
            }
            case TypeStatement.DropAttribute drop -> {
                if (!drop.ifExists() || fields.findColumn(drop.name()).isPresent()) {
                    new TableAlterations(database).dropColumn(fields, drop.name(), false, drop.cascade());
                }
            }
            case TypeStatement.AlterAttribute alter ->
                new TableAlterations(database)
                        .setType(fields, alter.name(), database.type(alter.type(), alter.collation()));
        }
    }

    private SqlType type(ColumnDefinition field) {
        return database.type(field.type(), field.collation());
    }

    /** A range comes with a multirange, their constructors, and a cast from one to the other. */
    private void range(QualifiedName name, Definitions definitions) {
        int subtype = database.type(definitions.required("subtype")).oid();
        TypeDraft range = create(name);
        String usual = range.name.contains("range")
                ? range.name.replaceFirst("range", "multirange")
                : range.name + "_multirange";
        TypeDraft multirange =
                definitions.name("multirange_type_name").map(this::create).orElseGet(() -> create(range.schema, usual));
        range.subtype = subtype;
        range.multirange = multirange.oid;
        range.dependOn(database.drafts(subtype));
        range.define(PgType.Kind.RANGE, 'R');
        multirange.range = range.oid;
        multirange.join(range);
        multirange.define(PgType.Kind.MULTIRANGE, 'R');
        Parameter bound = new Parameter("", subtype, PgFunction.Mode.IN);
        constructor(range, bound, bound);
        constructor(range, bound, bound, new Parameter("", Oid.TEXT, PgFunction.Mode.IN));
        constructor(multirange);
        constructor(multirange, new Parameter("", range.array, PgFunction.Mode.VARIADIC));
        int single = constructor(multirange, new Parameter("", range.oid, PgFunction.Mode.IN));
        new CastDraft(
                        database,
                        new PgCast(range.oid, multirange.oid, single, PgCast.Context.EXPLICIT, PgCast.Method.FUNCTION))
                .join(range);
    }

    private int constructor(TypeDraft type, Parameter... parameters) {
        FunctionDraft function = new FunctionDraft(database, type.schema, type.name);
        function.parameters = List.of(parameters);
        function.result = type.oid;
        function.volatility = Volatility.IMMUTABLE;
        function.join(type);
        function.publish();
        return function.oid;
    }

    private void domain(TypeStatement.CreateDomain statement) {
        SqlType over = database.type(statement.type(), statement.collation());
        PgType base = database.catalog().type(over.oid());
        TypeDraft domain = create(statement.name());
        domain.base = over;
        domain.length = base.length();
        domain.collation = over.collation();
        domain.defaultValue = base.defaultSql() == null ? null : StoredSql.text(base.defaultSql());
        domain.dependOn(database.drafts(over.oid(), over.collation()));
        statement.constraints().forEach(constraint -> constrain(domain, constraint));
        domain.define(PgType.Kind.DOMAIN, base.category());
    }

    private void constrain(TypeDraft domain, Constraint constraint) {
        switch (constraint.body()) {
            case ConstraintBody.NotNull notNull ->
                domain.notNull =
                        Objects.requireNonNullElse(constraint.name(), DefaultNames.join(domain.name, "", "not_null"));
            case ConstraintBody.Default value -> setDefault(domain, value.value());
            case ConstraintBody.Check check -> {
                String name = Objects.requireNonNullElse(
                        constraint.name(),
                        DefaultNames.choose(domain.name, List.of(), "check", domain.checks::containsKey));
                domain.checks.put(name, new SyntaxQualifier(database, null).store(check.condition()));
                domain.unvalidated.remove(name);
                if (constraint.attributes().contains(Constraint.Attribute.NOT_VALID)) {
                    domain.unvalidated.add(name);
                }
            }
            default -> {}
        }
    }

    private void setDefault(TypeDraft domain, @Nullable Expression value) {
        domain.defaultValue = value == null ? null : new DefinitionBinder(database).defaultValue(value, domain.base);
    }

    private void alter(TypeDraft domain, ColumnChange change) {
        if (change instanceof ColumnChange.SetDefault set) {
            setDefault(domain, set.value());
        } else if (change instanceof ColumnChange.SetNotNull set) {
            domain.notNull = set.notNull() ? DefaultNames.join(domain.name, "", "not_null") : null;
        }
        domain.publish();
    }

    private void alter(TypeDraft domain, TableAction action) {
        if (action instanceof TableAction.AddConstraint add) {
            constrain(domain, add.constraint());
        } else if (action instanceof TableAction.ValidateConstraint validate) {
            domain.unvalidated.remove(validate.name());
        } else if (action instanceof TableAction.DropConstraint drop) {
            if (drop.name().equals(domain.notNull)) {
                domain.notNull = null;
            } else if (domain.checks.remove(drop.name()) == null && !drop.ifExists()) {
                throw DatabaseDraft.missing(BindException.UNDEFINED_OBJECT, "constraint", drop.name());
            }
        }
        domain.publish();
    }

    private void cast(TypeStatement.CreateCast statement) {
        int source = database.type(statement.types().source()).oid();
        int target = database.type(statement.types().target()).oid();
        int function = statement.function() == null
                ? 0
                : new Signatures(database).routine(statement.function()).oid();
        PgCast.Context context = statement.context() == null
                ? PgCast.Context.EXPLICIT
                : statement.context() == TypeStatement.CastContext.AS_IMPLICIT
                        ? PgCast.Context.IMPLICIT
                        : PgCast.Context.ASSIGNMENT;
        PgCast.Method method = function != 0
                ? PgCast.Method.FUNCTION
                : statement.inOut() ? PgCast.Method.INPUT_OUTPUT : PgCast.Method.BINARY;
        new CastDraft(database, new PgCast(source, target, function, context, method));
    }
}
