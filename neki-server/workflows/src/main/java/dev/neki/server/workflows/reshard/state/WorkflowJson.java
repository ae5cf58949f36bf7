package dev.neki.server.workflows.reshard.state;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.PropertyNamingStrategies;
import java.io.UncheckedIOException;

/** The stored form of a workflow's records. */
public final class WorkflowJson {
    private static final ObjectMapper MAPPER =
            new ObjectMapper().setPropertyNamingStrategy(PropertyNamingStrategies.SNAKE_CASE);

    private WorkflowJson() {}

    public static String write(Object value) {
        return MAPPER.valueToTree(value).toString();
    }

    public static <T> T read(String json, Class<T> type) {
        try {
            return MAPPER.readValue(json, type);
        } catch (JsonProcessingException invalid) {
            throw new UncheckedIOException(invalid);
        }
    }
}
