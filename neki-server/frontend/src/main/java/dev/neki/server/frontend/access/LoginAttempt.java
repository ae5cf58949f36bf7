package dev.neki.server.frontend.access;

import java.net.InetAddress;
import java.util.Set;

/**
 * What the rules are matched against.
 *
 * @param memberOf the role itself and every role that it is a member of; empty when the role does not exist
 */
public record LoginAttempt(
        InetAddress address, boolean encrypted, String database, String user, Set<String> memberOf) {}
