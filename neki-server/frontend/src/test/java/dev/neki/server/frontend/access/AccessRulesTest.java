package dev.neki.server.frontend.access;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.neki.server.frontend.access.AccessRules.Decision;
import io.netty.util.NetUtil;
import java.util.Set;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class AccessRulesTest {
    private static final AccessRules RULES = AccessRules.parse("""
            # A file copied from a Postgres keeps its local lines.
            local     all            all        peer
            host      all            mallory    all                       reject
            hostssl   shop, "all"    +staff     10.1.0.0/16               scram-sha-256 # the office
            hostnossl sameuser       all        10.2.0.0  255.255.255.0   md5
            host      "/^db\\d{2,3}$" /^app_     2001:db8::/32 \\
                      scram-sha-256
            host      samerole       "a ""b"" c" samehost                 scram-sha-256
            host      replication    all        all                       scram-sha-256
            """);

    @ParameterizedTest
    @CsvSource(textBlock = """
            10.1.2.3,    true,  shop,        ann,     AUTHENTICATE
            10.1.2.3,    true,  all,         ann,     AUTHENTICATE
            10.1.2.3,    true,  other,       ann,     NO_RULE
            10.1.2.3,    false, shop,        ann,     NO_RULE
            10.3.2.3,    true,  shop,        ann,     NO_RULE
            10.1.2.3,    true,  shop,        bob,     NO_RULE
            10.1.2.3,    true,  shop,        mallory, REJECT
            10.2.0.9,    false, bob,         bob,     AUTHENTICATE
            10.2.0.9,    true,  bob,         bob,     NO_RULE
            10.2.1.9,    false, bob,         bob,     NO_RULE
            2001:db8::1, false, db12,        app_1,   AUTHENTICATE
            2001:db8::1, false, db1,         app_1,   NO_RULE
            32.1.13.184, false, db12,        app_1,   NO_RULE
            127.0.0.1,   false, staff,       a "b" c, AUTHENTICATE
            10.9.9.9,    true,  replication, bob,     NO_RULE
            """)
    void theFirstMatchingRuleDecides(String address, boolean tls, String database, String user, Decision decision) {
        assertThat(RULES.decide(attempt(address, tls, database, user))).isEqualTo(decision);
    }

    @ParameterizedTest
    @CsvSource({
        "127.0.0.1, false, AUTHENTICATE",
        "::1, false, AUTHENTICATE",
        "192.0.2.7, false, NO_RULE",
        "2001:db8::1, false, NO_RULE",
        "192.0.2.7, true, AUTHENTICATE"
    })
    void byDefaultOnlyLoopbackMayGoWithoutTls(String address, boolean tls, Decision decision) {
        assertThat(AccessRules.DEFAULT.decide(attempt(address, tls, "shop", "ann")))
                .isEqualTo(decision);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            host all all all trust                          | line 2: the method "trust" is not supported
            host all all all                                | line 2: the line ends before the method
            hots all all all md5                            | line 2: "hots" is not a connection type
            host all all example.com md5                    | line 2: "example.com" is not an IP address
            host all all 10.0.0.0/33 md5                    | line 2: the prefix length in 10.0.0.0/33
            host all @admins all md5                        | line 2: lists in other files are not supported
            host all /( all md5                             | line 2: /( is not a regular expression
            host all /[[:digit:]] all reject                | line 2: POSIX classes are not supported
            host "all all all md5                           | line 2: a quote is not closed
            hostssl all all all md5 clientcert=verify-full  | line 2: the option "clientcert=verify-full"
            local all all trust                             | there is no host rule
            """)
    void namesTheLineAndTheCause(String line, String message) {
        assertThatThrownBy(() -> AccessRules.parse("# rules\n" + line))
                .isInstanceOf(InvalidRuleException.class)
                .hasMessageStartingWith(message);
    }

    private static LoginAttempt attempt(String address, boolean tls, String database, String user) {
        return new LoginAttempt(
                NetUtil.createInetAddressFromIpAddressString(address),
                tls,
                database,
                user,
                user.equals("bob") ? Set.of(user) : Set.of(user, "staff"));
    }
}
