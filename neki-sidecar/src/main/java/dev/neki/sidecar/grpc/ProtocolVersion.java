package dev.neki.sidecar.grpc;

import io.grpc.CallOptions;
import io.grpc.Channel;
import io.grpc.ClientCall;
import io.grpc.ClientInterceptor;
import io.grpc.ForwardingClientCall.SimpleForwardingClientCall;
import io.grpc.ForwardingClientCallListener.SimpleForwardingClientCallListener;
import io.grpc.ForwardingServerCall.SimpleForwardingServerCall;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.ServerCall;
import io.grpc.ServerCallHandler;
import io.grpc.ServerInterceptor;
import io.grpc.Status;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Makes routers and sidecars of different protocol versions refuse each other. Protobuf would otherwise drop the fields that
 * one end does not know, such as the one that keeps a request from queuing.
 */
record ProtocolVersion(String own) implements ClientInterceptor, ServerInterceptor {
    static final ProtocolVersion CURRENT = new ProtocolVersion("2");

    private static final Metadata.Key<String> HEADER =
            Metadata.Key.of("neki-protocol", Metadata.ASCII_STRING_MARSHALLER);

    @Override
    public <Q, R> ServerCall.Listener<Q> interceptCall(
            ServerCall<Q, R> call, Metadata headers, ServerCallHandler<Q, R> next) {
        if (!own.equals(headers.get(HEADER))) {
            call.close(mismatch(headers.get(HEADER), own), new Metadata());
            return new ServerCall.Listener<>() {};
        }
        return next.startCall(
                new SimpleForwardingServerCall<>(call) {
                    @Override
                    public void sendHeaders(Metadata reply) {
                        reply.put(HEADER, own);
                        super.sendHeaders(reply);
                    }
                },
                headers);
    }

    @Override
    public <Q, R> ClientCall<Q, R> interceptCall(MethodDescriptor<Q, R> method, CallOptions options, Channel next) {
        return new SimpleForwardingClientCall<>(next.newCall(method, options)) {
            @Override
            public void start(Listener<R> listener, Metadata headers) {
                headers.put(HEADER, own);
                super.start(new CheckedListener<>(listener, this), headers);
            }
        };
    }

    /** A sidecar of version 1 sends no version, and checks none. */
    private final class CheckedListener<R> extends SimpleForwardingClientCallListener<R> {
        private final ClientCall<?, R> call;
        private @Nullable Status refusal;

        CheckedListener(ClientCall.Listener<R> listener, ClientCall<?, R> call) {
            super(listener);
            this.call = call;
        }

        @Override
        public void onHeaders(Metadata headers) {
            if (!own.equals(headers.get(HEADER))) {
                refusal = mismatch(own, headers.get(HEADER));
                call.cancel(refusal.getDescription(), null);
            }
            super.onHeaders(headers);
        }

        @Override
        public void onMessage(R message) {
            if (refusal == null) {
                super.onMessage(message);
            }
        }

        @Override
        public void onClose(Status status, Metadata trailers) {
            super.onClose(Objects.requireNonNullElse(refusal, status), trailers);
        }
    }

    private static Status mismatch(@Nullable String router, @Nullable String sidecar) {
        return Status.FAILED_PRECONDITION.withDescription(
                "the router speaks protocol %s and the sidecar %s; run the same release of both"
                        .formatted(Objects.requireNonNullElse(router, "1"), Objects.requireNonNullElse(sidecar, "1")));
    }
}
