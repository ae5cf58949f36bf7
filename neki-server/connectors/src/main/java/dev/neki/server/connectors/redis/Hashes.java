package dev.neki.server.connectors.redis;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.Pipeline;
import redis.clients.jedis.Response;
import redis.clients.jedis.exceptions.JedisDataException;
import redis.clients.jedis.params.ScanParams;
import redis.clients.jedis.resps.ScanResult;

/** The hashes under one prefix, over one connection. */
record Hashes(Jedis redis, String prefix) {
    static final int KEYS_PER_CALL = 500;

    /** Gives their keys to a receiver for as long as it returns true. A key may come twice. */
    void scan(Predicate<List<byte[]>> receiver) {
        ScanParams pattern = new ScanParams()
                .match(prefix.replaceAll("[\\\\*?\\[\\]]", "\\\\$0") + "*")
                .count(KEYS_PER_CALL);
        byte[] cursor = ScanParams.SCAN_POINTER_START_BINARY;
        while (true) {
            ScanResult<byte[]> page = redis.scan(cursor, pattern, "hash".getBytes(UTF_8));
            if (!receiver.test(page.getResult()) || page.isCompleteIteration()) {
                return;
            }
            cursor = page.getCursorAsBytes();
        }
    }

    /** Returns each key's fields, which are none if it is gone or is not a hash. */
    List<Map<byte[], byte[]>> fetch(List<byte[]> keys) {
        List<Response<Map<byte[], byte[]>>> replies;
        try (Pipeline pipeline = redis.pipelined()) {
            replies = keys.stream().map(pipeline::hgetAll).toList();
        }
        return replies.stream().map(Hashes::fields).toList();
    }

    private static Map<byte[], byte[]> fields(Response<Map<byte[], byte[]>> reply) {
        try {
            return reply.get();
        } catch (JedisDataException failure) {
            if (String.valueOf(failure.getMessage()).startsWith("WRONGTYPE")) {
                return Map.of();
            }
            throw failure;
        }
    }
}
