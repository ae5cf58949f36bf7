package dev.neki.server.config;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonValue;
import java.net.URI;
import java.net.URISyntaxException;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import org.jspecify.annotations.Nullable;

/** The REST API of a server's Patroni. It may hold a login, which {@link #toString} leaves out. */
public record PatroniUrl(URI uri) {
    /** Reads the written form. */
    @JsonCreator(mode = JsonCreator.Mode.DELEGATING)
    public static PatroniUrl parse(String text) {
        String expected = "must be a URL like http://host:8008";
        try {
            URI uri = new URI(text);
            if (uri.getHost() == null || !("http".equals(uri.getScheme()) || "https".equals(uri.getScheme()))) {
                throw new IllegalArgumentException(expected);
            }
            return new PatroniUrl(uri);
        } catch (URISyntaxException malformed) {
            // The exception's message would show the password.
            throw new IllegalArgumentException(expected);
        }
    }

    /** Returns the same address without a login. */
    public PatroniUrl withoutLogin() {
        return uri.getRawUserInfo() == null
                ? this
                : parse(uri.toString().replace("//" + uri.getRawUserInfo() + "@", "//"));
    }

    /** Returns the URL with a login, unless it has its own. */
    public PatroniUrl orWithLogin(@Nullable PatroniLogin login) {
        if (login == null || uri.getRawUserInfo() != null) {
            return this;
        }
        String encoded = URLEncoder.encode(login.user() + ":" + login.password(), StandardCharsets.UTF_8)
                .replace("+", "%20");
        return parse(uri.getScheme() + "://" + encoded + "@" + uri.getRawAuthority());
    }

    @JsonValue
    String written() {
        return uri.toString();
    }

    @Override
    public String toString() {
        return uri.getHost() + ":" + uri.getPort();
    }
}
