package dev.neki.server.config;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonValue;
import io.netty.util.NetUtil;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** An address, written {@code host:port} or {@code [::1]:port}. */
public record HostAndPort(String host, int port) {
    private static final Pattern FORM = Pattern.compile("(?:\\[(.+)]|([^:]+)):(\\d{1,5})");

    /** Reads the written form. */
    @JsonCreator(mode = JsonCreator.Mode.DELEGATING)
    public static HostAndPort parse(String text) {
        Matcher parts = FORM.matcher(text);
        if (!parts.matches() || Integer.parseInt(parts.group(3)) > Character.MAX_VALUE) {
            throw new IllegalArgumentException("must be host:port, with a port up to 65535");
        }
        return new HostAndPort(parts.group(parts.group(1) == null ? 2 : 1), Integer.parseInt(parts.group(3)));
    }

    /** Looks the host up. */
    public InetSocketAddress resolve() {
        return new InetSocketAddress(host, port);
    }

    @JsonValue
    @Override
    public String toString() {
        return (host.contains(":") ? "[" + host + "]" : host) + ":" + port;
    }

    /** Whether the host is plainly this machine. No name is looked up, since whoever can forge the answer could turn TLS off. */
    public boolean isLoopback() {
        InetAddress address = NetUtil.createInetAddressFromIpAddressString(host);
        return address == null ? host.equalsIgnoreCase("localhost") : address.isLoopbackAddress();
    }
}
