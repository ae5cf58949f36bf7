package dev.neki.server.engine.plancache;

import dev.neki.eval.type.ArrayText;
import dev.neki.parser.Parser;
import dev.neki.parser.SqlSyntaxException;
import dev.neki.parser.ast.Quoting;
import dev.neki.parser.ast.TypeName;
import dev.neki.planner.catalog.Attribute;
import dev.neki.planner.catalog.Catalog;
import dev.neki.planner.catalog.PgSchema;
import dev.neki.planner.catalog.PgType;
import dev.neki.server.engine.context.Names;
import java.util.EnumSet;
import java.util.HashSet;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The constants at one position of a VALUES list's rows, kept as the text of an array. */
final class LiteralColumn {
    /** How a constant is written. */
    enum Kind {
        /** One that surely fits a {@code bigint}. */
        INTEGER,
        DECIMAL,
        BOOLEAN,
        STRING
    }

    private static final Set<String> NUMBERS = Set.of("int2", "int4", "int8", "numeric", "float4", "float8");
    private static final Set<String> TIMES = Set.of("date", "time", "timetz", "timestamp", "timestamptz");

    /** As for numbers and times, reading a string and then applying the column's modifier is what Postgres does with a literal. */
    private static final Set<String> OTHER_TYPES =
            Set.of("bool", "text", "varchar", "bpchar", "bytea", "uuid", "json", "jsonb", "inet", "cidr", "macaddr");

    /** The router gives these the transaction's time only where it sees them in a statement. */
    private static final Pattern RELATIVE_TIME = Pattern.compile("(?i)now|today|tomorrow|yesterday");

    private final StringBuilder array = new StringBuilder("{");
    private final Set<Kind> kinds = EnumSet.noneOf(Kind.class);
    private final Set<String> casts = new HashSet<>();
    private @Nullable String first;
    private boolean varies;

    /** Adds a constant, with the name of the type that it is cast to if it has one. */
    void add(Kind kind, String value, @Nullable String cast) {
        kinds.add(kind);
        if (cast != null) {
            casts.add(cast);
        }
        append(value, kind == Kind.STRING ? ArrayText.inQuotes(value) : value);
    }

    void addNull() {
        append(null, "NULL");
    }

    private void append(@Nullable String value, String element) {
        if (array.length() == 1) {
            first = value;
        } else {
            varies |= !Objects.equals(first, value);
            array.append(',');
        }
        array.append(element);
    }

    /** Whether the rows differ in it. */
    boolean varies() {
        return varies;
    }

    /** Returns the first row's constant as a string, or as NULL. */
    String firstAsSql() {
        return first == null ? "NULL" : Quoting.string(first);
    }

    String arrayText() {
        return array + "}";
    }

    /** Returns a type as which all the constants can be read, so that assigning them to a column gives what the literals would. */
    Optional<PgType> typeFor(Attribute column, Names names) {
        Catalog catalog = names.schema().catalog();
        PgType type = catalog.baseType(column.type());
        String name = type.schema().equals(PgSchema.CATALOG) ? type.name() : "";
        if (kinds.contains(Kind.INTEGER) || kinds.contains(Kind.DECIMAL)) {
            return NUMBERS.contains(name) && !kinds.contains(Kind.STRING) && !kinds.contains(Kind.BOOLEAN)
                    ? catalog.type(PgSchema.CATALOG, kinds.contains(Kind.DECIMAL) ? "numeric" : "int8")
                    : Optional.empty();
        }
        boolean suits = kinds.contains(Kind.BOOLEAN)
                ? name.equals("bool")
                : NUMBERS.contains(name)
                        || OTHER_TYPES.contains(name)
                        || (TIMES.contains(name)
                                && !RELATIVE_TIME.matcher(array).find())
                        || (type.kind() == PgType.Kind.ENUM && mayName(type, names));
        return Optional.of(type).filter(own -> suits && casts.stream().allMatch(cast -> means(cast, own, names)));
    }

    private static boolean mayName(PgType type, Names names) {
        Catalog catalog = names.schema().catalog();
        return catalog.schema(type.schema())
                .filter(schema -> catalog.mayUse(names.role(), schema))
                .isPresent();
    }

    private static boolean means(String cast, PgType type, Names names) {
        try {
            TypeName name = Parser.parseTypeName(cast);
            return name.modifiers().isEmpty() && names.type(name).equals(Optional.of(type));
        } catch (SqlSyntaxException noType) {
            return false;
        }
    }
}
