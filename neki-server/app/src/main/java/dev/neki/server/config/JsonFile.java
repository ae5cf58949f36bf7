package dev.neki.server.config;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardOpenOption.SYNC;
import static java.nio.file.StandardOpenOption.WRITE;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonSetter;
import com.fasterxml.jackson.annotation.Nulls;
import com.fasterxml.jackson.core.JsonLocation;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.StreamReadFeature;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonMappingException;
import com.fasterxml.jackson.databind.PropertyNamingStrategies;
import com.fasterxml.jackson.databind.exc.MismatchedInputException;
import com.fasterxml.jackson.databind.exc.UnrecognizedPropertyException;
import com.fasterxml.jackson.databind.exc.ValueInstantiationException;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.neki.server.embedded.StartupException;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Collection;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Reads and writes records as JSON files. Errors name the file and the field, and never a value, which may be secret. */
public final class JsonFile {
    private static final JsonMapper MAPPER = JsonMapper.builder()
            .propertyNamingStrategy(PropertyNamingStrategies.SNAKE_CASE)
            .defaultPropertyInclusion(JsonInclude.Value.ALL_NON_NULL)
            .defaultSetterInfo(JsonSetter.Value.forContentNulls(Nulls.FAIL))
            .enable(StreamReadFeature.STRICT_DUPLICATE_DETECTION)
            .enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
            .disable(DeserializationFeature.ACCEPT_FLOAT_AS_INT)
            .build();

    private JsonFile() {}

    /** Reads a record, whose constructor throws {@code IllegalArgumentException} at a value that it cannot take. */
    public static <T> T read(Path file, Class<T> type) {
        return read(file, type, Overrides.NONE);
    }

    /** Does the same, with fields replaced by those variables of an environment that start with a prefix. */
    public static <T> T read(Path file, Class<T> type, String prefix, Map<String, String> environment) {
        return read(file, type, new Overrides(prefix, environment));
    }

    private static <T> T read(Path file, Class<T> type, Overrides overrides) {
        String source = file + (overrides.names().isEmpty() ? "" : " with " + String.join(", ", overrides.names()));
        try {
            return parse(source, Files.readAllBytes(file), type, overrides);
        } catch (IOException failure) {
            throw unreadable(file, failure);
        }
    }

    /** Reads a record from text, whose source the errors name. */
    public static <T> T parse(String source, String json, Class<T> type) {
        return parse(source, json.getBytes(UTF_8), type, Overrides.NONE);
    }

    private static <T> T parse(String source, byte[] json, Class<T> type, Overrides overrides) {
        try {
            if (!(MAPPER.readTree(json) instanceof ObjectNode root)) {
                throw new StartupException(source + ": $: must be an object");
            }
            overrides.applyTo(root, MAPPER);
            return MAPPER.treeToValue(root, type);
        } catch (JsonProcessingException invalid) {
            throw new StartupException(source + ": " + describe(invalid));
        } catch (IOException undecodable) {
            throw new StartupException(source + ": not valid JSON", undecodable);
        }
    }

    /** Returns a record as one line. */
    public static String format(Object value) {
        return MAPPER.valueToTree(value).toString();
    }

    /** Replaces a file in one step. Only its owner can read it. */
    public static void write(Path file, Object value) {
        try {
            Path partial = Files.createTempFile(file.toAbsolutePath().getParent(), "partial", ".json");
            Files.writeString(
                    partial, MAPPER.writerWithDefaultPrettyPrinter().writeValueAsString(value) + "\n", WRITE, SYNC);
            Files.move(partial, file, StandardCopyOption.ATOMIC_MOVE);
        } catch (IOException failure) {
            throw new StartupException("cannot write " + file + ": " + reason(failure), failure);
        }
    }

    /** Returns the error for any file that cannot be read. */
    public static StartupException unreadable(Path file, IOException failure) {
        return new StartupException("cannot read " + file + ": " + reason(failure), failure);
    }

    /** Returns why a file could not be used, in words. */
    public static String reason(IOException failure) {
        return switch (failure) {
            case NoSuchFileException missing -> "there is no such file";
            case AccessDeniedException denied -> "permission denied";
            default -> String.valueOf(failure.getMessage());
        };
    }

    /** Throws, from a record's constructor, unless a field is there. */
    public static void require(@Nullable Object value, String field) {
        if (value == null) {
            throw new IllegalArgumentException(field + " is required");
        }
    }

    /** Throws, from a record's constructor, unless a stored format is of the version that this release reads. */
    public static void requireVersion(int found, int known) {
        if (found != known) {
            throw new IllegalArgumentException("this release reads version " + known + ", not " + found);
        }
    }

    /** Does the same for a format of which this release reads every version up to the latest. */
    public static void requireVersionUpTo(int found, int latest) {
        if (found < 1 || found > latest) {
            throw new IllegalArgumentException("this release reads versions 1 to " + latest + ", not " + found);
        }
    }

    /** Throws, from a record's constructor, if a field is there and out of range. */
    public static void requireBetween(@Nullable Integer value, String field, int lowest, int highest) {
        if (value != null && (value < lowest || value > highest)) {
            throw new IllegalArgumentException(field + " must be from " + lowest + " to " + highest);
        }
    }

    private static String describe(JsonProcessingException invalid) {
        return switch (invalid) {
            case UnrecognizedPropertyException unknown ->
                path(unknown) + ": unknown field; the fields here are "
                        + unknown.getKnownPropertyIds().stream()
                                .map(Object::toString)
                                .sorted()
                                .collect(Collectors.joining(", "));
            case ValueInstantiationException refused
            when refused.getCause() instanceof IllegalArgumentException cause ->
                path(refused) + ": " + cause.getMessage();
            case MismatchedInputException mismatched ->
                path(mismatched) + ": must be " + kind(mismatched.getTargetType());
            default -> {
                JsonLocation at = invalid.getLocation();
                yield "not valid JSON"
                        + (at == null ? "" : " at line " + at.getLineNr() + ", column " + at.getColumnNr());
            }
        };
    }

    private static String kind(@Nullable Class<?> type) {
        if (String.class.equals(type) || HostAndPort.class.equals(type) || PatroniUrl.class.equals(type)) {
            return "a string";
        }
        if (Integer.class.equals(type) || int.class.equals(type)) {
            return "an integer";
        }
        return type != null && Collection.class.isAssignableFrom(type) ? "an array" : "an object";
    }

    private static String path(JsonMappingException invalid) {
        return invalid.getPath().stream()
                .map(step -> step.getFieldName() == null ? "[" + step.getIndex() + "]" : "." + step.getFieldName())
                .collect(Collectors.joining("", "$", ""));
    }
}
