/**
 * Takes a client from its first byte to AuthenticationOk: TLS, the protocol version, access rules, SCRAM and limits.
 * Then the channel belongs to a session.
 */
@NullMarked
package dev.neki.server.frontend.login;

import org.jspecify.annotations.NullMarked;
