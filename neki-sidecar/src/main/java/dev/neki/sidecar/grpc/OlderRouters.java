package dev.neki.sidecar.grpc;

import dev.neki.sidecar.remote.v1.SidecarServiceGrpc;
import io.grpc.HandlerRegistry;
import io.grpc.Metadata;
import io.grpc.ServerCall;
import io.grpc.ServerMethodDefinition;
import io.grpc.Status;
import org.jspecify.annotations.Nullable;

/** Tells a router of an older release, which calls methods that are gone, why it is refused. */
final class OlderRouters extends HandlerRegistry {
    private static final Status REFUSAL = Status.FAILED_PRECONDITION.withDescription(
            "the router is of an older release than the sidecar; run the same release of both");

    @Override
    public ServerMethodDefinition<?, ?> lookupMethod(String name, @Nullable String authority) {
        return ServerMethodDefinition.create(
                SidecarServiceGrpc.getLinkMethod().toBuilder()
                        .setFullMethodName(name)
                        .build(),
                (call, headers) -> {
                    call.close(REFUSAL, new Metadata());
                    return new ServerCall.Listener<>() {};
                });
    }
}
