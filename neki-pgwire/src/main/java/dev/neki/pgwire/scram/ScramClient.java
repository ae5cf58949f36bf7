package dev.neki.pgwire.scram;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.neki.pgwire.BackendMessage.AuthenticationSasl;
import dev.neki.pgwire.BackendMessage.AuthenticationSaslContinue;
import dev.neki.pgwire.BackendMessage.AuthenticationSaslFinal;
import dev.neki.pgwire.Bytes;
import dev.neki.pgwire.FrontendMessage.AuthenticationData;
import dev.neki.pgwire.FrontendMessage.SaslInitialResponse;
import dev.neki.pgwire.SqlState;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The client's end of one exchange: {@link #first}, {@link #prove}, {@link #verify}. It binds the channel when the
 * server offers that. A step that fails raises a {@code PostgresException}.
 */
public final class ScramClient {
    private final Secret secret;
    private final String nonce = Scram.nonce();
    private final String mechanism;
    private final String header;
    private final @Nullable Bytes binding;
    private @Nullable Bytes serverSignature;
    private boolean proved;

    /**
     * Starts an exchange.
     *
     * @param channelBinding from {@code ChannelBinding.of}
     */
    public ScramClient(Secret secret, AuthenticationSasl offer, @Nullable Bytes channelBinding) {
        boolean bound = channelBinding != null && offer.mechanisms().contains(Scram.MECHANISM_PLUS);
        this.secret = secret;
        this.mechanism = bound ? Scram.MECHANISM_PLUS : Scram.MECHANISM;
        this.header = bound ? Scram.BOUND_HEADER : channelBinding == null ? "n,," : "y,,";
        this.binding = bound ? channelBinding : null;
        if (!offer.mechanisms().contains(mechanism)) {
            throw Scram.fatal(
                    SqlState.UNABLE_TO_CONNECT, "the server offers only the SASL mechanisms " + offer.mechanisms());
        }
    }

    /** Whether the exchange is bound to the TLS channel. */
    public boolean bindsChannel() {
        return binding != null;
    }

    public SaslInitialResponse first() {
        return new SaslInitialResponse(mechanism, Bytes.utf8(header + "n=,r=" + nonce));
    }

    public AuthenticationData prove(AuthenticationSaslContinue challenge) {
        String serverFirst = challenge.data().text(UTF_8);
        List<String> attributes = Scram.attributes(serverFirst);
        String fullNonce = Scram.attribute(attributes, 0, 'r');
        if (!fullNonce.startsWith(nonce) || proved) {
            throw Scram.malformed("Nonce does not match.");
        }
        Secret.Keys keys = keys(Scram.decode(Scram.attribute(attributes, 1, 's')), Scram.attribute(attributes, 2, 'i'));
        String unsigned = "c=" + Scram.bindingAttribute(header, binding) + ",r=" + fullNonce;
        String transcript = "n=,r=" + nonce + "," + serverFirst + "," + unsigned;
        Bytes proof = Scram.xor(Scram.hmac(Scram.hash(keys.clientKey()), transcript), keys.clientKey());
        Bytes serverKey = keys.serverKey();
        serverSignature = serverKey == null ? null : Scram.hmac(serverKey, transcript);
        proved = true;
        return new AuthenticationData(Bytes.utf8(unsigned + ",p=" + Scram.encode(proof)));
    }

    public void verify(AuthenticationSaslFinal outcome) {
        Bytes signature =
                Scram.decode(Scram.attribute(Scram.attributes(outcome.data().text(UTF_8)), 0, 'v'));
        if (!proved || (serverSignature != null && !Scram.same(signature, serverSignature))) {
            throw Scram.fatal(SqlState.INVALID_AUTHORIZATION_SPECIFICATION, "incorrect server signature");
        }
    }

    private Secret.Keys keys(Bytes salt, String iterations) {
        if (salt.length() == 0 || !iterations.matches("[1-9][0-9]{0,8}")) {
            throw Scram.malformed("The salt or the iteration count is invalid.");
        }
        return switch (secret) {
            case Secret.Keys keys when keys.clientKey().length() == Scram.KEY_LENGTH -> keys;
            case Secret.Keys keys ->
                throw Scram.fatal(
                        SqlState.INVALID_PASSWORD,
                        "a ClientKey has 32 bytes, not " + keys.clientKey().length());
            case Secret.Password password -> {
                Bytes salted = Scram.saltedPassword(password.text(), salt, Integer.parseInt(iterations));
                yield new Secret.Keys(Scram.clientKey(salted), Scram.serverKey(salted));
            }
        };
    }
}
