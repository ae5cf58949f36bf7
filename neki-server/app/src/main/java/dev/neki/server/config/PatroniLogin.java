package dev.neki.server.config;

/** The login to Patroni's REST API. {@link #toString} leaves out the password. */
public record PatroniLogin(String user, String password) {
    public PatroniLogin {
        JsonFile.require(user, "user");
        JsonFile.require(password, "password");
    }

    @Override
    public String toString() {
        return user;
    }
}
