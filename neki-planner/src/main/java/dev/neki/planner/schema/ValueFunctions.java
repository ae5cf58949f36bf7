package dev.neki.planner.schema;

import static dev.neki.planner.schema.Value.Null.NULL;
import static dev.neki.planner.schema.Value.Unknown.UNKNOWN;

import dev.neki.parser.Parser;
import dev.neki.parser.SqlSyntaxException;
import dev.neki.parser.ast.Literal;
import dev.neki.parser.ast.QualifiedName;
import dev.neki.parser.ast.Quoting;
import dev.neki.parser.ast.TypeName;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.Identifiers;
import dev.neki.planner.catalog.Relation;
import dev.neki.planner.plan.BindException;
import dev.neki.planner.typing.FormatType;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.LongPredicate;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The operators, casts and functions of Postgres with which migrations look for objects and put statements together. */
record ValueFunctions(SystemTables tables) {
    private static final Pattern FORMAT_PART = Pattern.compile("[^%]+|%%|%(?:([1-9]\\d?)\\$)?([sIL])");

    Value operator(String name, Value left, Value right) {
        return switch (name) {
            case "=" -> left.equalTo(right);
            case "<>" -> left.equalTo(right).not();
            case "<" -> order(left, right, sign -> sign < 0);
            case "<=" -> order(left, right, sign -> sign <= 0);
            case ">" -> order(left, right, sign -> sign > 0);
            case ">=" -> order(left, right, sign -> sign >= 0);
            case "||" ->
                left instanceof Value.Array || right instanceof Value.Array ? UNKNOWN : concat(List.of(left, right));
            case "~~" ->
                left instanceof Value.Text(String text) && right instanceof Value.Text(String pattern)
                        ? Value.of(like(pattern).matcher(text).matches())
                        : UNKNOWN;
            case "~~*" -> operator("~~", call("lower", List.of(left)), call("lower", List.of(right)));
            default -> UNKNOWN;
        };
    }

    Value call(String name, List<Value> arguments) {
        Value only = arguments.size() == 1 ? arguments.getFirst() : UNKNOWN;
        return switch (name) {
            case "current_schema" -> Value.of(database().currentSchema().name());
            case "current_database" -> Value.Unknown.DATABASE;
            case "current_schemas" ->
                only instanceof Value.Bool(boolean implicit) && !implicit
                        ? new Value.Array(database().binder().searchPath().stream()
                                .filter(schema -> database().path.contains(schema) || !schema.startsWith("pg_"))
                                .map(Value::of)
                                .toList())
                        : UNKNOWN;
            case "pg_table_is_visible" ->
                only instanceof Value.Int(long oid)
                        ? database()
                                .catalog()
                                .findRelation((int) oid)
                                .map(found -> relation(Quoting.identifier(found.name()))
                                        .equalTo(only))
                                .orElse(UNKNOWN)
                        : UNKNOWN;
            case "format" -> arguments.isEmpty() ? UNKNOWN : format(arguments);
            case "concat" ->
                concat(arguments.stream().filter(value -> !value.equals(NULL)).toList());
            case "quote_ident" -> map(only, Quoting::shown);
            case "quote_literal" -> map(only, Quoting::string);
            case "lower" -> isAscii(only) ? map(only, text -> text.toLowerCase(Locale.ROOT)) : only.nullOrUnknown();
            case "upper" -> isAscii(only) ? map(only, text -> text.toUpperCase(Locale.ROOT)) : only.nullOrUnknown();
            case "to_regclass" -> lookUp(only, this::relation);
            case "to_regtype" -> lookUp(only, this::type);
            case "to_regnamespace" -> lookUp(only, this::schema);
            default -> UNKNOWN;
        };
    }

    Value cast(Value value, TypeName type) {
        if (value.equals(NULL) || !(type.modifiers().isEmpty() || fits(value, type))) {
            return value.nullOrUnknown();
        }
        if (!type.arrayBounds().isEmpty()) {
            return value instanceof Value.Array(List<Value> elements)
                    ? new Value.Array(elements.stream()
                            .map(each -> cast(each, TypeName.of(type.name())))
                            .toList())
                    : UNKNOWN;
        }
        return switch (type.name().name()) {
            case "text", "varchar", "name" -> value instanceof Value.Unknown ? value : map(value, text -> text);
            case "bool" -> value instanceof Value.Bool ? value : UNKNOWN;
            case "int2", "int4", "int8", "oid" ->
                switch (value) {
                    case Value.ObjectId id -> Value.of(id.oid());
                    case Value.Int number -> number;
                    default -> UNKNOWN;
                };
            case "regclass" ->
                value.equals(SystemTables.SYSTEM_OID)
                        ? SystemTables.SYSTEM_RELATION
                        : value instanceof Value.Int(long oid)
                                ? database()
                                        .catalog()
                                        .findRelation((int) oid)
                                        .map(this::regclass)
                                        .orElse(UNKNOWN)
                                : required(value, this::relation, BindException.UNDEFINED_TABLE, "relation");
            case "regtype" -> required(value, this::type, BindException.UNDEFINED_OBJECT, "type");
            case "regnamespace" -> required(value, this::schema, BindException.UNDEFINED_SCHEMA, "schema");
            default -> UNKNOWN;
        };
    }

    private static boolean fits(Value value, TypeName type) {
        return value instanceof Value.Text(String text)
                && type.modifiers().getFirst() instanceof Literal length
                && length.kind() == Literal.Kind.INTEGER
                && text.length() <= Integer.parseInt(length.value());
    }

    private DatabaseDraft database() {
        return tables.database();
    }

    private static Value order(Value left, Value right, LongPredicate holds) {
        return left instanceof Value.Int(long first) && right instanceof Value.Int(long second)
                ? Value.of(holds.test(Long.compare(first, second)))
                : UNKNOWN;
    }

    private static Pattern like(String pattern) {
        return Pattern.compile(
                Pattern.compile("\\\\?.", Pattern.DOTALL)
                        .matcher(pattern)
                        .replaceAll(part -> Matcher.quoteReplacement(
                                switch (part.group()) {
                                    case "%" -> ".*";
                                    case "_" -> ".";
                                    default -> Pattern.quote(part.group().replaceFirst("^\\\\", ""));
                                })),
                Pattern.DOTALL);
    }

    private static boolean isAscii(Value value) {
        return value instanceof Value.Text(String text) && text.chars().allMatch(character -> character < 128);
    }

    /** Changes the text of a value, or else its outline. */
    private static Value map(Value value, UnaryOperator<String> change) {
        return switch (value) {
            case Value.Text(String text) -> Value.of(change.apply(text));
            case Value.Int(long number) -> Value.of(change.apply(Long.toString(number)));
            case Value.ObjectId id -> Value.of(change.apply(id.name()));
            case Value.Unknown unknown -> new Value.Unknown(change.apply(unknown.outline()), other -> true);
            default -> value.nullOrUnknown();
        };
    }

    private static Value concat(List<Value> parts) {
        StringBuilder text = new StringBuilder();
        boolean known = true;
        for (Value part : parts) {
            switch (map(part, same -> same)) {
                case Value.Text(String value) -> text.append(value);
                case Value.Unknown unknown -> {
                    text.append(unknown.outline());
                    known = false;
                }
                default -> {
                    return NULL;
                }
            }
        }
        return known ? Value.of(text.toString()) : new Value.Unknown(text.toString(), other -> true);
    }

    private static Value format(List<Value> arguments) {
        if (!(arguments.getFirst() instanceof Value.Text(String template))) {
            return arguments.getFirst().nullOrUnknown();
        }
        List<Value> parts = new ArrayList<>();
        Matcher part = FORMAT_PART.matcher(template);
        int argument = 0;
        for (int start = 0; start < template.length(); start = part.end()) {
            if (!part.region(start, template.length()).lookingAt()) {
                return UNKNOWN;
            }
            if (part.group(2) == null) {
                parts.add(Value.of(part.group().equals("%%") ? "%" : part.group()));
                continue;
            }
            argument = part.group(1) == null ? argument + 1 : Integer.parseInt(part.group(1));
            if (argument >= arguments.size() || arguments.get(argument).equals(NULL)) {
                return UNKNOWN;
            }
            parts.add(map(
                    arguments.get(argument),
                    switch (part.group(2)) {
                        case "I" -> Quoting::shown;
                        case "L" -> Quoting::string;
                        default -> UnaryOperator.identity();
                    }));
        }
        return concat(parts);
    }

    private static Value lookUp(Value name, Function<String, Value> find) {
        return name instanceof Value.Text(String text) ? find.apply(text) : name.nullOrUnknown();
    }

    private static Value required(Value name, Function<String, Value> find, String sqlState, String kind) {
        if (name instanceof Value.Text(String text) && find.apply(text).equals(NULL)) {
            throw DatabaseDraft.missing(sqlState, kind, text);
        }
        return name instanceof Value.ObjectId ? name : lookUp(name, find);
    }

    private Value relation(String text) {
        List<String> parts = Identifiers.split(text, '.');
        if (parts.isEmpty() || parts.size() > 2) {
            return UNKNOWN;
        }
        QualifiedName name = new QualifiedName(parts);
        Optional<Value> found = database()
                .catalog()
                .relation(database().schemasFor(name), name.name())
                .map(this::regclass);
        return found.orElseGet(
                () -> switch (database().findRelationOrIndex(name).orElse(null)) {
                    case IndexDraft index -> regclass(index.oid, index.table.schema.name(), index.name);
                    case RelationDraft omitted -> regclass(omitted.oid, omitted.schema.name(), omitted.name);
                    case null, default -> name.name().startsWith("pg_") ? UNKNOWN : NULL;
                });
    }

    private Value regclass(Relation relation) {
        return regclass(relation.oid(), relation.schema(), relation.name());
    }

    private Value regclass(int oid, String schema, String name) {
        List<String> path = database().schemasFor(QualifiedName.of(name));
        boolean visible = path.contains(schema)
                && database()
                        .catalog()
                        .relation(path.subList(0, path.indexOf(schema)), name)
                        .isEmpty();
        return new Value.ObjectId(oid, (visible ? "" : Quoting.shown(schema) + ".") + Quoting.shown(name));
    }

    private Value type(String text) {
        TypeName name;
        try {
            name = Parser.parseTypeName(text);
        } catch (SqlSyntaxException invalid) {
            return UNKNOWN;
        }
        Catalog catalog = database().catalog();
        if (catalog.type(database().schemasFor(name.name()), name.name().name()).isEmpty()) {
            return database().hasUnknownExtension()
                            && tables.mayBeExtensions().test(name.name().name())
                    ? UNKNOWN
                    : NULL;
        }
        int oid = database().type(name).oid();
        return new Value.ObjectId(
                oid, new FormatType(catalog, database().binder().searchPath()).of(oid));
    }

    private Value schema(String text) {
        List<String> parts = Identifiers.split(text, '.');
        return database()
                .catalog()
                .schema(String.join(".", parts))
                .<Value>map(schema -> new Value.ObjectId(schema.oid(), Quoting.shown(schema.name())))
                .orElse(text.startsWith("pg_") ? UNKNOWN : NULL);
    }
}
