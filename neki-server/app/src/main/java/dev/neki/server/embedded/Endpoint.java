package dev.neki.server.embedded;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.URI;
import java.net.URISyntaxException;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** All that a client needs to log in to a Postgres or a router. {@link #toString} leaves out the password. */
public record Endpoint(String host, int port, String user, String password, String database) {
    private static final int DEFAULT_PORT = 5432;
    private static final int MAX_PORT = 65_535;

    /** {@link URI} finds no host in a name with an underscore, as containers often have. */
    private static final Pattern AUTHORITY =
            Pattern.compile("(?<login>[^@]+)@(?<host>[\\w.-]+|\\[[^]]+])(?::(?<port>\\d{1,9}))?");

    /** Reads {@code postgresql://user:password@host:port/database}, in which the password and port are optional. */
    public static Endpoint parse(String url) {
        URI uri;
        try {
            uri = new URI(url);
        } catch (URISyntaxException malformed) {
            // The exception's message would show the password.
            throw new IllegalArgumentException("not a URL: " + malformed.getReason() + " at " + malformed.getIndex());
        }
        boolean postgres = "postgresql".equals(uri.getScheme()) || "postgres".equals(uri.getScheme());
        Matcher authority = AUTHORITY.matcher(String.valueOf(uri.getRawAuthority()));
        if (!postgres || !authority.matches() || uri.getRawQuery() != null) {
            throw new IllegalArgumentException("expected a URL like postgresql://user:password@host:port/database");
        }
        String[] login = authority.group("login").split(":", 2);
        String user = decode(login[0]);
        int port = authority.group("port") == null ? DEFAULT_PORT : Integer.parseInt(authority.group("port"));
        if (port > MAX_PORT) {
            throw new IllegalArgumentException("a port is at most " + MAX_PORT + ", not " + port);
        }
        return new Endpoint(
                authority.group("host"),
                port,
                user,
                login.length > 1 ? decode(login[1]) : "",
                uri.getPath().length() > 1 ? uri.getPath().substring(1) : user);
    }

    /** Returns the same login for another database. */
    public Endpoint withDatabase(String name) {
        return new Endpoint(host, port, user, password, name);
    }

    /** Returns the same database for another role. */
    public Endpoint withLogin(String role, String secret) {
        return new Endpoint(host, port, role, secret, database);
    }

    /** Returns the URL that libpq takes, with the password. */
    public String url() {
        return "postgresql://" + encode(user) + ":" + encode(password) + "@" + host + ":" + port + "/"
                + encode(database);
    }

    /** Returns the URL that pgjdbc takes, with the password. More options follow an {@code &}. */
    public String jdbcUrl() {
        return "jdbc:postgresql://" + host + ":" + port + "/" + encode(database) + "?user=" + encode(user)
                + "&password=" + encode(password);
    }

    /** Opens a JDBC connection, with options such as {@code preferQueryMode=simple}. */
    public Connection connect(String... options) throws SQLException {
        return DriverManager.getConnection(jdbcUrl() + "&" + String.join("&", options));
    }

    @Override
    public String toString() {
        return user + "@" + host + ":" + port + "/" + database;
    }

    private static String encode(String text) {
        return URLEncoder.encode(text, UTF_8).replace("+", "%20");
    }

    private static String decode(String text) {
        return URLDecoder.decode(text.replace("+", "%2B"), UTF_8);
    }
}
