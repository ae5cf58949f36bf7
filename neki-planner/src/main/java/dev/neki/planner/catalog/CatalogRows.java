package dev.neki.planner.catalog;

import com.fasterxml.jackson.annotation.JsonSetter;
import com.fasterxml.jackson.annotation.Nulls;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.ObjectReader;
import com.fasterxml.jackson.databind.json.JsonMapper;
import java.util.ArrayList;
import java.util.List;

/**
 * Catalog objects decoded from rows of text. Each row is a kind, a space, and a JSON object whose members are the
 * components of that kind's record. A member that is null, 0, false or an empty list may be left out.
 */
public record CatalogRows(Database database, CatalogObjects objects) {
    /** A class of its own, so that reading the bundled catalog does not load Jackson. */
    private static final class Json {
        static final ObjectMapper MAPPER = JsonMapper.builder()
                .withConfigOverride(
                        List.class, lists -> lists.setSetterInfo(JsonSetter.Value.forValueNulls(Nulls.AS_EMPTY)))
                .build();
    }

    public static CatalogRows decode(List<String> rows) {
        return new CatalogRows(decode(rows, "database", Database.class).getFirst(), decodeObjects(rows));
    }

    /** Decodes rows that need not describe the database. */
    public static CatalogObjects decodeObjects(List<String> rows) {
        return new CatalogObjects(
                decode(rows, "role", PgRole.class),
                decode(rows, "schema", PgSchema.class),
                decode(rows, "type", PgType.class),
                decode(rows, "collation", PgCollation.class),
                decode(rows, "cast", PgCast.class),
                decode(rows, "operator", PgOperator.class),
                decode(rows, "function", PgFunction.class),
                decode(rows, "relation", Relation.class),
                decode(rows, "call", ImplicitCall.class));
    }

    /** Returns the catalog whose built-ins these rows are, with their roles and schemas and no other objects of users. */
    public Catalog toBuiltInCatalog() {
        return Catalog.of(database, objects)
                .withUserObjects(
                        database,
                        new CatalogObjects(
                                objects.roles(),
                                objects.schemas(),
                                List.of(),
                                List.of(),
                                List.of(),
                                List.of(),
                                List.of(),
                                List.of(),
                                List.of()));
    }

    private static <T> List<T> decode(List<String> rows, String kind, Class<T> type) {
        String prefix = kind + " ";
        ObjectReader reader = Json.MAPPER.readerFor(type);
        List<T> decoded = new ArrayList<>();
        for (String row : rows) {
            if (row.startsWith(prefix)) {
                try {
                    decoded.add(reader.readValue(row.substring(prefix.length())));
                } catch (JsonProcessingException e) {
                    throw new IllegalArgumentException("malformed catalog row of kind " + kind, e);
                }
            }
        }
        return decoded;
    }
}
