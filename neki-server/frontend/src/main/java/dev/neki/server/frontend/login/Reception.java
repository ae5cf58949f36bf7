package dev.neki.server.frontend.login;

import dev.neki.server.frontend.protocol.Sessions;
import java.util.concurrent.Executor;

/**
 * What all logins of one listener share.
 *
 * @param lookups runs the blocking look-up of an account, off the event loops
 */
record Reception(FrontendOptions options, Accounts accounts, ClientSlots slots, Sessions sessions, Executor lookups) {}
