package dev.neki.planner.route;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import dev.neki.eval.type.Oid;
import dev.neki.parser.ast.Quoting;
import dev.neki.planner.bound.Scalar;
import dev.neki.planner.plan.Arguments;
import dev.neki.planner.plan.KeySource;
import dev.neki.planner.plan.ShardSelector;
import dev.neki.planner.translate.Literals;
import dev.neki.topology.KeyType;
import dev.neki.topology.KeyValue;
import dev.neki.topology.Placement;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A shard key that is a field of a JSON object, as in {@code ($1 ->> 'id')::bigint}. The evaluator has no JSON, so this reads
 * only strings and whole numbers, and leaves any other value unknown.
 *
 * @param document a parameter or a constant, of type {@code json}, {@code jsonb} or {@code text}
 */
record JsonKey(Scalar document, String field, KeyType type) implements KeySource {
    private static final JsonFactory JSON = new JsonFactory();
    private static final Set<Integer> DOCUMENT_TYPES = Set.of(Oid.JSON, Oid.JSONB, Oid.TEXT);

    /** Returns the selector of the key's shard, if the value has that form. */
    static Optional<ShardSelector> selector(Placement.Sharded placement, KeyType keyType, Scalar value) {
        Scalar text = value instanceof Scalar.Cast cast
                        && cast.method() == Scalar.Cast.Method.THROUGH_TEXT
                        && cast.type().modifier() < 0
                ? cast.value()
                : value;
        KeyType type =
                KeyType.ofOid(value.type().oid()).filter(keyType::hashesLike).orElse(null);
        if (type == null
                || !(type.isInteger() || type.oid() == Oid.TEXT || type.oid() == Oid.UUID)
                || !(text instanceof Scalar.Operation access
                        && access.operator().is("->>"))
                || !(access.operands().getLast() instanceof Scalar.Constant name)
                || name.text() == null
                || name.type().oid() != Oid.TEXT) {
            return Optional.empty();
        }
        Scalar document = access.operands().getFirst();
        while (document instanceof Scalar.Cast cast
                && DOCUMENT_TYPES.contains(cast.value().type().oid())) {
            document = cast.value();
        }
        ShardSelector selector = new ShardSelector.ByKey(placement, List.of(new JsonKey(document, name.text(), type)));
        return switch (document) {
            case Scalar.Parameter parameter -> Optional.of(selector);
            case Scalar.Constant constant -> Optional.of(Selectors.evaluated(selector));
            default -> Optional.empty();
        };
    }

    @Override
    public @Nullable List<KeyValue> values(Arguments arguments) {
        String text = text(arguments);
        if (text == null) {
            return null;
        }
        try (JsonParser parser = JSON.createParser(text)) {
            return parser.nextToken() == JsonToken.START_OBJECT ? read(parser) : null;
        } catch (IOException leftToPostgres) {
            return null;
        }
    }

    @Override
    public String describe() {
        return (document instanceof Scalar.Parameter parameter ? "$" + parameter.number() : "a constant") + " ->> "
                + Quoting.string(field);
    }

    /** Of several fields with one name, Postgres takes the last. */
    private @Nullable List<KeyValue> read(JsonParser parser) throws IOException {
        List<KeyValue> found = List.of(KeyValue.NULL);
        while (parser.nextToken() == JsonToken.FIELD_NAME) {
            boolean isKey = field.equals(parser.currentName());
            JsonToken token = parser.nextToken();
            if (isKey && token == JsonToken.VALUE_NULL) {
                found = List.of(KeyValue.NULL);
            } else if (isKey) {
                found = token == JsonToken.VALUE_STRING || (token == JsonToken.VALUE_NUMBER_INT && type.isInteger())
                        ? key(parser.getText())
                        : null;
            }
            parser.skipChildren();
        }
        return found;
    }

    private @Nullable List<KeyValue> key(String text) {
        return Literals.parse(type.oid(), text)
                .map(value -> List.of(KeyExpression.key(type, value)))
                .orElse(null);
    }

    private @Nullable String text(Arguments arguments) {
        if (!(document instanceof Scalar.Parameter parameter)) {
            return ((Scalar.Constant) document).text();
        }
        int index = parameter.number() - 1;
        byte[] bytes = index < arguments.count() ? arguments.value(index) : null;
        // The binary form of jsonb is a version byte and then the text.
        int start =
                bytes != null && arguments.isBinary(index) && parameter.type().oid() == Oid.JSONB ? 1 : 0;
        return bytes == null || bytes.length < start
                ? null
                : new String(bytes, start, bytes.length - start, StandardCharsets.UTF_8);
    }
}
