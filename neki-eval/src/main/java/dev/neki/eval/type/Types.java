package dev.neki.eval.type;

import dev.neki.eval.Collation;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The types that the router understands, by OID. For a domain, ask about its base type. */
public final class Types {
    private static final Map<Integer, ValueType> BY_OID = new HashMap<>();
    private static final Map<Integer, ValueType> ARRAYS = new HashMap<>();

    static {
        add(new BoolType(), 1000);
        add(new IntegerType(Oid.INT2, "smallint", 2), 1005);
        add(new IntegerType(Oid.INT4, "integer", 4), 1007);
        add(new IntegerType(Oid.INT8, "bigint", 8), 1016);
        add(new OidType(), 1028);
        add(new FloatType(Oid.FLOAT4, "real"), 1021);
        add(new FloatType(Oid.FLOAT8, "double precision"), 1022);
        add(new NumericType(), 1231);
        add(new TextType(Oid.TEXT, "text"), 1009);
        add(new TextType(Oid.VARCHAR, "character varying"), 1015);
        add(new TextType(Oid.BPCHAR, "character"), 1014);
        add(new TextType(Oid.NAME, "name"), 1003);
        add(new ByteaType(), 1001);
        add(new UuidType(), 2951);
        add(new DateType(), 1182);
        add(new TimeType(), 1183);
        add(new TimestampType(Oid.TIMESTAMP, "timestamp without time zone"), 1115);
        add(new TimestampType(Oid.TIMESTAMPTZ, "timestamp with time zone"), 1185);
        add(new IntervalType(), 1187);
    }

    private Types() {}

    private static void add(ValueType type, int arrayOid) {
        ValueType array = new ArrayType(arrayOid, type);
        BY_OID.put(type.oid(), type);
        BY_OID.put(arrayOid, array);
        ARRAYS.put(type.oid(), array);
    }

    /** Returns every type, arrays included. */
    public static List<ValueType> all() {
        return List.copyOf(BY_OID.values());
    }

    /** Returns a type, or nothing if its values can only be copied. */
    public static Optional<ValueType> find(int oid) {
        return Optional.ofNullable(BY_OID.get(oid));
    }

    /** Returns a type that the caller knows to be supported. */
    public static ValueType get(int oid) {
        ValueType type = BY_OID.get(oid);
        if (type == null) {
            throw new IllegalArgumentException("the evaluator has no type with OID " + oid);
        }
        return type;
    }

    /** Returns the type of arrays of the given type. */
    public static Optional<ValueType> arrayOf(int element) {
        return Optional.ofNullable(ARRAYS.get(element));
    }

    /** Tells whether the router can group, join or deduplicate on such values. */
    public static boolean canEquate(int oid, Collation collation) {
        return BY_OID.containsKey(oid) && collation.canEquate();
    }

    /** Tells whether the router can sort such values. */
    public static boolean canOrder(int oid, Collation collation) {
        return BY_OID.containsKey(oid) && collation.canOrder();
    }

    /** Tells whether values of two types can be the sides of a join key without a cast, as int4 and int8 can. */
    public static boolean sameFamily(int left, int right) {
        return BY_OID.containsKey(left)
                && BY_OID.containsKey(right)
                && get(left).family() == get(right).family();
    }
}
