package dev.neki.server.frontend.access;

import dev.neki.server.frontend.access.Fields.Word;
import io.netty.util.NetUtil;
import java.io.UncheckedIOException;
import java.math.BigInteger;
import java.net.InetAddress;
import java.net.InterfaceAddress;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.util.List;
import java.util.function.Predicate;

/** Reads the address part of a rule. No name is looked up, so a login never waits for DNS. */
final class Addresses {
    private Addresses() {}

    static Predicate<InetAddress> read(Fields fields) {
        Word word = fields.single("address");
        if (word.is("all")) {
            return address -> true;
        }
        if (word.is("samehost") || word.is("samenet")) {
            return ofThisMachine(word.is("samenet"));
        }
        String[] parts = word.text().split("/", 2);
        byte[] network = literal(parts[0]);
        if (parts.length == 1) {
            byte[] mask = literal(fields.single("netmask").text());
            if (mask.length != network.length) {
                throw new InvalidRuleException("the address and the netmask are of different families");
            }
            return within(network, new BigInteger(1, mask));
        }
        int bits = network.length * Byte.SIZE;
        if (!parts[1].matches("\\d{1,3}") || Integer.parseInt(parts[1]) > bits) {
            throw new InvalidRuleException("the prefix length in " + word.text() + " must be from 0 to " + bits);
        }
        return within(network, Integer.parseInt(parts[1]));
    }

    private static byte[] literal(String text) {
        byte[] address = NetUtil.createByteArrayFromIpAddressString(text);
        if (address == null) {
            throw new InvalidRuleException("\"" + text + "\" is not an IP address; write a range such as 10.0.0.0/8");
        }
        return address;
    }

    private static Predicate<InetAddress> ofThisMachine(boolean wholeNetworks) {
        List<InterfaceAddress> interfaces;
        try {
            interfaces = NetworkInterface.networkInterfaces()
                    .flatMap(each -> each.getInterfaceAddresses().stream())
                    .toList();
        } catch (SocketException failure) {
            throw new UncheckedIOException(failure);
        }
        return address -> interfaces.stream()
                .anyMatch(own -> wholeNetworks
                        ? within(own.getAddress().getAddress(), own.getNetworkPrefixLength())
                                .test(address)
                        : own.getAddress().equals(address));
    }

    private static Predicate<InetAddress> within(byte[] network, int prefixLength) {
        return within(network, BigInteger.ONE.negate().shiftLeft(network.length * Byte.SIZE - prefixLength));
    }

    private static Predicate<InetAddress> within(byte[] network, BigInteger mask) {
        BigInteger prefix = new BigInteger(1, network).and(mask);
        return address -> address.getAddress().length == network.length
                && new BigInteger(1, address.getAddress()).and(mask).equals(prefix);
    }
}
