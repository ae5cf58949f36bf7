package dev.neki.server.workflows.failover;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.neki.pgwire.Diagnostic;
import dev.neki.pgwire.PostgresException;
import dev.neki.pgwire.SqlState;
import dev.neki.sidecar.Failures;
import java.io.IOException;
import java.net.HttpURLConnection;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.Base64;
import org.jspecify.annotations.Nullable;

/** The REST API of the Patroni that manages a server. */
record Patroni(URI api) {
    private static final Duration TIMEOUT = Duration.ofSeconds(60);

    /** Has Patroni shut the leader down and promote a member, or one of its own choice, and waits for it. */
    void switchOver(String leader, @Nullable String candidate) {
        ObjectNode body = JsonNodeFactory.instance.objectNode().put("leader", leader);
        if (candidate != null) {
            body.put("candidate", candidate);
        }
        String origin = api.getScheme() + "://" + api.getHost() + (api.getPort() < 0 ? "" : ":" + api.getPort());
        HttpRequest.Builder request = HttpRequest.newBuilder(URI.create(origin + "/switchover"))
                .timeout(TIMEOUT)
                .header("Content-Type", "application/json")
                .POST(HttpRequest.BodyPublishers.ofString(body.toString()));
        if (api.getUserInfo() != null) {
            request.header(
                    "Authorization",
                    "Basic "
                            + Base64.getEncoder()
                                    .encodeToString(api.getUserInfo().getBytes(UTF_8)));
        }
        try (HttpClient client =
                HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build()) {
            HttpResponse<String> response = client.send(request.build(), HttpResponse.BodyHandlers.ofString());
            if (response.statusCode() == HttpURLConnection.HTTP_UNAUTHORIZED) {
                throw Diagnostic.error(
                                SqlState.OBJECT_NOT_IN_PREREQUISITE_STATE, "Patroni at " + origin + " asks for a login")
                        .withHint("Give its user and password as patroni_login in the router's config.")
                        .toException();
            }
            if (response.statusCode() != HttpURLConnection.HTTP_OK) {
                throw new PostgresException(
                        SqlState.OBJECT_NOT_IN_PREREQUISITE_STATE,
                        "Patroni at " + origin + " answered " + response.statusCode() + ": "
                                + response.body().strip());
            }
        } catch (IOException failure) {
            throw new PostgresException(
                    SqlState.UNABLE_TO_CONNECT, "cannot reach Patroni at " + origin + ": " + failure);
        } catch (InterruptedException interrupted) {
            Thread.currentThread().interrupt();
            throw Failures.CANCELED.toException();
        }
    }
}
